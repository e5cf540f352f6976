// Kernels of one matrix product over every token, with what comes before and after it folded in.
#pragma once
#include "split_block.cuh"

// A merge or a projection: the output is pooled if the depth ends here.
// Weights: N columns of the matrix, and of the skip vector.
template <int C, int N, int SPAN = C>
struct SkipKernel : ColumnKernel<C * N + 2 * N, N> {
  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Args& args = task.args;
    SkipKernel::template over_tiles<C>(task, [&](const uint4* x, uint4* out, u32 tile, bool inside, auto signal) {
      Codes skip[N / 32];
      load_slabs(skip, inside ? SkipKernel::skip(task, out) : x);
      Halves<N> raw;
      multiply_tile<C, SPAN>(task, raw, x, [&] { start_from_skip(raw, skip, task.stage.at(C * N)); });
      if (!inside) return;
      store_codes(out, raw, SPAN < C);
      if (SPAN == C && args.other) {
        const Point position = {tile % (args.level.width / 4), tile / (args.level.width / 4)};
        u32* pooled = args.other + args.other_level.word(deeper_token(position), C / 32) + task.share.column * 4 * N;
        store_pooled(pooled + pooled_half(), raw);
      }
      signal.finish();
    });
  }
};

// A change of depth comes before each chain, and clears its counters. At a chain's own end, that would take a fence.
DEVICE void clear_counters(const Args& args) {
  Counter* counters = reinterpret_cast<Counter*>(args.extra);
  const u32 first = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (u32 i = first; i < args.counters_to_clear; i += gridDim.x * gridDim.y * blockDim.x) counters[i].count = 0;
}

// Doubles the channels of pooled tokens. Those beyond the shallower depth (other_level) were never written, and give zero.
template <int K>
struct WidenKernel : ColumnKernel<K * 64, 64> {
  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Args& args = task.args;
    clear_counters(args);
    WidenKernel::template over_tiles<K>(task, [&](const uint4* x, uint4* out, u32 tile, bool inside, auto) {
      Halves<64> acc;
      multiply_tile<K>(task, acc, x);
      const Point p = args.level.token(tile, first_slot());
      if (2 * p.x >= args.other_level.width || 2 * p.y >= args.other_level.height) acc = {};
      if (inside) store_codes(out, acc);
    });
  }
};

// Halves the channels of the deeper tensor, and merges each token into the four of the lateral under it, in place.
// Weights: 64 columns of narrow, and of lateral_scale.
template <int K, int SPAN = K>
struct NarrowKernel : ColumnKernel<K * 64 + 128, 64> {
  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Args& args = task.args;
    clear_counters(args);
    NarrowKernel::template over_tiles<K>(task, [&](const uint4* x, uint4*, u32 tile, bool inside, auto) {
      const Point deep = args.level.token(tile, first_slot());
      const Point corner = {2 * deep.x, 2 * deep.y};
      const bool merges = inside && corner.x < args.other_level.width && corner.y < args.other_level.height;
      // The lane's two deeper tokens cover two lines of one tile. The second is 8 lanes on, and the lower line 16.
      uint4* out = args.output + args.other_level.word(corner, K / 64) / 4 + task.share.column * 64;
      // The lateral has long left the cache, so it sets out before the product.
      Codes lateral[4][2];
      const uint4* source = merges ? out : ZERO_TILE;
      UNROLL for (int i = 0; i < 8; ++i) lateral[i / 2][i % 2] = load_slab(source + i / 2 * 8, i % 2);
      Halves<64> u;
      multiply_tile<K, SPAN>(task, u, args.input ? x : ZERO_TILE);
      if (!merges) return;
      UNROLL for (int i = 0; i < 8; ++i) {
        const int slab = i % 2, row = i / 2 % 2;
        const Factors scale(task.stage.at(K * 64), slab);
        const Halves<32> raw = merge_lateral(lateral[i / 2][slab], scale, u.r + 8 * slab + row);
        store_codes(out + i / 2 * 8 + 32 * slab, raw, SPAN < K);
      }
    });
  }
};
