//! Frames through the GPU: up, one graph, down. Frames in flight overlap their copies with each other's graph.

use super::block::Layout;
use super::slot::Slot;
use super::stages::{FrameKernels, Stages};
use crate::driver::{CudaStream, Graph};
use crate::{CudaEngine, CudaWeights, Gpu, Result};
use cudarc::driver::result;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};
use velatura_frame::{Job, Memory, Outputs, Pipeline, Shape, Stage, Timings};
use velatura_net::{EngineError, LANES, f16};

/// Room for the user's images that a shape is thought to need, in bytes a pixel: floats in and out.
const IMAGE_BYTES: u64 = 32;
/// Launches behind a stage's time in a profile.
const PROFILE_LAUNCHES: u32 = 10;

/// The whole frame on a GPU, for one shape.
pub struct CudaPipeline {
    weights: Arc<CudaWeights>,
    stages: Stages,
    compute: Arc<CudaStream>,
    upload: Arc<CudaStream>,
    download: Arc<CudaStream>,
    /// Slots that have nothing in flight. More are made as more frames are in flight at once.
    idle: Vec<Slot>,
    busy: VecDeque<Slot>,
}

impl CudaPipeline {
    /// The device memory that a pipeline is likely to take, beside the weights.
    pub fn bytes_needed(weights: &CudaWeights, shape: &Shape) -> u64 {
        let images = shape.working_bytes() + IMAGE_BYTES * shape.size.area() as u64;
        CudaEngine::bytes_needed(weights, shape.field) as u64 + images
    }

    /// Allocates for `shape`, and records its graph. Its jobs must come from a sequence of the same shape.
    pub fn new(kernels: Arc<FrameKernels>, weights: Arc<CudaWeights>, shape: Shape) -> Result<Self> {
        let (gpu, stages) = (weights.gpu().clone(), Stages::new(kernels, weights.clone(), shape)?);
        let (compute, upload, download) = (gpu.stream()?, gpu.stream()?, gpu.stream()?);
        let mut pipeline = Self { weights, stages, compute, upload, download, idle: Vec::new(), busy: VecDeque::new() };
        let mut slot = Slot::new(&gpu, shape.size)?;
        slot.graph = Some(pipeline.record(&slot, shape.stages(true))?);
        pipeline.idle.push(slot);
        Ok(pipeline)
    }

    fn gpu(&self) -> &Gpu {
        self.weights.gpu()
    }

    fn record(&self, slot: &Slot, mut stages: impl Iterator<Item = Stage>) -> Result<Graph> {
        Graph::record(&self.compute, || stages.try_for_each(|stage| self.launch(slot, stage)))
    }

    fn launch(&self, slot: &Slot, stage: Stage) -> Result<()> {
        // SAFETY: launches and graphs run only after an upload to their slot, of a job that `take_slot` checked.
        unsafe { self.stages.launch(&self.compute, stage, slot.block_address()) }
    }

    fn replay(&self, graph: &Graph) -> Result<()> {
        // SAFETY: a graph refers to the stages, which `self` holds, and to the slot that its caller holds.
        unsafe { graph.launch(&self.compute) }
    }

    /// An idle slot, ready for the job.
    fn take_slot(&mut self, job: &Job) -> Result<(Slot, Layout)> {
        let shape = self.stages.shape;
        assert!(job.is_for(&shape), "the job is for another shape");
        self.gpu().context().bind_to_thread()?;
        let mut slot = self.idle.pop().map_or_else(|| Slot::new(self.gpu(), shape.size), Ok)?;
        let layout = slot.fit(self.gpu(), job)?;
        if slot.graph.is_none() {
            slot.graph = Some(self.record(&slot, shape.stages(true))?);
        }
        Ok((slot, layout))
    }

    fn compute(&self, slot: &Slot, job: &Job) -> Result<()> {
        match &slot.graph {
            Some(graph) if job.enabled => self.replay(graph),
            _ => self.stages.shape.stages(job.enabled).try_for_each(|stage| self.launch(slot, stage)),
        }
    }

    /// Enqueues a whole frame on one stream, which is quickest when no other is in flight. The slot must be idle.
    fn enqueue_alone(&self, slot: &mut Slot, job: &Job, layout: &Layout, pack: bool) -> Result<()> {
        // SAFETY: an idle slot's copies have ended.
        unsafe { slot.upload(&self.compute, job, layout, pack) }?;
        self.compute(slot, job)?;
        // SAFETY: as above.
        unsafe { slot.download(&self.compute, job, layout) }
    }

    /// Renders a frame, and lends its slot to `then`. Running the frame's stages again, in order, changes nothing.
    fn render_then<T>(
        &mut self,
        job: &Job,
        outputs: &mut Outputs,
        then: impl FnOnce(&mut Self, &mut Slot, &Layout) -> Result<T>,
    ) -> std::result::Result<T, EngineError> {
        let (mut slot, layout) = self.take_slot(job)?;
        self.enqueue_alone(&mut slot, job, &layout, true)?;
        slot.collect(outputs)?;
        let result = then(self, &mut slot, &layout)?;
        self.idle.push(slot);
        Ok(result)
    }

