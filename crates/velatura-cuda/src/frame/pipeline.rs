//! Frames through the GPU: up, one graph, down. Frames in flight overlap their copies with each other's graph.

use super::args::row_bytes;
use super::bands::Bands;
use super::direct::Direct;
use super::slot::Slot;
use super::stages::{FrameKernels, Stages};
use super::video::CudaVideo;
use crate::driver::{AnyStream, CudaStream, Graph};
use crate::{CudaEngine, CudaWeights, Gpu, Part, Result};
use cudarc::driver::{CudaEvent, result};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};
use velatura_frame::video::{ClipSpec, VideoPipeline};
use velatura_frame::{FrameJob, ImageMut, Memory, Outputs, Pipeline, Shape, Stage, Timings};
use velatura_net::{EngineError, LANES, f16};

/// Room for the user's images that a shape is thought to need, in bytes a pixel: floats in and out.
const IMAGE_BYTES: u64 = 32;
/// Launches behind a stage's time in a profile.
const PROFILE_LAUNCHES: u32 = 10;

const ALL_ROWS: Range<usize> = 0..usize::MAX;

/// The whole frame on a GPU, for one shape.
pub struct CudaPipeline {
    // Fields are dropped in this order. Dropping a slot waits for the device, and slots and `direct` hold graphs that
    // refer to the stages. So they come before all that the device may still be using.
    busy: VecDeque<Slot>,
    /// Slots that have nothing in flight. More are made as more frames are in flight at once.
    idle: Vec<Slot>,
    direct: Direct,
    /// The network without its ends, where nothing but the lanes and the composition lies between them and the bus.
    middle: Option<Graph>,
    stages: Stages,
    weights: Arc<CudaWeights>,
    compute: Arc<CudaStream>,
    upload: Arc<CudaStream>,
    download: Arc<CudaStream>,
    handover: CudaEvent,
}

impl CudaPipeline {
    /// The device memory that a pipeline is likely to take, beside the weights.
    pub fn bytes_needed(weights: &CudaWeights, shape: &Shape) -> u64 {
        let images = shape.kept_bytes() + IMAGE_BYTES * shape.size.area() as u64;
        CudaEngine::bytes_needed(weights, shape.field) as u64 + images
    }

    /// Allocates for `shape`. Its jobs must come from a sequence of the same shape.
    pub fn new(kernels: Arc<FrameKernels>, weights: Arc<CudaWeights>, shape: Shape) -> Result<Self> {
        let gpu = weights.gpu().clone();
        let stages = Stages::new(kernels, weights.clone(), shape)?;
        let compute = gpu.stream()?;
        let idle = vec![Slot::new(&gpu, &stages)?];
        let middle = (shape.passes == 1 && !shape.is_scaled() && !shape.is_upscaled())
            .then(|| Graph::record(&compute, || stages.engine.enqueue_part(&compute, Part::Middle)))
            .transpose()?;
        Ok(Self {
            busy: VecDeque::new(),
            idle,
            direct: Direct::new(&gpu)?,
            middle,
            stages,
            weights,
            compute,
            upload: gpu.stream()?,
            download: gpu.stream()?,
            handover: gpu.context().new_event(None)?,
        })
    }

    fn gpu(&self) -> &Gpu {
        self.weights.gpu()
    }

    /// Makes later work on `to` wait for what `from` has been given so far.
    fn hand_over(&self, from: &CudaStream, to: &CudaStream) -> Result<()> {
        self.handover.record(from)?;
        Ok(to.wait(&self.handover)?)
    }

    fn launch(&self, header: u64, stage: Stage, rows: Range<usize>) -> Result<()> {
        // SAFETY: launches and graphs run only after an upload to their header, of a job that `start` checked.
        unsafe { self.stages.launch(&self.compute, stage, header, rows) }
    }

    fn record(&self, header: u64, mut stages: impl Iterator<Item = Stage>) -> Result<Graph> {
        Graph::record(&self.compute, || stages.try_for_each(|stage| self.launch(header, stage, ALL_ROWS)))
    }

    fn replay(&self, graph: &Graph) -> Result<()> {
        // SAFETY: a graph refers to the stages, which `self` holds, and to the slot that its caller holds.
        unsafe { graph.launch(&self.compute) }
    }

    /// Has `enqueue` put the job in an idle slot.
    fn start(&mut self, job: &FrameJob, enqueue: fn(&Self, &mut Slot, &FrameJob) -> Result<()>) -> Result<Slot> {
        assert!(job.is_for(&self.stages.shape), "the job is for another shape");
        self.direct.finish()?;
        let mut slot = self.idle.pop().map_or_else(|| Slot::new(self.gpu(), &self.stages), Ok)?;
        slot.fit(self.gpu(), job)?;
        slot.follows_another = !self.busy.is_empty();
        // Each entry into the pool costs a wake-up, so all bands are packed within one.
        rayon::scope(move |_| {
            self.gpu().context().bind_to_thread()?;
            enqueue(self, &mut slot, job).map(|()| slot)
        })
    }

