// The network's kernels, by the names that the host knows them under. Each has a `<name>_shape` beside it.
#include "global_block.cuh"
#include "linear.cuh"
#include "self_test.cuh"
#include "whole_block.cuh"
#if WGMMA
#include "team.cuh"
#endif

#define FUNCTION(name, Parameter, cluster, ...)                                                             \
  extern "C" {                                                                                              \
  __constant__ Shape name##_shape = __VA_ARGS__::SHAPE;                                                     \
  __global__ void cluster __maxnreg__((__VA_ARGS__::SHAPE.registers))                                       \
      name(const __grid_constant__ Parameter args) {                                                        \
    __VA_ARGS__::run(args);                                                                                 \
  }                                                                                                         \
  }
#define KERNEL(name, ...) FUNCTION(name, Args, , __VA_ARGS__)
// A kernel that runs only as a step of a chain has just the shape.
#define STEP(name, Chain, ...)                                                                              \
  extern "C" {                                                                                              \
  __constant__ Shape name##_shape = Chain::STEP_SHAPE<__VA_ARGS__>;                                         \
  }

// The last argument is the warpgroups of a block.
constexpr u32 NARROW_GROUPS = WGMMA ? 7 : 6;
KERNEL(block_32, WholeBlock<32, PLAIN, NARROW_GROUPS>)
KERNEL(entry_block_32, WholeBlock<32, ENTRY, NARROW_GROUPS>)
KERNEL(merge_block_32, WholeBlock<32, MERGE, NARROW_GROUPS>)
KERNEL(surface_block_32, WholeBlock<32, SURFACE, NARROW_GROUPS>)
KERNEL(block_64, WholeBlock<64, PLAIN, WGMMA ? 6 : 4>)

// Only Hopper has the shared memory for a whole block of 128 channels, and for the weights of several steps.
extern "C" {
__constant__ u32 widest_whole_block = WGMMA ? 128 : 64;
__constant__ u32 has_chains = WGMMA;
}
#if WGMMA
KERNEL(block_128, WholeBlock<128, PLAIN, 5>)

FUNCTION(teams_256, ChainArgs, __cluster_dims__(2), Teams)

using Chain512 = Chain<BranchBlocks>;
FUNCTION(chain_512, ChainArgs, , Chain512)
STEP(branches_512, Chain512, BranchKernel)
STEP(heads_512, Chain512, BranchBlocks::Heads)
STEP(skip_512, Chain512, BranchBlocks::Skip)

using Chain1024 = Chain<GlobalBlocks>;
FUNCTION(chain_1024, ChainArgs, , Chain1024)
STEP(expand_1024, Chain1024, GlobalExpandKernel)
STEP(contract_1024, Chain1024, GlobalContractKernel)
STEP(qkv_1024, Chain1024, GlobalQkvKernel)
STEP(attention_1024, Chain1024, GlobalAttentionKernel)
STEP(skip_1024, Chain1024, GlobalBlocks::Skip)
#else
// The kernels of four warpgroups have few turns, and more use for registers than for a fifth warpgroup.
KERNEL(experts_128, Alone<ExpertKernel<128>>)
KERNEL(heads_128, Alone<WindowHeadKernel<128>>)
KERNEL(skip_128, Alone<SkipKernel<128, 128>>)

KERNEL(experts_256, Alone<ExpertKernel<256>>)
KERNEL(heads_256, Alone<WindowHeadKernel<256>>)
KERNEL(skip_256, Alone<SkipKernel<256, 128>, 4>)

KERNEL(branches_512, Alone<BranchKernel, 4>)
KERNEL(heads_512, Alone<WindowHeadKernel<512>>)
KERNEL(skip_512, Alone<SkipKernel<512, 64>, 4>)

KERNEL(expand_1024, Alone<GlobalExpandKernel>)
KERNEL(contract_1024, Alone<GlobalContractKernel>)
KERNEL(qkv_1024, Alone<GlobalQkvKernel, 4>)
KERNEL(attention_1024, Alone<GlobalAttentionKernel>)
KERNEL(skip_1024, Alone<SkipKernel<1024, 64, 256>, 4>)
#endif

KERNEL(widen_32, Alone<WidenKernel<32>>)
KERNEL(widen_64, Alone<WidenKernel<64>>)
KERNEL(widen_128, Alone<WidenKernel<128>>)
KERNEL(widen_256, Alone<WidenKernel<256>>)
KERNEL(widen_512, Alone<WidenKernel<512>>)

KERNEL(narrow_128, Alone<NarrowKernel<128>>)
KERNEL(narrow_256, Alone<NarrowKernel<256>>)
KERNEL(narrow_512, Alone<NarrowKernel<512>>)
KERNEL(narrow_1024, Alone<NarrowKernel<1024, 256>>)

KERNEL(step_test, StepTestKernel)
KERNEL(scalar_test, ScalarTestKernel)
