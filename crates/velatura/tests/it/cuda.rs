//! The frame on CUDA against its twin on the CPU. Without a GPU each test says that it was skipped.

use crate::checks::assert_same;
use crate::scene::*;
use velatura::{Backend, Builder, Controls, Format, Frame, Motion, Noise, Precision, Renderer, tools};
use velatura_cuda::skip;

/// A builder for the GPU, if there is one.
pub fn on_gpu(size: (u32, u32)) -> Option<Builder> {
    skip::device()?;
    Some(Renderer::builder(&MODEL, size.0, size.1).backend(Backend::Cuda))
}

#[track_caller]
fn assert_same_scene(gpu: &mut Renderer, twin: &mut Renderer, scene: &Scene) {
    let [found, expected] = [gpu, twin].map(|renderer| {
        let [mut graded, mut ungraded] = [(); 2].map(|()| Picture::blank(renderer.output_size(), scene.format));
        let (mut first, mut second) = (graded.output(), ungraded.output());
        renderer.render_with_ungraded(&scene.frame(), &scene.controls, &mut first, &mut second).unwrap();
        [graded, ungraded]
    });
    for (found, expected) in found.iter().zip(&expected) {
        assert_same(found, expected, &format!("{:?}, {:?}", scene.frame(), scene.controls));
    }
}

#[test]
fn every_kind_of_frame_has_the_bits_of_the_twin() {
    let shapes = [((67, 45), 1.0, 1), ((1, 1), 1.0, 1), ((130, 35), 1.0, 3), ((150, 90), 0.43, 1), ((3, 400), 0.1, 2)];
    for (size, scale, passes) in shapes {
        let Some(builder) = on_gpu(size).map(|builder| builder.scale(scale).passes(passes)) else { return };
        let [mut gpu, mut twin] = [builder.clone(), tools::with_frame_on_cpu(builder)].map(|b| b.build().unwrap());
        for seed in 0..40 {
            let scene = Scene::new(size, seed / 4, &mut Random(seed * 1000 + u64::from(size.0)));
            assert_same_scene(&mut gpu, &mut twin, &scene);
        }
    }
}

#[test]
fn every_kind_of_upscaled_frame_has_the_bits_of_the_twin() {
    let shapes = [
        ((37, 23), (74, 46), 1.0, 1),
        ((1, 1), (4, 3), 1.0, 1),
        ((50, 35), (131, 35), 1.0, 2),
        ((41, 30), (150, 91), 0.43, 1),
    ];
    for (size, (width, height), scale, passes) in shapes {
        let Some(builder) = on_gpu(size) else { return };
        let builder = builder.output_size(width, height).scale(scale).passes(passes);
        let [mut gpu, mut twin] = [builder.clone(), tools::with_frame_on_cpu(builder)].map(|b| b.build().unwrap());
        let scene = |seed: u64| Scene::to_upscale(size, seed / 4, &mut Random(seed * 1000 + u64::from(size.0)));
        let scenes: Vec<_> = (0..40).map(scene).collect();
        scenes.iter().for_each(|scene| assert_same_scene(&mut gpu, &mut twin, scene));
        for (found, expected) in stream(&mut gpu, &scenes[..8]).iter().zip(stream(&mut twin, &scenes[..8])) {
            assert_same(found, &expected, "in flight");
        }
    }
}

#[test]
fn upscaled_frames_that_cross_in_bands_have_the_bits_of_the_twin() {
    // A source of the output's height goes up in bands, and any other in one piece.
    for size in [(651, 550), (651, 1099)] {
        let Some(builder) = on_gpu(size).map(|builder| builder.output_size(1301, 1099)) else { return };
        let [mut gpu, mut twin] = [builder.clone(), tools::with_frame_on_cpu(builder)].map(|b| b.build().unwrap());
        let source = Picture::any_bits(size, Format::Rgb8, &mut Random(7));
        let frame = Frame::new(source.image());
        let [found, expected] = [&mut gpu, &mut twin].map(|r| render(r, &frame, &Controls::default(), Format::Rgb8));
        assert_same(&found, &expected, &format!("{size:?}"));
    }
}

#[test]
fn frames_that_cross_in_bands_have_the_bits_of_the_twin() {
    let size = (1301, 1099);
    let Some(builder) = on_gpu(size) else { return };
    let [mut gpu, mut twin] = [builder.clone(), tools::with_frame_on_cpu(builder)].map(|b| b.build().unwrap());
    for (format, moves) in [(Format::Rgb8, false), (Format::Rgba8, false), (Format::Rgb16, true)] {
        let source = Picture::any_bits(size, format, &mut Random(7));
        let mut frame = Frame::new(source.image());
        frame.motion = moves.then(Motion::still);
        let [found, expected] = [&mut gpu, &mut twin].map(|r| render(r, &frame, &Controls::default(), format));
        assert_same(&found, &expected, &format!("{format:?}"));
    }
    (0..4).for_each(|seed| assert_same_scene(&mut gpu, &mut twin, &Scene::new(size, 0, &mut Random(seed))));
}

