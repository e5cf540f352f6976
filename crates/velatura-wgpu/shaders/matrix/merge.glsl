// The merge of a lateral, which is the input, with the deeper level.

// The halves of one piece of a row, given the lateral's codes.
uvec4 merged(uvec4 lateral, uint row, uint piece) {
  uvec4 deep = uvec4(0);
  if (has(DEEP_FLOATS | DEEP_CODES) && tokens[row] != NONE) deep = other_piece(deep_tokens[row], piece);
  if (has(DEEP_CODES)) deep = mul(deep, parameters(call.deep_scale, piece));
  return fused(lateral, parameters(call.lateral_scale, piece), deep);
}
