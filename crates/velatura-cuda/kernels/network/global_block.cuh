// The kernels of a global block. Its projection is a SkipKernel.
#pragma once
#include "split_block.cuh"

constexpr int GLOBAL_CHANNELS = 1024, GLOBAL_HEADS = GLOBAL_CHANNELS / 32;

struct GlobalExpandKernel : ColumnKernel<GLOBAL_CHANNELS * 64, 64> {
  static DEVICE void run(const Args& args) {
    over_tiles<GLOBAL_CHANNELS>(args, [&](auto& stage, const uint4* x, u32 tile, bool inside) {
      Halves<64> hidden;
      stage.template multiply_tile<GLOBAL_CHANNELS>(hidden, x, 0);
      Codes h[2];
      activate(hidden, h, args.hidden_may_overflow);
      if (inside) UNROLL for (int slab = 0; slab < 2; ++slab) store_slab(output(args, tile), slab, h[slab]);
    });
  }
};

// A column of the grid takes one of the four spans for 64 outputs. The warp that finishes a tile last adds the four
// partial sums, in rising order. Weights: the span's rows of contract, and the skip vector.
struct GlobalContractKernel : ColumnKernel<1024 * 64 + 128, 64> {
  static constexpr u32 SPANS = 4, COLUMNS = GLOBAL_CHANNELS / 64;

  static DEVICE bool arrives_last(u32* counter) {
    u32 earlier = 0;
    __syncwarp();
    if (lane() == 0) asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;" : "=r"(earlier) : "l"(counter), "n"(SPANS - 1) : "memory");
    __syncwarp();
    return __shfl_sync(WARP, earlier, 0) == SPANS - 1;
  }

  static DEVICE void run(const Args& args) {
    const u32 span = blockIdx.x % SPANS, column = blockIdx.x / SPANS;
    over_tiles<4 * GLOBAL_CHANNELS>(args, [&](auto& stage, const uint4* h, u32 tile, bool inside) {
      uint4* out = tile_at(args.output, tile, GLOBAL_HEADS) + 64 * column;
      Codes skip[2];
      UNROLL for (int slab = 0; slab < 2; ++slab) skip[slab] = load_slab(inside && span == 0 ? out : ZERO_TILE, slab);
      Halves<64> acc;
      stage.template multiply_tile<1024>(acc, inside ? h + 1024 * span : h, 0, [&] { start_from_skip(acc, skip, stage.at(1024 * 64)); });
      if (!inside) return;

      uint4* partial = tile_at(reinterpret_cast<uint4*>(args.other), tile * COLUMNS + column, 4 * SPANS);
      UNROLL for (int i = 0; i < 4; ++i)
        store_slab(partial, 4 * span + i, {acc.r[4 * i], acc.r[4 * i + 1], acc.r[4 * i + 2], acc.r[4 * i + 3]});
      if (!arrives_last(args.extra + tile * COLUMNS + column)) return;
      UNROLL for (int i = 0; i < 4 * SPANS; ++i) {
        const Codes part = load_slab(partial, i);
        UNROLL for (int j = 0; j < 4; ++j) acc.r[i % 4 * 4 + j] = i < 4 ? part.r[j] : add2(acc.r[i % 4 * 4 + j], part.r[j]);
      }
      store_codes(out, acc, true);
    });
  }
};

DEVICE u32 key_runs(const Level& level) { return (level.tiles() + 3) / 4; }

// Writes a head's queries to the output, and its keys and values to `other` as [head][run of 64], padded with zeros.
// Weights: the head's columns of qkv, its scale.
struct GlobalQkvKernel : ColumnKernel<GLOBAL_CHANNELS * 96 + 128, 32> {
  static DEVICE void run(const Args& args) {
    over_tiles<GLOBAL_CHANNELS>(args, [&](auto& stage, const uint4* x, u32 tile, bool inside) {
      Halves<96> z;
      stage.template multiply_tile<GLOBAL_CHANNELS, 512>(z, x, 0);
      normalise(z);
      scale_query(z, both(0x45a8));  // H(sqrt 32)
      scale_query(z, stage.at(GLOBAL_CHANNELS * 96)->x);
      u32* run = args.other + size_t(blockIdx.x * key_runs(args.level) + tile / 4) * (EXCHANGE_BYTES / 4);
      store_keys_and_values(run, without_nans(quantise(z, 1)), without_nans(quantise_values(z)));
      if (inside) store_slab(output(args, tile), 0, without_nans(quantise(z, 0)));
    });
  }
};

// Turns one head's queries into its results, in place. Each warpgroup has 64 of them, and all keys pass by.
struct GlobalAttentionKernel {
  static constexpr u32 RUNS = 4, BUFFERS = 3, BUFFER_BYTES = RUNS * EXCHANGE_BYTES;
  using Shared = Stage<BUFFERS * BUFFER_BYTES>;
  static constexpr Shape SHAPE = {0, Shared::TOTAL, SPLIT_GROUPS, 64, 32, STARTS_EARLY};

  static DEVICE void run(const Args& args) {
    const Shared stage;
    const u32 runs = key_runs(args.level), tile = 4 * (blockIdx.y * warpgroups() + warpgroup()) + quarter();
    const bool inside = tile < args.level.tiles();
    const uint4* source = reinterpret_cast<const uint4*>(args.other) + size_t(blockIdx.x * runs) * (EXCHANGE_BYTES / 16);
    const auto buffer_of = [](u32 first) { return first / RUNS % BUFFERS * BUFFER_BYTES; };
    const auto fetch = [&](u32 first) {
      if (first < runs)
        copy_async(stage.address(buffer_of(first)), source + first * (EXCHANGE_BYTES / 16), min(RUNS, runs - first) * EXCHANGE_BYTES);
      commit_copies();
    };
    await_previous_kernel();
    fetch(0), fetch(RUNS);
    Codes q = load_slab(tile_or_zeros(args.output, tile, GLOBAL_HEADS, inside), blockIdx.x);

    Halves<32> acc = {};
    u32 total = 0;
    for (u32 first = 0; first < runs; first += RUNS) {
      await_copies<1>();
      fetch(first + 2 * RUNS);
      const u32 end = buffer_of(first) + min(RUNS, runs - first) * EXCHANGE_BYTES;
#pragma unroll 1
      for (u32 keys = buffer_of(first); keys < end; keys += EXCHANGE_BYTES) {
        Halves<64> e;
        stage.multiply<1>(e, &q, keys);
        UNROLL for (u32& r : e.r) r = global_exp2(r);
        Codes w[2];
        quantise_all(e, w);
        stage.begin<2>(acc, w, keys + KEY_BYTES, FROM_ACCUMULATOR);
        total = add2(total, fold64(e));
        stage.finish(acc);
      }
    }
    divide_rows(acc, sub2(total, args.padding_sum));
    if (inside) store_slab(tile_at(args.output, tile, GLOBAL_HEADS), blockIdx.x, without_nans(quantise(acc)));
  }
};
