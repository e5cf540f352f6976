#version 450
// Sorts a panel by invocation, in place, if units.glsl says so.

#include "units.glsl"

// Whether the panels hold start values, and not weights.
layout(constant_id = 6) const uint OF_STARTS = 0;

layout(binding = 0) subgroupcoherent buffer Panels { uvec4 panels[]; };

#define PANEL gl_WorkGroupID.x
#define KEEP(tile, index) EACH_PAIR(tile) { \
    panels[arranged_place(PANEL, PAIR_INDEX(tile, index))][PAIR_INDEX(tile, index) % 4] = bits(PAIR_OF(tile)); \
  }

void between_loads_and_stores() {
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
}

void main() {
  if (gl_SubgroupID != 0) return;
  Right weights[STEPS][ACROSS];
  Halves starts[32 / M][ACROSS];
  if (OF_STARTS == 0 && IS_ARRANGED(weights[0][0], K * N)) {
    UNROLLED(k, STEPS) UNROLLED(j, ACROSS) coopMatLoad(weights[k][j], panels, panel_place(PANEL, N * j, K * k), 2, BY_COLUMNS);
    between_loads_and_stores();
    UNROLLED(k, STEPS) UNROLLED(j, ACROSS) KEEP(weights[k][j], k * ACROSS + j)
  } else if (OF_STARTS != 0 && IS_ARRANGED(starts[0][0], M * N)) {
    UNROLLED(i, 32 / M) UNROLLED(j, ACROSS) coopMatLoad(starts[i][j], panels, panel_place(PANEL, M * i, N * j), 2, BY_ROWS);
    between_loads_and_stores();
    UNROLLED(i, 32 / M) UNROLLED(j, ACROSS) KEEP(starts[i][j], i * ACROSS + j)
  }
}
