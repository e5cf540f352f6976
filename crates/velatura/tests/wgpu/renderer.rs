//! A renderer on wgpu: its limits, video, and the loss of its device. `built-in-1` is the quickest real one.

use crate::adapter;
use crate::checks::assert_same;
use crate::scene::{Picture, Random, render};
use std::sync::LazyLock;
use velatura::tools::video::{ClipSpec, Planes, Tracking, Yuv};
use velatura::tools::{self, Placeholder, Video};
use velatura::{Backend, Builder, Controls, Error, Format, Frame, Image, Model, Motion, Precision, Renderer};

const SIZE: (u32, u32) = (24, 16);

static BUILT_IN: LazyLock<Model> = LazyLock::new(|| Model::open("built-in-1").unwrap());

fn on(backend: Backend, (width, height): (u32, u32)) -> Builder {
    Renderer::builder(&BUILT_IN, width, height).backend(backend).precision(Precision::Exact)
}

#[test]
fn a_size_past_a_limit_is_told_with_a_scale_that_fits() {
    let Some(limits) = adapter().map(|adapter| adapter.inner().limits()) else { return };
    // History takes 8 bytes a pixel, and must fit one binding.
    let side = (limits.max_storage_buffer_binding_size / 8).isqrt() as u32 + 1;
    if side > 8192 {
        return velatura_net::check::skip::say_skipped("this device's limits lie past the network's");
    }
    let error = on(Backend::Wgpu, (side, side)).build().unwrap_err();
    let Error::TooLarge { message, scale: Some(scale), .. } = error else { panic!("{error:?}") };
    assert!(message.contains("max_storage_buffer_binding_size") && message.contains(&format!("scale of {scale}")));
    on(Backend::Wgpu, (side, side)).scale(scale).build().unwrap();
    let larger = on(Backend::Wgpu, (side, side)).scale(scale + 0.01).build();
    assert!(matches!(larger, Err(Error::TooLarge { scale: Some(again), .. }) if again == scale));
    let error = on(Backend::Wgpu, (2 * side, 2 * side)).build().unwrap_err();
    assert!(matches!(&error, Error::TooLarge { scale: None, message, .. } if message.contains("crop")), "{error}");
}

#[test]
fn a_refused_resize_or_image_leaves_the_renderer_and_its_history() {
    let Some(limits) = adapter().map(|adapter| adapter.inner().limits()) else { return };
    let pictures = [1, 2].map(|seed| Picture::any_bits(SIZE, Format::Rgb8, &mut Random(seed)));
    let (mut frames, controls) = (pictures.each_ref().map(|picture| Frame::new(picture.image())), Controls::default());
    frames[1].motion = Some(Motion::still());
    let [mut gpu, mut cpu] = [Backend::Wgpu, Backend::Cpu].map(|backend| on(backend, SIZE).build().unwrap());
    for renderer in [&mut gpu, &mut cpu] {
        render(renderer, &frames[0], &controls, Format::Rgb16);
    }

    let side = (limits.max_storage_buffer_binding_size / 8).isqrt() as u32 + 1;
    assert!(matches!(gpu.resize(side, side), Err(Error::TooLarge { .. })));
    if side <= 8192 {
        // Zeros that nothing reads take no memory.
        let (zeros, mut huge) = (vec![0_u8; 16 * (side as usize).pow(2)], frames[1]);
        huge.mask = Some(Image::new(&zeros, side, side, Format::RgbaF32).unwrap());
        assert!(matches!(gpu.submit(&huge, &controls, Format::Rgb8), Err(Error::TooLarge { scale: None, .. })));
    }
    assert_eq!((gpu.size(), gpu.in_flight()), (SIZE, 0));
    let [found, expected] = [gpu, cpu].map(|mut renderer| render(&mut renderer, &frames[1], &controls, Format::Rgb16));
    assert_same(&found, &expected, "after the refusals");
}

#[test]
fn video_gives_the_bytes_of_the_cpu() {
    let Some(_) = adapter() else { return };
    let planes = Planes { width: 24, height: 16, bits: 8, chroma: Some([1, 1]), alpha: false };
    let clip = ClipSpec {
        yuv: Yuv::new(planes, Some([0.2126, 0.0722]), false),
        upscaled: None,
        tracking: Tracking::Estimate,
        ungraded: true,
    };
    let sources =
        [0, 1].map(|shift| (0..planes.bytes()).map(|at| 60 + ((at + shift) % 24 * 5) as u8).collect::<Vec<_>>());
    let [found, expected] = [Backend::Wgpu, Backend::Cpu].map(|backend| {
        let (mut renderer, placeholder) = (on(backend, SIZE).build().unwrap(), Placeholder::new(clip));
        let mut video = Video::new(&mut renderer, clip).unwrap();
        for source in &sources {
            video.submit(source, &placeholder.frame().unwrap(), &Controls::default()).unwrap();
        }
        [Vec::new(), Vec::new()].map(|mut planes| (video.finish(&mut planes).unwrap(), planes))
    });
    assert_eq!(found, expected);
    assert_ne!(found[1].1[..planes.bytes()], sources[1]);
}

