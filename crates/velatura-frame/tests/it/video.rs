//! Planes against known colours, and motion against known movements.

use velatura_frame::video::{Curve, Estimator, Planes, Verdict, Yuv};

const SIZE: (usize, usize) = (320, 180);
const BT_709: Option<[f32; 2]> = Some([0.2126, 0.0722]);

fn random(x: i32, y: i32, seed: i32) -> f32 {
    let mixed = (x as u32).wrapping_mul(0x9E37_79B9) ^ (y as u32).wrapping_mul(0x85EB_CA6B) ^ (seed as u32) << 20;
    ((mixed ^ mixed >> 15).wrapping_mul(0xC2B2_AE35) >> 8) as f32 / (1 << 24) as f32 - 0.5
}

/// Smooth noise with detail at every scale, as a photograph has.
fn scenery(x: f32, y: f32, seed: i32) -> f32 {
    let octave = |cell: f32| {
        let (x, y) = (x / cell, y / cell);
        let (left, top) = (x.floor() as i32, y.floor() as i32);
        let [across, down] = [x - x.floor(), y - y.floor()].map(|t| t * t * (3.0 - 2.0 * t));
        let row = |y| random(left, y, seed) * (1.0 - across) + random(left + 1, y, seed) * across;
        (row(top) * (1.0 - down) + row(top + 1) * down) * cell.sqrt() * 11.0
    };
    128.0 + [3.0, 7.0, 19.0, 53.0].map(octave).iter().sum::<f32>()
}

fn estimate(before: impl Fn(f32, f32) -> f32, now: impl Fn(f32, f32) -> f32) -> (Estimator, Verdict) {
    let mut estimator = Estimator::new(SIZE.0, SIZE.1);
    let mut show = |luma: &dyn Fn(f32, f32) -> f32| {
        let pixel = |index: usize| [luma((index % SIZE.0) as f32, (index / SIZE.0) as f32).round() as u8, 128, 128, 0];
        estimator.next(|guide| guide.iter_mut().enumerate().for_each(|(index, to)| *to = pixel(index)))
    };
    assert_eq!(show(&before), None);
    let verdict = show(&now).unwrap();
    (estimator, verdict)
}

/// The mean error and confidence over the pixels that were in the picture, when each comes from where `way` says.
fn track(picture: impl Fn(f32, f32) -> f32, way: impl Fn(f32, f32) -> [f32; 2], grain: f32) -> (f32, f32) {
    let grainy = |x: f32, y: f32, seed| grain * random(x as i32, y as i32, seed);
    let moved = |x, y| picture(x + way(x, y)[0], y + way(x, y)[1]) + grainy(x, y, 8);
    let (estimator, verdict) = estimate(|x, y| picture(x, y) + grainy(x, y, 9), moved);
    assert_eq!(verdict.cut, 0);
    let (mut error, mut trust, mut count) = (0.0, 0.0, 0.0);
    for (index, (found, &confidence)) in estimator.motion().iter().zip(estimator.confidence()).enumerate() {
        let (x, y) = ((index % SIZE.0) as f32, (index / SIZE.0) as f32);
        let [dx, dy] = way(x, y);
        if (0.0..SIZE.0 as f32).contains(&(x + dx)) && (0.0..SIZE.1 as f32).contains(&(y + dy)) {
            error += (found[0] - dx).hypot(found[1] - dy);
            (trust, count) = (trust + f32::from(confidence) / 255.0, count + 1.0);
        }
    }
    (error / count, trust / count)
}

#[test]
fn pans_are_found_within_a_quarter_of_a_pixel_and_zooms_within_half() {
    let picture = |x, y| scenery(x, y, 1);
    for (way, grain) in
        [([0.0, 0.0], 0.0), ([0.5, -0.25], 0.0), ([-7.3, 3.6], 0.0), ([27.4, -14.7], 0.0), ([1.3, 0.6], 20.0)]
    {
        let (error, trust) = track(picture, |_, _| way, grain);
        assert!(error < 0.25 && trust > 0.95, "{way:?} with grain {grain}: {error} px, trust {trust}");
    }
    for zoom in [0.01, -0.04] {
        let (error, trust) = track(picture, |x, y| [(x - 160.0) * zoom, (y - 90.0) * zoom], 0.0);
        assert!(error < 0.5 && trust > 0.95, "zoom {zoom}: {error} px, trust {trust}");
    }
    let grid = |x: f32, y: f32| if x % 16.0 == 0.0 || y % 16.0 == 0.0 { 235.0 } else { 126.0 };
    assert!(track(grid, |_, _| [2.0, 0.0], 0.0).0 < 0.05);
}

