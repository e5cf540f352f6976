//! Motion found from the pictures, for sources that have no vectors.

use crate::renderer::on_host;
use crate::{Error, Frame, Image, InputError};
use std::fmt;
use velatura_frame::Shape;
use velatura_frame::video::Estimator;
use velatura_net::Size;

/// Finds where each pixel was in the frame before, how sure that is, and whether there was a cut. It runs on the CPU.
///
/// What it finds depends on those two frames alone, and is the same on every machine.
///
/// ```no_run
/// # use velatura::{Controls, Frame, Image, ImageMut, MotionEstimator, Renderer};
/// # fn play(renderer: &mut Renderer, pictures: &[Image], output: &mut ImageMut) -> Result<(), velatura::Error> {
/// let mut estimator = MotionEstimator::new(1920, 1080)?;
/// for picture in pictures {
///     let mut frame = Frame::new(*picture);
///     estimator.follow(&mut frame)?;
///     renderer.render(&frame, &Controls::default(), output)?;
/// }
/// # Ok(()) }
/// ```
pub struct MotionEstimator {
    estimator: Estimator,
    size: (u32, u32),
}

impl MotionEstimator {
    /// An estimator for frames of this size. It holds about 32 bytes a pixel.
    pub fn new(width: u32, height: u32) -> Result<Self, Error> {
        let size = Size::new(width as usize, height as usize);
        if !Shape::new(size, 1.0, 1)?.frame_fits() {
            return Err(Error::TooLarge {
                message: format!("a {size} frame is past the size limit: shrink it"),
                scale: None,
            });
        }
        Ok(Self { estimator: Estimator::new(size.width, size.height), size: (width, height) })
    }

    /// The width and height of its frames.
    pub fn size(&self) -> (u32, u32) {
        self.size
    }

    /// Moves on to `frame`, whose colour is in the host's memory, and sets its `motion` and `confidence`.
    ///
    /// For the first frame, and for one that follows a cut, it also sets `reset`.
    pub fn follow<'a>(&'a mut self, frame: &mut Frame<'a>) -> Result<(), Error> {
        let (color, whole) = (frame.color, [0, 0, self.size.0, self.size.1]);
        self.follow_part(&color, frame, whole)
    }

    /// As `follow`, for a frame that shows only the part `rect` of `color`: x, y, width and height.
    #[doc(hidden)]
    pub fn follow_part<'a>(&'a mut self, color: &Image, frame: &mut Frame<'a>, rect: [u32; 4]) -> Result<(), Error> {
        let (width, height) = self.size;
        on_host(color.device_rows())?;
        if (color.width(), color.height()) != self.size {
            let message = format!("the colour is {color:?}, but the estimator is for {width}x{height}: make a new one");
            return Err(InputError::new(message).into());
        }
        frame.reset |= !self.estimator.follow(color, frame.encoding);
        Ok(self.estimator.attach(frame, rect)?)
    }

    /// For each pixel of the latest frame, row by row: the way to where it was, in pixels, with y down.
    pub fn motion(&self) -> &[[f32; 2]] {
        self.estimator.motion()
    }

    /// For each pixel of the latest frame: how far to trust that, from 0 to 255.
    pub fn confidence(&self) -> &[u8] {
        self.estimator.confidence()
    }
}

impl fmt::Debug for MotionEstimator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MotionEstimator").field("size", &self.size).finish_non_exhaustive()
    }
}
