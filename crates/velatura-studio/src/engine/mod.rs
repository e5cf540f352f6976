//! What turns a source's frame into NR and GRADE.

mod host;
mod pass;

pub use host::Host;

use crate::gpu::Gpu;
use crate::mask::Painted;
use crate::options::Settings;
use crate::picture::Picture;
use crate::platform;
use crate::source::Inputs;
use anyhow::Result;
use std::cell::Cell;
use std::time::Duration;
use velatura::{Backend, Controls, Model, Precision};
use velatura_frame::Upscale;
use wgpu::Texture;

/// What an engine is built for, apart from its model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub size: [u32; 2],
    pub upscale: f32,
    pub scale: f32,
    pub passes: u32,
    pub backend: Backend,
    pub precision: Precision,
    pub device: Option<usize>,
}

impl Plan {
    pub fn new(settings: &Settings, size: [u32; 2]) -> Self {
        let Settings { upscale, scale, passes, backend, precision, device, .. } = *settings;
        Self { size, upscale, scale, passes, backend, precision, device }
    }

    /// A software GPU is far slower than the CPU's own back end.
    fn takes_the_pass(&self, gpu: &Gpu) -> bool {
        let has_others = platform::BACKENDS.contains(&Backend::Cpu);
        let passed_over = has_others && (gpu.is_software() || self.device.is_some());
        self.backend == Backend::Wgpu || (self.backend == Backend::Auto && !passed_over)
    }
}

/// What `Auto` came to.
#[derive(Clone, Debug)]
pub struct About {
    pub backend: Backend,
    pub precision: Precision,
    pub device: String,
}

/// One frame for an engine.
pub struct FrameRequest<'a> {
    pub inputs: &'a Inputs,
    pub controls: &'a Controls,
    pub mask: Option<&'a Painted>,
    pub reset: bool,
    /// Follows the frame from 0 to 1, where the engine can tell.
    pub progress: &'a Cell<Option<f32>>,
}

/// A result: one of the pass's linear textures, or pixels in the source's encoding.
pub enum Output {
    Linear(Texture),
    Pixels(Picture),
}

pub struct Outputs {
    pub grade: Output,
    /// Missing where the network did not run.
    pub nr: Option<Output>,
    pub weight: Option<Output>,
    pub time: Duration,
}

enum Runner {
    Pass(Box<pass::Runner>),
    Host(host::Runner),
}

pub struct Engine {
    /// Missing for the engine that only grades.
    pub built: Option<(Plan, About)>,
    /// The number of the last frame that it ran.
    pub last_frame: Option<u64>,
    runner: Runner,
}

impl Engine {
    /// `old` is an engine of the same model, which may be used again.
    pub async fn build(gpu: Gpu, model: Model, plan: Plan, old: Option<Self>) -> Result<Self> {
        let (runner, about) = if plan.takes_the_pass(&gpu) {
            let resizes = |old: &Plan| Plan { size: plan.size, scale: plan.scale, ..*old } == plan;
            let runner = match old.filter(|old| old.built.as_ref().is_some_and(|(old, _)| resizes(old))) {
                Some(Self { runner: Runner::Pass(runner), .. }) => runner.resized(plan).await?,
                _ => pass::Runner::new(&gpu, &model, plan).await?,
            };
            let precision = if plan.precision == Precision::Exact { Precision::Exact } else { Precision::Fast };
            (Runner::Pass(Box::new(runner)), About { backend: Backend::Wgpu, precision, device: gpu.name() })
        } else {
            drop(old);
            let (host, about) = platform::offload(move || platform::host(&model, plan)).await?;
            (Runner::Host(host::Runner::new(Some(host), Upscale::By(plan.upscale))), about)
        };
        Ok(Self { built: Some((plan, about)), last_frame: None, runner })
    }

    /// Stands in while the network cannot run.
    pub fn grade_only() -> Self {
        Self { built: None, last_frame: None, runner: Runner::Host(host::Runner::new(None, Upscale::NONE)) }
    }

    pub async fn run(&mut self, gpu: &Gpu, job: FrameRequest<'_>) -> Result<Outputs> {
        match &mut self.runner {
            Runner::Pass(runner) => runner.run(gpu, job).await,
            Runner::Host(runner) => runner.run(gpu, job).await,
        }
    }
}
