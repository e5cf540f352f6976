// The parts of attention: norms, the exchange of keys and values between warps, and one head over a window.
#pragma once
#include "stage.cuh"

// One head's keys (a slab of 64 outputs) and values (two slabs of 32 outputs) for 64 tokens.
constexpr u32 KEY_BYTES = 2048, EXCHANGE_BYTES = 4096;
constexpr u32 PRIOR_BYTES = 8192;

// Scales the query and the key in `z` to unit length. Returns one of the sums of squares; the warp has them all
// between its lanes. One that is not finite may have left NaNs.
DEVICE u32 normalise(Halves<96>& z) {
  u32 u[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    const u32* w = z.r + i / 2 * 8 + i % 2;
    u[i] = add2(fma2(w[0], w[0], mul2(w[4], w[4])), fma2(w[2], w[2], mul2(w[6], w[6])));
  }
  // The rest of fold16 crosses the 4 lanes of a row. Lane t finishes u[t].
  const auto fold = [](u32 first, u32 second, u32 distance) {
    const bool upper = lane() & distance;
    return add2(upper ? second : first, __shfl_xor_sync(WARP, upper ? first : second, distance));
  };
  const u32 square = add_across(fold(fold(u[0], u[2], 2), fold(u[1], u[3], 2), 1));
  const u32 inverse = inverse_length(square);
  UNROLL for (int i = 0; i < 4; ++i) {
    const u32 factor = __shfl_sync(WARP, inverse, i, 4);
    UNROLL for (int j = 0; j < 4; ++j) z.r[i / 2 * 8 + i % 2 + 2 * j] = mul2(z.r[i / 2 * 8 + i % 2 + 2 * j], factor);
  }
  return square;
}

DEVICE void scale_query(Halves<96>& z, u32 scale) {
  UNROLL for (int i = 0; i < 8; ++i) z.r[i] = mul2(z.r[i], scale);
}

// r[j] is of channels 8j..8j + 8, with both rows of a channel side by side: transposed, that is a run of keys.
DEVICE Codes quantise_values(const Halves<96>& z) {
  Codes v;
  UNROLL for (int j = 0; j < 4; ++j) v.r[j] = __byte_perm(quantise4(z.r[16 + 2 * j], z.r[17 + 2 * j]), 0, 0x3120);
  return v;
}

// Writes the warp's keys and values where the products over them expect them, in any kind of memory.
DEVICE void store_keys_and_values(u32* exchange, const Codes& k, const Codes& v) {
  UNROLL for (int i = 0; i < 4; ++i) {
    exchange[i / 2 * 256 + (16 * quarter() + first_slot() + i % 2) * 4 + lane() % 4] = k.r[i];
    u32 transposed;
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(transposed) : "r"(v.r[i]));
    exchange[KEY_BYTES / 4 + 128 * quarter() + 32 * i + lane()] = transposed;
  }
}

// A warpgroup's buffer for keys and values in shared memory, and this thread's places there.
struct Exchange {
  u32 group, offset;
  // The addresses of this thread's rows of keys and of values.
  u32 key_row, value_row;

  // `first` is the offset of the first warpgroup's buffer.
  template <u32 BYTES>
  DEVICE Exchange(const Stage<BYTES>& stage, u32 first, u32 group) : group(group), offset(first + group * EXCHANGE_BYTES) {
    const u32 slot = lane() % 2 * 8 + (lane() & 6) + lane() / 8 % 2;
    key_row = kept(stage.address(offset) + lane() / 16 * 1024 + (16 * quarter() + slot) * 16);
    value_row = kept(stage.address(offset) + KEY_BYTES + threadIdx.x % 128 * 16);
  }

  template <u32 BYTES>
  DEVICE void share(const Stage<BYTES>& stage, const Codes& k, const Codes& v) const {
#if WGMMA
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(key_row), "r"(k.r[0]), "r"(k.r[1]),
                 "r"(k.r[2]), "r"(k.r[3])
                 : "memory");
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(value_row), "r"(v.r[0]),
                 "r"(v.r[1]), "r"(v.r[2]), "r"(v.r[3])
                 : "memory");
#else
    store_keys_and_values(reinterpret_cast<u32*>(stage.at(offset)), k, v);
#endif
    publish_shared();
  }
};

// fold64 of both rows. Row 0's sum ends in the first lane of the four that hold it, and row 1's in the second.
DEVICE u32 fold64(const Halves<64>& e) {
  u32 t[2];
  UNROLL for (int row = 0; row < 2; ++row) {
    const u32* r = e.r + row;
    t[row] = add2(add2(add2(add2(r[0], r[2]), add2(r[4], r[6])), add2(r[8], r[10])), add2(r[12], r[14]));
  }
  const bool odd = lane() % 2;
  const u32 received = __shfl_xor_sync(WARP, odd ? t[0] : t[1], 1);
  const u32 first = odd ? received : t[0], second = odd ? t[1] : received;
  return add_across(add2(add2(add2(first, second), __shfl_xor_sync(WARP, first, 2)), __shfl_xor_sync(WARP, second, 2)));
}

// Divides each row by its sum, as fold64 leaves it.
template <int N>
DEVICE void divide_rows(Halves<N>& h, u32 sums) {
  const u32 inverse = recip_of_low(sums);
  const u32 factor[2] = {__shfl_sync(WARP, inverse, 0, 4), __shfl_sync(WARP, inverse, 1, 4)};
  UNROLL for (int i = 0; i < N / 4; ++i) h.r[i] = mul2(h.r[i], factor[i % 2]);
}

// One head of window attention. Tokens outside the tensor are all zeros, and so are their keys and values.
// `then` is called after the one fence, which would wait for any load that had begun before it.
// Without MAY_OVERFLOW, `z` must be finite.
template <bool MAY_OVERFLOW = true, u32 BYTES, class Then = Nothing>
DEVICE Codes attend_window(const Stage<BYTES>& stage, const Exchange& exchange, Halves<96>& z, u32 scale,
                           const uint4* prior, Then then = {}) {
  // Every warp is done with the previous head's keys and values.
  warpgroup_barrier(exchange.group);
  const u32 square = normalise(z);
  scale_query(z, scale);
  Codes q = quantise(z, 0), k = quantise(z, 1);
  if (MAY_OVERFLOW && __any_sync(WARP, square >= both(0x7c00))) q = without_nans(q), k = without_nans(k);
  const auto keys = stage.from(exchange.offset);
  exchange.share(stage, k, quantise_values(z));

  Halves<64> e;
  UNROLL for (int i = 0; i < 4; ++i) {
    const uint4 p = prior[128 * i + threadIdx.x % 128];
    e.r[4 * i] = p.x, e.r[4 * i + 1] = p.y, e.r[4 * i + 2] = p.z, e.r[4 * i + 3] = p.w;
  }
  then();
  warpgroup_barrier(exchange.group);
  keys.template multiply<1>(e, &q, 0, FROM_ACCUMULATOR);

  UNROLL for (u32& r : e.r) r = window_exp2(r);
  divide_rows(e, fold64(e));
  Codes w[2];
  quantise_all(e, w);
  Halves<32> a;
  keys.template multiply<2>(a, w, KEY_BYTES);
  return quantise(a);
}
