//! How a frame of video lies in memory.

use std::ops::Range;

/// Packed planes, one after another: luma, then two of chroma, then alpha. Samples past 8 bits are little-endian pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Planes {
    /// Luma samples across.
    pub width: usize,
    /// Luma samples down.
    pub height: usize,
    /// 8 to 16.
    pub bits: u32,
    /// How many times chroma is halved across and down. Grey has none.
    pub chroma: Option<[u32; 2]>,
    /// Whether there is a plane of alpha.
    pub alpha: bool,
}

impl Planes {
    /// Whether its bits are 8 to 16, and chroma is halved at most twice each way. Kernels rely on that.
    pub fn is_supported(&self) -> bool {
        (8..=16).contains(&self.bits) && self.chroma.is_none_or(|[x, y]| x <= 2 && y <= 2)
    }

    /// Bytes in a sample.
    pub fn sample_bytes(&self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    /// Samples across and down in plane 0 to 3, or zeros if the frame lacks it.
    pub fn size(&self, plane: usize) -> [usize; 2] {
        match (plane, self.chroma, self.alpha) {
            (0, ..) | (3, _, true) => [self.width, self.height],
            (1 | 2, Some([x, y]), _) => [self.width.div_ceil(1 << x), self.height.div_ceil(1 << y)],
            _ => [0, 0],
        }
    }

    /// The bytes of plane 0 to 3.
    pub fn range(&self, plane: usize) -> Range<usize> {
        let bytes = |plane: usize| self.size(plane).iter().product::<usize>() * self.sample_bytes();
        let start = (0..plane).map(bytes).sum();
        start..start + bytes(plane)
    }

    /// The bytes of a frame.
    pub fn bytes(&self) -> usize {
        self.range(3).end
    }
}