#[test]
fn a_mask_that_stays_changes_or_comes_back_has_the_bits_of_the_twin() {
    let size = (70, 50);
    let Some(builder) = on_gpu(size) else { return };
    let [mut gpu, mut twin] = [builder.clone(), tools::with_frame_on_cpu(builder)].map(|b| b.build().unwrap());
    let [source, a, b] = [1, 2, 3].map(|seed| Picture::any_bits(size, Format::Rgb8, &mut Random(seed)));
    for (index, mask) in [Some(&a), Some(&a), Some(&b), None, Some(&b), Some(&b)].into_iter().enumerate() {
        let mut frame = Frame::new(source.image());
        // Without a mask, the depth takes its place on the device.
        (frame.mask, frame.depth) = (mask.map(Picture::image), Some(source.image()));
        let [found, expected] = [&mut gpu, &mut twin].map(|r| render(r, &frame, &Controls::default(), Format::Rgb8));
        assert_same(&found, &expected, &format!("frame {index}"));
    }
}

#[test]
fn an_exact_frame_is_the_same_as_on_the_cpu() {
    let Some(_) = skip::exact_device() else { return };
    let source = Picture::any_bits((90, 70), Format::Rgb8, &mut Random(8));
    let [found, expected] = [Backend::Cuda, Backend::Cpu].map(|backend| {
        let mut renderer =
            Renderer::builder(&MODEL, 90, 70).backend(backend).precision(Precision::Exact).build().unwrap();
        render(&mut renderer, &Frame::new(source.image()), &Controls::default(), Format::Rgb8)
    });
    assert_same(&found, &expected, "exact");
}

#[test]
fn frames_in_flight_timed_or_profiled_are_those_of_render() {
    let size = (400, 300);
    let Some(builder) = on_gpu(size) else { return };
    let scenes: Vec<_> = (0..14).map(|seed| Scene::new(size, 3, &mut Random(seed))).collect();
    let [mut plain, mut other] = [(); 2].map(|()| builder.clone().passes(2).build().unwrap());
    let expected: Vec<_> = scenes.iter().map(|scene| scene.render(&mut plain)).collect();
    let mut found: Vec<_> = scenes[..3].iter().map(|scene| Picture::blank(size, scene.format)).collect();
    for (index, (scene, picture)) in scenes.iter().zip(&mut found).enumerate() {
        let (frame, output) = (scene.frame(), &mut picture.output());
        if index == 1 {
            assert!(tools::profile(&mut other, &frame, &scene.controls, output).unwrap().len() > 10);
        } else {
            let times = tools::time(&mut other, &frame, &scene.controls, output).unwrap();
            assert!(!times.network.is_zero() && !times.with_transfers.is_zero());
        }
    }
    found.extend(stream(&mut other, &scenes[3..]));
    assert!(found == expected);
    other.submit(&scenes[0].frame(), &scenes[0].controls, Format::Rgb8).unwrap();
    drop(other);
}

#[test]
fn intensity_zero_returns_every_bit() {
    let Some(builder) = on_gpu((256, 256)) else { return };
    let (mut renderer, mut controls) = (builder.build().unwrap(), Controls::default());
    controls.intensity = 0.0;
    for (format, encoding) in COLOR_FORMATS.into_iter().flat_map(|format| ENCODINGS.map(|e| (format, e))) {
        let source = Picture::any_bits((256, 256), format, &mut Random(9));
        let mut frame = Frame::new(source.image());
        frame.encoding = encoding;
        assert!(render(&mut renderer, &frame, &controls, format) == source, "{format:?} {encoding:?}");
    }
}

#[test]
fn hardware_noise_is_portable_noise_but_for_its_last_bits() {
    let Some(builder) = on_gpu((200, 200)) else { return };
    let (mut renderer, source) =
        (builder.build().unwrap(), Picture::any_bits((200, 200), Format::Rgb16, &mut Random(10)));
    let [portable, hardware, other] = [(Noise::Portable, 0), (Noise::Hardware, 0), (Noise::Hardware, 1)].map(|kind| {
        let mut controls = Controls::default();
        (controls.noise, controls.seed) = kind;
        render(&mut renderer, &Frame::new(source.image()), &controls, Format::Rgb8).bytes
    });
    let distance = |from: &[u8]| from.iter().zip(&hardware).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>();
    assert!(4 * distance(&portable) < distance(&other), "{} and {}", distance(&portable), distance(&other));
}

#[test]
fn lanes_with_hardware_noise_differ_only_in_the_last_bits_of_the_noise() {
    let Some(_) = on_gpu((90, 70)) else { return };
    let source = Picture::any_bits((90, 70), Format::Rgb16, &mut Random(12));
    let [portable, hardware] = [Noise::Portable, Noise::Hardware].map(|noise| {
        let mut controls = Controls::default();
        controls.noise = noise;
        tools::lanes(&Frame::new(source.image()), &controls).unwrap().1
    });
    assert!(portable.len() == hardware.len() && portable != hardware);
    for (index, (a, b)) in portable.iter().zip(&hardware).enumerate() {
        let allowed = if index % 16 < 3 { 0.004 } else { 0.0 };
        assert!((a.to_f32() - b.to_f32()).abs() <= allowed, "lane {} has {a} and {b}", index % 16);
    }
}

#[test]
fn a_renderer_outlives_fifty_changes_of_size_and_a_change_of_thread() {
    let size = (64, 64);
    let Some(builder) = on_gpu(size) else {
        return;
    };
    let (mut renderer, scene) = (builder.build().unwrap(), Scene::new(size, 0, &mut Random(11)));
    let (first, memory) = (scene.render(&mut renderer), tools::memory(&renderer));
    for change in 1..=50 {
        renderer.resize(64 + change % 10 * 101, 64 + change % 5 * 133).unwrap();
    }
    std::thread::scope(|scope| scope.spawn(|| assert!(scene.render(&mut renderer) == first)).join().unwrap());
    assert_eq!(tools::memory(&renderer), memory);
}
