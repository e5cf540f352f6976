//! A ray tracer's noisy frames in; clean, and perhaps larger, frames out.

mod cameras;
mod filters;
mod neural;
mod passes;
mod plan;
mod request;
mod sequence;

pub use request::{FilterSettings, Reconstruction};
