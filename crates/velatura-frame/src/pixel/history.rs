//! The previous frame's kept image, fetched from where a pixel was.

use super::Pass;
use super::math::{Rgb, limit, sat};
use super::texel::Texel;
use crate::controls::OffScreen;
use crate::job::FrameJob;

/// History is `sum * norm`.
pub struct Fetched {
    pub sum: Rgb,
    pub norm: f32,
    /// Above 0 and up to 1.
    pub trust: f32,
}

/// Catmull-Rom along one axis: four texels, of which the inner two make one bilinear tap.
struct Axis {
    texels: [u32; 4],
    /// Of the low, the middle and the high tap.
    weights: [f32; 3],
    mix: f32,
}

#[inline]
fn axis(position: f32, size: u32) -> Axis {
    let position = limit(position, -2.0, size as f32 + 2.0);
    let first = (position - 0.5).floor();
    let f = sat(position - (first + 0.5));
    let (square, cube) = (f * f, f * f * f);
    let (w0, w1, w3) = (square - (f + cube) * 0.5, 1.5 * cube - 2.5 * square + 1.0, (cube - square) * 0.5);
    let w2 = 1.0 - w0 - w1 - w3;
    let texel = |offset: i32| (first as i32 + offset).clamp(0, size as i32 - 1) as u32;
    Axis { texels: [texel(-1), texel(0), texel(1), texel(2)], weights: [w0, w1 + w2, w3], mix: w2 / (w1 + w2) }
}

/// The depth of a working pixel, or 0.
#[inline]
pub fn depth(job: &FrameJob, x: u32, y: u32) -> f32 {
    job.images.depth.as_ref().map_or(0.0, |depth| depth.nearest(x, y, job.params.working).rgb.0[0])
}

#[inline]
fn same_surface(now: f32, then: f32, tolerance: f32) -> bool {
    now == then || (now - then).abs() <= tolerance * now.abs().min(then.abs())
}

#[inline]
pub fn fetch(pass: &Pass, x: u32, y: u32) -> Option<Fetched> {
    let FrameJob { params: p, images, .. } = pass.job;
    if !p.history {
        return None;
    }
    let trust = images.confidence.as_ref().map_or(1.0, |image| sat(image.nearest(x, y, p.working).rgb.0[0]));
    let [dx, dy, _] = images.motion.as_ref().map_or([0.0; 3], |image| image.nearest(x, y, p.working).rgb.0);
    let (px, py) = (x as f32 + 0.5 + dx * p.motion_scale[0], y as f32 + 0.5 + dy * p.motion_scale[1]);
    let [width, height] = p.working;
    let inside = (0.0..=width as f32).contains(&px) && (0.0..=height as f32).contains(&py);
    if trust == 0.0 || !(inside || p.off_screen == OffScreen::Clamp && px.is_finite() && py.is_finite()) {
        return None;
    }
    let (h, v) = (axis(px, width), axis(py, height));
    let at = |column: usize, row: usize| pass.history[(v.texels[row] * width + h.texels[column]) as usize];
    if p.depth_test {
        let now = Texel::new(Rgb::default(), depth(pass.job, x, y)).depth();
        let nearest = at(if h.mix < 0.5 { 1 } else { 2 }, if v.mix < 0.5 { 1 } else { 2 });
        if !same_surface(now, nearest.depth(), p.depth_tolerance) {
            return None;
        }
    }
    let across = |row: usize| at(1, row).rgb().lerp(at(2, row).rgb(), h.mix);
    let down = |column: usize| at(column, 1).rgb().lerp(at(column, 2).rgb(), v.mix);
    let ([left, centre, right], [top, middle, bottom]) = (h.weights, v.weights);
    let k = [left * middle, centre * top, centre * middle, centre * bottom, right * middle];
    let sum = across(1).lerp(across(2), v.mix).fma(k[2], down(0).fma(k[0], across(0) * k[1]));
    let sum = down(3).fma(k[4], across(3).fma(k[3], sum));
    Some(Fetched { sum, norm: 1.0 / (k[4] + (k[3] + (k[2] + (k[0] + k[1])))), trust })
}
