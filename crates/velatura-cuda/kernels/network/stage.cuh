// A block's shared memory, and the one multiply primitive that every kernel is written over.
//
// Weights stay in shared memory for the life of a block, and tokens pass through registers. A matrix is a run of
// slabs of 32 inputs, each [2 groups of 16 inputs][output][16 bytes].
#pragma once
#include <type_traits>

#include "mma.cuh"
#include "tensor.cuh"
#if WGMMA
#include "wgmma.cuh"
#endif

extern __shared__ __align__(128) uint4 SHARED[];

// A warpgroup is 4 warps, which hold 64 tokens between them.
DEVICE u32 warpgroup() { return __shfl_sync(WARP, threadIdx.x / 128, 0); }
DEVICE u32 warpgroups() { return blockDim.x / 128; }
DEVICE u32 quarter() { return threadIdx.x / 32 % 4; }
DEVICE void warpgroup_barrier(u32 group) { asm volatile("bar.sync %0, 128;" ::"r"(group + 1) : "memory"); }

// Lets the tensor cores see what this thread has written to shared memory, once a barrier has passed.
DEVICE void publish_shared() {
#if WGMMA
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

// A kernel may start, and fetch its weights, while the one before it still runs. It touches no activation before this.
constexpr bool STARTS_EARLY = WGMMA;
DEVICE void await_previous_kernel() {
#if WGMMA
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all of the block's groups of copies but the last PENDING.
template <int PENDING>
DEVICE void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
  publish_shared();
  __syncthreads();
}

#ifndef OPERAND_REGISTERS
#define OPERAND_REGISTERS 48
#endif

enum Start { FROM_ZERO, FROM_ACCUMULATOR };
struct NoStart {
  DEVICE void operator()() const {}
};

// BYTES of shared memory, addressed by byte offset.
template <u32 BYTES>
struct Stage {
  // Exactness on Hopper: each wgmma sees 16 real inputs, and reads the other 16 from zeros before or after the weights.
  static constexpr u32 ZEROS = ROUTE == ROUTE_WGMMA_EXACT ? 128 * 16 : 0;
  static constexpr u32 TOTAL = BYTES + 2 * ZEROS;

  DEVICE Stage() {
    for (u32 i = threadIdx.x; i < ZEROS / 16; i += blockDim.x) SHARED[i] = SHARED[(ZEROS + BYTES) / 16 + i] = {};
  }

  DEVICE uint4* at(u32 offset) const { return SHARED + (ZEROS + offset) / 16; }
  DEVICE u32 address(u32 offset) const { return u32(__cvta_generic_to_shared(SHARED)) + ZEROS + offset; }

  // Starts a copy into the stage by the whole block.
  DEVICE void copy(u32 offset, const uint4* source, u32 bytes) const {
    for (u32 i = threadIdx.x; i < bytes / 16; i += blockDim.x)
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address(offset + 16 * i)), "l"(source + i) : "memory");
  }

  // Fetches the weights of this block's column of the grid, then waits for the activations.
  DEVICE void load_weights(const Args& args, u32 bytes) const {
    copy(0, args.weights + blockIdx.x * (bytes / 16), bytes);
    commit_copies();
    await_copies<0>();
    await_previous_kernel();
  }

  // Starts folding SLABS slabs of `a` into `acc`, by the whole warpgroup. Neither may be touched before `finish`.
  template <int SLABS, int N>
  DEVICE void begin(Halves<N>& acc, Codes* a, u32 matrix, Start start) const {
#if WGMMA
    UNROLL for (int slab = 0; slab < SLABS; ++slab) UNROLL for (u32& r : a[slab].r) pin(r);
    if (start == FROM_ACCUMULATOR) UNROLL for (u32& r : acc.r) pin(r);
    wgmma_fence();
    const u32 base = u32(__cvta_generic_to_shared(SHARED)) % (1 << 18) / 16;
    UNROLL for (int slab = 0; slab < SLABS; ++slab) {
      const u32 first = ZEROS / 16 + matrix / 16 + slab * 2 * N;
      const bool accumulate = slab > 0 || start == FROM_ACCUMULATOR;
      if (ROUTE == ROUTE_WGMMA_EXACT) {
        wgmma(acc, a[slab], base + first + (((ZEROS + BYTES) / 16 - first) << 16), accumulate);
        wgmma(acc, a[slab], base + ((first + N) << 16), true);
      } else {
        wgmma(acc, a[slab], base + first + (N << 16), accumulate);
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

  // Waits for every product that has begun; name each one's accumulator.
  template <int... N>
  DEVICE void finish(Halves<N>&... accumulators) const {
#if WGMMA
    wgmma_wait();
    const auto settle = [](auto& acc) { UNROLL for (u32& r : acc.r) pin(r); };
    (settle(accumulators), ...);
#endif
  }

  template <int SLABS, int N>
  DEVICE void multiply(Halves<N>& acc, Codes* a, u32 matrix, Start start = FROM_ZERO) const {
    begin<SLABS>(acc, a, matrix, start);
    finish(acc);
  }

  // The same for K inputs that are read from `tile` as they are needed, with runs of SPAN summed apart.
  // `set_start`, if given, fills `acc` while the first inputs are on their way.
  template <int K, int SPAN = K, int N, class SetStart = NoStart>
  DEVICE void multiply_tile(Halves<N>& acc, const uint4* tile, u32 matrix, SetStart set_start = {}) const {
    constexpr Start start = std::is_same_v<SetStart, NoStart> ? FROM_ZERO : FROM_ACCUMULATOR;
    // Accumulators and inputs in flight have OPERAND_REGISTERS between them.
    constexpr int SLABS = K / 32, ROOM = (OPERAND_REGISTERS - N / 4 * (SPAN < K ? 2 : 1)) / 4;
    constexpr int BATCH = SLABS == 1 || ROOM < 4 ? 1 : SLABS == 2 || ROOM < 8 ? 2 : 4, BATCHES = SLABS / BATCH;
    constexpr int AHEAD = BATCHES < ROOM / BATCH ? BATCHES : ROOM < 2 ? 2 : ROOM / BATCH;
    Codes a[AHEAD][BATCH];
    const auto fetch = [&](int batch) {
      UNROLL for (int i = 0; i < BATCH; ++i) a[batch % AHEAD][i] = load_slab(tile, batch * BATCH + i);
    };
    UNROLL for (int batch = 0; batch < AHEAD; ++batch) fetch(batch);
    set_start();
    Halves<N> run;
    UNROLL for (int batch = 0; batch < BATCHES; ++batch) {
      const int k = 32 * BATCH * batch;
      if (k < SPAN) multiply<BATCH>(acc, a[batch % AHEAD], matrix + k * N, k ? FROM_ACCUMULATOR : start);
      else multiply<BATCH>(run, a[batch % AHEAD], matrix + k * N, k % SPAN ? FROM_ACCUMULATOR : FROM_ZERO);
      if (batch + AHEAD < BATCHES) fetch(batch + AHEAD);
      if (k >= SPAN && (k + 32 * BATCH) % SPAN == 0) UNROLL for (int i = 0; i < N / 4; ++i) acc.r[i] = add2(acc.r[i], run.r[i]);
    }
  }
};
