//! Matrix products by the dot-product step.

use super::{Panel, SLAB, scalar};
use crate::simd::{Row, Vector, WIDTH};
use bytemuck::Zeroable;
use velatura_net::number::pow2;

/// Products in a step over codes.
pub const GROUP: usize = 16;
/// The exponent of a subnormal half.
const LEAST_HALF: f32 = pow2(-14) as f32;

/// A panel, ready for steps. Exponents are bytes, so that one instruction works on four outputs of every token.
#[derive(Zeroable)]
pub struct Weights {
    pub values: [Row; SLAB],
    /// `[input][output / 4]`, a byte an output: 64 plus the exponent, or 0 for zero.
    pub exponents: [[u32; 4]; SLAB],
}

#[inline(always)]
pub fn mul<V: Vector>(x: &[Row], matrix: &[Panel], sums: &mut [Row], tiles: usize) {
    let mut weights = Weights::zeroed();
    let mut inputs = [[[V::splat(0.0); 2]; SLAB]; 4];
    for (x, panels) in x.chunks_exact(SLAB * tiles).zip(matrix.chunks_exact(sums.len() / (WIDTH * tiles))) {
        for (k, x) in x.chunks_exact(tiles).enumerate() {
            for (inputs, x) in inputs.iter_mut().zip(x) {
                inputs[k] = [V::load(x), input_exponents(V::load(x))];
            }
        }
        for (panel, sums) in panels.iter().zip(sums.chunks_exact_mut(WIDTH * tiles)) {
            weights.unpack::<V>(panel);
            for group in 0..SLAB / GROUP {
                for (tile, inputs) in inputs[..tiles].iter().enumerate() {
                    for quad in 0..4 {
                        step(inputs, &weights, group, quad, &mut sums[4 * quad * tiles + tile..], tiles);
                    }
                }
            }
        }
    }
}

impl Weights {
    #[inline(always)]
    pub fn unpack<V: Vector>(&mut self, panel: &Panel) {
        for (values, codes) in self.values.iter_mut().zip(panel) {
            *values = V::decode(codes).row();
        }
        let exponents: &mut [u8] = bytemuck::cast_slice_mut(&mut self.exponents);
        for (exponent, code) in exponents.iter_mut().zip(panel.as_flattened()) {
            *exponent = if code & 0x7f == 0 { 0 } else { (code >> 3 & 15).max(1) + (64 - 7) };
        }
    }
}

/// In all four bytes of a lane: 63 plus the exponent, or 0 for zero. With a weight's, that makes an `f32`'s.
#[inline(always)]
fn input_exponents<V: Vector>(x: V) -> V {
    let byte = operand_binade(x, 1.0 / 64.0).max(V::bits(64 << 23)).shr(23).sub_bits(V::bits(64));
    let pair = byte.or(byte.shl(8));
    pair.or(pair.shl(16))
}

/// Two to the exponent that an operand has in a step, or 0 for zero.
#[inline(always)]
fn operand_binade<V: Vector>(x: V, least: f32) -> V {
    let zero = V::splat(0.0);
    x.abs().if_at_most(zero, zero, x.binade().max(V::splat(least)))
}

/// One step for four outputs of a tile, whose sums are every `stride`th row.
#[inline(always)]
fn step<V: Vector>(x: &[[V; 2]; SLAB], weights: &Weights, group: usize, quad: usize, sums: &mut [Row], stride: usize) {
    let inputs = group * GROUP..(group + 1) * GROUP;
    let mut largest = V::bits(0x0101_0101 * (127 - 14));
    for k in inputs.clone() {
        largest = largest.max_bytes(x[k][1].add_bits(V::bits(weights.exponents[k][quad])));
    }
    for output in 0..4 {
        let sum = &mut sums[output * stride];
        let acc = V::load(sum);
        let byte = if cfg!(target_endian = "little") { output } else { 3 - output };
        let binade = largest.shr(8 * byte as u32).shl(23).binade().max(acc.binade());
        let scale = V::bits((254 + 13) << 23).sub_bits(binade);
        let mut n = V::splat(0.0).tally(acc.mul(scale));
        for k in inputs.clone() {
            n = n.tally(x[k][0].mul(V::splat(weights.values[k].0[4 * quad + output])).mul(scale));
        }
        *sum = settle(acc, n.total().mul(binade.sub_bits(V::bits(13 << 23))).half()).row();
    }
}

/// The end of a step: a zero becomes +0, and an accumulator that was not finite stays as it was.
#[inline(always)]
pub fn settle<V: Vector>(before: V, after: V) -> V {
    before.abs().if_at_most(V::splat(f32::MAX), after.add(V::splat(0.0)), before)
}

#[inline(always)]
pub fn mul_halves<V: Vector>(x: &[Row], matrix: &[f32], sums: &mut [Row], tiles: usize) {
    sums.fill(Row::ZERO);
    for (group, rows) in x.chunks_exact(8 * tiles).enumerate() {
        for tile in 0..tiles {
            let mut inputs = [[V::splat(0.0); 2]; 8];
            for (k, input) in inputs.iter_mut().enumerate() {
                let value = V::load(&rows[k * tiles + tile]);
                *input = [value, operand_binade(value, LEAST_HALF)];
            }
            for (output, column) in matrix.chunks_exact(x.len() / tiles).enumerate() {
                let sum = &mut sums[output * tiles + tile];
                *sum = half_step(V::load(sum), &inputs, &column.as_chunks().0[group]).row();
            }
        }
    }
}

#[inline(always)]
fn half_step<V: Vector>(acc: V, x: &[[V; 2]; 8], weights: &[f32; 8]) -> V {
    let mut binade = operand_binade(acc, LEAST_HALF).max(V::splat(LEAST_HALF * LEAST_HALF));
    for (x, &weight) in x.iter().zip(weights) {
        binade = binade.max(x[1].mul(operand_binade(V::splat(weight), LEAST_HALF)));
    }
    let scale = V::bits((254 + 24) << 23).sub_bits(binade);
    let mut n = acc.mul(scale).truncate();
    for (x, &weight) in x.iter().zip(weights) {
        n = n.add_bits(x[0].mul(V::splat(weight)).mul(scale).truncate());
    }
    // `n` has up to 30 bits, more than one `f32` holds.
    let unit = binade.sub_bits(V::bits(24 << 23));
    let (high, low) = (n.and(V::bits(!255)).float(), n.and(V::bits(255)).float());
    settle(acc, scalar::add_wide(high.mul(unit), low.mul(unit)))
}
