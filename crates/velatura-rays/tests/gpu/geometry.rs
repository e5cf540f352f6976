//! Converted depth and motion against a plane whose every point is known in double precision.

use crate::gpu;
use crate::rig::{Gpu, places, shot};
use crate::wall::Wall;
use glam::{DMat4, DVec2, DVec3, DVec4};
use velatura_rays::scene::View;
use velatura_rays::{Camera, Denoiser, Depth, Frame, Method};

const SIZE: [u32; 2] = [40, 24];
const JITTERS: [[f32; 2]; 2] = [[-0.25, 0.4], [0.3, -0.2]];
const NORMAL: DVec3 = DVec3::new(0.36, 0.48, 0.8);

type Kind = for<'a> fn(&'a wgpu::Texture) -> Depth<'a>;
const STANDARD: Kind = |texture| Depth::Standard(texture);
const REVERSED: Kind = |texture| Depth::Reversed(texture);
const LINEAR: Kind = |texture| Depth::Linear(texture);

/// An off-centre projection that looks along `forward` z. Clip z and w are given as functions of (distance, 1).
fn projection(forward: f64, z: [f64; 2], w: [f64; 2]) -> DMat4 {
    let scale = if w[0] == 0.0 { 0.3 } else { 1.0 };
    let rows = [
        [1.2 * scale, 0.0, 0.05, 0.0],
        [0.0, 2.0 * scale, -0.02, 0.0],
        [0.0, 0.0, z[0] * forward, z[1]],
        [0.0, 0.0, w[0] * forward, w[1]],
    ];
    as_given(DMat4::from_cols_array_2d(&rows).transpose())
}

/// The truth is that of the matrices that the denoiser is given.
fn as_given(matrix: DMat4) -> DMat4 {
    matrix.as_mat4().as_dmat4()
}

struct Setup {
    /// The previous frame's, and this one's.
    views: [DMat4; 2],
    projection: DMat4,
    /// How far the plane has moved since the previous frame.
    travel: DVec3,
}

struct Truth {
    z: f64,
    hardware: f64,
    motion: DVec3,
}

impl Setup {
    fn new(forward: f64, projection: DMat4, travel: DVec3) -> Self {
        let view = |x: f64, turn: f64| {
            let place = DMat4::from_translation(DVec3::new(x, 0.2, -5.0 - x)) * DMat4::from_rotation_y(turn);
            as_given(DMat4::from_scale(DVec3::new(1.0, 1.0, -forward)) * place)
        };
        Self { views: [view(0.3, 0.05), view(0.1, 0.02)], projection, travel }
    }

    fn truth(&self, x: u32, y: u32) -> Truth {
        let [jx, jy] = JITTERS[1].map(f64::from);
        let uv = DVec2::new(f64::from(x) + 0.5 + jx, f64::from(y) + 0.5 + jy) / DVec2::from(SIZE.map(f64::from));
        let (ndc, to_world) = ((uv - 0.5) * DVec2::new(2.0, -2.0), (self.projection * self.views[1]).inverse());
        let [a, b] = [0.3, 0.6].map(|depth| to_world.project_point3(ndc.extend(depth)));
        let point = a - (b - a) * a.dot(NORMAL) / (b - a).dot(NORMAL);
        let [before, now] = [self.views[0] * (point - self.travel).extend(1.0), self.views[1] * point.extend(1.0)];
        let project = |point: DVec4| self.projection.project_point3(point.truncate());
        let moved = (project(before).truncate() - ndc) * DVec2::new(0.5, -0.5);
        Truth { z: now.z, hardware: project(now).z, motion: moved.extend(before.z - now.z) }
    }

