// The working scale: the source averaged down, and the network's edit carried back up.
#pragma once

#include "encoding.cuh"

template <class F> DEVICE Rgb covered(u32 at, u32 full, u32 small, F value) {
  u32 start = at * full, end = start + full;
  Rgb sum{};
#pragma unroll 1
  for (u32 i = start / small; i * small < end; i++) {
    sum = sum + value(i) * float(min(end, (i + 1) * small) - max(start, i * small));
  }
  return sum / float(full);
}

DEVICE Texel shrunk_texel(const Job& job, u32 x, u32 y) {
  const Params& p = job.params;
  auto row = [&](u32 y) {
    return covered(x, p.size.width, p.working.width, [&](u32 x) { return source(p, job.color.read(x, y)).proxy; });
  };
  return Texel::of(sat(covered(y, p.size.height, p.working.height, row)), 0.0f);
}

// Oklab's matrices are Björn Ottosson's.
DEVICE Rgb to_oklab(Rgb c) {
  Rgb cones{c.dot({0.41222146f, 0.53633255f, 0.051445995f}), c.dot({0.2119035f, 0.6806995f, 0.10739696f}),
            c.dot({0.08830246f, 0.28171885f, 0.6299787f})};
  c = cones.map([](float x) { return power(x, 1.0f / 3.0f); });
  return {c.dot({0.21045426f, 0.7936178f, -0.004072047f}), c.dot({1.9779985f, -2.4285922f, 0.4505937f}),
          c.dot({0.025904037f, 0.78277177f, -0.80867577f})};
}

DEVICE Rgb from_oklab(Rgb c) {
  c = {c.dot({1.0f, 0.39633778f, 0.21580376f}), c.dot({1.0f, -0.105561346f, -0.06385417f}),
       c.dot({1.0f, -0.08948418f, -1.2914855f})};
  c = c * c * c;
  return {c.dot({4.0767417f, -3.3077116f, 0.23096994f}), c.dot({-1.268438f, 2.6097574f, -0.34131938f}),
          c.dot({-0.0041960864f, -0.7034186f, 1.7076147f})};
}

DEVICE Edit fitted(const Params& p, const Texel* shrunk, const Texel* result, u32 x, u32 y) {
  auto [width, height] = p.working;
  u32 own = y * width + x;
  if (p.transfer == Transfer::OKLAB) {
    Rgb a = to_oklab(shrunk[own].rgb()), b = to_oklab(sat(result[own].rgb()));
    float dl = sat(a.r / 0.1f) * limit(ln(fmaxf(b.r, 0.1f)) - ln(fmaxf(a.r, 0.1f)), -2.0f, 2.0f);
    return {{}, {dl, b.g - a.g, b.b - a.b}};
  }
  float centre = srgb_decode(shrunk[own].rgb()).luminance(), g = 0.0f, gg = 0.0f;
  Rgb e{}, ge{};
#pragma unroll 1
  for (u32 i = 0; i < 9; i++) {
    u32 at = (min(max(y + i / 3, 1u), height) - 1) * width + min(max(x + i % 3, 1u), width) - 1;
    Rgb a = srgb_decode(shrunk[at].rgb()), edit = srgb_decode(sat(result[at].rgb())) - a;
    float guide = a.luminance() - centre;
    g = g + guide, gg = gg + guide * guide, e = e + edit, ge = ge + edit * guide;
  }
  g = g / 9.0f, e = e / 9.0f;
  Rgb slope = (ge / 9.0f - e * g) / (gg / 9.0f - g * g + 1e-4f);
  return {slope, e - slope * (g + centre)};
}

struct Between {
  u32 first, second;
  float weight;
};

DEVICE Between between(u32 at, u32 full, u32 small) {
  u32 position = max((2 * at + 1) * small, full) - full, first = position / (2 * full);
  return {first, min(first + 1, small - 1), float(position % (2 * full)) / float(2 * full)};
}

DEVICE Edit mix(Edit a, Edit b, float t) { return {mix(a.slope, b.slope, t), mix(a.offset, b.offset, t)}; }

DEVICE Rgb enlarged(const Params& p, const Edit* edits, Rgb c, u32 x, u32 y) {
  Between h = between(x, p.size.width, p.working.width), v = between(y, p.size.height, p.working.height);
  auto row = [&](u32 y) { return mix(edits[y * p.working.width + h.first], edits[y * p.working.width + h.second], h.weight); };
  auto [slope, offset] = mix(row(v.first), row(v.second), v.weight);
  if (slope.all(0.0f) && offset.all(0.0f)) return c;
  if (p.transfer == Transfer::OKLAB) {
    Rgb lab = to_oklab(c);
    return sat(from_oklab({lab.r * e_to(offset.r), lab.g + offset.g, lab.b + offset.b}));
  }
  Rgb light = srgb_decode(c), edit = slope * light.luminance() + offset;
  Rgb room = light.zip(edit, [](float x, float e) { return e == 0.0f ? 1.0f : (e > 0.0f ? 1.0f - x : x) / fabsf(e); });
  return srgb_encode(light + edit * sat(fminf(fminf(room.r, room.g), room.b)));
}
