//! What the planes of a frame hold.

use crate::{Encoding, Format, InputError};
use velatura_frame::video::{self, Planes, Yuv};

/// From linear light with BT.2020's primaries to BT.709's, and back.
const BT_2020_GAMUT: [[[f32; 3]; 3]; 2] = [
    [
        [1.660_491_1, -0.587_641_1, -0.072_849_91],
        [-0.124_550_54, 1.1329, -0.008_349_406],
        [-0.018_150_765, -0.100_578_83, 1.118_729_6],
    ],
    [
        [0.627_403_9, 0.329_283_03, 0.043_313_086],
        [0.069_097_32, 0.919_540_35, 0.011_362_307],
        [0.016_391_44, 0.088_013_254, 0.895_595_3],
    ],
];

/// The planes of colour, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channels {
    /// Red, green and blue.
    Rgb,
    /// Luma, Cb and Cr.
    YCbCr,
    /// Luma alone.
    Gray,
}

/// The type of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Samples {
    /// This many bits, from 8 to 16. More than 8 are the low bits of a `u16`.
    Integer(u32),
    /// A half, for RGB only.
    F16,
    /// A float, for RGB only.
    F32,
}

/// The weights of red, green and blue in luma.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Matrix {
    /// Those of HDTV.
    Bt709,
    /// Those of standard definition and of JPEG.
    Bt601,
    /// Those of UHDTV, with non-constant luminance.
    Bt2020,
}

/// How samples stand for light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Curve {
    /// Any curve for ordinary displays: the network sees the values as they are.
    Sdr,
    /// SMPTE ST 2084 with BT.2020's primaries, for integers only. Reference white is 203 nits.
    Pq,
    /// Hybrid log-gamma with BT.2020's primaries, for integers only.
    Hlg,
    /// Linear light with BT.709's primaries and no upper limit, for halves and floats only.
    Linear,
}

/// Where a sample of chroma lies among the samples of luma that it covers, in the order of ITU-T H.273.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are the places")]
pub enum ChromaLocation {
    Left,
    Center,
    TopLeft,
    Top,
    BottomLeft,
    Bottom,
}

/// What the planes of a video hold. Start from [`Self::rgb`], [`Self::ycbcr`] or [`Self::gray`], and set what differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PlanarFormat {
    /// The planes of colour.
    pub channels: Channels,
    /// The type of every plane's samples.
    pub samples: Samples,
    /// For Y′CbCr: how many times chroma is halved across and down, up to twice. `[1, 1]` is 4:2:0.
    pub subsampling: [u32; 2],
    /// For Y′CbCr. Default: BT.709.
    pub matrix: Matrix,
    /// For Y′CbCr. Default: left.
    pub chroma_location: ChromaLocation,
    /// For integers: whether black and white are the lowest and highest code. Default: off for Y′CbCr, and else on.
    pub full_range: bool,
    /// Default: SDR.
    pub curve: Curve,
    /// Whether a plane of straight alpha follows the colour. Default: off.
    pub alpha: bool,
}

impl PlanarFormat {
    /// Red, green and blue.
    pub fn rgb(samples: Samples) -> Self {
        Self {
            channels: Channels::Rgb,
            samples,
            subsampling: [0, 0],
            matrix: Matrix::Bt709,
            chroma_location: ChromaLocation::Left,
            full_range: true,
            curve: Curve::Sdr,
            alpha: false,
        }
    }

    /// Y′CbCr of 8 to 16 bits.
    pub fn ycbcr(bits: u32, subsampling: [u32; 2]) -> Self {
        Self { channels: Channels::YCbCr, subsampling, full_range: false, ..Self::rgb(Samples::Integer(bits)) }
    }

    /// Grey of 8 to 16 bits.
    pub fn gray(bits: u32) -> Self {
        Self { channels: Channels::Gray, ..Self::rgb(Samples::Integer(bits)) }
    }

    /// The format of the image that is one plane.
    pub fn plane_format(&self) -> Format {
        match self.samples {
            Samples::Integer(..=8) => Format::R8,
            Samples::Integer(_) => Format::R16,
            Samples::F16 => Format::RF16,
            Samples::F32 => Format::RF32,
        }
    }

