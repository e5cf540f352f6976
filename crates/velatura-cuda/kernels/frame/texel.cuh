// Reading and writing pixels of every format. Rows are packed, and each image starts on a multiple of 16 bytes.
#pragma once

#include "format_codes.cuh"

struct Size {
  u32 width, height;
};

// Tells the compiler which address space a pointer that came from memory is in.
template <class T> DEVICE T* global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

// Four halves; or in a kept image, three and the upper half of the depth.
struct alignas(8) Texel {
  u32 low, high;

  DEVICE static Texel of(Rgb c, float depth) {
    return {to_halves(c.r, c.g), to_halves(c.b, 0.0f) | (__float_as_uint(depth) & 0xffff0000u)};
  }
  DEVICE Rgb rgb() const { return {from_half(low), from_half(low >> 16), from_half(high)}; }
  DEVICE float fourth() const { return from_half(high >> 16); }
  DEVICE float depth() const { return __uint_as_float(high & 0xffff0000u); }
};

struct Rgba {
  Rgb rgb;
  float alpha;
};

template <class T> struct alignas(4 * sizeof(T)) Four {
  T r, g, b, a;
};

template <class T, class F> DEVICE Rgba decode(const u8* image, u32 pixel, u32 channels, F value) {
  const T* at = reinterpret_cast<const T*>(global(image)) + pixel * channels;
  if (channels == 4) {
    Four<T> all = *reinterpret_cast<const Four<T>*>(at);
    return {{value(all.r), value(all.g), value(all.b)}, value(all.a)};
  }
  float r = value(at[0]);
  return {{r, channels > 1 ? value(at[1]) : r, channels > 2 ? value(at[2]) : channels > 1 ? 0.0f : r}, 1.0f};
}

template <class T, class F> DEVICE void encode(u8* image, u32 pixel, u32 channels, Rgba v, F code) {
  T* at = reinterpret_cast<T*>(global(image)) + pixel * channels;
  Four<T> all{T(code(v.rgb.r)), T(code(v.rgb.g)), T(code(v.rgb.b)), T(code(v.alpha))};
  if (channels == 4) {
    *reinterpret_cast<Four<T>*>(at) = all;
  } else {
    at[0] = all.r, at[1] = all.g, at[2] = all.b;
  }
}

// `code / most`, rounded as a division would be.
DEVICE float fraction(u32 code, float most) {
  float estimate = float(code) * (1.0f / most);
  return fmaf(fmaf(-estimate, most, float(code)), 1.0f / most, estimate);
}

// `floor(most * sat(x) + 0.5)` in the low bits.
DEVICE u32 integer(float x, float most) { return __float_as_uint(__fadd_rd(most * sat(x) + 0.5f, 8388608.0f)); }

DEVICE Rgba in_order(Rgba v, u32 format) { return format & BLUE_FIRST ? Rgba{{v.rgb.b, v.rgb.g, v.rgb.r}, v.alpha} : v; }

// Ten bits for each colour, from the lowest up, and two for alpha.
DEVICE Rgba unpacked(u32 word) {
  auto ten = [word](int shift) { return fraction(word >> shift & 1023, 1023.0f); };
  return {{ten(0), ten(10), ten(20)}, fraction(word >> 30, 3.0f)};
}

DEVICE u32 packed(Rgba v) {
  auto ten = [](float x) { return integer(x, 1023.0f) & 1023; };
  return ten(v.rgb.r) | ten(v.rgb.g) << 10 | ten(v.rgb.b) << 20 | integer(v.alpha, 3.0f) << 30;
}

DEVICE void write(Rgba v, u32 format, u8* image, u32 pixel) {
  if (format & PACKED) {
    reinterpret_cast<u32*>(global(image))[pixel] = packed(in_order(v, format));
    return;
  }
  u32 channels = format & CHANNELS;
  auto to_half = [](float x) { return to_halves(is_finite(x) ? limit(x, -HALF_MAX, HALF_MAX) : x, 0.0f); };
  switch (format & SCALAR) {
    case U8: return encode<u8>(image, pixel, channels, in_order(v, format), [](float x) { return integer(x, 255.0f); });
    case U16: return encode<u16>(image, pixel, channels, v, [](float x) { return integer(x, 65535.0f); });
    case F16: return encode<u16>(image, pixel, channels, v, to_half);
    default: return encode<float>(image, pixel, channels, v, [](float x) { return x; });
  }
}

struct Image {
  const u8* bytes;
  Size size;
  u32 format, unused;

  DEVICE explicit operator bool() const { return bytes != nullptr; }

  DEVICE u32 pixel_bytes() const { return (format & CHANNELS) << (((format & SCALAR) >> SCALAR_SHIFT) + 1) / 2; }

  // An index of samples fits 32 bits, as the host refuses larger images.
  DEVICE Rgba read(u32 x, u32 y) const {
    u32 pixel = y * size.width + x, channels = format & CHANNELS;
    switch (format & (SCALAR | PACKED)) {
      case PACKED: return in_order(unpacked(reinterpret_cast<const u32*>(global(bytes))[pixel]), format);
      case U8: return in_order(decode<u8>(bytes, pixel, channels, [](u8 v) { return fraction(v, 255.0f); }), format);
      case U16: return decode<u16>(bytes, pixel, channels, [](u16 v) { return fraction(v, 65535.0f); });
      case F16: return decode<u16>(bytes, pixel, channels, [](u16 v) { return from_half(v); });
      default: return decode<float>(bytes, pixel, channels, [](float v) { return v; });
    }
  }

  DEVICE Rgba nearest(u32 x, u32 y, Size over) const {
    auto axis = [](u32 at, u32 from, u32 to) { return from == to ? at : (2 * at + 1) * to / (2 * from); };
    return read(axis(x, over.width, size.width), axis(y, over.height, size.height));
  }

  // Integers and floats come through `write` unchanged; only the NaNs among halves would not.
  DEVICE void copy_pixel(u32 x, u32 y, u32 to_format, u8* image) const {
    u32 pixel = y * size.width + x, channels = format & CHANNELS;
    if (to_format != format || (format & SCALAR) != F16) return write(read(x, y), to_format, image, pixel);
    for (u32 i = pixel * channels; i < (pixel + 1) * channels; i++) {
      reinterpret_cast<u16*>(image)[i] = reinterpret_cast<const u16*>(bytes)[i];
    }
  }
};
