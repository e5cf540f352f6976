//! A vector as four NEON registers.

use super::{Codes, Vector, intrinsics};
use bytemuck::{Pod, Zeroable, cast};
use std::arch::aarch64::*;
use std::arch::asm;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Neon(pub [float32x4_t; 4]);

/// Applies an intrinsic to each of the four registers of its operands.
macro_rules! each {
    ($intrinsic:expr, $($operand:expr),+) => {
        Self([
            cast($intrinsic($(cast($operand.0[0])),+)),
            cast($intrinsic($(cast($operand.0[1])),+)),
            cast($intrinsic($(cast($operand.0[2])),+)),
            cast($intrinsic($(cast($operand.0[3])),+)),
        ])
    };
}

// Every AArch64 processor converts halves, but the intrinsics for it need a newer Rust than this crate does.

/// Four floats, rounded to half.
#[inline(always)]
fn half(mut x: float32x4_t) -> float32x4_t {
    // SAFETY: the instructions are part of NEON, and work on one register.
    unsafe {
        asm!(
            "fcvtn {x:v}.4h, {x:v}.4s",
            "fcvtl {x:v}.4s, {x:v}.4h",
            x = inout(vreg) x,
            options(pure, nomem, nostack),
        );
    }
    x
}

/// Eight halves as floats.
#[inline(always)]
fn widen(halves: int16x8_t) -> [float32x4_t; 2] {
    let (lower, upper);
    // SAFETY: the instructions are part of NEON, and work on registers alone.
    unsafe {
        asm!(
            "fcvtl {lower:v}.4s, {halves:v}.4h",
            "fcvtl2 {upper:v}.4s, {halves:v}.8h",
            halves = in(vreg) halves,
            lower = out(vreg) lower,
            upper = lateout(vreg) upper,
            options(pure, nomem, nostack),
        );
    }
    [lower, upper]
}

impl Vector for Neon {
    const REGISTERS: usize = 8;

    fn detected() -> bool {
        std::arch::is_aarch64_feature_detected!("neon")
    }

    #[inline(always)]
    fn enter<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        cast([value; 16])
    }

    #[inline(always)]
    fn half(self) -> Self {
        each!(half, self)
    }

    intrinsics! {
        fn add(self, other: Self) -> Self = each!(vaddq_f32, self, other);
        fn sub(self, other: Self) -> Self = each!(vsubq_f32, self, other);
        fn mul(self, other: Self) -> Self = each!(vmulq_f32, self, other);
        fn div(self, other: Self) -> Self = each!(vdivq_f32, self, other);
        fn sqrt(self) -> Self = each!(vsqrtq_f32, self);
        fn mul_add(self, factor: Self, term: Self) -> Self = each!(vfmaq_f32, term, self, factor);
        // NEON's own minimum and maximum treat NaN in other ways.
        fn min(self, other: Self) -> Self = {
            let is_less = each!(vcltq_f32, self, other);
            each!(vbslq_f32, is_less, self, other)
        };
        fn max(self, other: Self) -> Self = {
            let is_more = each!(vcgtq_f32, self, other);
            each!(vbslq_f32, is_more, self, other)
        };
        fn if_at_most(self, other: Self, then: Self, otherwise: Self) -> Self = {
            let is_at_most = each!(vcleq_f32, self, other);
            each!(vbslq_f32, is_at_most, then, otherwise)
        };
        fn truncate(self) -> Self = each!(vcvtq_s32_f32, self);
        fn float(self) -> Self = each!(vcvtq_f32_s32, self);
        fn and(self, other: Self) -> Self = each!(vandq_u32, self, other);
        fn or(self, other: Self) -> Self = each!(vorrq_u32, self, other);
        fn xor(self, other: Self) -> Self = each!(veorq_u32, self, other);
        fn add_bits(self, other: Self) -> Self = each!(vaddq_u32, self, other);
        fn sub_bits(self, other: Self) -> Self = each!(vsubq_u32, self, other);
        fn shl(self, count: u32) -> Self = each!(vshlq_u32, self, Self::bits(count));
        fn shr(self, count: u32) -> Self = each!(vshlq_u32, self, Self::bits(count.wrapping_neg()));
        fn max_bytes(self, other: Self) -> Self = each!(vmaxq_u8, self, other);
        fn decode(codes: &Codes) -> Self = {
            // Moved up by seven bits, less the second copy of its sign, a code is the half of its value over 256.
            let codes: int8x16_t = cast(*codes);
            let keep = vdupq_n_s16(!0x4000);
            let [first, second] = widen(vandq_s16(vshll_n_s8::<7>(vget_low_s8(codes)), keep));
            let [third, fourth] = widen(vandq_s16(vshll_high_n_s8::<7>(codes), keep));
            Self([first, second, third, fourth]).mul(Self::splat(256.0))
        };
        fn bytes(self) -> Codes = {
            let [first, second, third, fourth]: [uint16x8_t; 4] = cast(self);
            cast(vuzp1q_u8(cast(vuzp1q_u16(first, second)), cast(vuzp1q_u16(third, fourth))))
        };
    }
}
