//! What any engine in fast precision is held to.
//!
//! The head's bound is loose, because the test models amplify rounding. So each boundary is also computed from the
//! *exact* codes of the boundary before it, three ways: by the dot-product step (`exact`), with every product summed
//! without error and rounded once (`ideal`), and by the engine (`fast`). All else in the three is the same, so the
//! distance from `exact` to `ideal` is what the step's own truncation and rounding do to this block on this input.
//!
//! Fast precision may sum in any way that is no worse than the step, so in the L2 norm
//!
//! ```text
//! |fast - ideal| <= margin * |exact - ideal|
//! ```
//!
//! where the margin follows from the engine's [`Accumulator`].

#[cfg(test)]
mod tests;

use crate::check::parity::FAST_BOUND;
use crate::check::parity::compare::{relative_l2, widened};
use crate::check::reference::{Arithmetic, Reference, Variant};
use crate::check::trace::Trace;
use crate::number::{Operand, round};
use crate::{Engine, EngineError, Field, Network, f16};
use std::sync::Arc;

/// What an engine sums in.
///
/// An error in a sum changes a code by one step with a chance in proportion to its size, so the distance between
/// blocks' outputs grows as a root of that error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accumulator {
    /// A half, taking 16 or 32 products at a time. With 32 it rounds half as often as the step, and truncates
    /// against an exponent that is at times one larger, so its noise is about the step's. The margin is 1.25, since
    /// two samples of one noise differ.
    Half,
    /// A half, taking 8 products at a time, as on Ampere. It rounds twice as often as the step, so its error is up to
    /// √2 times as large, and its distance the root of that. The margin is that much above `Half`'s: 1.5.
    HalfByEights,
    /// An `f32`, whose error is at most 2^-11 of the step's. The margin is 0.25.
    Single,
}

impl Accumulator {
    fn margin(self) -> f64 {
        match self {
            Self::Half => 1.25,
            Self::HalfByEights => 1.5,
            Self::Single => 0.25,
        }
    }
}

/// Sums without error: an `f64` holds any sum of products of codes, and all but 2^-53 of a sum of halves.
struct Ideal;

impl Arithmetic for Ideal {
    fn dot<T: Operand>(start: f16, a: &[T], b: &[T]) -> f16 {
        round(a.iter().zip(b).fold(start.to_f64(), |sum, (a, b)| sum + a.value() * b.value()))
    }
}

/// One measured distance, in relative L2.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Distance {
    /// A boundary or `head`, fed the exact input; or `whole network`, against the exact head.
    pub name: String,
    /// How far the engine is.
    pub found: f64,
    /// How far it may be.
    pub bound: f64,
}

/// The bounds for one network and input.
pub struct Yardstick {
    network: Arc<Network>,
    lanes: Vec<f16>,
    exact: Trace,
    ideal: Trace,
}

impl Yardstick {
    /// Runs `exact`, which is any exact engine for this network and field, and the reference with ideal sums.
    ///
    /// The latter is slow, so keep the field small. The deepest levels sample the noise poorly below 128x128.
    pub fn new(
        network: Arc<Network>,
        field: Field,
        lanes: Vec<f16>,
        exact: &mut dyn Engine,
    ) -> Result<Self, EngineError> {
        let exact = Trace::of(exact, &network, field, &lanes)?;
        let ideal = exact.follow(&mut Variant(Reference::new(network.clone(), field), Ideal), &network, &lanes)?;
        Ok(Self { network, lanes, exact, ideal })
    }

    /// The distance of each boundary and of the head, when every step reads the exact codes.
    pub fn blocks(&self, fast: &mut dyn Engine, accumulator: Accumulator) -> Result<Vec<Distance>, EngineError> {
        let fast = self.exact.follow(fast, &self.network, &self.lanes)?;
        let pairs = fast.distances(&self.ideal).into_iter().zip(self.exact.distances(&self.ideal));
        Ok(pairs
            .map(|((name, found), (_, noise))| Distance { name, found, bound: accumulator.margin() * noise })
            .collect())
    }

    /// Fails unless `fast` keeps every bound, and gives the same head twice. Returns all that it measured.
    pub fn check(&self, fast: &mut dyn Engine, accumulator: Accumulator) -> Result<Vec<Distance>, EngineError> {
        let mut distances = self.blocks(fast, accumulator)?;
        let mut heads = [(); 2].map(|()| vec![f16::NAN; self.exact.head.len()]);
        heads.iter_mut().try_for_each(|head| fast.run(&self.lanes, head))?;
        let found = relative_l2(&widened(&heads[0]), &self.exact.head);
        distances.push(Distance { name: "whole network".into(), found, bound: FAST_BOUND });
        let broken = distances.iter().filter(|distance| distance.found.is_nan() || distance.found > distance.bound);
        let mut problems: Vec<_> = broken
            .map(|Distance { name, found, bound }| format!("{name} is at {found:.5}, beyond its bound of {bound:.5}"))
            .collect();
        if bytemuck::cast_slice::<_, u16>(&heads[0]) != bytemuck::cast_slice::<_, u16>(&heads[1]) {
            problems.push("two runs gave different heads".into());
        }
        if problems.is_empty() { Ok(distances) } else { Err(problems.join("; ").into()) }
    }
}
