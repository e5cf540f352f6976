// The grade, on display-encoded values.
#pragma once

#include "job.cuh"

DEVICE float smoothstep(float x) {
  x = sat(x);
  return x * x * (3.0f - 2.0f * x);
}

struct Lightness {
  float lightness, chroma, room;
};

DEVICE Lightness lightness_and_chroma(Rgb c) {
  float most = fmaxf(fmaxf(c.r, c.g), c.b), least = fminf(fminf(c.r, c.g), c.b);
  return {(most + least) * 0.5f, most - least, 1.0f - fabsf(most + least - 1.0f)};
}

DEVICE Rgb cast(Rgb color, Rgb hue, float amount) {
  if (amount == 0.0f) return color;
  Lightness own = lightness_and_chroma(color);
  return sat(mix(color, hue * own.room + own.lightness, amount));
}

DEVICE float zones(float x, const float (&k)[5]) {
  float at = 4.0f * x;
  auto inner = [at](float i) { return smoothstep(at - i + 1.0f) * smoothstep(i + 1.0f - at); };
  float sum = smoothstep(1.0f - at) * k[0] + inner(1.0f) * k[1] + inner(2.0f) * k[2] + inner(3.0f) * k[3];
  return power(x, two_to(-(sum + smoothstep(at - 3.0f) * k[4])));
}

DEVICE Rgb saturate_color(Rgb color, const Curves& curves) {
  Lightness own = lightness_and_chroma(color);
  if (own.chroma <= 0.0f || own.room <= 0.0f) return color;
  float before = own.chroma / own.room, after = sat(before * curves.saturation);
  if (curves.vibrance != 1.0f) after = sat(power(after, curves.vibrance));
  return sat((color - own.lightness) * (after / before) + own.lightness);
}

DEVICE Rgb grade(const Curves& curves, Rgb color) {
  if (curves.black != 0.0f || curves.range != 1.0f) color = sat((color - curves.black) / curves.range);
  color = cast(color, curves.temperature_hue, curves.temperature);
  color = cast(color, curves.tint_hue, curves.tint);
  color = sat(color * curves.exposure).map([&](float x) { return sat(x + curves.contrast * (smoothstep(x) - x)); });
  bool zoned = false;
  for (float zone : curves.zones) zoned |= zone != 0.0f;
  if (zoned) color = color.map([&](float x) { return zones(x, curves.zones); });
  if (curves.gamma != 1.0f) color = color.map([&](float x) { return power(x, curves.gamma); });
  return curves.saturation != 1.0f || curves.vibrance != 1.0f ? saturate_color(color, curves) : color;
}
