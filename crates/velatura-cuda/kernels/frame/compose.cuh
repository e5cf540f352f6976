// From the head to the kept image, and from the result to the user's pixel.
#pragma once

#include "encoding.cuh"
#include "grade.cuh"
#include "history.cuh"

DEVICE Rgb blend(const Pass& pass, Rgb color, Texel head, u32 x, u32 y) {
  Rgb v = sat((head.rgb() * (1.0f / 32.0f) + (color * 0.125f - 0.0625f)) * 8.0f + 0.5f);
  Fetched old = fetch(pass, x, y);
  if (old.trust == 0.0f) return v;
  float weight = sat(1.0f / (1.0f + e_to(-head.fourth())) * pass.job.params.blend_scale) * old.trust;
  return old.sum.fma(old.norm, v * -1.0f).fma(weight, v);
}

DEVICE Rgb cut_signed(Rgb v) {
  return v.map([](float x) { return copysignf(cut(fabsf(x)), x); });
}

DEVICE Texel kept_texel(const Job& job, Rgb v, u32 x, u32 y) { return Texel::of(cut_signed(v), depth(job, x, y)); }

DEVICE float factor(const Job& job, u32 x, u32 y) {
  float mask = job.mask ? finite_or_zero(job.mask.nearest(x, y, job.params.size).rgb.r) : 1.0f, covered = 0.0f;
  if (job.ui) {
    Rgba ui = job.ui.nearest(x, y, job.params.size);
    covered = sat(job.params.ui_in_alpha ? ui.alpha : ui.rgb.r);
  }
  return limit(job.params.intensity * mask * (1.0f - covered), 0.0f, 1.0f);
}

DEVICE Rgb mix(const Job& job, bool with_grade, const Source& base, Rgb c, Rgb v, float k) {
  const Params& p = job.params;
  auto narrow = [&](Rgb v) { return p.precise ? v : cut_signed(v); };
  bool graded = with_grade && p.graded, recolored = p.color_strength != 1.0f && p.encoding != Encoding::HDR;
  if (!graded && !recolored && !job.ui) return narrow(sat(k == 1.0f && !job.mask ? v : (v - c).fma(k, c)));
  Rgb result = narrow(v);
  if (recolored) result = srgb_encode(with_color_strength(p, srgb_decode(c), srgb_decode(sat(result))));
  if (graded) result = grade(p.curves, sat(result));
  return sat(base.proxy + (result - c) * k);
}

// Writes a pixel of one output, given the source's colour there and the network's result `v`.
DEVICE void output(const Job& job, bool with_grade, const Source& color, Rgb v, u32 x, u32 y) {
  const Params& p = job.params;
  const Source base = job.base ? source(p, job.base.read(x, y)) : color;
  const Rgb one{1.0f, 1.0f, 1.0f};
  u8* image = with_grade ? job.output : job.ungraded;
  float k = factor(job, x, y);
  if (k == 0.0f || !color.editable || !base.editable) {
    return Image(job.base ? job.base : job.color).copy_pixel(x, y, job.format, image);
  }
  Rgb out = mix(job, with_grade, base, color.proxy, v, k);
  write(restore(p, base, out, with_grade ? mix(one, p.gain, k) : one), job.format, image, y * p.size.width + x);
}
