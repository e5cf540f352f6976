//! The working scale: the source averaged down, and the network's edit carried back up.

use super::encoding;
use super::math::{Rgb, exp, limit, ln, pow, sat, srgb_decode, srgb_encode};
use super::texel::Texel;
use crate::controls::Transfer;
use crate::job::FrameJob;
use crate::params::Params;

/// The edit at a working pixel. Guided: `slope * luminance + offset`. Oklab: `offset` holds `dL`, `da` and `db`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edit {
    slope: Rgb,
    offset: Rgb,
}

/// The mean of `value` over the pixels that working pixel `at` covers, on an axis of `full` pixels shrunk to `small`.
#[inline]
fn covered(at: u32, full: u32, small: u32, value: impl Fn(u32) -> Rgb) -> Rgb {
    let (start, end) = (at * full, (at + 1) * full);
    let weight = |i: u32| (end.min((i + 1) * small) - start.max(i * small)) as f32;
    (start / small..end.div_ceil(small)).fold(Rgb::default(), |sum, i| sum + value(i) * weight(i)) / full as f32
}

#[inline]
pub fn shrink(job: &FrameJob, x: u32, y: u32) -> Texel {
    let p = &job.params;
    let proxy = |x, y| encoding::source(p, job.images.color.read(x, y)).proxy;
    let row = |y| covered(x, p.size[0], p.working[0], |x| proxy(x, y));
    Texel::new(covered(y, p.size[1], p.working[1], row).map(sat), 0.0)
}

#[inline]
fn transform(v: Rgb, rows: [[f32; 3]; 3]) -> Rgb {
    Rgb([v.dot(rows[0]), v.dot(rows[1]), v.dot(rows[2])])
}

// Oklab's matrices are Björn Ottosson's.
#[inline]
fn to_oklab(color: Rgb) -> Rgb {
    let to_cones = [
        [0.41222146, 0.53633255, 0.051445995],
        [0.2119035, 0.6806995, 0.10739696],
        [0.08830246, 0.28171885, 0.6299787],
    ];
    let to_lab = [
        [0.21045426, 0.7936178, -0.004072047],
        [1.9779985, -2.4285922, 0.4505937],
        [0.025904037, 0.78277177, -0.80867577],
    ];
    transform(transform(color, to_cones).map(|x| pow(x, 1.0 / 3.0)), to_lab)
}

#[inline]
fn from_oklab(lab: Rgb) -> Rgb {
    let to_cones = [[1.0, 0.39633778, 0.21580376], [1.0, -0.105561346, -0.06385417], [1.0, -0.08948418, -1.2914855]];
    let to_color = [
        [4.0767417, -3.3077116, 0.23096994],
        [-1.268438, 2.6097574, -0.34131938],
        [-0.0041960864, -0.7034186, 1.7076147],
    ];
    transform(transform(lab, to_cones).map(|x| x * x * x), to_color)
}

#[inline]
pub fn fit(p: &Params, shrunk: &[Texel], result: &[Texel], x: u32, y: u32) -> Edit {
    let [width, height] = p.working;
    let pair = |x: u32, y: u32| {
        let at = (y * width + x) as usize;
        (shrunk[at].rgb(), result[at].rgb().map(sat))
    };
    if p.transfer == Transfer::Oklab {
        let (a, b) = pair(x, y);
        let ([la, aa, ba], [lb, ab, bb]) = (to_oklab(a).0, to_oklab(b).0);
        let dl = sat(la / 0.1) * limit(ln(lb.max(0.1)) - ln(la.max(0.1)), -2.0, 2.0);
        return Edit { slope: Rgb::default(), offset: Rgb([dl, ab - aa, bb - ba]) };
    }
    // Sums are taken about the centre's luminance, so that the variance does not cancel.
    let centre = pair(x, y).0.map(srgb_decode).luminance();
    let (mut g, mut gg, mut e, mut ge) = (0.0, 0.0, Rgb::default(), Rgb::default());
    for i in 0..9 {
        let (a, b) = pair((x + i % 3).clamp(1, width) - 1, (y + i / 3).clamp(1, height) - 1);
        let a = a.map(srgb_decode);
        let (guide, edit) = (a.luminance() - centre, b.map(srgb_decode) - a);
        (g, gg, e, ge) = (g + guide, gg + guide * guide, e + edit, ge + edit * guide);
    }
    let (g, e) = (g / 9.0, e / 9.0);
    let slope = (ge / 9.0 - e * g) / (gg / 9.0 - g * g + 1e-4);
    Edit { slope, offset: e - slope * (g + centre) }
}

/// The two working pixels around the centre of pixel `at`, and the weight of the second.
#[inline]
fn between(at: u32, full: u32, small: u32) -> (u32, u32, f32) {
    let position = ((2 * at + 1) * small).max(full) - full;
    let first = position / (2 * full);
    (first, (first + 1).min(small - 1), (position % (2 * full)) as f32 / (2 * full) as f32)
}

/// `v` for a pixel of the source whose colour is `c`.
#[inline]
pub fn enlarge(p: &Params, edits: &[Edit], c: Rgb, x: u32, y: u32) -> Rgb {
    let lerp = |a: Edit, b: Edit, t| Edit { slope: a.slope.lerp(b.slope, t), offset: a.offset.lerp(b.offset, t) };
    let ((x0, x1, across), (y0, y1, down)) = (between(x, p.size[0], p.working[0]), between(y, p.size[1], p.working[1]));
    let row = |y: u32| lerp(edits[(y * p.working[0] + x0) as usize], edits[(y * p.working[0] + x1) as usize], across);
    let Edit { slope, offset } = lerp(row(y0), row(y1), down);
    if slope == Rgb::default() && offset == Rgb::default() {
        return c;
    }
    if p.transfer == Transfer::Oklab {
        let ([l, a, b], [dl, da, db]) = (to_oklab(c).0, offset.0);
        return from_oklab(Rgb([l * exp(dl), a + da, b + db])).map(sat);
    }
    let light = c.map(srgb_decode);
    let edit = slope * light.luminance() + offset;
    let room = light.zip(edit, |x, e| if e == 0.0 { 1.0 } else { (if e > 0.0 { 1.0 - x } else { x }) / e.abs() });
    let [r, g, b] = room.0;
    (light + edit * sat(r.min(g).min(b))).map(srgb_encode)
}
