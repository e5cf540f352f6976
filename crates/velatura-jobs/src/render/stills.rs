//! Many pictures: later ones are decoded, and earlier ones encoded, while one is rendered.

use super::context::Context;
use super::overlays::Overlays;
use super::passes::PassFiles;
use super::picture::{self, PictureRenderer, Rendered};
use super::plan::PlannedFile;
use super::session::Session;
use crate::Result;
use crate::observer::Unit;
use crate::report::{Outcome, Written};
use std::collections::{HashSet, VecDeque};
use std::thread::{self, ScopedJoinHandle};

/// The most pictures, and the most pixels, that wait on either side of the renderer. One always may.
const MAX_WAITING: usize = 8;
const MAX_WAITING_PIXELS: usize = 64 << 20;

fn join<T>(worker: ScopedJoinHandle<'_, T>) -> T {
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn run(
    context: &Context,
    session: &mut Session,
    passes: &PassFiles,
    overlays: &Overlays,
    all: &[PlannedFile],
) -> Result<()> {
    let mut files = Vec::new();
    for (index, file) in all.iter().enumerate() {
        if file.is_finished {
            context.record(&file.input.path, &file.output, Outcome::Skipped);
        }
        if !file.is_finished || warms_up(context, file, &all[index + 1..]) {
            files.push(file);
        }
    }
    if files.is_empty() {
        return Ok(());
    }
    context.observer.begin(Unit::Files, Some(files.len() as u64));
    let workers = thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)).min(MAX_WAITING);
    let mut renderer = PictureRenderer::new(context, overlays);
    thread::scope(|scope| {
        let load = |file| scope.spawn(move || context.on_file_threads(|| picture::load(context, passes, file)));
        let mut upcoming = files.iter().copied().map(load);
        let mut loading: VecDeque<_> = upcoming.by_ref().take(1).collect();
        let mut saving = Saving { context, workers: VecDeque::new(), noted: HashSet::new() };
        if files.iter().any(|file| file.is_due()) {
            session.model()?;
        }
        let outcome = files.iter().try_for_each(|&file| {
            context.check_not_cancelled()?;
            let loaded = join(loading.pop_front().expect("every file is started before its turn"));
            let pixels = loaded.as_ref().map_or(MAX_WAITING_PIXELS, |loaded| loaded.image.samples.count());
            let room = (MAX_WAITING_PIXELS / pixels).clamp(1, workers);
            loading.extend(upcoming.by_ref().take(room.saturating_sub(loading.len())));

            let rendered = loaded.and_then(|loaded| renderer.render(session, loaded));
            match &rendered {
                Err(error) if error.is_fatal() => return Err(error.clone()),
                Err(error) => session.recover(error),
                Ok(_) => {}
            }
            if file.is_finished {
                context.observer.advance();
                return Ok(());
            }
            saving.wait_for_fewer_than(room);
            let worker = scope.spawn(move || context.on_file_threads(|| save(context, file, rendered?)));
            saving.workers.push_back((file, worker));
            Ok(())
        });
        saving.wait_for_fewer_than(1);
        outcome
    })
}

/// Whether a finished frame is rendered again, only to build up history for one that soon follows it.
fn warms_up(context: &Context, file: &PlannedFile, following: &[PlannedFile]) -> bool {
    let mut soon = following.iter().take(context.settings.warm_up.into());
    context.settings.wants_history() && soon.any(|later| later.is_due() && later.sequence() == file.sequence())
}

fn save(context: &Context, file: &PlannedFile, rendered: Rendered) -> Result<Written> {
    let (image, mut written) = rendered.finish(context)?;
    written.notes.extend(picture::save(context, image, &file.output)?);
    Ok(written)
}

/// The files that are being written, oldest first.
struct Saving<'a> {
    context: &'a Context<'a>,
    workers: VecDeque<(&'a PlannedFile, ScopedJoinHandle<'a, Result<Written>>)>,
    noted: HashSet<String>,
}

impl Saving<'_> {
    /// Also reports those that are done already.
    fn wait_for_fewer_than(&mut self, count: usize) {
        while self.workers.front().is_some_and(|(_, worker)| self.workers.len() >= count || worker.is_finished())
            && let Some((file, worker)) = self.workers.pop_front()
        {
            self.report(file, join(worker));
        }
    }

    fn report(&mut self, file: &PlannedFile, result: Result<Written>) {
        let context = self.context;
        context.observer.advance();
        for note in result.iter().flat_map(|written| &written.notes) {
            // The frames of a sequence would all say the same.
            if !context.settings.wants_history() || self.noted.insert(note.clone()) {
                context.note_about(&file.input.path, note);
            }
        }
        context.record(&file.input.path, &file.output, result.into());
    }
}
