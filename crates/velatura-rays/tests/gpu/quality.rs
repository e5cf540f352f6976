//! Error against converged references, at sizes that a software device can trace. `examples/quality.rs` has full size.

use crate::gpu;
use crate::rig::{self, Path, antialiased, bicubic, brightness, decibels, error_ratios, jittered};
use crate::wall::with;
use velatura_rays::scene::{Shot, View};
use velatura_rays::{Depth, Method, transfer};

const SIZE: [u32; 2] = [256, 144];

#[test]
fn one_sample_a_pixel_loses_four_fifths_of_its_error_and_none_of_its_light() {
    let Some(gpu) = gpu() else { return };
    let (mut tracer, mut denoiser) = (gpu.tracer(SIZE), gpu.denoiser(Method::Classic, SIZE));
    for path in [View::orbit, View::approach] {
        let [noisy, denoised, reference] = gpu.denoising(&mut tracer, &mut denoiser, path, 256);
        let (ratios, light) =
            (error_ratios(&denoised, &noisy, &reference), brightness(&denoised) / brightness(&reference));
        println!("{ratios:.3?} of the error, {light:.4} of the light");
        assert!(ratios.iter().all(|&ratio| ratio <= 0.2), "{ratios:?}");
        assert!((light - 1.0).abs() <= 0.02, "{light}");
    }
}

/// The scene's truth is not antialiased, and the classic filter was tuned on it, so this bound is the wider.
#[test]
fn the_learned_denoiser_takes_three_quarters_of_the_error_and_none_of_the_light() {
    let Some(gpu) = gpu() else { return };
    let (mut tracer, mut denoiser) = (gpu.tracer(SIZE), gpu.denoiser(Method::Learned, SIZE));
    let [noisy, denoised, reference] = gpu.denoising(&mut tracer, &mut denoiser, View::orbit, 128);
    let ratios = error_ratios(&denoised, &noisy, &reference);
    let light = brightness(&denoised) / brightness(&reference);
    assert!(ratios.iter().all(|&ratio| ratio <= 0.25), "{ratios:?}");
    assert!((light - 1.0).abs() <= 0.02, "{light}");
}

#[test]
fn without_a_camera_history_still_helps() {
    let Some(gpu) = gpu() else { return };
    let size = [96, 54];
    let (mut tracer, mut denoiser, mut converter) =
        (gpu.tracer(size), gpu.denoiser(Method::Classic, size), gpu.denoiser(Method::Classic, size));
    let depth = transfer::texture(&gpu.device, wgpu::TextureFormat::R32Float, size);
    let [with_history, without] = [0, 11].map(|first| {
        for number in first..12 {
            let frame = gpu.submit(|encoder| tracer.record(encoder, &rig::shot(View::orbit, number, size)).unwrap());
            let surface = gpu.read(gpu.submit(|encoder| converter.prepare(encoder, &frame).unwrap()).surface());
            transfer::upload(&gpu.queue, &depth, &surface.iter().map(|texel| texel[3]).collect::<Vec<_>>());
            let mut frame = with(frame, |frame| (frame.camera, frame.depth) = (None, Depth::Linear(&depth)));
            (frame.motion_has_depth, frame.reset) = (false, number == first);
            gpu.submit(|encoder| denoiser.record(encoder, &frame).unwrap());
        }
        gpu.read(denoiser.output())
    });
    let reference = gpu.converged(&mut tracer, &rig::shot(View::orbit, 11, size), 256);
    let [_, ratio] = error_ratios(&with_history, &without, &reference);
    assert!(ratio < 0.7, "{ratio}");
}

fn doubling_beats_bicubic_by_3_db_still_and_1_db_in_motion(method: Method) {
    let Some(gpu) = gpu() else { return };
    let (size, output) = ([96, 54], [192, 108]);
    let (mut tracer, mut upscaler) = (gpu.tracer(output), gpu.upscaler(method, size, output));
    for (path, least) in [(rig::still as Path, 3.0), (View::orbit, 1.0), (View::approach, 1.0)] {
        let gains = gpu.upscaling(&mut tracer, &mut upscaler, path, size).map(decibels);
        println!("{gains:.2?} dB");
        assert!(gains.iter().all(|&gain| gain >= least), "{gains:?}");
    }
}

fn history_survives_a_render_size_that_changes_on_every_frame(method: Method) {
    let Some(gpu) = gpu() else { return };
    let (sizes, output) = ([[48, 27], [96, 54], [71, 33], [55, 50]], [96, 54]);
    let (mut tracer, mut upscaler) = (gpu.tracer(output), gpu.upscaler(method, output, output));
    let shot = |number| Shot { noiseless: true, ..jittered(rig::still, number, sizes[number as usize % 4], output) };
    for number in 0..=32 {
        gpu.submit(|encoder| {
            let frame = tracer.record(encoder, &shot(number)).unwrap();
            upscaler.record(encoder, &frame).unwrap();
        });
    }
    let reference = gpu.converged(&mut tracer, &antialiased(&shot(32), output), 64);
    let enlarged = bicubic(&gpu.traced(&mut tracer, &Shot { jitter: [0.0; 2], ..shot(32) }), sizes[0], output);
    let gains = error_ratios(&gpu.read(upscaler.output()), &enlarged, &reference).map(decibels);
    assert!(gains.iter().all(|&gain| gain >= 6.0), "{gains:?}");
}

crate::test_both_methods! {
    doubling_beats_bicubic_by_3_db_still_and_1_db_in_motion,
    history_survives_a_render_size_that_changes_on_every_frame,
}
