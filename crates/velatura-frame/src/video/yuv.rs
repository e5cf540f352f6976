//! From planes to RGB, and from an edit of that RGB back to the planes.
//!
//! Only the edit makes the way back. So a sample that the render left alone keeps its code, chroma is not blurred by
//! being resampled twice, and colours outside the RGB cube survive. An enlarged frame has no samples to add an edit to,
//! and is converted whole.

use super::{Guide, Planes, sweep};
use crate::frame::Encoding;
use crate::mirror::mirrored_enums;
use crate::named::named;
use crate::pixel::math::{Rgb, exp, limit, ln, pow, sat};
use rayon::prelude::*;

const PQ_M1: f32 = 2610.0 / 16384.0;
const PQ_M2: f32 = 2523.0 / 32.0;
const PQ_C1: f32 = 3424.0 / 4096.0;
const PQ_C2: f32 = 2413.0 / 128.0;
const PQ_C3: f32 = 2392.0 / 128.0;
/// 10000 nits over the 203 of reference white.
const PQ_PEAK: f32 = 10000.0 / 203.0;
const HLG_A: f32 = 0.178_832_77;
const HLG_B: f32 = 0.284_668_92;
const HLG_C: f32 = 0.559_910_7;
/// Peak scene light over that of reference white, whose signal is 0.75.
const HLG_PEAK: f32 = 3.774_118;

type Matrix = [[f32; 3]; 3];
const IDENTITY: Matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// How code values stand for light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::NoUninit)]
#[repr(u32)]
pub enum Curve {
    /// Any curve for ordinary displays: the network sees the values as they are.
    Sdr,
    /// SMPTE ST 2084.
    Pq,
    /// Hybrid log-gamma.
    Hlg,
}

named!(Curve { Sdr: "sdr", Pq: "pq", Hlg: "hlg" });
mirrored_enums!(Curve);

/// What the samples of some planes mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Yuv {
    /// Their layout.
    pub planes: Planes,
    /// Where a chroma sample lies among the luma samples that it covers: 0 on the first, 0.5 in their middle.
    pub siting: [f32; 2],
    /// Their curve.
    pub curve: Curve,
    /// Each plane's code for zero.
    pub zero: [f32; 3],
    /// Each plane's lowest and highest legal code.
    pub legal: [[f32; 2]; 3],
    /// From codes less `zero` to R′G′B′, and back.
    pub matrices: [Matrix; 2],
    /// For HDR: from linear light to Rec. 709's primaries, and back.
    pub gamut: [Matrix; 2],
}

impl Yuv {
    /// SDR planes with chroma sited on the left. `weights` are red's and blue's in luma; planes of G, B and R have none.
    pub fn new(planes: Planes, weights: Option<[f32; 2]>, full_range: bool) -> Self {
        let (step, top) = ((1 << (planes.bits - 8)) as f32, ((1 << planes.bits) - 1) as f32);
        let [luma, chroma] = if full_range { [[0.0, top]; 2] } else { [235.0, 240.0].map(|h| [16.0 * step, h * step]) };
        let (y, c) = (luma[1] - luma[0], chroma[1] - chroma[0]);
        let (zero, legal, matrices) = match weights {
            Some([r, b]) => {
                let (g, u, v) = (1.0 - r - b, 2.0 * (1.0 - b) / c, 2.0 * (1.0 - r) / c);
                let to_rgb = [[1.0 / y, 0.0, v], [1.0 / y, -u * b / g, -v * r / g], [1.0 / y, u, 0.0]];
                let back = [[r * y, g * y, b * y], [-r / u, -g / u, (1.0 - b) / u], [(1.0 - r) / v, -g / v, -b / v]];
                ([luma[0], 128.0 * step, 128.0 * step], [luma, chroma, chroma], [to_rgb, back])
            }
            None => {
                let to_rgb = [[0.0, 0.0, 1.0 / y], [1.0 / y, 0.0, 0.0], [0.0, 1.0 / y, 0.0]];
                ([luma[0]; 3], [luma; 3], [to_rgb, [[0.0, y, 0.0], [0.0, 0.0, y], [y, 0.0, 0.0]]])
            }
        };
        Self { planes, siting: [0.0, 0.5], curve: Curve::Sdr, zero, legal, matrices, gamut: [IDENTITY; 2] }
    }

    /// The encoding of the RGB that these planes become. In HDR, reference white is 1.
    pub fn encoding(&self) -> Encoding {
        if self.curve == Curve::Sdr { Encoding::Srgb } else { Encoding::Hdr }
    }

