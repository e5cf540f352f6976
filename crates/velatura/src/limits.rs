//! The size limits and the memory check, which come before anything is allocated.

use crate::Error;
use velatura_frame::{Shape, Upscale};

/// A shape within the size limits, and the upscale and the working scale that gave it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub shape: Shape,
    pub upscale: Upscale,
    pub scale: f32,
}

impl Request {
    pub fn new(source: (u32, u32), upscale: Upscale, scale: f32, passes: u32) -> Result<Self, Error> {
        let shape = Shape::upscaled(source, upscale, scale, passes as usize)?;
        if !shape.frame_fits() {
            let (side, square) = (Shape::MAX_SIDE, Shape::MAX_PIXELS.isqrt());
            let message = format!(
                "a {} frame is past the limit of {side} a side and {square}x{square} pixels in all: {}",
                shape.size,
                if shape.is_upscaled() { "upscale it less, or crop it" } else { "crop or shrink it" }
            );
            return Err(Error::TooLarge { message, scale: None });
        }
        Ok(Self { shape, upscale, scale })
    }

    pub fn with_history(self, keeps_history: bool) -> Self {
        Self { shape: self.shape.with_history(keeps_history), ..self }
    }

    /// Refuses a shape that the network cannot run at, or that needs more than the `free` bytes of `device`.
    pub fn admit(self, device: &str, free: u64, needs: impl Fn(&Shape) -> u64) -> Result<(), Error> {
        self.admit_within(device, free, needs, |_| None)
    }

    /// As `admit`, for a device that has limits of its own: `past_limit` names one that a shape breaks.
    pub fn admit_within(
        self,
        device: &str,
        free: u64,
        needs: impl Fn(&Shape) -> u64,
        past_limit: impl Fn(&Shape) -> Option<String>,
    ) -> Result<(), Error> {
        let fits = |shape: &Shape| shape.working_fits() && needs(shape) <= free && past_limit(shape).is_none();
        let shape = self.shape;
        if fits(&shape) {
            return Ok(());
        }
        let (needed, limit) = (in_words(needs(&shape)), past_limit(&shape));
        let obstacle = match &limit {
            _ if !shape.working_fits() => {
                let (side, square) = (Shape::MAX_WORKING_SIDE, Shape::MAX_WORKING_PIXELS.isqrt());
                format!("needs {needed}, and the network's limit is {side} a side and {square}x{square} pixels in all")
            }
            Some(limit) => format!("is past a limit of {device}, since {limit}"),
            None => format!("needs {needed}, and {device} has {} free", in_words(free)),
        };
        let scale = shape.smaller_scale(self.scale, fits);
        let other_cure = match limit {
            _ if shape.is_upscaled() => "upscale it less",
            Some(_) => "crop or shrink the frame",
            None => "free some memory",
        };
        let cure = match scale {
            Some(scale) => format!("a working scale of {scale} would fit"),
            None => format!("no working scale would fit, so {other_cure} or use another device"),
        };
        Err(Error::TooLarge { message: format!("rendering at {} {obstacle}: {cure}", shape.working), scale })
    }
}

fn in_words(bytes: u64) -> String {
    match bytes as f64 / f64::from(1 << 20) {
        mebibytes if mebibytes < 1024.0 => format!("{mebibytes:.0} MiB"),
        mebibytes => format!("{:.1} GiB", mebibytes / 1024.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(size: (u32, u32), scale: f32, free: u64) -> Result<(), Error> {
        Request::new(size, Upscale::NONE, scale, 1)?.admit("the card", free, |shape| 256 * shape.working.area() as u64)
    }

    #[test]
    fn a_lack_of_memory_is_told_with_a_scale_that_fits() {
        assert!(admit((8192, 8192), 1.0, 16 << 30).is_ok());
        let Err(Error::TooLarge { message, scale }) = admit((8192, 8192), 1.0, 4 << 30) else { panic!() };
        assert_eq!(
            message,
            "rendering at 8192x8192 needs 16.0 GiB, and the card has 4.0 GiB free: \
             a working scale of 0.5 would fit"
        );
        assert!(admit((8192, 8192), scale.unwrap(), 4 << 30).is_ok());
        assert!(matches!(admit((8192, 8192), 1.0, 100), Err(Error::TooLarge { scale: None, .. })));
    }
}
