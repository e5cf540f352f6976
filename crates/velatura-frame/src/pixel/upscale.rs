//! The source enlarged to the size of the output, by Catmull-Rom over 4x4 taps.
//!
//! Models are trained on this very filter, so for opaque sRGB it must never change. Other sources depart from it only
//! where it would show a flaw: at transparent edges, around highlights in linear light, and beside non-finite pixels.

use super::math::{Rgb, limit, sat};
use super::texel::{self, Rgba};
use crate::frame::{Alpha, Encoding};
use crate::image::{Image, ImageMut};
use rayon::prelude::*;

/// Red, green, blue and alpha.
type Pixel = [f32; 4];
const ALPHA: usize = 3;

/// The four taps along one axis. The output's pixel lies between the second and the third.
struct Taps {
    /// The place of the first, which may be outside the source.
    first: i32,
    /// How far the pixel is from the second toward the third.
    fraction: f32,
    weights: [f32; 4],
}

impl Taps {
    /// For pixel `at` of `size` pixels that are made from `source` pixels.
    #[inline]
    fn new(at: u32, source: u32, size: u32) -> Self {
        // The position is `(at + 0.5) * source / size - 0.5`. This is one more, in steps of `1 / (2 * size)`.
        let steps = (2 * at + 1) * source + size;
        let fraction = (steps % (2 * size)) as f32 / (2 * size) as f32;
        let square = fraction * fraction;
        let cube = square * fraction;
        let weights = [
            square - (fraction + cube) * 0.5,
            1.5 * cube - 2.5 * square + 1.0,
            2.0 * square - 1.5 * cube + 0.5 * fraction,
            (cube - square) * 0.5,
        ];
        Self { first: (steps / (2 * size)) as i32 - 2, fraction, weights }
    }

    #[inline]
    fn nearest(&self) -> usize {
        if self.fraction < 0.5 { 1 } else { 2 }
    }
}

#[inline(always)]
fn each(channel: impl Fn(usize) -> f32) -> Pixel {
    [channel(0), channel(1), channel(2), channel(3)]
}

#[inline]
fn is_finite(pixel: Pixel) -> bool {
    pixel.iter().fold(true, |all, value| all & value.is_finite())
}

/// The colour that can be seen between the four inner taps: their bilinear mean, in which each counts by its alpha.
#[inline]
fn visible_color(inner: [Pixel; 4], right: f32, down: f32, nearest: Pixel) -> Pixel {
    let (left, up) = (1.0 - right, 1.0 - down);
    let (mut sum, mut total) = ([0.0; 4], 0.0);
    for (pixel, area) in inner.into_iter().zip([left * up, right * up, left * down, right * down]) {
        let weight = area * sat(pixel[ALPHA]);
        sum = each(|c| sum[c] + pixel[c] * weight);
        total += weight;
    }
    if total > 0.0 { [sum[0] / total, sum[1] / total, sum[2] / total, nearest[ALPHA]] } else { nearest }
}

/// The weighted sum of `term` over the columns and rows of the taps.
#[inline(always)]
fn filtered(across: &Taps, down: &Taps, mut term: impl FnMut(usize, usize) -> Pixel) -> Pixel {
    let mut sum = [0.0; 4];
    for row in 0..4 {
        let mut row_sum = [0.0; 4];
        for column in 0..4 {
            let term = term(column, row);
            row_sum = each(|c| row_sum[c] + term[c] * across.weights[column]);
        }
        sum = each(|c| sum[c] + row_sum[c] * down.weights[row]);
    }
    sum
}

/// What `upscaled` comes to for sRGB taps that are all finite and opaque, in a fraction of its time.
#[inline]
fn upscaled_ordinary(window: &[[Pixel; 4]; 4], across: &Taps, down: &Taps) -> Pixel {
    let base = window[across.nearest()][down.nearest()];
    let sum = filtered(across, down, |column, row| each(|c| window[column][row][c] - base[c]));
    each(|c| sat(base[c] + sum[c]))
}

