// Products on the matrix units, of any shape whose sides are 8 or 16.
//
// A team is a subgroup, and has TILES times M of the 64 rows. It multiplies a slab, 32 channels of those rows, by a panel of 32
// by 32 weights, and sums in f32. Subgroups beyond the teams stand by. A kernel defines SUMS and RIGHTS, the slabs and
// the panels that it holds in registers, and SCRATCH, its pieces of workgroup memory for each row.

const uint TEAMS = 64 / (TILES * M);
#define IN_TEAM (gl_WorkGroupSize.x / FEWEST == TEAMS || gl_SubgroupID < TEAMS)
#define TEAM_ROW (TILES * M * gl_SubgroupID)
#define EACH_TILE if (IN_TEAM) UNROLLED(i, TILES) UNROLLED(j, ACROSS)
#define EACH_LEFT if (IN_TEAM) UNROLLED(i, TILES) UNROLLED(k, STEPS)

Left left[TILES][STEPS];
// Panels on their way: their pieces if they are arranged, and otherwise their numbers.
uvec4 right_pieces[RIGHTS][MOST <= 64 ? 128 / MOST : 1];
uint right_panels[RIGHTS];
Sum sums[SUMS][TILES][ACROSS];
// A slab of results, on its way from a sum or into one.
Halves halves[TILES][ACROSS];

shared uvec4 scratch[64 * (SCRATCH)];

// Rows in `scratch`. An odd pitch keeps neighbouring rows in different banks.
struct Region {
  uint first, pitch;
};

Region slab_of(Region region, uint slab) { return Region(region.first + 4 * slab, region.pitch); }
uint place(Region region, uint row, uint piece) { return region.first + row * region.pitch + piece; }

// Orders a team's own stores and loads of `scratch`.
void team_barrier() {
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}

void load_left(Region from) {
  EACH_LEFT coopMatLoad(left[i][k], scratch, place(from, TEAM_ROW + M * i, K / 8 * k), from.pitch, BY_ROWS);
}

#define EACH_STEP if (IN_TEAM) UNROLLED(k, STEPS) UNROLLED(j, ACROSS)

void add_step(uint sum, uint k, uint j, Right tile) {
  UNROLLED(i, TILES) sums[sum][i][j] = coopMatMulAdd(left[i][k], tile, sums[sum][i][j]);
}

void fetch(uint right, uint panel) {
  Right tile;
  right_panels[right] = panel;
  if (IN_TEAM && IS_ARRANGED(tile, K * N)) {
    UNROLLED(piece, right_pieces[0].length()) right_pieces[right][piece] = panels[arranged_place(panel, 4 * piece)];
  }
}

// Adds the left operand times a panel that was fetched.
void multiply(uint sum, uint right) {
  EACH_STEP {
    Right tile;
    if (IS_ARRANGED(tile, K * N)) {
      EACH_PAIR(tile) {
        uint index = PAIR_INDEX(tile, k * ACROSS + j);
        SET_PAIR(tile, pair(right_pieces[right][index / 4][index % 4]))
      }
    } else {
      coopMatLoad(tile, panels, panel_place(right_panels[right], N * j, K * k), 2, BY_COLUMNS);
    }
    add_step(sum, k, j, tile);
  }
}

void clear(uint sum) { EACH_TILE sums[sum][i][j] = Sum(0.0); }
void start(uint sum) { EACH_TILE sums[sum][i][j] = Sum(halves[i][j]); }
void settle(uint sum) { EACH_TILE halves[i][j] = Halves(sums[sum][i][j]); }

void load_halves(Region from) {
  EACH_TILE coopMatLoad(halves[i][j], scratch, place(from, TEAM_ROW + M * i, N / 8 * j), from.pitch, BY_ROWS);
}

void put(Region to) {
  EACH_TILE coopMatStore(halves[i][j], scratch, place(to, TEAM_ROW + M * i, N / 8 * j), to.pitch, BY_ROWS);
}

// Tile `i`, `j` from row `first` on, in a panel of start values or of scales.
Halves panel_tile(uint panel, uint first, uint i, uint j) {
  Halves tile;
  if (IS_ARRANGED(tile, M * N)) {
    EACH_PAIR(tile) {
      uint index = PAIR_INDEX(tile, i * ACROSS + j);
      uvec4 piece = panels[arranged_place(panel, index) + 4 * first];
      SET_PAIR(tile, pair(piece[index % 4]))
    }
  } else {
    coopMatLoad(tile, panels, panel_place(panel, first + M * i, N * j), 2, BY_ROWS);
  }
  return tile;
}

#define APPLY(f) EACH_TILE EACH_PAIR(halves[i][j]) SET_PAIR(halves[i][j], f(PAIR_OF(halves[i][j])))

// Makes the results the left operand, by way of a region that no other team reads.
void turn(Region through) {
  team_barrier();
  put(through);
  team_barrier();
  load_left(through);
}
