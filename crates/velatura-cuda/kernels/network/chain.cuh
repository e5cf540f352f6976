// On Hopper, the calls of several branch or global blocks in one launch, with one block on each multiprocessor.
//
// A block does its tasks in order, and fetches their weights ahead. Nothing waits for a whole step to end: each tile
// has a counter of the columns that have written it, and a warp waits only for the tile that it is about to read. That
// also puts every write after the reads that it would spoil. A wait is always for an earlier step, and the launch is
// cooperative, so whatever is awaited is running.
#pragma once
#include <algorithm>

#include "buffers.cuh"
#include "linear.cuh"
#include "steps.cuh"

// Adds to a counter, after all that the warp has written.
DEVICE void count_warp(Counter& counter, u32 unit = 1) {
  __syncwarp();
  asm volatile("{.reg .pred p; elect.sync _|p, -1; @p red.release.gpu.global.add.u32 [%0], %1;}"
               :
               : "l"(&counter), "r"(unit)
               : "memory");
}

// By one thread. Fetches half of a packed column of 64 outputs, with that half of the vector that may follow it.
DEVICE void copy_half_column(u32 address, const Step& step, u32 column, u32 arrival) {
  // A row is 16 inputs of 32 outputs.
  constexpr u32 ROW_BYTES = 512, VECTOR_BYTES = 64, ROWS_UNROLLED = 8;
  const u32 rows = step.weight_bytes / (2 * ROW_BYTES), half = column % 2;
  const bool has_vector = step.weight_bytes % ROW_BYTES;
  const uint4* packed = step.args.weights + column / 2 * (step.weight_bytes / 16);
  publish_shared();
  announce_bytes(rows * ROW_BYTES + has_vector * VECTOR_BYTES, arrival);
#pragma unroll 1
  for (u32 row = 0; row < rows; row += ROWS_UNROLLED, address += ROWS_UNROLLED * ROW_BYTES) {
    const uint4* source = packed + (2 * row + half) * (ROW_BYTES / 16);
    UNROLL for (u32 i = 0; i < ROWS_UNROLLED; ++i)
      copy_announced(address + i * ROW_BYTES, source + 2 * i * (ROW_BYTES / 16), ROW_BYTES, arrival);
  }
  const uint4* vector = packed + (2 * rows * ROW_BYTES + half * VECTOR_BYTES) / 16;
  if (has_vector) copy_announced(address, vector, VECTOR_BYTES, arrival);
}

// A task as part of a step. `OnlyTask` is its counterpart.
template <class Shared, u32 EXCHANGE, u32 GROUPS>
struct ChainedTask {
  static constexpr int REGISTERS = registers_for(GROUPS);
  static constexpr u32 SERVERS = 0;
  static constexpr bool TAKES_HINTS = false;

  // A tile's counter.
  struct Signal {
    Counter& counter;
    bool is_awaited;

    // Says that the warp has written its share of the tile.
    DEVICE void finish() const {
      if (is_awaited) count_warp(counter);
    }
  };

  const Args& args;
  const Shared stage;
  const Share share;
  const Step& step;
  Counters& counters;
  BufferState& buffer;
  // The number of this warpgroup's next turn among the task's.
  mutable u32 turn = share.rank;

  DEVICE u32 exchange() const { return EXCHANGE - stage.origin; }
  DEVICE void await_weights() const {}
  DEVICE Signal signal(u32 tile) const { return {counters.tiles[tile], step.is_awaited != 0}; }
  DEVICE void await_tile(const Signal& tile) const {
    if (step.tile_count) await_count(tile.counter, step.tile_count);
  }
  DEVICE void await_head(u32 head) const { await_count(counters.heads[head], step.head_count); }
  DEVICE void finish_head(u32 head) const { count_warp(counters.heads[head]); }

  // Turns that share the tensor cores evenly all end together, and leave them idle while their tiles are handed on.
  // A few at a time, the first tiles are in the next step before the last are done with this one.
  DEVICE void await_place() const {
    if (step.places && turn >= step.places)
      while (uniform(lane() ? 0 : atomicOr(&buffer.multiplied, 0)) < 128 * (turn - step.places + 1)) __nanosleep(20);
    turn += share.groups;
  }
  DEVICE void yield_place() const {
    asm volatile("red.shared.add.u32 [%0], 1;" ::"r"(u32(__cvta_generic_to_shared(&buffer.multiplied))) : "memory");
  }
};

// `Blocks` has the kernels of one kind of block, and the sizes of the buffers that its steps take in turn. GROUPS
// warpgroups perform them.
template <class Blocks, template <class, u32, u32> class AnyTask = ChainedTask, u32 GROUPS = SPLIT_GROUPS>
struct Chain {
  static constexpr u32 BUFFERS = Blocks::BUFFERS, EXCHANGE = Blocks::origin(BUFFERS);
  static constexpr u32 STATES = EXCHANGE + (Blocks::HAS_EXCHANGE ? GROUPS * EXCHANGE_BYTES : 0);
  using Shared = Stage<STATES + BUFFERS * sizeof(BufferState)>;
  using Weights = Buffers<Shared, STATES, BUFFERS, GROUPS>;
  using Task = AnyTask<Shared, EXCHANGE, GROUPS>;

  static constexpr Shape shape(u32 weight_bytes, u32 outputs, u32 cuts) {
    return {weight_bytes, Shared::TOTAL, GROUPS, Task::REGISTERS, outputs, STARTS_EARLY, cuts, Task::SERVERS};
  }
  static constexpr Shape SHAPE = shape(0, 0, 1);
  template <class Kernel, u32 CUTS = 1>
  static constexpr Shape STEP_SHAPE = shape(Kernel::WEIGHT_BYTES, Kernel::OUTPUTS, CUTS);

