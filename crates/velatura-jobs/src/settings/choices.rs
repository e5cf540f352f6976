//! The settings that are one of a few words.

use std::path::PathBuf;
use velatura::{Alpha, Backend, Encoding, Precision, Variant};

/// The video codecs.
pub const CODECS: &[&str] = &["h264", "hevc", "vp9", "av1", "prores", "ffv1"];

/// An enum whose variants have words. Both lists are in the same order.
pub(super) trait Choice: Copy + PartialEq + 'static {
    const ALL: &[Self];
    const WORDS: &[&str];

    fn word(self) -> &'static str {
        Self::WORDS[Self::ALL.iter().position(|&choice| choice == self).expect("every variant is listed")]
    }

    fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().position(|known| *known == word).map(|index| Self::ALL[index])
    }
}

macro_rules! words {
    ($name:ident: $($variant:ident $word:literal),+) => {
        impl Choice for $name {
            const ALL: &[Self] = &[$(Self::$variant),+];
            const WORDS: &[&str] = &[$($word),+];
        }
    };
    ($name:ident) => {
        impl Choice for $name {
            const ALL: &[Self] = <Self as velatura::tools::Named>::ALL;
            const WORDS: &[&str] = <Self as velatura::tools::Named>::WORDS;
        }
    };
}

words!(Alpha);
words!(Encoding);
words!(Backend: Auto "auto", Cuda "cuda", Wgpu "wgpu", Cpu "cpu");
words!(Comparison: Side "side", Split "split", Diff "diff");
words!(Curve: Sdr "sdr", Pq "pq", Hlg "hlg");
words!(Matrix: Bt601 "bt601", Bt709 "bt709", Bt2020 "bt2020");
words!(MotionConvention: Pixels "pixels", Uv "uv", Blender "blender", Unreal "unreal");
words!(Precision: Auto "auto", Exact "exact", Fast "fast");
words!(Variant: Large "large", Small "small");
words!(View: Standard "standard", Agx "agx");

/// How source, result and grade are shown together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// Whole pictures in a row.
    Side,
    /// One picture, with a band from each.
    Split,
    /// The source, and each step's change, magnified.
    Diff,
}

/// How linear light is shown in pictures and video of 8 to 16 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// As sRGB, clipped at 1.
    #[default]
    Standard,
    /// Through AgX, as Blender shows it.
    Agx,
}

#[cfg(feature = "files")]
impl From<View> for velatura_media::ViewTransform {
    fn from(view: View) -> Self {
        match view {
            View::Standard => Self::Standard,
            View::Agx => Self::Agx,
        }
    }
}

/// A video's matrix from RGB to Y'CbCr.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Matrix {
    Bt601,
    Bt709,
    Bt2020,
}

/// A video's transfer curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Curve {
    Sdr,
    Pq,
    Hlg,
}

/// What the values of a motion pass mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MotionConvention {
    /// Pixels, toward the previous frame, with y down.
    Pixels,
    /// The same in fractions of the frame.
    Uv,
    /// Blender's Vector pass.
    Blender,
    /// The motion vectors of Unreal's Movie Render Queue.
    Unreal,
}

/// Where a frame's motion comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MotionSource {
    /// Nowhere, and there is no history.
    None,
    /// Nothing moves.
    Still,
    /// It is found in the pictures.
    Estimate,
    /// A pass in each frame's own file.
    OwnFile(MotionConvention),
    /// Other files: a folder, or a pattern such as `vec_####.exr`.
    Files(PathBuf),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_librarys_choices_are_all_here() {
        assert_eq!(Backend::WORDS, Backend::NAMES);
        assert_eq!(Precision::WORDS, Precision::NAMES);
    }
}
