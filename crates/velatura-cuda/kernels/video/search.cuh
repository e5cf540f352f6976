// BlockMotion matching. A warp takes one block: each lane holds a column of half of its window.
#pragma once

#include "yuv.cuh"

constexpr int STEP = 8, WINDOW = 16, FINE = 32, REACH = 4, DESCENTS = 3, REFINEMENTS = 3;
constexpr int STRAYING_COST = 48, STRAYING_LIMIT = 6, LENGTH_COST = 4;
constexpr float DAMPING = 600.0f;
constexpr int LANE_ROWS = WINDOW * WINDOW / 32;

struct Vector {
  int x, y;
  DEVICE bool operator==(Vector other) const { return x == other.x && y == other.y; }
  DEVICE int distance(Vector other) const { return abs(x - other.x) + abs(y - other.y); }
};

struct BlockMotion {
  Vector vector;
  int difference;
};

template <class T> struct Grid {
  T* items;
  int width, height;
  DEVICE T at(int x, int y) const { return items[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)]; }
};

// Three channels in the low bytes.
using Guides = Grid<u32>;

struct Pair {
  Guides now, before;
};

DEVICE int channel(u32 pixel, int index) { return pixel >> 8 * index & 255; }
DEVICE int warp_sum(int part) { return __reduce_add_sync(0xffffffffu, part); }

// The four pixels around a pixel plus a vector.
struct Between {
  u32 a, b, c, d;
  int right, down;

  DEVICE Between(const Guides& grid, int x, int y, Vector vector) : right(vector.x & 31), down(vector.y & 31) {
    x += vector.x >> 5, y += vector.y >> 5;
    a = grid.at(x, y), b = grid.at(x + 1, y), c = grid.at(x, y + 1), d = grid.at(x + 1, y + 1);
  }

  DEVICE int operator[](int i) const {
    auto across = [&](u32 left, u32 next) { return channel(left, i) * (FINE - right) + channel(next, i) * right; };
    return (across(a, b) * (FINE - down) + across(c, d) * down + FINE / 2) >> 5;
  }
};

DEVICE u32 halved(const Guides& finer, int x, int y) {
  // Two channels to a word, with 16 bits each.
  u32 even = 32 << 16 | 32, odd = even;
#pragma unroll
  for (int index = 0; index < 16; index++) {
    int column = index % 4, row = index / 4;
    u32 pixel = finer.at(2 * x + column - 1, 2 * y + row - 1), weight = (column % 3 ? 3 : 1) * (row % 3 ? 3 : 1);
    even += (pixel & 0x00ff00ff) * weight;
    odd += (pixel >> 8 & 0x00ff00ff) * weight;
  }
  return (even >> 6 & 0x00ff00ff) | (odd >> 6 & 0x00ff00ff) << 8;
}

// This lane's first pixel of a block's window. Its others lie below it.
DEVICE Vector lane_start(const Guides& now, int x, int y) {
  auto start = [](int block, int size) { return max(min(block * STEP - STEP / 2, size - WINDOW), 0); };
  const int lane = threadIdx.x;
  return {start(x, now.width) + lane % WINDOW, start(y, now.height) + lane / WINDOW * LANE_ROWS};
}

// Every lane of the warp holds the same `best` and `cost`, so they branch alike.
struct Match {
  const Guides& before;
  Vector start, predicted;
  u32 column[LANE_ROWS];
  BlockMotion best{};
  int cost = INT_MAX;

  DEVICE Match(const Pair& pair, int x, int y, Vector predicted)
      : before(pair.before), start(lane_start(pair.now, x, y)), predicted(predicted) {
#pragma unroll
    for (int row = 0; row < LANE_ROWS; row++) column[row] = pair.now.at(start.x, start.y + row);
  }

  DEVICE void consider(Vector vector) {
    int straying = min(vector.distance(predicted), STRAYING_LIMIT);
    int penalty = STRAYING_COST * straying + LENGTH_COST * vector.distance({0, 0});
    if (penalty >= cost || (vector == best.vector && cost < INT_MAX)) return;
    int part = 0;
#pragma unroll
    for (int row = 0; row < LANE_ROWS; row++) part += __vsadu4(column[row], before.at(start.x + vector.x, start.y + row + vector.y));
    int difference = warp_sum(part), found = difference + penalty + (difference >> 4) * straying;
    if (found < cost) best = {vector, difference}, cost = found;
  }

