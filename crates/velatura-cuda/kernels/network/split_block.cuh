// The kernels of a window block whose weights do not fit one multiprocessor: a column of the grid takes one expert,
// branch or head. The merge and the projection between them are in linear.cuh.
#pragma once
#include "attention.cuh"
#include "operands.cuh"

// As many warpgroups as the registers allow: they hide each other's waits, and at 1080p each has one or two turns.
constexpr u32 SPLIT_GROUPS = 5;

// The sizes of a column.
template <u32 WEIGHTS, u32 WIDTH, u32 SCRATCH = 0>
struct ColumnKernel {
  static constexpr u32 WEIGHT_BYTES = WEIGHTS, OUTPUTS = WIDTH, SCRATCH_BYTES = SCRATCH;

  // This task's slabs of an output tile.
  template <class Task>
  static DEVICE uint4* output(const Task& task, u32 tile) {
    return task.args.output + ((tile * task.share.columns + task.share.column) * OUTPUTS + lane());
  }

  // The same slabs of the skip connection.
  template <class Task>
  static DEVICE const uint4* skip(const Task& task, const uint4* output) {
    return task.args.skip + (output - task.args.output);
  }

  // Calls `turn(input, output, tile, inside, signal)` for each of this warp's tiles of an input with K channels.
  template <int K, class Task, class Turn>
  static DEVICE void over_tiles(const Task& task, Turn turn) {
    const Args& args = task.args;
    for_each_tile(args.level, task.share, [&](u32 tile, bool inside) {
      const uint4* input = ahead(tile_or_zeros(args.input, tile, K / 32, inside));
      uint4* out = ahead(output(task, tile));
      // A warp beyond the tensor keeps in step with the last tile.
      const auto signal = task.signal(min(tile, args.level.tiles() - 1));
      task.await_tile(signal);
      turn(input, out, tile, inside, signal);
    });
  }
};

// One of these kernels as a launch of its own.
template <class Kernel, u32 GROUPS = SPLIT_GROUPS>
struct Alone {
  using Task = OnlyTask<Kernel::WEIGHT_BYTES, Kernel::SCRATCH_BYTES, GROUPS>;
  static constexpr Shape SHAPE = {Kernel::WEIGHT_BYTES, Task::Shared::TOTAL, GROUPS,
                                  registers_for(GROUPS), Kernel::OUTPUTS, STARTS_EARLY};

  static DEVICE void run(const Args& args) { Kernel::perform(Task(args)); }
};

// Only on Ampere. Weights: expand, contract.
template <int C>
struct ExpertKernel : ColumnKernel<128 * (C + 32), 32> {
  template <class Task>
  static DEVICE void perform(const Task& task) {
    ExpertKernel::template over_tiles<C>(task, [&](const uint4* input, uint4* out, u32, bool inside, auto) {
      Codes x[C / 32];
      load_slabs(x, input);
      task.await_weights();
      Halves<32> m;
      expert<C / 32>(task.stage, m, x, FROM_ZERO, task.args.hidden_may_overflow);
      if (inside) store_codes(out, m);
    });
  }
};

// Weights: the branch's columns of entry, then expand and contract for each half of the hidden channels.
struct BranchKernel : ColumnKernel<512 * 64 + 4 * 64 * 128, 64> {
  static constexpr u32 EXPAND_BYTES = 64 * 128, HALF_BYTES = 2 * EXPAND_BYTES;

  template <class Task>
  static DEVICE void branch(const Task& task, Halves<64>& acc, Codes* g) {
    acc = {};
    constexpr int TURNS_UNROLLED = WGMMA ? 2 : 1;
#pragma unroll TURNS_UNROLLED
    for (int half = 0; half < 2; ++half) {
      const auto weights = task.stage.from(512 * 64 + half * HALF_BYTES);
      expert<2>(weights, acc, g, WGMMA && half == 0 ? FROM_ZERO : FROM_ACCUMULATOR, task.args.hidden_may_overflow);
    }
  }

  // For a warpgroup that has the multiprocessor to itself, and so must hide its own scalar work.
  template <class Shared>
  static DEVICE void branch_alone(const Shared& weights, Halves<64>& acc, Codes* g) {
    Halves<128> hidden[2];
    Codes h[2][4];
    UNROLL for (int i = 0; i < 2; ++i) weights.template begin<2>(hidden[i], g, i * HALF_BYTES, FROM_ZERO);
    UNROLL for (int i = 0; i < 2; ++i) {
      weights.template finish<1>(hidden[i]);
      activate(hidden[i], h[i], false);
      weights.template begin<4>(acc, h[i], i * HALF_BYTES + EXPAND_BYTES, i ? FROM_ACCUMULATOR : FROM_ZERO);
    }
    weights.finish(acc);
  }

  template <class Task>
  static DEVICE void perform(const Task& task) {
    over_tiles<512>(task, [&](const uint4* x, uint4* out, u32, bool inside, auto signal) {
      Halves<64> acc;
      multiply_tile<512>(task, acc, x);
      Codes g[2];
      quantise_all(acc, g);
      if (Task::TAKES_HINTS && !task.args.hidden_may_overflow) branch_alone(task.stage.from(512 * 64), acc, g);
      else branch(task, acc, g);
      if (!inside) return;
      store_codes(out, acc);
      signal.finish();
    });
  }
};

// Weights: the head's columns of qkv, its prior, its scale.
template <int C>
struct WindowHeadKernel : ColumnKernel<96 * C + PRIOR_BYTES + 128, 32, SPLIT_GROUPS * EXCHANGE_BYTES> {
  static constexpr u32 PRIOR = 96 * C, SCALE = PRIOR + PRIOR_BYTES;

  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Exchange exchange(task.stage, task.exchange(), task.share.group);
    for (Windows windows(task.args, task.share); windows.more(); windows.advance()) {
      const Quarter own = windows.own();
      const uint4* input = ahead(tile_or_zeros(task.args.input, own.tile, C / 32, own.inside));
      uint4* out = ahead(WindowHeadKernel::output(task, own.tile));
      const auto signal = task.signal(own.tile);
      if (own.inside) task.await_tile(signal);
      Halves<96> z;
      if constexpr (C <= 256) {
        // The whole input fits the registers.
        Codes x[C / 32];
        load_slabs(x, input);
        task.await_weights();
        task.stage.template multiply<C / 32>(z, x, 0);
      } else {
        multiply_tile<C>(task, z, input);
      }
      const Codes a = attend_window(task.stage, exchange, z, task.stage.at(SCALE)->x, task.stage.at(PRIOR));
      if (!own.inside) continue;
      store_slab(out, 0, a);
      signal.finish();
    }
  }
};
