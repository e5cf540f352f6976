//! Video on CUDA against its twin on the CPU, around the same network. Without a GPU it says that it was skipped.

use crate::cuda::on_gpu;
use velatura::tools::video::{ClipSpec, Curve, Planes, Tracking, Yuv};
use velatura::tools::{Placeholder, Video};
use velatura::{Controls, Format, Image, Renderer};

const FRAMES: usize = 7;
const CUT: usize = 4;

/// A pan with grain, a band that moves against it, and a cut.
fn frame(planes: Planes, number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for plane in 0..4 {
        let [width, height] = planes.size(plane);
        for index in 0..width * height {
            let (x, y) = (index % width * planes.width / width, index / width * planes.height / height);
            let speed = if (planes.height / 3..planes.height / 2).contains(&y) { -5.0 } else { 1.7 };
            let (x, y) = (x as f32 + speed * number as f32, y as f32 - 0.6 * number as f32 + 9.0 * plane as f32);
            let waves = (0.31 * x + 0.17 * y).sin() * (0.043 * x).cos() + (0.11 * y - 0.07 * x).sin();
            let grain = ((index + 977 * number).wrapping_mul(2_654_435_761) >> 13 & 7) as f32;
            let code =
                (if number < CUT { 70.0 } else { 190.0 } + 30.0 * waves + grain) * (1 << (planes.bits - 8)) as f32;
            bytes.extend(&(code as u16).to_le_bytes()[..planes.sample_bytes()]);
        }
    }
    bytes
}

fn play(mut video: Video, clip: ClipSpec, controls: &Controls) -> Vec<(bool, Vec<u8>)> {
    let (placeholder, mask, mut results) = (Placeholder::new(clip), [255_u8, 90, 0], Vec::new());
    for number in 0..FRAMES + Renderer::MAX_IN_FLIGHT {
        if number >= Renderer::MAX_IN_FLIGHT {
            let mut planes = Vec::new();
            results.push((video.finish(&mut planes).unwrap(), planes));
        }
        if number < FRAMES {
            let mut inputs = placeholder.frame().unwrap();
            inputs.mask = (number > 4).then(|| Image::new(&mask, 3, 1, Format::R8).unwrap());
            video.submit(&frame(clip.yuv.planes, number), &inputs, controls).unwrap();
        }
    }
    results
}

#[test]
fn video_on_cuda_gives_the_bytes_of_its_twin() {
    compare_with_twin((1920, 1080), 1.0);
}

#[test]
fn upscaled_video_on_cuda_gives_the_bytes_of_its_twin() {
    compare_with_twin((480, 270), 1.7);
}

fn compare_with_twin(largest: (usize, usize), upscale: f32) {
    let cases = [
        (largest, 8, Some([1, 1]), false, Curve::Sdr, Tracking::Estimate),
        ((333, 131), 10, Some([1, 1]), true, Curve::Pq, Tracking::Estimate),
        ((160, 90), 12, Some([1, 0]), false, Curve::Hlg, Tracking::Still),
        ((97, 64), 8, Some([2, 0]), false, Curve::Sdr, Tracking::None),
        ((64, 200), 16, Some([0, 0]), true, Curve::Sdr, Tracking::Estimate),
        ((5, 3), 8, None, false, Curve::Sdr, Tracking::Estimate),
    ];
    for (case, ((width, height), bits, chroma, alpha, curve, tracking)) in cases.into_iter().enumerate() {
        let Some(builder) = on_gpu((width as u32, height as u32)) else { return };
        let mut renderer = builder.upscale(upscale).scale(if case == 4 { 0.5 } else { 1.0 }).build().unwrap();
        let (across, down) = renderer.output_size();
        let upscaled = (upscale > 1.0).then_some([across as usize, down as usize]);
        let mut yuv = Yuv::new(Planes { width, height, bits, chroma, alpha }, Some([0.2627, 0.0593]), case == 3);
        (yuv.curve, yuv.siting) = (curve, [[0.0, 0.5], [0.5, 0.0]][case % 2]);
        yuv.gamut[0][0] = [1.25, -0.25, 0.0];
        yuv.gamut[1][0] = [0.8, 0.2, 0.0];
        let (clip, mut controls) = (ClipSpec { yuv, upscaled, tracking, ungraded: case % 2 == 1 }, Controls::default());
        controls.grade.contrast = 0.3;
        for enabled in [true, false] {
            controls.enabled = enabled;
            let expected = play(Video::on_host(&mut renderer, clip).unwrap(), clip, &controls);
            let found = play(Video::new(&mut renderer, clip).unwrap(), clip, &controls);
            for (number, ((cut, found), (expected_cut, expected))) in found.iter().zip(&expected).enumerate() {
                let first = found.iter().zip(expected).position(|(a, b)| a != b);
                assert_eq!(
                    (cut, found.len(), first),
                    (expected_cut, expected.len(), None),
                    "case {case}, frame {number}"
                );
            }
            assert_eq!(found[CUT].0, tracking == Tracking::Estimate, "case {case}");
        }
    }
}
