// The kernels of a global block. Its projection is a SkipKernel.
#pragma once
#include "split_block.cuh"

constexpr int GLOBAL_CHANNELS = 1024, GLOBAL_HEADS = GLOBAL_CHANNELS / 32;

struct GlobalExpandKernel : ColumnKernel<GLOBAL_CHANNELS * 64, 64> {
  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Args& args = task.args;
    over_tiles<GLOBAL_CHANNELS>(task, [&](const uint4* x, uint4* out, u32, bool inside, auto signal) {
      Halves<64> hidden;
      multiply_tile<GLOBAL_CHANNELS>(task, hidden, x);
      Codes h[2];
      activate(hidden, h, args.hidden_may_overflow);
      if (!inside) return;
      UNROLL for (int slab = 0; slab < 2; ++slab) store_slab(out, slab, h[slab]);
      signal.finish();
    });
  }
};

// Whether this is the last of `count` threads to come, which leaves the counter at zero. It sees what the others wrote.
DEVICE bool arrives_last(u32* counter, u32 count) {
  u32 earlier;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;" : "=r"(earlier) : "l"(counter), "r"(count - 1) : "memory");
  return earlier == count - 1;
}

// A column of the grid takes one of the four spans for 64 outputs. The warp that finishes a tile last adds the four
// partial sums, in rising order. Weights: the span's rows of contract, and the skip vector.
struct GlobalContractKernel : ColumnKernel<1024 * 64 + 128, 64> {
  static constexpr u32 SPANS = 4, COLUMNS = GLOBAL_CHANNELS / 64;

  static DEVICE bool finishes_last(u32* counter) {
    __syncwarp();
    const bool last = lane() == 0 && arrives_last(counter, SPANS);
    __syncwarp();
    return __any_sync(WARP, last);
  }

  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Args& args = task.args;
        const u32 span = task.share.column % SPANS, column = task.share.column / SPANS;
    over_tiles<4 * GLOBAL_CHANNELS>(task, [&](const uint4* h, uint4*, u32 tile, bool inside, auto signal) {
      uint4* out = tile_at(args.output, tile, GLOBAL_HEADS) + 64 * column;
      Codes skip[2];
      load_slabs(skip, inside && span == 0 ? out : ZERO_TILE);
      Halves<64> acc;
      const auto set_start = [&] { start_from_skip(acc, skip, task.stage.at(1024 * 64)); };
      multiply_tile<1024>(task, acc, inside ? h + 1024 * span : h, set_start);
      if (!inside) return;

      uint4* partial = tile_at(reinterpret_cast<uint4*>(args.other), tile * COLUMNS + column, 4 * SPANS);
      UNROLL for (int i = 0; i < 4; ++i)
        store_slab(partial, 4 * span + i, {acc.r[4 * i], acc.r[4 * i + 1], acc.r[4 * i + 2], acc.r[4 * i + 3]});
      if (!finishes_last(args.extra + tile * COLUMNS + column)) return;
      UNROLL for (int i = 0; i < 4 * SPANS; ++i) {
        const Codes part = load_slab(partial, i);
        UNROLL for (int j = 0; j < 4; ++j) acc.r[i % 4 * 4 + j] = i < 4 ? part.r[j] : add2(acc.r[i % 4 * 4 + j], part.r[j]);
      }
      store_codes(out, acc, true);
      signal.finish();
    });
  }
};

DEVICE u32 key_runs(const Level& level) { return (level.tiles() + 3) / 4; }

