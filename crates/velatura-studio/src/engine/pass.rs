//! The pass on the window's GPU, in slices short enough to let repaints through between them.

use super::{FrameRequest, Output, Outputs, Plan};
use crate::gpu::{Clock, Gpu};
use crate::platform;
use anyhow::Result;
use std::time::Duration;
use velatura::Model;
use velatura::pass::{Builder, Pass, PassFrame};

/// How long a slice should take, in seconds.
const SLICE_TIME: f64 = 0.04;
/// The same on a software GPU, where the repaint between two slices is slow too.
const SOFTWARE_SLICE_TIME: f64 = 0.2;
/// How much larger a slice may be than the one before it.
const GROWTH: f64 = 8.0;

pub struct Runner {
    pass: Pass,
    clock: Clock,
    /// The products that are thought to fit a slice.
    budget: u64,
}

impl Runner {
    pub async fn new(gpu: &Gpu, model: &Model, plan: Plan) -> Result<Self> {
        let builder = Builder::new(model, plan.size[0], plan.size[1]).precision(plan.precision);
        let builder = builder.upscale(plan.upscale).scale(plan.scale).passes(plan.passes).grain(gpu.grain());
        let mut pass = platform::build_pass(builder, gpu.clone()).await?;
        pass.keep_extras()?;
        Ok(Self { pass, clock: Clock::new(gpu), budget: gpu.grain() })
    }

    pub async fn resized(mut self, Plan { size: [width, height], scale, .. }: Plan) -> Result<Self> {
        platform::offload(move || Ok(self.pass.resize(width, height, scale).map(|()| self)?)).await
    }

    pub async fn run(
        &mut self,
        gpu: &Gpu,
        FrameRequest { inputs, controls, mask, reset, progress }: FrameRequest<'_>,
    ) -> Result<Outputs> {
        let mut frame = PassFrame::new(&inputs.color, inputs.encoding);
        (frame.motion, frame.depth) = (inputs.motion.as_ref(), inputs.depth.as_ref());
        frame.confidence = inputs.confidence.as_ref();
        (frame.mask, frame.reset) = (mask.map(|mask| &mask.texture), reset);
        let mut slices = self.pass.slices(&frame, controls)?;
        let (all, mut time) = (slices.products_left().unwrap_or(0), Duration::ZERO);
        let aim = if gpu.is_software() { SOFTWARE_SLICE_TIME } else { SLICE_TIME };
        while let Some(left) = slices.products_left() {
            progress.set(Some(1.0 - left as f32 / all.max(1) as f32));
            let taken = self.clock.time(gpu, |encoder| slices.record_up_to(encoder, self.budget)).await?;
            let done = (left - slices.products_left().unwrap_or(0)) as f64;
            self.budget = (done * aim / taken.as_secs_f64()).min(GROWTH * self.budget.max(1) as f64) as u64;
            time += taken;
        }
        let output = |view: &wgpu::TextureView| Output::Linear(view.texture().clone());
        let (nr, weight) = (self.pass.ungraded().map(output), self.pass.blend_weight().map(output));
        Ok(Outputs { grade: output(self.pass.output()), nr, weight, time })
    }
}
