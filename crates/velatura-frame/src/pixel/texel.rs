//! Reading and writing pixels of every format.

use super::math::{HALF_MAX, Rgb, sat};
use crate::format::{Format, Scalar};
use crate::image::Image;
use half::f16;

const REBIAS: f32 = (1_u128 << 112) as f32;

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
        // A finite half is an f32 with another bias. This is inlined, and `f16::to_f32` is not.
        let widen = |h: f16| f32::from_bits(((i32::from(h.to_bits() as i16) << 13) as u32) & 0x8fff_e000) * REBIAS;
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

#[inline]
fn decode<const N: usize>(bytes: &[u8], value: impl Fn([u8; N]) -> f32) -> [f32; 4] {
    match *bytes.as_chunks().0 {
        [r] => [value(r), value(r), value(r), 1.0],
        [r, g] => [value(r), value(g), 0.0, 1.0],
        [r, g, b] => [value(r), value(g), value(b), 1.0],
        [r, g, b, a] => [value(r), value(g), value(b), value(a)],
        _ => unreachable!("a pixel has one to four channels"),
    }
}

#[inline]
fn encode<const N: usize>(to: &mut [u8], values: [f32; 4], bytes: impl Fn(f32) -> [u8; N]) {
    to.as_chunks_mut().0.iter_mut().zip(values).for_each(|(to, value)| *to = bytes(value));
}

impl Image<'_> {
    #[inline]
    fn pixel(&self, x: u32, y: u32) -> &[u8] {
        let bytes = self.format().bytes_per_pixel();
        &self.bytes[y as usize * self.layout.stride + x as usize * bytes..][..bytes]
    }

    #[inline]
    pub(crate) fn read(&self, x: u32, y: u32) -> Rgba {
        let bytes = self.pixel(x, y);
        let [r, g, b, alpha] = match self.format().scalar() {
            Scalar::U8 => decode(bytes, |[code]| f32::from(code) / 255.0),
            Scalar::U16 => decode(bytes, |code| f32::from(u16::from_ne_bytes(code)) / 65535.0),
            Scalar::F16 => decode(bytes, |code| f16::from_ne_bytes(code).to_f32()),
            Scalar::F32 => decode(bytes, f32::from_ne_bytes),
        };
        Rgba { rgb: Rgb(if self.format() == Format::Bgra8 { [b, g, r] } else { [r, g, b] }), alpha }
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

#[inline]
pub fn write(pixel: Rgba, format: Format, to: &mut [u8]) {
    let [r, g, b] = pixel.rgb.0;
    let values = if format == Format::Bgra8 { [b, g, r, pixel.alpha] } else { [r, g, b, pixel.alpha] };
    let in_range = |x: f32| if x.is_finite() { x.clamp(-HALF_MAX, HALF_MAX) } else { x };
    match format.scalar() {
        Scalar::U8 => encode(to, values, |x| [(255.0 * sat(x) + 0.5) as u8]),
        Scalar::U16 => encode(to, values, |x| ((65535.0 * sat(x) + 0.5) as u16).to_ne_bytes()),
        Scalar::F16 => encode(to, values, |x| f16::from_f32(in_range(x)).to_ne_bytes()),
        Scalar::F32 => encode(to, values, f32::to_ne_bytes),
    }
}
