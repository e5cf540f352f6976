// The pooled codes of a block's halves. The grid then covers the padding of the deeper level too.

// Writes the 16 cells of one slab of `raw`, which is slab `index` of the output.
void pool(Region raw, uint index) {
  if (!HAS_ROW) return;
  uint cell = THREAD / 4, piece = THREAD % 4, row = cell / 2 * 8 + cell % 2 * 2, at = place(raw, row, piece);
  if (deep_tokens[row] == NONE) return;
  uvec4 above = add(scratch[at], scratch[at + raw.pitch]);
  uvec4 below = add(scratch[at + 4 * raw.pitch], scratch[at + 5 * raw.pitch]);
  uvec4 mean = tokens[row] == NONE ? uvec4(0) : mul(add(above, below), all_of(0.25));
  // Whatever the output holds, these are halves.
  uint pieces = max(call.output_words / 4, 4);
  pooled[deep_tokens[row] * pieces - call.pooled_base / 4 + 4 * index + piece] = PAIRS(code, mean);
}