#[test]
fn history_is_withheld_from_what_is_new_and_after_a_cut() {
    let with_box = |left: f32| {
        let inside = move |x: f32, y: f32| (left..left + 64.0).contains(&x) && (60.0..120.0).contains(&y);
        move |x, y| if inside(x, y) { scenery(x - left, y, 2) * 0.3 } else { scenery(x, y, 1) }
    };
    let (estimator, verdict) = estimate(with_box(100.0), with_box(112.0));
    let at = |x: usize| (estimator.motion()[90 * SIZE.0 + x], estimator.confidence()[90 * SIZE.0 + x]);
    let ([dx, dy], trust) = at(144);
    assert_eq!((verdict.cut, at(40), trust), (0, ([0.0; 2], 255), 255));
    assert!((dx + 12.0).hypot(dy) < 0.25, "{dx}, {dy}");
    let (estimator, _) = estimate(|x, y| scenery(x, y, 1), with_box(112.0));
    assert_eq!(estimator.confidence()[90 * SIZE.0 + 144], 0);

    let (estimator, verdict) = estimate(|x, y| scenery(x, y, 1), |x, y| scenery(x, y, 30));
    assert!(verdict.cut == 1 && estimator.confidence().iter().all(|&confidence| confidence == 0));
}

#[test]
fn any_size_is_estimated() {
    for (width, height) in [(1, 1), (2, 33), (17, 5), (400, 1), (33, 31)] {
        let mut estimator = Estimator::new(width, height);
        let verdicts = [9, 9, 200].map(|code| estimator.next(|guide| guide.fill([code, 0, 0, 0])).map(|v| v.cut));
        assert_eq!(verdicts, [None, Some(0), Some(1)]);
    }
}

fn flat(yuv: &Yuv, codes: [u16; 3]) -> Vec<u8> {
    let plane = |index: usize| {
        codes[index].to_le_bytes()[..yuv.planes.sample_bytes()].repeat(yuv.planes.size(index).iter().product())
    };
    [0, 1, 2].map(plane).concat()
}

#[test]
fn known_codes_are_known_colours_both_ways() {
    let planes = |bits| Planes { width: 5, height: 3, bits, chroma: Some([1, 1]), alpha: false };
    let hdr = |curve| Yuv { curve, ..Yuv::new(planes(10), BT_709, false) };
    let cases = [
        (Yuv::new(planes(8), BT_709, false), [63, 102, 240], [1.0, 0.0, 0.0]),
        (Yuv::new(planes(8), Some([0.299, 0.114]), false), [145, 54, 34], [0.0, 1.0, 0.0]),
        (Yuv::new(planes(8), BT_709, true), [51, 128, 128], [0.2; 3]),
        (Yuv::new(planes(10), BT_709, false), [940, 512, 512], [1.0; 3]),
        (Yuv::new(planes(8), None, true), [51, 0, 255], [1.0, 0.2, 0.0]),
        // Reference white, by ITU-R BT.2408.
        (hdr(Curve::Pq), [573, 512, 512], [1.0; 3]),
        (hdr(Curve::Hlg), [721, 512, 512], [1.0; 3]),
    ];
    for (yuv, codes, [r, g, b]) in cases {
        let (frame, mut rgba) = (flat(&yuv, codes), vec![[0.0; 4]; 15]);
        yuv.unpack(&frame, &mut rgba);
        assert!(
            rgba.as_flattened().iter().zip([r, g, b, 1.0].repeat(15)).all(|(a, b)| (a - b).abs() < 0.006),
            "{codes:?}"
        );
        let mut packed = vec![0; frame.len()];
        yuv.pack(
            &flat(&yuv, yuv.zero.map(|zero| zero as u16)),
            &[[0.0; 4]; 15],
            &mut [[r, g, b, 1.0]; 15],
            &mut packed,
        );
        assert_eq!(packed, frame, "{codes:?}");
    }
}

#[test]
fn samples_that_were_not_edited_keep_their_codes() {
    for (curve, bits, chroma) in [(Curve::Sdr, 8, Some([1, 1])), (Curve::Pq, 16, Some([1, 0])), (Curve::Hlg, 8, None)] {
        let planes = Planes { width: 9, height: 7, bits, chroma, alpha: true };
        let yuv = Yuv { curve, ..Yuv::new(planes, BT_709, false) };
        let frame: Vec<u8> =
            (0..planes.bytes()).map(|index| (random(index as i32, 0, 0) * 256.0 + 128.0) as u8).collect();
        let (mut rgba, mut packed) = (vec![[0.0; 4]; 63], vec![0; frame.len()]);
        yuv.unpack(&frame, &mut rgba);
        yuv.pack(&frame, &rgba, &mut rgba.clone(), &mut packed);
        assert_eq!(packed, frame);
    }
}
