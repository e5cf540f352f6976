//! The sixteen halves that the network reads for a field pixel.

use super::math::{HALF_MAX, finite_or_zero, half, limit};
use super::{Pass, history, noise};
use crate::controls::MaskBlend;
use half::f16;
use half::slice::HalfFloatSliceExt;
use velatura_net::LANES;

/// Reflects without repeating the edge, as often as it takes.
#[inline]
fn mirror(at: u32, size: u32) -> u32 {
    if at < size {
        return at;
    }
    let period = (2 * size - 2).max(1);
    (at % period).min(period - at % period)
}

#[inline]
fn centre(c: f32) -> f32 {
    half(half(c) - 0.5) * 0.125
}

/// Lanes 11 to 14.
#[inline]
fn strengths(pass: &Pass, x: u32, y: u32) -> [f32; 4] {
    let p = &pass.job.params;
    let tone = if pass.later { p.later_tone } else { p.tone };
    let Some(mask) = &pass.job.images.mask else {
        return if p.auto_mask { [tone, 1.0, p.skin, p.structure] } else { [tone, p.structure, -1.0, -1.0] };
    };
    let [_, g, b] = mask.nearest(x, y, p.working).rgb.map(finite_or_zero).0;
    let (tone, m) = (limit(tone * g, -HALF_MAX, HALF_MAX), limit(p.structure * b, -HALF_MAX, HALF_MAX));
    let blend = |s: f32| match p.mask_blend {
        MaskBlend::Min => limit(s, s, m),
        MaskBlend::Max => limit(s, m, f32::MAX),
        _ => (s + m) * 0.5,
    };
    if p.auto_mask { [tone, 1.0, blend(p.skin), blend(p.structure)] } else { [tone, m, -1.0, -1.0] }
}

#[inline]
pub fn lanes(pass: &Pass, field_x: u32, field_y: u32) -> [f16; LANES] {
    let p = &pass.job.params;
    let (x, y) = (mirror(field_x, p.working[0]), mirror(field_y, p.working[1]));
    let color = pass.color(x, y);
    let [r, g, b] = color.map(centre).0;
    let [old_r, old_g, old_b] = history::fetch(pass, x, y).map_or([r, g, b], |old| {
        let history = old.sum * old.norm;
        (if old.trust < 1.0 { color.lerp(history, old.trust) } else { history }).map(centre).0
    });
    let [n0, n1, n2] = noise::noise(field_x, field_y, p.seed);
    let [s0, s1, s2, s3] = strengths(pass, x, y);
    let mut lanes = [f16::ZERO; LANES];
    lanes.convert_from_f32_slice(&[n0, n1, n2, 1.0, r, g, b, old_r, old_g, old_b, p.style, s0, s1, s2, s3, 0.0]);
    lanes
}
