// For `mma.sync`: several tiles in the registers of one warp, so that each weight that it reads serves them all.
#pragma once
#include "attention.cuh"

#define EACH_TILE(t, count) UNROLL for (int t = 0; t < (count); ++t)

// One slab of a matrix in shared memory, as right operands.
template <int N>
struct Operands {
  // 16 outputs each.
  uint4 r[N / 16];

  // Where this lane's reads begin in a slab.
  static DEVICE u32 row() { return 16 * (lane() / 8 % 2 * N + lane() / 16 * 8 + lane() % 8); }

  // `address` is the slab's, plus `row`.
  static DEVICE Operands at(u32 address) {
    Operands b;
    UNROLL for (int j = 0; j < N / 16; ++j) b.r[j] = load_matrices(address + 256 * j);
    return b;
  }
};

// Folds one slab of each tile into its accumulator.
template <int N, int T>
DEVICE void multiply_slab(Halves<N> (&acc)[T], const Codes* a, const Operands<N>& b) {
  UNROLL for (int j = 0; j < N / 16; ++j) {
    EACH_TILE(t, T) mma_codes(acc[t].r + 4 * j, a[t], b.r[j].x, b.r[j].y);
    EACH_TILE(t, T) mma_codes(acc[t].r + 4 * j + 2, a[t], b.r[j].z, b.r[j].w);
  }
}

// Q of each tile, as [slab][tile], but for NaN.
template <int N, int T>
DEVICE void quantise_tiles(const Halves<N> (&h)[T], Codes (&slabs)[N / 32][T]) {
  EACH_TILE(t, T) UNROLL for (int slab = 0; slab < N / 32; ++slab) slabs[slab][t] = quantise(h[t], slab);
}

// Q(silu(hidden)), as [slab][tile].
template <int N, int T>
DEVICE void activate_tiles(Halves<N> (&hidden)[T], Codes (&slabs)[N / 32][T], bool may_overflow) {
  EACH_TILE(t, T) UNROLL for (u32& r : hidden[t].r) r = silu2(r);
  quantise_tiles(hidden, slabs);
  if (may_overflow) UNROLL for (auto& slab : slabs) UNROLL for (Codes& c : slab) c = without_nans(c);
}

// A tile's prior, as the start of its scores. `part(i)` gives 4 of its registers.
template <class Part>
DEVICE Halves<64> gather_prior(Part part) {
  Halves<64> e;
  UNROLL for (int i = 0; i < 4; ++i) {
    const uint4 p = part(i);
    e.r[4 * i] = p.x, e.r[4 * i + 1] = p.y, e.r[4 * i + 2] = p.z, e.r[4 * i + 3] = p.w;
  }
  return e;
}

// 64 keys and their values.
struct KeysAndValues {
  Operands<64> keys;
  Operands<32> values[2];

  // From shared memory that `store_keys` and `store_values` have filled.
  static DEVICE KeysAndValues at(u32 exchange) {
    const u32 values = exchange + KEY_BYTES + Operands<32>::row();
    return {Operands<64>::at(exchange + Operands<64>::row()),
            {Operands<32>::at(values), Operands<32>::at(values + 1024)}};
  }

  // For a warp that holds the whole window. A lane has neighbouring slots, where an operand wants slots 8 apart.
  DEVICE void set_keys(int tile, const Codes& k) {
    const bool odd = lane() & 4;
    const u32 low = __shfl_xor_sync(WARP, odd ? k.r[0] : k.r[1], 4);
    const u32 high = __shfl_xor_sync(WARP, odd ? k.r[2] : k.r[3], 4);
    keys.r[tile] = {odd ? low : k.r[0], odd ? high : k.r[2], odd ? k.r[1] : low, odd ? k.r[3] : high};
  }

  // The same for what `quantise_values` gives.
  DEVICE void set_values(int tile, Codes v) {
    UNROLL for (u32& r : v.r) asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(r));
    UNROLL for (int j = 0; j < 2; ++j) {
      uint4& b = values[tile / 2].r[j];
      if (tile % 2 == 0) b.x = v.r[2 * j], b.z = v.r[2 * j + 1];
      else b.y = v.r[2 * j], b.w = v.r[2 * j + 1];
    }
  }

  // Window attention for T tiles of queries. `e` starts as their priors.
  template <int T>
  DEVICE void attend(Codes* out, const Codes* queries, Halves<64> (&e)[T]) const {
    multiply_slab(e, queries, keys);
    EACH_TILE(t, T) {
      UNROLL for (u32& r : e[t].r) r = window_exp2(r);
      divide_rows(e[t], fold64(e[t]));
    }
    Codes w[2][T];
    quantise_tiles(e, w);
    Halves<32> a[T] = {};
    UNROLL for (int slab = 0; slab < 2; ++slab) multiply_slab(a, w[slab], values[slab]);
    EACH_TILE(t, T) out[t] = quantise(a[t]);
  }
};
