//! What every back end offers the renderer: jobs in, pixels out.

use crate::image::ImageMut;
use crate::job::FrameJob;
use crate::video::{ClipSpec, HostVideo, VideoPipeline};
use std::time::Duration;
use velatura_net::{EngineError, f16};

/// The output of a job, then the ungraded one if the job has it. Each has the job's size and the job's format.
pub type Outputs<'a> = [ImageMut<'a>];

/// How long one frame took.
#[derive(Clone, Copy, Debug)]
pub struct Timings {
    /// The network alone, by the device's clock.
    pub network: Duration,
    /// Image up, all kernels and image down, by the device's clock and with no wait for the host. On the CPU, `wall`.
    pub with_transfers: Duration,
    /// From ordinary host memory to ordinary host memory, by the host's clock.
    pub wall: Duration,
}

/// What a renderer holds on its device, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// The network's activations.
    pub activations: u64,
    /// The weights, which renderers of one model share.
    pub weights: u64,
    /// Activations, weights, history and images.
    pub total: u64,
}

/// The whole frame, built for one shape on one back end.
pub trait Pipeline: Send {
    /// Starts a job. Its images are not read after this returns.
    fn submit(&mut self, job: &FrameJob) -> Result<(), EngineError>;

    /// Waits for the oldest job that was submitted.
    fn finish(&mut self, outputs: &mut Outputs) -> Result<(), EngineError>;

    /// Runs a job while no other is in flight.
    fn render(&mut self, job: &FrameJob, outputs: &mut Outputs) -> Result<(), EngineError> {
        self.submit(job)?;
        self.finish(outputs)
    }

    /// Enqueues a job whose images are on a CUDA device, in the order of a stream, while no other is in flight.
    ///
    /// # Safety
    /// `stream` must be a live `CUstream` of the pipeline's context.
    #[expect(unsafe_code, reason = "this only states the contract")]
    unsafe fn render_on_stream(
        &mut self,
        _: &FrameJob,
        _output: &mut ImageMut,
        _stream: usize,
    ) -> Result<(), EngineError> {
        Err("this back end has no streams".into())
    }

    /// As `render`, with a clock.
    fn time(&mut self, job: &FrameJob, outputs: &mut Outputs) -> Result<Timings, EngineError>;

    /// As `render`, with the name and the time of each launch.
    fn profile(&mut self, job: &FrameJob, outputs: &mut Outputs) -> Result<Vec<(String, Duration)>, EngineError>;

    /// This pipeline at work on the planes of a clip of its sizes. No job may be in flight.
    fn video(&mut self, clip: ClipSpec) -> Result<Box<dyn VideoPipeline + '_>, EngineError> {
        Ok(Box::new(HostVideo::new(self, clip)))
    }

    /// As `render`, with the lanes of the first pass. Only a device that has hardware noise needs to offer them.
    fn lanes(&mut self, _job: &FrameJob, _outputs: &mut Outputs) -> Result<Vec<f16>, EngineError> {
        Err("this back end does not hand out its lanes".into())
    }

    /// What it holds now.
    fn memory(&self) -> Memory;
}