#[test]
fn fast_video_finds_the_motion_and_the_cut_of_the_cpu_on_the_device() {
    let Some(_) = adapter() else { return };
    let planes = Planes { width: 40, height: 34, bits: 8, chroma: None, alpha: false };
    let yuv = Yuv::new(planes, Some([0.2126, 0.0722]), false);
    let sources = [(0.3, 0.0), (0.3, 1.4), (0.9, 0.0)].map(|(frequency, shift): (f32, f32)| {
        let luma = |x: f32, y: f32| 128.0 + 90.0 * ((x + shift) * frequency).sin() * (y * frequency).cos();
        (0..planes.bytes()).map(|at| luma((at % 40) as f32, (at / 40) as f32) as u8).collect::<Vec<_>>()
    });
    let mut renderer = on(Backend::Wgpu, (40, 34)).precision(Precision::Fast).build().unwrap();
    let clip = ClipSpec { yuv, upscaled: None, tracking: Tracking::Estimate, ungraded: false };
    let placeholder = Placeholder::new(clip);
    let [found, expected] = [false, true].map(|on_host| {
        let video = if on_host { Video::on_host(&mut renderer, clip) } else { Video::new(&mut renderer, clip) };
        let mut video = video.unwrap();
        sources.each_ref().map(|source| {
            let mut planes = Vec::new();
            video.submit(source, &placeholder.frame().unwrap(), &Controls::default()).unwrap();
            (video.finish(&mut planes).unwrap(), planes)
        })
    });
    assert_eq!(found.each_ref().map(|(is_cut, _)| *is_cut), [false, false, true]);
    assert_eq!(found[1..], expected[1..]);
}

#[test]
fn a_device_lost_in_a_stream_is_an_error_and_the_next_renderer_opens_another() {
    let Some(_) = adapter() else { return };
    let (model, source) = (Model::open("built-in-1").unwrap(), Picture::any_bits(SIZE, Format::Rgb8, &mut Random(3)));
    let builder = Renderer::builder(&model, SIZE.0, SIZE.1).backend(Backend::Wgpu).precision(Precision::Exact);
    let (frame, mut controls) = (Frame::new(source.image()), Controls::default());
    controls.enabled = false;
    for in_flight in [2, 0] {
        let (mut renderer, mut output) = (builder.clone().build().unwrap(), Picture::blank(SIZE, Format::Rgb8));
        assert_eq!(render(&mut renderer, &frame, &controls, Format::Rgb8), source);
        (0..in_flight).for_each(|_| renderer.submit(&frame, &controls, Format::Rgb8).unwrap());
        tools::lose_wgpu_devices(&model);
        let result = match in_flight {
            0 => renderer.render(&frame, &controls, &mut output.output()),
            _ => renderer.finish(&mut output.output()),
        };
        assert!(matches!(result, Err(Error::Device(_))), "{result:?}");
        assert!(matches!(renderer.submit(&frame, &controls, Format::Rgb8), Err(Error::Device(_))));
        assert!(matches!(renderer.resize(8, 8), Err(Error::Device(_))));
    }
}

#[test]
fn a_route_decides_the_back_end_and_the_precision_or_is_refused() {
    assert_eq!(velatura::tools::WGPU_ROUTES, velatura_wgpu::Route::ALL.map(velatura_wgpu::Route::name));
    let Some(_) = adapter() else { return };
    let builder = |route| Renderer::builder(&BUILT_IN, 40, 40).route(route);
    let renderer = builder("floats").build().unwrap();
    assert_eq!((renderer.selection().backend, renderer.selection().precision), (Backend::Wgpu, Precision::Fast));
    for (refused, why) in [
        (builder("half"), "is no route of wgpu: use exact, matrix-units"),
        (builder("floats").precision(Precision::Exact), "is wgpu's, in fast precision"),
        (builder("exact").backend(Backend::Cpu), "is wgpu's, in exact precision"),
    ] {
        let error = refused.build().unwrap_err();
        assert!(matches!(&error, Error::Input(_)) && error.to_string().contains(why), "{error}");
    }
}
