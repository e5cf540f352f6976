// What a chain is launched with, and how its blocks find their tasks and wait for each other.
#pragma once
#include "global_block.cuh"

// What a step does. src/network/program.rs mirrors it, and src/network/chain.rs what a launch is given.
enum Role : u32 { FEED, SKIP, HEADS, CONTRACT, QKV, ATTENTION, BLOCK };

// What only the steps of hints.cuh need.
struct Hints {
  // The output of the step after next, or null. Each of a tile's `writers` blanks `vectors` of 16 bytes of it.
  uint4* to_blank;
  u32 writers, vectors;
  // What a writer adds to a tile's counter, and what all earlier steps but the last leave there.
  u32 unit, older_count;
  // The hints that the earlier steps give for each tile, or zero if the input was not blanked.
  u32 count, unused;
};

struct Step {
  Args args;
  // The grid of its tasks. `columns` is even.
  u32 columns;
  Divisor rows;
  // Of each packed column, which `cuts` columns of the grid share.
  u32 weight_bytes, cuts;
  // What the earlier steps leave in each tile's counter, and in each head's.
  u32 tile_count, head_count;
  // Added to a warpgroup's rank, so that those with the least to do in the step before come first in this one.
  u32 rotation;
  Role role;
  // How many of a task's turns may multiply at once, or zero for any number.
  u32 places;
  // Whether a later step waits for this one.
  u32 is_awaited, unused;
  Hints hints;
};

// All zero at the start of a launch.
struct Counters {
  Counter tickets, heads[GLOBAL_HEADS], tiles[1];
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
template <class Look>
DEVICE void await(Look is_over) {
  // Seconds. Only a fault can make a wait last that long, and a trap is better than a hang.
  constexpr u32 MOST_LOOKS = 1 << 24;
#pragma unroll 1
  for (u32 looks = 0; !__all_sync(WARP, is_over()); ++looks)
    if (looks == MOST_LOOKS) __trap();
}

DEVICE u32 acquire(const Counter& counter) {
  u32 found;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(found) : "l"(&counter) : "memory");
  return found;
}

DEVICE void await_count(const Counter& counter, u32 count) {
  await([&] { return acquire(counter) >= count; });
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
