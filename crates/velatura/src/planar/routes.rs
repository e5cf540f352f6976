//! A frame of planes, and the three ways by which its packed planes become those of the result.

use super::format::{PlanarFormat, Samples};
use crate::video::{Placeholder, Video};
use crate::{Controls, Encoding, Error, Format, Frame, Image, ImageMut, Motion, MotionEstimator, Renderer};
use self_cell::{MutBorrow, self_cell};
use velatura_frame::video::{self, ClipSpec};

/// Where the history of a video comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tracking {
    /// Nowhere: every frame is rendered alone.
    None,
    /// Nothing moves.
    Still,
    /// Motion is estimated from the pictures, and cuts are found.
    Estimate,
    /// Each frame brings its own `motion`. One that has none is rendered alone.
    Given,
}

/// The inputs of one frame of planes. Start from [`PlanarFrame::new`] and set the fields that you have.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlanarFrame<'a> {
    /// An image of one channel for each plane: red, green and blue, or luma, Cb and Cr, or luma; and then any alpha.
    pub planes: &'a [Image<'a>],
    /// As [`Frame::mask`].
    pub mask: Option<Image<'a>>,
    /// With [`Tracking::Given`]: as [`Frame::motion`].
    pub motion: Option<Motion<'a>>,
    /// With [`Tracking::Given`]: as [`Frame::confidence`].
    pub confidence: Option<Image<'a>>,
    /// Drops history before this frame.
    pub reset: bool,
    /// The frame's number. Any but the next one drops history, so frames may be asked for in any order.
    pub index: Option<u64>,
}

impl<'a> PlanarFrame<'a> {
    /// A frame of these planes, and nothing else.
    pub fn new(planes: &'a [Image<'a>]) -> Self {
        Self { planes, mask: None, motion: None, confidence: None, reset: false, index: None }
    }

    /// `frame` with what this one has beside its planes.
    fn complete(&self, mut frame: Frame<'a>) -> Frame<'a> {
        frame.mask = self.mask;
        frame.motion = self.motion.or(frame.motion);
        frame.confidence = self.confidence.or(frame.confidence);
        frame.reset = self.reset;
        frame.index = self.index;
        frame
    }
}

self_cell!(
    /// A renderer, and the video that has borrowed it.
    pub struct Playing {
        owner: MutBorrow<Renderer>,
        #[not_covariant]
        dependent: Video,
    }
);

pub enum Route {
    /// Integers, through the back end's own conversion and search for motion.
    Video(Playing, Box<Placeholder>),
    Converted(Box<Converted>),
    Interleaved(Box<Interleaved>),
}

/// Integers with the caller's motion, converted on the host.
pub struct Converted {
    renderer: Renderer,
    clip: ClipSpec,
    color: Vec<[f32; 4]>,
    result: Vec<[f32; 4]>,
}

/// Halves and floats, which only need their planes interleaved.
pub struct Interleaved {
    renderer: Renderer,
    format: Format,
    encoding: Encoding,
    is_still: bool,
    estimator: Option<MotionEstimator>,
    color: Vec<u8>,
    result: Vec<u8>,
}

fn area((width, height): (u32, u32)) -> usize {
    width as usize * height as usize
}

impl Route {
    pub fn new(mut renderer: Renderer, format: &PlanarFormat, tracking: Tracking) -> Result<Self, Error> {
        renderer.drop_history()?;
        let (size, output_size) = (renderer.size(), renderer.output_size());
        let Some(yuv) = format.yuv(size) else {
            return Ok(Self::Interleaved(Box::new(Interleaved::new(renderer, format, tracking)?)));
        };
        let upscaled = (size != output_size).then_some([output_size.0 as usize, output_size.1 as usize]);
        let clip = |tracking| ClipSpec { yuv, upscaled, tracking, ungraded: false };
        let clip = match tracking {
            Tracking::None => clip(video::Tracking::None),
            Tracking::Still => clip(video::Tracking::Still),
            Tracking::Estimate => clip(video::Tracking::Estimate),
            Tracking::Given => {
                let [color, result] = [size, output_size].map(|size| vec![[0.0; 4]; area(size)]);
                let clip = clip(video::Tracking::None);
                return Ok(Self::Converted(Box::new(Converted { renderer, clip, color, result })));
            }
        };
        let playing = Playing::try_new(MutBorrow::new(renderer), |renderer| Video::new(renderer.borrow_mut(), clip))?;
        Ok(Self::Video(playing, Box::new(Placeholder::new(clip))))
    }

