//! The studio, used as a person uses it; in CI, on lavapipe.

mod controls;
mod edits;
mod files;
mod layout;
mod shader;
mod user;
mod video;
