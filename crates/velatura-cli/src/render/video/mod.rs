//! One video through the renderer.

mod compare;
mod feed;
mod flags;
mod flow;
mod interrupt;
mod output;

use super::Args;
use super::controls::is_graded;
use super::overlays::Overlays;
use super::plan::Job;
use super::report::{Clocked, Done, Report};
use super::session::{Session, is_fatal};
use anyhow::{Result, bail, ensure};
use compare::Comparer;
use feed::{SAME_TIME, Window};
pub use flags::Flags;
use flow::{Render, Totals, Writer};
use output::Output;
use std::time::Instant;
use velatura::tools::video::{Clip, Tracking};
use velatura::tools::{Placeholder, Video};
use velatura_media::video::{Source, Span, Stream};

pub fn run(args: &Args, jobs: &[Job], overlays: &Overlays, session: &mut Session, report: &mut Report) -> Result<()> {
    for job in jobs {
        ensure!(!interrupt::requested(), "interrupted");
        match render(args, job, overlays, session) {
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

fn render(args: &Args, job: &Job, overlays: &Overlays, session: &mut Session) -> Result<Done> {
    job.input.problem.iter().try_for_each(|problem| bail!("{problem}"))?;
    let (tracking, mut controls, console) = (tracking(args)?, session.controls, session.console);
    // The frames are the same either way, and this is quicker.
    controls.enabled &= controls.intensity > 0.0;
    let mut source = Source::open(&job.input.path)?;
    args.video.correct(&mut source.stream.tags);
    let clip = Clip { yuv: source.stream.yuv(), tracking, ungraded: args.compare.is_some() && is_graded(&controls) };
    let (planes, mut notes) = (source.stream.planes, std::mem::take(&mut source.notes));
    let (width, height) = (planes.width as u32, planes.height as u32);
    session.renderer(width, height)?;

    let comparer = args.layout().map(|layout| Comparer::new(layout, clip.yuv, 1 + clip.outputs()));
    let mut shown: Stream = source.stream.clone();
    shown.planes = comparer.as_ref().map_or(planes, Comparer::planes);
    let settings = settings(args, job, &source, session)?;
    interrupt::watch();
    let mut output = Output::open(args, job, &source, &shown, &settings, &mut notes)?;
    let resumes_after = output.resumes_after()?;
    notes.extend(resumes_after.map(|seconds| format!("resuming after {:.3} s", seconds - source.start())));
    // These are worth knowing before a long wait.
    notes.iter().for_each(|note| console.note(&format!("{}: {note}", job.input.path.display())));
    let (shown_notes, window) = (notes.len(), window(args, &source, resumes_after, tracking));

    let (placeholder, overlays) =
        (Placeholder::new(clip), overlays.fit(planes.width, planes.height, [0, 0, width, height])?);
    let mut frame = placeholder.frame()?;
    overlays.attach(&mut frame)?;
    session.warn_of_idle_flags(&frame);
    let render = Render { video: Video::new(session.renderer(width, height)?, clip)?, frame, controls };
    console.start(expected_frames(&source, window), "frames");
    let (mut totals, start) = (Totals::default(), Instant::now());
    let writer = Writer { output: &mut output, comparer, planes, bar: &console.bar, totals: &mut totals };
    let (end, seconds) = (flow::run(source, window, render, writer), start.elapsed().as_secs_f64());

    let damage = end.as_ref().ok().and_then(|end| end.damage.clone());
    let span = end.and_then(|end| {
        ensure!(totals.frames > 0 || resumes_after.is_some(), "has no frames in the time that was asked for");
        Ok(Span { starts_late: args.video.from.is_some_and(|from| from > 0.0), end: end.next })
    });
    output.finish(span, args.overwrite, &mut notes)?;
    let Totals { frames, cuts, change } = totals;
    if let Some(damage) = damage {
        bail!("is damaged ({damage}); the {frames} frames that decode were written to {}", job.output.display());
    }
    let (mean_change, history) = (change / frames.max(1) as f64, tracking != Tracking::None);
    let video = Some(Clocked { frames, cuts, seconds, shown_notes });
    Ok(Done { width: planes.width, height: planes.height, mean_change, history, notes, video })
}

fn window(args: &Args, source: &Source, resumes_after: Option<f64>, tracking: Tracking) -> Window {
    let from = args.video.from.filter(|&from| from > 0.0).map_or(f64::NEG_INFINITY, |from| source.start() + from);
    Window {
        from: resumes_after.map_or(from, |last| last + 2.0 * SAME_TIME),
        to: args.video.to.map_or(f64::INFINITY, |to| source.start() + to),
        warm_up: if tracking == Tracking::None { 0 } else { args.video.warm_up() },
    }
}

fn expected_frames(source: &Source, window: Window) -> Option<u64> {
    let (length, rate) = source.length()?;
    Some(((window.to.min(source.start() + length) - window.from.max(source.start())) * rate).round() as u64)
}

/// All that decides the frames, so that `--resume` continues the same job and no other.
fn settings(args: &Args, job: &Job, source: &Source, session: &mut Session) -> Result<String> {
    let stamp = |path: &std::path::PathBuf| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let files: Vec<_> = [&job.input.path].into_iter().chain(args.overlays.paths()).map(stamp).collect();
    let shape =
        (args.controls.scale, args.controls.passes, args.layout(), tracking(args)?, args.video.from, args.video.to);
    let (controls, model) = (session.controls, session.model()?.name());
    Ok(format!("model {model}\nfiles {files:?}\n{:?}\n{controls:?}\n{shape:?}", source.stream))
}
