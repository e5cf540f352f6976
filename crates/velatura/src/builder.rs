//! The settings of a renderer.

use crate::limits::Request;
use crate::{Backend, Error, Model, Precision, Renderer, target};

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
    pub(crate) rig: Option<Rig>,
}

/// What tests put in the place of part of a renderer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rig {
    StandIn,
    FrameOnCpu,
}

impl Builder {
    pub(crate) fn new(model: &Model, width: u32, height: u32) -> Self {
        let (model, (backend, precision)) = (model.clone(), Default::default());
        Self { model, size: (width, height), backend, precision, device: None, scale: 1.0, passes: 1, rig: None }
    }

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

    /// Runs the network this many times a frame, up to 16, each pass on the result of the last. Default: 1.
    pub fn passes(self, passes: u32) -> Self {
        Self { passes, ..self }
    }

    /// Chooses a device and sets memory aside.
    pub fn build(self) -> Result<Renderer, Error> {
        let request = Request::new(self.size, self.scale, self.passes)?;
        let (mut target, selection) = if self.rig == Some(Rig::StandIn) {
            target::stand_in()
        } else {
            target::choose(&self.model, self.backend, self.precision, self.device)?
        };
        if self.rig == Some(Rig::FrameOnCpu) {
            target = Box::new(target::FrameOnCpu(target));
        }
        Renderer::over(target, selection, request, self.model.blend_scale())
    }
}
