//! The rules of prepare and compose, and inputs that no renderer should give.

use crate::rig::{Gpu, Pixels, brightness, places};
use crate::wall::{Wall, with};
use crate::{assert_same, gpu};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::RefCell;
use velatura_rays::{Camera, Denoiser, Depth, Frame, Method, transfer};

const SIZE: [u32; 2] = [19, 17];

fn runner() -> TestRunner {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
    TestRunner::new(Config { cases: 12, max_shrink_iters: 0, rng_seed, failure_persistence, ..Config::default() })
}

/// Six images of mostly plausible values, and some of every other kind.
fn any_images() -> impl Strategy<Value = [Pixels; 6]> {
    let odd = prop::sample::select(vec![0.0, -1.0, 1e-7, 1e-3, 7e4, f32::MAX, f32::INFINITY, -f32::INFINITY, f32::NAN]);
    let value = prop_oneof![12 => 0.0f32..1.0, 2 => odd, 1 => any::<u32>().prop_map(f32::from_bits)];
    prop::array::uniform6(prop::collection::vec(prop::array::uniform4(value), (SIZE[0] * SIZE[1]) as usize))
}

fn wall_of(gpu: &Gpu, images: &[Pixels; 6]) -> Wall {
    Wall::of(images.each_ref().map(|pixels| gpu.paint(SIZE, |x, y| pixels[(y * SIZE[0] + x) as usize])))
}

fn through_identity(gpu: &Gpu, denoiser: &mut Denoiser, frame: &Frame) -> Pixels {
    gpu.submit(|encoder| {
        let prepared = denoiser.prepare(encoder, frame).unwrap();
        let lobes = prepared.lobes();
        prepared.compose(encoder, &lobes).unwrap();
    });
    gpu.read(denoiser.output())
}

fn an_identity_denoiser_returns_the_input(method: Method) {
    let Some(gpu) = gpu() else { return };
    let denoiser = RefCell::new(gpu.denoiser(method, SIZE));
    let check = |(images, floor): ([Pixels; 6], f32)| {
        denoiser.borrow_mut().settings_mut().albedo_floor = floor;
        let output = through_identity(gpu, &mut denoiser.borrow_mut(), &wall_of(gpu, &images).frame());
        for (given, found) in images[0].as_flattened().iter().zip(output.as_flattened()) {
            let wanted = if *given > 0.0 { given.min(65000.0) } else { 0.0 };
            prop_assert!((found - wanted).abs() <= 1e-6 * wanted + 1e-7, "{given} became {found}");
        }
        Ok(())
    };
    runner().run(&(any_images(), 0.001f32..0.2), check).unwrap();
}

fn no_input_makes_an_output_that_is_not_finite(method: Method) {
    let Some(gpu) = gpu() else { return };
    let stages = RefCell::new((gpu.denoiser(method, SIZE), gpu.upscaler(method, SIZE, [33, 30])));
    let projection = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, -1.0], [0.0, 0.0, 0.1, 0.0]];
    let camera = Camera::new(glam::Mat4::IDENTITY.to_cols_array_2d(), projection);
    let check = |(images, has_camera): ([Pixels; 6], bool)| {
        let (wall, (denoiser, upscaler)) = (wall_of(gpu, &images), &mut *stages.borrow_mut());
        let mut frame = wall.frame();
        if has_camera {
            (frame.camera, frame.depth, frame.motion_has_depth) = (Some(camera), Depth::Reversed(&wall.depth), true);
        }
        for _ in 0..3 {
            gpu.submit(|encoder| denoiser.record(encoder, &frame).and(upscaler.record(encoder, &frame)).unwrap());
        }
        // Composing would hide a lobe that is not finite.
        let lobes = gpu.submit(|encoder| denoiser.prepare(encoder, &frame).unwrap().denoise(encoder));
        for texture in [&lobes.diffuse, &lobes.specular, denoiser.output(), upscaler.output()] {
            let wrong = gpu.read(texture).into_flattened().into_iter().find(|value| !(0.0..=65000.0).contains(value));
            prop_assert_eq!(wrong, None);
        }
        Ok(())
    };
    runner().run(&(any_images(), any::<bool>()), check).unwrap();
}

