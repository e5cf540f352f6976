//! Everything that one captured run shows.

use crate::parity::compare::{difference, widened};
use crate::{Boundary, Engine, EngineError, Field, HEAD_LANES, Network, channels, f16};

/// The codes of some boundaries.
pub(crate) type Codes = Vec<(Boundary, Vec<u8>)>;

/// The codes of every boundary as the engine made them, and the head.
#[derive(Clone, Debug)]
pub struct Trace {
    field: Field,
    depths: Vec<usize>,
    pub(crate) boundaries: Codes,
    pub(crate) head: Vec<f32>,
}

impl Trace {
    /// Captures a run in which later steps read `injected` in place of those boundaries' own codes.
    pub(crate) fn capture(
        engine: &mut dyn Engine,
        (network, field, lanes): (&Network, Field, &[f16]),
        injected: &Codes,
    ) -> Result<Self, EngineError> {
        let (mut boundaries, mut head) = (Codes::new(), vec![f16::NAN; field.size().area() * HEAD_LANES]);
        engine.capture(lanes, &mut head, &mut |boundary, codes| {
            boundaries.push((boundary, codes.to_vec()));
            if let Some((_, other)) = injected.iter().find(|(at, other)| (*at, other.len()) == (boundary, codes.len()))
            {
                codes.copy_from_slice(other);
            }
        })?;
        let due = network.boundaries().map(|(boundary, depth)| (boundary, field.at(depth).area() * channels(depth)));
        if !due.eq(boundaries.iter().map(|(boundary, codes)| (*boundary, codes.len()))) {
            return Err("the back end did not show the network's boundaries, in order and at their sizes".into());
        }
        let depths = network.boundaries().map(|(_, depth)| depth).collect();
        Ok(Self { field, depths, boundaries, head: widened(&head) })
    }

    /// For each tensor that is not as `expected`: its name, how many values differ, where first, and both values.
    pub fn differences(&self, expected: &Self) -> Vec<String> {
        let pairs = self.boundaries.iter().zip(&expected.boundaries).zip(&self.depths);
        let codes = pairs.filter_map(|(((boundary, found), (_, expected)), &depth)| {
            let how = difference(found, expected, self.field.at(depth).width, channels(depth))?;
            Some(format!("{boundary}: {how}"))
        });
        codes.chain(expected.head_difference(&self.head).map(|how| format!("head: {how}"))).collect()
    }

    pub(crate) fn head_difference(&self, found: &[f32]) -> Option<String> {
        difference(found, &self.head, self.field.size().width, HEAD_LANES)
    }
}
