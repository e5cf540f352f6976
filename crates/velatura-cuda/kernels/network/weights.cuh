// How a block's weights reach shared memory, and how one kernel hands over to the next.
#pragma once
#include "tensor.cuh"

// On Hopper a kernel starts, and fetches its weights, as soon as a multiprocessor is free: before the previous one has
// ended. It touches no activation before await_previous_kernel.
constexpr bool STARTS_EARLY = WGMMA;

// Weights arrive in up to this many pieces, so that work on the first can start before the last is there.
constexpr u32 PIECES = 8;
// One mbarrier a piece.
constexpr u32 ARRIVAL_BYTES = WGMMA ? 8 * PIECES : 0;

DEVICE void copy_async(u32 address, const uint4* source, u32 bytes) {
  for (u32 i = threadIdx.x; i < bytes / 16; i += blockDim.x)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address + 16 * i), "l"(source + i) : "memory");
}

DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Lets the tensor cores see what this thread has written to shared memory, once a barrier has passed.
DEVICE void publish_shared() {
#if WGMMA
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

// Waits for all of the block's groups of copy_async but the last PENDING.
template <int PENDING>
DEVICE void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
  publish_shared();
  __syncthreads();
}

#if WGMMA
// Called by every thread, and followed by await_copies.
DEVICE void fetch_piece(u32 address, const uint4* source, u32 bytes, u32 arrival) {
  if (threadIdx.x) return;
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(arrival) : "memory");
  publish_shared();
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrival), "r"(bytes) : "memory");
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(address),
               "l"(source), "r"(bytes), "r"(arrival)
               : "memory");
}

DEVICE void await_piece(u32 arrival) {
  asm volatile("{.reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0; @!p bra AGAIN;}" ::"r"(arrival)
               : "memory");
}

DEVICE void await_previous_kernel() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
}
#else
DEVICE void fetch_piece(u32 address, const uint4* source, u32 bytes, u32) {
  copy_async(address, source, bytes);
  commit_copies();
}
DEVICE void await_piece(u32) {}
DEVICE void await_previous_kernel() {}
#endif
