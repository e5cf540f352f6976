//! What every built-in scene promises.

use crate::gpu;
use velatura_scenes::{BUILT_IN, Error, Moment, Orbit, Shot, built_in};

fn at(time: f64) -> Shot {
    Shot::first(67, 41, Moment::new(time, Orbit::default()))
}

#[test]
fn a_shot_gives_the_same_bytes_whatever_came_before() {
    let Some(gpu) = gpu() else { return };
    for entry in BUILT_IN {
        let [mut used, mut fresh] = [(); 2].map(|()| built_in(entry.name, &gpu.device, &gpu.queue).unwrap());
        gpu.draw(used.as_mut(), &Shot::first(1, 9, Moment::new(-1e7, Orbit::new(40.0, -9.0, 1e9))));
        let earlier = gpu.draw(used.as_mut(), &at(0.0));
        let [a, b] = [&mut used, &mut fresh].map(|scene| gpu.draw(scene.as_mut(), &at(2.0)));
        assert!(a == b, "{} does not repeat", entry.name);
        assert!(a.color != earlier.color, "{} does not move", entry.name);
        assert!(a.color.chunks(4).all(|pixel| pixel[3] == 1.0 && pixel.iter().all(|x| x.is_finite() && *x >= 0.0)));
    }
}

#[test]
fn one_submission_holds_several_frames() {
    let Some(gpu) = gpu() else { return };
    for name in ["ink", "cubes"] {
        let mut scene = built_in(name, &gpu.device, &gpu.queue).unwrap();
        let alone = gpu.draw(scene.as_mut(), &at(1.0));
        // The second frame has another size, and so other textures.
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let first = scene.draw(&mut encoder, &at(1.0)).unwrap();
        scene.draw(&mut encoder, &Shot::first(8, 8, at(5.0).now)).unwrap();
        gpu.queue.submit([encoder.finish()]);
        assert!(gpu.read(&first.color) == alone.color, "{name}");
    }
}

#[test]
fn bad_names_and_shots_are_refused() {
    let Some(gpu) = gpu() else { return };
    let unknown = built_in("cube", &gpu.device, &gpu.queue).err().unwrap().to_string();
    assert!(unknown.contains("\"cube\"") && unknown.contains("ink, cubes"), "{unknown}");
    let moments = [Moment::new(f64::NAN, Orbit::default()), Moment::new(0.0, Orbit::new(0.0, 0.0, 0.0))];
    let sizes = [(0, 8), (8, 8193)].map(|(width, height)| Shot::first(width, height, Moment::default()));
    for entry in BUILT_IN {
        let mut scene = built_in(entry.name, &gpu.device, &gpu.queue).unwrap();
        for shot in moments.map(|moment| at(0.0).next(moment)).iter().chain(&sizes) {
            let drawn = scene.draw(&mut gpu.device.create_command_encoder(&Default::default()), shot);
            assert!(matches!(drawn, Err(Error::Shot(_))), "{} took {shot:?}", entry.name);
        }
    }
}
