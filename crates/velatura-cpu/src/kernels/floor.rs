//! The dot-product step on AVX-512, in one multiply-add a product.
//!
//! A sum that starts at 1.5 * 2^(e+10) has the step's unit, 2^(e-13), as its last place. A multiply-add that rounds
//! down therefore adds the *floor* of a product in those units. The step wants the product truncated, which is one more
//! where it is negative and has a set bit below the unit. The lowest set bit of a product is the product of its
//! factors' lowest set bits, so those cases are counted beforehand with byte arithmetic, 64 at a time.

use super::exact::{GROUP, Weights};
use super::{Panel, SLAB};
use crate::simd::{Avx512, EXPONENT, Row, Vector, WIDTH};
use bytemuck::{Zeroable, cast};
use std::arch::x86_64::*;

const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
const UP: i32 = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC;
/// The lowest byte of every lane.
const FIRST_BYTES: u64 = 0x1111_1111_1111_1111;
/// Stands for the lowest set bit of zero: above every unit, and small enough that two do not reach the sign.
const NO_BIT: u8 = 30;

/// A byte for each weight, `[input][output / 4]`: its sign, and 9 plus the exponent of its lowest set bit.
type LowBits = [[u32; 4]; SLAB];

/// What a step needs of one input channel besides its values, in all four bytes of each lane.
#[derive(Clone, Copy, Zeroable)]
struct Input {
    /// 63 plus the exponent, or 0 for zero.
    exponent: __m512i,
    /// As in [`LowBits`].
    low_bit: __m512i,
}

