//! The renderer and its builder.
#![allow(unused)]

use crate::{Backend, Controls, Error, Format, Frame, Idle, ImageMut, Model, Precision, Selection};

/// The settings that a [`Renderer`] keeps for life.
#[derive(Clone)]
#[must_use]
pub struct Builder {
    model: Model,
    size: (u32, u32),
    backend: Backend,
    precision: Precision,
    device: Option<usize>,
    scale: f32,
    passes: u32,
}

impl Builder {
    /// Where the network runs. Default: auto.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// How the network sums. Default: auto.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The GPU with this number. Default: the first that can be used.
    pub fn device(self, index: usize) -> Self {
        Self { device: Some(index), ..self }
    }

    /// Runs the network at this fraction of the size, above 0 and up to 1, and enlarges its edit. Default: 1.
    pub fn scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Runs the network this many times a frame, each pass on the result of the last. Default: 1.
    pub fn passes(self, passes: u32) -> Self {
        Self { passes, ..self }
    }

    /// Chooses a device and sets memory aside.
    pub fn build(self) -> Result<Renderer, Error> {
        Err(Error::Unavailable("the renderer has no back end yet".into()))
    }
}

/// Renders frames of one size, and keeps their history.
pub struct Renderer {
    selection: Selection,
}

impl Renderer {
    /// Frames that may be submitted before one must be finished.
    pub const MAX_IN_FLIGHT: usize = 3;

    /// A renderer with the default settings.
    pub fn new(model: &Model, width: u32, height: u32) -> Result<Self, Error> {
        Self::builder(model, width, height).build()
    }

    /// Starts a renderer with other settings.
    pub fn builder(model: &Model, width: u32, height: u32) -> Builder {
        let (backend, precision) = Default::default();
        Builder { model: model.clone(), size: (width, height), backend, precision, device: None, scale: 1.0, passes: 1 }
    }

    /// The back end, device and precision in use.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// The width and height of a frame.
    pub fn size(&self) -> (u32, u32) {
        unimplemented!()
    }

    /// Changes the size, and drops history. The same size changes nothing.
    pub fn resize(&mut self, width: u32, height: u32) -> Result<(), Error> {
        unimplemented!()
    }

    /// Renders a frame into `output`, which has the renderer's size and any format of three or four channels.
    pub fn render(&mut self, frame: &Frame, controls: &Controls, output: &mut ImageMut) -> Result<(), Error> {
        unimplemented!()
    }

    /// As `render`, and also writes the result without the style's grade, `grade` and `gain`, in the same format.
    pub fn render_with_ungraded(
        &mut self,
        frame: &Frame,
        controls: &Controls,
        output: &mut ImageMut,
        ungraded: &mut ImageMut,
    ) -> Result<(), Error> {
        unimplemented!()
    }

    /// Starts a frame whose output will have `format`. Its images are free again when this returns.
    pub fn submit(&mut self, frame: &Frame, controls: &Controls, format: Format) -> Result<(), Error> {
        unimplemented!()
    }

    /// Waits for the oldest submitted frame, and writes it to `output`.
    pub fn finish(&mut self, output: &mut ImageMut) -> Result<(), Error> {
        unimplemented!()
    }

    /// Frames submitted and not yet finished.
    pub fn in_flight(&self) -> usize {
        unimplemented!()
    }

    /// The controls and inputs that are set, but can have no effect on frames like this one.
    pub fn idle_controls(&self, frame: &Frame, controls: &Controls) -> Vec<Idle> {
        unimplemented!()
    }
}
