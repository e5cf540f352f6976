//! Comparisons and the mean change, from planes.

use crate::render::context::STAGES;
use velatura::tools::video::{Curve, Planes, Yuv};
use velatura_media::Samples;
use velatura_media::compare::{self, Layout, Stage};

/// Makes each frame's labelled comparison. It works on code values, so HDR stays HDR.
pub struct Comparer {
    layout: Layout,
    input: Yuv,
    output: Yuv,
    white: f32,
    /// The output's planes for black, and the same as RGB. A picture is packed as an edit of them.
    black: (Vec<u8>, Vec<[f32; 4]>),
    packed: Vec<u8>,
}

impl Comparer {
    pub fn new(layout: Layout, yuv: Yuv, stages: usize) -> Self {
        let input = Yuv { curve: Curve::Sdr, ..yuv };
        let planes = Planes { width: layout.width(yuv.planes.width, stages), alpha: false, ..yuv.planes };
        let plane = |index: usize| {
            let code = (yuv.zero[index] as u16).to_le_bytes();
            code[..planes.sample_bytes()].repeat(planes.size(index).iter().product())
        };
        let black = ([0, 1, 2].map(plane).concat(), vec![[0.0; 4]; planes.width * planes.height]);
        // The signal of reference white.
        let white = match yuv.curve {
            Curve::Sdr => 1.0,
            Curve::Pq => 0.58,
            Curve::Hlg => 0.75,
        };
        Self { layout, input, output: Yuv { planes, ..input }, white, black, packed: vec![0; planes.bytes()] }
    }

    pub fn planes(&self) -> Planes {
        self.output.planes
    }

    /// `results` holds the graded result, and then perhaps the ungraded one.
    pub fn compose(&mut self, source: &[u8], results: &[u8]) -> &[u8] {
        let Planes { width, height, .. } = self.input.planes;
        let unpack = |planes: &[u8]| {
            let mut pixels = vec![[0.0; 4]; width * height];
            self.input.unpack(planes, &mut pixels);
            Samples::F32(pixels)
        };
        let pictures: Vec<_> = [source].into_iter().chain(results.rchunks_exact(source.len())).map(unpack).collect();
        let stages: Vec<_> = pictures.iter().zip(STAGES).map(|(samples, label)| Stage { label, samples }).collect();
        if let Samples::F32(mut pixels) = compare::compose(self.layout, &stages, width, height, self.white) {
            self.output.pack(&self.black.0, &self.black.1, &mut pixels, &mut self.packed);
        }
        &self.packed
    }
}

/// The mean absolute change of a frame's samples, in 8-bit steps.
pub fn mean_change(planes: &Planes, before: &[u8], after: &[u8]) -> f64 {
    const RUN: usize = 4096;
    let bytes = planes.range(2).end;
    let run = |(before, after): (&[u8], &[u8])| {
        // A run's sum cannot overflow, and without the check this is one instruction for many samples.
        let add = |sum: u32, (a, b): (i32, i32)| sum.wrapping_add(a.wrapping_sub(b).unsigned_abs());
        let wide = |pair: &[u8; 2]| i32::from(u16::from_le_bytes(*pair));
        u64::from(match planes.bits {
            8 => before.iter().zip(after).map(|(&a, &b)| (a.into(), b.into())).fold(0, add),
            _ => before.as_chunks().0.iter().map(wide).zip(after.as_chunks().0.iter().map(wide)).fold(0, add),
        })
    };
    let total: u64 = before[..bytes].chunks(RUN).zip(after.chunks(RUN)).map(run).sum();
    total as f64 / (bytes / planes.sample_bytes()) as f64 / f64::from(1 << (planes.bits - 8))
}
