//! Frames from the host's memory.

use crate::checks::assert_same;
use crate::scene::*;
use crate::{BLEND_SCALE, adapter, tight_shape, tight_upscaled_shape, twin, weights};
use velatura::{Backend, Controls, Format, Frame, Precision, Renderer, tools};
use velatura_frame::{Pipeline, Sequence, Shape};
use velatura_wgpu::{BufferKernels, WgpuPipeline};

fn pipeline(shape: Shape) -> Option<WgpuPipeline> {
    static KERNELS: std::sync::OnceLock<BufferKernels> = std::sync::OnceLock::new();
    let weights = weights()?;
    Some(WgpuPipeline::new(KERNELS.get_or_init(|| BufferKernels::new(weights.gpu()).unwrap()), weights, shape).unwrap())
}

/// WGSL lets a device take an f32 below 2^-126 for zero.
fn without_subnormals(mut picture: Picture) -> Picture {
    if matches!(picture.format, Format::RgbF32 | Format::RgbaF32) {
        let samples =
            picture.bytes.as_chunks_mut().0.iter_mut().filter(|bytes| f32::from_ne_bytes(**bytes).is_subnormal());
        samples.for_each(|bytes| *bytes = 0_f32.copysign(f32::from_ne_bytes(*bytes)).to_ne_bytes());
    }
    picture
}

#[test]
fn every_kind_of_frame_has_the_bits_of_the_twin() {
    let shapes = [((21, 13), 1.0, 1), ((1, 1), 1.0, 1), ((14, 7), 1.0, 3), ((35, 18), 0.43, 1), ((3, 90), 0.1, 2)];
    for (size, scale, passes) in shapes {
        compare_with_twin(size, size, scale, passes);
    }
}

#[test]
fn every_kind_of_upscaled_frame_has_the_bits_of_the_twin() {
    let shapes = [
        ((11, 7), (22, 14), 1.0, 1),
        ((1, 1), (4, 3), 1.0, 1),
        ((9, 8), (23, 8), 1.0, 2),
        ((10, 7), (35, 18), 0.43, 1),
    ];
    for (source, size, scale, passes) in shapes {
        compare_with_twin(source, size, scale, passes);
    }
}

fn compare_with_twin(source: (u32, u32), size: (u32, u32), scale: f32, passes: usize) {
    let shape = tight_upscaled_shape(source, size, scale, passes);
    let new_scene = if shape.is_upscaled() { Scene::to_upscale } else { Scene::new };
    let Some(gpu) = pipeline(shape) else { return };
    let mut both: [Box<dyn Pipeline>; 2] = [Box::new(gpu), Box::new(twin(shape))];
    let mut sequence = Sequence::new(shape, BLEND_SCALE);
    for seed in 0..40 {
        let scene = new_scene(source, seed / 4, &mut Random(seed * 1000 + u64::from(size.0)));
        let (mut job, next) = sequence.next(&scene.frame(), &scene.controls, scene.format).unwrap();
        (job.ungraded, sequence) = (true, next);
        let [found, expected] = both.each_mut().map(|pipeline| {
            let mut pictures = [(); 2].map(|()| Picture::blank(size, scene.format));
            pipeline.render(&job, &mut pictures.each_mut().map(Picture::output)).unwrap();
            pictures.map(without_subnormals)
        });
        for (found, expected) in found.iter().zip(&expected) {
            assert_same(found, expected, &format!("{size:?}, seed {seed}, {:?}, {job:?}", scene.frame()));
        }
    }
}

#[test]
fn frames_in_flight_timed_or_profiled_are_those_of_the_twin() {
    let (size, shape) = ((19, 8), tight_shape((19, 8), 1.0, 1));
    let Some(mut gpu) = pipeline(shape) else { return };
    let scenes: Vec<_> = (0..5).map(|seed| Scene::new(size, 3, &mut Random(seed))).collect();
    let (mut twin, mut sequence) = (twin(shape), Sequence::new(shape, BLEND_SCALE));
    let mut found: Vec<_> = scenes.iter().map(|scene| Picture::blank(size, scene.format)).collect();
    let mut expected = found.clone();
    for (index, scene) in scenes.iter().enumerate() {
        let (job, next) = sequence.next(&scene.frame(), &scene.controls, scene.format).unwrap();
        sequence = next;
        twin.render(&job, &mut [expected[index].output()]).unwrap();
        match index {
            0 => assert!(!gpu.time(&job, &mut [found[0].output()]).unwrap().wall.is_zero()),
            1 => assert!(!gpu.profile(&job, &mut [found[1].output()]).unwrap().is_empty()),
            _ => gpu.submit(&job).unwrap(),
        }
    }
    found[2..].iter_mut().for_each(|picture| gpu.finish(&mut [picture.output()]).unwrap());
    found.iter().zip(&expected).for_each(|(found, expected)| assert_same(found, expected, "in flight"));
}

#[test]
fn auto_passes_over_a_software_adapter_and_says_so() {
    let Some(adapter) = adapter() else { return };
    let device = tools::devices().into_iter().find(|device| device.backend == Backend::Wgpu).unwrap();
    assert_eq!((device.name.clone(), device.problem.is_some()), (adapter.name(), adapter.is_software()));
    let selection = Renderer::new(&MODEL, 8, 8).unwrap().selection().clone();
    assert_eq!(
        selection.backend == Backend::Cpu,
        selection.passed_over.iter().any(|why| why.contains("it is software"))
    );
}

#[test]
#[ignore = "takes a minute without a GPU"]
fn an_exact_renderer_gives_the_bytes_of_the_cpu() {
    let Some(_) = adapter() else { return };
    let source = Picture::any_bits((90, 70), Format::Rgb8, &mut Random(8));
    let [found, expected] = [Backend::Wgpu, Backend::Cpu].map(|backend| {
        let builder = Renderer::builder(&MODEL, 90, 70).backend(backend).precision(Precision::Exact);
        render(&mut builder.build().unwrap(), &Frame::new(source.image()), &Controls::default(), Format::Rgb8)
    });
    assert_same(&found, &expected, "exact");
}