pub fn mul(x: &[Row], matrix: &[Panel], sums: &mut [Row], tiles: usize) {
    // SAFETY: only AVX-512 routes have this in their table, and there is none unless `Avx512::detected`.
    unsafe {
        match tiles {
            4 => blocked::<4>(x, matrix, sums),
            2 => blocked::<2>(x, matrix, sums),
            _ => blocked::<1>(x, matrix, sums),
        }
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
fn blocked<const T: usize>(x: &[Row], matrix: &[Panel], sums: &mut [Row]) {
    let slabs = x.as_chunks::<T>().0.as_chunks::<SLAB>().0;
    let sums = sums.as_chunks_mut::<T>().0.as_chunks_mut::<WIDTH>().0;
    let (mut weights, mut low_bits) = (Weights::zeroed(), LowBits::zeroed());
    let mut inputs = [[Input::zeroed(); T]; SLAB];
    for (x, panels) in slabs.iter().zip(matrix.chunks_exact(sums.len())) {
        for (input, x) in inputs.as_flattened_mut().iter_mut().zip(x.as_flattened()) {
            *input = Input::new(cast(*x));
        }
        for (panel, sums) in panels.iter().zip(&mut *sums) {
            weights.unpack::<Avx512>(panel);
            for (byte, &code) in bytemuck::bytes_of_mut(&mut low_bits).iter_mut().zip(panel.as_flattened()) {
                *byte = low_bit(code);
            }
            for (quad, sums) in sums.as_chunks_mut().0.iter_mut().enumerate() {
                for group in 0..SLAB / GROUP {
                    let step = Step {
                        x: &x.as_chunks().0[group],
                        inputs: &inputs.as_chunks().0[group],
                        weights: &weights.values.as_chunks().0[group],
                        exponents: &weights.exponents.as_chunks().0[group],
                        low_bits: &low_bits.as_chunks().0[group],
                        quad,
                    };
                    step.run(sums);
                }
            }
        }
    }
}

#[inline(always)]
fn low_bit(code: u8) -> u8 {
    let trailing_zeros = u8::from(code & 1 == 0) + u8::from(code & 3 == 0) + u8::from(code & 7 == 0);
    if code & 0x7f == 0 { NO_BIT } else { code & 0x80 | ((code >> 3 & 15).saturating_sub(1) + trailing_zeros) }
}

/// A shuffle that fills each lane with its own byte number `byte`.
#[inline]
#[target_feature(enable = "avx512f")]
fn from_byte(byte: usize) -> __m512i {
    let first = 0x0101_0101 * byte as i32;
    _mm512_set4_epi32(first + 0x0c0c_0c0c, first + 0x0808_0808, first + 0x0404_0404, first)
}

impl Input {
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq")]
    fn new(x: __m512) -> Self {
        let doubled = _mm512_slli_epi32::<1>(cast(x));
        let biased = _mm512_max_epu8(_mm512_shuffle_epi8(doubled, from_byte(3)), _mm512_set1_epi8(127 - 6));
        let exponent = _mm512_maskz_sub_epi32(_mm512_test_epi32_mask(doubled, doubled), biased, _mm512_set1_epi8(64));
        let whole = _mm512_cvttps_epi32(_mm512_mul_ps(x, _mm512_set1_ps(512.0)));
        let marked = _mm512_or_si512(whole, _mm512_set1_epi32(1 << NO_BIT));
        let lowest = _mm512_and_si512(marked, _mm512_sub_epi32(_mm512_setzero_si512(), marked));
        let position = _mm512_xor_si512(_mm512_lzcnt_epi32(lowest), _mm512_set1_epi32(31));
        let sign = _mm512_and_si512(_mm512_srli_epi32::<24>(whole), _mm512_set1_epi32(0x80));
        Self { exponent, low_bit: _mm512_shuffle_epi8(_mm512_or_si512(position, sign), from_byte(0)) }
    }
}

/// One group of inputs into four outputs of `T` tiles. In byte vectors, a lane is a token and a byte an output.
struct Step<'a, const T: usize> {
    x: &'a [[Row; T]; GROUP],
    inputs: &'a [[Input; T]; GROUP],
    weights: &'a [Row; GROUP],
    exponents: &'a [[u32; 4]; GROUP],
    low_bits: &'a [[u32; 4]; GROUP],
    quad: usize,
}

impl<const T: usize> Step<'_, T> {
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512dq")]
    fn run(&self, sums: &mut [[Row; T]; 4]) {
        let exponents = self.exponents(sums);
        let counts = self.twice_the_corrections(&exponents);
        let mut acc = [[_mm512_setzero_ps(); T]; 4];
        for (n, acc) in acc.iter_mut().enumerate() {
            for t in 0..T {
                acc[t] = start(cast(sums[n][t]), exponents[t], counts[t], n);
            }
        }
        for k in 0..GROUP {
            for (n, acc) in acc.iter_mut().enumerate() {
                let weight = _mm512_set1_ps(self.weights[k].0[4 * self.quad + n]);
                for (acc, &x) in acc.iter_mut().zip(&self.x[k]) {
                    *acc = _mm512_fmadd_round_ps::<DOWN>(cast(x), weight, *acc);
                }
            }
        }
        for (sum, &acc) in sums.as_flattened_mut().iter_mut().zip(acc.as_flattened()) {
            const NOT_FINITE: i32 = 0x99;
            let offset = Avx512(acc).and(Avx512::bits(EXPONENT)).or(Avx512::bits(1 << 22));
            let stuck = _mm512_fpclass_ps_mask::<NOT_FINITE>(cast(*sum));
            *sum = cast(_mm512_mask_blend_ps(stuck, Avx512(acc).sub(offset).half().0, cast(*sum)));
        }
    }

    /// 127 plus the step's `e`.
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw")]
    fn exponents(&self, sums: &[[Row; T]; 4]) -> [__m512i; T] {
        let mut largest = [_mm512_set1_epi8(127 - 14); T];
        for k in 0..GROUP {
            let weight = _mm512_set1_epi32(self.exponents[k][self.quad] as i32);
            for (largest, input) in largest.iter_mut().zip(&self.inputs[k]) {
                *largest = _mm512_max_epu8(*largest, _mm512_add_epi8(input.exponent, weight));
            }
        }
        for (t, largest) in largest.iter_mut().enumerate() {
            let mut own = _mm512_setzero_si512();
            for (n, sums) in sums.iter().enumerate() {
                own = _mm512_mask_shuffle_epi8(
                    own,
                    FIRST_BYTES << n,
                    _mm512_slli_epi32::<1>(cast(sums[t])),
                    from_byte(3),
                );
            }
            *largest = _mm512_max_epu8(*largest, own);
        }
        largest
    }

    /// Twice the number of products that are negative and have a set bit below the unit.
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw")]
    fn twice_the_corrections(&self, exponents: &[__m512i; T]) -> [__m512i; T] {
        let (mut limits, mut counts) = (*exponents, [_mm512_setzero_si512(); T]);
        for limit in &mut limits {
            // As signed bytes, negative products come first, in the order of their lowest bits.
            *limit =
                _mm512_xor_si512(_mm512_subs_epu8(*limit, _mm512_set1_epi8(127 - 18 + 13)), _mm512_set1_epi8(i8::MIN));
        }
        for k in 0..GROUP {
            let weight = _mm512_set1_epi32(self.low_bits[k][self.quad] as i32);
            for t in 0..T {
                let cut = _mm512_cmplt_epi8_mask(_mm512_add_epi8(self.inputs[k][t].low_bit, weight), limits[t]);
                counts[t] = _mm512_mask_add_epi8(counts[t], cut, counts[t], _mm512_set1_epi8(2));
            }
        }
        counts
    }
}

/// 1.5 * 2^(e+10), plus the corrections of `output`, plus the truncated accumulator.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq")]
fn start(acc: __m512, exponents: __m512i, counts: __m512i, output: usize) -> __m512 {
    let raised = _mm512_add_epi8(exponents, _mm512_set1_epi8(10));
    let doubled = _mm512_mask_shuffle_epi8(_mm512_set1_epi32(1 << 23), FIRST_BYTES << 3, raised, from_byte(output));
    let offset =
        cast(_mm512_srli_epi32::<1>(_mm512_mask_shuffle_epi8(doubled, FIRST_BYTES, counts, from_byte(output))));
    _mm512_mask_add_round_ps::<UP>(
        _mm512_add_round_ps::<DOWN>(offset, acc),
        _mm512_movepi32_mask(cast(acc)),
        offset,
        acc,
    )
}
