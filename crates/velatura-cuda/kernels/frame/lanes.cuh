// The sixteen halves that the network reads for a field pixel.
#pragma once

#include "encoding.cuh"
#include "history.cuh"
#include "noise.cuh"

DEVICE u32 mirror(u32 at, u32 size) {
  if (at < size) return at;
  u32 period = max(2 * size - 2, 1u);
  return min(at % period, period - at % period);
}

DEVICE Rgb centre(Rgb c) { return round_half(round_half(c) - 0.5f) * 0.125f; }

DEVICE float4 strengths(const Pass& pass, u32 x, u32 y) {
  const Params& p = pass.job.params;
  float tone = pass.later ? p.later_tone : p.tone;
  if (!pass.job.mask) return p.auto_mask ? float4{tone, 1.0f, p.skin, p.structure} : float4{tone, p.structure, -1.0f, -1.0f};
  Rgb mask = finite_or_zero(pass.job.mask.nearest(x, y, p.working).rgb);
  tone = limit(tone * mask.g, -HALF_MAX, HALF_MAX);
  float m = limit(p.structure * mask.b, -HALF_MAX, HALF_MAX);
  auto blend = [&](float s) {
    if (p.mask_blend == MaskBlend::MIN) return limit(s, s, m);
    return p.mask_blend == MaskBlend::MAX ? limit(s, m, FLOAT_MAX) : (s + m) * 0.5f;
  };
  return p.auto_mask ? float4{tone, 1.0f, blend(p.skin), blend(p.structure)} : float4{tone, m, -1.0f, -1.0f};
}

DEVICE void write_lanes(const Pass& pass, const u32* radii, u32 field_x, u32 field_y, uint4* to) {
  const Params& p = pass.job.params;
  u32 x = mirror(field_x, p.working.width), y = mirror(field_y, p.working.height);
  Rgb color = color_of(pass, x, y);
  uint4 uniform = units(field_x, field_y, p.seed);
  Rgb n = p.noise == Noise::HARDWARE ? hardware_noise(uniform) : noise(radii, uniform);
  Rgb now = centre(color), then = now;
  if (Fetched old = fetch(pass, x, y); old.trust > 0.0f) {
    Rgb history = old.sum * old.norm;
    then = centre(old.trust < 1.0f ? mix(color, history, old.trust) : history);
  }
  float4 s = strengths(pass, x, y);
  to[0] = {to_halves(n.r, n.g), to_halves(n.b, 1.0f), to_halves(now.r, now.g), to_halves(now.b, then.r)};
  to[1] = {to_halves(then.g, then.b), to_halves(p.style, s.x), to_halves(s.y, s.z), to_halves(s.w, 0.0f)};
}
