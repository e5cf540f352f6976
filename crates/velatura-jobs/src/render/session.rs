//! The model and the renderer, made when first needed and kept from file to file.

use super::context::Context;
use super::memory;
use crate::report::Report;
use crate::settings::Settings;
use crate::{Error, ErrorKind, LazyRenderer, Result};
use velatura::tools::Upscale;
use velatura::{Backend, Frame, Model, ModelSource, Noise, Renderer, Selection};

pub struct Session<'a> {
    context: &'a Context<'a>,
    /// The request's, but for a model or a working scale that had to take the place of its own.
    settings: Settings,
    model: Option<Model>,
    digest: Option<String>,
    renderer: LazyRenderer,
    selection: Option<Selection>,
}

/// Disabled or at intensity 0, the network's result is not used, so any will do, unless CUDA was asked for.
fn hides_network(settings: &Settings) -> bool {
    let controls = &settings.controls;
    let is_shown = controls.enabled && controls.intensity > 0.0;
    !is_shown && controls.noise == Noise::Portable && settings.backend != Backend::Cuda
}

impl<'a> Session<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let settings = context.settings.clone();
        let skips_network = context.request.stand_in || hides_network(&settings);
        let renderer = if skips_network { LazyRenderer::with_stand_in() } else { LazyRenderer::default() };
        Self { context, settings, model: None, digest: None, renderer, selection: None }
    }

    fn skips_network(&self) -> bool {
        self.context.request.stand_in || hides_network(&self.settings)
    }

    /// Takes the model of this name in the place of the request's.
    pub fn switch_model(&mut self, name: &str) {
        *self = Self::new(self.context);
        self.settings.model = Some(name.into());
        self.settings.variant = None;
    }

    pub fn model(&mut self) -> Result<Model> {
        match &self.model {
            Some(model) => Ok(model.clone()),
            None => Ok(self.keep(self.settings.open_model()?)),
        }
    }

    fn keep(&mut self, source: ModelSource) -> Model {
        self.model.insert(source.into_model()).clone()
    }

    /// The SHA-256 of the model's weights, which `model info` prints. Pictures need none, and so do not wait for it.
    ///
    /// Ask before the first frame. A model that is loaded already is loaded again, since its file may have changed.
    pub fn model_digest(&mut self) -> Result<String> {
        if let Some(digest) = &self.digest {
            return Ok(digest.clone());
        }
        let source = self.settings.open_model()?;
        let digest = source.records.digest();
        self.renderer.release();
        self.keep(source);
        Ok(self.digest.insert(digest).clone())
    }

    /// Says whether the frames to come draw on each other.
    pub fn keep_history(&mut self, keeps: bool) {
        self.renderer.keep_history(keeps);
    }

    /// The renderer, for sources and outputs of these sizes.
    pub fn renderer(&mut self, source: [usize; 2], output: [usize; 2]) -> Result<&mut Renderer> {
        let model = self.model()?;
        let size = (source[0] as u32, source[1] as u32);
        let upscale = Upscale::To(output[0] as u32, output[1] as u32);
        match self.renderer.sized(&model, &self.settings, size, upscale) {
            // A result that is not shown may be made at any scale.
            Err(velatura::Error::TooLarge { scale: Some(scale), .. }) if hides_network(&self.settings) => {
                self.settings.scale = scale;
                self.renderer.release();
            }
            other => drop(other?),
        }
        let is_skipped = self.skips_network();
        let renderer = self.renderer.sized(&model, &self.settings, size, upscale)?;
        if self.selection.is_none() {
            self.selection = Some(renderer.selection().clone());
            let observer = self.context.observer;
            if self.context.request.stand_in {
                observer.note("the network is not run: `stand_in` takes its place");
            } else if is_skipped {
                observer.note("the network is not run: its result would not be shown");
            } else {
                observer.chose(&model, renderer.selection());
            }
        }
        Ok(renderer)
    }

    /// Warns of the settings that can do nothing for frames like this one.
    pub fn warn_of_idle_settings(&self, frame: &Frame) {
        let Some(renderer) = self.renderer.built() else { return };
        let asked = self.context.settings;
        for idle in renderer.idle_controls(frame, &self.context.controls) {
            let was_asked_for = match idle.name {
                "confidence" => false,
                // Pictures that become a video have motion without asking.
                "motion" => self.context.request.settings.wants_history(),
                "scale" | "ui_correction" => asked.is_set(idle.name),
                _ => true,
            };
            if was_asked_for {
                self.context.idle(idle.name, idle.reason);
            }
        }
    }

    /// Frees a renderer that holds no history, if the host has not this much memory beside it.
    pub fn give_way(&mut self, bytes: u64) {
        if !self.settings.wants_history() && !memory::has_room(bytes) {
            self.renderer.release();
        }
    }

    /// Refuses a step that the host lacks the memory for, even then.
    pub fn make_room(&mut self, step: &str, bytes: u64) -> Result<()> {
        self.give_way(bytes);
        memory::check_room(step, bytes)
    }

    /// Drops a renderer whose device failed, so that the next file gets a new one.
    pub fn recover(&mut self, error: &Error) {
        if error.kind == ErrorKind::Device {
            self.renderer.release();
        }
    }

    /// The report of a job that has ended in this way.
    pub fn finish(self, outcome: Result<()>) -> Report {
        let mut report = self.context.take_report();
        report.model = self.model.as_ref().map(|model| model.name().to_owned());
        if !self.skips_network() {
            report.selection = self.selection;
        }
        report.error = outcome.err();
        report
    }
}