    /// Launches all of the job's stages, as one graph that is recorded on first use.
    fn compute(&self, slot: &mut Slot, job: &FrameJob) -> Result<()> {
        let (header, mut stages) = (slot.header_address(), self.stages.shape.stages(job.enabled));
        if !job.enabled {
            return stages.try_for_each(|stage| self.launch(header, stage, ALL_ROWS));
        }
        let graph = slot.graph.take().map_or_else(|| self.record(header, stages), Ok)?;
        self.replay(slot.graph.insert(graph))
    }

    /// The graph between the ends of a lone frame, if it pays to run those ends band by band beside the copies.
    fn middle_for(&self, job: &FrameJob) -> Option<&Graph> {
        let rows = self.stages.shape.size.height;
        self.middle.as_ref().filter(|_| job.enabled && Bands::new(rows, rows * row_bytes(&job.color())).count > 1)
    }

    /// The stream on which a lone frame begins and ends.
    fn bus(&self, job: &FrameJob) -> &CudaStream {
        if self.middle_for(job).is_some() { &self.upload } else { &self.compute }
    }

    /// Enqueues a frame that has the GPU to itself. The slot must be idle.
    fn enqueue_alone(&self, slot: &mut Slot, job: &FrameJob, pack: bool) -> Result<()> {
        let (header, bus) = (slot.header_address(), self.bus(job));
        let Some(middle) = self.middle_for(job) else {
            // SAFETY: an idle slot's copies have ended.
            unsafe { slot.upload(bus, job, pack, |_| Ok(())) }?;
            self.compute(slot, job)?;
            // SAFETY: as above.
            return unsafe { slot.download(bus, job, |_| Ok(())) };
        };
        // Each band runs the frame's first stages as it arrives, and the last ones just before it leaves.
        let shape = self.stages.shape;
        let network = |part| self.stages.engine.enqueue_part(&self.compute, part);
        let first = |rows: Range<usize>| {
            // The field's rows below the image mirror any of its rows, so they go with the last band.
            let rows = rows.start..if rows.end == shape.size.height { shape.field.size().height } else { rows.end };
            self.hand_over(bus, &self.compute)?;
            self.launch(header, Stage::Lanes(0), rows.clone())?;
            network(Part::First(rows))
        };
        let last = |rows: Range<usize>| {
            network(Part::Last(rows.clone()))?;
            self.launch(header, Stage::Compose(0), rows)?;
            self.hand_over(&self.compute, bus)
        };
        // SAFETY: an idle slot's copies have ended.
        unsafe { slot.upload(bus, job, pack, first) }?;
        self.replay(middle)?;
        // SAFETY: as above.
        unsafe { slot.download(bus, job, last) }
    }

    /// Enqueues a frame whose copies overlap the graphs of its neighbours. The slot must be idle.
    fn enqueue_among_others(&self, slot: &mut Slot, job: &FrameJob) -> Result<()> {
        // SAFETY: an idle slot's copies have ended.
        unsafe { slot.upload(&self.upload, job, true, |_| Ok(())) }?;
        self.hand_over(&self.upload, &self.compute)?;
        self.compute(slot, job)?;
        self.hand_over(&self.compute, &self.download)?;
        // SAFETY: as above.
        unsafe { slot.download(&self.download, job, |_| Ok(())) }
    }

    /// Renders a frame, and lends its slot to `then`. Running the frame's stages again, in order, changes nothing.
    fn render_then<T>(
        &mut self,
        job: &FrameJob,
        outputs: &mut Outputs,
        then: impl FnOnce(&mut Self, &mut Slot) -> Result<T>,
    ) -> std::result::Result<T, EngineError> {
        let mut slot = self.start(job, |this, slot, job| this.enqueue_alone(slot, job, true))?;
        slot.collect(outputs)?;
        let result = then(self, &mut slot)?;
        self.idle.push(slot);
        Ok(result)
    }

    /// The network's time within a frame. The frame in front keeps the GPU busy, so no wait for the host is counted.
    fn time_network(&self, slot: &mut Slot, job: &FrameJob) -> Result<Duration> {
        let header = slot.header_address();
        let (network, mut total) = (self.record(header, [Stage::Network].into_iter())?, Duration::ZERO);
        // A graph's first launch also sends it to the device.
        for counted in [0, 1] {
            self.compute(slot, job)?;
            for stage in self.stages.shape.stages(job.enabled) {
                match stage {
                    Stage::Network => total += self.gpu().time(&self.compute, || self.replay(&network))? * counted,
                    _ => self.launch(header, stage, ALL_ROWS)?,
                }
            }
        }
        self.compute.synchronize()?;
        Ok(total)
    }

    fn download_lanes(&self) -> Result<Vec<f16>> {
        let mut lanes = vec![f16::ZERO; self.stages.shape.field.size().area() * LANES];
        self.compute.synchronize()?;
        // SAFETY: the engine holds this many lanes at that address.
        unsafe { result::memcpy_dtoh_sync(&mut lanes, self.stages.engine.lanes_address()) }?;
        Ok(lanes)
    }

