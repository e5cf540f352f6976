// Products whose tokens are read from memory as they are needed.
#pragma once
#include "schedule.cuh"

template <int SLABS>
DEVICE void load_slabs(Codes (&slabs)[SLABS], const uint4* tile, int first = 0) {
  UNROLL for (int i = 0; i < SLABS; ++i) slabs[i] = load_slab(tile, first + i);
}

// `multiply_tile` multiplies the K inputs at `tile` by the task's first matrix, with runs of SPAN summed apart.
// `set_start`, if given, fills `acc` while the first inputs are on their way.
#if WGMMA
// This is one run of code without a branch, and with a __syncwarp around each batch of loads. Otherwise ptxas gives
// several batches one scoreboard, and every product waits for loads that have only just begun.
template <int K, int SPAN, Start START, class Task, int N, class SetStart = Nothing>
DEVICE void stream_tile(const Task& task, Halves<N>& acc, const uint4* tile, SetStart set_start = {}) {
  constexpr int SLABS = K / 32, SPAN_SLABS = SPAN / 32;
  // With room to spare, a batch begins before the last has ended, so one warpgroup keeps the tensor cores busy.
  constexpr bool OVERLAPS = Task::REGISTERS > 96;
  // Inputs in flight get the registers that the accumulators leave. After the first span there are two of those.
  const auto room = [](int slab) { return (Task::REGISTERS - 32 - N / 4 * (slab < SPAN_SLABS ? 1 : 2)) / 4; };
  const auto batch = [&](int slab) { return SLABS <= 2 ? SLABS : room(slab) < 12 ? 2 : 4; };
  // There are scoreboards for four batches.
  constexpr int MOST_ON_THEIR_WAY = 16;

  Codes a[SLABS];
  int fetched = 0;
  const auto fetch_ahead_of = [&](int ended, int begun) {
    UNROLL for (int slab = 0; slab < SLABS; ++slab) {
      const int end = slab + batch(slab);
      if (slab != fetched || end - ended > room(slab) || end - begun > MOST_ON_THEIR_WAY) continue;
      UNROLL for (int i = 0; i < batch(slab); ++i) a[slab + i] = load_slab(tile, slab + i);
      fetched += batch(slab);
      __syncwarp();
    }
  };
  fetch_ahead_of(0, 0);
  set_start();

  Halves<N> run;
  bool has_place = true;
  UNROLL for (int slab = 0; slab < SLABS; ++slab) {
    if (slab % batch(slab)) continue;
    const int end = slab + batch(slab);
    Halves<N>& sum = slab < SPAN_SLABS ? acc : run;
    const Start from = slab == 0 ? START : slab == SPAN_SLABS ? FROM_ZERO : FROM_ACCUMULATOR;
    if (batch(slab) == 4) task.stage.template begin<4>(sum, a + slab, 32 * N * slab, from);
    else task.stage.template begin<SLABS == 1 ? 1 : 2>(sum, a + slab, 32 * N * slab, from);
    const bool ends = !OVERLAPS || end % SPAN_SLABS == 0;
    if (ends) task.stage.finish(sum);
    else if (fetched < SLABS && slab % SPAN_SLABS) task.stage.template finish<1>();
    if (fetched < SLABS) __syncwarp();
    fetch_ahead_of(ends ? end : slab, end);
    // The next turn's first loads take about as many cycles as are then left.
    const bool nearly_done = !OVERLAPS || (SLABS - end) * N <= 768;
    if (has_place && fetched == SLABS && nearly_done) task.yield_place(), has_place = false;
    if (slab < SPAN_SLABS || end % SPAN_SLABS) continue;
    UNROLL for (int i = 0; i < N / 4; ++i) {
      acc.r[i] = add2(acc.r[i], run.r[i]);
      // Zero, as gridDim.z is 1. It keeps ptxas from putting the sum off, and from holding every span in registers.
      run.r[i] = acc.r[i] & (gridDim.z - 1);
    }
  }
}

template <int K, int SPAN = K, class Task, int N, class SetStart = Nothing>
DEVICE void multiply_tile(const Task& task, Halves<N>& acc, const uint4* tile, SetStart set_start = {}) {
  constexpr Start START = std::is_same_v<SetStart, Nothing> ? FROM_ZERO : FROM_ACCUMULATOR;
  if constexpr (Task::TAKES_HINTS) {
    set_start();
    const Halves<N> start = acc;
    task.with_input(acc, [&] {
      if (START == FROM_ACCUMULATOR) acc = start;
      stream_tile<K, SPAN, START>(task, acc, tile);
    });
  } else {
    task.await_place();
    task.await_weights();
    stream_tile<K, SPAN, START>(task, acc, tile, set_start);
  }
}
#else
// A short loop, since a block runs it only a few times and has to fetch its instructions first.
template <int K, int SPAN = K, class Task, int N, class SetStart = Nothing>
DEVICE void multiply_tile(const Task& task, Halves<N>& acc, const uint4* tile, SetStart set_start = {}) {
  constexpr int SLABS = K / 32, AHEAD = SLABS == 1 || N > 96 ? 1 : 2;
  Codes a[AHEAD];
  load_slabs(a, tile);
  task.await_weights();
  acc = {};
  set_start();
  // Adding to -0 changes nothing.
  Halves<N> spans;
  UNROLL for (u32& r : spans.r) r = both(0x8000);
#pragma unroll 1
  for (int first = 0; first < SLABS; first += AHEAD) {
    UNROLL for (int i = 0; i < AHEAD; ++i) {
      task.stage.template multiply<1>(acc, a + i, (first + i) * 32 * N, FROM_ACCUMULATOR);
      if (first + AHEAD < SLABS) a[i] = load_slab(tile, first + AHEAD + i);
    }
    if (SPAN < K && (first + AHEAD) % (SPAN / 32) == 0) {
      UNROLL for (int i = 0; i < N / 4; ++i) spans.r[i] = add2(spans.r[i], acc.r[i]);
      acc = {};
    }
  }
  if (SPAN < K) acc = spans;
}
#endif

// 128 hidden channels of an expert, whose `expand` and then `contract` are at the origin of `weights`.
template <int SLABS, class Shared, int N>
DEVICE void expert(const Shared& weights, Halves<N>& acc, Codes* x, Start start, bool may_overflow) {
  Halves<128> hidden;
  weights.template multiply<SLABS>(hidden, x, 0);
  Codes h[4];
  activate(hidden, h, may_overflow);
  weights.template multiply<4>(acc, h, 128 * 32 * SLABS, start);
}
