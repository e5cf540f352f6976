//! Velatura as a C library. docs/c.md is its manual, and include/velatura.h is generated from this source.
//!
//! The header's first comment, in cbindgen.toml, states the rules that make every call sound.

mod boundary;
mod constants;
mod controls;
mod cuda;
mod devices;
mod estimator;
mod feature;
mod frame;
mod model;
mod parameters;
mod planar;
mod renderer;
