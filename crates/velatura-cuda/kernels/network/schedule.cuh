// How work is dealt out. A column of the grid owns some weights; its rows share the tokens, 64 to a warpgroup at a time.
#pragma once
#include "stage.cuh"

// What the host needs to know of a kernel. src/network/catalogue.rs mirrors it.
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
  // How many columns of the grid share one packed column: 1, or 2 with half of its outputs each.
  u32 cuts = 1;
  // Further warpgroups of a chain, which take no turns.
  u32 servers = 0;
};

// The registers of a thread, when a block of so many warpgroups fills a multiprocessor.
constexpr u32 registers_for(u32 warpgroups) { return warpgroups > 2 ? 512 / warpgroups / 8 * 8 : 255; }

// A warpgroup's place in a call's grid, and its rank among the `groups` that share a column and a row.
struct Share {
  u32 column, columns, row, rows, rank, groups;
  // Its number in the block, which `rank` need not be.
  u32 group;
  // The warp's number in the warpgroup.
  u32 quarter;

  static DEVICE Share of_launch() {
    const u32 group = warpgroup();
    return {blockIdx.x, gridDim.x, blockIdx.y, gridDim.y, group, warpgroups(), group, uniform(::quarter())};
  }
  DEVICE u32 first_turn() const { return rank * rows + row; }
  DEVICE u32 turns_apart() const { return groups * rows; }
};

// A task is one column and one row of a call. This one is all that its block does, so the launch before it has written
// every tile, and there is nothing to wait for or to tell. `ChainedTask` is its counterpart.
template <u32 WEIGHT_BYTES, u32 SCRATCH_BYTES = 0, u32 GROUPS = 1>
struct OnlyTask {
  using Shared = Stage<WEIGHT_BYTES + SCRATCH_BYTES>;
  // What a product may plan with. Four warpgroups have more, and keep some for what they load beside it.
  static constexpr int REGISTERS = GROUPS == 4 ? 104 : 96;
  static constexpr bool TAKES_HINTS = false;
  struct Signal {
    DEVICE void finish() const {}
  };

  const Args& args;
  const Shared stage = {};
  const Share share = Share::of_launch();

  DEVICE OnlyTask(const Args& args) : args(args) { stage.load_weights(args, WEIGHT_BYTES); }
  DEVICE ~OnlyTask() { await_weights(); }

  // Where the warpgroups exchange keys and values.
  DEVICE u32 exchange() const { return WEIGHT_BYTES; }
  DEVICE void await_weights() const { stage.await_weights(0); }
  DEVICE Signal signal(u32) const { return {}; }
  DEVICE void await_tile(const Signal&) const {}
  DEVICE void await_head(u32) const {}
  DEVICE void finish_head(u32) const {}
  DEVICE void await_place() const {}
  DEVICE void yield_place() const {}
};

// Calls `turn(tile, inside)` with this warp's tiles. The last group of four may reach past the tensor.
template <class Turn>
DEVICE void for_each_tile(const Level& level, const Share& share, Turn turn) {
  const u32 tiles = level.tiles();
  for (u32 first = 4 * share.first_turn(); first < tiles; first += 4 * share.turns_apart())
    turn(first + share.quarter, first + share.quarter < tiles);
}

// A warp's quarter of a window.
struct Quarter {
  // In tiles.
  Point position;
  u32 tile;
  bool inside;
};

// Quarter `which` of the window of this number.
DEVICE Quarter quarter_of(const Args& args, u32 window, u32 which) {
  const Level& level = args.level;
  const Point at = args.window_columns.divide(window);
  const Point p = {2 * at.x + which % 2 - args.shift_x / 4, 2 * at.y + which / 2 - args.shift_y / 4};
  return {p, p.y * (level.width / 4) + p.x, p.x < level.width / 4 && p.y < level.height / 4};
}

// What `store_pooled` takes, for the first slab of a quarter.
DEVICE u32* pooled_words(const Args& args, const Quarter& q, u32 slabs) {
  const u32 tile = q.position.y / 2 * (args.other_level.width / 4) + q.position.x / 2;
  return args.other + (tile * 128 * slabs + deeper_word_of_lane(q.position) + pooled_half());
}

// Walks this warp's quarters of its warpgroup's windows. Positions are in tiles, and may be -1.
class Windows {
  Point tiles;
  int x, y, end_x, end_y;
  u32 across, step_x, step_y;

 public:
  DEVICE Windows(const Args& args, const Share& share) : tiles{args.level.width / 4, args.level.height / 4} {
    const Divisor columns = args.window_columns;
    const Point first = columns.divide(share.first_turn()), step = columns.divide(share.turns_apart());
    const int left = share.quarter % 2 - args.shift_x / 4, top = share.quarter / 2 - args.shift_y / 4;
    x = left + 2 * first.x, y = top + 2 * (args.first_row + first.y);
    across = 2 * columns.value, end_x = left + across, end_y = top + 2 * args.end_row;
    step_x = 2 * step.x, step_y = 2 * step.y;
  }

  // For a long walk. The compiler then keeps its constants, where it would work them out again in every turn.
  DEVICE Windows pinned() const {
    Windows w = *this;
    w.tiles = {uniform(tiles.x), uniform(tiles.y)}, w.end_x = uniform(end_x), w.end_y = uniform(end_y);
    w.across = uniform(across), w.step_x = uniform(step_x), w.step_y = uniform(step_y);
    return w;
  }

  DEVICE bool more() const { return y < end_y; }

  DEVICE void advance() {
    x += step_x, y += step_y;
    if (x >= end_x) x -= across, y += 2;
  }

  DEVICE Quarter own() const {
    const Point p = {u32(x), u32(y)};
    return {p, p.y * tiles.x + p.x, p.x < tiles.x && p.y < tiles.y};
  }
};
