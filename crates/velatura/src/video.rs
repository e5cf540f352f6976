//! A renderer at work on the planes of a video.

use crate::{Controls, Error, Format, Frame, Image, InputError, Motion, Renderer};
use velatura_frame::Sequence;
use velatura_frame::video::{ClipSpec, HostVideo, Tracking, VideoPipeline};

/// Frames of one clip through a renderer. On a GPU only planes cross the bus.
pub struct Video<'a> {
    pipeline: Box<dyn VideoPipeline + 'a>,
    sequence: Sequence,
    clip: ClipSpec,
    has_hardware_noise: bool,
}

/// Stands for the images that a pipeline makes of the planes. It is never read, so it takes no real memory.
pub struct Placeholder {
    clip: ClipSpec,
    zeros: Vec<u8>,
}

impl Placeholder {
    /// One for the frames of a clip.
    pub fn new(clip: ClipSpec) -> Self {
        Self {
            clip,
            zeros: vec![0; clip.yuv.planes.width * clip.yuv.planes.height * ClipSpec::COLOR.bytes_per_pixel()],
        }
    }

    /// A frame of the clip, to which a mask, an interface and an index may be added.
    pub fn frame(&self) -> Result<Frame<'_>, Error> {
        let (width, height) = (self.clip.yuv.planes.width, self.clip.yuv.planes.height);
        let image = |format: Format| {
            Image::new(&self.zeros[..width * height * format.bytes_per_pixel()], width as u32, height as u32, format)
        };
        let mut frame = Frame::new(image(ClipSpec::COLOR)?);
        frame.encoding = self.clip.yuv.encoding();
        (frame.motion, frame.confidence) = match self.clip.tracking {
            Tracking::None => (None, None),
            Tracking::Still => (Some(Motion::still()), None),
            Tracking::Estimate => (Some(Motion::pixels(image(ClipSpec::MOTION)?)), Some(image(ClipSpec::CONFIDENCE)?)),
        };
        Ok(frame)
    }
}

impl<'a> Video<'a> {
    /// Starts a clip of the renderer's sizes, with no history.
    pub fn new(renderer: &'a mut Renderer, clip: ClipSpec) -> Result<Self, Error> {
        Self::start(renderer, clip, false)
    }

    /// As `new`, with conversion and motion on the CPU whatever the back end. It gives the same bytes, but for
    /// a few that follow from wgpu's motion in fast precision.
    pub fn on_host(renderer: &'a mut Renderer, clip: ClipSpec) -> Result<Self, Error> {
        Self::start(renderer, clip, true)
    }

    fn start(renderer: &'a mut Renderer, clip: ClipSpec, on_host: bool) -> Result<Self, Error> {
        let planes = clip.yuv.planes;
        let (width, height) = renderer.output_size();
        let upscaled = (renderer.size() != (width, height)).then_some([width as usize, height as usize]);
        if (planes.width as u32, planes.height as u32) != renderer.size() || clip.upscaled != upscaled {
            return Err(InputError::new("the clip does not have the renderer's sizes: resize it first").into());
        }
        if !planes.is_supported() {
            return Err(InputError::new(format!("{planes:?} cannot be rendered: convert the frames first")).into());
        }
        let has_hardware_noise = renderer.selection().backend == crate::Backend::Cuda;
        let (pipeline, sequence) = renderer.lend()?;
        let pipeline = if on_host {
            Box::new(HostVideo::new(pipeline, clip))
        } else {
            pipeline.video(clip).map_err(Error::Device)?
        };
        Ok(Self { pipeline, sequence, clip, has_hardware_noise })
    }

    /// Starts a frame, which came from [`Placeholder::frame`]. Keep at most [`Renderer::MAX_IN_FLIGHT`] in flight.
    pub fn submit(&mut self, planes: &[u8], frame: &Frame, controls: &Controls) -> Result<(), Error> {
        if planes.len() != self.clip.yuv.planes.bytes() || frame.back_buffer.is_some() {
            return Err(InputError::new("a frame of video needs the clip's planes, and takes no back buffer").into());
        }
        let (mut job, sequence) = self.sequence.next(frame, controls, ClipSpec::COLOR)?;
        job.images.all().iter().flatten().try_for_each(|image| crate::renderer::on_host(image.device_rows()))?;
        if job.needs_hardware_noise() && !self.has_hardware_noise {
            return Err(crate::renderer::no_hardware_noise());
        }
        job.ungraded = self.clip.ungraded;
        self.pipeline.submit(&job, planes).map_err(crate::target::failure)?;
        self.sequence = sequence;
        Ok(())
    }

    /// Waits for the oldest frame, leaves [`ClipSpec::finished_bytes`] in `planes`, and says whether it followed a cut.
    pub fn finish(&mut self, planes: &mut Vec<u8>) -> Result<bool, Error> {
        self.pipeline.finish(planes).map_err(Error::Device)
    }
}
