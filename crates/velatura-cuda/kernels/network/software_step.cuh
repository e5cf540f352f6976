// The dot-product step in plain arithmetic, for where no instruction does it.
#pragma once
#include "fragments.cuh"

DEVICE int exponent_of(float x, int least) { return max(int(__float_as_uint(x) >> 23 & 0xff) - 127, least); }
DEVICE float power_of_two(int exponent) { return __uint_as_float(u32(127 + exponent) << 23); }

// Folds GROUP products into the low half of `start`. `operands(i)` gives the pair for product i; all lanes call it.
template <int GROUP, int FRACTION_BITS, int LEAST_EXPONENT, class Operands>
DEVICE u32 software_step(u32 start, Operands operands) {
  const float acc = low_float(start);
  int e = acc != 0 ? exponent_of(acc, -14) : -28;
#pragma unroll 1
  for (int i = 0; i < GROUP; ++i) {
    const float2 p = operands(i);
    if (p.x * p.y != 0) e = max(e, exponent_of(p.x, LEAST_EXPONENT) + exponent_of(p.y, LEAST_EXPONENT));
  }
  const float unit = power_of_two(FRACTION_BITS - e);
  int n = __float2int_rz(acc * unit);
#pragma unroll 1
  for (int i = 0; i < GROUP; ++i) {
    const float2 p = operands(i);
    n += __float2int_rz(p.x * p.y * unit);
  }
  // Rounding to odd first makes the rounding to half a single one.
  const float cut = __int2float_rz(n);
  const float odd = __uint_as_float(__float_as_uint(cut) | (int(cut) != n));
  const u32 sum = add2(round_both(odd * power_of_two(e - FRACTION_BITS)), 0);
  return (isfinite(acc) ? sum : start) & 0xffff;
}

// One step on an accumulator register, with `a` and `b` laid out as mma.sync takes them: the 4 lanes of a row or of a
// column share its GROUP operands. `element(word, i)` is the value of a word's operand i.
template <int GROUP, int FRACTION_BITS, int LEAST_EXPONENT, class Element>
DEVICE u32 software_step_pair(u32 acc, u32 a, u32 b, Element element) {
  constexpr int EACH = GROUP / 4;
  u32 result = 0;
#pragma unroll 1
  for (int column = 0; column < 2; ++column) {
    const auto operands = [&](int i) {
      const u32 left = __shfl_sync(WARP, a, i / EACH, 4);
      const u32 right = __shfl_sync(WARP, b, 4 * (2 * (lane() % 4) + column) + i / EACH);
      return make_float2(element(left, i % EACH), element(right, i % EACH));
    };
    result |= software_step<GROUP, FRACTION_BITS, LEAST_EXPONENT>(acc >> 16 * column, operands) << 16 * column;
  }
  return result;
}

DEVICE u32 software_half_step(u32 acc, u32 a, u32 b) {
  return software_step_pair<8, 24, -14>(acc, a, b, [](u32 word, int i) { return low_float(word >> 16 * i); });
}

#if ROUTE == ROUTE_EMULATED
__device__ __noinline__ u32 software_code_step(u32 acc, u32 a, u32 b) {
  return software_step_pair<16, 13, -6>(acc, a, b, [](u32 word, int i) { return low_float(widen_low(word >> 8 * i)); });
}
#endif
