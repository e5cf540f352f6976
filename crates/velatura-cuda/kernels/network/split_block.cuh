// The kernels of a window block whose weights do not fit one multiprocessor: a column of the grid takes one expert,
// branch or head. The merge and the projection between them are in linear.cuh.
#pragma once
#include "attention.cuh"
#include "schedule.cuh"

// As many warpgroups as the registers allow: they hide each other's waits, and at 1080p each has one or two turns.
constexpr u32 SPLIT_GROUPS = 5, SPLIT_REGISTERS = 96;

template <u32 WEIGHT_BYTES, u32 OUTPUTS, u32 SCRATCH_BYTES = 0>
struct ColumnKernel {
  using Shared = Stage<WEIGHT_BYTES + SCRATCH_BYTES>;
  static constexpr Shape SHAPE = {WEIGHT_BYTES, Shared::TOTAL, SPLIT_GROUPS, SPLIT_REGISTERS, OUTPUTS, STARTS_EARLY};

  // Calls `task(stage, input, tile, inside)` for each of this warp's tiles of an input with K channels.
  template <int K, class Task>
  static DEVICE void over_tiles(const Args& args, Task task) {
    const Shared stage;
    stage.load_weights(args, WEIGHT_BYTES);
    for_each_tile(args.level, [&](u32 tile, bool inside) {
      task(stage, tile_or_zeros(args.input, tile, K / 32, inside && args.input), tile, inside);
    });
  }

  // This column's slabs of an output tile.
  static DEVICE uint4* output(const Args& args, u32 tile) {
    return tile_at(args.output, tile, gridDim.x * (OUTPUTS / 32)) + blockIdx.x * OUTPUTS;
  }
};

// Weights: expand, contract.
template <int C>
struct ExpertKernel : ColumnKernel<128 * (C + 32), 32> {
  static DEVICE void run(const Args& args) {
    ExpertKernel::template over_tiles<C>(args, [&](auto& stage, const uint4* x, u32 tile, bool inside) {
      Halves<128> hidden;
      stage.template multiply_tile<C>(hidden, x, 0);
      Codes h[4];
      activate(hidden, h, args.hidden_may_overflow);
      Halves<32> m;
      stage.template multiply<4>(m, h, 128 * C);
      if (inside) store_codes(ExpertKernel::output(args, tile), m);
    });
  }
};

// Weights: the branch's columns of entry, then expand and contract for each half of the hidden channels.
struct BranchKernel : ColumnKernel<512 * 64 + 4 * 64 * 128, 64> {
  static DEVICE void run(const Args& args) {
    over_tiles<512>(args, [&](auto& stage, const uint4* x, u32 tile, bool inside) {
      Halves<64> acc;
      stage.template multiply_tile<512>(acc, x, 0);
      Codes g[2];
      quantise_all(acc, g);
      UNROLL for (int half = 0; half < 2; ++half) {
        const u32 expand = 512 * 64 + half * 2 * 64 * 128;
        Halves<128> hidden;
        stage.template multiply<2>(hidden, g, expand);
        Codes h[4];
        activate(hidden, h, args.hidden_may_overflow);
        stage.template multiply<4>(acc, h, expand + 64 * 128, half ? FROM_ACCUMULATOR : FROM_ZERO);
      }
      if (inside) store_codes(output(args, tile), acc);
    });
  }
};

// Weights: the head's columns of qkv, its prior, its scale.
template <int C>
struct WindowHeadKernel : ColumnKernel<96 * C + PRIOR_BYTES + 128, 32, SPLIT_GROUPS * EXCHANGE_BYTES> {
  static DEVICE void run(const Args& args) {
    constexpr u32 PRIOR = 96 * C, SCALE = PRIOR + PRIOR_BYTES, WEIGHT_BYTES = SCALE + 128;
    const typename WindowHeadKernel::Shared stage;
    Windows windows(args);
    const u32 group = warpgroup();
    stage.load_weights(args, WEIGHT_BYTES);
    for (; windows.more(); windows.advance()) {
      const Quarter own = windows.own();
      Halves<96> z;
      stage.template multiply_tile<C>(z, tile_or_zeros(args.input, own.tile, C / 32, own.inside), 0);
      const Codes a = attend_window(stage, WEIGHT_BYTES, group, z, stage.at(SCALE)->x, stage.at(PRIOR));
      if (own.inside) store_slab(WindowHeadKernel::output(args, own.tile), 0, a);
    }
  }
};
