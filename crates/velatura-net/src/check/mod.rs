//! What engines are checked with. Tests, `velatura parity` and the devices' self-tests use it; no frame needs it.
//!
//! | module | holds an engine to |
//! | --- | --- |
//! | [`golden`] | recorded digests of the test models |
//! | [`stress`] | the [`reference`](mod@reference), in situations that the digests rarely reach |
//! | [`bound`] | how far fast precision may stray |
//! | [`parity`] | a [`fixture`], the digests or another engine, with findings for a user to read |

pub mod bound;
pub mod fixture;
pub mod golden;
pub mod parity;
pub mod reference;
#[doc(hidden)]
pub mod skip;
pub mod stress;
mod trace;

pub use trace::Trace;