    /// The network's time within a frame. The frame in front keeps the GPU busy, so no wait for the host is counted.
    fn time_network(&self, slot: &Slot, job: &Job) -> Result<Duration> {
        let (network, mut total) = (self.record(slot, [Stage::Network].into_iter())?, Duration::ZERO);
        // A graph's first launch also sends it to the device.
        for counted in [0, 1] {
            self.compute(slot, job)?;
            for stage in self.stages.shape.stages(job.enabled) {
                match stage {
                    Stage::Network => total += self.gpu().time(&self.compute, || self.replay(&network))? * counted,
                    _ => self.launch(slot, stage)?,
                }
            }
        }
        self.compute.synchronize()?;
        Ok(total)
    }

    fn profile_stage(&mut self, slot: &Slot, stage: Stage) -> Result<Vec<(String, Duration)>> {
        if stage != Stage::Network {
            let graph = self.record(slot, std::iter::repeat_n(stage, PROFILE_LAUNCHES as usize))?;
            self.replay(&graph)?;
            let time = self.gpu().time(&self.compute, || self.replay(&graph))?;
            return Ok(vec![(stage.name().to_owned(), time / PROFILE_LAUNCHES)]);
        }
        let mut lanes = vec![f16::ZERO; self.stages.shape.field.size().area() * LANES];
        self.compute.synchronize()?;
        // SAFETY: the engine holds this many lanes at that address.
        unsafe { result::memcpy_dtoh_sync(&mut lanes, self.stages.engine.lanes_address()) }?;
        let rows = self.stages.engine.profile(&lanes)?;
        // The profile's last run left kernels out, and later stages need the true head.
        // SAFETY: as above. The copy is ordered on the stream, which is waited for while `lanes` lives.
        unsafe { result::memcpy_htod_async(self.stages.engine.lanes_address(), &lanes, self.compute.cu_stream()) }?;
        self.compute.synchronize()?;
        self.launch(slot, stage)?;
        let share = |(name, launches, time): (String, usize, Duration)| vec![(name, time / launches as u32); launches];
        Ok(rows.into_iter().flat_map(share).collect())
    }
}

impl Pipeline for CudaPipeline {
    fn submit(&mut self, job: &Job) -> std::result::Result<(), EngineError> {
        let (mut slot, layout) = self.take_slot(job)?;
        // SAFETY: an idle slot's copies have ended.
        unsafe { slot.upload(&self.upload, job, &layout, true) }?;
        slot.uploaded.record(&self.upload)?;
        self.compute.wait(&slot.uploaded)?;
        self.compute(&slot, job)?;
        slot.computed.record(&self.compute)?;
        self.download.wait(&slot.computed)?;
        // SAFETY: as above.
        unsafe { slot.download(&self.download, job, &layout) }?;
        self.busy.push_back(slot);
        Ok(())
    }

    fn finish(&mut self, outputs: &mut Outputs) -> std::result::Result<(), EngineError> {
        let mut slot = self.busy.pop_front().ok_or("no frame was submitted")?;
        slot.collect(outputs)?;
        self.idle.push(slot);
        Ok(())
    }

    fn render(&mut self, job: &Job, outputs: &mut Outputs) -> std::result::Result<(), EngineError> {
        self.render_then(job, outputs, |_, _, _| Ok(()))
    }

    fn time(&mut self, job: &Job, outputs: &mut Outputs) -> std::result::Result<Timings, EngineError> {
        let start = Instant::now();
        self.render_then(job, outputs, |this, slot, layout| {
            let wall = start.elapsed();
            let with_transfers = this.gpu().time(&this.compute, || this.enqueue_alone(slot, job, layout, false))?;
            Ok(Timings { network: this.time_network(slot, job)?, with_transfers, wall })
        })
    }

    fn profile(
        &mut self,
        job: &Job,
        outputs: &mut Outputs,
    ) -> std::result::Result<Vec<(String, Duration)>, EngineError> {
        self.render_then(job, outputs, |this, slot, layout| {
            // SAFETY: the frame has been collected, and `time` waits for what it is given.
            let up = this.gpu().time(&this.compute, || unsafe { slot.upload(&this.compute, job, layout, false) })?;
            let mut rows = vec![("upload".to_owned(), up)];
            for stage in this.stages.shape.stages(job.enabled) {
                rows.extend(this.profile_stage(slot, stage)?);
            }
            // SAFETY: as above.
            let down = this.gpu().time(&this.compute, || unsafe { slot.download(&this.compute, job, layout) })?;
            rows.push(("download".to_owned(), down));
            Ok(rows)
        })
    }

    fn memory(&self) -> Memory {
        let slots: usize = self.idle.iter().chain(&self.busy).map(Slot::device_bytes).sum();
        let (activations, weights) = (self.stages.engine.activation_bytes() as u64, self.weights.bytes() as u64);
        Memory { activations, weights, total: activations + weights + slots as u64 + self.stages.shape.working_bytes() }
    }
}
