//! Frames whose channels lie in planes of their own, as video decoders and frame servers hold them.
//!
//! ```no_run
//! use velatura::planar::{PlanarFormat, PlanarFrame, PlanarRenderer, Tracking};
//! use velatura::{Controls, Image, ImageMut, Model, Renderer};
//!
//! # fn render(planes: [Image; 3], mut output: [ImageMut; 3]) -> Result<(), velatura::Error> {
//! let renderer = Renderer::new(&Model::default_model()?, 1920, 1080)?;
//! let mut renderer = PlanarRenderer::new(renderer, PlanarFormat::ycbcr(10, [1, 1]), Tracking::Estimate)?;
//! renderer.render(&PlanarFrame::new(&planes), &Controls::default(), &mut output)?;
//! # Ok(()) }
//! ```

mod format;
mod routes;

pub use format::{Channels, ChromaLocation, Curve, Matrix, PlanarFormat, Samples};
pub use routes::{PlanarFrame, Tracking};

use crate::renderer::on_host;
use crate::{Controls, Error, Format, ImageMut, InputError, Renderer, Selection};
use routes::Route;
use std::fmt;

/// Renders the frames of one video, from planes to planes of the same format. It may move between threads.
///
/// For integers, only the edit is converted back: a sample that the render left alone keeps its code. On CUDA their
/// conversion and the search for motion run on the GPU, unless the motion is [`Tracking::Given`].
pub struct PlanarRenderer {
    route: Route,
    format: PlanarFormat,
    tracking: Tracking,
    size: (u32, u32),
    output_size: (u32, u32),
    selection: Selection,
    /// The planes of the frame and of its result, packed one after another.
    source: Vec<u8>,
    result: Vec<u8>,
}

impl PlanarRenderer {
    /// Takes over a renderer, with its sizes and settings, and drops its history.
    pub fn new(renderer: Renderer, format: PlanarFormat, tracking: Tracking) -> Result<Self, Error> {
        format.check()?;
        Ok(Self {
            format,
            tracking,
            size: renderer.size(),
            output_size: renderer.output_size(),
            selection: renderer.selection().clone(),
            route: Route::new(renderer, &format, tracking)?,
            source: Vec::new(),
            result: Vec::new(),
        })
    }

    /// Gives the renderer back, to be resized or used for another video.
    pub fn into_renderer(self) -> Renderer {
        self.route.into_renderer()
    }

    /// The back end, device and precision in use.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// The width and height of a frame.
    pub fn size(&self) -> (u32, u32) {
        self.size
    }

    /// The width and height of a result: [`Self::size`], unless the renderer was built to upscale.
    pub fn output_size(&self) -> (u32, u32) {
        self.output_size
    }

    /// Renders a frame into `output`, which has the planes that [`PlanarFormat::plane_sizes`] gives for a result.
    pub fn render(&mut self, frame: &PlanarFrame, controls: &Controls, output: &mut [ImageMut]) -> Result<(), Error> {
        self.check(frame, controls, output)?;
        let sample_bytes = self.format.plane_format().bytes_per_pixel();
        let bytes = |width: u32, height: u32| width as usize * height as usize * sample_bytes;

        self.source.resize(frame.planes.iter().map(|plane| bytes(plane.width(), plane.height())).sum(), 0);
        let mut start = 0;
        for plane in self.format.packing_order().map(|index| &frame.planes[index]) {
            let end = start + bytes(plane.width(), plane.height());
            plane.pack_rows(0, &mut self.source[start..end]);
            start = end;
        }

        self.route.render(&self.source, frame, controls, &mut self.result)?;

        let mut start = 0;
        for index in self.format.packing_order() {
            let plane = &mut output[index];
            let end = start + bytes(plane.width(), plane.height());
            plane.unpack_rows(0, &self.result[start..end]);
            start = end;
        }
        Ok(())
    }

    fn check(&self, frame: &PlanarFrame, controls: &Controls, output: &[ImageMut]) -> Result<(), InputError> {
        controls.check()?;
        if self.tracking != Tracking::Given && (frame.motion.is_some() || frame.confidence.is_some()) {
            return Err(InputError::new("the frame has motion or confidence: make the renderer with tracking 'given'"));
        }
        frame.planes.iter().try_for_each(|plane| on_host(plane.device_rows()))?;
        output.iter().try_for_each(|plane| on_host(plane.device_rows()))?;
        self.check_planes("frame", self.size, frame.planes.iter().map(|it| (it.width(), it.height(), it.format())))?;
        self.check_planes("output", self.output_size, output.iter().map(|it| (it.width(), it.height(), it.format())))
    }

    fn check_planes(
        &self,
        owner: &str,
        (width, height): (u32, u32),
        planes: impl ExactSizeIterator<Item = (u32, u32, Format)>,
    ) -> Result<(), InputError> {
        let (sizes, format) = (self.format.plane_sizes(width, height), self.format.plane_format());
        if planes.len() != sizes.len() {
            let (found, needed) = (planes.len(), sizes.len());
            return Err(InputError::new(format!("the {owner} has {found} planes, but its format has {needed}")));
        }
        for (index, (found, (width, height))) in planes.zip(sizes).enumerate() {
            if found != (width, height, format) {
                let found = format!("{}x{} {:?}", found.0, found.1, found.2);
                let message =
                    format!("plane {index} of the {owner} is {found}, but must be {width}x{height} {format:?}");
                return Err(InputError::new(message));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for PlanarRenderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("PlanarRenderer");
        fields.field("size", &self.size).field("format", &self.format).finish_non_exhaustive()
    }
}
