//! The size that a source is enlarged to, ahead of the network.

use crate::image::InputError;

/// How the size of the output follows from that of the source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Upscale {
    /// Both sides times this, rounded.
    By(f32),
    /// This width and height.
    To(u32, u32),
}

impl Upscale {
    /// The output has the source's size.
    pub const NONE: Self = Self::By(1.0);
    /// The most that a side may be multiplied by.
    pub const MAX_FACTOR: u32 = 4;

    /// The width and height of the output for a source of this size.
    pub fn output_size(self, (width, height): (u32, u32)) -> Result<(u32, u32), InputError> {
        let most = |side: u32| side.saturating_mul(Self::MAX_FACTOR);
        match self {
            Self::By(1.0) => Ok((width, height)),
            Self::By(factor) if (1.0..=Self::MAX_FACTOR as f32).contains(&factor) => {
                let side = |side: u32| ((side as f32 * factor).round() as u32).clamp(side, most(side));
                Ok((side(width), side(height)))
            }
            Self::By(factor) => {
                Err(InputError::new(format!("the upscale is {factor}: give a factor from 1 to {}", Self::MAX_FACTOR)))
            }
            Self::To(across, down) => {
                if (width..=most(width)).contains(&across) && (height..=most(height)).contains(&down) {
                    return Ok((across, down));
                }
                Err(InputError::new(format!(
                    "a {width}x{height} source cannot become {across}x{down}, as each side grows 1 to {} times: \
                     give a size from {width}x{height} to {}x{}",
                    Self::MAX_FACTOR,
                    most(width),
                    most(height)
                )))
            }
        }
    }
}