    /// Fills `rgba` from a frame.
    pub fn unpack(&self, frame: &[u8], rgba: &mut [[f32; 4]]) {
        let (planes, alpha) = (self.split(frame), self.plane(frame, 3));
        sweep(rgba, self.planes.width, |x, y| {
            let [r, g, b] = self.rgb(self.codes(&planes, x, y)).0;
            [r, g, b, if self.planes.alpha { alpha.at(x, y) / self.opaque() } else { 1.0 }]
        });
    }

    /// Fills the picture in which motion is sought.
    pub fn guide(&self, frame: &[u8], guide: &mut [Guide]) {
        let (planes, scale) = (self.split(frame), 1.0 / (1 << (self.planes.bits - 8)) as f32);
        sweep(guide, self.planes.width, |x, y| {
            let [a, b, c] = self.codes(&planes, x, y).0.map(|code| limit(code * scale + 0.5, 0.0, 255.0) as u8);
            [a, b, c, 0]
        });
    }

    /// Writes `frame` with the change from `before` to `after` added. `after` is spent.
    pub fn pack(&self, frame: &[u8], before: &[[f32; 4]], after: &mut [[f32; 4]], out: &mut [u8]) {
        after.par_iter_mut().zip(before).with_min_len(4096).for_each(|(after, before)| {
            let [a, b, c] = (self.centred_codes(*after) - self.centred_codes(*before)).0;
            *after = [a, b, c, 0.0];
        });
        for (index, plane) in self.split(frame).iter().enumerate() {
            self.fill(index, out, |x, y| self.edited(plane.at(x, y), index, after, x, y));
        }
        out[self.planes.range(3)].copy_from_slice(&frame[self.planes.range(3)]);
    }

    /// Writes a picture and its alpha, as an edit of black. `rgba` is spent.
    pub fn pack_whole(&self, rgba: &mut [[f32; 4]], out: &mut [u8]) {
        rgba.par_iter_mut().with_min_len(4096).for_each(|pixel| {
            let [a, b, c] = self.centred_codes(*pixel).0;
            *pixel = [a, b, c, pixel[3]];
        });
        for (index, black) in self.zero.into_iter().enumerate() {
            self.fill(index, out, |x, y| self.edited(black, index, rgba, x, y));
        }
        let alpha = |x: i32, y: i32| rgba[y as usize * self.planes.width + x as usize][3];
        self.fill(3, out, |x, y| (sat(alpha(x, y)) * self.opaque() + 0.5) as u16);
    }

    /// Writes each code of a plane, if the frame has it.
    fn fill(&self, index: usize, out: &mut [u8], code: impl Fn(i32, i32) -> u16 + Sync) {
        let ([width, _], bytes) = (self.planes.size(index), self.planes.sample_bytes());
        if width == 0 {
            return;
        }
        out[self.planes.range(index)].par_chunks_mut(width * bytes).enumerate().for_each(|(y, row)| {
            for (to, x) in row.chunks_exact_mut(bytes).zip(0..) {
                to.copy_from_slice(&code(x, y as i32).to_le_bytes()[..bytes]);
            }
        });
    }

    /// The highest code of alpha.
    #[inline]
    fn opaque(&self) -> f32 {
        ((1 << self.planes.bits) - 1) as f32
    }

    /// Luma samples across and down to one of a plane's.
    #[inline]
    fn span(&self, index: usize) -> [i32; 2] {
        self.planes.chroma.filter(|_| matches!(index, 1 | 2)).unwrap_or([0, 0]).map(|shift| 1 << shift)
    }