#[test]
fn colour_is_split_by_albedo_and_divided_by_no_less_than_the_floor() {
    let Some(gpu) = gpu() else { return };
    let (mut denoiser, mut wall) = (gpu.denoiser(Method::Classic, SIZE), Wall::new(gpu, SIZE));
    denoiser.settings_mut().albedo_floor = 0.125;
    wall.color = gpu.paint(SIZE, |_, _| [3.0, 2.0, 1.0, 1.0]);
    // Red is plain, green sums past 1, and blue's specular is half of the floor.
    wall.diffuse = gpu.paint(SIZE, |_, _| [0.5, 0.9, 0.4375, 0.0]);
    wall.specular = gpu.paint(SIZE, |_, _| [0.25, 0.5, 0.0625, 0.0]);
    let emission = gpu.paint(SIZE, |_, _| [1.5, 0.0, 0.0, 0.0]);
    for (emission, red) in [(None, 4.0), (Some(&emission), 2.0)] {
        let frame = with(wall.frame(), |frame| frame.emission = emission);
        let lobes = gpu.submit(|encoder| denoiser.prepare(encoder, &frame).unwrap().lobes());
        assert_eq!(gpu.read(&lobes.diffuse)[0][..3], [red, 2.0, 2.0]);
        assert_eq!(gpu.read(&lobes.specular)[0][..3], [red, 2.0, 1.0]);
        gpu.submit(|encoder| denoiser.record(encoder, &with(frame, |frame| frame.reset = true)).unwrap());
        assert_eq!(gpu.read(denoiser.output())[100], [3.0, 2.0, 1.0, 1.0]);
    }
}

#[test]
fn normals_become_octahedral_and_roughness_comes_from_either_place() {
    let Some(gpu) = gpu() else { return };
    let (mut denoiser, mut wall) = (gpu.denoiser(Method::Classic, [2, 1]), Wall::new(gpu, [2, 1]));
    let mut surface =
        |frame: Frame| gpu.read(gpu.submit(|encoder| denoiser.prepare(encoder, &frame).unwrap()).surface());
    wall.normal = gpu.paint([2, 1], |x, _| [[2.0, -1.0, 1.0, 0.25], [0.5, 0.5, -1.0, 3.0]][x as usize]);
    assert_eq!(surface(wall.frame()), [[0.75, 0.375, 0.25, -4.0], [0.875, 0.875, 1.0, -4.0]]);
    assert_eq!(surface(with(wall.frame(), |frame| frame.roughness = frame.color.into()))[1][2], 0.5);

    wall.normal = transfer::texture(&gpu.device, wgpu::TextureFormat::Rgba8Unorm, [2, 1]);
    transfer::upload(&gpu.queue, &wall.normal, &[[0_u8, 128, 128, 255], [0; 4]]);
    let [left, cleared] = surface(wall.frame())[..] else { unreachable!() };
    assert!(left[0] < 0.01 && (left[1] - 0.5).abs() < 0.01 && cleared[2] == -1.0, "{left:?} {cleared:?}");
}

fn speckled(gpu: &Gpu) -> Wall {
    let color = gpu.paint(SIZE, |x, y| [if x % 5 == 0 && y % 5 == 0 { 2.1 } else { 0.0 }; 4]);
    Wall { color, ..Wall::new(gpu, SIZE) }
}

fn the_sky_bypasses_the_denoiser(method: Method) {
    let Some(gpu) = gpu() else { return };
    let (mut denoiser, wall) = (gpu.denoiser(method, SIZE), speckled(gpu));
    let (zero, far) = (gpu.paint(SIZE, |_, _| [0.0; 4]), gpu.paint(SIZE, |_, _| [1e10; 4]));
    let mut denoised = |frame: Frame| {
        gpu.submit(|encoder| denoiser.record(encoder, &frame).unwrap());
        gpu.read(denoiser.output())
    };
    let input = gpu.read(&wall.color);
    assert_ne!(denoised(wall.frame()), input);
    assert_same(&denoised(with(wall.frame(), |frame| frame.depth = Depth::Linear(&far))), &input);
    assert_same(&denoised(with(wall.frame(), |frame| frame.normal = Some(&zero))), &input);
    assert_same(&denoised(with(wall.frame(), |frame| frame.diffuse_albedo = Some(&zero))), &input);
}

#[test]
fn the_halo_limit_darkens_sparse_noise() {
    let Some(gpu) = gpu() else { return };
    let (mut denoiser, wall) = (gpu.denoiser(Method::Classic, SIZE), speckled(gpu));
    let [free, limited] = [None, Some(4.0)].map(|limit| {
        denoiser.settings_mut().halo_limit = limit;
        gpu.submit(|encoder| denoiser.record(encoder, &with(wall.frame(), |frame| frame.reset = true)).unwrap());
        gpu.read(denoiser.output())
    });
    for (index, [x, y]) in places(SIZE).enumerate() {
        let is_lit = (x + 1) % 5 < 3 && (y + 1) % 5 < 3;
        assert_eq!(limited[index][0], if is_lit { free[index][0] } else { 0.0 }, "at {x}, {y}");
    }
    assert!(brightness(&limited) < 0.7 * brightness(&free));
}

crate::test_both_methods! {
    an_identity_denoiser_returns_the_input,
    no_input_makes_an_output_that_is_not_finite,
    the_sky_bypasses_the_denoiser,
}
