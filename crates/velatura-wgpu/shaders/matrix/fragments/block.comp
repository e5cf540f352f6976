#version 450
// A whole block of WIDTH heads in one window, with the entry or merge before it and the pool or head after it.
//
// DOWN teams have one expert, one head, and that slab of each result. They read their own panels one after another,
// and the other slabs through `exchange`.

#include "strips.glsl"
#include "tokens.glsl"
#include "levels.glsl"
#define EXCHANGES WIDTH
#include "attention.glsl"
#include "window.glsl"

const bool IS_NARROW = WIDTH == 1;
const uint HIDDEN_SLABS = 4;
#define OWN_SLAB (IS_NARROW ? 0 : TEAM / DOWN)
#define OWN_PIECE (4 * OWN_SLAB + QUARTER)

Sums sums[TILES];
// What a skip connection carries.
Strip carried[TILES];
// The left operand of a narrow block, which no other team reads.
Strip narrow_left[TILES];
uint next_panel;

// Comes between writing the left operand and reading it, both ways.
void meet() { if (!IS_NARROW) barrier(); }

void set_left(uint i, Strip x) {
  if (IS_NARROW) {
    narrow_left[i] = x;
  } else {
    UNROLLED(k, 2) exchange[256 * OWN_SLAB + 64 * (FIRST_STRIP + i) + 32 * k + LANE] = x.steps[k];
  }
}

Strip left_at(uint slab, uint i) {
  if (IS_NARROW) return narrow_left[i];
  uint first = 256 * slab + 64 * (FIRST_STRIP + i) + LANE;
  return Strip(uvec4[](exchange[first], exchange[first + 32]));
}

void clear() { EACH_STRIP sums[i] = ZEROS; }

// Adds the left operand times the next WIDTH panels to the sums.
void multiply() {
  // NVIDIA's driver unrolls a loop whose bound it knows, and then runs out of registers.
  uint count = CHUNK == WIDTH ? WIDTH : WIDTH + call.zero;
  for (uint first = 0; first < count; first += CHUNK) {
    UNROLLED(c, CHUNK) {
      Panel w = panel_at(next_panel + first + c);
      EACH_STRIP add_product(sums[i], left_at(first + c, i), w);
    }
  }
  next_panel += WIDTH;
}

// Depth 0 is `[token][channel]`. These are the tokens of this invocation's rows there.
uvec2 tokens_of(uint i) { return token_at(positions[i]) + uvec2(0, 2 * call.width); }

// The tensor at depth 0 holds bytes, and the lanes are half a slab.
Strip input_of(uint i) {
  if (!IS_NARROW || call.input_words > 8) return input_strip(starts[i], OWN_SLAB);
  if (!is_live(i)) return BLANK;
  if (has(FROM_LANES)) {
    uvec2 at = 2 * tokens_of(i) + QUARTER - call.input_base / 4;
    return QUARTER < 2 ? strip_of(inputs[at[0]], inputs[at[1]]) : BLANK;
  }
  uvec2 at = 4 * tokens_of(i) + QUARTER - call.input_base / 2;
  return strip_of(from_bytes(input_bytes[at[0]]), from_bytes(input_bytes[at[1]]));
}

// Makes the block's codes the left operand.
void enter() {
  Strip deep[TILES];
  if (has(FROM_MERGE)) EACH_STRIP deep[i] = deep_of(i, OWN_SLAB);
  EACH_STRIP carried[i] = input_of(i);
  if (has(FROM_MERGE)) EACH_STRIP carried[i] = merged(OWN_SLAB, carried[i], deep[i]);
  if (IS_NARROW && has(FROM_LANES)) {
    EACH_STRIP set_left(i, carried[i]);
    clear();
    multiply();
    EACH_STRIP carried[i] = settled(sums[i]);
  }
  if (has(FROM_LANES | FROM_MERGE)) {
    EACH_STRIP {
      Strip codes = codes_of(carried[i]);
      set_left(i, codes);
      if (!has(SKIPS_RAW)) carried[i] = codes;
    }
  } else {
    EACH_STRIP set_left(i, carried[i]);
  }
  meet();
}

// Makes the codes of `f` the left operand.
void feed_forward() {
  Sums expert[TILES];
  uvec4 scales = parameters(call.ffn_skip, OWN_PIECE);
  EACH_STRIP expert[i] = IS_NARROW ? skipped(carried[i], scales) : ZEROS;
  uint contract = next_panel + HIDDEN_SLABS * WIDTH;
  [[dont_unroll]] for (uint slab = 0; slab < HIDDEN_SLABS; slab++) {
    clear();
    multiply();
    Panel w = panel_at(contract + slab);
    EACH_STRIP add_product(expert[i], activated(settled(sums[i])), w);
  }
  next_panel += HIDDEN_SLABS;
  if (IS_NARROW) {
    EACH_STRIP sums[i] = expert[i];
  } else {
    meet();
    EACH_STRIP {
      sums[i] = skipped(left_at(OWN_SLAB, i), scales);
      set_left(i, codes_of(settled(expert[i])));
    }
    meet();
    multiply();
    meet();
  }
  EACH_STRIP {
    carried[i] = settled(sums[i]);
    set_left(i, codes_of(carried[i]));
  }
  meet();
}

// Makes the codes `a` the left operand.
void attention(uint prior) {
  Strip queries[TILES], keys[TILES], values[TILES];
  clear();
  multiply();
  EACH_STRIP queries[i] = query_of(sums[i], OWN_SLAB);
  clear();
  multiply();
  EACH_STRIP keys[i] = key_of(sums[i]);
  clear();
  multiply();
  EACH_STRIP values[i] = value_of(sums[i]);
  if (!IS_NARROW) EACH_STRIP carried[i] = left_at(OWN_SLAB, i);
  meet();
  attend(queries, keys, values, OWN_SLAB, prior);
  meet();
  EACH_STRIP set_left(i, queries[i]);
  meet();
}

void leave_head() {
  EACH_STRIP set_left(i, settled(sums[i]));
  clear();
  multiply();
  EACH_STRIP {
    Strip head = settled(sums[i]);
    if (QUARTER == 0 && is_live(i)) {
      output_bytes[tokens_of(i)[0] - call.output_base / 2] = upper_of(head).xy;
      output_bytes[tokens_of(i)[1] - call.output_base / 2] = lower_of(head).xy;
    }
  }
}

void leave_codes() {
  EACH_STRIP {
    Strip raw = settled(sums[i]), codes = codes_of(raw);
    if (!IS_NARROW || call.output_words > 8) {
      store_strip(i, OWN_SLAB, codes);
    } else if (is_live(i)) {
      uvec2 at = 4 * tokens_of(i) + QUARTER - call.output_base / 2;
      output_bytes[at[0]] = to_bytes(upper_of(codes));
      output_bytes[at[1]] = to_bytes(lower_of(codes));
    }
    if (has(POOLS)) pool(i, OWN_SLAB, raw);
  }
}

void main() {
  // Each head has as many panels, and they end with its prior.
  uint count = panels.length() / (128 * WIDTH);
  next_panel = count * OWN_SLAB;
  locate(true);
  if (WIDTH > 2) warm_panels();
  enter();
  feed_forward();
  attention(count * (OWN_SLAB + 1) - PRIOR_PANELS);
  uvec4 scales = parameters(call.skip, OWN_PIECE);
  EACH_STRIP sums[i] = skipped(carried[i], scales);
  multiply();
  if (IS_NARROW && has(TO_HEAD)) leave_head(); else leave_codes();
}