    /// The width and height of each plane of a frame of this size. Chroma's are rounded up.
    pub fn plane_sizes(&self, width: u32, height: u32) -> Vec<(u32, u32)> {
        let halved = |side: u32, times: u32| side.div_ceil(1 << times.min(u32::BITS - 1));
        let chroma = (halved(width, self.subsampling[0]), halved(height, self.subsampling[1]));
        let mut sizes = vec![(width, height)];
        if self.channels != Channels::Gray {
            sizes.extend([chroma; 2]);
        }
        if self.alpha {
            sizes.push((width, height));
        }
        sizes
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        let is_integer = matches!(self.samples, Samples::Integer(_));
        let problem = match self.samples {
            Samples::Integer(bits) if !(8..=16).contains(&bits) => format!("samples have {bits} bits: give 8 to 16"),
            _ if !is_integer && self.channels != Channels::Rgb => {
                "halves and floats must be RGB: convert the frames to RGB, or to integers".into()
            }
            _ if self.channels != Channels::YCbCr && self.subsampling != [0, 0] => {
                "only Y'CbCr can be subsampled: give a subsampling of 0 and 0".into()
            }
            _ if self.subsampling.iter().any(|&times| times > 2) => {
                format!("the subsampling is {:?}: give how many times chroma is halved, up to 2", self.subsampling)
            }
            _ if is_integer && self.curve == Curve::Linear => "linear light needs halves or floats".into(),
            _ if !is_integer && matches!(self.curve, Curve::Pq | Curve::Hlg) => {
                "PQ and HLG need integers: convert the frames to integers, or to linear light".into()
            }
            _ => return Ok(()),
        };
        Err(InputError::new(problem))
    }

    /// What the codes of frames of this size mean, if the samples are integers.
    pub(super) fn yuv(&self, (width, height): (u32, u32)) -> Option<Yuv> {
        let Samples::Integer(bits) = self.samples else { return None };
        let chroma = (self.channels != Channels::Gray).then_some(self.subsampling);
        let planes = Planes { width: width as usize, height: height as usize, bits, chroma, alpha: self.alpha };
        let red_and_blue = match self.matrix {
            Matrix::Bt709 => [0.2126, 0.0722],
            Matrix::Bt601 => [0.299, 0.114],
            Matrix::Bt2020 => [0.2627, 0.0593],
        };
        let mut yuv = Yuv::new(planes, (self.channels != Channels::Rgb).then_some(red_and_blue), self.full_range);
        yuv.siting = match self.chroma_location {
            ChromaLocation::Left => [0.0, 0.5],
            ChromaLocation::Center => [0.5, 0.5],
            ChromaLocation::TopLeft => [0.0, 0.0],
            ChromaLocation::Top => [0.5, 0.0],
            ChromaLocation::BottomLeft => [0.0, 1.0],
            ChromaLocation::Bottom => [0.5, 1.0],
        };
        yuv.curve = match self.curve {
            Curve::Sdr | Curve::Linear => video::Curve::Sdr,
            Curve::Pq => video::Curve::Pq,
            Curve::Hlg => video::Curve::Hlg,
        };
        yuv.gamut = BT_2020_GAMUT;
        Some(yuv)
    }

    /// The encoding of the RGB that the planes become.
    pub(super) fn encoding(&self) -> Encoding {
        if self.curve == Curve::Sdr { Encoding::Srgb } else { Encoding::Hdr }
    }

    /// The caller's planes in the order in which they are packed. Integer RGB is packed as green, blue and red.
    pub(super) fn packing_order(&self) -> impl Iterator<Item = usize> + use<> {
        let is_gbr = self.channels == Channels::Rgb && matches!(self.samples, Samples::Integer(_));
        let order = if is_gbr { [1, 2, 0, 3] } else { [0, 1, 2, 3] };
        order.into_iter().take(self.plane_sizes(1, 1).len())
    }
}
