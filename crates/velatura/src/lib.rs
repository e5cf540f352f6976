//! A fast, bit-exact runtime for a neural rendering network.

mod model;

pub use model::{Model, ModelError};
