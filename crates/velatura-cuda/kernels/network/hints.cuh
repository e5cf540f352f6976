// Chains for small levels, whose time goes to handing tiles on. Here a reader does not wait for the writers' fences.
//
// A tensor is blanked with NaN codes two steps before it is written. A writer gives a hint straight after its stores,
// with no fence, and counts the tile as in chain.cuh afterwards. A reader waits for the counts of all steps but the
// last, which makes the blanks visible, and then for the hints. No writer makes a NaN code, and a product that has read
// one is NaN. So a hint that has overtaken its data shows, and the reader repeats the product once the tile is counted.
#pragma once
#include "chain.cuh"

DEVICE u32 peek(const Counter& counter) {
  u32 found;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(found) : "l"(&counter) : "memory");
  return found;
}

// Adds one, maybe before what the warp has written can be seen.
DEVICE void give_hint(Counter& counter) {
  __syncwarp();
  asm volatile("{.reg .pred p; elect.sync _|p, -1; @p red.relaxed.gpu.global.add.u32 [%0], 1;}" ::"l"(&counter)
               : "memory");
}

// A step may count a tile before the one before it has, so the steps take the halves of a counter in turn.
DEVICE void await_halves(const Counter& counter, u32 counts) {
  await([&] { return (((acquire(counter) | both(0x8000)) - counts) & both(0x8000)) == both(0x8000); });
}

// Whether `condition` holds in any thread of the warpgroup.
DEVICE bool any_in_warpgroup(u32 group, bool condition) {
  u32 any;
  asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; bar.red.or.pred p, %2, 128, p; selp.u32 %0, 1, 0, p;}"
               : "=r"(any)
               : "r"(u32(condition)), "r"(group + 1)
               : "memory");
  return __any_sync(WARP, any);
}

// A `ChainedTask` that gives hints and takes them.
template <class Shared, u32 EXCHANGE, u32 GROUPS>
struct HintedTask : ChainedTask<Shared, EXCHANGE, GROUPS> {
  // Each tile's counter is followed by that of its hints.
  static constexpr int TILE_COUNTERS = 2;
  static constexpr u32 SERVERS = 1;
  static constexpr int REGISTERS = registers_for(GROUPS + SERVERS);
  static constexpr bool TAKES_HINTS = true;

  struct Signal {
    const HintedTask& task;
    Counter* counters;
    // This thread's first 16 bytes to blank.
    uint4* to_blank;

    // Says that the warp has written its share of the tile. It may also blank some slabs that it has read.
    DEVICE void finish(uint4* read = nullptr, int slabs = 0) const {
      const Step& step = task.step;
      if (!step.is_awaited) return;
      give_hint(counters[1]);
      UNROLL for (int slab = 0; slab < slabs; ++slab) blank_slab(read, slab);
      // A hidden tile has four times the slabs of the others.
      UNROLL for (int slab = 0; slab < 4; ++slab)
        if (32 * slab + lane() < step.hints.vectors) blank_slab(to_blank, slab);
      count_warp(counters[0], step.hints.unit);
    }
  };

  // The counters of the tile that this warp is about to read, if any, and whether it has seen all of its hints.
  mutable const Counter* input = nullptr;
  mutable bool is_hinted = false;

  DEVICE bool has_hints() const { return this->step.hints.count; }

  DEVICE Signal signal(u32 tile) const {
    const Hints& of_step = this->step.hints;
    const u32 writer = tile * of_step.writers + (this->share.column & (of_step.writers - 1));
    return {*this, this->counters.tiles + TILE_COUNTERS * tile, of_step.to_blank + (writer * of_step.vectors + lane())};
  }

  // Only for the tile's earlier tensors, such as the skip connection.
  DEVICE void await_tile(const Signal& tile) const {
    // The first step has nothing to wait for.
    if (this->step.tile_count == 0) return;
    input = tile.counters;
    const u32 hints = peek(input[1]);
    await_halves(input[0], this->step.hints.older_count);
    is_hinted = __all_sync(WARP, hints >= this->step.hints.count);
  }

  DEVICE void await_hints() const {
    if (!is_hinted) await([&] { return peek(input[1]) >= this->step.hints.count; });
  }

  // Calls `multiply`, which reads the tile into `acc`, until it has met no blank.
  template <int N, class Multiply>
  DEVICE void with_input(const Halves<N>& acc, Multiply multiply) const {
    const u32 own_turn = this->turn;
#pragma unroll 1
    for (bool is_sure = !has_hints();; is_sure = true) {
      if (input && is_sure) await_halves(input[0], this->step.tile_count);
      else if (input) await_hints();
      this->turn = own_turn;
      this->await_place();
      multiply();
      // A blank makes the whole of its token NaN. So may spans that overflow, which only costs the second product.
      if (is_sure || !any_in_warpgroup(this->share.group, neither_nan2(acc.r[0], acc.r[1]) != WARP)) break;
    }
    input = nullptr;
  }

  // Loads slabs that were blanked, once they have all been written.
  template <int SLABS>
  static DEVICE void await_slabs(Codes* slabs, const uint4* tile) {
    await([&] {
      asm volatile("" ::: "memory");
      UNROLL for (int i = 0; i < SLABS; ++i) slabs[i] = load_slab(tile, i);
      return !has_blank<SLABS>(slabs);
    });
  }
};
