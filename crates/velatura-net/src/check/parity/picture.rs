//! A first frame's kept image, in its plainest form.

use super::Case;
use crate::{HEAD_LANES, LANES, f16};

const COLOR_LANE: usize = 4;

/// RGB for each pixel of the image. Without RGBA `color`, it is taken back from the lanes, to within their rounding.
pub fn kept(case: &Case, color: Option<&[f32]>, head: &[f16]) -> Vec<f32> {
    let (width, field_width) = (case.image.width, case.field().size().width);
    let value = |i: usize| {
        let (pixel, channel) = (i / 3, i % 3);
        let token = pixel / width * field_width + pixel % width;
        let centred = match color {
            Some(color) => color[pixel * 4 + channel].mul_add(0.125, -0.0625),
            None => case.lanes[token * LANES + COLOR_LANE + channel].to_f32(),
        };
        let edited = head[token * HEAD_LANES + channel].to_f32().mul_add(1.0 / 32.0, centred) * 8.0 + 0.5;
        cut_to_half(if edited > 0.0 { edited.min(1.0) } else { 0.0 })
    };
    (0..case.image.area() * 3).map(value).collect()
}

/// The 8-bit code of a value from 0 to 1.
pub fn to_byte(value: f32) -> u8 {
    (255.0 * value + 0.5) as u8
}

/// Toward zero, for a value that is not negative.
fn cut_to_half(value: f32) -> f32 {
    let nearest = f16::from_f32(value);
    f16::from_bits(nearest.to_bits() - u16::from(nearest.to_f32() > value)).to_f32()
}