    /// `encode` turns true motion into what the texture holds, and `describe` tells the frame so.
    fn check(
        &self,
        gpu: &Gpu,
        denoiser: &mut Denoiser,
        kind: Kind,
        encode: fn(DVec3) -> DVec3,
        describe: fn(&mut Frame),
    ) {
        let mut wall = Wall::new(gpu, SIZE);
        let is_linear = matches!(kind(&wall.depth), Depth::Linear(_));
        let depth = |truth: Truth| if is_linear { truth.z.abs() } else { truth.hardware };
        wall.depth = gpu.paint(SIZE, |x, y| [depth(self.truth(x, y)) as f32; 4]);
        wall.motion = gpu.paint(SIZE, |x, y| encode(self.truth(x, y).motion).as_vec3().extend(0.0).into());
        let [_, [surface, motion]] = [0, 1].map(|number| {
            let mut frame = wall.frame();
            let [view, projection] = [self.views[number], self.projection].map(|it| it.as_mat4().to_cols_array_2d());
            (frame.depth, frame.jitter, frame.reset) = (kind(&wall.depth), JITTERS[number], number == 0);
            frame.camera = Some(Camera::new(view, projection));
            describe(&mut frame);
            let prepared = gpu.submit(|encoder| denoiser.prepare(encoder, &frame).unwrap());
            [gpu.read(prepared.surface()), gpu.read(prepared.motion())]
        });
        for (index, [x, y]) in places(SIZE).enumerate() {
            let (truth, [u, v, dz, _]) = (self.truth(x, y), motion[index].map(f64::from));
            let errors = (DVec3::new(u, v, dz) - truth.motion).extend(f64::from(surface[index][3]) / truth.z - 1.0);
            assert!(errors.abs().max_element() < 1e-5, "at {x}, {y}: {errors} under {}", self.projection);
        }
    }
}

fn in_pixels(motion: DVec3) -> DVec3 {
    motion * DVec3::new(SIZE[0].into(), SIZE[1].into(), 1.0)
}

#[test]
fn every_kind_of_depth_gives_view_z_and_its_change() {
    let Some(gpu) = gpu() else { return };
    let mut denoiser = gpu.denoiser(Method::Classic, SIZE);
    let (near, far, perspective, orthographic) = (0.1, 100.0, [1.0, 0.0], [0.0, 1.0]);
    let span = far - near;
    let projections = [
        (STANDARD, [far / span, -near * far / span], perspective),
        (STANDARD, [1.0, -near], perspective),
        (REVERSED, [-near / span, near * far / span], perspective),
        (REVERSED, [0.0, near], perspective),
        (LINEAR, [(far + near) / span, -2.0 * near * far / span], perspective),
        (LINEAR, [0.0, near], perspective),
        (STANDARD, [1.0 / span, -near / span], orthographic),
        (REVERSED, [-1.0 / span, far / span], orthographic),
        (LINEAR, [1.0 / span, -near / span], orthographic),
    ];
    for (kind, z, w) in projections {
        for forward in [-1.0, 1.0] {
            let setup = Setup::new(forward, projection(forward, z, w), DVec3::ZERO);
            setup.check(gpu, &mut denoiser, kind, |motion| in_pixels(motion).with_z(7.0), |_| {});
        }
    }
}

#[test]
fn every_kind_of_motion_follows_a_moving_plane() {
    let Some(gpu) = gpu() else { return };
    let mut denoiser = gpu.denoiser(Method::Classic, SIZE);
    let setup = Setup::new(-1.0, projection(-1.0, [0.0, 0.1], [1.0, 0.0]), DVec3::new(0.2, -0.1, 0.3));
    setup.check(gpu, &mut denoiser, REVERSED, in_pixels, |frame| frame.motion_has_depth = true);
    let forward_in_ndc = |motion| motion * DVec3::new(-2.0, 2.0, 1.0);
    setup.check(gpu, &mut denoiser, REVERSED, forward_in_ndc, |frame| {
        (frame.motion_scale, frame.motion_has_depth) = ([SIZE[0] as f32 * -0.5, SIZE[1] as f32 * 0.5], true);
    });
    // A point is drawn at its true place minus the jitter.
    let jittered = |motion| {
        let [before, now] = JITTERS.map(|[x, y]| DVec3::new(x.into(), y.into(), 0.0));
        in_pixels(motion) - before + now
    };
    setup.check(gpu, &mut denoiser, REVERSED, jittered, |frame| {
        (frame.motion_has_jitter, frame.motion_has_depth) = (true, true);
    });
}

