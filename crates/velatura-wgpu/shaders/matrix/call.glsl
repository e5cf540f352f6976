// What every kernel on the matrix units stands on: its constants, its bindings and the tokens of a workgroup.
//
// A workgroup takes 64 tokens, a window or four squares of 4 by 4, as 64 rows. Tensors and workgroup memory hold
// halves, in pieces of eight. Only the tensor at depth 0 holds bytes.

#include "units.glsl"

// `Variant` in src/matrix/variant.rs describes these.
layout(constant_id = 6) const uint WIDTH = 2;
layout(constant_id = 7) const uint CHUNK = 1;
layout(constant_id = 8) const uint SPANNED = 0;
layout(constant_id = 9) const uint OUTPUTS = 1;
layout(constant_id = 10) const uint TILES = 2;

// The twin of `Call` in src/network/call.rs.
layout(binding = 0) uniform Call {
  uint zero, flags, width, height, deep_width, deep_height;
  int left, top, bottom;
  uint across, input_words, other_words, output_words, input_base, other_base, output_base, pooled_base;
  uint slabs, span, hidden_slabs, ffn_skip, skip, prior, scales, lateral_scale, deep_scale, adapter, head;
} call;

const uint WINDOWED = 1, FROM_LANES = 2, FROM_MERGE = 4, DEEP_FLOATS = 8, DEEP_CODES = 16, SKIPS_RAW = 32, SKIPS = 64;
const uint SILU = 128, TO_FLOATS = 256, TO_HEAD = 512, POOLS = 1024, BRANCHES = 2048;

layout(binding = 1) restrict readonly buffer Panels { uvec4 panels[]; };
layout(binding = 2) restrict readonly buffer Floats { vec4 floats[]; };
layout(binding = 3) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 3) readonly buffer InputBytes { uvec2 input_bytes[]; };
layout(binding = 4) restrict readonly buffer Others { uvec4 others[]; };
layout(binding = 5) writeonly buffer Outputs { uvec4 outputs[]; };
layout(binding = 5) writeonly buffer OutputBytes { uvec2 output_bytes[]; };
layout(binding = 6) restrict writeonly buffer Pooled { uvec4 pooled[]; };

// The token of each row, and the one below it at the next depth. A row that has none has NONE.
const uint NONE = ~0u;
shared uint tokens[64], deep_tokens[64];

#define THREAD gl_LocalInvocationIndex
#define COLUMN gl_WorkGroupID.x
// The first 64 invocations each do the sums over one row.
#define HAS_ROW (gl_WorkGroupSize.x == 64 || THREAD < 64)

// Runs over this invocation's share of 64 rows of `count` pieces. Neighbours take neighbouring pieces.
const uint MOVERS = gl_WorkGroupSize.x;
#define EACH_PIECE(count) UNROLLED(nth, 64 * (count) / MOVERS)
#define ROW_OF(count) (THREAD / (count) + MOVERS / (count) * nth)
#define PIECE_OF(count) (THREAD % (count))

bool has(uint flag) { return (call.flags & flag) != 0; }

void locate() {
  uint quarter = THREAD / 16, nth = has(WINDOWED) ? gl_WorkGroupID.y : 4 * gl_WorkGroupID.y + quarter;
  uvec2 square = uvec2(nth % call.across, nth / call.across);
  if (has(WINDOWED)) square = 2 * square + uvec2(quarter % 2, quarter / 2);
  ivec2 position = ivec2(call.left, call.top) + ivec2(4 * square + uvec2(THREAD % 4, THREAD / 4 % 4));
  uvec2 at = uvec2(position), deep = at / 2;
  bool owned = position.x >= 0 && position.y >= 0 && position.y < call.bottom;
  if (HAS_ROW) {
    tokens[THREAD] = owned && at.x < call.width && at.y < call.height ? at.y * call.width + at.x : NONE;
    bool is_above = owned && deep.x < call.deep_width && deep.y < call.deep_height;
    deep_tokens[THREAD] = is_above ? deep.y * call.deep_width + deep.x : NONE;
  }
  barrier();
}

// A token's first piece in each binding.
uint input_place(uint token) { return token * (call.input_words / 4) - call.input_base / 4; }
uint other_place(uint token) { return token * (call.other_words / 4) - call.other_base / 4; }
uint output_place(uint token) { return token * (call.output_words / 4) - call.output_base / 4; }

uvec4 input_piece(uint token, uint piece) { return token == NONE ? uvec4(0) : inputs[input_place(token) + piece]; }
uvec4 other_piece(uint token, uint piece) { return token == NONE ? uvec4(0) : others[other_place(token) + piece]; }

void store(uint token, uint piece, uvec4 x) {
  if (token != NONE) outputs[output_place(token) + piece] = x;
}
