//! A vector as two AVX2 registers.

use super::{Codes, Vector, codes_as_halves, intrinsics};
use bytemuck::{Pod, Zeroable, cast};
use std::arch::x86_64::*;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Avx2([__m256; 2]);

/// Applies an intrinsic to the lower and to the upper registers of its operands.
macro_rules! both {
    ($intrinsic:expr, $($operand:expr),+) => {
        Self([cast($intrinsic($(cast($operand.0[0])),+)), cast($intrinsic($(cast($operand.0[1])),+))])
    };
}

#[inline]
#[target_feature(enable = "f16c")]
fn half(x: __m256) -> __m256 {
    _mm256_cvtph_ps(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(x))
}

impl Vector for Avx2 {
    const REGISTERS: usize = 8;

    fn detected() -> bool {
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c")
    }

    #[inline(always)]
    fn enter<R>(kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: only kernels call this, and there are none unless `detected`.
        unsafe { enabled(kernel) }
    }

    intrinsics! {
        fn splat(value: f32) -> Self = Self([_mm256_set1_ps(value); 2]);
        fn add(self, other: Self) -> Self = both!(_mm256_add_ps, self, other);
        fn sub(self, other: Self) -> Self = both!(_mm256_sub_ps, self, other);
        fn mul(self, other: Self) -> Self = both!(_mm256_mul_ps, self, other);
        fn div(self, other: Self) -> Self = both!(_mm256_div_ps, self, other);
        fn sqrt(self) -> Self = both!(_mm256_sqrt_ps, self);
        fn mul_add(self, factor: Self, term: Self) -> Self = both!(_mm256_fmadd_ps, self, factor, term);
        fn min(self, other: Self) -> Self = both!(_mm256_min_ps, self, other);
        fn max(self, other: Self) -> Self = both!(_mm256_max_ps, self, other);
        fn if_at_most(self, other: Self, then: Self, otherwise: Self) -> Self = {
            let mask = both!(_mm256_cmp_ps::<_CMP_LE_OQ>, self, other);
            both!(_mm256_blendv_ps, otherwise, then, mask)
        };
        fn half(self) -> Self = both!(half, self);
        fn truncate(self) -> Self = both!(_mm256_cvttps_epi32, self);
        fn float(self) -> Self = both!(_mm256_cvtepi32_ps, self);
        fn and(self, other: Self) -> Self = both!(_mm256_and_ps, self, other);
        fn or(self, other: Self) -> Self = both!(_mm256_or_ps, self, other);
        fn xor(self, other: Self) -> Self = both!(_mm256_xor_ps, self, other);
        fn add_bits(self, other: Self) -> Self = both!(_mm256_add_epi32, self, other);
        fn sub_bits(self, other: Self) -> Self = both!(_mm256_sub_epi32, self, other);
        fn shl(self, count: u32) -> Self = both!(_mm256_sllv_epi32, self, Self::bits(count));
        fn shr(self, count: u32) -> Self = both!(_mm256_srlv_epi32, self, Self::bits(count));
        fn max_bytes(self, other: Self) -> Self = both!(_mm256_max_epu8, self, other);
        fn decode(codes: &Codes) -> Self = {
            let [lower, upper]: [__m128i; 2] = cast(codes_as_halves(codes));
            Self([_mm256_cvtph_ps(lower), _mm256_cvtph_ps(upper)]).mul(Self::splat(256.0))
        };
        fn bytes(self) -> Codes = {
            let [lower, upper]: [__m128i; 2] = cast(_mm256_packus_epi32(cast(self.0[0]), cast(self.0[1])));
            cast(_mm_shuffle_epi32::<0b11_01_10_00>(_mm_packus_epi16(lower, upper)))
        };
    }
}
