// A chain for a small level. There a warp that stops to fetch weights holds up every step after it, so three warpgroups
// perform the tasks, with hints, and a warp of a fourth fills their buffers.
#pragma once
#include "hints.cuh"

template <class Blocks>
struct SmallChain : Chain<Blocks, HintedTask, 3> {
  using Base = Chain<Blocks, HintedTask, 3>;
  using Weights = typename Base::Weights;
  static constexpr u32 GROUPS = Base::SHAPE.warpgroups;

  // By one warp. Fills each task's buffer as soon as the task before it there has been left.
  static DEVICE void serve(Cursor cursor) {
    // A bit for each buffer. A new mbarrier lets a wait for parity 1 pass.
    u32 parities = ~0u;
    for (; cursor.more(); cursor.advance()) {
      const u32 buffer = cursor.index % Base::BUFFERS;
      await_barrier(Weights::departure(buffer), parities >> buffer & 1);
      parities ^= 1 << buffer;
      Base::refill(cursor, buffer);
      __syncwarp();
    }
  }

  static DEVICE void run(const ChainArgs& chain) {
    const Cursor cursor(chain);
    const u32 group = warpgroup(), own_quarter = uniform(quarter());
    typename Base::Shared{}.write_zeros();
    Weights::open();
    const auto leave = [](const Cursor&, u32 buffer, u32) { arrive(Weights::departure(buffer)); };
    if (group < GROUPS) Base::work(chain, cursor, group, own_quarter, leave);
    else if (own_quarter == 0) serve(cursor);
  }
};
