//! Video through a back end: planes in, planes out.

use super::{Estimator, Yuv};
use crate::{Format, Image, ImageMut, Job, Pipeline};
use std::collections::VecDeque;
use velatura_net::EngineError;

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
pub struct Clip {
    /// What its samples mean.
    pub yuv: Yuv,
    /// Where its history comes from.
    pub tracking: Tracking,
    /// Whether each result is followed by a second one, without the grade.
    pub ungraded: bool,
}

impl Clip {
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
}

/// A pipeline that works on planes.
///
/// A job's colour, motion and confidence are placeholders of the frame's size, in the formats that [`Clip`] names. They
/// are never read: images made from the planes take their places. At a cut, the confidence is zero everywhere.
pub trait VideoPipeline {
    /// Starts a frame.
    fn submit(&mut self, job: &Job, planes: &[u8]) -> Result<(), EngineError>;

    /// Waits for the oldest frame, leaves its results in `planes`, and says whether it followed a cut.
    fn finish(&mut self, planes: &mut Vec<u8>) -> Result<bool, EngineError>;
}

/// Conversion and motion on the CPU, around any pipeline. It is the twin of the GPU's.
pub struct HostVideo<'a, P: ?Sized> {
    pipeline: &'a mut P,
    clip: Clip,
    estimator: Option<Estimator>,
    color: Vec<[f32; 4]>,
    results: Vec<Vec<[f32; 4]>>,
    waiting: VecDeque<(Vec<u8>, bool)>,
    spare: Vec<u8>,
}

impl<'a, P: Pipeline + ?Sized> HostVideo<'a, P> {
    /// Sets memory aside for a clip of the pipeline's size.
    pub fn new(pipeline: &'a mut P, clip: Clip) -> Self {
        let (width, height) = (clip.yuv.planes.width, clip.yuv.planes.height);
        let estimator = (clip.tracking == Tracking::Estimate).then(|| Estimator::new(width, height));
        let color = vec![[0.0; 4]; width * height];
        let results = vec![color.clone(); clip.outputs()];
        Self { pipeline, clip, estimator, color, results, waiting: VecDeque::new(), spare: Vec::new() }
    }
}

impl<P: Pipeline + ?Sized> VideoPipeline for HostVideo<'_, P> {
    fn submit(&mut self, job: &Job, planes: &[u8]) -> Result<(), EngineError> {
        let yuv = &self.clip.yuv;
        let (width, height) = (yuv.planes.width as u32, yuv.planes.height as u32);
        yuv.unpack(planes, &mut self.color);
        let verdict = self.estimator.as_mut().and_then(|estimator| estimator.next(|guide| yuv.guide(planes, guide)));
        let mut job = *job;
        job.images.color = Image::new(self.color.as_flattened(), width, height, Clip::COLOR)?;
        if let Some(estimator) = self.estimator.as_ref().filter(|_| job.images.motion.is_some()) {
            job.images.motion = Some(Image::new(estimator.motion().as_flattened(), width, height, Clip::MOTION)?);
            job.images.confidence = Some(Image::new(estimator.confidence(), width, height, Clip::CONFIDENCE)?);
        }
        let outputs = self.results.iter_mut().map(|r| ImageMut::new(r.as_flattened_mut(), width, height, Clip::COLOR));
        self.pipeline.render(&job, &mut outputs.collect::<Result<Vec<_>, _>>()?)?;

        let mut packed = std::mem::take(&mut self.spare);
        packed.resize(planes.len() * self.results.len(), 0);
        for (result, out) in self.results.iter_mut().zip(packed.chunks_exact_mut(planes.len())) {
            yuv.pack(planes, &self.color, result, out);
        }
        self.waiting.push_back((packed, verdict.is_some_and(|verdict| verdict.cut == 1)));
        Ok(())
    }

    fn finish(&mut self, planes: &mut Vec<u8>) -> Result<bool, EngineError> {
        let (packed, cut) = self.waiting.pop_front().ok_or("no frame was submitted")?;
        self.spare = std::mem::replace(planes, packed);
        Ok(cut)
    }
}
