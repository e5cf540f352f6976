//! What every back end offers: lanes in, head out.

use crate::bands::Bands;
use half::f16;
use std::fmt;

/// Halves that go into the network for each field pixel.
pub const LANES: usize = 16;
/// Halves that come out for each field pixel.
pub const HEAD_LANES: usize = 4;

/// How matrix products are summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// By the dot-product step: the same bytes on every back end.
    Exact,
    /// In any order and precision, with the same rounding to codes between layers.
    Fast,
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exact => "exact",
            Self::Fast => "fast",
        })
    }
}

/// A tensor of codes that tests compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Boundary {
    /// The output of this block.
    Block(usize),
    /// The input of the depth that follows this block.
    Transition(usize),
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Block(block) => write!(f, "block-{block}"),
            Self::Transition(block) => write!(f, "transition-{block}-{}", block + 1),
        }
    }
}

/// Sees the codes of each boundary as `[y][x][channel]`. Later steps read whatever it leaves in them.
pub type Probe<'a> = &'a mut (dyn FnMut(Boundary, &mut [u8]) + Send);

/// A failure of the device that runs the network.
pub type EngineError = Box<dyn std::error::Error + Send + Sync>;

/// The network, built for one field on one back end.
///
/// `lanes` holds [`LANES`] finite halves for each field pixel, and `head` has room for [`HEAD_LANES`].
pub trait Engine: Send {
    /// Runs the production schedule.
    fn run(&mut self, lanes: &[f16], head: &mut [f16]) -> Result<(), EngineError>;

    /// As `run`, for a frame that is made and taken in bands. Unless an engine does better, the field is one band.
    fn run_in_bands(&mut self, bands: &mut dyn Bands) -> Result<(), EngineError> {
        let size = bands.field().size();
        let mut lanes = vec![f16::ZERO; size.area() * LANES];
        let mut head = vec![f16::ZERO; size.area() * HEAD_LANES];
        bands.make_lanes(0..size.height, &mut lanes);
        self.run(&lanes, &mut head)?;
        bands.take_head(0..size.height, &head);
        Ok(())
    }

    /// Runs a schedule that stops at every boundary, in order, to show it to `probe`.
    fn capture(&mut self, lanes: &[f16], head: &mut [f16], probe: Probe<'_>) -> Result<(), EngineError>;
}