    fn plane<'a>(&self, frame: &'a [u8], index: usize) -> Plane<'a> {
        let [width, height] = self.planes.size(index).map(|side| side as i32);
        let bytes = &frame[self.planes.range(index)];
        Plane { bytes, wide: self.planes.bits > 8, width, height, span: self.span(index) }
    }

    fn split<'a>(&self, frame: &'a [u8]) -> [Plane<'a>; 3] {
        [0, 1, 2].map(|index| self.plane(frame, index))
    }

    /// The three codes at a luma sample, with chroma interpolated.
    #[inline]
    fn codes(&self, planes: &[Plane; 3], x: i32, y: i32) -> Rgb {
        let luma = planes[0].at(x, y);
        if self.planes.chroma.is_none() {
            return Rgb([luma, self.zero[1], self.zero[2]]);
        }
        let along = |at: i32, axis: usize| {
            let span = planes[1].span[axis] as f32;
            let position = (at as f32 - self.siting[axis] * (span - 1.0)) / span;
            let first = (position + 1.0) as i32 - 1;
            (first, position - first as f32)
        };
        let ((left, right), (top, down)) = (along(x, 0), along(y, 1));
        let chroma = |plane: &Plane| {
            let row = |y: i32| plane.at(left, y) + (plane.at(left + 1, y) - plane.at(left, y)) * right;
            row(top) + (row(top + 1) - row(top)) * down
        };
        Rgb([luma, chroma(&planes[1]), chroma(&planes[2])])
    }

    #[inline]
    fn rgb(&self, codes: Rgb) -> Rgb {
        let signal = apply(&self.matrices[0], codes - Rgb(self.zero)).map(sat);
        match self.curve {
            Curve::Sdr => signal,
            Curve::Pq => apply(&self.gamut[0], signal.map(pq_decode)),
            Curve::Hlg => apply(&self.gamut[0], signal.map(hlg_decode)),
        }
    }

    /// Codes less `zero`.
    #[inline]
    fn centred_codes(&self, [r, g, b, _]: [f32; 4]) -> Rgb {
        let signal = match self.curve {
            Curve::Sdr => Rgb([r, g, b]),
            Curve::Pq => apply(&self.gamut[1], Rgb([r, g, b])).map(pq_encode),
            Curve::Hlg => apply(&self.gamut[1], Rgb([r, g, b])).map(hlg_encode),
        };
        apply(&self.matrices[1], signal)
    }

    /// A sample's code plus the mean edit under a tent around it. It leaves the legal range no further than it had.
    #[inline]
    fn edited(&self, code: f32, index: usize, edits: &[[f32; 4]], x: i32, y: i32) -> u16 {
        let spans = self.span(index);
        let taps = |at: i32, axis: usize, size: usize| {
            let span = spans[axis];
            let centre = self.siting[axis] * (span - 1) as f32;
            (1 - span..2 * span - 1).filter_map(move |offset| {
                let weight = 1.0 - (offset as f32 - centre).abs() / span as f32;
                (weight > 0.0).then_some(((at * span + offset).clamp(0, size as i32 - 1) as usize, weight))
            })
        };
        let mut sum = 0.0;
        for (row, down) in taps(y, 1, self.planes.height) {
            for (column, across) in taps(x, 0, self.planes.width) {
                sum += edits[row * self.planes.width + column][index] * (down * across);
            }
        }
        let [low, high] = self.legal[index];
        (limit(code + sum / (spans[0] * spans[1]) as f32, low.min(code), high.max(code)) + 0.5) as u16
    }
}

struct Plane<'a> {
    bytes: &'a [u8],
    wide: bool,
    width: i32,
    height: i32,
    /// Luma samples to one of these.
    span: [i32; 2],
}

impl Plane<'_> {
    #[inline]
    fn at(&self, x: i32, y: i32) -> f32 {
        let index = (y.clamp(0, self.height - 1) * self.width + x.clamp(0, self.width - 1)) as usize;
        if self.wide { u16::from_le_bytes(self.bytes.as_chunks().0[index]).into() } else { self.bytes[index].into() }
    }
}

#[inline]
fn apply(matrix: &Matrix, v: Rgb) -> Rgb {
    Rgb([v.dot(matrix[0]), v.dot(matrix[1]), v.dot(matrix[2])])
}

fn pq_decode(signal: f32) -> f32 {
    let root = pow(signal, 1.0 / PQ_M2);
    pow((root - PQ_C1) / (PQ_C2 - PQ_C3 * root), 1.0 / PQ_M1) * PQ_PEAK
}

fn pq_encode(light: f32) -> f32 {
    let root = pow(sat(light / PQ_PEAK), PQ_M1);
    pow((PQ_C1 + PQ_C2 * root) / (1.0 + PQ_C3 * root), PQ_M2)
}

fn hlg_decode(signal: f32) -> f32 {
    HLG_PEAK * if signal <= 0.5 { signal * signal / 3.0 } else { (exp((signal - HLG_C) / HLG_A) + HLG_B) / 12.0 }
}

fn hlg_encode(light: f32) -> f32 {
    let scene = sat(light / HLG_PEAK);
    if scene <= 1.0 / 12.0 { (3.0 * scene).sqrt() } else { HLG_A * ln(12.0 * scene - HLG_B) + HLG_C }
}
