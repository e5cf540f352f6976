//! The network, described once as data, with its number formats, its files and a plain reference.
//!
//! Back ends build on this crate. Applications use `velatura`, whose interface is the stable one.
#![forbid(unsafe_code)]

pub mod bound;
mod engine;
#[cfg(test)]
mod exhaustive;
pub mod files;
pub mod fixture;
pub mod generate;
pub mod golden;
pub mod layout;
mod load;
mod matrix;
mod network;
pub mod number;
pub mod parity;
mod records;
pub mod reference;
pub mod scalar;
mod size;
#[doc(hidden)]
pub mod skip;
pub mod stress;
mod topology;
mod trace;

pub use engine::{Boundary, Engine, EngineError, HEAD_LANES, LANES, Precision, Probe};
pub use half::f16;
pub use matrix::{CodeMatrix, HalfMatrix};
pub use network::{Attention, Block, Expert, Feed, Network, Op, Step};
pub use records::{RecordError, Records};
pub use size::{DEPTHS, Field, Size, channels};
pub use topology::Topology;
