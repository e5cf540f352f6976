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

// A warpgroup is 4 warps, which hold 64 tokens between them.
DEVICE u32 warpgroup() { return uniform(threadIdx.x / 128); }
DEVICE u32 warpgroups() { return blockDim.x / 128; }
DEVICE u32 quarter() { return threadIdx.x / 32 % 4; }
DEVICE void warpgroup_barrier(u32 group) { asm volatile("bar.sync %0, 128;" ::"r"(group + 1) : "memory"); }

// Registers of a thread for accumulators and for inputs on their way.
constexpr int OPERAND_REGISTERS = 64;

enum Start { FROM_ZERO, FROM_ACCUMULATOR };
struct NoStart {
  DEVICE void operator()() const {}
};

// BYTES of shared memory, addressed by byte offset.
template <u32 BYTES>
struct Stage {
  // Exactness on Hopper: each wgmma sees 16 real inputs, and reads the other 16 from zeros before or after the weights.
  static constexpr u32 ZEROS = ROUTE == ROUTE_WGMMA_EXACT ? 128 * 16 : 0;
  static constexpr u32 TOTAL = BYTES + 2 * ZEROS + ARRIVAL_BYTES;

  DEVICE Stage() {
    if (ZEROS && threadIdx.x < 128) SHARED[threadIdx.x] = *at(BYTES + 16 * threadIdx.x) = {};
  }

  DEVICE uint4* at(u32 offset) const { return SHARED + (ZEROS + offset) / 16; }
  DEVICE u32 address(u32 offset) const { return u32(__cvta_generic_to_shared(SHARED)) + ZEROS + offset; }

  // Fetches the weights of this block's column of the grid, and waits for the activations. The weights come as EARLY
  // pieces of `early_bytes` and then the rest; only the first piece is awaited here.
  template <int EARLY = 0>
  DEVICE void load_weights(const Args& args, u32 bytes, u32 early_bytes = 0) const {
    UNROLL for (int piece = 0; piece <= EARLY; ++piece) {
      const u32 first = piece * early_bytes, length = piece < EARLY ? early_bytes : bytes - first;
      fetch_piece(address(first), args.weights + (blockIdx.x * bytes + first) / 16, length, arrival(piece));
    }
    await_copies<0>();
    await_previous_kernel();
    await_weights(0);
  }

  DEVICE u32 arrival(int piece) const { return address(BYTES + ZEROS + 8 * piece); }
  DEVICE void await_weights(int piece) const { await_piece(arrival(piece)); }

  // Starts folding SLABS slabs of `a` into `acc`, by the whole warpgroup. Neither may be touched before `finish`.
  template <int SLABS, int N>
  DEVICE void begin(Halves<N>& acc, Codes* a, u32 matrix, Start start) const {
#if WGMMA
    UNROLL for (int slab = 0; slab < SLABS; ++slab) settle(a[slab]);
    if (start == FROM_ACCUMULATOR) settle(acc);
    wgmma_fence();
    const int first = (ZEROS + matrix) / 16;
    const u64 base = descriptor_base(u32(__cvta_generic_to_shared(SHARED)));
    UNROLL for (int slab = 0; slab < SLABS; ++slab) {
      const int on = slab * 2 * N;
      const bool accumulate = slab > 0 || start == FROM_ACCUMULATOR;
      if (ROUTE == ROUTE_WGMMA_EXACT) {
        wgmma(acc, a[slab], base + descriptor(first, -first) + descriptor(on, (ZEROS + BYTES) / 16 - on), accumulate);
        wgmma(acc, a[slab], base + descriptor(0, first) + descriptor(0, on + N), true);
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

  // Waits for every product that has begun; name each one's accumulator.
  template <int... N>
  DEVICE void finish(Halves<N>&... accumulators) const {
#if WGMMA
    wgmma_wait();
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
    // Inputs in flight get the registers that the accumulators leave.
    constexpr int ROOM = (OPERAND_REGISTERS - N / 4 * (SPAN < K ? 2 : 1)) / 4;
    constexpr int BATCH = K <= 64 ? K / 32 : ROOM < 8 ? 2 : 4, BATCHES = SPAN / 32 / BATCH;
    constexpr int AHEAD = BATCHES < ROOM / BATCH ? BATCHES : ROOM / BATCH;
    static_assert(SPAN == K || BATCHES % AHEAD == 0);
    Codes a[AHEAD][BATCH];
    const auto fetch = [&](int batch) {
      UNROLL for (int i = 0; i < BATCH; ++i) a[batch % AHEAD][i] = load_slab(tile, batch * BATCH + i);
    };
    const auto span = [&](Halves<N>& sum, Start first, bool more) {
      UNROLL for (int batch = 0; batch < BATCHES; ++batch) {
        multiply<BATCH>(sum, a[batch % AHEAD], matrix + 32 * BATCH * N * batch, batch ? FROM_ACCUMULATOR : first);
        if (batch + AHEAD < BATCHES || more) fetch(batch + AHEAD);
      }
      tile += SPAN, matrix += SPAN * N;
    };
    UNROLL for (int batch = 0; batch < AHEAD; ++batch) fetch(batch);
    set_start();
    span(acc, start, SPAN < K);
#pragma unroll 1
    for (int k = SPAN; k < K; k += SPAN) {
      Halves<N> run;
      span(run, FROM_ZERO, k + SPAN < K);
      UNROLL for (int i = 0; i < N / 4; ++i) acc.r[i] = add2(acc.r[i], run.r[i]);
    }
  }
};
