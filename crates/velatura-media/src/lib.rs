//! Images and video in and out, with everything that surrounds their pixels kept.
//!
//! This crate serves the `velatura` command, and its interface follows that command's needs. Applications use
//! `velatura`, whose interface is the stable one.
#![forbid(unsafe_code)]

#[cfg(not(target_family = "wasm"))]
mod boxes;
pub mod colour;
pub mod compare;
mod error;
mod growth;
pub mod image;
mod samples;
mod staged;
#[cfg(not(target_family = "wasm"))]
pub mod video;
mod view;

pub use error::{Error, ErrorKind, Result};
pub use half::f16;
pub use samples::{Depth, Sample, Samples};
pub use staged::Staged;
pub use view::ViewTransform;
