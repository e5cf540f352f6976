//! Everything that one captured run shows.

use crate::check::parity::compare::{difference, relative_l2, widened};
use crate::{Boundary, Engine, EngineError, Field, HEAD_LANES, Network, channels, f16};

/// The codes of some boundaries.
pub(crate) type Codes = Vec<(Boundary, Vec<u8>)>;

/// The codes of every boundary as the engine made them, and the head.
#[derive(Clone, Debug)]
pub struct Trace {
    pub(crate) field: Field,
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

    /// Captures a run of `engine`, which was built for `network` and `field`.
    pub fn of(engine: &mut dyn Engine, network: &Network, field: Field, lanes: &[f16]) -> Result<Self, EngineError> {
        Self::capture(engine, (network, field, lanes), &Codes::new())
    }

    /// Captures a run of another engine in which every step reads this trace's codes, so that errors do not add up.
    pub fn follow(&self, engine: &mut dyn Engine, network: &Network, lanes: &[f16]) -> Result<Self, EngineError> {
        Self::capture(engine, (network, self.field, lanes), &self.boundaries)
    }

    /// The name of each boundary and of the head, with its distance from `other`'s in relative L2.
    pub fn distances(&self, other: &Self) -> Vec<(String, f64)> {
        let pairs = self.boundaries.iter().zip(&other.boundaries);
        let codes = pairs.map(|((boundary, own), (_, other))| (boundary.to_string(), relative_l2(own, other)));
        codes.chain([("head".into(), relative_l2(&self.head, &other.head))]).collect()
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
