//! One video through the renderer.

mod compare;
mod feed;
mod flags;
mod flow;
pub mod interrupt;
mod output;
mod renamed;
mod segments;

use super::Args;
use super::controls::is_graded;
use super::overlays::Overlays;
use super::plan::Job;
use super::report::{Clocked, Done, Report};
use super::session::{Session, is_fatal};
use super::share::Work;
use anyhow::{Result, bail, ensure};
use compare::Comparer;
use feed::{End, SAME_TIME, Window};
pub use flags::Flags;
use flow::{Render, Totals, Writer};
use output::Output;
pub use renamed::keep_model_of_unfinished;
use segments::Receipt;
pub use segments::{Segment, Segments, cut};
use std::time::Instant;
use velatura::Controls;
use velatura::tools::video::{Clip, Tracking};
use velatura::tools::{Placeholder, Video};
use velatura_media::video::{Scan, Source, Span, Stream};

pub fn run(
    args: &Args,
    jobs: &[Job],
    (work, overlays): (Option<&Work>, &Overlays),
    session: &mut Session,
    report: &mut Report,
) -> Result<()> {
    for job in jobs {
        ensure!(!interrupt::requested(), "interrupted");
        let outcome = match work {
            Some(Work::Join(_, all)) => segments::join(args, job, all, session),
            Some(Work::Segment(_, segment)) => render(args, job, Some(segment), overlays, session),
            _ => render(args, job, None, overlays, session),
        };
        match outcome {
            Err(error) if is_fatal(&error) => return Err(error),
            outcome => report.record(job, outcome.inspect_err(|error| session.recover(error))),
        }
    }
    Ok(())
}

fn tracking(args: &Args) -> Result<Tracking> {
    ensure!(!args.passes.has_motion_pass(), "a video has no motion pass; --motion may be estimate, still or none");
    ensure!(!args.overlays.needs_stills(), "--rect and --back-buffer are for images; for video, use --mask or --ui");
    ensure!(args.fixture.is_none(), "--fixture takes a picture, not a video");
    let named = [("none", Tracking::None), ("still", Tracking::Still)];
    Ok(named.into_iter().find(|(word, _)| args.passes.motion_is(word)).map_or(Tracking::Estimate, |named| named.1))
}

fn open(args: &Args, job: &Job, controls: &Controls) -> Result<(Source, Clip)> {
    job.input.problem.iter().try_for_each(|problem| bail!("{problem}"))?;
    let (tracking, ungraded) = (tracking(args)?, args.compare.is_some() && is_graded(controls));
    let mut source = Source::open(&job.input.path)?;
    args.video.correct(&mut source.stream.tags);
    let source_size = [source.stream.planes.width, source.stream.planes.height];
    let size = args.output_size(source_size)?;
    ensure!(
        source.stream.scan == Scan::Progressive || size[1] == source_size[1],
        "is interlaced, and a greater height would mix its fields; deinterlace it first, as with ffmpeg's -vf bwdif"
    );
    let clip = Clip { yuv: source.stream.yuv(), upscaled: (size != source_size).then_some(size), tracking, ungraded };
    Ok((source, clip))
}

/// What makes a comparison, if one is wanted, and the stream that is written.
fn shown(args: &Args, source: &Source, clip: Clip, notes: &mut Vec<String>) -> (Option<Comparer>, Stream) {
    let comparer = args.layout().map(|layout| Comparer::new(layout, clip.result_yuv(), 1 + clip.outputs()));
    let mut shown = clip.upscaled.map_or_else(|| source.stream.clone(), |size| source.stream.enlarged(size, notes));
    shown.planes = comparer.as_ref().map_or(shown.planes, Comparer::planes);
    (comparer, shown)
}

