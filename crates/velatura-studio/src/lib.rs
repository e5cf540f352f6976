//! The studio: a source, the network's result and the grade side by side, with live controls. See docs/studio.md.
//!
//! This crate serves `velatura studio` and the browser's build, and its interface follows their needs.
//!
//! Nothing outside `platform` blocks, starts a thread or touches a file. Slow work is a future that the interface polls.

mod command;
mod engine;
mod export;
mod gpu;
mod looks;
mod mask;
mod names;
mod options;
mod picture;
mod platform;
mod rig;
mod session;
mod source;
mod task;
mod ui;
mod video;

pub use export::{Export, FRAMES_A_SECOND, Panel};
pub use gpu::{Gpu, wgpu_configuration};
pub use options::{File, Options, Origin, Settings};
#[cfg(not(target_arch = "wasm32"))]
pub use platform::{record, run};
pub use ui::Studio;
pub use velatura_scenes::BUILT_IN as SCENES;
