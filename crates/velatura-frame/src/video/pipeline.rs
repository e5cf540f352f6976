//! Video through a back end: planes in, planes out.

use super::{Estimator, Guide, Planes, Yuv};
use crate::{Format, FrameJob, Image, ImageMut, InputError, Pipeline, upscale};
use std::collections::VecDeque;
use velatura_net::{EngineError, Size};

/// Where a clip's history comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// Every frame is rendered alone.
    None,
    /// Nothing moves.
    Still,
    /// Motion is estimated, and cuts are found.
    Estimate,
}

/// What stays the same for all frames of a video.
#[derive(Clone, Copy, Debug)]
pub struct ClipSpec {
    /// What its samples mean.
    pub yuv: Yuv,
    /// The width and height of its results, if they are larger than its frames.
    pub upscaled: Option<[usize; 2]>,
    /// Where its history comes from.
    pub tracking: Tracking,
    /// Whether each result is followed by a second one, without the grade.
    pub ungraded: bool,
}

impl ClipSpec {
    /// The format in which a frame's colour and result pass through the pipeline.
    pub const COLOR: Format = Format::RgbaF32;
    /// That of estimated motion.
    pub const MOTION: Format = Format::RgF32;
    /// That of its confidence.
    pub const CONFIDENCE: Format = Format::R8;

    /// Results for each frame.
    pub fn outputs(&self) -> usize {
        1 + usize::from(self.ungraded)
    }

    /// The size of a frame.
    pub fn source_size(&self) -> Size {
        Size::new(self.yuv.planes.width, self.yuv.planes.height)
    }

    /// The size of a result.
    pub fn result_size(&self) -> Size {
        self.upscaled.map_or(self.source_size(), |[width, height]| Size::new(width, height))
    }

    /// What the samples of a result mean.
    pub fn result_yuv(&self) -> Yuv {
        let Size { width, height } = self.result_size();
        Yuv { planes: Planes { width, height, ..self.yuv.planes }, ..self.yuv }
    }

    /// The bytes that a finished frame gives: its results and then, if it was enlarged, its plain enlargement.
    pub fn finished_bytes(&self) -> usize {
        (self.outputs() + usize::from(self.upscaled.is_some())) * self.result_yuv().planes.bytes()
    }
}

/// A pipeline that works on planes.
///
/// A job's colour, motion and confidence are placeholders of the source's size, in the formats that [`ClipSpec`] names. They
/// are never read: images made from the planes take their places. At a cut, the confidence is zero everywhere.
pub trait VideoPipeline: Send {
    /// Starts a frame.
    fn submit(&mut self, job: &FrameJob, planes: &[u8]) -> Result<(), EngineError>;

    /// Waits for the oldest frame, leaves [`ClipSpec::finished_bytes`] in `planes`, and says whether it followed a cut.
    fn finish(&mut self, planes: &mut Vec<u8>) -> Result<bool, EngineError>;
}

/// What estimates a clip's motion.
pub trait MotionFinder: Send {
    /// Moves on to the frame that `fill` writes, and says whether that follows a cut.
    fn advance(&mut self, fill: &dyn Fn(&mut [Guide])) -> Result<bool, EngineError>;

    /// As [`Estimator::motion`].
    fn motion(&self) -> &[[f32; 2]];

    /// As [`Estimator::confidence`].
    fn confidence(&self) -> &[u8];
}

impl MotionFinder for Estimator {
    fn advance(&mut self, fill: &dyn Fn(&mut [Guide])) -> Result<bool, EngineError> {
        Ok(self.next(fill).is_some_and(|verdict| verdict.cut == 1))
    }

    fn motion(&self) -> &[[f32; 2]] {
        self.motion()
    }

    fn confidence(&self) -> &[u8] {
        self.confidence()
    }
}

