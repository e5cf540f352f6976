//! Motion for pictures that come without it.

use velatura::{Error, Frame, Image, MotionEstimator};

/// A [`MotionEstimator`] that is made for the first picture, and made again where history is dropped.
#[derive(Debug, Default)]
pub struct MotionFollower(Option<MotionEstimator>);

impl MotionFollower {
    /// Moves on to `picture`, and gives its motion to `frame`, which shows its part `rect`: x, y, width and height.
    ///
    /// A frame that is reset, or that has another size than the last, starts afresh. One after a cut is reset.
    pub fn follow<'a>(&'a mut self, picture: &Image, frame: &mut Frame<'a>, rect: [u32; 4]) -> Result<(), Error> {
        let (width, height) = (picture.width(), picture.height());
        let estimator = match self.0.take() {
            Some(estimator) if !frame.reset && estimator.size() == (width, height) => estimator,
            _ => MotionEstimator::new(width, height)?,
        };
        self.0.insert(estimator).follow_part(picture, frame, rect)
    }

    /// The estimator of the last picture, for a front that hands its motion to a GPU.
    pub fn estimator(&self) -> Option<&MotionEstimator> {
        self.0.as_ref()
    }
}
