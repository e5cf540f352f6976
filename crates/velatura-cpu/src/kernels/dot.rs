//! The dot-product step on NEON, in bytes: sixteen products to a register, summed by `sdot`.
//!
//! A code is a sign, an exponent and a significand of four bits, so the product `m` of two significands fits a byte.
//! Where the product's exponent is `s` below the step's, its truncated size in the step's units is `(m << 7) >> s`. That
//! is `256 * high + low` for two signed bytes: `low` is its lowest eight bits, and `high` is `m >> (s + 1)`, rounded,
//! which makes up for a `low` that reads as negative. Dot products with the signs then sum each.

use super::exact::{GROUP, settle};
use super::{Panel, SLAB, scalar};
use crate::simd::{Neon, Row, Vector, WIDTH};
use bytemuck::{Zeroable, cast};
use std::arch::aarch64::*;
use std::arch::asm;

/// The input channels that one 32-bit lane holds, a byte each.
const QUAD: usize = 4;
/// The registers of a row, which have four tokens each.
const PARTS: usize = 4;
/// The least exponent of a step, with an `f32`'s bias.
const LEAST_EXPONENT: u8 = 127 - 14;

/// Inputs and weights are unpacked a little differently, so that one instruction combines their exponents or signs.
#[derive(Clone, Copy)]
struct Side {
    /// Added to exponents. The two sides' sum is an `f32`'s bias.
    bias: u8,
    /// The lowest bit of a sign, whose other bits are set for minus. The two sides' exclusive or is 1 or -1.
    plus: i8,
}

const INPUT: Side = Side { bias: 63, plus: 1 };
const WEIGHT: Side = Side { bias: 64, plus: 0 };

/// Four input channels of four tokens, or of four outputs: a lane for each of those, and a byte for each channel.
#[derive(Clone, Copy, Zeroable)]
struct Factors {
    /// With its bias, or 0 for zero.
    exponent: uint8x16_t,
    /// From 0 to 15.
    significand: uint8x16_t,
    /// As [`Side::plus`] says.
    sign: int8x16_t,
}

/// One group's input channels of four tokens or outputs.
type Group = [Factors; GROUP / QUAD];

/// Whether this processor has `sdot`.
pub fn detected() -> bool {
    std::arch::is_aarch64_feature_detected!("dotprod")
}

pub fn mul(x: &[Row], matrix: &[Panel], sums: &mut [Row], tiles: usize) {
    // SAFETY: only the route `NeonDot` has this in its table, and there is none unless `detected`.
    unsafe { blocked(x, matrix, sums, tiles) }
}

#[target_feature(enable = "dotprod")]
fn blocked(x: &[Row], matrix: &[Panel], sums: &mut [Row], tiles: usize) {
    // As `[group][tile][part]`.
    let mut inputs = <[[[Group; PARTS]; 4]; SLAB / GROUP]>::zeroed();
    let mut weights = <[Group; PARTS]>::zeroed();
    for (x, panels) in x.chunks_exact(SLAB * tiles).zip(matrix.chunks_exact(sums.len() / (WIDTH * tiles))) {
        for (inputs, x) in inputs.iter_mut().zip(x.chunks_exact(GROUP * tiles)) {
            for (tile, inputs) in inputs[..tiles].iter_mut().enumerate() {
                let mut codes = [[0; WIDTH]; GROUP];
                for (k, codes) in codes.iter_mut().enumerate() {
                    *codes = scalar::encode(Neon::load(&x[k * tiles + tile]));
                }
                unpack(&codes, INPUT, inputs);
            }
        }
        for (panel, sums) in panels.iter().zip(sums.chunks_exact_mut(WIDTH * tiles)) {
            for (codes, inputs) in panel.as_chunks().0.iter().zip(&inputs) {
                unpack(codes, WEIGHT, &mut weights);
                for (output, sums) in sums.chunks_exact_mut(tiles).enumerate() {
                    let column = column(&weights, output);
                    for (sum, inputs) in sums.iter_mut().zip(inputs) {
                        step(inputs, &column, sum);
                    }
                }
            }
        }
    }
}

/// Splits the codes of a group, `[channel][lane]`, into their factors.
#[inline]
#[target_feature(enable = "neon")]
fn unpack(codes: &[[u8; WIDTH]; GROUP], side: Side, parts: &mut [Group; PARTS]) {
    for (quad, channels) in codes.as_chunks::<QUAD>().0.iter().enumerate() {
        // Two rounds of interleaving bring each lane's four channels together.
        let [first, second, third, fourth]: [uint8x16_t; QUAD] = cast(*channels);
        let (even, odd) = (vzipq_u8(first, third), vzipq_u8(second, fourth));
        let (lower, upper) = (vzipq_u8(even.0, odd.0), vzipq_u8(even.1, odd.1));
        for (part, codes) in parts.iter_mut().zip([lower.0, lower.1, upper.0, upper.1]) {
            let size = vandq_u8(codes, vdupq_n_u8(0x7f));
            let exponent = vaddq_u8(vmaxq_u8(vshrq_n_u8::<3>(size), vdupq_n_u8(1)), vdupq_n_u8(side.bias - 7));
            let with_leading_one = vorrq_u8(vandq_u8(size, vdupq_n_u8(7)), vdupq_n_u8(8));
            part[quad] = Factors {
                exponent: vandq_u8(exponent, vtstq_u8(size, size)),
                // A subnormal code is its own significand, and is the smaller of the two.
                significand: vminq_u8(size, with_leading_one),
                sign: vbslq_s8(vdupq_n_u8(1), vdupq_n_s8(side.plus), vshrq_n_s8::<7>(cast(codes))),
            };
        }
    }
}

