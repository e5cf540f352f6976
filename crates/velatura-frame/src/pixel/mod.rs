//! Every per-pixel formula of docs/frame.md. The CUDA kernels have a file and a function of the same name for each.
//!
//! All of it is f32 with one rounding an operator, and calls no maths library, so both give the same bits.

pub mod compose;
mod encoding;
mod grade;
mod history;
pub mod lanes;
pub mod math;
pub mod noise;
pub mod scale;
mod texel;
pub mod upscale;

use crate::job::FrameJob;
use math::Rgb;
pub use texel::Texel;

/// What one run of the network reads.
pub struct Pass<'a> {
    pub job: &'a FrameJob<'a>,
    /// Whether it is not the first.
    pub later: bool,
    /// The shrunk source or the previous pass's kept image; without one, the source itself.
    pub color: Option<&'a [Texel]>,
    /// This pass's kept image of the previous frame.
    pub history: &'a [Texel],
}

impl Pass<'_> {
    /// The display-encoded colour of a working pixel.
    #[inline(always)]
    fn color(&self, x: u32, y: u32) -> Rgb {
        match self.color {
            Some(texels) => texels[(y * self.job.params.working[0] + x) as usize].rgb(),
            None => encoding::source(&self.job.params, self.job.images.color.read(x, y)).proxy,
        }
    }
}
