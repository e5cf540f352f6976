// Products of 16x8x16 in subgroups of 32, whose tiles are laid out as on NVIDIA's GPUs. probe.comp checks that.
//
// Since it is known which elements an invocation holds (its fragment of a tile), one product's result is the next
// one's operand without leaving the registers. Invocation `4 * LINE + QUARTER` holds rows LINE and `LINE + 8`, and of
// each 8 columns the pair from `2 * QUARTER` on. src/network/fragments.rs orders the weights so that its four pairs of
// a row are eight channels in a row.

#extension GL_KHR_shader_subgroup_shuffle : require
#include "../call.glsl"
#include "../halves.glsl"

// A team is a subgroup. It has TILES of a workgroup's four strips, so DOWN teams have them all.
#define TEAM gl_SubgroupID
#define LANE gl_SubgroupInvocationID
#define LINE (LANE / 4)
#define QUARTER (LANE % 4)
const uint DOWN = 4 / TILES;
#define FIRST_STRIP (TEAM % DOWN * TILES)
#define EACH_STRIP UNROLLED(i, TILES)

// 32 channels of 16 tokens, as halves. Each step is a left operand: two pairs of the upper and the lower row in turn.
struct Strip { uvec4 steps[2]; };
// The same as sums. Each tile has a pair of the upper row, then one of the lower.
struct Sums { vec4 tiles[4]; };
// 32 by 32 weights. Each tile has the right operands of both steps, for 8 outputs.
struct Panel { uvec4 tiles[4]; };

const Sums ZEROS = Sums(vec4[](vec4(0), vec4(0), vec4(0), vec4(0)));

vec4 multiply_add(uvec4 a, uvec2 b, vec4 c) {
  Left left;
  Right right;
  Sum sum;
  // The driver lists the upper row's pairs first, though its registers have them in turn.
  UNROLLED(e, 8) left[e] = pair(a.xzyw[e / 2])[e % 2];
  UNROLLED(e, 4) right[e] = pair(b[e / 2])[e % 2];
  UNROLLED(e, 4) sum[e] = c[e];
  sum = coopMatMulAdd(left, right, sum);
  return vec4(sum[0], sum[1], sum[2], sum[3]);
}

Strip strip_of(uvec4 upper, uvec4 lower) {
  return Strip(uvec4[](uvec4(upper.x, lower.x, upper.y, lower.y), uvec4(upper.z, lower.z, upper.w, lower.w)));
}

uvec4 upper_of(Strip x) { return uvec4(x.steps[0].xz, x.steps[1].xz); }
uvec4 lower_of(Strip x) { return uvec4(x.steps[0].yw, x.steps[1].yw); }

Strip settled(Sums sums) {
  uvec2 halves[4];
  UNROLLED(j, 4) halves[j] = uvec2(bits(Pair(sums.tiles[j].xy)), bits(Pair(sums.tiles[j].zw)));
  return Strip(uvec4[](uvec4(halves[0], halves[1]), uvec4(halves[2], halves[3])));
}

// The start of a skip connection, with this invocation's piece of the scales.
Sums skipped(Strip x, uvec4 scales) {
  uvec4 upper = mul(upper_of(x), scales), lower = mul(lower_of(x), scales);
  Sums sums;
  UNROLLED(j, 4) sums.tiles[j] = vec4(pair(upper[j]), pair(lower[j]));
  return sums;
}

layout(binding = 1) restrict readonly buffer PanelTiles { vec4 panel_tiles[]; };

// The bits come as a tile of sums. That is two loads, but the driver then spends no instructions on their bounds.
uvec4 tile_at(uint first) {
  Sum tile;
  coopMatLoad(tile, panel_tiles, first, 2, BY_ROWS);
  return floatBitsToUint(vec4(tile[0], tile[1], tile[2], tile[3]));
}

Panel panel_at(uint index) {
  Panel panel;
  UNROLLED(j, 4) panel.tiles[j] = tile_at(128 * index + 32 * j);
  return panel;
}

void add_product(inout Sums sums, Strip x, Panel w) {
  UNROLLED(j, 4) sums.tiles[j] = multiply_add(x.steps[0], w.tiles[j].xy, sums.tiles[j]);
  UNROLLED(j, 4) sums.tiles[j] = multiply_add(x.steps[1], w.tiles[j].zw, sums.tiles[j]);
}

#define MAP(f, x) Strip(uvec4[](PAIRS(f, (x).steps[0]), PAIRS(f, (x).steps[1])))

Strip codes_of(Strip x) { return MAP(code, x); }
Strip small_codes_of(Strip x) { return MAP(small_code, x); }
Strip activated(Strip x) { return MAP(hidden, x); }

// The sum of a pair and the one in the invocation whose number differs in `lanes`.
Pair plus_across(Pair x, uint lanes) { return add(x, pair(subgroupShuffleXor(bits(x), lanes))); }
