//! How a pixel lies in memory.

use half::f16;

/// The channels of a pixel and the type of each, in the machine's byte order. Integers stand for 0 to 1.
///
/// One channel reads as grey, and a missing alpha as 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names spell the layouts")]
pub enum Format {
    Rgb8,
    Rgba8,
    Bgra8,
    Rgb16,
    Rgba16,
    RgbF16,
    RgbaF16,
    RgbF32,
    RgbaF32,
    R8,
    R16,
    RF16,
    RF32,
    RgF16,
    RgF32,
}

/// The type of one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    U8,
    U16,
    F16,
    F32,
}

impl Format {
    /// Channels in a pixel.
    pub const fn channels(self) -> usize {
        match self {
            Self::R8 | Self::R16 | Self::RF16 | Self::RF32 => 1,
            Self::RgF16 | Self::RgF32 => 2,
            Self::Rgb8 | Self::Rgb16 | Self::RgbF16 | Self::RgbF32 => 3,
            Self::Rgba8 | Self::Bgra8 | Self::Rgba16 | Self::RgbaF16 | Self::RgbaF32 => 4,
        }
    }

    /// Bytes in a pixel.
    pub const fn bytes_per_pixel(self) -> usize {
        self.channels() * self.scalar().bytes()
    }

    /// How kernels name the format: channels in bits 0 to 2, the type in bits 3 and 4, and blue first in bit 5.
    #[doc(hidden)]
    pub const fn code(self) -> u32 {
        self.channels() as u32 | (self.scalar() as u32) << 3 | (matches!(self, Self::Bgra8) as u32) << 5
    }

    pub(crate) const fn scalar(self) -> Scalar {
        match self {
            Self::R8 | Self::Rgb8 | Self::Rgba8 | Self::Bgra8 => Scalar::U8,
            Self::R16 | Self::Rgb16 | Self::Rgba16 => Scalar::U16,
            Self::RF16 | Self::RgF16 | Self::RgbF16 | Self::RgbaF16 => Scalar::F16,
            Self::RF32 | Self::RgF32 | Self::RgbF32 | Self::RgbaF32 => Scalar::F32,
        }
    }
}

impl Scalar {
    pub(crate) const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 => 2,
            Self::F32 => 4,
        }
    }
}

/// An element of a slice that holds pixels. Any of them serves for any [`Format`]: only the bytes count.
pub trait Sample: bytemuck::Pod {}

impl Sample for u8 {}
impl Sample for u16 {}
impl Sample for f16 {}
impl Sample for f32 {}
