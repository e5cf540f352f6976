// How work is dealt out. A column of the grid owns some weights; its rows share the tokens, 64 to a warpgroup at a time.
#pragma once
#include "stage.cuh"

// What the host needs to know of a kernel. src/kernels.rs mirrors it.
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

// Walks this warpgroup's windows.
class Windows {
  const Args& args;
  u32 across, down;
  Point window, stride;

 public:
  DEVICE Windows(const Args& args)
      : args(args), across((args.level.width + args.shift_x + 7) / 8), down((args.level.height + args.shift_y + 7) / 8) {
    const u32 first = warpgroup() * gridDim.y + blockIdx.y, step = warpgroups() * gridDim.y;
    window = {first % across, first / across};
    stride = {step % across, step / across};
  }

  DEVICE bool more() const { return window.y < down; }

  DEVICE void advance() {
    window.x += stride.x, window.y += stride.y;
    if (window.x >= across) window.x -= across, ++window.y;
  }

  DEVICE Quarter own() const {
    const Point p = {2 * window.x + quarter() % 2 - args.shift_x / 4, 2 * window.y + quarter() / 2 - args.shift_y / 4};
    return {p, p.y * (args.level.width / 4) + p.x, p.x < args.level.width / 4 && p.y < args.level.height / 4};
  }
};