/// The scene's motion comes from its hit points, and the denoiser's from depth and matrices: two roads to one answer.
#[test]
fn the_scene_s_motion_agrees_with_its_depth_and_cameras_even_in_the_sky() {
    let Some(gpu) = gpu() else { return };
    let (mut denoiser, mut tracer) = (gpu.denoiser(Method::Classic, SIZE), gpu.tracer(SIZE));
    let frozen = |time| View { time: 0.0, ..View::approach(time) };
    let [_, [given, surface, converted]] = [5, 6].map(|number| {
        let (given, prepared) = gpu.submit(|encoder| {
            let mut frame = tracer.record(encoder, &shot(frozen, number, SIZE)).unwrap();
            frame.motion_has_depth = false;
            (frame.motion.clone(), denoiser.prepare(encoder, &frame).unwrap())
        });
        [&given, prepared.surface(), prepared.motion()].map(|texture| gpu.read(texture))
    });
    let is_sky = |index: usize| surface[index][2] < 0.0;
    assert!((100..500).contains(&(0..given.len()).filter(|&index| is_sky(index)).count()));
    for (index, ([x, y, z, _], found)) in given.into_iter().zip(converted).enumerate() {
        let wanted = [x / SIZE[0] as f32, y / SIZE[1] as f32, if is_sky(index) { 0.0 } else { z }];
        assert!((0..3).all(|c| (found[c] - wanted[c]).abs() < 1e-5), "pixel {index}: {found:?}, not {wanted:?}");
    }
}

#[test]
fn only_the_scene_s_ball_moves_under_a_still_camera_and_it_keeps_to_its_path() {
    let Some(gpu) = gpu() else { return };
    let (mut denoiser, mut tracer) = (gpu.denoiser(Method::Classic, SIZE), gpu.tracer(SIZE));
    let (camera, prepared) = gpu.submit(|encoder| {
        let frame = tracer.record(encoder, &shot(|time| View { time, ..View::orbit(0.0) }, 9, SIZE)).unwrap();
        (frame.camera.unwrap(), denoiser.prepare(encoder, &frame).unwrap())
    });
    let [view, projection] =
        [camera.world_to_view, camera.view_to_clip].map(|it| glam::Mat4::from_cols_array_2d(&it).as_dmat4());
    let centre = |time: f64| DVec3::new(1.1 * (0.9 * time).sin(), 0.35, 0.6 + 0.3 * (0.9 * time).cos());
    let [before, now] = [8.0, 9.0].map(|number| view.transform_point3(centre(number / 30.0)));
    let mut on_ball = 0;
    for (([x, y], surface), motion) in places(SIZE).zip(gpu.read(prepared.surface())).zip(gpu.read(prepared.motion())) {
        let uv = (DVec2::new(x.into(), y.into()) + 0.5) / DVec2::from(SIZE.map(f64::from));
        let ndc = (uv - 0.5) * DVec2::new(2.0, -2.0);
        let ray = projection.inverse().project_point3(ndc.extend(0.5));
        let point = ray / ray.z * f64::from(surface[3]);
        let is_ball = (point.distance(now) - 0.35).abs() < 1e-4;
        let travel = if is_ball { before - now } else { DVec3::ZERO };
        let moved = (projection.project_point3(point + travel).truncate() - ndc) * DVec2::new(0.5, -0.5);
        let error = glam::Vec3::from_slice(&motion).as_dvec3() - moved.extend(travel.z);
        assert!(error.abs().max_element() < 1e-5, "at {x}, {y}: {error}");
        on_ball += usize::from(is_ball);
    }
    assert!(on_ball >= 10, "{on_ball}");
}
