// On Hopper, the calls of several branch or global blocks in one launch, with one block on each multiprocessor.
//
// A block does its tasks in order, and fetches their weights ahead. Nothing waits for a whole step to end: each tile
// has a counter of the columns that have written it, and a warp waits only for the tile that it is about to read. That
// also puts every write after the reads that it would spoil. A wait is always for an earlier step, and the launch is
// cooperative, so whatever is awaited is running.
#pragma once
#include <algorithm>
#include <cstddef>

#include "barriers.cuh"
#include "global_block.cuh"
#include "linear.cuh"

// What a step does. src/network/program.rs mirrors it, and src/network/chain.rs what a launch is given.
enum Role : u32 { FEED, SKIP, HEADS, CONTRACT, QKV, ATTENTION, BLOCK };

struct Step {
  Args args;
  // The grid of its tasks. `columns` is even.
  u32 columns;
  Divisor rows;
  // Of each task.
  u32 weight_bytes;
  // What the earlier steps leave in each tile's counter, and in each head's.
  u32 tile_count, head_count;
  // Added to a warpgroup's rank, so that those with the least to do in the step before come first in this one.
  u32 rotation;
  Role role;
  // How many of a task's turns may multiply at once, or zero for any number.
  u32 places;
  // Whether a later step waits for this one.
  u32 is_awaited;
};

// Has a line of the cache to itself, since many warps watch it.
struct alignas(128) Counter {
  u32 count;
};

// All zero between launches.
struct Counters {
  Counter ended, heads[GLOBAL_HEADS], tiles[1];
};

struct ChainArgs {
  Counters* counters;
  u64 length;
  // Of the launch.
  Divisor blocks;
  Step steps[40];
};

// Every branch of a wait depends on a vote. The compiler then knows that the warp stays together, and keeps the
// products' descriptors in uniform registers.
DEVICE void await_count(const Counter& counter, u32 count) {
  // Seconds. Only a fault can make a wait last that long, and a trap is better than a hang.
  constexpr u32 MOST_LOOKS = 1 << 24;
#pragma unroll 1
  for (u32 looks = 0;; ++looks) {
    u32 found;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(found) : "l"(&counter) : "memory");
    if (__all_sync(WARP, found >= count)) return;
    if (looks == MOST_LOOKS) __trap();
  }
}

// Adds one, after all that the warp has written.
DEVICE void count_warp(Counter& counter) {
  __syncwarp();
  asm volatile("{.reg .pred p; elect.sync _|p, -1; @p red.release.gpu.global.add.u32 [%0], 1;}" ::"l"(&counter)
               : "memory");
}

// The last block to end puts the counters back to zero.
DEVICE void clear_if_last(const ChainArgs& chain) {
  Counters& counters = *chain.counters;
  const u32 tiles = chain.steps[0].args.level.tiles();
  __syncthreads();
  if (!__syncthreads_or(threadIdx.x == 0 && arrives_last(&counters.ended.count, gridDim.x))) return;
  if (threadIdx.x < GLOBAL_HEADS) counters.heads[threadIdx.x].count = 0;
  for (u32 tile = threadIdx.x; tile < tiles; tile += blockDim.x) counters.tiles[tile].count = 0;
}

// Walks a block's tasks.
class Cursor {
  const ChainArgs& chain;

  DEVICE u32 tasks() const { return step().columns * step().rows.value; }

  // Fewer tasks than blocks are spread evenly, since neighbouring blocks share their way to the cache.
  DEVICE u32 first_task() const {
    if (!more()) return 0;
    const u32 spread = min(tasks(), gridDim.x);
    const Point place = chain.blocks.divide(blockIdx.x * spread);
    return place.x + spread >= gridDim.x ? place.y : tasks();
  }

  DEVICE void skip_done_steps() {
    while (more() && task >= tasks()) ++index, task = first_task();
  }

 public:
  u32 index = 0, task = first_task();

  DEVICE Cursor(const ChainArgs& chain) : chain(chain) { skip_done_steps(); }
  DEVICE bool more() const { return index < u32(chain.length); }
  DEVICE const Step& step() const { return chain.steps[index]; }
  // Blocks with close numbers lie close together, and the cache serves them at once when they read the same line. Two
  // columns at a time go down the rows, so that neighbours share both weights and tiles.
  DEVICE u32 column() const { return step().rows.divide(task / 2).y * 2 + task % 2; }
  DEVICE u32 row() const { return step().rows.divide(task / 2).x; }
  DEVICE void advance() { task += gridDim.x, skip_done_steps(); }
};

// The state of a buffer for weights, in shared memory.
struct alignas(16) BufferState {
  // The mbarrier of their arrival.
  u64 arrival;
  // Warps that are done with them, and turns of threads that have given up their place.
  u32 left, multiplied;
  // The mbarrier at which every thread says that it is done with them.
  u64 departure;
};
constexpr u32 DEPARTURE = offsetof(BufferState, departure);