/// The weights of one output, in every lane.
#[inline]
#[target_feature(enable = "neon")]
fn column(weights: &[Group; PARTS], output: usize) -> Group {
    let spread = |lanes: &[u8]| vdupq_n_u32(u32::from_ne_bytes(lanes.as_chunks().0[output % 4]));
    let mut column = Group::zeroed();
    for (column, weights) in column.iter_mut().zip(&weights[output / 4]) {
        *column = Factors {
            exponent: cast(spread(bytemuck::bytes_of(&weights.exponent))),
            significand: cast(spread(bytemuck::bytes_of(&weights.significand))),
            sign: cast(spread(bytemuck::bytes_of(&weights.sign))),
        };
    }
    column
}

/// One step of one output, for a tile.
#[inline]
#[target_feature(enable = "dotprod")]
fn step(inputs: &[Group; PARTS], weights: &Group, sum: &mut Row) {
    let acc = Neon::load(sum);
    let (mut exponents, mut products) = ([vdupq_n_u8(0); PARTS], [vdupq_n_s32(0); PARTS]);
    for part in 0..PARTS {
        (exponents[part], products[part]) = aligned_sum(&inputs[part], weights, acc.0[part]);
    }
    let binade = cast::<_, Neon>(exponents).shl(23).binade();
    let scale = Neon::bits((254 + 13) << 23).sub_bits(binade);
    let total = cast::<_, Neon>(products).tally(acc.mul(scale)).total();
    *sum = settle(acc, total.mul(binade.sub_bits(Neon::bits(13 << 23))).half()).row();
}

/// For four tokens: the step's biased exponent in all four bytes, and the sum of the truncated products in its units.
#[inline]
#[target_feature(enable = "dotprod")]
fn aligned_sum(inputs: &Group, weights: &Group, acc: float32x4_t) -> (uint8x16_t, int32x4_t) {
    // Doubling drops the accumulator's sign, and leaves its exponent as the top byte.
    let own = vandq_u32(vshlq_n_u32::<1>(cast(acc)), vdupq_n_u32(0xff00_0000));
    let mut largest = vmaxq_u8(cast(own), vdupq_n_u8(LEAST_EXPONENT));
    let mut exponents = [vdupq_n_u8(0); GROUP / QUAD];
    for (quad, exponent) in exponents.iter_mut().enumerate() {
        *exponent = vaddq_u8(inputs[quad].exponent, weights[quad].exponent);
        largest = vmaxq_u8(largest, *exponent);
    }
    largest = vmaxq_u8(largest, vrev16q_u8(largest));
    largest = vmaxq_u8(largest, vrev32q_u8(largest));

    let past_largest = vaddq_u8(largest, vdupq_n_u8(1));
    let (mut highs, mut lows) = (vdupq_n_s32(0), vdupq_n_s32(0));
    for (quad, exponent) in exponents.into_iter().enumerate() {
        let product = vmulq_u8(inputs[quad].significand, weights[quad].significand);
        let sign = veorq_s8(inputs[quad].sign, weights[quad].sign);
        // This is `-(s + 1)`, and a negative shift goes right. It wraps only where the product is zero or is not used.
        let shift: int8x16_t = cast(vsubq_u8(exponent, past_largest));
        let high = vrshlq_u8(product, shift);
        let low = vshlq_u8(product, vaddq_s8(shift, vdupq_n_s8(8)));
        highs = add_dot(highs, cast(high), sign);
        lows = add_dot(lows, cast(low), sign);
    }
    (largest, vaddq_s32(vshlq_n_s32::<8>(highs), lows))
}

/// Adds to each lane the four products of its bytes in `a` and `b`. Rust has no stable intrinsic for it.
#[inline]
#[target_feature(enable = "dotprod")]
fn add_dot(mut sum: int32x4_t, a: int8x16_t, b: int8x16_t) -> int32x4_t {
    // SAFETY: the function's feature is this instruction, which works on registers alone.
    unsafe {
        asm!(
            "sdot {sum:v}.4s, {a:v}.16b, {b:v}.16b",
            sum = inout(vreg) sum,
            a = in(vreg) a,
            b = in(vreg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sum
}
