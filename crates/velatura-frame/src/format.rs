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
    /// One `u32` with ten bits each of red, green and blue, from the lowest up, and two of alpha.
    /// Vulkan calls it `A2B10G10R10_UNORM_PACK32`, and DXGI `R10G10B10A2_UNORM`.
    Rgb10A2,
    /// The same with blue lowest: Vulkan's `A2R10G10B10_UNORM_PACK32`.
    Bgr10A2,
}

// The parts of `Format::code`. A packed format has the type and the count of `Rgba8`, and so its size.
const CHANNELS: u32 = 0b111;
const SCALAR_SHIFT: u32 = 3;
const BLUE_FIRST: u32 = 1 << 5;
const PACKED: u32 = 1 << 6;

/// The parts of a format's code, by their names in GPU code.
pub const FORMAT_CODES: [(&str, u32); 9] = [
    ("CHANNELS", CHANNELS),
    ("SCALAR_SHIFT", SCALAR_SHIFT),
    ("SCALAR", 0b11 << SCALAR_SHIFT),
    ("U8", Scalar::U8.code()),
    ("U16", Scalar::U16.code()),
    ("F16", Scalar::F16.code()),
    ("F32", Scalar::F32.code()),
    ("BLUE_FIRST", BLUE_FIRST),
    ("PACKED", PACKED),
];

/// The type of one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    U8,
    U16,
    F16,
    F32,
    /// Ten bits, or two for alpha, of a word that four channels share.
    Packed,
}

impl Format {
    /// Channels in a pixel.
    pub const fn channels(self) -> usize {
        match self {
            Self::R8 | Self::R16 | Self::RF16 | Self::RF32 => 1,
            Self::RgF16 | Self::RgF32 => 2,
            Self::Rgb8 | Self::Rgb16 | Self::RgbF16 | Self::RgbF32 => 3,
            Self::Rgba8 | Self::Bgra8 | Self::Rgba16 | Self::RgbaF16 | Self::RgbaF32 => 4,
            Self::Rgb10A2 | Self::Bgr10A2 => 4,
        }
    }

    /// Bytes in a pixel.
    pub const fn bytes_per_pixel(self) -> usize {
        self.channels() * self.scalar().bytes()
    }

    /// How kernels name the format: its channels, their type, and their order. See [`FORMAT_CODES`].
    #[doc(hidden)]
    pub const fn code(self) -> u32 {
        self.channels() as u32 | self.scalar().code() | if self.is_blue_first() { BLUE_FIRST } else { 0 }
    }

    pub(crate) const fn is_blue_first(self) -> bool {
        matches!(self, Self::Bgra8 | Self::Bgr10A2)
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self.scalar(), Scalar::F16 | Scalar::F32)
    }

    pub(crate) const fn scalar(self) -> Scalar {
        match self {
            Self::R8 | Self::Rgb8 | Self::Rgba8 | Self::Bgra8 => Scalar::U8,
            Self::R16 | Self::Rgb16 | Self::Rgba16 => Scalar::U16,
            Self::RF16 | Self::RgF16 | Self::RgbF16 | Self::RgbaF16 => Scalar::F16,
            Self::RF32 | Self::RgF32 | Self::RgbF32 | Self::RgbaF32 => Scalar::F32,
            Self::Rgb10A2 | Self::Bgr10A2 => Scalar::Packed,
        }
    }
}

impl Scalar {
    const fn code(self) -> u32 {
        match self {
            Self::Packed => PACKED,
            _ => (self as u32) << SCALAR_SHIFT,
        }
    }

    /// Its share of a pixel's bytes.
    const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::Packed => 1,
            Self::U16 | Self::F16 => 2,
            Self::F32 => 4,
        }
    }
}

/// An element of a slice that holds pixels. Any of them serves for any [`Format`]: only the bytes count.
pub trait Sample: bytemuck::Pod {}

impl Sample for u8 {}
impl Sample for u16 {}
impl Sample for u32 {}
impl Sample for f16 {}
impl Sample for f32 {}
