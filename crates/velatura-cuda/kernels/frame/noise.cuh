// Three normal deviates a pixel: in fixed point, or by the approximate instructions.
#pragma once

#include "math.cuh"

constexpr u32 HALF_TABLE = 23 * 64 + 2, ONE = 1 << 24;
constexpr float TAU = 6.28318548f;

DEVICE u32 stir(u32 v) { return ((v >> ((v >> 28) + 4)) ^ v) * 0x108ef2d9u; }

DEVICE uint4 units(u32 x, u32 y, u32 seed) {
  u32 m = stir(x * 0x8da6b343u ^ y * 0xd8163841u ^ seed * 0x9e3779b9u ^ 0x243f6a88u);
  auto unit = [m](u32 factor, u32 offset) {
    u32 t = stir((m ^ m >> 22) * factor + offset);
    return (t >> 30 ^ t >> 8) + 1;
  };
  return {unit(0x2c9277b5u, 0xac564b05u), unit(0xfa6dc5f9u, 0x4712a88eu), unit(0xcaa5b80du, 0x21dd796bu),
          unit(0x83232c31u, 0x3463e0acu)};
}

DEVICE u32 radius(const u32* radii, u32 unit) {
  u32 from_end = unit <= ONE / 2 ? unit : max(ONE - unit, 1u);
  u32 position = __float_as_uint(float(from_end)) - 0x3f800000u, fraction = position << 15;
  const u32* at = radii + (unit <= ONE / 2 ? 0 : HALF_TABLE) + (position >> 17);
  u32 first = __ldg(at), between = first - __umulhi(first, fraction) + __umulhi(__ldg(at + 1), fraction);
  return unit == ONE ? 0 : between;
}

DEVICE float2 polar(u32 radius, u32 unit) {
  constexpr u32 QUARTER_TURN = 843314857, UNIT = 1u << 31;
  u32 angle = u32(float(unit) * (TAU * 32.0f)), quadrant = (angle + QUARTER_TURN / 2) / QUARTER_TURN;
  int rest = int(angle - quadrant * QUARTER_TURN);
  u32 x = u32(abs(rest)) << 3, square = __umulhi(x, x);
  auto less = [square](u32 term, u32 rest) { return term - __umulhi(square, rest); };
  auto scaled = [radius](u32 factor) {
    u32 product = __umulhi(radius, factor);
    return float(product < ONE ? product : product & ~127u) * (1.0f / (1 << 28));
  };
  float c = scaled(less(UNIT, less(UNIT / 2, less(UNIT / 24, UNIT / 720))));
  float s = scaled(__umulhi(x, less(UNIT, less(UNIT / 6, less(UNIT / 120, UNIT / 5040)))));
  s = rest < 0 ? -s : s;
  float2 turned = quadrant & 1 ? float2{-s, c} : float2{c, s};
  return quadrant & 2 ? float2{-turned.x, -turned.y} : turned;
}

DEVICE Rgb noise(const u32* radii, uint4 u) {
  float2 pair = polar(radius(radii, u.x), u.y);
  return {pair.x, pair.y, polar(radius(radii, u.z), u.w).x};
}

DEVICE float approximate_sqrt(float x) {
#ifdef __CUDA_ARCH__
  asm("sqrt.approx.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return sqrtf(x);
#endif
}

// `__log2f`, `__sinf` and `__cosf` are the `.approx` instructions.
DEVICE Rgb hardware_noise(uint4 u) {
  auto radius = [](u32 unit) { return approximate_sqrt(__log2f(float(unit) / ONE) * LN_2 * -2.0f); };
  auto angle = [](u32 unit) { return float(unit) / ONE * TAU; };
  return {radius(u.x) * __cosf(angle(u.y)), radius(u.x) * __sinf(angle(u.y)), radius(u.z) * __cosf(angle(u.w))};
}
