// The parts of attention: norms, the exchange of keys and values between warps, and one head over a window.
#pragma once
#include "stage.cuh"

// One head's keys (a slab of 64 outputs) and values (two slabs of 32 outputs) for 64 tokens.
constexpr u32 KEY_BYTES = 2048, EXCHANGE_BYTES = 4096;
constexpr u32 PRIOR_BYTES = 8192;

// Scales the query and the key in `z` to unit length. Returns one of the sums of squares; the warp has them all
// between its lanes. One that is not finite may have left NaNs.
template <int N>
DEVICE u32 normalise(Halves<N>& z) {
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

template <int N>
DEVICE void scale_query(Halves<N>& z, u32 scale) {
  UNROLL for (int i = 0; i < 8; ++i) z.r[i] = mul2(z.r[i], scale);
}

// Of the last 32 channels. r[j] is of their channels 8j..8j + 8, with both rows of a channel side by side: transposed,
// that is a run of keys.
template <int N>
DEVICE Codes quantise_values(const Halves<N>& z) {
  const u32* last = z.r + N / 4 - 8;
  Codes v;
  UNROLL for (int j = 0; j < 4; ++j) v.r[j] = __byte_perm(quantise4(last[2 * j], last[2 * j + 1]), 0, 0x3120);
  return v;
}

// These write the keys and values of one of 64 tokens' four tiles where products expect them, in any kind of memory.
DEVICE void store_keys(u32* exchange, const Codes& k, u32 tile = quarter()) {
  UNROLL for (int i = 0; i < 4; ++i)
    exchange[i / 2 * 256 + (16 * tile + first_slot() + i % 2) * 4 + lane() % 4] = k.r[i];
}

DEVICE void store_values(u32* exchange, const Codes& v, u32 tile = quarter()) {
  UNROLL for (int i = 0; i < 4; ++i) {
    u32 transposed;
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(transposed) : "r"(v.r[i]));
    exchange[KEY_BYTES / 4 + 128 * tile + 32 * i + lane()] = transposed;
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
    store_keys(&stage.at(offset)->x, k);
    store_values(&stage.at(offset)->x, v);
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

// One head of window attention, in the phases between its products. Tokens outside the tensor are all zeros, and so are
// their keys and values.
template <u32 BYTES>
struct WindowHead {
  const Stage<BYTES>& stage;
  const Exchange& exchange;
  Codes q, w[2];
  Halves<64> e;
  Halves<32> a;

  // `then` is called after the one fence, which would wait for any load that had begun before it.
  // Without MAY_OVERFLOW, `z` must be finite.
  template <bool MAY_OVERFLOW = true, class Then = Nothing>
  DEVICE void prepare(Halves<96>& z, u32 scale, const uint4* prior, Then then = {}) {
    // Every warp must be done with what the exchange held. On Hopper only wgmmas read it, and one that has ended for a
    // warp has ended for its warpgroup.
    if (!WGMMA) warpgroup_barrier(exchange.group);
    const u32 square = normalise(z);
    scale_query(z, scale);
    q = quantise(z, 0);
    Codes k = quantise(z, 1);
    if (MAY_OVERFLOW && __any_sync(WARP, square >= both(0x7c00))) q = without_nans(q), k = without_nans(k);
    exchange.share(stage, k, quantise_values(z));
    UNROLL for (int i = 0; i < 4; ++i) {
      const uint4 p = prior[128 * i + threadIdx.x % 128];
      e.r[4 * i] = p.x, e.r[4 * i + 1] = p.y, e.r[4 * i + 2] = p.z, e.r[4 * i + 3] = p.w;
    }
    then();
    warpgroup_barrier(exchange.group);
  }

  DEVICE void begin_scores() { stage.from(exchange.offset).template begin<1>(e, &q, 0, FROM_ACCUMULATOR); }

  DEVICE void softmax() {
    Halves<64> powers;
    UNROLL for (int i = 0; i < 16; ++i) powers.r[i] = window_exp2(e.r[i]);
    divide_rows(powers, fold64(powers));
    quantise_all(powers, w);
  }

  DEVICE void begin_values() { stage.from(exchange.offset).template begin<2>(a, w, KEY_BYTES, FROM_ZERO); }
};

template <u32 BYTES>
WindowHead(const Stage<BYTES>&, const Exchange&) -> WindowHead<BYTES>;

// All of it.
template <bool MAY_OVERFLOW = true, u32 BYTES, class Then = Nothing>
DEVICE Codes attend_window(const Stage<BYTES>& stage, const Exchange& exchange, Halves<96>& z, u32 scale,
                           const uint4* prior, Then then = {}) {
  WindowHead head = {stage, exchange};
  head.template prepare<MAY_OVERFLOW>(z, scale, prior, then);
  head.begin_scores();
  stage.finish(head.e);
  head.softmax();
  head.begin_values();
  stage.finish(head.a);
  return quantise(head.a);
}