/// One pixel of the enlargement. `window` holds its taps, column by column.
#[inline(never)]
fn upscaled(window: &[[Pixel; 4]; 4], across: &Taps, down: &Taps, encoding: Encoding, alpha: Alpha) -> Pixel {
    // A pixel that is not finite grows with the picture, and no further.
    let nearest = window[across.nearest()][down.nearest()];
    if !is_finite(nearest) {
        return nearest;
    }
    let tap = |column: usize, row: usize| if is_finite(window[column][row]) { window[column][row] } else { nearest };

    let inner = [tap(1, 1), tap(2, 1), tap(1, 2), tap(2, 2)];
    let (mut low, mut high) = (inner[0], inner[0]);
    for pixel in &inner[1..] {
        low = each(|c| if pixel[c] < low[c] { pixel[c] } else { low[c] });
        high = each(|c| if pixel[c] > high[c] { pixel[c] } else { high[c] });
    }

    // The filter sums each tap's difference from a base, so a flat area comes out exactly. Under straight alpha, the
    // base is the visible colour, and a tap's colour counts less as it is more transparent than the inner ones.
    let straight = alpha == Alpha::Straight;
    let at_an_edge = straight && low[ALPHA] != high[ALPHA];
    let base = if at_an_edge { visible_color(inner, across.fraction, down.fraction, nearest) } else { nearest };
    let most_alpha = sat(high[ALPHA]);
    let mut opaque = true;
    let sum = filtered(across, down, |column, row| {
        let pixel = tap(column, row);
        opaque &= pixel[ALPHA] >= 1.0;
        if straight && sat(pixel[ALPHA]) < most_alpha {
            let share = sat(pixel[ALPHA]) / most_alpha;
            return each(|c| if c == ALPHA { pixel[c] - base[c] } else { (pixel[c] - base[c]) * share });
        }
        each(|c| pixel[c] - base[c])
    });

    // Held within the range of the inner taps, a channel cannot ring. Premultiplied colour must follow its alpha there.
    let holds_color = encoding != Encoding::Srgb || !(straight || opaque);
    each(|c| {
        let value = base[c] + sum[c];
        let value = if c == ALPHA || holds_color { limit(value, low[c], high[c]) } else { value };
        if c != ALPHA && encoding == Encoding::Srgb { sat(value) } else { value }
    })
}

/// The taps of a pixel. They slide along a row of the output, so that each column of the source is read once.
#[derive(Default)]
struct Window {
    columns: [[Pixel; 4]; 4],
    /// How many columns in a row, up to the last, are finite and opaque.
    ordinary_columns: u32,
}

impl Window {
    /// Drops the first column, and reads these rows of column `x` as the last.
    #[inline]
    fn slide(&mut self, source: &Image, x: u32, rows: [u32; 4]) {
        self.columns.copy_within(1.., 0);
        self.ordinary_columns += 1;
        for (pixel, y) in self.columns[3].iter_mut().zip(rows) {
            let Rgba { rgb: Rgb([r, g, b]), alpha } = source.read(x, y);
            *pixel = [r, g, b, alpha];
            if alpha != 1.0 || !is_finite(*pixel) {
                self.ordinary_columns = 0;
            }
        }
    }
}

/// Fills `output` with the plain enlargement of `source`. Both are in host memory, and no side is over 32768.
pub fn upscale(source: &Image, encoding: Encoding, alpha: Alpha, output: &mut ImageMut) {
    let (width, height, format) = (output.width(), output.height(), output.format());
    let inside = |place: i32, side: u32| place.clamp(0, side as i32 - 1) as u32;
    output.rows().enumerate().for_each(|(y, row)| {
        let down = Taps::new(y as u32, source.height(), height);
        let rows = [0, 1, 2, 3].map(|tap| inside(down.first + tap, source.height()));
        let mut window = Window::default();
        let mut next_column = Taps::new(0, source.width(), width).first;
        for (to, x) in row.chunks_exact_mut(format.bytes_per_pixel()).zip(0..) {
            let across = Taps::new(x, source.width(), width);
            while next_column < across.first + 4 {
                window.slide(source, inside(next_column, source.width()), rows);
                next_column += 1;
            }
            let [r, g, b, alpha] = if encoding == Encoding::Srgb && window.ordinary_columns >= 4 {
                upscaled_ordinary(&window.columns, &across, &down)
            } else {
                upscaled(&window.columns, &across, &down, encoding, alpha)
            };
            texel::write(Rgba { rgb: Rgb([r, g, b]), alpha }, format, to);
        }
    });
}
