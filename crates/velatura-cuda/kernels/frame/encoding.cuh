// From the user's colours to those that the network sees, and back.
#pragma once

#include "job.cuh"

struct Source {
  Rgb scene;
  float alpha;
  Rgb proxy;
  bool editable;
};

DEVICE Rgb relative(const Params& p, Rgb scene) {
  return scene.map([&](float x) { return limit(finite_or_zero(x) / p.white, 0.0f, 1e28f); });
}

DEVICE float shoulder(float x) { return x > 0.75f ? 0.75f + 0.25f * (1.0f - e_to(-5.77078f * (x - 0.75f))) : x; }
PER_CHANNEL(shoulder)

DEVICE Source source(const Params& p, Rgba pixel) {
  bool covered = pixel.alpha > 0.0f && is_finite(pixel.alpha);
  Rgb scene = p.alpha == Alpha::PREMULTIPLIED && covered ? pixel.rgb / pixel.alpha : pixel.rgb;
  Rgb proxy = p.encoding == Encoding::HDR ? shoulder(relative(p, scene)) : sat(finite_or_zero(scene));
  if (p.encoding != Encoding::SRGB) proxy = srgb_encode(proxy);
  if (p.encoding == Encoding::HDR) proxy = round_half(proxy);
  bool finite = is_finite(scene.r) && is_finite(scene.g) && is_finite(scene.b);
  return {scene, pixel.alpha, proxy, finite && (covered || p.alpha == Alpha::STRAIGHT)};
}

DEVICE Rgb color_of(const Pass& pass, u32 x, u32 y) {
  const Job& job = pass.job;
  return pass.color ? pass.color[y * job.params.working.width + x].rgb() : source(job.params, job.color.read(x, y)).proxy;
}

DEVICE Rgb with_color_strength(const Params& p, Rgb original, Rgb edited) {
  float brightness = original.luminance();
  Rgb relit = brightness > 0.0f ? original * limit(edited.luminance() / brightness, 0.0f, 4.0f) : original;
  return mix(relit, edited, p.color_strength);
}

DEVICE Rgb restore_range(const Params& p, Rgb original, Rgb seen, Rgb shown) {
  float o = original.luminance(), x = seen.luminance(), n = shown.luminance();
  float gain = (o < x ? o : n + (o - x)) / (o < x ? fmaxf(x, 1e-6f) : n);
  return with_color_strength(p, original, n <= 1e-5f ? original : shown * gain);
}

DEVICE Rgba restore(const Params& p, const Source& base, Rgb out, Rgb gain) {
  Rgb color = out;
  if (p.encoding != Encoding::SRGB || !gain.all(1.0f)) {
    Rgb light = srgb_decode(out);
    if (p.encoding == Encoding::HDR) {
      Rgb original = relative(p, base.scene), seen = srgb_decode(base.proxy);
      Rgb edit = restore_range(p, original, seen, light) - restore_range(p, original, seen, seen);
      auto floored = [](float x, float old) { return limit(x, negative_part(old), FLOAT_MAX); };
      color = (base.scene + edit * p.white).zip(base.scene, floored) * gain;
    } else {
      color = p.encoding == Encoding::SRGB ? srgb_encode(light * gain) : sat(light * gain);
    }
  }
  if (p.alpha == Alpha::PREMULTIPLIED) color = color * base.alpha;
  // Nothing else can have overflowed.
  if (p.encoding == Encoding::HDR) color = color.map([](float x) { return limit(x, -FLOAT_MAX, FLOAT_MAX); });
  return {color, base.alpha};
}
