//! The enlargement ahead of the network: its values, its hard cases and its refusals.

use crate::checks::assert_same;
use crate::scene::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use velatura::{Alpha, Controls, Encoding, Error, Format, Frame, Image, Motion};

type Pixel = [f32; 4];

/// Keys' cubic, with a = -0.5.
fn keys(distance: f64) -> f64 {
    let (d, a) = (distance.abs(), -0.5);
    if d < 1.0 {
        (a + 2.0) * d.powi(3) - (a + 3.0) * d.powi(2) + 1.0
    } else if d < 2.0 {
        a * d.powi(3) - 5.0 * a * d.powi(2) + 8.0 * a * d - 4.0 * a
    } else {
        0.0
    }
}

/// The textbook enlargement of 8-bit RGB, in doubles.
fn textbook(source: &Picture, (width, height): (u32, u32)) -> Vec<f64> {
    let taps = |at: u32, from: u32, to: u32| {
        let position = (f64::from(at) + 0.5) * f64::from(from) / f64::from(to) - 0.5;
        let places = [-1.0, 0.0, 1.0, 2.0].map(|offset| position.floor() + offset);
        places.map(|place| (place.clamp(0.0, f64::from(from - 1)) as usize, keys(place - position)))
    };
    let mut values = Vec::new();
    for (y, x, channel) in (0..width * height * 3).map(|index| (index / 3 / width, index / 3 % width, index % 3)) {
        let mut sum = 0.0;
        for (row, down) in taps(y, source.size.1, height) {
            for (column, across) in taps(x, source.size.0, width) {
                let code = source.bytes[(row * source.size.0 as usize + column) * 3 + channel as usize];
                sum += f64::from(code) / 255.0 * down * across;
            }
        }
        values.push(sum.clamp(0.0, 1.0));
    }
    values
}

fn with_intensity(intensity: f32) -> Controls {
    let mut controls = Controls::default();
    controls.intensity = intensity;
    controls
}

/// Gives the plain enlargement too, and sooner.
fn disabled() -> Controls {
    let mut controls = Controls::default();
    controls.enabled = false;
    controls
}

fn floats(picture: &Picture) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(&picture.bytes)
}

/// The plain enlargement of 8x8 pixels to 24x24.
fn tripled(encoding: Encoding, alpha: Alpha, paint: impl Fn(usize, usize) -> Pixel) -> Vec<Pixel> {
    let pixels: Vec<Pixel> = (0..64).map(|index| paint(index % 8, index / 8)).collect();
    let mut frame = Frame::new(Image::new(pixels.as_flattened(), 8, 8, Format::RgbaF32).unwrap());
    (frame.encoding, frame.alpha) = (encoding, alpha);
    let mut renderer = stand_in((8, 8)).upscale(3.0).build().unwrap();
    floats(&render(&mut renderer, &frame, &with_intensity(0.0), Format::RgbaF32)).as_chunks().0.to_vec()
}

