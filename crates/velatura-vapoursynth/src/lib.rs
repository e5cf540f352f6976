//! `core.velatura.Render`, a filter for VapourSynth's API 4. docs/vapoursynth.md is its manual.
//!
//! `host` is all that touches VapourSynth. `filter` answers its requests, in the order that `order` decides, with frames
//! from `engine`.
#![deny(unsafe_code)]

mod arguments;
mod color;
mod engine;
mod filter;
#[allow(unsafe_code, reason = "VapourSynth's interface is C")]
mod host;
mod model;
#[doc(hidden)]
pub mod order;
mod samples;
