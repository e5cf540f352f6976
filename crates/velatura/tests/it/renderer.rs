//! The renderer's life: building, resizing, frames in flight, refusals.

use crate::scene::*;
use velatura::{Backend, Controls, Error, Format, Frame, MaskBlend, Motion, Noise, Precision, Renderer, Style, tools};

const SIZE: (u32, u32) = (20, 12);

fn source() -> Picture {
    Picture::any_bits(SIZE, Format::Rgb8, &mut Random(4))
}

#[test]
fn the_real_network_edits_a_picture_by_a_quarter_of_its_head() {
    let source = Picture::within(SIZE, Format::RgbF32, (0.0, 1.0), &mut Random(5));
    let (frame, controls) = (Frame::new(source.image()), Controls::default());
    let mut renderer = Renderer::builder(&MODEL, SIZE.0, SIZE.1).backend(Backend::Cpu).build().unwrap();
    assert_eq!(renderer.selection().precision, Precision::Fast);
    let result = render(&mut renderer, &frame, &controls, Format::RgbF32);
    let (field, lanes) = tools::lanes(&frame, &controls).unwrap();
    let mut head = lanes[..lanes.len() / 4].to_vec();
    tools::engine(&MODEL, Backend::Cpu, Precision::Fast, None, field).unwrap().0.run(&lanes, &mut head).unwrap();
    for (i, (&old, &new)) in source.bytes.as_chunks().0.iter().zip(result.bytes.as_chunks().0).enumerate() {
        let edit = head[(i / 60 * field.size().width + i / 3 % 20) * 4 + i % 3].to_f32() / 4.0;
        assert!(((f32::from_ne_bytes(old) + edit).clamp(0.0, 1.0) - f32::from_ne_bytes(new)).abs() < 1e-6);
    }
    assert_ne!(result, source);
}

#[test]
fn frames_in_flight_come_back_in_order_as_render_gives_them() {
    let random = &mut Random(6);
    let scenes: Vec<_> = (0..8).map(|_| Scene::new(SIZE, 1, random)).collect();
    let [mut plain, mut piped] = [(); 2].map(|()| stand_in(SIZE).build().unwrap());
    let expected: Vec<_> = scenes.iter().map(|scene| scene.render(&mut plain)).collect();
    assert!(stream(&mut piped, &scenes) == expected);
}

#[test]
fn the_ungraded_output_is_the_same_frame_without_its_grade() {
    let (source, mut controls) = (source(), Controls::default());
    let (frame, mut renderer) = (Frame::new(source.image()), stand_in(SIZE).build().unwrap());
    let plain = render(&mut renderer, &frame, &controls, Format::Rgb8);
    (controls.grade.exposure, controls.gain) = (0.5, [0.5, 1.0, 1.0]);
    let [mut graded, mut ungraded] = [(); 2].map(|()| Picture::blank(SIZE, Format::Rgb8));
    renderer.render_with_ungraded(&frame, &controls, &mut graded.output(), &mut ungraded.output()).unwrap();
    assert!(ungraded == plain && graded != plain && graded == render(&mut renderer, &frame, &controls, Format::Rgb8));
}

#[test]
fn a_refused_call_names_the_cause_and_changes_nothing() {
    let (source, grey, controls) = (source(), Picture::blank(SIZE, Format::R8), Controls::default());
    let (mut out, mut small) = (Picture::blank(SIZE, Format::Rgb8), Picture::blank((3, 3), Format::Rgb8));
    let mut frame = Frame::new(source.image());
    frame.motion = Some(Motion::still());
    let [mut r, mut undisturbed] = [(); 2].map(|()| stand_in(SIZE).build().unwrap());
    let first = render(&mut undisturbed, &frame, &controls, Format::Rgb8);
    let refused = |result: Result<(), Error>, words: &str| {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    };
    refused(r.finish(&mut out.output()), "no frame is in flight");
    r.submit(&frame, &controls, Format::Rgb8).unwrap();
    refused(r.render(&frame, &controls, &mut out.output()), "finish them first");
    refused(r.resize(5, 5), "finish them first");
    refused(r.finish(&mut small.output()), "this frame is 20x12 Rgb8");
    r.finish(&mut out.output()).unwrap();
    assert_eq!(out, first);
    let (mut loud, mut noisy, mut coarse) = (controls, controls, frame);
    (loud.tone, noisy.noise, coarse.motion) = (7e4, Noise::Hardware, Some(Motion::uv(source.image())));
    refused(r.render(&frame, &loud, &mut out.output()), "tone is 70000");
    refused(r.render(&frame, &noisy, &mut out.output()), "CUDA only");
    refused(r.render(&coarse, &controls, &mut out.output()), "halves or floats");
    refused(
        r.render(&Frame::new(small.image()), &controls, &mut out.output()),
        "is 3x3, but the renderer is built for 20x12",
    );
    refused(r.render(&Frame::new(grey.image()), &controls, &mut out.output()), "three or four channels");
    refused(r.render(&frame, &controls, &mut small.output()), "3x3");
    refused(r.resize(0, 5), "no pixels");
    refused(r.resize(9000, 9000), "scale of 0.91");
    refused(r.resize(u32::MAX, u32::MAX), "32768 a side");
    refused(stand_in(SIZE).scale(f32::NAN).build().map(drop), "above 0 and up to 1");
    refused(stand_in(SIZE).passes(0).build().map(drop), "1 to 16");
    let second = render(&mut undisturbed, &frame, &controls, Format::Rgb8);
    assert!(second != first && second == render(&mut r, &frame, &controls, Format::Rgb8));
    (0..Renderer::MAX_IN_FLIGHT).for_each(|_| r.submit(&frame, &controls, Format::Rgb8).unwrap());
    refused(r.submit(&frame, &controls, Format::Rgb8), "finish one first");
}

#[test]
fn controls_that_can_have_no_effect_are_named() {
    let (source, renderer) = (source(), stand_in(SIZE).build().unwrap());
    let idle = |set: fn(&mut Frame, &mut Controls)| {
        let (mut frame, mut controls) = (Frame::new(source.image()), Controls::default());
        set(&mut frame, &mut controls);
        renderer.idle_controls(&frame, &controls).iter().map(|idle| idle.name).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(idle(|_, _| {}), "");
    assert_eq!(idle(|_, c| (c.skin, c.paper_white, c.later_tone) = (0.5, 2.0, 1.0)), "skin paper_white later_tone");
    assert_eq!(idle(|_, c| (c.skin, c.auto_mask, c.mask_blend) = (0.5, true, MaskBlend::Min)), "mask_blend");
    assert_eq!(idle(|f, c| (f.mask, c.auto_mask, c.intensity) = (Some(f.color), true, 2.0)), "auto_mask");
    assert_eq!(idle(|f, c| (f.depth, c.intensity) = (Some(f.color), 2.0)), "intensity depth");
    assert_eq!(idle(|_, c| (c.style, c.intensity) = (Style::One, 0.0)), "style");
}
