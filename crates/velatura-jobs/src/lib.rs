//! What Velatura's fronts do with files: a picture, a folder, a sequence, a video or a reconstruction.
//!
//! [`Settings`] say how it should look, and are also what a preset file holds. A [`Render`] adds the files, and tells an
//! [`Observer`] of its progress.
//!
//! ```no_run
//! # #[cfg(feature = "files")] {
//! use velatura_jobs::{Render, Settings};
//!
//! let mut settings = Settings::from_preset("film.toml".as_ref())?;
//! settings.controls.intensity = 0.7;
//! let report = Render::new(vec!["photos".into()], "done".into(), settings).run(&())?;
//! println!("{} of {} files failed", report.failures().count(), report.files.len());
//! # }
//! # Ok::<(), velatura_jobs::Error>(())
//! ```
//!
//! Messages know nothing of any front. They name a setting as `` `warm_up` `` or `` `scale=0.5` ``, which [`respell`]
//! turns into a front's own form.
//!
//! This crate serves the command and the Python package, and its interface follows their needs. Applications use
//! `velatura`, whose interface is the stable one.
#![forbid(unsafe_code)]

mod error;
mod motion;
#[cfg(feature = "files")]
mod movie;
#[cfg(feature = "files")]
mod names;
#[cfg(feature = "files")]
mod observer;
#[cfg(feature = "reconstruct")]
mod reconstruct;
#[cfg(feature = "files")]
mod render;
mod renderer;
#[cfg(feature = "files")]
mod report;
pub mod settings;

pub use error::{Error, ErrorKind, Result};
pub use motion::MotionFollower;
#[cfg(feature = "files")]
pub use observer::{Observer, Unit};
#[cfg(feature = "reconstruct")]
pub use reconstruct::{FilterSettings, Reconstruction, write_blender_script};
#[cfg(feature = "files")]
pub use render::{FixtureWriter, Render, Share, ShareGroup};
pub use renderer::LazyRenderer;
#[cfg(feature = "files")]
pub use report::{FileReport, Outcome, Report, VideoTotals, Written};
pub use settings::{Settings, respell};
