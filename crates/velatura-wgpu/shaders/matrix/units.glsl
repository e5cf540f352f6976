// The matrix units, and how panels of 32 by 32 halves lie in memory for them.

#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#pragma use_vulkan_memory_model

// The shape of a product, the size of a workgroup, and the fewest and the most invocations in a subgroup.
layout(constant_id = 0) const uint M = 16;
layout(constant_id = 1) const uint N = 16;
layout(constant_id = 2) const uint K = 16;
layout(local_size_x_id = 3) in;
layout(constant_id = 4) const uint FEWEST = 32;
layout(constant_id = 5) const uint MOST = 32;

#define Left coopmat<float16_t, gl_ScopeSubgroup, M, K, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, K, N, gl_MatrixUseB>
#define Sum coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
#define Halves coopmat<float16_t, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

// Tiles across a panel, and steps through it.
const uint ACROSS = 32 / N, STEPS = 32 / K;

#define UNROLLED(index, count) [[unroll]] for (uint index = 0; index < (count); index++)

// Which elements an invocation has is the driver's choice, but it is the same for all tiles of one type.
#define Pair f16vec2
#define EACH_PAIR(tile) [[unroll]] for (int e = 0; e < tile.length(); e += 2)
#define PAIR_OF(tile) Pair(tile[e], tile[e + 1])
#define SET_PAIR(tile, value) { Pair both = value; tile[e] = both.x; tile[e + 1] = both.y; }

uint bits(Pair x) { return packFloat2x16(x); }
Pair pair(uint x) { return unpackFloat2x16(x); }

// A panel arrives as `[input / 16][output][input % 16]`, in pieces of eight. One of start values has rows for outputs,
// and columns for inputs.
uint panel_place(uint panel, uint line, uint column) { return 128 * panel + column / 16 * 64 + 2 * line + column % 16 / 8; }

// Where subgroups have one size and share no element, arrange.comp then sorts each panel by invocation. A tile so
// takes a few wide loads, where the driver would load each half alone.
#define IS_ARRANGED(tile, elements) (FEWEST == MOST && MOST <= 64 && tile.length() * MOST == (elements))
// Of the pairs that an invocation has in a panel, where pair `e / 2` of tile `index` comes.
#define PAIR_INDEX(tile, index) ((index) * (tile.length() / 2) + e / 2)
// The piece that holds one of those.
uint arranged_place(uint panel, uint pair_index) { return 128 * panel + pair_index / 4 * MOST + gl_SubgroupInvocationID; }
