//! The model and the renderer, made when first needed and kept from file to file.

use super::Args;
use super::controls::flag;
use super::report::Console;
use crate::options::{BackendChoice, announce};
use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use velatura::tools::{self, Upscale};
use velatura::{Controls, Error, Frame, Model, Renderer, Selection};

pub struct Session<'a> {
    args: &'a Args,
    pub console: &'a Console,
    pub controls: Controls,
    model: Option<Model>,
    renderer: Option<Renderer>,
    selection: Option<Selection>,
}

/// Whether an error would be the same for every file, so that going on is pointless.
pub fn is_fatal(error: &anyhow::Error) -> bool {
    error.is::<velatura::ModelError>() || matches!(error.downcast_ref(), Some(Error::Model(_) | Error::Unavailable(_)))
}

impl<'a> Session<'a> {
    pub fn new(args: &'a Args, controls: Controls, console: &'a Console) -> Self {
        Self { args, console, controls, model: None, renderer: None, selection: None }
    }

    /// Takes another model than the flags name.
    pub fn use_model(&mut self, model: Model) {
        *self = Self { model: Some(model), ..Self::new(self.args, self.controls, self.console) };
    }

    pub fn model(&mut self) -> Result<&Model> {
        let model = self.model.take().map_or_else(|| self.args.engine.load_model(), Ok)?;
        Ok(self.model.insert(model))
    }

    /// Disabled or at intensity 0, the network's result is not used, so any will do, unless a GPU was asked for.
    fn skips_network(&self) -> bool {
        let shown = (self.controls.enabled && self.controls.intensity > 0.0)
            || self.controls.noise != velatura::Noise::Portable;
        self.args.stand_in || (!shown && self.args.engine.backend != BackendChoice::Cuda)
    }

    /// The renderer, for sources and outputs of these sizes.
    pub fn renderer(&mut self, source: [usize; 2], output: [usize; 2]) -> Result<&mut Renderer> {
        let ([width, height], [across, down]) = (source.map(|side| side as u32), output.map(|side| side as u32));
        let upscale = Upscale::To(across, down);
        let renderer = match self.renderer.take() {
            Some(mut renderer) => tools::resize(&mut renderer, (width, height), upscale).map(|()| renderer),
            None => tools::with_upscale(self.builder(width, height)?, upscale).build(),
        };
        let renderer = renderer.map_err(|error| match &error {
            Error::TooLarge { scale: Some(scale), .. } if !error.to_string().contains("--scale") => {
                anyhow!("{error} (--scale {scale})")
            }
            _ => error.into(),
        })?;
        if self.selection.is_none() {
            self.announce(renderer.selection());
            self.selection = Some(renderer.selection().clone());
        }
        Ok(self.renderer.insert(renderer))
    }

    fn builder(&mut self, width: u32, height: u32) -> Result<velatura::Builder> {
        let Args { engine, controls, .. } = self.args;
        let builder = engine.builder(self.model()?, width, height)?.scale(controls.scale).passes(controls.passes);
        Ok(if self.skips_network() { tools::with_stand_in(builder) } else { builder })
    }

    fn announce(&self, selection: &Selection) {
        let Some(model) = &self.model else { return };
        if self.skips_network() {
            let why = if self.args.stand_in { "--stand-in takes its place" } else { "its result would not be shown" };
            return self.console.note(&format!("the network is not run: {why}"));
        }
        let backend = format!("{} ({})", selection.backend, selection.device);
        self.console.bar.suspend(|| announce(model, backend, selection.precision));
        selection.passed_over.iter().for_each(|reason| self.console.note(reason));
    }

    /// Warns of the flags that can do nothing for frames like this one.
    pub fn warn_of_idle_flags(&self, frame: &Frame) {
        for idle in self.renderer.iter().flat_map(|renderer| renderer.idle_controls(frame, &self.controls)) {
            // These are set without a flag.
            let implied = matches!(idle.name, "confidence" | "ui_correction");
            if !implied && (idle.name != "motion" || self.args.passes.wants_history()) {
                self.console.idle(&flag(idle.name), idle.reason);
            }
        }
    }

    /// Drops a renderer whose device failed, so that the next file gets a new one.
    pub fn recover(&mut self, error: &anyhow::Error) {
        if matches!(error.downcast_ref(), Some(Error::Device(_))) {
            self.renderer = None;
        }
    }

    pub fn describe(&self) -> Value {
        let selection = self.selection.as_ref().filter(|_| !self.skips_network());
        json!({
            "model": self.model.as_ref().map(Model::name),
            "backend": selection.map(|selection| selection.backend.to_string()),
            "device": selection.map(|selection| &selection.device),
            "precision": selection.map(|selection| selection.precision.to_string()),
        })
    }
}
