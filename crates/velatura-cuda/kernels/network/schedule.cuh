// How work is dealt out. A column of the grid owns some weights; its rows share the tokens, 64 to a warpgroup at a time.
#pragma once
#include "stage.cuh"

// What the host needs to know of a kernel. src/network/kernels.rs mirrors it.
struct Shape {
  // Packed bytes for each column of the grid.
  u32 weight_bytes;
  u32 shared_bytes;
  u32 warpgroups;
  // Of each thread, at most.
  u32 registers;
  // Output channels of each column.
  u32 outputs;
  u32 starts_early;
};

// Calls `task(tile, inside)` with this warp's tiles. The last group of four may reach past the tensor.
template <class Task>
DEVICE void for_each_tile(const Level& level, Task task) {
  const u32 tiles = level.tiles();
  for (u32 first = 4 * (warpgroup() * gridDim.y + blockIdx.y); first < tiles; first += 4 * warpgroups() * gridDim.y)
    task(first + quarter(), first + quarter() < tiles);
}

// A warp's quarter of a window.
struct Quarter {
  // In tiles.
  Point position;
  u32 tile;
  bool inside;
};

// Walks this warp's quarters of its warpgroup's windows. Positions are in tiles, and may be -1.
class Windows {
  const Level& level;
  int x, y, end_x, end_y;
  u32 across, step_x, step_y;

 public:
  DEVICE Windows(const Args& args) : level(args.level) {
    const u32 columns = (level.width + args.shift_x + 7) / 8;
    const u32 first = warpgroup() * gridDim.y + blockIdx.y, step = warpgroups() * gridDim.y, own = uniform(quarter());
    const int left = own % 2 - args.shift_x / 4, top = own / 2 - args.shift_y / 4;
    x = left + 2 * (first % columns), y = top + 2 * (args.first_row + first / columns);
    across = 2 * columns, end_x = left + across, end_y = top + 2 * args.end_row;
    step_x = 2 * (step % columns), step_y = 2 * (step / columns);
  }

  DEVICE bool more() const { return y < end_y; }

  DEVICE void advance() {
    x += step_x, y += step_y;
    if (x >= end_x) x -= across, y += 2;
  }

  DEVICE Quarter own() const {
    const Point p = {u32(x), u32(y)};
    return {p, p.y * (level.width / 4) + p.x, p.x < level.width / 4 && p.y < level.height / 4};
  }
};
