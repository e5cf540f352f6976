//! A fast, bit-exact runtime for a neural rendering network.

mod model;

#[doc(hidden)]
pub use model::ModelSource;
pub use model::{Model, ModelError, Variant};
