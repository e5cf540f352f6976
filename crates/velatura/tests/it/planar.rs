//! Frames of planes, and estimated motion.

use crate::cuda::on_gpu;
use crate::scene::*;
use velatura::planar::{Curve, PlanarFormat, PlanarFrame, PlanarRenderer, Samples, Tracking};
use velatura::{Builder, Controls, Encoding, Format, Frame, Motion, MotionEstimator, tools};

const SIZE: (u32, u32) = (45, 33);
const CUT: usize = 3;

/// A pan of two pixels a frame over some waves, from 0 to 1, and a cut.
fn waves(plane: usize, number: usize, x: f32, y: f32) -> f32 {
    let x = x + 2.0 * number as f32 + 7.0 * plane as f32;
    (if number < CUT { 0.3 } else { 0.7 }) + 0.1 * (0.31 * x + 0.17 * y).sin() + 0.1 * (0.23 * y - 0.11 * x).sin()
}

fn blank_planes(format: &PlanarFormat, (width, height): (u32, u32)) -> Vec<Picture> {
    format.plane_sizes(width, height).into_iter().map(|size| Picture::blank(size, format.plane_format())).collect()
}

fn planes(format: &PlanarFormat, number: usize) -> Vec<Picture> {
    let mut planes = blank_planes(format, SIZE);
    for (index, plane) in planes.iter_mut().enumerate() {
        let (width, height) = plane.size;
        for (pixel, to) in (0..).zip(plane.bytes.chunks_mut(plane.format.bytes_per_pixel())) {
            let (x, y) = (pixel % width * SIZE.0 / width, pixel / width * SIZE.1 / height);
            let value = waves(index, number, x as f32, y as f32);
            match format.samples {
                Samples::Integer(8) => to[0] = (value * 255.0) as u8,
                Samples::Integer(bits) => to.copy_from_slice(&((value * (1 << bits) as f32) as u16).to_ne_bytes()),
                Samples::F16 => to.copy_from_slice(&velatura_net::f16::from_f32(value).to_ne_bytes()),
                _ => to.copy_from_slice(&value.to_ne_bytes()),
            }
        }
    }
    planes
}

/// The results of the frames with these numbers. With `Tracking::Given`, the motion given is that nothing moved.
fn play(
    builder: Builder,
    format: PlanarFormat,
    tracking: Tracking,
    numbers: &[usize],
    controls: &Controls,
) -> Vec<Vec<Picture>> {
    let mut renderer = PlanarRenderer::new(builder.build().unwrap(), format, tracking).unwrap();
    let render = |&number: &usize| {
        let source = planes(&format, number);
        let images: Vec<_> = source.iter().map(Picture::image).collect();
        let mut frame = PlanarFrame::new(&images);
        frame.index = Some(number as u64);
        frame.motion = (tracking == Tracking::Given).then(Motion::still);
        let mut result = blank_planes(&format, renderer.output_size());
        renderer.render(&frame, controls, &mut result.iter_mut().map(Picture::output).collect::<Vec<_>>()).unwrap();
        result
    };
    numbers.iter().map(render).collect()
}

fn formats() -> [PlanarFormat; 7] {
    let (mut hdr, mut linear) = (PlanarFormat::ycbcr(10, [1, 0]), PlanarFormat::rgb(Samples::F16));
    (hdr.curve, hdr.alpha) = (Curve::Pq, true);
    (linear.curve, linear.alpha) = (Curve::Linear, true);
    let [bytes, words, floats] = [Samples::Integer(8), Samples::Integer(16), Samples::F32].map(PlanarFormat::rgb);
    [PlanarFormat::ycbcr(8, [1, 1]), hdr, PlanarFormat::gray(12), bytes, words, floats, linear]
}

fn interleaved(planes: &[Picture], format: Format) -> Picture {
    let sample = planes[0].format.bytes_per_pixel();
    let pixel = |at: usize| planes.iter().flat_map(move |plane| &plane.bytes[at..at + sample]);
    let bytes = (0..planes[0].bytes.len()).step_by(sample).flat_map(pixel).copied().collect();
    Picture { size: planes[0].size, format, bytes }
}

#[test]
fn planes_that_are_left_alone_keep_their_samples() {
    let mut faint = Controls::default();
    faint.intensity = 0.0;
    for (format, tracking) in formats().into_iter().flat_map(|it| [(it, Tracking::Estimate), (it, Tracking::Given)]) {
        assert!(play(stand_in(SIZE), format, tracking, &[1], &faint)[0] == planes(&format, 1), "{format:?}");
        assert!(play(stand_in(SIZE), format, tracking, &[1], &Controls::default())[0] != planes(&format, 1));
    }
}

