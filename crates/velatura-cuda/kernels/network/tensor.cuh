// Tensors in device memory. src/network/tensor.rs is the host's side of this.
//
// A tensor is [tile][slab][lane] of Codes, so a warp moves a slab with one 512-byte access. A tile is 4x4 tokens, a
// quarter of a window at any shift; at the global depth it is 16 tokens in row-major order. Within a tile, lane 4g + t
// holds the slots 8 * (g % 2) + (g & 6) and the one after: neighbours in x, which pool and merge together.
#pragma once
#include "fragments.cuh"

struct Point {
  u32 x, y;
};

// A number that the host has prepared for dividing by. src/network/launch.rs mirrors it.
struct Divisor {
  u32 value, reciprocal;

  // The remainder and the quotient, if n * value is under 2^31.
  DEVICE Point divide(u32 n) const {
    const u32 quotient = __umulhi(2 * n, reciprocal);
    return {n - quotient * value, quotient};
  }
};

// The size of a depth, in tokens.
struct Level {
  u32 width, height, row_major;

  DEVICE u32 tiles() const { return width * height / 16; }

  DEVICE Point token(u32 tile, u32 slot) const {
    if (row_major) return {(16 * tile + slot) % width, (16 * tile + slot) / width};
    return {tile % (width / 4) * 4 + slot % 4, tile / (width / 4) * 4 + slot / 4};
  }

  // The index of this lane's first word of a token. Channels 16..32 are 2 words on, and the next slab is 128.
  DEVICE size_t word(Point p, u32 slabs) const {
    const u32 index = p.y * width + p.x;
    const u32 tile = row_major ? index / 16 : p.y / 4 * (width / 4) + p.x / 4;
    const u32 slot = row_major ? index % 16 : p.y % 4 * 4 + p.x % 4;
    return size_t(tile) * (slabs * 128) + (((slot & 6) | slot / 8) * 16 + lane() % 4 * 4 + slot % 2);
  }
};

// Many warps watch it, so it has two lines of the cache to itself, which is measurably quicker than one.
struct alignas(256) Counter {
  u32 count;
};

// What every kernel is launched with. src/network/launch.rs mirrors it.
struct Args {
  const uint4* weights;
  const uint4* input;
  uint4* output;
  // What a product's skip connection reads, which may be the output.
  const uint4* skip;
  // Pooled codes, the deeper tensor of a merge, keys and values, or partial sums.
  u32* other;
  // The head, the counters of partial sums, or those of the chain that follows.
  u32* extra;
  // What the next call will fetch, and each task's share of that.
  const char* next_weights;
  u32 next_bytes, next_share_bytes;
  Level level, other_level;
  u32 shift_x, shift_y;
  Divisor window_columns;
  // The rows of windows to do.
  u32 first_row, end_row;
  // Whether a skip vector holds a zero, which turns an overflowed value into NaN.
  u32 has_zero_skip;
  // Whether the tensor cores cannot do the half step: on this GPU, or with a weight of 32768 or more.
  u32 software_half_step;
  // What the padding keys add to the denominator of a global softmax, as a half.
  u32 padding_sum;
  // Whether the weights are large enough for a hidden channel to overflow.
  u32 hidden_may_overflow;
  // The same for a query, a key or a value.
  u32 qkv_may_overflow;
  // How many of that chain's counters to put back to zero.
  u32 counters_to_clear;
};

// Stands in for the tiles outside a tensor.
__device__ uint4 ZERO_TILE[32 * 32];

DEVICE u32 first_slot() { return lane() / 4 % 2 * 8 + (lane() / 4 & 6); }

template <class T>
DEVICE T* tile_at(T* tensor, u32 tile, u32 slabs) {
  return tensor + (tile * (slabs * 32) + lane());
}

DEVICE const uint4* tile_or_zeros(const uint4* tensor, u32 tile, u32 slabs, bool inside) {
  return inside ? tile_at(tensor, tile, slabs) : ZERO_TILE + lane();
}

// Has the compiler work a value out here, and not after the wait that follows.
template <class T>
DEVICE T* ahead(T* pointer) {
  asm volatile("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

// Activations bypass L1: the kernel that wrote them may have run while this one was already resident.
DEVICE Codes load_slab(const uint4* tile, int slab) {
  const uint4 v = __ldcg(tile + 32 * slab);
  return {v.x, v.y, v.z, v.w};
}

DEVICE void store_slab(uint4* tile, int slab, const Codes& c) {
  __stcg(tile + 32 * slab, make_uint4(c.r[0], c.r[1], c.r[2], c.r[3]));
}

template <int N>
DEVICE void store_codes(uint4* tile, const Halves<N>& h, bool may_be_nan = false) {
  UNROLL for (int slab = 0; slab < N / 32; ++slab) {
    Codes c = quantise(h, slab);
    if (may_be_nan) c = without_nans(c);
    store_slab(tile, slab, c);
  }
}

// The deeper token over this lane's two, given the tile's position in tiles.
DEVICE Point deeper_token(Point tile) { return {2 * tile.x + lane() / 8 % 2, 2 * tile.y + lane() / 4 % 2}; }
// Its first word, within its own tile.
DEVICE u32 deeper_word_of_lane(Point tile) {
  return tile.x % 2 * 32 + tile.y % 2 * 16 + lane() / 4 % 2 * 64 + lane() % 4 * 4 + lane() / 8 % 2;
}

// Lanes 16 apart hold a cell's two lines, and each writes half of its channels.
DEVICE u32 pooled_half() { return lane() / 16 * 2; }

// Averages 2x2 cells. `pooled` is this lane's first word of deeper_token, plus pooled_half.
template <int N>
DEVICE void store_pooled(u32* pooled, const Halves<N>& raw) {
  const bool lower = lane() >= 16;
  UNROLL for (int slab = 0; slab < N / 32; ++slab) {
    u32 mean[2];
    UNROLL for (int j = 0; j < 2; ++j) {
      const u32* r = raw.r + 8 * slab + 2 * j;
      const u32 first = add2(r[0], r[1]), second = add2(r[4], r[5]);
      const u32 sum = add2(lower ? second : first, __shfl_xor_sync(WARP, lower ? first : second, 16));
      mean[j] = mul2(sum, both(0x3400));
    }
    pooled[128 * slab] = without_nans(quantise4(mean[0], mean[1]));
  }
}

// Marks memory that is yet to be written: see hints.cuh. Neither rounding nor a product gives these NaNs.
constexpr u32 BLANK = 0xffffffff;
DEVICE void blank_slab(uint4* tile, int slab) { store_slab(tile, slab, {BLANK, BLANK, BLANK, BLANK}); }

// In this thread.
template <int SLABS>
DEVICE bool has_blank(const Codes* slabs) {
  u32 largest = 0;
  UNROLL for (int i = 0; i < 4 * SLABS; ++i) largest = max(largest, slabs[i / 4].r[i % 4]);
  return largest == BLANK;
}
