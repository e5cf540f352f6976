//! The two frames whose output from the vendor's own runtime has been published, as digests.
//!
//! They are first frames with the default controls, from the large model on an RTX 4060. docs/checking.md has the source.

use super::{Case, Finding, picture};
use crate::{Size, f16};
use sha2::{Digest, Sha256};

/// The size of both frames.
pub const IMAGE: Size = Size::new(256, 256);

/// A published frame.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// What to call it in messages.
    pub name: &'a str,
    /// The 8-bit RGB of the pixel at `x`, `y`.
    pub pixel: fn(usize, usize) -> [usize; 3],
    /// The SHA-256 of [`Self::color`].
    pub input: &'a str,
    /// The SHA-256 of the output. That it is of `[y][x][RGB]` little-endian `f32` is likely, and not confirmed.
    pub output: &'a str,
}

/// The published frames.
pub const SAMPLES: [Sample; 2] = [
    Sample {
        name: "grey",
        pixel: |_, _| [128; 3],
        input: "5e8384ae6788184fb9379a27716ffc5a2d5906f381f5d9f4da8bd2cd2c54e343",
        output: "ec8f409dbdda1d0b28efd123bfefe0f8657794b7890571ac75311f04459e9757",
    },
    Sample {
        name: "ramps",
        pixel: |x, y| [x, y, (x + y) / 2],
        input: "1151c30e6864cac12d18775fbc788547a63b4b4af5a7b991632524fa1110fc7c",
        output: "b6f184981851fb930fada5d1a8560c7ebd29a1ae27fa72f432391a45d786a1f2",
    },
];

impl Sample<'_> {
    /// The input as RGBA halves, rows first.
    pub fn color(&self) -> Vec<f16> {
        let rgba = |index: usize| {
            let [red, green, blue] = (self.pixel)(index % IMAGE.width, index / IMAGE.width);
            [red, green, blue, 255].map(|level| f16::from_f32(level as f32 / 255.0))
        };
        (0..IMAGE.area()).flat_map(rgba).collect()
    }

    /// Composes the frame from the `head` of `case`, which holds this sample's lanes, and compares its digest.
    pub fn check(&self, case: &Case, head: &[f16]) -> Finding {
        let color: Vec<f32> = self.color().into_iter().map(f16::to_f32).collect();
        let bytes: Vec<u8> = picture::kept(case, Some(&color), head).into_iter().flat_map(f32::to_le_bytes).collect();
        let found = format!("{:x}", Sha256::digest(bytes));
        let problem = (found != self.output).then(|| format!("digest {found}, expected {:.16}", self.output));
        Finding::new(self.name, problem)
    }
}
