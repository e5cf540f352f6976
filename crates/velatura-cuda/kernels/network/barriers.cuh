// Hopper's ways for warps to wait for each other, within a thread block and within a cluster of two.
#pragma once
#include "stage.cuh"

DEVICE void arrive(u32 barrier) { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory"); }

DEVICE void expect_bytes(u32 barrier, u32 bytes) {
  asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

// Two mbarriers, for something that is filled and emptied in turn. Its uses count from zero.
struct Handover {
  static constexpr u32 BYTES = 16;
  u32 filled;

  DEVICE u32 emptied() const { return filled + 8; }
  DEVICE void open(u32 fillers, u32 emptiers) const {
    open_barrier(filled, fillers);
    open_barrier(emptied(), emptiers);
  }
  DEVICE void await_filled(u32 use) const { await_barrier(filled, use % 2); }
  // Waits until the use before this one is over.
  DEVICE void await_free(u32 use) const { await_barrier(emptied(), (use + 1) % 2); }
};

// Warpgroups that take turns, in the order of their numbers. The last must `pass` once to begin.
struct Rota {
  // The named barriers before this one are those of `warpgroup_barrier`.
  static constexpr u32 FIRST_BARRIER = 8;
  u32 group, groups;

  DEVICE void await() const { asm volatile("bar.sync %0, 256;" ::"r"(FIRST_BARRIER + group) : "memory"); }
  DEVICE void pass() const {
    asm volatile("bar.arrive %0, 256;" ::"r"(FIRST_BARRIER + (group + 1 == groups ? 0 : group + 1)) : "memory");
  }
};

// The same place in the cluster's other thread block.
DEVICE u32 in_partner(u32 address) {
  u32 mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address), "r"(1 - blockIdx.x % 2));
  return mapped;
}

DEVICE void arrive_at_partner(u32 barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_partner(barrier)) : "memory");
}

// The bytes' arrival counts at the partner's barrier.
DEVICE void send_to_partner(u32 address, const Codes& c, u32 barrier) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1,%2,%3,%4}, [%5];"
               :
               : "r"(in_partner(address)), "r"(c.r[0]), "r"(c.r[1]), "r"(c.r[2]), "r"(c.r[3]), "r"(in_partner(barrier))
               : "memory");
}

// Follows a wait for the partner.
DEVICE void acquire_from_partner() {
  asm volatile("fence.acquire.sync_restrict::shared::cluster.cluster;" ::: "memory");
}

// Orders nothing but the opening of mbarriers.
DEVICE void cluster_barrier() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
}
