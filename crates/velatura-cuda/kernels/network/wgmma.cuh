// The product of 64 tokens and 32 inputs on Hopper: one warpgroup instruction, with the weights in shared memory.
#pragma once
#include "fragments.cuh"

// Keeps the compiler from moving a register's producers or consumers across the asynchronous instruction.
DEVICE void pin(u32& r) { asm volatile("" : "+r"(r)); }
DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
DEVICE void wgmma_wait() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }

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
  asm volatile("{.reg .b64 b; mov.b64 b, {" right ", 8};"                                                      \
               "wgmma.mma_async.sync.aligned.m64n" #N "k32.f16.e4m3.e4m3 {" LIST##N "}, {" left "}, b, " accumulate \
               ", 1, 1;}"                                                                                      \
               : REGS##N(constraint)                                                                           \
               : "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]), "r"(weights))

// `weights` is the low word of the descriptor: the address of inputs 0..16, and above it the distance to inputs 16..32,
// both in units of 16 bytes. The high word says that the next 8 outputs are 128 bytes on.
#define DEFINE_WGMMA(N, left, right)                                               \
  DEVICE void wgmma(Halves<N>& d, const Codes& a, u32 weights, bool accumulate) { \
    if (accumulate) ISSUE(N, "+r", "1", left, right);                              \
    else ISSUE(N, "=r", "0", left, right);                                         \
  }
DEFINE_WGMMA(32, "%8,%9,%10,%11", "%12")
DEFINE_WGMMA(64, "%16,%17,%18,%19", "%20")
DEFINE_WGMMA(96, "%24,%25,%26,%27", "%28")
DEFINE_WGMMA(128, "%32,%33,%34,%35", "%36")
