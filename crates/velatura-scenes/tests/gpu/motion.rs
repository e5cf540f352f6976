//! Motion and depth, against the pictures themselves.

use crate::device::{Gpu, Picture};
use crate::file::{File, front, png};
use crate::gpu;
use velatura_scenes::{Moment, Orbit, Scene, Shot, built_in};

const WIDTH: usize = 1280;
const HEIGHT: usize = 720;

fn pair(gpu: &Gpu, scene: &mut dyn Scene, before: Moment, now: Moment) -> [Picture; 2] {
    let first = Shot::first(WIDTH as u32, HEIGHT as u32, before);
    [first, first.next(now)].map(|shot| gpu.draw(scene, &shot))
}

/// The mean error of `before`, fetched along `sign` times the motion, as a guess at `now`. Every pixel counts, also
/// one that was hidden or outside the frame.
fn error([before, now]: &[Picture; 2], sign: f32) -> f32 {
    let texel = |x: f32, y: f32, channel: usize| {
        before.color[4 * ((y as usize).min(HEIGHT - 1) * WIDTH + (x as usize).min(WIDTH - 1)) + channel]
    };
    let errors = (0..WIDTH * HEIGHT).flat_map(|pixel| {
        let x = ((pixel % WIDTH) as f32 + sign * now.motion[2 * pixel]).max(0.0);
        let y = ((pixel / WIDTH) as f32 + sign * now.motion[2 * pixel + 1]).max(0.0);
        (0..3).map(move |channel| {
            let row = |y| texel(x, y, channel) * (1.0 - x.fract()) + texel(x + 1.0, y, channel) * x.fract();
            (row(y) * (1.0 - y.fract()) + row(y + 1.0) * y.fract() - now.color[4 * pixel + channel]).abs()
        })
    });
    errors.sum::<f32>() / (3 * WIDTH * HEIGHT) as f32
}

fn assert_true_motion(name: &str, frames: &[Picture; 2]) {
    let [right, none, flipped] = [1.0, 0.0, -1.0].map(|sign| error(frames, sign));
    println!("{name}: {:.3} of the error of no motion, and {:.3} when flipped", right / none, flipped / none);
    assert!(none > 1e-3 && right < none / 3.0 && flipped > none, "{name}: {right} {none} {flipped}");
}

#[test]
fn the_cubes_reproject() {
    let Some(gpu) = gpu() else { return };
    let mut scene = built_in("cubes", &gpu.device, &gpu.queue).unwrap();
    for time in [0.0, 9.0, 20.0] {
        let [before, now] = [time, time + 1.0 / 30.0].map(|time| Moment::new(time, Orbit::default()));
        assert_true_motion(&format!("cubes at {time} s"), &pair(gpu, scene.as_mut(), before, now));
    }
    let dragged = Moment::new(1.0, Orbit::new(0.02, 0.01, 1.02));
    assert_true_motion("cubes, dragged", &pair(gpu, scene.as_mut(), Moment::new(1.0, Orbit::default()), dragged));
}

/// The camera stands still, so all motion is the animation's.
fn assert_animation_reprojects(name: &str, animate: impl FnOnce(&mut File)) {
    let Some(gpu) = gpu() else { return };
    let wave = |x: u32, rate: f32| (128.0 + 120.0 * (x as f32 * rate).sin()) as u8;
    let plaid: Vec<_> =
        (0..256 * 256).map(|i| [wave(i % 256, 0.2), wave(i / 256, 0.17), wave(i % 256, 0.11), 255]).collect();
    let file = File::square().with(|file| {
        *file.material() = serde_json::json!({"pbrMetallicRoughness": {"metallicFactor": 0}});
        file.paint(&png(256, &plaid));
        file.json["samplers"][0] = serde_json::json!({});
    });
    let frames = pair(gpu, file.with(animate).open(gpu).as_mut(), front(0.4), front(0.4 + 1.0 / 30.0));
    assert_true_motion(name, &frames);
}

const TURN: [f32; 8] = [0.0, 0.0, 0.0, 1.0, 0.1, 0.1, 0.4, 0.9];

#[test]
fn a_node_animation_reprojects() {
    assert_animation_reprojects("node", |file| file.animate(0, "rotation", "LINEAR", &TURN));
}

#[test]
fn a_skinned_animation_reprojects() {
    assert_animation_reprojects("skin", |file| {
        file.skin();
        file.animate(2, "rotation", "LINEAR", &TURN);
    });
}

#[test]
fn a_morph_animation_reprojects() {
    assert_animation_reprojects("morph", |file| {
        file.morph();
        file.animate(0, "weights", "CUBICSPLINE", &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    });
}

#[test]
fn the_sky_follows_rotation_alone_and_depth_is_reversed() {
    let Some(gpu) = gpu() else { return };
    let mut scene = File::square().open(gpu);
    let (sky, middle, floor) = (WIDTH / 8, HEIGHT / 2 * WIDTH + WIDTH / 2, HEIGHT * WIDTH - 1);
    let moved = |picture: &Picture, pixel: usize| picture.motion[2 * pixel].hypot(picture.motion[2 * pixel + 1]);

    let mut away = front(0.0);
    away.orbit.zoom = 0.5;
    let [still, farther] = pair(gpu, scene.as_mut(), front(0.0), away);
    assert!(still.motion.iter().all(|&x| x == 0.0));
    assert!(moved(&farther, sky) < 1e-3 && moved(&farther, floor) > 10.0);
    assert!(still.depth[sky] == 0.0 && still.depth[floor] > 0.0);
    assert!((still.depth[middle] / farther.depth[middle] - 2.0).abs() < 1e-3);

    // The camera moves right and so turns left: the sky was farther left, by the angle times the focal length.
    let mut turned = front(0.0);
    turned.orbit.yaw += 0.01;
    let [_, turned] = pair(gpu, scene.as_mut(), front(0.0), turned);
    assert!((turned.motion[WIDTH] + 0.01 * HEIGHT as f32 / 0.6).abs() < 0.02, "{}", turned.motion[WIDTH]);
}