/// The size of a source, and one that it can be enlarged to.
fn sizes() -> impl Strategy<Value = ((u32, u32), (u32, u32))> {
    (1..20_u32, 1..20_u32)
        .prop_flat_map(|(width, height)| (Just((width, height)), (width..=4 * width, height..=4 * height)))
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn any_size_is_the_textbook_catmull_rom((source, size) in sizes(), seed: u64) {
        let picture = Picture::any_bits(source, Format::Rgb8, &mut Random(seed));
        let mut renderer = stand_in(source).output_size(size.0, size.1).build().unwrap();
        let found = floats(&render(&mut renderer, &Frame::new(picture.image()), &disabled(), Format::RgbF32));
        let expected = textbook(&picture, size);
        prop_assert_eq!(found.len(), expected.len());
        for (found, expected) in found.into_iter().zip(expected) {
            prop_assert!((f64::from(found) - expected).abs() < 1e-6, "{found} for {expected}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn any_frame_is_rendered_as_its_plain_enlargement_would_be((source, size) in sizes(), seed: u64) {
        let random = &mut Random(seed);
        let (scale, passes) = (random.pick(&[1.0, 0.6]), random.pick(&[1, 2]));
        let upscaling = stand_in(source).output_size(size.0, size.1);
        let mut plain = upscaling.clone().build().unwrap();
        let [mut direct, mut stepwise] =
            [upscaling, stand_in(size)].map(|builder| builder.scale(scale).passes(passes).build().unwrap());
        for _ in 0..3 {
            let scene = Scene::to_upscale(source, seed, random);
            let mut frame = scene.frame();
            let found = render(&mut direct, &frame, &scene.controls, Format::RgbaF32);
            let enlarged = render(&mut plain, &frame, &disabled(), Format::RgbaF32);
            frame.color = enlarged.image();
            assert_same(&found, &render(&mut stepwise, &frame, &scene.controls, Format::RgbaF32), &format!("{frame:?}"));
        }
    }
}

#[test]
fn a_network_that_changes_nothing_gives_the_plain_enlargement() {
    let picture = Picture::any_bits((23, 17), Format::Rgb8, &mut Random(1));
    let (mut renderer, frame) = (stand_in((23, 17)).upscale(2.3).build().unwrap(), Frame::new(picture.image()));
    let mut neutral = Controls::default();
    // These make the stand-in's edit zero.
    (neutral.tone, neutral.structure) = (1.0, 0.0);
    let expected = textbook(&picture, (53, 39));
    for controls in [with_intensity(0.0), disabled(), neutral] {
        let found = render(&mut renderer, &frame, &controls, Format::Rgb8).bytes;
        let worst = found.iter().zip(&expected).map(|(&code, value)| (f64::from(code) - 255.0 * value).abs());
        assert!(worst.fold(0.0, f64::max) < 0.5001, "{controls:?}");
    }
}

#[test]
fn opaque_alpha_stays_opaque_and_changes_no_colour() {
    let rgb = Picture::any_bits((9, 7), Format::Rgb8, &mut Random(2));
    let bytes = rgb.bytes.chunks(3).flat_map(|pixel| [pixel[0], pixel[1], pixel[2], 255]).collect();
    let rgba = Picture { size: (9, 7), format: Format::Rgba8, bytes };
    let mut renderer = stand_in((9, 7)).upscale(3.3).build().unwrap();
    let expected = render(&mut renderer, &Frame::new(rgb.image()), &with_intensity(0.0), Format::RgbaF32);
    assert!(floats(&expected).chunks(4).all(|pixel| pixel[3] == 1.0));
    for alpha in [Alpha::Straight, Alpha::Premultiplied] {
        let mut frame = Frame::new(rgba.image());
        frame.alpha = alpha;
        assert_eq!(render(&mut renderer, &frame, &with_intensity(0.0), Format::RgbaF32), expected);
    }
}

#[test]
fn a_transparent_edge_has_no_fringe_and_no_ghost() {
    const COLOR: [f32; 3] = [0.8, 0.4, 0.2];
    let coverage = |x: usize, y: usize| [1.0, 0.3, 0.0][(x + y).saturating_sub(5).min(2)];
    for (encoding, alpha) in ENCODINGS.into_iter().flat_map(|e| [(e, Alpha::Straight), (e, Alpha::Premultiplied)]) {
        let stored = |a: f32| match alpha {
            Alpha::Premultiplied => COLOR.map(|c| c * a),
            _ if a == 0.0 => [0.0, 1.0, 1.0],
            _ => COLOR,
        };
        let enlarged = tripled(encoding, alpha, |x, y| {
            let [r, g, b] = stored(coverage(x, y));
            [r, g, b, coverage(x, y)]
        });
        assert!(enlarged.iter().filter(|pixel| pixel[3] > 0.0 && pixel[3] < 1.0).count() > 50);
        for (index, pixel) in enlarged.iter().enumerate() {
            let is_right = (0..3).all(|c| (pixel[c] - stored(pixel[3])[c]).abs() < 1e-5);
            assert!(is_right || pixel[3] == 0.0, "{encoding:?}, {alpha:?}: {pixel:?}");
            match index % 24 + index / 24 {
                ..=13 => assert_eq!(pixel[3], 1.0),
                27.. => assert_eq!(pixel[3], 0.0),
                _ => assert!((0.0..=1.0).contains(&pixel[3])),
            }
        }
    }
}

#[test]
fn a_highlight_keeps_its_peak_and_has_no_ring() {
    let paint = |x, y| if (x, y) == (4, 4) { [5000.0, 5000.0, -0.25, 1.0] } else { [0.2, 0.2, -0.25, 1.0] };
    let enlarged = tripled(Encoding::Hdr, Alpha::Straight, paint);
    assert_eq!(enlarged[13 * 24 + 13], paint(4, 4));
    for (index, pixel) in enlarged.iter().enumerate() {
        if (index % 24).abs_diff(13).max((index / 24).abs_diff(13)) < 3 {
            assert!(pixel[0] > 100.0 && pixel[2] == -0.25, "{pixel:?}");
        } else {
            assert_eq!(*pixel, paint(0, 0));
        }
    }
}

#[test]
fn a_pixel_that_is_not_finite_only_grows_with_the_picture() {
    for (encoding, bad) in ENCODINGS.into_iter().zip([f32::NAN, f32::NEG_INFINITY, f32::INFINITY]) {
        let enlarged =
            tripled(encoding, Alpha::Straight, |x, y| [if (x, y) == (2, 5) { bad } else { 0.5 }, 0.5, 0.5, 1.0]);
        for (index, pixel) in enlarged.iter().enumerate() {
            let expected = if (index % 24 / 3, index / 24 / 3) == (2, 5) { bad } else { 0.5 };
            assert_eq!((pixel[0].to_bits(), &pixel[1..]), (expected.to_bits(), &[0.5, 0.5, 1.0][..]));
        }
    }
}

#[test]
fn motion_in_the_sources_pixels_is_enlarged_with_them() {
    let pictures = [3, 4].map(|seed| Picture::any_bits((12, 8), Format::Rgb8, &mut Random(seed)));
    let second_frame = |(width, height): (u32, u32), vector: [f32; 2]| {
        let mut renderer = stand_in((12, 8)).upscale(2.0).build().unwrap();
        let vectors = vector.repeat((width * height) as usize);
        let [_, second] = pictures.each_ref().map(|picture| {
            let mut frame = Frame::new(picture.image());
            frame.motion = Some(Motion::pixels(Image::new(&vectors, width, height, Format::RgF32).unwrap()));
            render(&mut renderer, &frame, &Controls::default(), Format::Rgb8)
        });
        second
    };
    assert_eq!(second_frame((12, 8), [1.5, -1.0]), second_frame((24, 16), [3.0, -2.0]));
    assert_ne!(second_frame((12, 8), [1.5, -1.0]), second_frame((24, 16), [1.5, -1.0]));
}

#[test]
fn a_resize_keeps_the_factor_or_the_output_size() {
    let mut by_factor = stand_in((5, 3)).upscale(1.3).build().unwrap();
    assert_eq!((by_factor.size(), by_factor.output_size()), ((5, 3), (7, 4)));
    by_factor.resize(20, 10).unwrap();
    assert_eq!(by_factor.output_size(), (26, 13));
    let mut to_size = stand_in((5, 3)).upscale(4.0).output_size(12, 12).build().unwrap();
    to_size.resize(12, 4).unwrap();
    assert!(matches!(to_size.resize(13, 4), Err(Error::Input(_))));
    assert_eq!((to_size.size(), to_size.output_size()), ((12, 4), (12, 12)));
}

#[test]
fn refusals_name_the_cause_and_the_cure() {
    let refusal = |builder: velatura::Builder| builder.build().unwrap_err().to_string();
    for factor in [0.5, 4.01, f32::NAN, f32::INFINITY, -2.0] {
        assert!(refusal(stand_in((8, 6)).upscale(factor)).ends_with("give a factor from 1 to 4"));
    }
    for (width, height) in [(7, 6), (33, 24), (8, 25), (0, 0), (u32::MAX, 6)] {
        assert!(refusal(stand_in((8, 6)).output_size(width, height)).ends_with("give a size from 8x6 to 32x24"));
    }
    assert!(refusal(stand_in((0, 6)).upscale(2.0)).contains("no pixels"));
    assert!(refusal(stand_in((9000, 8)).upscale(4.0)).ends_with("upscale it less, or crop it"));
    assert!(refusal(stand_in((u32::MAX, u32::MAX)).upscale(4.0)).contains("past the limit"));
    assert!(refusal(stand_in((5000, 8)).upscale(4.0)).ends_with("scale of 0.81 would fit"));

    let mut renderer = stand_in((8, 6)).upscale(2.0).build().unwrap();
    let [small, large] = [(8, 6), (16, 12)].map(|size| Picture::blank(size, Format::Rgb8));
    let mut with_back_buffer = Frame::new(small.image());
    with_back_buffer.back_buffer = Some(large.image());
    for (frame, output, why) in [
        (Frame::new(small.image()), &small, "this frame is 16x12"),
        (Frame::new(large.image()), &large, "built for 8x6"),
        (with_back_buffer, &large, "a back buffer cannot be upscaled"),
    ] {
        let error = renderer.render(&frame, &Controls::default(), &mut output.clone().output()).unwrap_err();
        assert!(matches!(error, Error::Input(_)) && error.to_string().contains(why), "{error}");
    }
}
