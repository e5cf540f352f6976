// Colours as vectors, roundings and transcendentals.
//
// Each header here is the twin of the file of its name in velatura-frame's src/pixel, which has the comments. They give
// the same bits, provided that these are compiled with -fmad=false.
#pragma once

#include <cuda_fp16.h>

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
#define DEVICE __device__ __forceinline__

constexpr float HALF_MAX = 65504.0f, FLOAT_MAX = 3.40282347e38f, FLOAT_LEAST = 1.17549435e-38f;
constexpr float LN_2 = 0.693147182f, LOG2_E = 1.44269502f;

struct Rgb {
  float r, g, b;

  template <class F> DEVICE Rgb map(F f) const { return {f(r), f(g), f(b)}; }
  template <class F> DEVICE Rgb zip(Rgb o, F f) const { return {f(r, o.r), f(g, o.g), f(b, o.b)}; }
  DEVICE bool all(float x) const { return r == x && g == x && b == x; }
  DEVICE float dot(Rgb o) const { return r * o.r + g * o.g + b * o.b; }
  DEVICE float luminance() const { return dot({0.2126f, 0.7152f, 0.0722f}); }
  DEVICE Rgb fma(float k, Rgb o) const { return {fmaf(r, k, o.r), fmaf(g, k, o.g), fmaf(b, k, o.b)}; }
};

#define OPERATOR(op)                                                                       \
  DEVICE Rgb operator op(Rgb a, Rgb b) { return {a.r op b.r, a.g op b.g, a.b op b.b}; }    \
  DEVICE Rgb operator op(Rgb a, float b) { return {a.r op b, a.g op b, a.b op b}; }
OPERATOR(+)
OPERATOR(-)
OPERATOR(*)
OPERATOR(/)
#undef OPERATOR

// Lets a function of one float take a colour too.
#define PER_CHANNEL(name) \
  DEVICE Rgb name(Rgb c) { return {name(c.r), name(c.g), name(c.b)}; }

DEVICE Rgb mix(Rgb a, Rgb b, float t) { return a + (b - a) * t; }

// Against a constant, nvcc compiles these to `max` and `min`, which put -0 below +0. So a constant `low` must not be -0,
// nor a constant `high` +0.
DEVICE float limit(float x, float low, float high) {
  x = x > low ? x : low;
  return x < high ? x : high;
}

// `x < 0 ? x : +0`. The sum turns -0 into +0.
DEVICE float negative_part(float x) { return __fadd_rn(fminf(x, 0.0f), 0.0f); }

DEVICE float sat(float x) { return __saturatef(x); }
DEVICE bool is_finite(float x) { return fabsf(x) <= FLOAT_MAX; }
DEVICE float finite_or_zero(float x) { return is_finite(x) ? x : 0.0f; }

DEVICE u32 to_halves(float low, float high) {
  __half2_raw pair = __floats2half2_rn(low, high);
  return pair.x | u32(pair.y) << 16;
}

DEVICE float from_half(u32 bits) { return __half2float(__ushort_as_half(u16(bits))); }
DEVICE float round_half(float x) { return from_half(to_halves(x, 0.0f)); }

DEVICE float cut(float x) {
  // Below 2^-14 a half has fewer bits: adding a half, rounded down, leaves whole steps of 2^-24.
  return __uint_as_float(__float_as_uint(x < 0.5f ? __fadd_rd(x, 0.5f) - 0.5f : fminf(x, 256.0f)) & 0xffffe000u);
}

DEVICE float two_to(float x) {
  constexpr float ROUNDER = 12582912.0f;
  x = limit(x, -126.0f, 126.0f);
  float rounded = x + ROUNDER, t = (x - (rounded - ROUNDER)) * LN_2;
  float tail = 1.0f / 24.0f + t * (1.0f / 120.0f + t * (1.0f / 720.0f + t * (1.0f / 5040.0f)));
  float scale = __uint_as_float((__float_as_uint(rounded) + 127) << 23);
  return (1.0f + t * (1.0f + t * (0.5f + t * (1.0f / 6.0f + t * tail)))) * scale;
}

DEVICE float ln(float x) {
  int exponent = int(__float_as_uint(x) - 0x3f3504f3u) >> 23;
  float m = __uint_as_float(__float_as_uint(x) - (u32(exponent) << 23));
  float s = (m - 1.0f) / (m + 1.0f), q = s * s;
  float series = 2.0f + q * (2.0f / 3.0f + q * (2.0f / 5.0f + q * (2.0f / 7.0f + q * (2.0f / 9.0f))));
  return float(exponent) * LN_2 + s * series;
}

DEVICE float e_to(float x) { return two_to(x * LOG2_E); }
DEVICE float power(float x, float y) { return x < FLOAT_LEAST ? 0.0f : e_to(y * ln(x)); }

DEVICE float srgb_encode(float x) {
  x = sat(x);
  return x == 1.0f ? 1.0f : x <= 0.0031308f ? x * 12.92f : 1.055f * power(x, 1.0f / 2.4f) - 0.055f;
}

DEVICE float srgb_decode(float x) { return x <= 0.04045f ? x / 12.92f : power((x + 0.055f) / 1.055f, 2.4f); }

PER_CHANNEL(sat)
PER_CHANNEL(finite_or_zero)
PER_CHANNEL(round_half)
PER_CHANNEL(srgb_encode)
PER_CHANNEL(srgb_decode)
