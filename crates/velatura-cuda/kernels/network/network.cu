// The network's kernels, by the names that the host knows them under. Each has a `<name>_shape` beside it.
#include "global_block.cuh"
#include "linear.cuh"
#include "self_test.cuh"
#include "whole_block.cuh"

#define KERNEL(name, ...)                                                                                   \
  extern "C" {                                                                                              \
  __constant__ Shape name##_shape = __VA_ARGS__::SHAPE;                                                     \
  __global__ void __maxnreg__((__VA_ARGS__::SHAPE.registers)) \
      name(const __grid_constant__ Args args) {                                                             \
    __VA_ARGS__::run(args);                                                                                 \
  }                                                                                                         \
  }

// The last two arguments are the warpgroups of a block and the registers of a thread, which fill a multiprocessor.
constexpr int NARROW_GROUPS = WGMMA ? 7 : 6, NARROW_REGISTERS = WGMMA ? 72 : 80;
KERNEL(block_32, WholeBlock<32, PLAIN, NARROW_GROUPS, NARROW_REGISTERS>)
KERNEL(entry_block_32, WholeBlock<32, ENTRY, NARROW_GROUPS, NARROW_REGISTERS>)
KERNEL(merge_block_32, WholeBlock<32, MERGE, NARROW_GROUPS, NARROW_REGISTERS>)
KERNEL(surface_block_32, WholeBlock<32, SURFACE, NARROW_GROUPS, NARROW_REGISTERS>)
KERNEL(block_64, WholeBlock<64, PLAIN, WGMMA ? 6 : 5, WGMMA ? 80 : 96>)

// Only Hopper has the shared memory for a whole block of 128 channels.
extern "C" {
__constant__ u32 widest_whole_block = WGMMA ? 128 : 64;
}
#if WGMMA
KERNEL(block_128, WholeBlock<128, PLAIN, 5, 96>)
#else
KERNEL(experts_128, ExpertKernel<128>)
KERNEL(heads_128, WindowHeadKernel<128>)
KERNEL(skip_128, SkipKernel<128, 128>)
#endif

KERNEL(experts_256, ExpertKernel<256>)
KERNEL(heads_256, WindowHeadKernel<256>)
KERNEL(skip_256, SkipKernel<256, 128>)

KERNEL(branches_512, BranchKernel)
KERNEL(heads_512, WindowHeadKernel<512>)
KERNEL(skip_512, SkipKernel<512, 64>)

KERNEL(expand_1024, GlobalExpandKernel)
KERNEL(contract_1024, GlobalContractKernel)
KERNEL(qkv_1024, GlobalQkvKernel)
KERNEL(attention_1024, GlobalAttentionKernel)
KERNEL(skip_1024, SkipKernel<1024, 64, 256>)

KERNEL(widen_32, WidenKernel<32>)
KERNEL(widen_64, WidenKernel<64>)
KERNEL(widen_128, WidenKernel<128>)
KERNEL(widen_256, WidenKernel<256>)
KERNEL(widen_512, WidenKernel<512>)

KERNEL(narrow_128, NarrowKernel<128>)
KERNEL(narrow_256, NarrowKernel<256>)
KERNEL(narrow_512, NarrowKernel<512>)
KERNEL(narrow_1024, NarrowKernel<1024, 256>)

KERNEL(step_test, StepTestKernel)
KERNEL(scalar_test, ScalarTestKernel)