fn render(
    args: &Args,
    job: &Job,
    segment: Option<&Segment>,
    overlays: &Overlays,
    session: &mut Session,
) -> Result<Done> {
    let (mut controls, console) = (session.controls, session.console);
    // The frames are the same either way, and this is quicker.
    controls.enabled &= controls.intensity > 0.0;
    let (mut source, clip) = open(args, job, &controls)?;
    let (planes, mut notes) = (source.stream.planes, std::mem::take(&mut source.notes));
    let (width, height) = (planes.width as u32, planes.height as u32);
    let source_size = [planes.width, planes.height];
    let output_size = clip.upscaled.unwrap_or(source_size);
    session.renderer(source_size, output_size)?;

    let (comparer, shown) = shown(args, &source, clip, &mut notes);
    let settings = settings(args, job, &source, clip, session)?;
    interrupt::watch();
    let mut output = match segment {
        Some(segment) => Output::segment(args, job, &shown, segment.part(job))?,
        None => Output::open(args, job, &source, &shown, &settings, &mut notes)?,
    };
    let resumes_after = output.resumes_after()?;
    notes.extend(resumes_after.map(|seconds| format!("resuming after {:.3} s", seconds - source.start())));
    // These are worth knowing before a long wait.
    notes.iter().for_each(|note| console.note(&format!("{}: {note}", job.input.path.display())));
    let (shown_notes, window) = (notes.len(), window(args, segment, &source, resumes_after, clip.tracking));

    let (placeholder, overlays) =
        (Placeholder::new(clip), overlays.fit(planes.width, planes.height, [0, 0, width, height])?);
    let mut frame = placeholder.frame()?;
    overlays.attach(&mut frame)?;
    session.warn_of_idle_flags(&frame);
    let render = Render { video: Video::new(session.renderer(source_size, output_size)?, clip)?, frame, controls };
    console.start(expected_frames(&source, window), "frames");
    let (mut totals, start) = (Totals::default(), Instant::now());
    let writer = Writer { output: &mut output, comparer, clip, bar: &console.bar, totals: &mut totals };
    let (end, seconds) = (flow::run(source, window, render, writer), start.elapsed().as_secs_f64());

    let damage = end.as_ref().ok().and_then(|end| end.damage.clone());
    let next = end.as_ref().ok().and_then(|end| end.next);
    let span = end.and_then(|_| {
        let may_be_empty = resumes_after.is_some() || segment.is_some();
        ensure!(totals.frames > 0 || may_be_empty, "has no frames in the time that was asked for");
        Ok(Span { starts_late: args.video.starts_late(), end: next })
    });
    output.finish(span, args.overwrite, &mut notes)?;
    let mut receipt = Receipt { totals, end: End { next, damage }, seconds };
    if let Some(segment) = segment {
        segment.sign(job, &receipt)?;
        // The join reports it.
        receipt.end.damage = None;
    }
    summary(job, clip, receipt, (notes, shown_notes))
}

fn summary(job: &Job, clip: Clip, receipt: Receipt, (notes, shown_notes): (Vec<String>, usize)) -> Result<Done> {
    let Receipt { totals: Totals { frames, cuts, change }, end: End { damage, .. }, seconds } = receipt;
    if let Some(damage) = damage {
        bail!("is damaged ({damage}); the {frames} frames that decode were written to {}", job.output.display());
    }
    let (mean_change, history) = (change / frames.max(1) as f64, clip.tracking != Tracking::None);
    let video = Some(Clocked { frames, cuts, seconds, shown_notes });
    let source = [clip.yuv.planes.width, clip.yuv.planes.height];
    let [width, height] = clip.upscaled.unwrap_or(source);
    Ok(Done { source, width, height, mean_change, history, notes, video })
}

fn window(
    args: &Args,
    segment: Option<&Segment>,
    source: &Source,
    resumes_after: Option<f64>,
    tracking: Tracking,
) -> Window {
    let [from, to] = segment.map_or([args.video.from, args.video.to], |segment| segment.span);
    let from = from.filter(|&from| from > 0.0).map_or(f64::NEG_INFINITY, |from| source.start() + from);
    Window {
        from: resumes_after.map_or(from, |last| last + 2.0 * SAME_TIME),
        to: to.map_or(f64::INFINITY, |to| source.start() + to),
        warm_up: if tracking == Tracking::None { 0 } else { args.video.warm_up() },
        is_segment: segment.is_some() && to != args.video.to,
    }
}

fn expected_frames(source: &Source, window: Window) -> Option<u64> {
    let (length, rate) = source.length()?;
    Some(((window.to.min(source.start() + length) - window.from.max(source.start())) * rate).round() as u64)
}

/// All that decides the frames, so that `--resume` continues the same job and no other.
///
/// Unfinished renders of earlier releases hold this text. So it must stay the same for all that those could do, `Debug`
/// forms included, and a new setting adds a line only when it is in use.
fn settings(args: &Args, job: &Job, source: &Source, clip: Clip, session: &mut Session) -> Result<String> {
    let stamp = |path: &std::path::PathBuf| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let files: Vec<_> = [&job.input.path].into_iter().chain(args.overlays.paths()).map(stamp).collect();
    let shape =
        (args.controls.scale, args.controls.passes, args.layout(), tracking(args)?, args.video.from, args.video.to);
    let (controls, model) = (session.controls, renamed::lasting_name(session.model()?));
    let upscaled = clip.upscaled.map(|[width, height]| format!("\nupscaled to {width}x{height}")).unwrap_or_default();
    Ok(format!("model {model}\nfiles {files:?}\n{:?}\n{controls:?}\n{shape:?}{upscaled}", source.stream))
}