  // One warp fetches the weights of the next task that takes this buffer.
  static DEVICE void refill(Cursor cursor, u32 buffer) {
    while (cursor.more() && cursor.index % BUFFERS != buffer) cursor.advance();
    if (!cursor.more() || !elected()) return;
    const Step& step = cursor.step();
    const u32 address = Shared{}.address(Blocks::origin(buffer)), arrival = Weights::arrival(buffer);
    atomicExch(&Weights::state(buffer).multiplied, 0);
    if (Blocks::HAS_CUTS && step.cuts == 2) copy_half_column(address, step, cursor.column(), arrival);
    else copy_bulk(address, step.args.weights + cursor.column() * step.weight_bytes / 16, step.weight_bytes, arrival);
  }

  // Performs this warpgroup's share of every task. After each it calls `leave(next task, buffer, parity)`.
  template <class Leave>
  static DEVICE void work(const ChainArgs& chain, Cursor cursor, u32 group, u32 own_quarter, Leave leave) {
    await_previous_kernel();
    // A bit for each buffer, which turns over with each use.
    u32 parities = 0;
    while (cursor.more()) {
      const Step& step = cursor.step();
      const u32 buffer = cursor.index % BUFFERS, parity = parities >> buffer & 1, rotated = group + step.rotation;
      const u32 rank = rotated < GROUPS ? rotated : rotated - GROUPS;
      const Share share = {cursor.column(), step.columns, cursor.row(), step.rows.value,
                           rank, GROUPS, group, own_quarter};
      if (cursor.index + 1 == u32(chain.length)) prefetch_next_weights(step.args, cursor.task);
      await_barrier(Weights::arrival(buffer), parity);
      const ChainedTask<Shared, EXCHANGE, GROUPS> task = {step.args, {Blocks::origin(buffer)}, share,
                                                          step,      *chain.counters,          Weights::state(buffer)};
      Blocks::perform(step.role, Task{task});
      cursor.advance();
      parities ^= 1 << buffer;
      leave(cursor, buffer, parity);
    }
  }

  static DEVICE void run(const ChainArgs& chain) {
    const Cursor cursor(chain);
    const u32 group = warpgroup(), own_quarter = uniform(quarter());
    Shared{}.write_zeros();
    Weights::open();
    static_assert(BUFFERS <= GROUPS);
    if (group < BUFFERS && own_quarter == 0) refill(cursor, group);
    work(chain, cursor, group, own_quarter, [](const Cursor& next, u32 buffer, u32 parity) {
      if (Weights::leaves_last(buffer, parity)) refill(next, buffer);
    });
  }
};

// A branch block's four steps each have a buffer of their own.
struct BranchBlocks {
  using Skip = SkipKernel<512, 64>;
  using Heads = WindowHeadKernel<512>;
  static constexpr u32 BUFFERS = 4;
  static constexpr bool HAS_EXCHANGE = true, HAS_CUTS = false;

  static __host__ __device__ constexpr u32 origin(u32 buffer) {
    return (buffer > 0 ? BranchKernel::WEIGHT_BYTES : 0) + buffer / 2 * Skip::WEIGHT_BYTES +
           (buffer > 2 ? Heads::WEIGHT_BYTES : 0);
  }

  template <class Task>
  static DEVICE void perform(Role role, const Task& task) {
    if (role == FEED) BranchKernel::perform(task);
    else if (role == SKIP) Skip::perform(task);
    else Heads::perform(task);
  }
};

// A global block's five steps, with N outputs to a column. Narrow columns leave room for a buffer for each step. Wide
// ones take two in turn.
template <int N, class AttentionKernel>
struct GlobalBlocks {
  using Expand = GlobalExpandKernel<N>;
  using Contract = GlobalContractKernel<N>;
  using Attention = AttentionKernel;
  using Skip = SkipKernel<GLOBAL_CHANNELS, N, 256>;
  static constexpr bool HAS_EXCHANGE = false, HAS_CUTS = N < 64;
  static constexpr u32 BUFFERS = HAS_CUTS ? 5 : 2;

  // Of the three steps that are one product, in whole lines.
  static constexpr u32 PRODUCT_BYTES =
      (std::max({Expand::WEIGHT_BYTES, Contract::WEIGHT_BYTES, Skip::WEIGHT_BYTES}) + 127) / 128 * 128;
  static constexpr u32 QKV_BYTES = GlobalQkvKernel::WEIGHT_BYTES, KEYS_BYTES = Attention::SCRATCH_BYTES;
  static constexpr u32 MOST_BYTES = std::max({PRODUCT_BYTES, QKV_BYTES, KEYS_BYTES});

  static __host__ __device__ constexpr u32 origin(u32 buffer) {
    if (!HAS_CUTS) return buffer * MOST_BYTES;
    // The third step is qkv, and the fourth is attention.
    return buffer * PRODUCT_BYTES + (buffer > 2 ? QKV_BYTES - PRODUCT_BYTES : 0) -
           (buffer > 3 ? PRODUCT_BYTES - KEYS_BYTES : 0);
  }

  template <class Task>
  static DEVICE void perform(Role role, const Task& task) {
    if (role == FEED) Expand::perform(task);
    else if (role == CONTRACT) Contract::perform(task);
    else if (role == QKV) GlobalQkvKernel::perform(task);
    else if (role == ATTENTION) Attention::perform(task);
    else Skip::perform(task);
  }
};
