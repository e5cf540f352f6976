// From blocks to a vector and a confidence for every pixel, and the verdict on the frame.
#pragma once

#include "search.cuh"

constexpr int BINS = 64, CUT_PERCENT = 45, CUT_CODES = 8, MAX_GRAIN = 24, AGREEMENT = 2 * FINE;

struct Verdict {
  u32 cut;
  int grain;
};

struct alignas(8) Miss {
  short a, b, c, unused;
  DEVICE int size() const { return abs(int(a)) + abs(int(b)) + abs(int(c)); }
};

struct Misses {
  int of_sums, absolute;
};

template <int SIDE> DEVICE Misses misses(const Grid<Miss>& all, int left, int top) {
  int a = 0, b = 0, c = 0, absolute = 0;
#pragma unroll
  for (int index = 0; index < SIDE * SIDE; index++) {
    Miss miss = all.at(left + index % SIDE, top + index / SIDE);
    a += miss.a, b += miss.b, c += miss.c, absolute += miss.size();
  }
  return {abs(a) + abs(b) + abs(c), absolute};
}

// `counts` holds the bins of the sharp misses, then those of the smooth ones.
DEVICE void count_block(const Grid<Miss>& all, const Grid<BlockMotion>& blocks, u32* counts, int x, int y) {
  int sharp = 0, smooth = 0;
  for (int quarter = 0; quarter < 4; quarter++) {
    Misses part = misses<4>(all, x * STEP + quarter % 2 * 4, y * STEP + quarter / 2 * 4);
    sharp += part.absolute, smooth += part.of_sums;
  }
  auto apart = [&](int dx, int dy) { return blocks.at(x, y).vector.distance(blocks.at(x + dx, y + dy).vector) > AGREEMENT; };
  smooth *= 1 + apart(2, 0) + apart(0, 2);
  atomicAdd(counts + min(sharp / (STEP * STEP * FINE), BINS - 1), 1u);
  atomicAdd(counts + BINS + min(smooth / (STEP * STEP * FINE), BINS - 1), 1u);
}

DEVICE int median(const u32* counts, u32 total) {
  u32 below = 0;
  int bins_short_of_half = 0;
#pragma unroll
  for (int bin = 0; bin < BINS; bin++) bins_short_of_half += 2 * (below += counts[bin]) < total;
  return bins_short_of_half;
}

DEVICE Verdict judged(const u32* counts, u32 total) {
  int grain = clamp(median(counts, total) - median(counts + BINS, total), 0, MAX_GRAIN);
  u32 lost = 0;
#pragma unroll
  for (int bin = 0; bin < BINS; bin++) lost += bin >= CUT_CODES + grain ? counts[BINS + bin] : 0;
  return {100 * lost >= CUT_PERCENT * total, grain};
}

DEVICE Miss miss(const Pair& pair, int x, int y, Vector vector) {
  const u32 now = pair.now.at(x, y);
  const Between before(pair.before, x, y, vector);
  auto part = [&](int index) { return short(before[index] - channel(now, index) * FINE); };
  return {part(0), part(1), part(2), 0};
}

DEVICE Vector pixel_vector(const Pair& pair, const Grid<BlockMotion>& blocks, int x, int y) {
  const int across = 2 * x + 1 - STEP, below = 2 * y + 1 - STEP;
  const int left = across >> 4, top = below >> 4, right = across & 15, down = below & 15;
  auto near = [&](int index) { return blocks.at(left + index % 2, top + index / 2).vector; };
  const Vector a = near(0), b = near(1), c = near(2), d = near(3);
  if (max(a.distance(b), max(a.distance(c), a.distance(d))) <= AGREEMENT) {
    auto blend = [&](int a, int b, int c, int d) {
      return ((a * (16 - right) + b * right) * (16 - down) + (c * (16 - right) + d * right) * down + 128) >> 8;
    };
    return {blend(a.x, b.x, c.x, d.x), blend(a.y, b.y, c.y, d.y)};
  }
  Vector best{};
  int least = INT_MAX;
#pragma unroll 1
  for (int index = 0; index < 4; index++) {
    Vector vector = near(index);
    int misfit = miss(pair, x, y, vector).size();
    for (int corner = 0; corner < 4; corner++) misfit += miss(pair, x + corner % 2 * 2 - 1, y + corner / 2 * 2 - 1, vector).size();
    if (misfit < least) best = vector, least = misfit;
  }
  return best;
}

DEVICE u8 pixel_confidence(const Grid<Miss>& all, Verdict verdict, int x, int y) {
  Misses around = misses<3>(all, x - 1, y - 1);
  int error = around.of_sums + around.absolute / 2;
  int trusted = (5 + 2 * verdict.grain) * 9 * FINE, withheld = 2 * trusted + 8 * 9 * FINE;
  return verdict.cut ? 0 : clamp(255 * (withheld - error) / (withheld - trusted), 0, 255);
}
