// One head's queries, keys and values, from the whole input. WIDTH is 3.

// Leaves the halves of the first two in QUERIES and KEYS, and those of the third as the results.
void project_head() {
  begin_product(0, 3 * COLUMN * call.slabs);
  UNROLLED(sum, 3) clear(sum);
  finish_product();
  take(0);
  put(QUERIES);
  take(1);
  put(KEYS);
  take(2);
}

// Writes a region as slab `index` of the output.
void store_slab(Region from, uint index) {
  EACH_PIECE(4) store(tokens[ROW_OF(4)], 4 * index + PIECE_OF(4), scratch[place(from, ROW_OF(4), PIECE_OF(4))]);
}
