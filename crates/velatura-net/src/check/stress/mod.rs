//! Small, legal models and inputs that reach what the golden digests rarely do, for testing any exact engine.
//!
//! ```no_run
//! # use velatura_net::check::{reference::Reference as MyEngine, stress};
//! for case in stress::cases() {
//!     let mut engine = MyEngine::new(case.network.clone(), case.field);
//!     case.check(&mut engine, &case.reference()?)?;
//! }
//! # Ok::<(), velatura_net::EngineError>(())
//! ```

mod build;
mod situations;
#[cfg(test)]
mod tests;

use crate::check::parity::compare::widened;
use crate::check::reference::Reference;
use crate::check::trace::{Codes, Trace};
use crate::{Engine, EngineError, Field, Network, f16};
use std::sync::Arc;

/// One situation, in a whole U-net on a tiny field.
pub struct Case {
    /// What it tests.
    pub name: &'static str,
    /// The model to build the engine from.
    pub network: Arc<Network>,
    /// The field to build the engine for.
    pub field: Field,
    /// The input.
    pub lanes: Vec<f16>,
    /// What the probe puts in place of the boundaries' own codes.
    injected: Codes,
}

/// Every case. Each is built when the iterator reaches it, and costs the reference a second or two.
pub fn cases() -> impl Iterator<Item = Case> {
    let typical = build::Draft::typical();
    situations::ALL.into_iter().map(move |(name, situation)| situation(typical.clone()).finish(name))
}

impl Case {
    /// What the reference computes.
    pub fn reference(&self) -> Result<Trace, EngineError> {
        self.trace(&mut Reference::new(self.network.clone(), self.field))
    }

    /// What `engine` computes.
    pub fn trace(&self, engine: &mut dyn Engine) -> Result<Trace, EngineError> {
        Trace::capture(engine, (&self.network, self.field, &self.lanes), &self.injected)
    }

    /// Fails unless `engine` gives the bytes of `expected`: in its capturing schedule and, where the case injects no
    /// codes, in its production schedule too.
    pub fn check(&self, engine: &mut dyn Engine, expected: &Trace) -> Result<(), EngineError> {
        let mut differences = self.trace(engine)?.differences(expected);
        if self.injected.is_empty() {
            let mut head = vec![f16::NAN; expected.head.len()];
            engine.run(&self.lanes, &mut head)?;
            differences.extend(expected.head_difference(&widened(&head)).map(|how| format!("production head: {how}")));
        }
        match differences.as_slice() {
            [] => Ok(()),
            [first, later @ ..] => Err(format!("{}: {first} (and {} later tensors)", self.name, later.len()).into()),
        }
    }
}