// Writes a head's queries to the output, and its keys and values to `other` as [head][run of 64], padded with zeros.
// Weights: the head's columns of qkv, its scale.
struct GlobalQkvKernel : ColumnKernel<GLOBAL_CHANNELS * 96 + 128, 32> {
  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Args& args = task.args;
    over_tiles<GLOBAL_CHANNELS>(task, [&](const uint4* x, uint4* out, u32 tile, bool inside, auto) {
      Halves<96> z;
      multiply_tile<GLOBAL_CHANNELS, 512>(task, z, x);
      normalise(z);
      scale_query(z, both(0x45a8));  // H(sqrt 32)
      scale_query(z, task.stage.at(GLOBAL_CHANNELS * 96)->x);
      u32* run = ahead(args.other + (task.share.column * key_runs(args.level) + tile / 4) * (EXCHANGE_BYTES / 4));
      store_keys_and_values(run, without_nans(quantise(z, 1)), without_nans(quantise_values(z)));
      if (inside) store_slab(out, 0, without_nans(quantise(z, 0)));
      task.finish_head();
    });
  }
};

// Keys and values come to shared memory in batches of RUNS runs.
constexpr u32 RUNS = 4, KEY_BATCHES = 3, KEY_BATCH_BYTES = RUNS * EXCHANGE_BYTES;

// Turns one head's queries into its results, in place. Each warpgroup has 64 of them, and all keys pass by.
struct GlobalAttentionKernel : ColumnKernel<0, 32, KEY_BATCHES * KEY_BATCH_BYTES> {
  // Folds one run, whose scores are `e`, into `acc` and `total`. With MORE, `e` becomes the next run's scores.
  template <bool MORE, class Shared>
  static DEVICE void attend(const Shared& run, Codes& q, Halves<64>& e, Halves<32>& acc, u32& total) {
    Halves<64> powers;
    UNROLL for (int i = 0; i < 16; ++i) powers.r[i] = global_exp2(e.r[i]);
    Codes w[2];
    quantise_all(powers, w);
    if (MORE) run.template begin<1>(e, &q, EXCHANGE_BYTES, FROM_ZERO);
    run.template begin<2>(acc, w, KEY_BYTES, FROM_ACCUMULATOR);
    total = add2(total, fold64(powers));
    run.finish(acc, e);
  }

  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Args& args = task.args;
    const u32 runs = key_runs(args.level), head = task.share.column;
    const u32 tile = 4 * task.share.first_turn() + task.share.quarter;
    const bool inside = tile < args.level.tiles();
    const uint4* source = reinterpret_cast<const uint4*>(args.other) + size_t(head * runs) * (EXCHANGE_BYTES / 16);
    const auto buffer_of = [](u32 first) { return first / RUNS % KEY_BATCHES * KEY_BATCH_BYTES; };
    const auto bytes_from = [&](u32 first) { return min(RUNS, runs - first) * EXCHANGE_BYTES; };
    const auto fetch = [&](u32 first) {
      const u32 buffer = task.stage.address(buffer_of(first));
      if (first < runs) copy_async(buffer, source + first * (EXCHANGE_BYTES / 16), bytes_from(first));
      commit_copies();
    };
    task.await_head();
    fetch(0), fetch(RUNS);
    Codes q = load_slab(tile_or_zeros(args.output, tile, GLOBAL_HEADS, inside), head);

    Halves<32> acc = {};
    u32 total = 0;
    for (u32 first = 0; first < runs; first += RUNS) {
      await_copies<1>();
      fetch(first + 2 * RUNS);
      // A warpgroup without queries only helps to fetch.
      if (task.share.first_turn() >= runs) continue;
      const u32 start = buffer_of(first), last = start + bytes_from(first) - EXCHANGE_BYTES;
      Halves<64> e;
      task.stage.from(start).template multiply<1>(e, &q, 0);
#pragma unroll 1
      for (u32 run = start; run < last; run += EXCHANGE_BYTES) attend<true>(task.stage.from(run), q, e, acc, total);
      attend<false>(task.stage.from(last), q, e, acc, total);
    }
    divide_rows(acc, sub2(total, args.padding_sum));
    if (!inside) return;
    store_slab(output(task, tile), 0, without_nans(quantise(acc)));
    task.signal(tile).finish();
  }
};