// A task as part of a step. `OnlyTask` is its counterpart.
template <class Shared, u32 EXCHANGE>
struct ChainedTask {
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
  DEVICE void await_tile(const Signal& tile) const { await_count(tile.counter, step.tile_count); }
  DEVICE void await_head() const { await_count(counters.heads[share.column], step.head_count); }
  DEVICE void finish_head() const { count_warp(counters.heads[share.column]); }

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

// `Blocks` has the kernels of one kind of block, and the sizes of the buffers that its steps take in turn.
template <class Blocks>
struct Chain {
  static constexpr u32 GROUPS = SPLIT_GROUPS, BUFFERS = Blocks::BUFFERS;
  static constexpr u32 EXCHANGE = Blocks::origin(BUFFERS), STATES = EXCHANGE + Blocks::SCRATCH_BYTES;
  using Shared = Stage<STATES + BUFFERS * sizeof(BufferState)>;
  static constexpr Shape SHAPE = {0, Shared::TOTAL, GROUPS, registers_for(GROUPS), 0, false};

  template <class Kernel>
  static constexpr Shape STEP_SHAPE = {Kernel::WEIGHT_BYTES, Shared::TOTAL, GROUPS,
                                       SHAPE.registers, Kernel::OUTPUTS, false};

  static DEVICE BufferState& state(u32 buffer) { return reinterpret_cast<BufferState*>(Shared{}.at(STATES))[buffer]; }
  static DEVICE u32 arrival(u32 buffer) { return Shared{}.address(STATES + buffer * sizeof(BufferState)); }

  // One warp fetches the weights of the next task that takes this buffer.
  static DEVICE void refill(Cursor cursor, u32 buffer) {
    while (cursor.more() && cursor.index % BUFFERS != buffer) cursor.advance();
    if (!cursor.more() || !elected()) return;
    const Step& step = cursor.step();
    const uint4* weights = step.args.weights + cursor.column() * step.weight_bytes / 16;
    atomicExch(&state(buffer).multiplied, 0);
    copy_bulk(Shared{}.address(Blocks::origin(buffer)), weights, step.weight_bytes, arrival(buffer));
  }

  // Whether this warp is the last to be done with a buffer. The count picks the warp, and the mbarrier orders the reads.
  static DEVICE bool leaves_last(u32 buffer, u32 parity) {
    arrive(arrival(buffer) + DEPARTURE);
    __syncwarp();
    const bool last = uniform(lane() ? 0 : atomicInc(&state(buffer).left, 4 * GROUPS - 1)) == 4 * GROUPS - 1;
    if (last) await_barrier(arrival(buffer) + DEPARTURE, parity);
    return last;
  }

  static DEVICE void run(const ChainArgs& chain) {
    Cursor cursor(chain);
    const u32 group = warpgroup(), own_quarter = uniform(quarter());
    Shared{}.write_zeros();
    UNROLL for (u32 buffer = 0; buffer < BUFFERS; ++buffer) {
      if (threadIdx.x != 32 * buffer) continue;
      state(buffer).left = 0;
      open_barrier(arrival(buffer), 1);
      open_barrier(arrival(buffer) + DEPARTURE, 128 * GROUPS);
    }
    publish_shared();
    __syncthreads();
    if (group < BUFFERS && own_quarter == 0) refill(cursor, group);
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
      await_barrier(arrival(buffer), parity);
      using Task = ChainedTask<Shared, EXCHANGE>;
      Blocks::perform(step.role, Task{step.args, {Blocks::origin(buffer)}, share, step, *chain.counters, state(buffer)});
      cursor.advance();
      parities ^= 1 << buffer;
      if (leaves_last(buffer, parity)) refill(cursor, buffer);
    }
    clear_if_last(chain);
  }
};

// A branch block's four steps each have a buffer of their own.
struct BranchBlocks {
  using Skip = SkipKernel<512, 64>;
  using Heads = WindowHeadKernel<512>;
  static constexpr u32 BUFFERS = 4, SCRATCH_BYTES = Heads::SCRATCH_BYTES;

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

// There is room for only two of a global block's five.
struct GlobalBlocks {
  using Skip = SkipKernel<GLOBAL_CHANNELS, 64, 256>;
  static constexpr u32 BUFFERS = 2, SCRATCH_BYTES = 0;
  static constexpr u32 BUFFER_BYTES =
      std::max({GlobalExpandKernel::WEIGHT_BYTES, GlobalContractKernel::WEIGHT_BYTES, GlobalQkvKernel::WEIGHT_BYTES,
                GlobalAttentionKernel::SCRATCH_BYTES, Skip::WEIGHT_BYTES});

  static __host__ __device__ constexpr u32 origin(u32 buffer) { return buffer * BUFFER_BYTES; }

  template <class Task>
  static DEVICE void perform(Role role, const Task& task) {
    if (role == FEED) GlobalExpandKernel::perform(task);
    else if (role == CONTRACT) GlobalContractKernel::perform(task);
    else if (role == QKV) GlobalQkvKernel::perform(task);
    else if (role == ATTENTION) GlobalAttentionKernel::perform(task);
    else Skip::perform(task);
  }
};
