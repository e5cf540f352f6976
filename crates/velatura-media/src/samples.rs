//! RGBA pixels in the four sample types.

use std::convert::Infallible;

use half::f16;
use rayon::prelude::*;

/// The type of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// 0 to 255.
    U8,
    /// 0 to 65535.
    U16,
    /// Half floats.
    F16,
    /// Floats.
    F32,
}

impl Depth {
    /// Whether samples can leave 0 to 1.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }
}

/// One channel of one pixel.
pub trait Sample: bytemuck::Pod + PartialEq + Send + Sync {
    /// The value, with white at 1.
    fn unit(self) -> f32;
    /// The nearest sample to a value with white at 1.
    fn from_unit(value: f32) -> Self;
    /// Wraps pixels of this type.
    fn wrap(pixels: Vec<[Self; 4]>) -> Samples;
}

macro_rules! sample {
    ($type:ty, $variant:ident, $unit:expr, $from_unit:expr) => {
        impl Sample for $type {
            #[inline]
            fn unit(self) -> f32 {
                $unit(self)
            }
            #[inline]
            fn from_unit(value: f32) -> Self {
                $from_unit(value)
            }
            fn wrap(pixels: Vec<[Self; 4]>) -> Samples {
                Samples::$variant(pixels)
            }
        }
    };
}
sample!(u8, U8, |code| f32::from(code) / 255.0, |value| (value * 255.0 + 0.5) as u8);
sample!(u16, U16, |code| f32::from(code) / 65535.0, |value| (value * 65535.0 + 0.5) as u16);
sample!(f16, F16, f16::to_f32, f16::from_f32);
sample!(f32, F32, std::convert::identity, std::convert::identity);

/// RGBA pixels, row by row from the top, with no gaps.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants are those of `Depth`")]
pub enum Samples {
    U8(Vec<[u8; 4]>),
    U16(Vec<[u16; 4]>),
    F16(Vec<[f16; 4]>),
    F32(Vec<[f32; 4]>),
}

/// Evaluates one expression for whichever type of pixels a [`Samples`] holds.
#[macro_export]
macro_rules! with_pixels {
    ($samples:expr, $pixels:ident => $body:expr) => {
        match $samples {
            $crate::Samples::U8($pixels) => $body,
            $crate::Samples::U16($pixels) => $body,
            $crate::Samples::F16($pixels) => $body,
            $crate::Samples::F32($pixels) => $body,
        }
    };
}

impl Samples {
    /// Pixels from grey, grey and alpha, RGB or RGBA samples. Missing alpha is opaque.
    pub fn from_interleaved<T: Sample>(samples: &[T], channels: usize) -> Self {
        if channels >= 4 {
            return T::wrap(samples.chunks_exact(channels).map(|p| [p[0], p[1], p[2], p[3]]).collect());
        }
        let copy = |room: &mut [T]| {
            room.copy_from_slice(&samples[..room.len()]);
            Ok::<_, Infallible>(())
        };
        let Ok(pixels) = Self::decoded(samples.len() / channels, channels, copy);
        pixels
    }