    pub fn into_renderer(self) -> Renderer {
        match self {
            Self::Video(playing, _) => playing.into_owner().into_inner(),
            Self::Converted(route) => route.renderer,
            Self::Interleaved(route) => route.renderer,
        }
    }

    /// Leaves the planes of the result at the start of `result`.
    pub fn render(
        &mut self,
        source: &[u8],
        frame: &PlanarFrame,
        controls: &Controls,
        result: &mut Vec<u8>,
    ) -> Result<(), Error> {
        match self {
            Self::Video(playing, placeholder) => playing.with_dependent_mut(|_, video| {
                video.submit(source, &frame.complete(placeholder.frame()?), controls)?;
                video.finish(result).map(drop)
            }),
            Self::Converted(route) => route.render(source, frame, controls, result),
            Self::Interleaved(route) => route.render(source, frame, controls, result),
        }
    }
}

impl Converted {
    fn render(
        &mut self,
        source: &[u8],
        planar: &PlanarFrame,
        controls: &Controls,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let (yuv, result_yuv) = (self.clip.yuv, self.clip.result_yuv());
        yuv.unpack(source, &mut self.color);
        let (width, height) = self.renderer.size();
        let mut frame =
            planar.complete(Frame::new(Image::new(self.color.as_flattened(), width, height, ClipSpec::COLOR)?));
        frame.encoding = yuv.encoding();
        let (width, height) = self.renderer.output_size();
        let mut output = ImageMut::new(self.result.as_flattened_mut(), width, height, ClipSpec::COLOR)?;
        self.renderer.render(&frame, controls, &mut output)?;
        out.resize(result_yuv.planes.bytes(), 0);
        match self.clip.upscaled {
            Some(_) => result_yuv.pack_whole(&mut self.result, out),
            None => yuv.pack(source, &self.color, &mut self.result, out),
        }
        Ok(())
    }
}

impl Interleaved {
    fn new(renderer: Renderer, planar: &PlanarFormat, tracking: Tracking) -> Result<Self, Error> {
        let format = match (planar.samples, planar.alpha) {
            (Samples::F16, false) => Format::RgbF16,
            (Samples::F16, true) => Format::RgbaF16,
            (_, false) => Format::RgbF32,
            (_, true) => Format::RgbaF32,
        };
        let (width, height) = renderer.size();
        Ok(Self {
            format,
            encoding: planar.encoding(),
            is_still: tracking == Tracking::Still,
            estimator: (tracking == Tracking::Estimate).then(|| MotionEstimator::new(width, height)).transpose()?,
            color: vec![0; area(renderer.size()) * format.bytes_per_pixel()],
            result: vec![0; area(renderer.output_size()) * format.bytes_per_pixel()],
            renderer,
        })
    }

    fn render(
        &mut self,
        source: &[u8],
        planar: &PlanarFrame,
        controls: &Controls,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let channels = self.format.channels();
        let transpose = if self.format.bytes_per_pixel() == 2 * channels { transpose::<2> } else { transpose::<4> };
        transpose(source, channels, &mut self.color);
        let (width, height) = self.renderer.size();
        let mut frame = Frame::new(Image::new(&self.color, width, height, self.format)?);
        frame.encoding = self.encoding;
        frame.motion = self.is_still.then(Motion::still);
        let mut frame = planar.complete(frame);
        if let Some(estimator) = &mut self.estimator {
            estimator.follow(&mut frame)?;
        }
        let (width, height) = self.renderer.output_size();
        self.renderer.render(&frame, controls, &mut ImageMut::new(&mut self.result, width, height, self.format)?)?;
        out.resize(self.result.len(), 0);
        transpose(&self.result, area((width, height)), out);
        Ok(())
    }
}

/// Turns `rows` rows of samples of `BYTES` each into as many columns: planes into pixels, or pixels into planes.
fn transpose<const BYTES: usize>(from: &[u8], rows: usize, to: &mut [u8]) {
    let (from, to) = (from.as_chunks::<BYTES>().0, to.as_chunks_mut::<BYTES>().0);
    let columns = from.len() / rows;
    for (column, to) in to.chunks_exact_mut(rows).enumerate() {
        for (row, sample) in to.iter_mut().enumerate() {
            *sample = from[row * columns + column];
        }
    }
}