#[test]
fn history_follows_the_tracking_and_is_dropped_at_a_seek_and_a_cut() {
    for (format, upscale) in formats().into_iter().zip([1.0, 1.5].into_iter().cycle()) {
        let play = |tracking| {
            play(stand_in(SIZE).upscale(upscale), format, tracking, &[1, 0, 1, 2, CUT], &Controls::default())
        };
        let [alone, still, estimated, given] =
            [Tracking::None, Tracking::Still, Tracking::Estimate, Tracking::Given].map(play);
        let had_history =
            |results: &[Vec<Picture>]| results.iter().zip(&alone).map(|(a, b)| a != b).collect::<Vec<_>>();
        assert_eq!(had_history(&still), [false, false, true, true, true], "{format:?}");
        assert_eq!(had_history(&estimated), [false, false, true, true, false], "{format:?}");
        assert!(given == still && estimated[2] != still[2], "{format:?}");
    }
}

#[test]
fn planes_of_rgb_give_what_interleaved_pixels_give() {
    let mut controls = Controls::default();
    controls.gain = [1.2, 1.0, 0.5];
    let [.., bytes, _, floats, linear] = formats();
    for (format, packed, encoding) in [
        (bytes, Format::Rgb8, Encoding::Srgb),
        (floats, Format::RgbF32, Encoding::Srgb),
        (linear, Format::RgbaF16, Encoding::Hdr),
    ] {
        let source = interleaved(&planes(&format, 0), packed);
        let mut frame = Frame::new(source.image());
        frame.encoding = encoding;
        let expected = render(&mut stand_in(SIZE).build().unwrap(), &frame, &controls, packed);
        let found = interleaved(&play(stand_in(SIZE), format, Tracking::None, &[0], &controls)[0], packed);
        // Integers are rounded from the edit, and not from the result cut to a half.
        let allowed = u8::from(packed == Format::Rgb8);
        assert!(found.bytes.iter().zip(&expected.bytes).all(|(a, b)| a.abs_diff(*b) <= allowed), "{packed:?}");
    }
}

#[test]
fn planes_and_formats_that_cannot_be_used_are_refused() {
    let new = |format| PlanarRenderer::new(stand_in(SIZE).build().unwrap(), format, Tracking::Estimate);
    let [yuv, .., mut floats, _] = formats();
    floats.curve = Curve::Hlg;
    for (format, words) in [
        (PlanarFormat::gray(7), "give 8 to 16"),
        (PlanarFormat::ycbcr(40, [1, 1]), "give 8 to 16"),
        (PlanarFormat::ycbcr(8, [99, 0]), "up to 2"),
        (floats, "need integers"),
    ] {
        assert!(new(format).unwrap_err().to_string().contains(words), "{format:?}");
    }
    let mut renderer = new(yuv).unwrap();
    let source = planes(&yuv, 0);
    let [luma, cb, cr] = [0, 1, 2].map(|index| source[index].image());
    let mut refusal = |planes: &[_], motion| {
        let mut frame = PlanarFrame::new(planes);
        frame.motion = motion;
        let mut result = blank_planes(&yuv, SIZE);
        let mut output: Vec<_> = result.iter_mut().map(Picture::output).collect();
        renderer.render(&frame, &Controls::default(), &mut output).unwrap_err().to_string()
    };
    assert_eq!(refusal(&[luma, cb], None), "the frame has 2 planes, but its format has 3");
    assert_eq!(refusal(&[luma, luma, cr], None), "plane 1 of the frame is 45x33 R8, but must be 23x17 R8");
    assert!(refusal(&[luma, cb, cr], Some(Motion::still())).contains("given"));
    let renderer = std::thread::spawn(move || renderer.into_renderer()).join().unwrap();
    assert_eq!(renderer.size(), SIZE);
}

#[test]
fn the_estimator_finds_a_pan_and_a_cut() {
    let mut estimator = MotionEstimator::new(SIZE.0, SIZE.1).unwrap();
    for number in 0..=CUT {
        let source = interleaved(&planes(&PlanarFormat::rgb(Samples::Integer(8)), number), Format::Rgb8);
        let mut frame = Frame::new(source.image());
        estimator.follow(&mut frame).unwrap();
        let is_new = number == 0 || number == CUT;
        assert!(frame.reset == is_new && frame.motion.is_some() && frame.confidence.is_some());
        let [x, y] = estimator.motion()[estimator.motion().len() / 2];
        assert!(is_new || ((x - 2.0).abs() < 0.25 && y.abs() < 0.25), "{x}, {y}");
    }
    let other = Picture::blank((8, 8), Format::Rgb8);
    assert!(estimator.follow(&mut Frame::new(other.image())).unwrap_err().to_string().contains("is for 45x33"));
    assert!(MotionEstimator::new(0, 5).is_err() && MotionEstimator::new(u32::MAX, u32::MAX).is_err());
}

#[test]
fn planes_on_cuda_have_the_bits_of_the_twin() {
    let Some(builder) = on_gpu(SIZE) else { return };
    for format in formats() {
        let [found, expected] = [builder.clone(), tools::with_frame_on_cpu(builder.clone())]
            .map(|builder| play(builder, format, Tracking::Estimate, &[0, 1, 2, CUT, 1], &Controls::default()));
        assert!(found == expected, "{format:?}");
    }
}
