// The kernels of a global block. Its projection is a SkipKernel.
#pragma once
#include "split_block.cuh"

constexpr int GLOBAL_CHANNELS = 1024, GLOBAL_HEADS = GLOBAL_CHANNELS / 32;

template <int N>
struct GlobalExpandKernel : ColumnKernel<GLOBAL_CHANNELS * N, N> {
  template <class Task>
  static DEVICE void perform(const Task& task) {
    const auto turn = [&](const uint4* x, uint4* out, u32, bool inside, auto signal) {
      Halves<N> hidden;
      multiply_tile<GLOBAL_CHANNELS>(task, hidden, x);
      Codes h[N / 32];
      activate(hidden, h, task.args.hidden_may_overflow);
      if (!inside) return;
      UNROLL for (int slab = 0; slab < N / 32; ++slab) store_slab(out, slab, h[slab]);
      signal.finish();
    };
    GlobalExpandKernel::template over_tiles<GLOBAL_CHANNELS>(task, turn);
  }
};

// Whether this is the last of `count` threads to come, which leaves the counter at zero. It sees what the others wrote.
DEVICE bool arrives_last(u32* counter, u32 count) {
  u32 earlier;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;" : "=r"(earlier) : "l"(counter), "r"(count - 1) : "memory");
  return earlier == count - 1;
}

// A column of the grid takes one of the four spans for N outputs. The warp that finishes a tile last adds the four
// partial sums, in rising order. Weights: the span's rows of contract, and the skip vector.
template <int N>
struct GlobalContractKernel : ColumnKernel<1024 * N + 2 * N, N> {
  // A partial sum takes as much room as PART slabs.
  static constexpr int SPANS = 4, COLUMNS = GLOBAL_CHANNELS / N, PART = N / 16;

  static DEVICE bool finishes_last(u32* counter) {
    __syncwarp();
    const bool last = lane() == 0 && arrives_last(counter, SPANS);
    __syncwarp();
    return __any_sync(WARP, last);
  }

  // Whether this warp is the one to add the spans. If so, `parts` has them all.
  template <class Task>
  static DEVICE bool gathers(const Task& task, Codes (&parts)[SPANS * PART], const Halves<N>& acc, u32 span, u32 at) {
    uint4* partial = tile_at(reinterpret_cast<uint4*>(task.args.other), at, SPANS * PART);
    Codes* own = parts + (SPANS - 1) * PART;
    UNROLL for (int i = 0; i < N / 4; ++i) own[i / 4].r[i % 4] = acc.r[i];
    if constexpr (Task::TAKES_HINTS) {
      // The block before has blanked the other spans' places, so the last span can watch them. Their tasks are earlier.
      if (task.has_hints() && span == SPANS - 1) {
        task.template await_slabs<(SPANS - 1) * PART>(parts, partial);
        return true;
      }
    }
    UNROLL for (int i = 0; i < PART; ++i) store_slab(partial, PART * span + i, own[i]);
    if constexpr (Task::TAKES_HINTS) {
      if (task.has_hints()) return false;
    }
    if (!finishes_last(task.args.extra + at)) return false;
    load_slabs(parts, partial);
    return true;
  }

  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Args& args = task.args;
    const u32 span = task.share.column / COLUMNS, column = task.share.column % COLUMNS;
    const auto turn = [&](const uint4* h, uint4*, u32 tile, bool inside, auto signal) {
      uint4* out = tile_at(args.output, tile, GLOBAL_HEADS) + N * column;
      Codes skip[N / 32];
      load_slabs(skip, inside && span == 0 ? GlobalContractKernel::skip(task, out) : ZERO_TILE);
      Halves<N> acc;
      const auto set_start = [&] { start_from_skip(acc, skip, task.stage.at(1024 * N)); };
      multiply_tile<1024>(task, acc, inside ? h + 1024 * span : h, set_start);

      const u32 place = tile * COLUMNS + column;
      Codes parts[SPANS * PART];
      if (!inside || !gathers(task, parts, acc, span, place)) return;
      UNROLL for (int i = 0; i < SPANS * N / 4; ++i) {
        u32& sum = acc.r[i % (N / 4)];
        sum = i < N / 4 ? parts[i / 4].r[i % 4] : add2(sum, parts[i / 4].r[i % 4]);
      }
      store_codes(out, acc, true);
      if constexpr (Task::TAKES_HINTS)
        signal.finish(tile_at(reinterpret_cast<uint4*>(args.other), place, SPANS * PART), (SPANS - 1) * PART);
      else signal.finish();
    };
    GlobalContractKernel::template over_tiles<4 * GLOBAL_CHANNELS>(task, turn);
  }
};

DEVICE u32 key_runs(const Level& level) { return (level.tiles() + 3) / 4; }

