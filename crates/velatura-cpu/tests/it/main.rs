//! The CPU back end against the digests, the reference and the bounds.

mod engine;
mod fast;
mod golden;
mod stress;
