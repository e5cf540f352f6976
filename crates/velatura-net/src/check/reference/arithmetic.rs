//! The places where the fast precision's bound, and the tests of the tests, put other arithmetic into the reference.

use super::Reference;
use crate::number::{self, Operand};
use crate::{Engine, EngineError, Probe, f16, scalar};

/// Each default is what docs/network.md specifies.
pub trait Arithmetic: Send {
    fn dot<T: Operand>(start: f16, a: &[T], b: &[T]) -> f16 {
        number::dot(start, a, b)
    }

    fn inverse_norm(w: &[f16; 32]) -> f16 {
        scalar::inverse_length(scalar::sum_of_squares(w))
    }

    fn merge(lateral: f16, scale: f16, deep: f16) -> f16 {
        number::fma(lateral, scale, deep)
    }
}

pub struct Specified;

impl Arithmetic for Specified {}

/// The reference with other arithmetic.
pub struct Variant<A>(pub Reference, pub A);

impl<A: Arithmetic> Engine for Variant<A> {
    fn run(&mut self, lanes: &[f16], head: &mut [f16]) -> Result<(), EngineError> {
        self.0.evaluate::<A>(lanes, head, &mut |_, _| {})
    }

    fn capture(&mut self, lanes: &[f16], head: &mut [f16], probe: Probe<'_>) -> Result<(), EngineError> {
        self.0.evaluate::<A>(lanes, head, probe)
    }
}
