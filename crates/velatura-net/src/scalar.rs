//! The network's scalar functions and summation trees, on halves.

use crate::number::{add, fma, mul, round};
use half::f16;

/// The network's polynomial stand-in for SiLU.
pub fn silu(x: f16) -> f16 {
    let c = x.to_f64().clamp(-4.0, 4.0);
    let p = round(-0.055908203125 * c.abs() + 0.447265625);
    let p = round(c * p.to_f64() + 0.89453125);
    mul(x, p)
}

/// The exponential of window attention.
pub fn window_exp(s: f16) -> f16 {
    let t = round(s.to_f64() * 0.044921875 + 1.30078125).to_f64().clamp(1.03125, 1.5693359375);
    f16::from_bits((round(t).to_bits() << 5).wrapping_add(0x8000))
}

/// The exponential of global attention.
pub fn global_exp(s: f16) -> f16 {
    let t = round(s.to_f64() * 0.08953857421875 + 1.708984375).to_f64().clamp(1.439453125, 1.9775390625);
    f16::from_bits((round(t).to_bits() << 4).wrapping_add(0x4000))
}

/// `1 / x`, divided in `f32`.
pub fn recip(x: f16) -> f16 {
    f16::from_f32(1.0 / x.to_f32())
}

/// `1 / sqrt(x)`, each done in `f32`.
pub fn rsqrt(x: f16) -> f16 {
    f16::from_f32(1.0 / x.to_f32().sqrt())
}

/// The least that a norm's sum of squares counts as, about 6.2e-5. It keeps the norm's factor at or under 127.
pub const NORM_FLOOR: f16 = f16::from_bits(0x0410);

/// A norm's factor, from its sum of squares. NaN stays NaN.
pub fn inverse_length(squares: f16) -> f16 {
    rsqrt(if squares < NORM_FLOOR { NORM_FLOOR } else { squares })
}

/// The summation tree of a norm.
pub fn fold16(r: &[f16; 16]) -> f16 {
    let u = |i: usize| add(r[i], r[i + 8]);
    let v = |i: usize| add(u(i), u(i + 4));
    add(add(v(0), v(2)), add(v(1), v(3)))
}

/// The summation tree of a softmax over 64 keys.
pub fn fold64(e: &[f16; 64]) -> f16 {
    let p = |g: usize, j: usize| add(e[g + 16 * j], e[g + 16 * j + 8]);
    let t = |g: usize| add(add(add(p(g, 0), p(g, 1)), p(g, 2)), p(g, 3));
    let side = |g: usize| add(add(add(t(g), t(g + 2)), t(g + 4)), t(g + 6));
    add(side(0), side(1))
}

/// The sum of the squares of one head's query or key.
pub fn sum_of_squares(w: &[f16; 32]) -> f16 {
    fold16(&std::array::from_fn(|i| fma(w[i], w[i], mul(w[i + 16], w[i + 16]))))
}

/// What the padding of `tokens` keys to a multiple of 64 adds to the denominator of a global softmax.
pub fn global_padding(tokens: usize) -> f16 {
    round(global_exp(f16::ZERO).to_f64() * (tokens.next_multiple_of(64) - tokens) as f64)
}
