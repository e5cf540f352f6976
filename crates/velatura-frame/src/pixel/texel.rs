//! Reading and writing pixels of every format.

use super::math::{HALF_MAX, Rgb, sat};
use crate::format::{Format, Scalar};
use crate::image::Image;
use half::f16;

/// The first bit and the highest code of each channel of a packed pixel.
const PACKED_CHANNELS: [(u32, u32); 4] = [(0, 1023), (10, 1023), (20, 1023), (30, 3)];

/// A finite half as an f32. This is inlined, and `f16::to_f32` is not.
///
/// No step has a subnormal f32, which a host may have told the processor to take for zero.
#[inline]
fn widen(half: f16) -> f32 {
    const REBIAS: u32 = (127 - 15) << 23;
    const LEAST_NORMAL: f32 = 1.0 / 16384.0;
    let (sign, magnitude) = (u32::from(half.to_bits() & 0x8000) << 16, u32::from(half.to_bits() & 0x7fff) << 13);
    let as_normal = f32::from_bits(magnitude + REBIAS);
    // A subnormal half has no leading 1, and the exponent of the least normal one.
    let value = if as_normal < LEAST_NORMAL { 2.0 * as_normal - LEAST_NORMAL } else { as_normal };
    f32::from_bits(value.to_bits() | sign)
}

/// A pixel of an image at the working size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Texel {
    color: [f16; 3],
    /// The upper half of an f32: coarse, but with all of its range.
    depth: u16,
}

impl Texel {
    #[inline]
    pub fn new(color: Rgb, depth: f32) -> Self {
        Self { color: color.0.map(f16::from_f32), depth: (depth.to_bits() >> 16) as u16 }
    }

    #[inline]
    pub fn rgb(self) -> Rgb {
        Rgb([widen(self.color[0]), widen(self.color[1]), widen(self.color[2])])
    }

    #[inline]
    pub fn depth(self) -> f32 {
        f32::from_bits(u32::from(self.depth) << 16)
    }
}

/// A pixel as the user's image holds it.
#[derive(Clone, Copy, Debug)]
pub struct Rgba {
    pub rgb: Rgb,
    pub alpha: f32,
}

#[inline(always)]
fn decode<const N: usize>(bytes: &[u8], value: impl Fn([u8; N]) -> f32) -> [f32; 4] {
    match *bytes.as_chunks().0 {
        [r] => [value(r), value(r), value(r), 1.0],
        [r, g] => [value(r), value(g), 0.0, 1.0],
        [r, g, b] => [value(r), value(g), value(b), 1.0],
        [r, g, b, a] => [value(r), value(g), value(b), value(a)],
        _ => unreachable!("a pixel has one to four channels"),
    }
}

#[inline(always)]
fn encode<const N: usize>(to: &mut [u8], values: [f32; 4], bytes: impl Fn(f32) -> [u8; N]) {
    to.as_chunks_mut().0.iter_mut().zip(values).for_each(|(to, value)| *to = bytes(value));
}

impl Image<'_> {
    #[inline]
    fn pixel(&self, x: u32, y: u32) -> &[u8] {
        let bytes = self.format().bytes_per_pixel();
        &self.rows.row(y as usize)[x as usize * bytes..][..bytes]
    }

    #[inline(always)]
    pub(crate) fn read(&self, x: u32, y: u32) -> Rgba {
        let bytes = self.pixel(x, y);
        let [r, g, b, alpha] = match self.format().scalar() {
            Scalar::U8 => decode(bytes, |[code]| f32::from(code) / 255.0),
            Scalar::U16 => decode(bytes, |code| f32::from(u16::from_ne_bytes(code)) / 65535.0),
            Scalar::F16 => decode(bytes, |code| f16::from_ne_bytes(code).to_f32()),
            Scalar::F32 => decode(bytes, f32::from_ne_bytes),
            Scalar::Packed => {
                let word = u32::from_ne_bytes(bytes.as_chunks().0[0]);
                PACKED_CHANNELS.map(|(shift, most)| (word >> shift & most) as f32 / most as f32)
            }
        };
        Rgba { rgb: Rgb(if self.format().is_blue_first() { [b, g, r] } else { [r, g, b] }), alpha }
    }

    /// The texel under the centre of pixel `x`, `y` of an image of `size`.
    #[inline]
    pub(crate) fn nearest(&self, x: u32, y: u32, size: [u32; 2]) -> Rgba {
        let axis = |at: u32, from: u32, to: u32| if from == to { at } else { (2 * at + 1) * to / (2 * from) };
        self.read(axis(x, size[0], self.width()), axis(y, size[1], self.height()))
    }

    /// Hands a pixel on unchanged: bit for bit, if the formats are the same.
    #[inline]
    pub(crate) fn copy_pixel(&self, x: u32, y: u32, format: Format, to: &mut [u8]) {
        if format == self.format() { to.copy_from_slice(self.pixel(x, y)) } else { write(self.read(x, y), format, to) }
    }
}

#[inline(always)]
pub fn write(pixel: Rgba, format: Format, to: &mut [u8]) {
    let [r, g, b] = pixel.rgb.0;
    let values = if format.is_blue_first() { [b, g, r, pixel.alpha] } else { [r, g, b, pixel.alpha] };
    let in_range = |x: f32| if x.is_finite() { x.clamp(-HALF_MAX, HALF_MAX) } else { x };
    match format.scalar() {
        Scalar::U8 => encode(to, values, |x| [(255.0 * sat(x) + 0.5) as u8]),
        Scalar::U16 => encode(to, values, |x| ((65535.0 * sat(x) + 0.5) as u16).to_ne_bytes()),
        Scalar::F16 => encode(to, values, |x| f16::from_f32(in_range(x)).to_ne_bytes()),
        Scalar::F32 => encode(to, values, f32::to_ne_bytes),
        Scalar::Packed => {
            let code = |(x, (shift, most)): (f32, (u32, u32))| ((most as f32 * sat(x) + 0.5) as u32) << shift;
            let word: u32 = values.into_iter().zip(PACKED_CHANNELS).map(code).sum();
            to.copy_from_slice(&word.to_ne_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_finite_half_widens_to_its_value() {
        for half in (0..=u16::MAX).map(f16::from_bits).filter(|half| half.is_finite()) {
            assert_eq!(widen(half).to_bits(), half.to_f32().to_bits(), "{half}");
        }
    }

    #[test]
    fn packed_pixels_have_vulkans_layout() {
        let word: u32 = 1023 | 341 << 10 | 1 << 30;
        for (format, expected) in [(Format::Rgb10A2, [1.0, 1.0 / 3.0, 0.0]), (Format::Bgr10A2, [0.0, 1.0 / 3.0, 1.0])] {
            let pixel = Image::new(&[word], 1, 1, format).unwrap().read(0, 0);
            assert_eq!((pixel.rgb.0, pixel.alpha), (expected, 1.0 / 3.0));
            let mut written = [0; 4];
            write(pixel, format, &mut written);
            assert_eq!(written, word.to_ne_bytes());
        }
    }
}
