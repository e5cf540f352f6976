//! All that decides how a job's outputs look, as plain values with names.
//!
//! The controls come from the library's table, and the rest from `table.rs`. The command's flags, the keys of a preset,
//! Python's keywords and a job's fingerprint are all made from the two. Nothing here reads a picture or needs ffmpeg.

mod choices;
mod parse;
mod preset;
mod setting;
mod table;
mod value;

pub use choices::{CODECS, Comparison, Curve, Matrix, MotionConvention, MotionSource, View};
pub use parse::sides;
pub use preset::read_preset;
pub use setting::{Setting, respell};
pub use table::{Form, Settings, Topic};

use crate::{Error, Result};
use std::path::Path;
use velatura::ModelSource;
use velatura::tools::Upscale;

impl Settings {
    /// Refuses a value that is out of its range, and values that contradict each other. A job checks this too.
    pub fn check(&self) -> Result<()> {
        Setting::all().try_for_each(|setting| setting.check(self))?;
        if self.size.is_some() && self.upscale != 1.0 {
            return Err(Error::usage("both `upscale` and `size` are given: give one of them"));
        }
        if self.to.is_some_and(|to| to <= self.from.unwrap_or(0.0)) {
            return Err(Error::usage("`to` must be after `from`"));
        }
        Ok(())
    }

    /// Reads the model that they name, or the default one.
    pub fn open_model(&self) -> Result<ModelSource> {
        match &self.model {
            Some(model) => Ok(ModelSource::open(model, self.variant)?),
            None => Ok(ModelSource::default_source(self.variant)?),
        }
    }

    /// What `upscale` and `size` come to.
    pub fn enlargement(&self) -> Upscale {
        match self.size {
            Some([width, height]) => Upscale::To(width, height),
            None => Upscale::By(self.upscale),
        }
    }

    /// Whether numbered pictures are frames that draw on each other.
    pub fn wants_history(&self) -> bool {
        !matches!(self.motion, None | Some(MotionSource::None))
    }

    /// Whether motion is read from files.
    pub fn has_motion_pass(&self) -> bool {
        matches!(self.motion, Some(MotionSource::OwnFile(_) | MotionSource::Files(_)))
    }

    /// The images that go with every frame, each after the name of its setting.
    pub fn overlays(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        [("mask", &self.mask), ("ui", &self.ui), ("ui_alpha", &self.ui_alpha), ("back_buffer", &self.back_buffer)]
            .into_iter()
            .filter_map(|(name, path)| Some((name, path.as_deref()?)))
    }

    /// Their paths alone.
    pub fn overlay_paths(&self) -> impl Iterator<Item = &Path> {
        self.overlays().map(|(_, path)| path)
    }

    /// Whether there is any image of the interface, which turns UI correction on.
    pub fn has_interface(&self) -> bool {
        self.ui.is_some() || self.ui_alpha.is_some() || self.back_buffer.is_some()
    }

    /// Whether there is a setting that video cannot follow.
    pub fn needs_stills(&self) -> bool {
        self.rect.is_some() || self.back_buffer.is_some()
    }

    /// Whether the start of a video is left out.
    pub fn starts_late(&self) -> bool {
        self.from.is_some_and(|from| from > 0.0)
    }

    /// `encoder_args`, cut up as a shell would. [`Self::check`] refuses a text that cannot be.
    pub fn encoder_arguments(&self) -> Vec<String> {
        self.encoder_args.as_deref().and_then(shlex::split).unwrap_or_default()
    }

    /// One line for each setting that decides the look and is not at its default, so that new settings change nothing.
    ///
    /// The model is known by its digest. Which device runs it is left out, so that any machine may go on with a job,
    /// and so is where the images of [`Self::overlays`] lie.
    pub fn fingerprint(&self, model_digest: &str) -> String {
        let mut look = Self { model: Some(format!("sha256:{model_digest}").into()), ..self.clone() };
        look.variant = None;
        look.backend = velatura::Backend::Auto;
        look.device = None;
        look.route = None;
        for overlay in [&mut look.mask, &mut look.ui, &mut look.ui_alpha, &mut look.back_buffer].into_iter().flatten() {
            *overlay = "a file".into();
        }
        let mut lines: Vec<_> = look.changed().map(|(name, value)| format!("{name} = {value}\n")).collect();
        lines.sort();
        lines.concat()
    }
}
