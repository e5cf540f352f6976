// Arithmetic on pairs of halves in one register. Every operation rounds once, and none is ever contracted.
#pragma once

using u32 = unsigned;
using u64 = unsigned long long;
#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

constexpr u32 WARP = 0xffffffffu;

// The pair whose halves both have these bits.
__host__ __device__ constexpr u32 both(u32 bits) { return bits * 0x10001u; }

#define BINARY(name, instruction)                                 \
  DEVICE u32 name(u32 a, u32 b) {                                 \
    u32 d;                                                        \
    asm(instruction " %0, %1, %2;" : "=r"(d) : "r"(a), "r"(b));   \
    return d;                                                     \
  }
BINARY(add2, "add.rn.f16x2")
BINARY(sub2, "sub.rn.f16x2")
BINARY(mul2, "mul.rn.f16x2")
BINARY(min2, "min.f16x2")
BINARY(max2, "max.f16x2")
BINARY(neither_nan2, "set.num.u32.f16x2")
#undef BINARY

DEVICE u32 fma2(u32 a, u32 b, u32 c) {
  u32 d;
  asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(d) : "r"(a), "r"(b), "r"(c));
  return d;
}

DEVICE u32 fma2_relu(u32 a, u32 b, u32 c) {
  u32 d;
  asm("fma.rn.relu.f16x2 %0, %1, %2, %3;" : "=r"(d) : "r"(a), "r"(b), "r"(c));
  return d;
}

// Clamped to 0..1.
DEVICE u32 fma2_saturated(u32 a, u32 b, u32 c) {
  u32 d;
  asm("fma.rn.sat.f16x2 %0, %1, %2, %3;" : "=r"(d) : "r"(a), "r"(b), "r"(c));
  return d;
}

DEVICE u32 abs2(u32 a) {
  u32 d;
  asm("abs.f16x2 %0, %1;" : "=r"(d) : "r"(a));
  return d;
}

// Clamps to -limit..limit.
DEVICE u32 clamp_magnitude2(u32 a, u32 limit) {
#if __CUDA_ARCH__ >= 860
  u32 d;
  asm("min.xorsign.abs.f16x2 %0, %1, %2;" : "=r"(d) : "r"(a), "r"(limit));
  return d;
#else
  return min2(max2(a, limit | both(0x8000)), limit);
#endif
}

DEVICE u32 low_twice(u32 a) { return __byte_perm(a, a, 0x1010); }
DEVICE u32 high_twice(u32 a) { return __byte_perm(a, a, 0x3232); }

// The sum of the two halves, in both.
DEVICE u32 add_across(u32 a) {
  u32 d;
  asm("{.reg .f16 l, h; mov.b32 {l, h}, %1; add.rn.f16 l, l, h; mov.b32 %0, {l, l};}" : "=r"(d) : "r"(a));
  return d;
}

DEVICE float low_float(u32 a) {
  float d;
  asm("{.reg .f16 l, h; mov.b32 {l, h}, %1; cvt.f32.f16 %0, l;}" : "=f"(d) : "r"(a));
  return d;
}

DEVICE u32 round_both(float a) {
  u32 d;
  asm("cvt.rn.f16x2.f32 %0, %1, %1;" : "=r"(d) : "f"(a));
  return d;
}

// The approximate instructions round to the right half for every input; the self-test checks them all.
DEVICE u32 recip_of_low(u32 a) {
  float d;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(d) : "f"(low_float(a)));
  return round_both(d);
}

DEVICE u32 rsqrt_of_low(u32 a) {
  float d;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(d) : "f"(low_float(a)));
  return round_both(d);
}

// The norm's factor, from a sum of squares that is in both halves. Such sums are ordered as their bits are, with NaN
// on top, so the floor leaves a NaN as it is.
DEVICE u32 inverse_length(u32 squares) {
  constexpr u32 NORM_FLOOR = 0x0410;
  return rsqrt_of_low(max(squares, both(NORM_FLOOR)));
}

// Gives NaN for -infinity, whose code should be zero.
DEVICE u32 silu2(u32 x) {
  const u32 c = clamp_magnitude2(x, both(0x4400));
  const u32 p = fma2(abs2(c), both(0xab28), both(0x3728));
  return mul2(x, fma2(c, p, both(0x3b28)));
}

// Clamps a line to the bit patterns LEAST..MOST, and shifts its fraction into the exponent.
template <u32 SLOPE, u32 OFFSET, u32 LEAST, u32 MOST, u32 SHIFT, u32 BIAS>
DEVICE u32 shifted_exp2(u32 s) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  const u32 t = fma2_relu(s, both(SLOPE), both(OFFSET));
  // gridDim.z is 1. It keeps the addend in one register, where ptxas would load the constant again for each use.
  const u32 above_least = __viaddmin_s16x2_relu(t, both(0x10000 - LEAST) - 1 + gridDim.z, both(MOST - LEAST));
#else
  // The line is halved and mirrored so that LEAST falls on 1, where the instruction saturates. Ties round as before.
  static_assert(LEAST % 2 == 0);
  constexpr u32 ONE = 0x3c00, MINUS_HALF_SLOPE = SLOPE - 0x400 + 0x8000;
  const u32 line = fma2_saturated(s, both(MINUS_HALF_SLOPE), both(ONE - (OFFSET - LEAST)));
  const u32 above_least = both(ONE) - max2(line, both(ONE - (MOST - LEAST)));
#endif
  return above_least * (1 << SHIFT) + both(((LEAST << SHIFT) + BIAS) & 0xffff);
}

DEVICE u32 window_exp2(u32 s) { return shifted_exp2<0x29c0, 0x3d34, 0x3c20, 0x3e47, 5, 0x8000>(s); }
DEVICE u32 global_exp2(u32 s) { return shifted_exp2<0x2dbb, 0x3ed6, 0x3dc2, 0x3fe9, 4, 0x4000>(s); }
