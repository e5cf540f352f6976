//! Three normal deviates a pixel, by Box and Muller's method in 32-bit fixed point.
//!
//! The one inexact float operation is the product that gives the angle, which every shading language rounds alike.

use std::f32::consts::TAU;
use std::hint::select_unpredictable;
use std::sync::LazyLock;

/// Entries in each half of [`RADII`]: 64 for each of 23 octaves, the end, and one that is read with weight zero.
const HALF_TABLE: usize = 23 * 64 + 2;
const ONE: u32 = 1 << 24;

/// `sqrt(-2 ln u)` with 29 fraction bits, at 64 points for each octave of `u`, and then of `1 - u`.
pub static RADII: LazyLock<[u32; 2 * HALF_TABLE]> = LazyLock::new(|| {
    std::array::from_fn(|i| {
        let from_end = f64::from(f32::from_bits(0x3f80_0000 + (((i % HALF_TABLE) as u32) << 17))) / f64::from(ONE);
        let u = if i < HALF_TABLE { from_end } else { 1.0 - from_end };
        ((-2.0 * u.ln()).sqrt() * f64::from(1 << 29)).round() as u32
    })
});

#[inline]
fn stir(v: u32) -> u32 {
    ((v >> ((v >> 28) + 4)) ^ v).wrapping_mul(0x108e_f2d9)
}

/// Four uniform numbers from 1 to 2^24.
#[inline]
fn units(x: u32, y: u32, seed: u32) -> [u32; 4] {
    let m = x.wrapping_mul(0x8da6_b343) ^ y.wrapping_mul(0xd816_3841) ^ seed.wrapping_mul(0x9e37_79b9);
    let m = stir(m ^ 0x243f_6a88);
    let unit = |factor: u32, offset: u32| {
        let t = stir((m ^ (m >> 22)).wrapping_mul(factor).wrapping_add(offset));
        ((t >> 30) ^ (t >> 8)) + 1
    };
    [
        unit(0x2c92_77b5, 0xac56_4b05),
        unit(0xfa6d_c5f9, 0x4712_a88e),
        unit(0xcaa5_b80d, 0x21dd_796b),
        unit(0x8323_2c31, 0x3463_e0ac),
    ]
}

#[inline]
fn high(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

/// With 29 fraction bits.
#[inline]
fn radius(unit: u32) -> u32 {
    if unit == ONE {
        return 0;
    }
    let (from_end, first) = select_unpredictable(unit <= ONE / 2, (unit, 0), (ONE - unit, HALF_TABLE));
    let position = (from_end as f32).to_bits() - 0x3f80_0000;
    let (at, fraction) = (first + (position >> 17) as usize, position << 15);
    let table = &*RADII;
    table[at] - high(table[at], fraction) + high(table[at + 1], fraction)
}

/// `radius` times the cosine and the sine of the angle.
#[inline]
fn polar(radius: u32, unit: u32) -> [f32; 2] {
    const QUARTER_TURN: u32 = 843_314_857;
    let angle = (unit as f32 * (TAU * 32.0)) as u32;
    let quadrant = (angle + QUARTER_TURN / 2) / QUARTER_TURN;
    let rest = angle.wrapping_sub(quadrant * QUARTER_TURN) as i32;
    let x = rest.unsigned_abs() << 3;
    let square = high(x, x);
    // Taylor's series, with 31 fraction bits.
    const UNIT: u32 = 1 << 31;
    let sine = high(x, UNIT - high(square, UNIT / 6 - high(square, UNIT / 120 - high(square, UNIT / 5040))));
    let cosine = UNIT - high(square, UNIT / 2 - high(square, UNIT / 24 - high(square, UNIT / 720)));
    let scaled = |factor: u32| {
        let product = high(radius, factor);
        select_unpredictable(product < ONE, product, product & !127) as f32 / (1 << 28) as f32
    };
    let (c, s) = (scaled(cosine), scaled(sine).copysign(rest as f32));
    [[c, s], [-s, c], [-c, -s], [s, -c]][quadrant as usize % 4]
}

/// Lanes 0 to 2 of a field pixel, before they are rounded to half.
#[inline]
pub fn noise(x: u32, y: u32, seed: u32) -> [f32; 3] {
    let [u0, u1, u2, u3] = units(x, y, seed);
    let [first, second] = polar(radius(u0), u1);
    [first, second, polar(radius(u2), u3)[0]]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pixel::math::half;

    fn check(u0: u32, u1: u32) {
        let true_radius = (-2.0 * (f64::from(u0) / f64::from(ONE)).ln()).sqrt();
        let angle = f64::from(u1 as f32 / ONE as f32 * f32::from_bits(0x40c9_0fdb));
        for (found, truth) in polar(radius(u0), u1).into_iter().zip([angle.cos(), angle.sin()]) {
            let truth = true_radius * truth;
            let step = velatura_net::number::pow2(velatura_net::number::ilog2(truth).max(-10) - 10);
            assert!((f64::from(half(found)) - truth).abs() <= 0.55 * step, "{u0} {u1}: {found} for {truth}");
        }
    }

    #[test]
    fn every_radius_and_every_angle_is_within_a_half_step() {
        use rayon::prelude::*;
        (1..=ONE).into_par_iter().for_each(|unit| {
            check(unit, stir(unit) % ONE + 1);
            check(1, unit);
        });
    }

    /// Other back ends hold copies of this table, so no platform's logarithm may change it.
    #[test]
    fn the_table_is_fixed() {
        assert_eq!(RADII.iter().fold(0, |sum: u32, &entry| stir(sum ^ entry)), 2_907_043_672);
    }
}
