// How a block's weights reach shared memory, and how one kernel hands over to the next.
#pragma once
#include "tensor.cuh"

// From Hopper on, a kernel starts, and fetches its weights, as soon as a multiprocessor is free: before the previous one
// has ended. It touches no activation before await_previous_kernel.
constexpr bool STARTS_EARLY = __CUDA_ARCH__ >= 900;

// Weights arrive in up to this many pieces, so that work on the first can start before the last is there.
constexpr u32 PIECES = 8;
// One mbarrier a piece.
constexpr u32 ARRIVAL_BYTES = 8 * PIECES;

DEVICE void copy_vector(u32 address, const uint4* source) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(source) : "memory");
}

// By every thread of a block.
DEVICE void copy_async(u32 address, const uint4* source, u32 bytes) {
  for (u32 i = threadIdx.x; i < bytes / 16; i += blockDim.x) copy_vector(address + 16 * i, source + i);
}

DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Lets the tensor cores see what this thread has written to shared memory, once a barrier has passed.
DEVICE void publish_shared() {
#if WGMMA
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

// Waits for all of this thread's groups of copies but the last PENDING.
template <int PENDING>
DEVICE void await_own_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
  publish_shared();
}

// The same for the whole block's.
template <int PENDING>
DEVICE void await_copies() {
  await_own_copies<PENDING>();
  __syncthreads();
}

// Give each mbarrier a call of its own: compute-sanitizer makes room for as many as there are instructions.
DEVICE void open_barrier(u32 barrier, u32 count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(count) : "memory");
}

#if WGMMA
#define BARRIER_WAIT "mbarrier.try_wait"
#else
#define BARRIER_WAIT "mbarrier.test_wait"
#endif

// Waits for the phase of an mbarrier that has this parity.
DEVICE void await_barrier(u32 barrier, u32 parity = 0) {
  u32 over;
  do {
    asm volatile("{.reg .pred p; " BARRIER_WAIT ".parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                 : "=r"(over)
                 : "r"(barrier), "r"(parity)
                 : "memory");
  } while (!__all_sync(WARP, over));
}

#if WGMMA
// True in one lane of the warp.
DEVICE bool elected() {
  u32 chosen;
  asm volatile("{.reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p;}" : "=r"(chosen));
  return chosen;
}

// These are by one thread. The arrival of all that was announced ends a phase of the mbarrier.
DEVICE void announce_bytes(u32 bytes, u32 arrival) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrival), "r"(bytes) : "memory");
}

// A frame is soon done with each weight, so the L2 cache should give weights up before activations.
DEVICE u64 evict_first() {
  u64 policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  return policy;
}

DEVICE void copy_announced(u32 address, const uint4* source, u32 bytes, u32 arrival) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
               "[%0], [%1], %2, [%3], %4;"
               :
               : "r"(address), "l"(source), "r"(bytes), "r"(arrival), "l"(evict_first())
               : "memory");
}

DEVICE void fetch_piece(u32 address, const uint4* source, u32 bytes, u32 arrival) {
  announce_bytes(bytes, arrival);
  if (bytes) copy_announced(address, source, bytes, arrival);
}

// Into memory that has been used before.
DEVICE void copy_bulk(u32 address, const uint4* source, u32 bytes, u32 arrival) {
  publish_shared();
  fetch_piece(address, source, bytes, arrival);
}

// The threads of a block that call `fetch_piece`.
DEVICE u32 fetchers() { return 1; }

// By every thread of a block, or by one warp alone.
DEVICE void prefetch(const char* first, u32 bytes, bool alone) {
  if ((alone || __shfl_sync(WARP, threadIdx.x, 0) == 0) && elected())
    asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;"
                 :
                 : "l"(first), "r"(bytes), "l"(evict_first()));
}
#else
DEVICE u32 fetchers() { return blockDim.x; }
DEVICE void fetch_piece(u32 address, const uint4* source, u32 bytes, u32 arrival) {
  copy_async(address, source, bytes);
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(arrival) : "memory");
}

DEVICE void prefetch(const char* first, u32 bytes, bool) {
#pragma unroll 1
  for (u32 byte = 64 * threadIdx.x; byte < bytes; byte += 64 * blockDim.x)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(first + byte));
}
#endif

// The weights of a frame outgrow the L2 cache, so each call brings the next one's into it.
DEVICE void prefetch_next_weights(const Args& args, u32 task, bool alone = false) {
  const u32 first = task * args.next_share_bytes;
  if (first >= args.next_bytes) return;
  prefetch(args.next_weights + first, min(args.next_share_bytes, args.next_bytes - first), alone);
}

DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}
