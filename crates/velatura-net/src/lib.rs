//! The network, described once as data, with its number formats and its files. [`check`] has a plain reference, and
//! all else that engines are tested with.
//!
//! Back ends build on this crate. Applications use `velatura`, whose interface is the stable one.
#![forbid(unsafe_code)]

mod bands;
pub mod check;
mod engine;
#[cfg(test)]
mod exhaustive;
pub mod files;
pub mod generate;
pub mod layout;
mod load;
mod matrix;
mod network;
pub mod number;
mod records;
pub mod scalar;
mod segment;
mod size;
mod topology;

pub use bands::{Bands, WholeFrame};
pub use engine::{Boundary, Engine, EngineError, HEAD_LANES, LANES, Precision, Probe};
pub use half::f16;
pub use matrix::{CodeMatrix, HalfMatrix};
pub use network::{Attention, Block, Expert, Feed, Network, Op, Step};
pub use records::{RecordError, Records};
pub use segment::{Segment, Sink, Source};
pub use size::{DEPTHS, Field, Size, channels};
pub use topology::Topology;