  DEVICE void consider_square(Vector middle, int reach) {
#pragma unroll 1
    for (int dy = -reach; dy <= reach; dy++) {
#pragma unroll 1
      for (int dx = -reach; dx <= reach; dx++) consider({middle.x + dx, middle.y + dy});
    }
  }
};

struct Seeds {
  // Null on the coarsest level's first search.
  Grid<BlockMotion> blocks;
  u32 coarser, unused;

  DEVICE Vector near(int x, int y, int dx, int dy) const {
    if (!blocks.items) return {0, 0};
    if (!coarser) return blocks.at(x + 2 * dx, y + 2 * dy).vector;
    Vector vector = blocks.at(x / 2 + dx, y / 2 + dy).vector;
    return {2 * vector.x, 2 * vector.y};
  }
};

DEVICE BlockMotion searched(const Pair& pair, const Seeds& seeds, int x, int y) {
  auto seed = [&](int dx, int dy) {
    Vector vector = seeds.near(x, y, dx, dy);
    return Vector{(vector.x + FINE / 2) >> 5, (vector.y + FINE / 2) >> 5};
  };
  Match found(pair, x, y, seed(0, 0));
  found.consider(found.predicted);
  found.consider_square({0, 0}, seeds.blocks.items ? 0 : REACH);
#pragma unroll 1
  for (int index = 0; index < 9; index++) found.consider(seed(index % 3 - 1, index / 3 - 1));
  for (int descent = 0; descent < DESCENTS; descent++) {
    Vector from = found.best.vector;
    found.consider_square(from, 1);
    if (found.best.vector == from) break;
  }
  return {{found.best.vector.x * FINE, found.best.vector.y * FINE}, found.best.difference};
}

struct Moments {
  int xx, xy, yy, xr, yr;
};

DEVICE Moments moments(const Pair& pair, Vector start, Vector vector) {
  auto luma = [&](int x, int y) { return channel(pair.now.at(x, y), 0); };
  Moments m{};
#pragma unroll
  for (int row = 0; row < LANE_ROWS; row++) {
    int x = start.x, y = start.y + row, from_x = x + (vector.x >> 5), from_y = y + (vector.y >> 5);
    bool inside = from_x >= 0 && from_x < pair.now.width - 1 && from_y >= 0 && from_y < pair.now.height - 1;
    int gx = (luma(x + 1, y) - luma(x - 1, y)) * inside, gy = (luma(x, y + 1) - luma(x, y - 1)) * inside;
    int miss = Between(pair.before, x, y, vector)[0] - luma(x, y) * FINE;
    m = {m.xx + gx * gx, m.xy + gx * gy, m.yy + gy * gy, m.xr + gx * miss, m.yr + gy * miss};
  }
  return {warp_sum(m.xx), warp_sum(m.xy), warp_sum(m.yy), warp_sum(m.xr), warp_sum(m.yr)};
}

DEVICE BlockMotion refined(const Pair& pair, const Seeds& coarser, BlockMotion block, int x, int y) {
  const Vector start = lane_start(pair.now, x, y), whole = block.vector, inherited = coarser.near(x, y, 0, 0);
  const Vector prior = max(abs(inherited.x - whole.x), abs(inherited.y - whole.y)) <= FINE ? inherited : whole;
  const float damping = DAMPING + float(block.difference) * float(block.difference) / 256.0f;
  Vector vector = whole;
#pragma unroll 1
  for (int refinement = 0; refinement < REFINEMENTS; refinement++) {
    Moments m = moments(pair, start, vector);
    float xx = float(m.xx) + damping, xy = float(m.xy), yy = float(m.yy) + damping, determinant = xx * yy - xy * xy;
    float across = damping * float(prior.x - vector.x) - 2.0f * float(m.xr);
    float down = damping * float(prior.y - vector.y) - 2.0f * float(m.yr);
    auto rounded = [&](float part) { return int(limit(part / determinant, -24.0f, 24.0f) + 32.5f) - 32; };
    Vector step{rounded(yy * across - xy * down), rounded(xx * down - xy * across)};
    if (step == Vector{0, 0}) break;
    vector = {clamp(vector.x + step.x, whole.x - FINE, whole.x + FINE), clamp(vector.y + step.y, whole.y - FINE, whole.y + FINE)};
  }
  return {vector, block.difference};
}
