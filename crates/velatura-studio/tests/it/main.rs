//! The studio, used as a person uses it; in CI, on lavapipe.

mod controls;
mod files;
mod shader;
mod user;