// Writes a head's queries to the output, and its keys and values to `other` as [head][run of 64], padded with zeros.
// Weights: the head's columns of qkv, its scale.
struct GlobalQkvKernel : ColumnKernel<GLOBAL_CHANNELS * 96 + 128, 32> {
  template <class Task>
  static DEVICE void perform(const Task& task) {
    const Args& args = task.args;
    const u32 head = task.share.column;
    over_tiles<GLOBAL_CHANNELS>(task, [&](const uint4* x, uint4* out, u32 tile, bool inside, auto) {
      u32* run = ahead(args.other + (head * key_runs(args.level) + tile / 4) * (EXCHANGE_BYTES / 4));
      Halves<96> z;
      multiply_tile<GLOBAL_CHANNELS, 512>(task, z, x);
      store_values(run, without_nans(quantise_values(z)));
      normalise(z);
      store_keys(run, without_nans(quantise(z, 1)));
      if (inside) {
        scale_query(z, both(0x45a8));  // H(sqrt 32)
        scale_query(z, task.stage.at(GLOBAL_CHANNELS * 96)->x);
        store_slab(out, 0, without_nans(quantise(z, 0)));
      }
      task.finish_head(head);
    });
  }
};

// Keys and values come to shared memory in batches of RUNS runs.
constexpr u32 RUNS = 4, KEY_BATCHES = 3, KEY_BATCH_BYTES = RUNS * EXCHANGE_BYTES;

// Turns one head's queries into its results. Each warpgroup has 64 of them, and all keys pass by.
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

  // Folds the runs from `start` to `end` in shared memory.
  template <class Shared>
  static DEVICE void attend_batch(const Shared& stage, u32 start, u32 end, Codes& q, Halves<32>& acc, u32& total) {
    const u32 last = end - EXCHANGE_BYTES;
    Halves<64> e;
    stage.from(start).template multiply<1>(e, &q, 0);
#pragma unroll 1
    for (u32 run = start; run < last; run += EXCHANGE_BYTES) attend<true>(stage.from(run), q, e, acc, total);
    attend<false>(stage.from(last), q, e, acc, total);
  }

  // Calls `fold(keys, q, acc, total)`, which takes the queries past all of the head's runs of keys and values.
  template <class Task, class Fold>
  static DEVICE void attend_head(const Task& task, Fold fold) {
    const Args& args = task.args;
    const u32 head = task.share.column, tile = 4 * task.share.first_turn() + task.share.quarter;
    const bool inside = tile < args.level.tiles();
    const u32* keys = ahead(args.other + size_t(head * key_runs(args.level)) * (EXCHANGE_BYTES / 4));
    const uint4* queries = ahead(tile_or_zeros(args.input, tile, GLOBAL_HEADS, inside));
    uint4* out = ahead(output(task, tile));
    const auto signal = task.signal(tile);
    task.await_head(head);
    Codes q = load_slab(queries, head);
    Halves<32> acc = {};
    u32 total = 0;
    fold(reinterpret_cast<const uint4*>(keys), q, acc, total);
    divide_rows(acc, sub2(total, args.padding_sum));
    if (!inside) return;
    store_slab(out, 0, without_nans(quantise(acc)));
    signal.finish();
  }

  template <class Task>
  static DEVICE void perform(const Task& task) {
    const u32 runs = key_runs(task.args.level);
    const auto buffer_of = [](u32 first) { return first / RUNS % KEY_BATCHES * KEY_BATCH_BYTES; };
    const auto bytes_from = [&](u32 first) { return min(RUNS, runs - first) * EXCHANGE_BYTES; };
    attend_head(task, [&](const uint4* keys, Codes& q, Halves<32>& acc, u32& total) {
      const auto fetch = [&](u32 first) {
        const u32 buffer = task.stage.address(buffer_of(first));
        if (first < runs) copy_async(buffer, keys + first * (EXCHANGE_BYTES / 16), bytes_from(first));
        commit_copies();
      };
      fetch(0), fetch(RUNS);
      for (u32 first = 0; first < runs; first += RUNS) {
        await_copies<1>();
        fetch(first + 2 * RUNS);
        // A warpgroup without queries only helps to fetch.
        if (task.share.first_turn() >= runs) continue;
        attend_batch(task.stage, buffer_of(first), buffer_of(first) + bytes_from(first), q, acc, total);
      }
    });
  }
};

// The same where all keys fit one batch, and a task has one turn. Its warpgroup need not wait for the others.
struct ShortAttentionKernel : ColumnKernel<0, 32, KEY_BATCH_BYTES> {
  template <class Task>
  static DEVICE void perform(const Task& task) {
    const u32 bytes = key_runs(task.args.level) * EXCHANGE_BYTES;
    if (task.share.rank > 0) return;
    GlobalAttentionKernel::attend_head(task, [&](const uint4* keys, Codes& q, Halves<32>& acc, u32& total) {
      UNROLL for (u32 byte = 0; byte < KEY_BATCH_BYTES; byte += 16 * 128) {
        const u32 own = byte + threadIdx.x % 128 * 16;
        if (byte < bytes) copy_vector(task.stage.address(own), keys + own / 16);
      }
      commit_copies();
      await_own_copies<0>();
      warpgroup_barrier(task.share.group);
      GlobalAttentionKernel::attend_batch(task.stage, 0, bytes, q, acc, total);
    });
  }
};
