// The previous frame's kept image, fetched from where a pixel was.
#pragma once

#include "job.cuh"

// There is no history where `trust` is 0.
struct Fetched {
  Rgb sum;
  float norm, trust;
};

struct Axis {
  u32 texels[4];
  float low, middle, high, mix;
};

DEVICE Axis axis(float position, u32 size) {
  position = limit(position, -2.0f, float(size) + 2.0f);
  float first = floorf(position - 0.5f), f = sat(position - (first + 0.5f)), square = f * f, cube = f * f * f;
  float w0 = square - (f + cube) * 0.5f, w1 = 1.5f * cube - 2.5f * square + 1.0f, w3 = (cube - square) * 0.5f;
  float w2 = 1.0f - w0 - w1 - w3;
  auto texel = [&](int offset) { return u32(min(max(int(first) + offset, 0), int(size) - 1)); };
  // A division leaves its quick way for a zero, which every pixel that does not move would give it.
  float share = (w2 == 0.0f ? 1.0f : w2) / (w1 + w2);
  return {{texel(-1), texel(0), texel(1), texel(2)}, w0, w1 + w2, w3, w2 == 0.0f ? w2 : share};
}

DEVICE float depth(const Job& job, u32 x, u32 y) { return job.depth ? job.depth.nearest(x, y, job.params.working).rgb.r : 0.0f; }

DEVICE bool same_surface(float now, float then, float tolerance) {
  return now == then || fabsf(now - then) <= tolerance * fminf(fabsf(now), fabsf(then));
}

DEVICE Fetched fetch(const Pass& pass, u32 x, u32 y) {
  const Job& job = pass.job;
  const Params& p = job.params;
  if (!p.history) return {};
  float trust = job.confidence ? sat(job.confidence.nearest(x, y, p.working).rgb.r) : 1.0f;
  Rgb motion = job.motion ? job.motion.nearest(x, y, p.working).rgb : Rgb{};
  float px = float(x) + 0.5f + motion.r * p.motion_scale[0];
  float py = float(y) + 0.5f + motion.g * p.motion_scale[1];
  bool inside = px >= 0.0f && px <= float(p.working.width) && py >= 0.0f && py <= float(p.working.height);
  if (trust == 0.0f || !(inside || (p.off_screen == OffScreen::CLAMP && is_finite(px) && is_finite(py)))) return {};

  Axis h = axis(px, p.working.width), v = axis(py, p.working.height);
  auto at = [&](u32 column, u32 row) { return pass.history[row * p.working.width + column]; };
  if (p.depth_test) {
    Texel nearest = at(h.mix < 0.5f ? h.texels[1] : h.texels[2], v.mix < 0.5f ? v.texels[1] : v.texels[2]);
    if (!same_surface(Texel::of({}, depth(job, x, y)).depth(), nearest.depth(), p.depth_tolerance)) return {};
  }
  auto rgb = [&](int column, int row) { return at(h.texels[column], v.texels[row]).rgb(); };
  auto across = [&](int row) { return mix(rgb(1, row), rgb(2, row), h.mix); };
  auto down = [&](int column) { return mix(rgb(column, 1), rgb(column, 2), v.mix); };
  float k[] = {h.low * v.middle, h.middle * v.low, h.middle * v.middle, h.middle * v.high, h.high * v.middle};
  Rgb sum = mix(across(1), across(2), v.mix).fma(k[2], down(0).fma(k[0], across(0) * k[1]));
  return {down(3).fma(k[4], across(3).fma(k[3], sum)), 1.0f / (k[4] + (k[3] + (k[2] + (k[0] + k[1])))), trust};
}
