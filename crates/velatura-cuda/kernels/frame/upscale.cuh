// The source enlarged to the size of the output, by Catmull-Rom over 4x4 taps.
#pragma once

#include "job.cuh"

struct Taps {
  int first;
  float fraction, weights[4];

  DEVICE u32 place(int tap, u32 source) const { return u32(min(max(first + tap, 0), int(source) - 1)); }
  DEVICE int nearest() const { return fraction < 0.5f ? 1 : 2; }
};

DEVICE Taps taps(u32 at, u32 source, u32 size) {
  u32 steps = (2 * at + 1) * source + size;
  float fraction = float(steps % (2 * size)) / float(2 * size), square = fraction * fraction, cube = square * fraction;
  return {int(steps / (2 * size)) - 2,
          fraction,
          {square - (fraction + cube) * 0.5f, 1.5f * cube - 2.5f * square + 1.0f,
           2.0f * square - 1.5f * cube + 0.5f * fraction, (cube - square) * 0.5f}};
}

DEVICE bool is_finite(Rgba v) { return is_finite(v.rgb.r) && is_finite(v.rgb.g) && is_finite(v.rgb.b) && is_finite(v.alpha); }

template <class F> DEVICE Rgba zip(Rgba a, Rgba b, F f) { return {a.rgb.zip(b.rgb, f), f(a.alpha, b.alpha)}; }

DEVICE Rgba add_weighted(Rgba sum, Rgba term, float weight) {
  return {sum.rgb + term.rgb * weight, sum.alpha + term.alpha * weight};
}

DEVICE Rgba visible_color(const Rgba (&inner)[4], float right, float down, Rgba nearest) {
  float left = 1.0f - right, up = 1.0f - down, areas[] = {left * up, right * up, left * down, right * down}, total = 0.0f;
  Rgb sum{};
#pragma unroll
  for (int i = 0; i < 4; i++) {
    float weight = areas[i] * sat(inner[i].alpha);
    sum = sum + inner[i].rgb * weight;
    total = total + weight;
  }
  return {total > 0.0f ? sum / total : nearest.rgb, nearest.alpha};
}

DEVICE Rgba upscaled(const Params& p, const Image& source, u32 x, u32 y) {
  const Taps across = taps(x, source.size.width, p.size.width), down = taps(y, source.size.height, p.size.height);
  auto read = [&](int column, int row) {
    return source.read(across.place(column, source.size.width), down.place(row, source.size.height));
  };
  const Rgba nearest = read(across.nearest(), down.nearest());
  if (!is_finite(nearest)) return nearest;
  auto tap = [&](int column, int row) {
    Rgba pixel = read(column, row);
    if (!is_finite(pixel)) pixel = nearest;
    return pixel;
  };

  const Rgba inner[] = {tap(1, 1), tap(2, 1), tap(1, 2), tap(2, 2)};
  Rgba low = inner[0], high = inner[0];
#pragma unroll
  for (int i = 1; i < 4; i++) {
    low = zip(inner[i], low, [](float value, float least) { return value < least ? value : least; });
    high = zip(inner[i], high, [](float value, float most) { return value > most ? value : most; });
  }

  const bool straight = p.alpha == Alpha::STRAIGHT;
  Rgba base = nearest;
  if (straight && low.alpha != high.alpha) base = visible_color(inner, across.fraction, down.fraction, nearest);
  const float most_alpha = sat(high.alpha);
  Rgba sum{};
  bool opaque = true;
#pragma unroll
  for (int row = 0; row < 4; row++) {
    Rgba row_sum{};
#pragma unroll
    for (int column = 0; column < 4; column++) {
      Rgba pixel = tap(column, row), difference{pixel.rgb - base.rgb, pixel.alpha - base.alpha};
      if (pixel.alpha < 1.0f) {
        opaque = false;
        if (straight && sat(pixel.alpha) < most_alpha) difference.rgb = difference.rgb * (sat(pixel.alpha) / most_alpha);
      }
      row_sum = add_weighted(row_sum, difference, across.weights[column]);
    }
    sum = add_weighted(sum, row_sum, down.weights[row]);
  }

  Rgb color = base.rgb + sum.rgb;
  if (p.encoding != Encoding::SRGB || !(straight || opaque)) {
    color = {limit(color.r, low.rgb.r, high.rgb.r), limit(color.g, low.rgb.g, high.rgb.g), limit(color.b, low.rgb.b, high.rgb.b)};
  }
  if (p.encoding == Encoding::SRGB) color = sat(color);
  return {color, limit(base.alpha + sum.alpha, low.alpha, high.alpha)};
}
