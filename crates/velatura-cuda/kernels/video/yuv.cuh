// Planes to RGB, and an edit back to the planes.
//
// Each header here is the twin of the file of its name in velatura-frame's src/video, which has the comments. They give
// the same bits, provided that these are compiled with -fmad=false.
#pragma once

#include "yuv_args.cuh"

constexpr float PQ_M1 = 2610.0f / 16384.0f, PQ_M2 = 2523.0f / 32.0f, PQ_PEAK = 10000.0f / 203.0f;
constexpr float PQ_C1 = 3424.0f / 4096.0f, PQ_C2 = 2413.0f / 128.0f, PQ_C3 = 2392.0f / 128.0f;
constexpr float HLG_A = 0.17883277f, HLG_B = 0.28466892f, HLG_C = 0.5599107f, HLG_PEAK = 3.774118f;

DEVICE int clamp(int x, int low, int high) { return min(max(x, low), high); }

DEVICE Rgb apply(const Rgb (&rows)[3], Rgb v) { return {v.dot(rows[0]), v.dot(rows[1]), v.dot(rows[2])}; }

struct Yuv : YuvArgs {
  DEVICE u32 code(const Plane& plane, int x, int y) const {
    int index = clamp(y, 0, plane.height - 1) * plane.width + clamp(x, 0, plane.width - 1);
    return bits > 8 ? reinterpret_cast<const u16*>(frame + plane.offset)[index] : frame[plane.offset + index];
  }

  DEVICE float at(const Plane& plane, int x, int y) const { return float(code(plane, x, y)); }

  DEVICE float opaque() const { return float((1 << bits) - 1); }

  DEVICE void put(const Plane& plane, int x, int y, u32 code) const {
    if (bits > 8) reinterpret_cast<u16*>(out + plane.offset)[y * plane.width + x] = u16(code);
    else out[plane.offset + y * plane.width + x] = u8(code);
  }
};
static_assert(sizeof(Yuv) == sizeof(YuvArgs));

DEVICE float pq_decode(float signal) {
  float root = power(signal, 1.0f / PQ_M2);
  return power((root - PQ_C1) / (PQ_C2 - PQ_C3 * root), 1.0f / PQ_M1) * PQ_PEAK;
}

DEVICE float pq_encode(float light) {
  float root = power(sat(light / PQ_PEAK), PQ_M1);
  return power((PQ_C1 + PQ_C2 * root) / (1.0f + PQ_C3 * root), PQ_M2);
}

DEVICE float hlg_decode(float signal) {
  return HLG_PEAK * (signal <= 0.5f ? signal * signal / 3.0f : (e_to((signal - HLG_C) / HLG_A) + HLG_B) / 12.0f);
}

DEVICE float hlg_encode(float light) {
  float scene = sat(light / HLG_PEAK);
  return scene <= 1.0f / 12.0f ? sqrtf(3.0f * scene) : HLG_A * ln(12.0f * scene - HLG_B) + HLG_C;
}

PER_CHANNEL(pq_decode)
PER_CHANNEL(pq_encode)
PER_CHANNEL(hlg_decode)
PER_CHANNEL(hlg_encode)

DEVICE Rgb codes(const Yuv& yuv, int x, int y) {
  float luma = yuv.at(yuv.planes[0], x, y);
  if (yuv.planes[1].width == 0) return {luma, yuv.zero.g, yuv.zero.b};
  auto position = [](int at, float span, float siting) { return (float(at) - siting * (span - 1.0f)) / span; };
  float px = position(x, float(yuv.planes[1].span[0]), yuv.siting[0]);
  float py = position(y, float(yuv.planes[1].span[1]), yuv.siting[1]);
  int left = int(px + 1.0f) - 1, top = int(py + 1.0f) - 1;
  float right = px - float(left), down = py - float(top);
  auto chroma = [&](const Plane& plane) {
    auto row = [&](int y) { return yuv.at(plane, left, y) + (yuv.at(plane, left + 1, y) - yuv.at(plane, left, y)) * right; };
    return row(top) + (row(top + 1) - row(top)) * down;
  };
  return {luma, chroma(yuv.planes[1]), chroma(yuv.planes[2])};
}

DEVICE Rgb rgb(const Yuv& yuv, Rgb codes) {
  Rgb signal = sat(apply(yuv.matrices[0], codes - yuv.zero));
  if (yuv.curve == Curve::SDR) return signal;
  return apply(yuv.gamut[0], yuv.curve == Curve::PQ ? pq_decode(signal) : hlg_decode(signal));
}

DEVICE u32 guide(const Yuv& yuv, Rgb codes) {
  float scale = 1.0f / float(1 << (yuv.bits - 8));
  auto narrow = [&](float code) { return u32(limit(code * scale + 0.5f, 0.0f, 255.0f)); };
  return narrow(codes.r) | narrow(codes.g) << 8 | narrow(codes.b) << 16;
}

DEVICE Rgb centred_codes(const Yuv& yuv, float4 pixel) {
  Rgb signal{pixel.x, pixel.y, pixel.z};
  if (yuv.curve != Curve::SDR) {
    Rgb light = apply(yuv.gamut[1], signal);
    signal = yuv.curve == Curve::PQ ? pq_encode(light) : hlg_encode(light);
  }
  return apply(yuv.matrices[1], signal);
}

// The mean edit of all three planes under the tent around a sample of `plane`.
DEVICE Rgb mean_edit(const Yuv& yuv, const Plane& plane, int x, int y) {
  auto weight = [](int offset, int span, float siting) {
    return 1.0f - fabsf(float(offset) - siting * float(span - 1)) / float(span);
  };
  const int width = yuv.planes[0].width, height = yuv.planes[0].height, wide = plane.span[0], tall = plane.span[1];
  Rgb sum{};
  for (int dy = 1 - tall; dy < 2 * tall - 1; dy++) {
    for (int dx = 1 - wide; dx < 2 * wide - 1; dx++) {
      float down = weight(dy, tall, yuv.siting[1]), across = weight(dx, wide, yuv.siting[0]);
      if (down <= 0.0f || across <= 0.0f) continue;
      float4 edit = yuv.result[clamp(y * tall + dy, 0, height - 1) * width + clamp(x * wide + dx, 0, width - 1)];
      sum = sum + Rgb{edit.x, edit.y, edit.z} * (down * across);
    }
  }
  return sum / float(wide * tall);
}

template <int INDEX> DEVICE void put_edited(const Yuv& yuv, int x, int y, float edit) {
  float black = INDEX == 0 ? yuv.zero.r : INDEX == 1 ? yuv.zero.g : yuv.zero.b;
  float code = yuv.frame ? yuv.at(yuv.planes[INDEX], x, y) : black;
  float edited = limit(code + edit, fminf(yuv.legal[INDEX][0], code), fmaxf(yuv.legal[INDEX][1], code));
  yuv.put(yuv.planes[INDEX], x, y, u32(edited + 0.5f));
}
