//! Many pictures: later ones are decoded, and earlier ones encoded, while one is rendered.

use super::Args;
use super::overlays::Overlays;
use super::passes::{Sources, Timeline};
use super::picture;
use super::plan::Job;
use super::report::{Done, Report};
use super::session::{Session, is_fatal};
use super::video::interrupt;
use anyhow::{Result, anyhow};
use std::collections::VecDeque;
use std::thread::{self, ScopedJoinHandle};

/// The most pictures, and the most pixels, that wait on either side of the renderer. One always may.
const MAX_WAITING: usize = 8;
const MAX_WAITING_PIXELS: usize = 64 << 20;

fn join<T>(worker: ScopedJoinHandle<'_, T>) -> T {
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn run(
    args: &Args,
    jobs: &[Job],
    (sources, overlays): (&Sources, &Overlays),
    session: &mut Session,
    report: &mut Report,
) -> Result<()> {
    if jobs.is_empty() {
        return Ok(());
    }
    session.console.start(Some(jobs.len() as u64), "files");
    let workers = thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)).min(MAX_WAITING);
    thread::scope(|scope| {
        let mut upcoming = jobs.iter().map(|job| scope.spawn(move || picture::load(args, sources, job)));
        let mut loading: VecDeque<_> = upcoming.by_ref().take(1).collect();
        let mut saving: VecDeque<(&Job, ScopedJoinHandle<Result<Done>>)> = VecDeque::new();
        let (mut timeline, mut outcome) = (Timeline::default(), Ok(()));
        if jobs.iter().any(|job| job.input.problem.is_none()) {
            session.model()?;
        }
        for job in jobs {
            if interrupt::requested() {
                outcome = Err(anyhow!("interrupted"));
                break;
            }
            let loaded = join(loading.pop_front().expect("every job is started before its turn"));
            let pixels = loaded.as_ref().map_or(MAX_WAITING_PIXELS, |loaded| loaded.image.samples.count());
            let room = (MAX_WAITING_PIXELS / pixels).clamp(1, workers);
            loading.extend(upcoming.by_ref().take(room.saturating_sub(loading.len())));
            let rendered =
                match loaded.and_then(|loaded| picture::render(args, session, overlays, &mut timeline, loaded)) {
                    Err(error) if is_fatal(&error) => {
                        outcome = Err(error);
                        break;
                    }
                    rendered => rendered.inspect_err(|error| session.recover(error)),
                };
            while saving.front().is_some_and(|(_, worker)| saving.len() >= room || worker.is_finished())
                && let Some((job, worker)) = saving.pop_front()
            {
                report.record(job, join(worker));
            }
            saving.push_back((job, scope.spawn(move || picture::save(args, job, rendered?))));
        }
        saving.into_iter().for_each(|(job, worker)| report.record(job, join(worker)));
        outcome
    })
}
