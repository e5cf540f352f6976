//! Promises about pixels that hold in every format and encoding.

use crate::scene::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use velatura::{Alpha, Controls, Format, Frame, Image, ImageMut, Motion, Style};

const SIZE: (u32, u32) = (37, 21);

#[test]
fn intensity_zero_and_disabled_return_the_source_bit_for_bit() {
    let (mut faint, mut off) = (Controls::default(), Controls::default());
    (faint.intensity, faint.style, faint.gain, off.enabled) = (0.0, Style::One, [2.0; 3], false);
    for (scale, passes) in [(1.0, 1), (0.5, 2)] {
        let mut renderer = stand_in(SIZE).scale(scale).passes(passes).build().unwrap();
        for (format, encoding) in COLOR_FORMATS.into_iter().flat_map(|format| ENCODINGS.map(|e| (format, e))) {
            let source = Picture::any_bits(SIZE, format, &mut Random(1));
            for (controls, alpha) in [(faint, Alpha::Straight), (faint, Alpha::Premultiplied), (off, Alpha::Straight)] {
                let mut frame = Frame::new(source.image());
                (frame.encoding, frame.alpha) = (encoding, alpha);
                assert!(
                    render(&mut renderer, &frame, &controls, format) == source,
                    "{format:?} {encoding:?} {alpha:?}"
                );
            }
        }
    }
}

#[test]
fn a_pixel_that_is_not_finite_passes_through_and_spoils_no_other_and_no_later_frame() {
    let clean = Picture::within(SIZE, Format::RgbF32, (0.0, 1.0), &mut Random(2));
    let spot = 12 * 300..12 * 301;
    let with_spot = |picture: &Picture, values: [f32; 3]| {
        let mut picture = picture.clone();
        picture.bytes[spot.clone()].copy_from_slice(bytemuck::bytes_of(&values));
        picture
    };
    let bad = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    for (encoding, scale) in ENCODINGS.into_iter().flat_map(|encoding| [(encoding, 1.0), (encoding, 0.4)]) {
        let [spoiled, black] = [bad, [0.0; 3]].map(|values| {
            let mut renderer = stand_in(SIZE).scale(scale).build().unwrap();
            [&with_spot(&clean, values), &clean].map(|source| {
                let mut frame = Frame::new(source.image());
                (frame.encoding, frame.motion) = (encoding, Some(Motion::still()));
                render(&mut renderer, &frame, &Controls::default(), Format::RgbF32)
            })
        });
        assert!(spoiled[0] == with_spot(&black[0], bad) && spoiled[1] == black[1], "{encoding:?} {scale}");
    }
}

#[test]
fn strides_and_sub_rectangles_touch_only_their_pixels() {
    let whole = Picture::any_bits((50, 30), Format::Rgb8, &mut Random(3));
    let part = |bytes: &[u8], stride: usize| -> Vec<u8> {
        bytes.chunks(stride).skip(4).take(21).flat_map(|row| &row[3 * 5..3 * 42]).copied().collect()
    };
    let packed = part(&whole.bytes, 150);
    let (mut renderer, controls) = (stand_in(SIZE).build().unwrap(), Controls::default());
    let frame = Frame::new(Image::new(&packed, 37, 21, Format::Rgb8).unwrap());
    let expected = render(&mut renderer, &frame, &controls, Format::Rgb8);
    let frame = Frame::new(whole.image().crop(5, 4, 37, 21).unwrap());
    for pipelined in [false, true] {
        let mut canvas = vec![0_u8; 157 * 30];
        let mut output =
            ImageMut::with_stride(&mut canvas, 50, 30, Format::Rgb8, 157).unwrap().crop(5, 4, 37, 21).unwrap();
        if pipelined {
            renderer.submit(&frame, &controls, Format::Rgb8).and_then(|()| renderer.finish(&mut output)).unwrap();
        } else {
            renderer.render(&frame, &controls, &mut output).unwrap();
        }
        let sum = |bytes: &[u8]| bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
        assert!(part(&canvas, 157) == expected.bytes && sum(&canvas) == sum(&expected.bytes));
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_reset_equals_a_fresh_renderer(seed: u64, size in (1..40_u32, 1..40_u32), scale in 0.01..2_f32, passes in 1..3_u32) {
        let [mut used, mut fresh] = [(); 2].map(|()| stand_in(size).scale(scale.min(1.0)).passes(passes).build().unwrap());
        let random = &mut Random(seed);
        Scene::new(size, seed, random).render(&mut used);
        for reset in [true, false] {
            let mut scene = Scene::new(size, seed, random);
            scene.controls.advance_seed = true;
            let expected = scene.render(&mut fresh);
            let mut frame = scene.frame();
            frame.reset = reset;
            prop_assert!(render(&mut used, &frame, &scene.controls, scene.format) == expected);
        }
    }

    #[test]
    fn finite_pixels_stay_finite_under_extreme_controls(seed: u64, scale in 0.3..2_f32) {
        let random = &mut Random(seed);
        let mut renderer = stand_in(SIZE).scale(scale.min(1.0)).build().unwrap();
        let mut c = Scene::new(SIZE, seed, random).controls;
        let g = &mut c.grade;
        [g.black, g.white, g.tint, g.exposure, g.contrast, g.gamma, g.saturation, g.vibrance, g.zones[2], c.gain[0],
            c.tone, c.structure, c.intensity, c.color_strength, c.paper_white, c.hdr_exposure] =
            [(); 16].map(|()| random.pick(&[0.0, 1.0, 1.0, 1e-30, -65504.0, 65504.0]));
        let floats = |picture: &Picture| picture.bytes.as_chunks().0.iter().map(|&b| f32::from_ne_bytes(b)).collect::<Vec<_>>();
        for _ in 0..2 {
            let source = Picture::any_bits(SIZE, Format::RgbaF32, random);
            let mut frame = Frame::new(source.image());
            (frame.encoding, frame.motion) = (random.pick(&ENCODINGS), Some(Motion::still()));
            frame.alpha = random.pick(&[Alpha::Straight, Alpha::Premultiplied]);
            let result = render(&mut renderer, &frame, &c, Format::RgbaF32);
            for (old, new) in floats(&source).into_iter().zip(floats(&result)) {
                prop_assert!(new.is_finite() || !old.is_finite(), "{} became {}", old, new);
            }
        }
    }

    #[test]
    fn a_view_is_refused_or_lies_inside_its_buffer(length in 0..400_usize, sides: [u8; 6], stride in 0..60_usize, huge in 0..12_usize) {
        let mut sides = sides.map(|side| u32::from(side % 7));
        if let Some(side) = sides.get_mut(huge) {
            *side = u32::MAX;
        }
        let ([width, height, x, y, w, h], bytes) = (sides, vec![0_u8; length]);
        let stride = if huge == 6 { usize::MAX } else { stride };
        let whole = Image::with_stride(&bytes, width, height, Format::Rgb8, stride);
        let fits = width > 0 && height > 0 && stride / 3 >= width as usize
            && stride as u128 * u128::from(height - 1) + 3 * u128::from(width) <= length as u128;
        prop_assert_eq!(whole.is_ok(), fits);
        if let Ok(part) = whole.and_then(|image| image.crop(x, y, w, h)) {
            render(&mut stand_in((w, h)).build().unwrap(), &Frame::new(part), &Controls::default(), Format::Rgb8);
        }
    }
}
