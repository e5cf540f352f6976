//! The controls that are one of a few.

use crate::named::named;
use bytemuck::NoUninit;

/// A network input, and a colour grade that goes with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Style {
    /// No grade. The network still runs.
    #[default]
    Zero,
    /// A little darker, flatter and paler.
    One,
    /// Paler.
    Two,
}

impl Style {
    /// The style of this number. As in the vendor's runtime, 3 and more mean 2.
    pub fn from_index(index: u32) -> Self {
        [Self::Zero, Self::One, Self::Two][index.min(2) as usize]
    }
}

/// How the mask's structure meets skin and structure when auto mask is on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum MaskBlend {
    /// A mask turns auto mask off.
    #[default]
    None,
    /// Their mean.
    Mean,
    /// The smaller.
    Min,
    /// The larger.
    Max,
}

/// How the noise lanes are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum Noise {
    /// By integers: the same bits on every back end.
    #[default]
    Portable,
    /// By the GPU's approximate instructions, as in the vendor's runtime. CUDA only.
    Hardware,
}

/// What a pixel gets whose previous position lies outside the frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum OffScreen {
    /// No history.
    #[default]
    Reject,
    /// The history at the nearest edge, as in the vendor's runtime.
    Clamp,
}

/// How the edit made at a working scale is enlarged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum Transfer {
    /// Follows the source's edges.
    #[default]
    Guided,
    /// Smooth changes of lightness and colour in Oklab.
    Oklab,
}

named!(Style { Zero: "0", One: "1", Two: "2" });
named!(MaskBlend { None: "none", Mean: "mean", Min: "min", Max: "max" });
named!(Noise { Portable: "portable", Hardware: "hardware" });
named!(OffScreen { Reject: "reject", Clamp: "clamp" });
named!(Transfer { Guided: "guided", Oklab: "oklab" });
