// What a warp holds of its 16 tokens, and the conversions between halves and codes.
//
// Lane 4g + t holds two tokens, its rows 0 and 1. Of every 8 channels it holds 2t and 2t + 1. Weights are packed so
// that an accumulator, once rounded to codes, is already the left operand of the next product.
#pragma once
#include "halves.cuh"

// Shapes that differ by GPU, chosen with -DROUTE=...
#define ROUTE_WGMMA_EXACT 1  // Hopper: two half-empty wgmma for 32 inputs
#define ROUTE_WGMMA_FAST 2   // Hopper: one whole wgmma
#define ROUTE_FP8_MMA 3      // Ada and later: mma.sync on codes
#define ROUTE_F16_MMA 4      // Ampere: mma.sync on halves
#define ROUTE_EMULATED 5     // the mma.sync kernels with the step in software, to check them on any GPU
#define WGMMA (ROUTE == ROUTE_WGMMA_EXACT || ROUTE == ROUTE_WGMMA_FAST)

DEVICE u32 lane() { return threadIdx.x % 32; }

// N channels as halves: r[2j + row] is of channels 8j..8j + 8.
template <int N>
struct Halves {
  u32 r[N / 4];
};

// A slab of 32 channels as codes: r[2h + row] is of channels 16h..16h + 16.
struct Codes {
  u32 r[4];
};

// Keeps the compiler from moving a fragment's producers or consumers across an asynchronous product.
template <class Fragment>
DEVICE void settle(Fragment& fragment) {
  UNROLL for (u32& r : fragment.r) asm volatile("" : "+r"(r));
}

#if ROUTE == ROUTE_F16_MMA
// The halves of bytes 1 and 3.
DEVICE u32 widen_odd_bytes(u32 codes) {
  return mul2((codes & both(0x8000)) | (codes >> 1 & both(0x3f80)), both(0x5c00));
}
DEVICE u32 widen_low(u32 codes) { return widen_odd_bytes(__byte_perm(codes, 0, 0x1100)); }
DEVICE u32 widen_high(u32 codes) { return widen_odd_bytes(__byte_perm(codes, 0, 0x3322)); }

// Codes in bytes 1 and 3. Adding 128 times the leading power of two rounds away all but three fraction bits.
DEVICE u32 quantise_to_odd_bytes(u32 x) {
  x &= neither_nan2(x, x);
  const u32 magnitude = min2(abs2(x), both(0x5f00));
  const u32 large = mul2(max2(magnitude & both(0x7c00), both(0x2400)), both(0x5800));
  return mul2(sub2(add2(magnitude, large), large), both(0x1c00)) << 1 | (x & both(0x8000));
}
DEVICE u32 quantise4(u32 low, u32 high) {
  return __byte_perm(quantise_to_odd_bytes(low), quantise_to_odd_bytes(high), 0x7531);
}
#else
DEVICE u32 widen_low(u32 codes) {
  u32 d;
  asm("{.reg .b16 l, h; mov.b32 {l, h}, %1; cvt.rn.f16x2.e4m3x2 %0, l;}" : "=r"(d) : "r"(codes));
  return d;
}
DEVICE u32 widen_high(u32 codes) {
  u32 d;
  asm("{.reg .b16 l, h; mov.b32 {l, h}, %1; cvt.rn.f16x2.e4m3x2 %0, h;}" : "=r"(d) : "r"(codes));
  return d;
}
DEVICE u32 quantise4(u32 low, u32 high) {
#if WGMMA
  // The second conversion can merge the two results, but ptxas lets it only if the first does not read an accumulator.
  // Negating that twice costs no instruction.
  asm("{.reg .b32 t; neg.f16x2 t, %1; neg.f16x2 %0, t;}" : "=r"(low) : "r"(low));
#endif
  u32 d;
  asm("{.reg .b16 l, h; cvt.rn.satfinite.e4m3x2.f16x2 l, %1; cvt.rn.satfinite.e4m3x2.f16x2 h, %2; mov.b32 %0, {l, h};}"
      : "=r"(d)
      : "r"(low), "r"(high));
  return d;
}
#endif

// The instruction turns NaN into a NaN code, where Q gives zero. This follows it wherever a NaN can arise.
DEVICE u32 without_nans(u32 codes) {
  u32 nans;
  asm("prmt.b32 %0, %1, 0, 0xba98;" : "=r"(nans) : "r"((codes & 0x7f7f7f7f) + 0x01010101));
  return codes & ~nans;
}

DEVICE Codes without_nans(Codes c) {
  UNROLL for (u32& r : c.r) r = without_nans(r);
  return c;
}

// Q of one slab, but for NaN.
template <int N>
DEVICE Codes quantise(const Halves<N>& h, int slab = 0) {
  const u32* r = h.r + 8 * slab;
  return {quantise4(r[0], r[2]), quantise4(r[1], r[3]), quantise4(r[4], r[6]), quantise4(r[5], r[7])};
}

template <int N>
DEVICE void quantise_all(const Halves<N>& h, Codes* out) {
  UNROLL for (int slab = 0; slab < N / 32; ++slab) out[slab] = quantise(h, slab);
}

// Q(silu(h)).
template <int N>
DEVICE void activate(Halves<N>& h, Codes* out, bool may_overflow) {
  UNROLL for (u32& r : h.r) r = silu2(r);
  quantise_all(h, out);
  if (may_overflow) UNROLL for (int slab = 0; slab < N / 32; ++slab) out[slab] = without_nans(out[slab]);
}

DEVICE Halves<32> widen(const Codes& c) {
  return {widen_low(c.r[0]), widen_low(c.r[1]), widen_high(c.r[0]), widen_high(c.r[1]),
          widen_low(c.r[2]), widen_low(c.r[3]), widen_high(c.r[2]), widen_high(c.r[3])};
}

// This lane's share of one slab of a per-channel vector, which is packed in 64 bytes a slab.
struct Factors {
  u32 r[4];
  DEVICE Factors(const uint4* vector, int slab) {
    const uint4 v = vector[4 * slab + lane() % 4];
    r[0] = v.x, r[1] = v.y, r[2] = v.z, r[3] = v.w;
  }
};

// Starts one slab of an accumulator from a skip connection.
template <int N>
DEVICE void start_from_skip(Halves<N>& acc, int slab, const Halves<32>& source, const uint4* vector) {
  const Factors scale(vector, slab);
  UNROLL for (int i = 0; i < 8; ++i) acc.r[8 * slab + i] = mul2(source.r[i], scale.r[i / 2]);
}

template <int N>
DEVICE void start_from_skip(Halves<N>& acc, const Codes* source, const uint4* vector) {
  UNROLL for (int slab = 0; slab < N / 32; ++slab) start_from_skip(acc, slab, widen(source[slab]), vector);
}

// H(lateral * scale + deep), where both rows lie under one deeper token: deep[2j] holds its channels 8j..8j + 8.
DEVICE Halves<32> merge_lateral(const Codes& lateral, const Factors& scale, const u32* deep) {
  Halves<32> x = widen(lateral);
  UNROLL for (int i = 0; i < 8; ++i) x.r[i] = fma2(x.r[i], scale.r[i / 2], deep[i & ~1]);
  return x;
}
