// The network's kernels, by the names that the host knows them under. Each has a `<name>_shape` beside it.
#include "global_block.cuh"
#include "linear.cuh"
#include "self_test.cuh"
#include "whole_block.cuh"

// Not for Ampere, whose conversions in software make these kernels several times as long.
#define WARP_TEAMS (ROUTE == ROUTE_FP8_MMA || ROUTE == ROUTE_EMULATED)

#if WGMMA
#include "lone_team.cuh"
#include "small_chain.cuh"
#include "two_teams.cuh"
#elif WARP_TEAMS
#include "pair_block.cuh"
#include "warp_team.cuh"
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
// A kernel that runs only as a step of a chain has just the shape. Its `cuts` may follow it.
#define STEP(name, Chain, ...)                                                                              \
  extern "C" {                                                                                              \
  __constant__ Shape name##_shape = Chain::STEP_SHAPE<__VA_ARGS__>;                                         \
  }

extern "C" {
__constant__ u32 has_chains = WGMMA;
__constant__ u32 has_warp_teams = WARP_TEAMS;
}

// The last argument of a WholeBlock is its warpgroups.
#if WARP_TEAMS
KERNEL(block_32, PairBlock<PLAIN>)
KERNEL(entry_block_32, PairBlock<ENTRY>)
KERNEL(merge_block_32, PairBlock<MERGE>)
KERNEL(surface_block_32, PairBlock<SURFACE>)
#else
constexpr u32 NARROW_GROUPS = WGMMA ? 7 : 6;
KERNEL(block_32, WholeBlock<32, PLAIN, NARROW_GROUPS>)
KERNEL(entry_block_32, WholeBlock<32, ENTRY, NARROW_GROUPS>)
KERNEL(merge_block_32, WholeBlock<32, MERGE, NARROW_GROUPS>)
KERNEL(surface_block_32, WholeBlock<32, SURFACE, NARROW_GROUPS>)
#endif
KERNEL(block_64, WholeBlock<64, PLAIN, WGMMA ? 6 : 4>)

// Only Hopper has the shared memory for a whole block of 128 channels, and for the weights of several steps.
#if WGMMA
KERNEL(block_128, WholeBlock<128, PLAIN, 5>)

FUNCTION(teams_256, ChainArgs, __cluster_dims__(2), TeamChain<TwoTeams>)

using Chain512 = Chain<BranchBlocks>;
FUNCTION(chain_512, ChainArgs, , Chain512)
STEP(branches_512, Chain512, BranchKernel)
STEP(heads_512, Chain512, BranchBlocks::Heads)
STEP(skip_512, Chain512, BranchBlocks::Skip)

using Global = GlobalBlocks<64, GlobalAttentionKernel>;
using Chain1024 = Chain<Global>;
FUNCTION(chain_1024, ChainArgs, , Chain1024)
STEP(expand_1024, Chain1024, Global::Expand)
STEP(contract_1024, Chain1024, Global::Contract)
STEP(qkv_1024, Chain1024, GlobalQkvKernel)
STEP(attention_1024, Chain1024, Global::Attention)
STEP(skip_1024, Chain1024, Global::Skip)

// For levels too small to keep the chip busy, where only latency counts. They read the same packed weights.
KERNEL(small_block_128, WholeBlock<128, PLAIN, 2>)

FUNCTION(small_teams_256, ChainArgs, __cluster_dims__(2), TeamChain<LoneTeam>)

using Small512 = SmallChain<BranchBlocks>;
FUNCTION(small_chain_512, ChainArgs, , Small512)
STEP(small_branches_512, Small512, BranchKernel)
STEP(small_heads_512, Small512, BranchBlocks::Heads)
STEP(small_skip_512, Small512, BranchBlocks::Skip)

// Narrow columns spread a few tokens over more multiprocessors.
using SmallGlobal = GlobalBlocks<32, ShortAttentionKernel>;
using Small1024 = SmallChain<SmallGlobal>;
FUNCTION(small_chain_1024, ChainArgs, , Small1024)
STEP(small_expand_1024, Small1024, SmallGlobal::Expand, 2)
STEP(small_contract_1024, Small1024, SmallGlobal::Contract, 2)
STEP(small_qkv_1024, Small1024, GlobalQkvKernel)
STEP(small_attention_1024, Small1024, SmallGlobal::Attention)
STEP(small_skip_1024, Small1024, SmallGlobal::Skip, 2)
#else
#if WARP_TEAMS
FUNCTION(teams_128, ChainArgs, , WarpTeam<128>)
FUNCTION(teams_256, ChainArgs, , WarpTeam<256>)
#else
KERNEL(experts_128, Alone<ExpertKernel<128>>)
KERNEL(heads_128, Alone<WindowHeadKernel<128>>)
KERNEL(skip_128, Alone<SkipKernel<128, 128>>)

KERNEL(experts_256, Alone<ExpertKernel<256>>)
KERNEL(heads_256, Alone<WindowHeadKernel<256>>)
KERNEL(skip_256, Alone<SkipKernel<256, 128>, 4>)
#endif

// The kernels of four warpgroups have few turns, and more use for registers than for a fifth warpgroup.
KERNEL(branches_512, Alone<BranchKernel, 4>)
KERNEL(heads_512, Alone<WindowHeadKernel<512>>)
KERNEL(skip_512, Alone<SkipKernel<512, 64>, 4>)

KERNEL(expand_1024, Alone<GlobalExpandKernel<64>>)
KERNEL(contract_1024, Alone<GlobalContractKernel<64>>)
KERNEL(qkv_1024, Alone<GlobalQkvKernel, 4>)
KERNEL(attention_1024, Alone<GlobalAttentionKernel>)
KERNEL(skip_1024, Alone<SkipKernel<1024, 64, 256>, 4>)
#endif

KERNEL(widen_32, Alone<WidenKernel<32>>)
KERNEL(widen_64, Alone<WidenKernel<64>>)
KERNEL(widen_128, Alone<WidenKernel<128>>)
KERNEL(widen_256, Alone<WidenKernel<256>>)
KERNEL(widen_512, Alone<WidenKernel<512>, WGMMA ? 4 : SPLIT_GROUPS>)

KERNEL(narrow_128, Alone<NarrowKernel<128>>)
KERNEL(narrow_256, Alone<NarrowKernel<256>, 4>)
KERNEL(narrow_512, Alone<NarrowKernel<512>, 4>)
KERNEL(narrow_1024, Alone<NarrowKernel<1024, 256>, 4>)

KERNEL(step_test, StepTestKernel)
KERNEL(scalar_test, ScalarTestKernel)
