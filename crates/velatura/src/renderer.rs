//! The renderer: it checks each frame, and hands it to a back end's pipeline.

use crate::limits::Request;
use crate::target::{Target, failure};
use crate::{Backend, Builder, Controls, Error, Format, Frame, Idle, ImageMut, InputError, Model, Selection};
use std::collections::VecDeque;
use std::fmt;
use velatura_frame::{DeviceRows, FrameJob, Memory, Outputs, Pipeline, Sequence, Unread, Upscale};
use velatura_net::EngineError;

/// Renders frames of one size, and keeps their history. It may move between threads.
pub struct Renderer {
    target: Box<dyn Target>,
    selection: Selection,
    request: Request,
    blend_scale: f32,
    unread: Unread,
    /// Gone once the device has failed.
    pipeline: Option<Box<dyn Pipeline>>,
    sequence: Sequence,
    /// The output formats of the frames in flight, oldest first.
    in_flight: VecDeque<Format>,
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
        Builder::new(model, width, height)
    }

    pub(crate) fn over(
        target: Box<dyn Target>,
        selection: Selection,
        request: Request,
        blend_scale: f32,
        unread: Unread,
    ) -> Result<Self, Error> {
        let sequence = Sequence::new(request.shape, blend_scale);
        let in_flight = VecDeque::new();
        let mut renderer =
            Self { target, selection, request, blend_scale, unread, pipeline: None, sequence, in_flight };
        renderer.rebuild(request)?;
        Ok(renderer)
    }

    fn rebuild(&mut self, request: Request) -> Result<(), Error> {
        let own = self.memory().total - self.memory().weights;
        let free = self.target.free_bytes().map_err(Error::Device)?.saturating_add(own);
        let Self { target, selection, .. } = &*self;
        request.admit_within(&selection.device, free, |s| target.needed_bytes(s), |s| target.past_limit(s))?;
        // The old memory goes first, so that both never need to fit. A device that does not tell what it has free may
        // yet refuse, so there it stays.
        if free < u64::MAX {
            self.pipeline = None;
        }
        self.pipeline = Some(self.target.pipeline(request.shape).map_err(failure)?);
        self.request = request;
        self.sequence = Sequence::new(request.shape, self.blend_scale);
        Ok(())
    }

    /// The back end, device and precision in use.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// The width and height of a frame's colour.
    pub fn size(&self) -> (u32, u32) {
        (self.request.shape.source.width as u32, self.request.shape.source.height as u32)
    }

    /// The width and height of the output: [`Self::size`], unless the renderer was built to upscale.
    pub fn output_size(&self) -> (u32, u32) {
        (self.request.shape.size.width as u32, self.request.shape.size.height as u32)
    }

    /// Changes the size, and drops history. The same size changes nothing, and nor does a size that is refused.
    ///
    /// The builder's `upscale` or `output_size` holds for the new size too.
    pub fn resize(&mut self, width: u32, height: u32) -> Result<(), Error> {
        self.resize_with((width, height), self.request.upscale)
    }

    pub(crate) fn resize_with(&mut self, size: (u32, u32), upscale: Upscale) -> Result<(), Error> {
        if (self.size(), self.request.upscale) == (size, upscale) && self.pipeline.is_some() {
            return Ok(());
        }
        self.expect_none_in_flight()?;
        let Request { shape, scale, .. } = self.request;
        self.rebuild(Request::new(size, upscale, scale, shape.passes as u32)?.with_history(shape.keeps_history))
    }

    pub(crate) fn upscale(&self) -> Upscale {
        self.request.upscale
    }

    /// Renders a frame into `output`, which has [`Self::output_size`] and any format of three or four channels.
    pub fn render(&mut self, frame: &Frame, controls: &Controls, output: &mut ImageMut) -> Result<(), Error> {
        self.run(frame, controls, &mut [output.reborrow()], |pipeline, job, outputs| pipeline.render(job, outputs))
    }

    /// As `render`, and also writes the result without the style's grade, `grade` and `gain`, in the same format.
    pub fn render_with_ungraded(
        &mut self,
        frame: &Frame,
        controls: &Controls,
        output: &mut ImageMut,
        ungraded: &mut ImageMut,
    ) -> Result<(), Error> {
        let outputs = &mut [output.reborrow(), ungraded.reborrow()];
        self.run(frame, controls, outputs, |pipeline, job, outputs| pipeline.render(job, outputs))
    }

    /// Starts a frame whose output will have `format`. Its images are free again when this returns.
    ///
    /// On a GPU, the transfers of frames in flight overlap each other's network.
    pub fn submit(&mut self, frame: &Frame, controls: &Controls, format: Format) -> Result<(), Error> {
        if self.in_flight() == Self::MAX_IN_FLIGHT {
            return Err(refusal(format!("{} frames are in flight already: finish one first", Self::MAX_IN_FLIGHT)));
        }
        let (job, sequence) = self.plan(frame, controls, format, on_host)?;
        self.on_device(|pipeline| pipeline.submit(&job))?;
        self.sequence = sequence;
        self.in_flight.push_back(format);
        Ok(())
    }

    /// Waits for the oldest submitted frame, and writes it to `output`.
    pub fn finish(&mut self, output: &mut ImageMut) -> Result<(), Error> {
        let format = *self.in_flight.front().ok_or_else(|| refusal("no frame is in flight: submit one first"))?;
        self.check_output(output, format)?;
        on_host(output.device_rows())?;
        self.in_flight.pop_front();
        self.on_device(|pipeline| pipeline.finish(&mut [output.reborrow()]))
    }

    /// Frames submitted and not yet finished.
    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    /// The controls and inputs that are set, but can have no effect on frames like this one, with this model.
    pub fn idle_controls(&self, frame: &Frame, controls: &Controls) -> Vec<Idle> {
        velatura_frame::idle_controls(&self.request.shape, self.unread, frame, controls)
    }

    pub(crate) fn target(&self) -> &dyn Target {
        &*self.target
    }

    pub(crate) fn memory(&self) -> Memory {
        self.pipeline.as_ref().map(|pipeline| pipeline.memory()).unwrap_or_default()
    }

    pub(crate) fn drop_history(&mut self) -> Result<(), Error> {
        self.expect_none_in_flight()?;
        self.sequence = Sequence::new(self.request.shape, self.blend_scale);
        Ok(())
    }

    /// The pipeline, for frames of another sequence. This one's history is dropped.
    pub(crate) fn lend(&mut self) -> Result<(&mut dyn Pipeline, Sequence), Error> {
        self.drop_history()?;
        let pipeline = self.pipeline.as_deref_mut().ok_or_else(|| Error::Device("build a new renderer".into()))?;
        Ok((pipeline, self.sequence))
    }

    /// Checks a whole frame in host memory, and has `work` run it.
    pub(crate) fn run<T>(
        &mut self,
        frame: &Frame,
        controls: &Controls,
        outputs: &mut Outputs,
        work: impl FnOnce(&mut dyn Pipeline, &FrameJob, &mut Outputs) -> Result<T, EngineError>,
    ) -> Result<T, Error> {
        self.run_where(frame, controls, outputs, on_host, work)
    }

    /// As `run`, where `place` checks where each image lies.
    pub(crate) fn run_where<T>(
        &mut self,
        frame: &Frame,
        controls: &Controls,
        outputs: &mut Outputs,
        place: impl Fn(Option<DeviceRows>) -> Result<(), InputError>,
        work: impl FnOnce(&mut dyn Pipeline, &FrameJob, &mut Outputs) -> Result<T, EngineError>,
    ) -> Result<T, Error> {
        self.expect_none_in_flight()?;
        let format = outputs[0].format();
        let (mut job, sequence) = self.plan(frame, controls, format, &place)?;
        outputs.iter().try_for_each(|output| place(output.device_rows()))?;
        outputs.iter().try_for_each(|output| self.check_output(output, format))?;
        job.ungraded = outputs.len() > 1;
        let result = self.on_device(|pipeline| work(pipeline, &job, outputs))?;
        self.sequence = sequence;
        Ok(result)
    }

    pub(crate) fn plan<'a>(
        &self,
        frame: &Frame<'a>,
        controls: &Controls,
        format: Format,
        place: impl Fn(Option<DeviceRows>) -> Result<(), InputError>,
    ) -> Result<(FrameJob<'a>, Sequence), Error> {
        let (job, sequence) = self.sequence.next(frame, controls, format)?;
        job.images.all().iter().flatten().try_for_each(|image| place(image.device_rows()))?;
        if job.needs_hardware_noise() && self.selection.backend != Backend::Cuda {
            return Err(no_hardware_noise());
        }
        Ok((job, sequence))
    }

    fn on_device<T>(&mut self, work: impl FnOnce(&mut dyn Pipeline) -> Result<T, EngineError>) -> Result<T, Error> {
        let pipeline = self.pipeline.as_deref_mut().ok_or_else(|| Error::Device("build a new renderer".into()))?;
        work(pipeline).map_err(failure).inspect_err(|error| {
            if matches!(error, Error::Device(_)) {
                self.pipeline = None;
                self.in_flight.clear();
            }
        })
    }

    fn check_output(&self, output: &ImageMut, format: Format) -> Result<(), Error> {
        if ((output.width(), output.height()), output.format()) == (self.output_size(), format) {
            return Ok(());
        }
        Err(refusal(format!("the output is {output:?}, but this frame is {} {format:?}", self.request.shape.size)))
    }

    fn expect_none_in_flight(&self) -> Result<(), Error> {
        if self.in_flight.is_empty() { Ok(()) } else { Err(refusal("frames are in flight: finish them first")) }
    }
}

pub(crate) fn on_host(rows: Option<DeviceRows>) -> Result<(), InputError> {
    match rows {
        Some(_) => Err(InputError::new("an image is in CUDA memory: use `render_on_stream`")),
        None => Ok(()),
    }
}

pub(crate) fn no_hardware_noise() -> Error {
    Error::Unavailable("hardware noise exists on CUDA only: use portable noise".into())
}

fn refusal(message: impl Into<String>) -> Error {
    InputError::new(message).into()
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Renderer");
        fields.field("size", &self.size()).field("selection", &self.selection).finish_non_exhaustive()
    }
}