/// Conversion on the CPU, and motion too unless it has another source, around any pipeline. It is the twin of CUDA's.
pub struct HostVideo<'a, P: ?Sized> {
    pipeline: &'a mut P,
    clip: ClipSpec,
    estimator: Option<Box<dyn MotionFinder>>,
    color: Vec<[f32; 4]>,
    results: Vec<Vec<[f32; 4]>>,
    waiting: VecDeque<(Vec<u8>, bool)>,
    spare: Vec<u8>,
}

impl<'a, P: Pipeline + ?Sized> HostVideo<'a, P> {
    /// Sets memory aside for a clip of the pipeline's sizes.
    pub fn new(pipeline: &'a mut P, clip: ClipSpec) -> Self {
        let Size { width, height } = clip.source_size();
        let estimator = || Box::new(Estimator::new(width, height)) as _;
        Self::with_motion(pipeline, clip, (clip.tracking == Tracking::Estimate).then(estimator))
    }

    /// As `new`, with the caller's estimator or with none.
    pub fn with_motion(pipeline: &'a mut P, clip: ClipSpec, estimator: Option<Box<dyn MotionFinder>>) -> Self {
        let color = vec![[0.0; 4]; clip.source_size().area()];
        let results = vec![vec![[0.0; 4]; clip.result_size().area()]; clip.outputs()];
        Self { pipeline, clip, estimator, color, results, waiting: VecDeque::new(), spare: Vec::new() }
    }
}

fn view_mut(pixels: &mut [[f32; 4]], size: Size) -> Result<ImageMut<'_>, InputError> {
    ImageMut::new(pixels.as_flattened_mut(), size.width as u32, size.height as u32, ClipSpec::COLOR)
}

impl<P: Pipeline + ?Sized> VideoPipeline for HostVideo<'_, P> {
    fn submit(&mut self, job: &FrameJob, planes: &[u8]) -> Result<(), EngineError> {
        let yuv = &self.clip.yuv;
        let (width, height) = (yuv.planes.width as u32, yuv.planes.height as u32);
        yuv.unpack(planes, &mut self.color);
        let is_cut = match &mut self.estimator {
            Some(estimator) => estimator.advance(&|guide| yuv.guide(planes, guide))?,
            None => false,
        };
        let mut job = *job;
        job.images.color = Image::new(self.color.as_flattened(), width, height, ClipSpec::COLOR)?;
        if let Some(estimator) = self.estimator.as_ref().filter(|_| job.images.motion.is_some()) {
            job.images.motion = Some(Image::new(estimator.motion().as_flattened(), width, height, ClipSpec::MOTION)?);
            job.images.confidence = Some(Image::new(estimator.confidence(), width, height, ClipSpec::CONFIDENCE)?);
        }
        let size = self.clip.result_size();
        let outputs = self.results.iter_mut().map(|result| view_mut(result, size));
        self.pipeline.render(&job, &mut outputs.collect::<Result<Vec<_>, _>>()?)?;

        let mut packed = std::mem::take(&mut self.spare);
        packed.resize(self.clip.finished_bytes(), 0);
        let result_yuv = self.clip.result_yuv();
        let mut outs = packed.chunks_exact_mut(result_yuv.planes.bytes());
        for (result, out) in self.results.iter_mut().zip(&mut outs) {
            match self.clip.upscaled {
                Some(_) => result_yuv.pack_whole(result, out),
                None => yuv.pack(planes, &self.color, result, out),
            }
        }
        if let Some(out) = outs.next() {
            let plain = &mut self.results[0];
            upscale(&job.images.color, job.params.encoding, job.params.alpha, &mut view_mut(plain, size)?);
            result_yuv.pack_whole(plain, out);
        }
        self.waiting.push_back((packed, is_cut));
        Ok(())
    }

    fn finish(&mut self, planes: &mut Vec<u8>) -> Result<bool, EngineError> {
        let (packed, cut) = self.waiting.pop_front().ok_or("no frame was submitted")?;
        self.spare = std::mem::replace(planes, packed);
        Ok(cut)
    }
}
