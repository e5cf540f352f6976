//! A frame that goes through an engine some rows at a time, so that neither its lanes nor its head is ever held whole.

use crate::engine::{EngineError, HEAD_LANES, LANES};
use crate::size::Field;
use half::f16;
use std::ops::Range;

/// Makes the lanes of a frame and takes its head, in bands of whole rows of the field.
pub trait Bands: Send {
    /// The field of the frame.
    fn field(&self) -> Field;

    /// Fills `lanes` with those of `rows`. An engine may ask for a row twice, and must get the same.
    fn make_lanes(&mut self, rows: Range<usize>, lanes: &mut [f16]);

    /// Takes the head of `rows`. Each row comes once, from the top down.
    fn take_head(&mut self, rows: Range<usize>, head: &[f16]);
}

/// A frame that is held whole, for an engine that works in bands.
pub struct WholeFrame<'a> {
    field: Field,
    lanes: &'a [f16],
    head: &'a mut [f16],
}

impl<'a> WholeFrame<'a> {
    /// Refuses buffers that are not those of `field`.
    pub fn new(field: Field, lanes: &'a [f16], head: &'a mut [f16]) -> Result<Self, EngineError> {
        let size = field.size();
        if (lanes.len(), head.len()) != (size.area() * LANES, size.area() * HEAD_LANES) {
            return Err(format!("{} lanes and a head of {} do not fit a {size} field", lanes.len(), head.len()).into());
        }
        Ok(Self { field, lanes, head })
    }
}

impl Bands for WholeFrame<'_> {
    fn field(&self) -> Field {
        self.field
    }

    fn make_lanes(&mut self, rows: Range<usize>, lanes: &mut [f16]) {
        let row = self.field.size().width * LANES;
        lanes.copy_from_slice(&self.lanes[rows.start * row..rows.end * row]);
    }

    fn take_head(&mut self, rows: Range<usize>, head: &[f16]) {
        let row = self.field.size().width * HEAD_LANES;
        self.head[rows.start * row..rows.end * row].copy_from_slice(head);
    }
}
