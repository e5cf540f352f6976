//! One video from start to end.

use super::feed::{SAME_TIME, TimeWindow};
use super::flow::{self, Rendering, Totals, Writing};
use super::opened::{OpenedVideo, sizes};
use super::output::Output;
use super::segments::{NO_FRAMES, Receipt, Segment};
use crate::observer::Unit;
use crate::render::context::Context;
use crate::render::overlays::Overlays;
use crate::render::plan::PlannedFile;
use crate::render::session::Session;
use crate::report::{Outcome, Written};
use crate::settings::Settings;
use crate::{Error, Result};
use std::time::Instant;
use velatura::tools::video::Tracking;
use velatura::tools::{Placeholder, Video};
use velatura_media::video::Source;

pub fn run(context: &Context, session: &mut Session, overlays: &Overlays, files: &[PlannedFile]) -> Result<()> {
    for file in files {
        context.check_not_cancelled()?;
        if file.is_finished {
            context.record(&file.input.path, &file.output, Outcome::Skipped);
            continue;
        }
        let result = render(context, session, overlays, file, None);
        record(context, session, file, result)?;
    }
    Ok(())
}

/// Adds a video to the report, or gives its error if that must stop the job.
pub fn record(context: &Context, session: &mut Session, file: &PlannedFile, result: Result<Written>) -> Result<()> {
    match &result {
        Err(error) if error.is_fatal() => return Err(error.clone()),
        Err(error) => session.recover(error),
        Ok(_) => {}
    }
    context.record(&file.input.path, &file.output, result.into());
    Ok(())
}

/// Renders a video into its output, or one segment of it into that segment's file.
pub fn render(
    context: &Context,
    session: &mut Session,
    overlays: &Overlays,
    file: &PlannedFile,
    segment: Option<&Segment>,
) -> Result<Written> {
    let mut video = OpenedVideo::open(context, file)?;
    let (source_size, output_size) = sizes(&video.clip);
    session.keep_history(true);
    session.renderer(source_size, output_size)?;
    let mut output = match segment {
        Some(segment) => Output::segment(context, file, &video, segment.part(file))?,
        None => Output::open(context, session, file, &mut video)?,
    };
    let resumes_after = output.resumes_after()?;
    let mut window = window(context.settings, segment, &video, resumes_after);
    window.is_one_frame = output.takes_one_frame();
    let OpenedVideo { source, clip, comparer, mut notes, .. } = video;
    if let Some(seconds) = resumes_after {
        notes.push(format!("resuming after {:.3} s", seconds - source.start()));
    }
    // These are worth knowing before a long wait.
    notes.iter().for_each(|note| context.note_about(&file.input.path, note));
    let early_notes = notes.len();

    let overlays = overlays.fit(source_size, [0, 0, source_size[0] as u32, source_size[1] as u32])?;
    let placeholder = Placeholder::new(clip);
    let mut frame = placeholder.frame()?;
    overlays.attach(&mut frame)?;
    session.warn_of_idle_settings(&frame);
    let mut controls = context.controls;
    // The frames are the same either way, and this is quicker.
    controls.enabled &= controls.intensity > 0.0;
    let pipeline = Video::new(session.renderer(source_size, output_size)?, clip)?;
    let rendering = Rendering { video: pipeline, frame, controls, observer: context.observer };

    context.observer.begin(Unit::Frames, expected_frames(&source, window));
    let mut totals = Totals::default();
    let writing = Writing { context, output: &mut output, comparer, clip, totals: &mut totals };
    let start = Instant::now();
    let end = flow::run(source, window, rendering, writing);
    let seconds = start.elapsed().as_secs_f64();

    let may_be_empty = resumes_after.is_some() || segment.is_some();
    let span = match &end {
        Err(error) => Err(error.clone()),
        Ok(_) if totals.frames == 0 && !may_be_empty => Err(Error::file(NO_FRAMES)),
        Ok(end) => Ok(end.span(context.settings.starts_late())),
    };
    if let Ok(end) = &end {
        notes.extend_from_slice(&end.notes);
    }
    output.finish(context, span, &mut notes)?;
    notes[early_notes..].iter().for_each(|note| context.note_about(&file.input.path, note));
    let mut receipt = Receipt { totals, end: end?, seconds };
    if let Some(segment) = segment {
        segment.sign(file, &receipt)?;
        // The join reports it.
        receipt.end.damage = None;
    }
    receipt.written(file, &clip, notes)
}

fn window(
    settings: &Settings,
    segment: Option<&Segment>,
    video: &OpenedVideo,
    resumes_after: Option<f64>,
) -> TimeWindow {
    let (from, to) = match segment {
        Some(segment) => (segment.from, segment.to),
        None => (settings.from, settings.to),
    };
    let start = video.source.start();
    TimeWindow {
        from: match (resumes_after, from) {
            (Some(last), _) => last + 2.0 * SAME_TIME,
            (None, Some(from)) if from > 0.0 => start + from,
            _ => f64::NEG_INFINITY,
        },
        to: to.map_or(f64::INFINITY, |to| start + to),
        warm_up: if video.clip.tracking == Tracking::None { 0 } else { settings.warm_up.into() },
        is_segment: segment.is_some() && to != settings.to,
        is_one_frame: false,
    }
}

fn expected_frames(source: &Source, window: TimeWindow) -> Option<u64> {
    if window.is_one_frame {
        return Some(1);
    }
    let (length, rate) = source.length()?;
    let seconds = window.to.min(source.start() + length) - window.from.max(source.start());
    Some((seconds * rate).round() as u64)
}