    fn profile_stage(&mut self, header: u64, stage: Stage) -> Result<Vec<(String, Duration)>> {
        if stage != Stage::Network {
            let graph = self.record(header, std::iter::repeat_n(stage, PROFILE_LAUNCHES as usize))?;
            self.replay(&graph)?;
            let time = self.gpu().time(&self.compute, || self.replay(&graph))?;
            return Ok(vec![(stage.name().to_owned(), time / PROFILE_LAUNCHES)]);
        }
        let lanes = self.download_lanes()?;
        let rows = self.stages.engine.profile(&lanes)?;
        // The profile's last run left kernels out, and later stages need the true head.
        // SAFETY: as above. The copy is ordered on the stream, which is waited for while `lanes` lives.
        unsafe { result::memcpy_htod_async(self.stages.engine.lanes_address(), &lanes, self.compute.cu_stream()) }?;
        self.compute.synchronize()?;
        self.launch(header, stage, ALL_ROWS)?;
        let share = |(name, launches, time): (String, usize, Duration)| vec![(name, time / launches as u32); launches];
        Ok(rows.into_iter().flat_map(share).collect())
    }
}

impl Drop for CudaPipeline {
    fn drop(&mut self) {
        // Frames on the caller's stream may still run. A failure means that nothing does.
        let _ = self.direct.finish();
    }
}

impl Pipeline for CudaPipeline {
    fn submit(&mut self, job: &FrameJob) -> std::result::Result<(), EngineError> {
        let slot = self.start(job, Self::enqueue_among_others)?;
        self.busy.push_back(slot);
        Ok(())
    }

    fn finish(&mut self, outputs: &mut Outputs) -> std::result::Result<(), EngineError> {
        let mut slot = self.busy.pop_front().ok_or("no frame was submitted")?;
        slot.collect(outputs)?;
        self.idle.push(slot);
        Ok(())
    }

    fn render(&mut self, job: &FrameJob, outputs: &mut Outputs) -> std::result::Result<(), EngineError> {
        self.render_then(job, outputs, |_, _| Ok(()))
    }

    unsafe fn render_on_stream(
        &mut self,
        job: &FrameJob,
        output: &mut ImageMut,
        stream: usize,
    ) -> std::result::Result<(), EngineError> {
        assert!(job.is_for(&self.stages.shape), "the job is for another shape");
        let output = output.device_rows().ok_or("the output is in host memory")?;
        let own = (self.weights.gpu(), &self.stages, &*self.compute);
        // SAFETY: the caller vouches for the stream, and whoever made the views for their memory.
        Ok(unsafe { self.direct.enqueue(own, &AnyStream::from_raw(stream), job, output) }?)
    }

    fn time(&mut self, job: &FrameJob, outputs: &mut Outputs) -> std::result::Result<Timings, EngineError> {
        let start = Instant::now();
        self.render_then(job, outputs, |this, slot| {
            let wall = start.elapsed();
            // The device is idle, as it is for a lone frame, so its waits for the host's launches count.
            let with_transfers = this.gpu().time(this.bus(job), || this.enqueue_alone(slot, job, false))?;
            Ok(Timings { network: this.time_network(slot, job)?, with_transfers, wall })
        })
    }

    fn profile(
        &mut self,
        job: &FrameJob,
        outputs: &mut Outputs,
    ) -> std::result::Result<Vec<(String, Duration)>, EngineError> {
        self.render_then(job, outputs, |this, slot| {
            // SAFETY: the frame has been collected, and `time` waits for what it is given.
            let up =
                this.gpu().time(&this.compute, || unsafe { slot.upload(&this.compute, job, false, |_| Ok(())) })?;
            let mut rows = vec![("upload".to_owned(), up)];
            for stage in this.stages.shape.stages(job.enabled) {
                rows.extend(this.profile_stage(slot.header_address(), stage)?);
            }
            // SAFETY: as above.
            let down = this.gpu().time(&this.compute, || unsafe { slot.download(&this.compute, job, |_| Ok(())) })?;
            rows.push(("download".to_owned(), down));
            Ok(rows)
        })
    }

    fn video(&mut self, clip: ClipSpec) -> std::result::Result<Box<dyn VideoPipeline + '_>, EngineError> {
        self.direct.finish()?;
        Ok(Box::new(CudaVideo::new(self.weights.gpu(), &mut self.stages, clip)?))
    }

    fn lanes(&mut self, job: &FrameJob, outputs: &mut Outputs) -> std::result::Result<Vec<f16>, EngineError> {
        self.render_then(job, outputs, |this, slot| {
            this.launch(slot.header_address(), Stage::Lanes(0), ALL_ROWS)?;
            this.download_lanes()
        })
    }

    fn memory(&self) -> Memory {
        let slots: usize = self.idle.iter().chain(&self.busy).map(Slot::device_bytes).sum();
        let (activations, weights) = (self.stages.engine.activation_bytes() as u64, self.weights.bytes() as u64);
        Memory { activations, weights, total: activations + weights + slots as u64 + self.stages.shape.kept_bytes() }
    }
}
