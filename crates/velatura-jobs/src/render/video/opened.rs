//! A video's source, and what the settings will make of it.

use super::compare::Comparer;
use crate::Result;
use crate::error::refuse;
use crate::render::context::Context;
use crate::render::plan::PlannedFile;
use crate::settings::{Curve, Matrix, MotionSource, Settings};
use velatura::tools::video::{ClipSpec, Tracking};
use velatura_media::video::{Parts, Scan, Source, Stream, Tags};

pub struct OpenedVideo {
    pub source: Source,
    pub clip: ClipSpec,
    /// What makes a comparison, if one is wanted.
    pub comparer: Option<Comparer>,
    /// The stream that is written.
    pub shown: Stream,
    /// What the user should know so far.
    pub notes: Vec<String>,
}

impl OpenedVideo {
    pub fn open(context: &Context, file: &PlannedFile) -> Result<Self> {
        file.check()?;
        if context.settings.needs_stills() {
            refuse!("`rect` and `back_buffer` are for images; for video, use `mask` or `ui`");
        }
        let tracking = tracking(context.settings)?;
        let mut source = Source::resume(&file.input.path, job_to_continue(context, file).as_deref())?;
        source.lossless = context.settings.lossless;
        correct(context.settings, &mut source.stream.tags);

        let source_size = [source.stream.planes.width, source.stream.planes.height];
        let size = context.output_size(source_size)?;
        if source.stream.scan != Scan::Progressive && size[1] != source_size[1] {
            refuse!(
                "is interlaced, and a greater height would mix its fields; deinterlace it first, as with ffmpeg's \
                 -vf bwdif"
            );
        }
        let upscaled = (size != source_size).then_some(size);
        let clip = ClipSpec { yuv: source.stream.yuv(), upscaled, tracking, ungraded: context.wants_ungraded() };

        let mut notes = std::mem::take(&mut source.notes);
        let mut shown = match upscaled {
            Some(size) => source.stream.enlarged(size, &mut notes),
            None => source.stream.clone(),
        };
        let comparer = context.layout().map(|layout| Comparer::new(layout, clip.result_yuv(), 1 + clip.outputs()));
        if let Some(comparer) = &comparer {
            shown.planes = comparer.planes();
        }
        Ok(Self { source, clip, comparer, shown, notes })
    }
}

/// The text of the output's unfinished render, unless that is to be replaced.
pub fn job_to_continue(context: &Context, file: &PlannedFile) -> Option<String> {
    Parts::earlier_job(&file.output).filter(|_| context.request.resume || !context.overwrite)
}

/// The width and height of a clip's frames, and those of its results.
pub fn sizes(clip: &ClipSpec) -> ([usize; 2], [usize; 2]) {
    let source = [clip.yuv.planes.width, clip.yuv.planes.height];
    (source, clip.upscaled.unwrap_or(source))
}

fn tracking(settings: &Settings) -> Result<Tracking> {
    match settings.motion {
        None | Some(MotionSource::Estimate) => Ok(Tracking::Estimate),
        Some(MotionSource::Still) => Ok(Tracking::Still),
        Some(MotionSource::None) => Ok(Tracking::None),
        Some(MotionSource::OwnFile(_) | MotionSource::Files(_)) => {
            refuse!("a video has no motion pass; `motion` may be estimate, still or none")
        }
    }
}

/// Puts the user's word in place of the source's tags.
fn correct(settings: &Settings, tags: &mut Tags) {
    if let Some(matrix) = settings.matrix
        && tags.matrix != Some(Tags::RGB)
    {
        tags.matrix = Some(match matrix {
            Matrix::Bt601 => Tags::BT_601,
            Matrix::Bt709 => Tags::BT_709,
            Matrix::Bt2020 => Tags::BT_2020,
        });
    }
    let Some(curve) = settings.curve else { return };
    tags.transfer = Some(match curve {
        Curve::Sdr => Tags::BT_709,
        Curve::Pq => Tags::PQ,
        Curve::Hlg => Tags::HLG,
    });
    if curve != Curve::Sdr {
        tags.matrix.get_or_insert(Tags::BT_2020);
        tags.primaries.get_or_insert(Tags::BT_2020);
    }
}
