// The product of 64 tokens and 32 inputs on Hopper: one warpgroup instruction, with the weights in shared memory.
#pragma once
#include "fragments.cuh"

DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int PENDING>
DEVICE void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

#define REGS8(c, o) c(d.r[o]), c(d.r[o + 1]), c(d.r[o + 2]), c(d.r[o + 3]), c(d.r[o + 4]), c(d.r[o + 5]), c(d.r[o + 6]), c(d.r[o + 7])
#define REGS32(c) REGS8(c, 0)
#define REGS64(c) REGS32(c), REGS8(c, 8)
#define REGS96(c) REGS64(c), REGS8(c, 16)
#define REGS128(c) REGS96(c), REGS8(c, 24)
#define LIST32 "%0,%1,%2,%3,%4,%5,%6,%7"
#define LIST64 LIST32 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define LIST96 LIST64 ",%16,%17,%18,%19,%20,%21,%22,%23"
#define LIST128 LIST96 ",%24,%25,%26,%27,%28,%29,%30,%31"
#define ISSUE(N, constraint, accumulate, left, right)                                                          \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #N "k32.f16.e4m3.e4m3 {" LIST##N "}, {" left "}, " right   \
               ", " accumulate ", 1, 1;"                                                                                    \
               : REGS##N(constraint)                                                                           \
               : "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]), "l"(weights))

// A descriptor says where a slab of weights is, in units of 16 bytes: the address of inputs 0..16, and the distance
// from there to inputs 16..32. Descriptors are sums of these two parts and of descriptor_base.
DEVICE constexpr u64 descriptor(int address, int distance) { return (long long)address + (long long)distance * 65536; }

// The next 8 outputs are always 128 bytes on. Hiding the value leaves the compiler one addition for each descriptor.
// The empty statement hides it from the front end, and gridDim.z, which is 1, from ptxas.
DEVICE u64 descriptor_base(u32 shared_address, u64 moved) {
  u64 base = (u64(8 * gridDim.z) << 32 | shared_address % (1 << 18) / 16) + moved;
  asm("" : "+l"(base));
  return base;
}

#define DEFINE_WGMMA(N, left, right)                                               \
  DEVICE void wgmma(Halves<N>& d, const Codes& a, u64 weights, bool accumulate) { \
    if (accumulate) ISSUE(N, "+r", "1", left, right);                              \
    else ISSUE(N, "=r", "0", left, right);                                         \
  }
DEFINE_WGMMA(32, "%8,%9,%10,%11", "%12")
DEFINE_WGMMA(64, "%16,%17,%18,%19", "%20")
DEFINE_WGMMA(96, "%24,%25,%26,%27", "%28")
DEFINE_WGMMA(128, "%32,%33,%34,%35", "%36")
