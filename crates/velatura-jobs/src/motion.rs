//! Motion for pictures that come without it.

use velatura::tools::video::Estimator;
use velatura::{Frame, Image, InputError};

/// Follows the motion from each picture to the next, and drops history at a cut.
#[derive(Default)]
pub struct MotionFollower {
    /// With the size of its pictures.
    estimator: Option<(Estimator, [u32; 2])>,
}

impl MotionFollower {
    /// Moves on to `picture`, and gives its motion to `frame`, which shows its part `rect`: x, y, width and height.
    ///
    /// A frame that is reset, or that has another size than the last, starts afresh.
    pub fn follow<'a>(&'a mut self, picture: &Image, frame: &mut Frame<'a>, rect: [u32; 4]) -> Result<(), InputError> {
        let size @ [width, height] = [picture.width(), picture.height()];
        self.estimator.take_if(|(_, last_size)| frame.reset || *last_size != size);
        let (estimator, _) =
            self.estimator.get_or_insert_with(|| (Estimator::new(width as usize, height as usize), size));
        frame.reset |= !estimator.follow(picture, frame.encoding);
        estimator.attach(frame, rect)
    }
}
