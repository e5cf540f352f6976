//! Kernels that move one tile between a tensor and a batch, or between depths.

use super::scalar;
use crate::simd::{Codes, Row, Vector};
use std::array::from_fn;

#[inline(always)]
pub fn decode<V: Vector>(codes: &[Codes], rows: &mut [Row], stride: usize) {
    for (channel, codes) in codes.iter().enumerate() {
        rows[channel * stride] = V::decode(codes).row();
    }
}

#[inline(always)]
pub fn encode<V: Vector>(rows: &[Row], stride: usize, codes: &mut [Codes]) {
    for (channel, codes) in codes.iter_mut().enumerate() {
        *codes = scalar::encode(V::load(&rows[channel * stride]));
    }
}

/// The tokens at `offset` in the four cells of each of four channels.
#[inline(always)]
fn cells<V: Vector>(channels: &[Row; 4], offset: usize) -> V {
    V::load(&Row(from_fn(|lane| channels[lane / 4].0[[0, 2, 8, 10][lane % 4] + offset])))
}

#[inline(always)]
pub fn pool<V: Vector>(rows: &[Row], stride: usize, codes: &mut [Codes], corner: usize) {
    for (quad, codes) in codes.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let channels = from_fn(|channel| rows[(4 * quad + channel) * stride]);
        let upper = scalar::add::<V>(cells(&channels, 0), cells(&channels, 1));
        let lower = scalar::add::<V>(cells(&channels, 4), cells(&channels, 5));
        let pooled = scalar::encode(scalar::mul(scalar::add(upper, lower), V::splat(0.25)));
        for (codes, pooled) in codes.iter_mut().zip(pooled.as_chunks::<4>().0) {
            codes[corner..corner + 2].copy_from_slice(&pooled[..2]);
            codes[corner + 4..corner + 6].copy_from_slice(&pooled[2..]);
        }
    }
}

#[inline(always)]
pub fn spread(deep: &[Row], corner: usize, rows: &mut [Row], stride: usize) {
    for (channel, deep) in deep.iter().enumerate() {
        let quarter = &deep.0[corner..corner + 6];
        rows[channel * stride] = Row(from_fn(|lane| quarter[lane / 8 * 4 + lane % 4 / 2]));
    }
}

#[inline(always)]
pub fn transpose(codes: &[Codes; 16], swapped: &mut [Codes; 16]) {
    // Interleaving the upper half with the lower four times over is a transposition, and vectorises.
    let mut flat: [u8; 256] = bytemuck::cast(*codes);
    for _ in 0..4 {
        let mut next = [0; 256];
        for i in 0..128 {
            (next[2 * i], next[2 * i + 1]) = (flat[i], flat[i + 128]);
        }
        flat = next;
    }
    *swapped = bytemuck::cast(flat);
}
