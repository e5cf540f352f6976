// On Hopper, a chain's buffers for weights. Unless the chain has a warp that serves it, the last warp to leave one fills
// it again, so the others need not wait.
#pragma once
#include <cstddef>

#include "barriers.cuh"

// The state of a buffer, in shared memory.
struct alignas(16) BufferState {
  // The mbarrier of the weights' arrival.
  u64 arrival;
  // Warps that are done with them, and turns of threads that have given up their place.
  u32 left, multiplied;
  // The mbarrier at which every thread says that it is done with them.
  u64 departure;
};

// COUNT buffers, whose states are at the offset STATES. Every warp of GROUPS awaits and leaves every use of each.
template <class Shared, u32 STATES, u32 COUNT, u32 GROUPS>
struct Buffers {
  static DEVICE BufferState& state(u32 buffer) { return reinterpret_cast<BufferState*>(Shared{}.at(STATES))[buffer]; }
  static DEVICE u32 arrival(u32 buffer) { return Shared{}.address(STATES + buffer * sizeof(BufferState)); }
  static DEVICE u32 departure(u32 buffer) { return arrival(buffer) + offsetof(BufferState, departure); }

  // By the whole thread block.
  static DEVICE void open() {
    static_assert(COUNT <= 4 * GROUPS);
    UNROLL for (u32 buffer = 0; buffer < COUNT; ++buffer) {
      if (threadIdx.x != 32 * buffer) continue;
      state(buffer).left = 0;
      open_barrier(arrival(buffer), 1);
      open_barrier(departure(buffer), 128 * GROUPS);
    }
    publish_shared();
    __syncthreads();
  }

  // Whether this warp is the last to be done with a buffer. A count picks the warp, and the mbarrier orders the reads.
  static DEVICE bool leaves_last(u32 buffer, u32 parity) {
    arrive(departure(buffer));
    __syncwarp();
    const bool last = uniform(lane() ? 0 : atomicInc(&state(buffer).left, 4 * GROUPS - 1)) == 4 * GROUPS - 1;
    if (last) await_barrier(departure(buffer), parity);
    return last;
  }
};
