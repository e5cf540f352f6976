//! Fast products by AVX-512 BF16, which does two input channels an instruction. A bfloat holds any code exactly.

use super::fast::{self, Operands};
use super::{Panel, SLAB};
use crate::simd::{Avx512, Row, Vector};
use bytemuck::cast;
use std::arch::x86_64::*;
use velatura_net::number::pow2;

/// Whether the processor has the instructions, and is of a make that runs them as quickly as a multiply-add.
pub fn worthwhile() -> bool {
    #[allow(unused_unsafe, reason = "newer compilers know this to be safe")]
    // SAFETY: every x86-64 processor has CPUID.
    let amd = unsafe { __cpuid(0) }.ebx.to_le_bytes() == *b"Auth";
    amd && Avx512::detected() && is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("avx512vbmi")
}

pub fn mul(x: &[Row], matrix: &[Panel], sums: &mut [Row], tiles: usize) {
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512bf16")]
    fn enabled(x: &[Row], matrix: &[Panel], sums: &mut [Row], tiles: usize) {
        fast::mul_by::<Avx512, Pairs, { SLAB / 2 }>(x, matrix, sums, tiles);
    }
    // SAFETY: a route has this in its table only if `worthwhile`.
    unsafe { enabled(x, matrix, sums, tiles) }
}

/// The lower and the upper byte of each positive code's bfloat, each as two vectors.
const BYTES: [[[u8; 64]; 2]; 2] = {
    let mut tables = [[[0; 64]; 2]; 2];
    let mut code = 0;
    while code < 128 {
        let value = if code < 8 { code as f64 * pow2(-9) } else { (8 + code % 8) as f64 * pow2(code as i32 / 8 - 10) };
        let [_, _, lower, upper] = (value as f32).to_le_bytes();
        (tables[0][code / 64][code % 64], tables[1][code / 64][code % 64]) = (lower, upper);
        code += 1;
    }
    tables
};

/// The bfloats of the first eight codes in each sixteen, and those of the last eight.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
pub fn widen(codes: __m512i) -> [Row; 2] {
    let lower = _mm512_permutex2var_epi8(cast(BYTES[0][0]), codes, cast(BYTES[0][1]));
    let upper = _mm512_permutex2var_epi8(cast(BYTES[1][0]), codes, cast(BYTES[1][1]));
    let upper = _mm512_or_si512(upper, _mm512_and_si512(codes, _mm512_set1_epi8(i8::MIN)));
    [cast(_mm512_unpacklo_epi8(lower, upper)), cast(_mm512_unpackhi_epi8(lower, upper))]
}

/// Each two input channels of values of codes, as one of pairs.
#[inline(always)]
pub fn pair_up<const T: usize>(x: &[[Row; T]; SLAB], pairs: &mut [[Row; T]; SLAB / 2]) {
    for (pair, [even, odd]) in pairs.iter_mut().zip(x.as_chunks().0) {
        for t in 0..T {
            pair[t] = Avx512::load(&even[t]).shr(16).or(Avx512::load(&odd[t])).row();
        }
    }
}

/// Reorders four inputs' codes so that unpacking the lower bytes gives the first two inputs' pairs.
const ORDER: [u8; 64] = {
    let mut order = [0; 64];
    let mut i = 0;
    while i < 64 {
        order[i] = ((i / 8 % 2 * 2 + i % 2) * 16 + i / 16 * 4 + i % 8 / 2) as u8;
        i += 1;
    }
    order
};

/// A lane holds an even input channel in its lower half, and the next in its upper half.
struct Pairs;

impl Operands<Avx512, { SLAB / 2 }> for Pairs {
    #[inline(always)]
    fn inputs<const T: usize, R>(x: &[[Row; T]; SLAB], work: impl FnOnce(&[[Row; T]; SLAB / 2]) -> R) -> R {
        let mut pairs = [[Row::ZERO; T]; SLAB / 2];
        pair_up(x, &mut pairs);
        work(&pairs)
    }

    #[inline(always)]
    fn weights(panel: &Panel, weights: &mut [Row; SLAB / 2]) {
        for (codes, pairs) in panel.as_chunks::<4>().0.iter().zip(weights.as_chunks_mut().0) {
            // SAFETY: only `mul` uses this type, with these instructions enabled.
            *pairs = unsafe { widen(_mm512_permutexvar_epi8(cast(ORDER), cast(*codes))) };
        }
    }

    #[inline(always)]
    fn mul_add(x: Avx512, weights: Avx512, sum: Avx512) -> Avx512 {
        // SAFETY: as above; and any bits are a vector of bfloats.
        unsafe {
            let [x, weights] = std::mem::transmute::<[Avx512; 2], [__m512bh; 2]>([x, weights]);
            Avx512(_mm512_dpbf16_ps(sum.0, x, weights))
        }
    }
}