    /// `count` pixels from the samples of one to four channels that `decode` writes. They take no other memory.
    pub(crate) fn decoded<T: Sample, E>(
        count: usize,
        channels: usize,
        decode: impl FnOnce(&mut [T]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut pixels = vec![[T::zeroed(); 4]; count];
        decode(&mut pixels.as_flattened_mut()[..count * channels])?;
        if channels < 4 {
            widen(&mut pixels, channels);
        }
        Ok(T::wrap(pixels))
    }

    /// `count` pixels of type `depth`, each computed from its index.
    pub fn from_fn(depth: Depth, count: usize, pixel: &(dyn Fn(usize) -> [f32; 4] + Sync)) -> Self {
        fn fill<T: Sample>(count: usize, pixel: &(dyn Fn(usize) -> [f32; 4] + Sync)) -> Samples {
            T::wrap((0..count).into_par_iter().with_min_len(4096).map(|i| pixel(i).map(T::from_unit)).collect())
        }
        match depth {
            Depth::U8 => fill::<u8>(count, pixel),
            Depth::U16 => fill::<u16>(count, pixel),
            Depth::F16 => fill::<f16>(count, pixel),
            Depth::F32 => fill::<f32>(count, pixel),
        }
    }

    /// `count` transparent black pixels.
    pub fn zeroed(depth: Depth, count: usize) -> Self {
        match depth {
            Depth::U8 => Self::U8(vec![[0; 4]; count]),
            Depth::U16 => Self::U16(vec![[0; 4]; count]),
            Depth::F16 => Self::F16(vec![[f16::ZERO; 4]; count]),
            Depth::F32 => Self::F32(vec![[0.0; 4]; count]),
        }
    }

    /// The type of the samples.
    pub fn depth(&self) -> Depth {
        match self {
            Self::U8(_) => Depth::U8,
            Self::U16(_) => Depth::U16,
            Self::F16(_) => Depth::F16,
            Self::F32(_) => Depth::F32,
        }
    }

    /// The number of pixels.
    pub fn count(&self) -> usize {
        with_pixels!(self, pixels => pixels.len())
    }

    /// One pixel, with white at 1.
    #[inline]
    pub fn get(&self, index: usize) -> [f32; 4] {
        with_pixels!(self, pixels => pixels[index].map(Sample::unit))
    }

    /// Every pixel passed through `change` and stored as `depth`.
    pub fn map(&self, depth: Depth, change: impl Fn([f32; 4]) -> [f32; 4] + Sync) -> Self {
        Self::from_fn(depth, self.count(), &|index| change(self.get(index)))
    }

    /// `count` pixels, each copied from the index that `source` gives, or transparent black.
    pub(crate) fn gather(&self, count: usize, source: impl Fn(usize) -> Option<usize>) -> Self {
        with_pixels!(self, pixels => {
            Sample::wrap((0..count).map(|i| source(i).map_or(bytemuck::Zeroable::zeroed(), |i| pixels[i])).collect())
        })
    }

    /// The native-endian bytes of grey, grey and alpha, RGB or RGBA samples. Grey is taken from green.
    pub(crate) fn interleaved(&self, channels: usize) -> Vec<u8> {
        fn pick<T: Sample, const N: usize>(pixels: &[[T; 4]], lanes: [usize; N]) -> Vec<u8> {
            let mut bytes = vec![0; pixels.len() * size_of::<[T; N]>()];
            for (out, pixel) in bytes.chunks_exact_mut(size_of::<[T; N]>()).zip(pixels) {
                out.copy_from_slice(bytemuck::cast_slice(&lanes.map(|lane| pixel[lane])));
            }
            bytes
        }
        with_pixels!(self, pixels => match channels {
            1 => pick(pixels, [1]),
            2 => pick(pixels, [1, 3]),
            3 => pick(pixels, [0, 1, 2]),
            _ => pick(pixels, [0, 1, 2, 3]),
        })
    }

    /// As `interleaved`, and for 8-bit colour in the same memory.
    pub(crate) fn into_interleaved(self, channels: usize) -> Vec<u8> {
        match (self, channels) {
            (Self::U8(pixels), 4) => pixels.into_flattened(),
            (Self::U8(pixels), 3) => without_alpha(pixels),
            (other, _) => other.interleaved(channels),
        }
    }

    /// Whether every pixel's alpha is 1.
    pub fn is_opaque(&self) -> bool {
        with_pixels!(self, pixels => pixels.iter().all(|pixel| pixel[3].unit() == 1.0))
    }
}

/// The RGB bytes of `pixels`, in their own memory.
fn without_alpha(pixels: Vec<[u8; 4]>) -> Vec<u8> {
    // Pixels are moved in groups, so that the bounds are checked once for each.
    const GROUP: usize = 8;
    let count = pixels.len();
    let grouped = count - count % GROUP;
    let mut bytes = pixels.into_flattened();
    // Moving a whole pixel is one instruction, and the next one covers its alpha.
    for first in (0..grouped).step_by(GROUP) {
        let group: [u8; 4 * GROUP] = *bytes[4 * first..].first_chunk().expect("the group is whole");
        let place = &mut bytes[3 * first..][..4 * GROUP];
        for index in 0..GROUP {
            place[3 * index..][..4].copy_from_slice(&group[4 * index..][..4]);
        }
    }
    for index in grouped..count {
        bytes.copy_within(4 * index..4 * index + 4, 3 * index);
    }
    bytes.truncate(3 * count);
    bytes
}

/// Spreads the samples of one to three channels, which lie at the start of `pixels`, over all of them.
fn widen<T: Sample>(pixels: &mut [[T; 4]], channels: usize) {
    const RUN: usize = 1024;
    let opaque = T::from_unit(1.0);
    let mut run = [opaque; 3 * RUN + 1];
    // From the end, so that no sample is written over before it is read.
    for start in (0..pixels.len()).step_by(RUN).rev() {
        let count = RUN.min(pixels.len() - start);
        run[..count * channels].copy_from_slice(&pixels.as_flattened()[start * channels..][..count * channels]);
        let pixels = pixels[start..start + count].iter_mut().enumerate();
        match channels {
            1 => pixels.for_each(|(i, pixel)| *pixel = [run[i], run[i], run[i], opaque]),
            2 => pixels.for_each(|(i, pixel)| *pixel = [run[2 * i], run[2 * i], run[2 * i], run[2 * i + 1]]),
            _ => pixels.for_each(|(i, pixel)| *pixel = made_opaque(*run[3 * i..].first_chunk().expect("one is spare"))),
        }
    }
}

/// A pixel of bytes is handled as one word, which is three times as quick.
#[inline]
fn made_opaque<T: Sample>(pixel: [T; 4]) -> [T; 4] {
    match bytemuck::try_cast::<_, u32>(pixel) {
        Ok(word) => bytemuck::cast(word | u32::from_ne_bytes([0, 0, 0, u8::MAX])),
        Err(_) => [pixel[0], pixel[1], pixel[2], T::from_unit(1.0)],
    }
}

#[cfg(test)]
mod tests {
    use super::without_alpha;

    #[test]
    fn colour_keeps_its_bytes_whatever_is_left_of_a_group() {
        for count in 0..=40 {
            let pixels: Vec<[u8; 4]> = (0..count).map(|index| [3 * index, 3 * index + 1, 3 * index + 2, 255]).collect();
            assert_eq!(without_alpha(pixels), Vec::from_iter(0..3 * count), "{count} pixels");
        }
    }
}
