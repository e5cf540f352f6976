//! From the head to the kept image, and from the result to the user's pixel.

use super::encoding::{self, Source};
use super::math::{Rgb, cut, exp, finite_or_zero, sat, srgb_decode, srgb_encode};
use super::texel::{self, Texel};
use super::{Pass, grade, history};
use crate::frame::Encoding;
use crate::job::FrameJob;
use half::f16;
use half::slice::HalfFloatSliceExt;
use velatura_net::HEAD_LANES;

/// `v`: the colour with the head's edit, blended with history by the weight that the head gives.
#[inline(always)]
pub fn blend(pass: &Pass, head: [f16; HEAD_LANES], x: u32, y: u32) -> Rgb {
    let mut wide = [0.0; HEAD_LANES];
    head.convert_to_f32_slice(&mut wide);
    let [r, g, b, a] = wide;
    // Products with these powers of two are exact, so the sums need not be fused.
    let v = ((Rgb([r, g, b]) * (1.0 / 32.0) + (pass.color(x, y) * 0.125 - 0.0625)) * 8.0 + 0.5).map(sat);
    let Some(old) = history::fetch(pass, x, y) else { return v };
    let weight = sat(1.0 / (1.0 + exp(-a)) * pass.job.params.blend_scale) * old.trust;
    old.sum.fma(old.norm, v * -1.0).fma(weight, v)
}

/// `T`. Catmull-Rom overshoots, so a blend with history may lie a little outside 0 to 1.
#[inline]
fn cut_signed(v: Rgb) -> Rgb {
    v.map(|x| cut(x.abs()).copysign(x))
}

#[inline]
pub fn keep(job: &FrameJob, v: Rgb, x: u32, y: u32) -> Texel {
    Texel::new(cut_signed(v), history::depth(job, x, y))
}

/// How much of the result a pixel gets.
#[inline(always)]
fn factor(job: &FrameJob, x: u32, y: u32) -> f32 {
    let p = &job.params;
    let mask = job.images.mask.as_ref().map_or(1.0, |mask| finite_or_zero(mask.nearest(x, y, p.size).rgb.0[0]));
    let ui = job.images.ui.as_ref().map(|ui| ui.nearest(x, y, p.size));
    let covered = ui.map_or(0.0, |ui| sat(if p.ui_in_alpha { ui.alpha } else { ui.rgb.0[0] }));
    sat(p.intensity * mask * (1.0 - covered))
}

/// The display-encoded output, from the colour `c` and the network's result `v`.
#[inline(always)]
fn mix(job: &FrameJob, with_grade: bool, base: &Source, c: Rgb, v: Rgb, k: f32) -> Rgb {
    let p = &job.params;
    let narrow = |v: Rgb| if p.precise { v } else { cut_signed(v) };
    let (graded, recolored) = (with_grade && p.graded, p.color_strength != 1.0 && p.encoding != Encoding::Hdr);
    if !graded && !recolored && job.images.ui.is_none() {
        let whole = k == 1.0 && job.images.mask.is_none();
        return narrow((if whole { v } else { (v - c).fma(k, c) }).map(sat));
    }
    let mut result = narrow(v);
    if recolored {
        let edited = result.map(sat).map(srgb_decode);
        result = encoding::with_color_strength(p, c.map(srgb_decode), edited).map(srgb_encode);
    }
    if graded {
        result = grade::grade(&p.curves, result.map(sat));
    }
    (base.proxy + (result - c) * k).map(sat)
}

/// Writes a pixel of the output. `result` gives `v` for the pixel's colour.
#[inline(always)]
pub fn output(job: &FrameJob, with_grade: bool, result: impl Fn(Rgb) -> Rgb, x: u32, y: u32, to: &mut [u8]) {
    let FrameJob { params: p, images, .. } = job;
    let color = encoding::source(p, images.color.read(x, y));
    let base = images.base.as_ref().map_or(color, |base| encoding::source(p, base.read(x, y)));
    let k = factor(job, x, y);
    if k == 0.0 || !color.editable || !base.editable {
        return images.base.as_ref().unwrap_or(&images.color).copy_pixel(x, y, job.format, to);
    }
    let out = mix(job, with_grade, &base, color.proxy, result(color.proxy), k);
    let gain = if with_grade { Rgb([1.0; 3]).lerp(Rgb(p.gain), k) } else { Rgb([1.0; 3]) };
    texel::write(encoding::restore(p, &base, out, gain), job.format, to);
}
