// A block's shared memory, and the one multiply primitive that every kernel is written over.
//
// Weights stay in shared memory for the life of a block, and tokens pass through registers. A matrix is a run of
// slabs of 32 inputs, each [2 groups of 16 inputs][output][16 bytes].
#pragma once
#include <type_traits>

#include "mma.cuh"
#include "weights.cuh"
#if WGMMA
#include "wgmma.cuh"
#endif

extern __shared__ __align__(128) uint4 SHARED[];

// Tells the compiler that every lane has the same value.
DEVICE u32 uniform(u32 value) { return __shfl_sync(WARP, value, 0); }

// Hides where a lane's value came from. The compiler then keeps it, where it would work it out again in every turn.
DEVICE u32 kept(u32 value) { return __shfl_sync(WARP, value, lane()); }

// A warpgroup is 4 warps, which hold 64 tokens between them.
DEVICE u32 warpgroup() { return uniform(threadIdx.x / 128); }
DEVICE u32 warpgroups() { return blockDim.x / 128; }
DEVICE u32 quarter() { return threadIdx.x / 32 % 4; }
DEVICE void warpgroup_barrier(u32 group) { asm volatile("bar.sync %0, 128;" ::"r"(group + 1) : "memory"); }

enum Start { FROM_ZERO, FROM_ACCUMULATOR };
struct Nothing {
  DEVICE void operator()() const {}
};

// BYTES of shared memory, addressed by byte offset.
template <u32 BYTES>
struct Stage {
  // Exactness on Hopper: each wgmma sees 16 real inputs, and reads the other 16 from zeros before or after the weights.
  static constexpr u32 ZEROS = ROUTE == ROUTE_WGMMA_EXACT ? 128 * 16 : 0;
  static constexpr u32 TOTAL = BYTES + 2 * ZEROS + ARRIVAL_BYTES;

  // Where offsets count from.
  u32 origin = 0;

  // The same memory, with offsets that count from this one.
  DEVICE Stage from(u32 offset) const { return {origin + offset}; }

  // For the stage whose origin is zero.
  DEVICE void write_zeros() const {
    if (ZEROS && threadIdx.x < 128) SHARED[threadIdx.x] = *at(BYTES + 16 * threadIdx.x) = {};
  }

  DEVICE uint4* at(u32 offset) const { return SHARED + (ZEROS + origin + offset) / 16; }
  DEVICE u32 address(u32 offset) const { return u32(__cvta_generic_to_shared(SHARED)) + ZEROS + origin + offset; }

  // Starts to fetch the weights of this block's column of the grid, and waits for the activations. The weights come as
  // EARLY pieces of `early_bytes` and then the rest, each with its own `await_weights`. Every thread awaits the last.
  template <int EARLY = 0>
  DEVICE void load_weights(const Args& args, u32 bytes, u32 early_bytes = 0) const {
    const auto open = [&] {
      UNROLL for (int piece = 0; piece <= EARLY; ++piece) open_barrier(arrival(piece), fetchers());
    };
    const auto fetch = [&] {
      UNROLL for (int piece = 0; piece <= EARLY; ++piece) {
        const u32 first = piece * early_bytes, length = piece < EARLY ? early_bytes : bytes - first;
        fetch_piece(address(first), args.weights + (blockIdx.x * bytes + first) / 16, length, arrival(piece));
      }
    };
#if WGMMA
    // A block that starts late holds up the whole launch, so the weights set out first, and few warps wait for a fence.
    if (threadIdx.x == 0) {
      open();
      publish_shared();
      fetch();
    }
    write_zeros();
    if (ZEROS && threadIdx.x < 128) publish_shared();
    __syncthreads();
#else
    if (threadIdx.x == 0) open();
    __syncthreads();
    fetch();
#endif
    await_previous_kernel();
    prefetch_next_weights(args, blockIdx.y * gridDim.x + blockIdx.x);
  }

  DEVICE u32 arrival(int piece) const { return address(BYTES + ZEROS + 8 * piece); }
  DEVICE void await_weights(int piece) const { await_barrier(arrival(piece)); }

  // Starts folding SLABS slabs of `a` into `acc`, by the whole warpgroup. Neither may be touched before `finish`.
  template <int SLABS, int N>
  DEVICE void begin(Halves<N>& acc, Codes* a, u32 matrix, Start start) const {
#if WGMMA
    UNROLL for (int slab = 0; slab < SLABS; ++slab) settle(a[slab]);
    if (start == FROM_ACCUMULATOR) settle(acc);
    wgmma_fence();
    const int first = (ZEROS + matrix) / 16, moved = origin / 16;
    const u32 shared = u32(__cvta_generic_to_shared(SHARED));
    // The zeros stay where they are, wherever the origin is.
    const u64 base = descriptor_base(shared, descriptor(moved, ZEROS ? -moved : 0));
    const u64 upper = descriptor_base(shared, descriptor(0, moved));
    UNROLL for (int slab = 0; slab < SLABS; ++slab) {
      const int on = slab * 2 * N;
      const bool accumulate = slab > 0 || start == FROM_ACCUMULATOR;
      if (ROUTE == ROUTE_WGMMA_EXACT) {
        wgmma(acc, a[slab], base + descriptor(first, -first) + descriptor(on, (ZEROS + BYTES) / 16 - on), accumulate);
        wgmma(acc, a[slab], upper + descriptor(0, first) + descriptor(0, on + N), true);
      } else {
        wgmma(acc, a[slab], base + descriptor(first, 0) + descriptor(on, N), accumulate);
      }
    }
    wgmma_commit();
#else
    if (start == FROM_ZERO) acc = {};
    const u32 row = address(matrix) + 16 * (lane() / 8 % 2 * N + lane() / 16 * 8 + lane() % 8);
    UNROLL for (int slab = 0; slab < SLABS; ++slab) UNROLL for (int j = 0; j < N / 8; j += 2) {
      const uint4 b = load_matrices(row + slab * 32 * N + 128 * j);
      mma_codes(acc.r + 2 * j, a[slab], b.x, b.y);
      mma_codes(acc.r + 2 * j + 2, a[slab], b.z, b.w);
    }
#endif
  }

  // Waits for every product that has begun, but for the LATER last ones; name each one's accumulator.
  template <int LATER = 0, int... N>
  DEVICE void finish(Halves<N>&... accumulators) const {
#if WGMMA
    wgmma_wait<LATER>();
    (settle(accumulators), ...);
#endif
  }

  template <int SLABS, int N>
  DEVICE void multiply(Halves<N>& acc, Codes* a, u32 matrix, Start start = FROM_ZERO) const {
    begin<SLABS>(acc, a, matrix, start);
    finish(acc);
  }
};
