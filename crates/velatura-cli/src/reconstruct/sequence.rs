//! Frame after frame: read, filter, perhaps render, write. The next file is read meanwhile.

use super::Args;
use super::cameras::{self, Shot};
use super::filters::Filters;
use super::neural::Neural;
use super::passes::Passes;
use super::plan::{Job, plan};
use crate::render::session::is_fatal;
use crate::say;
use anyhow::{Context, Result, ensure};
use std::collections::HashSet;
use velatura_media::image::{Alpha, Image, Save};
use velatura_media::{Depth, Samples};

struct Session<'a> {
    args: &'a Args,
    filters: Filters,
    neural: Option<Neural<'a>>,
    /// Each note is said once.
    said: HashSet<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let (neural, jobs) = (Neural::open(args)?, plan(args)?);
    let shots = shots(args, &jobs)?;
    let is_jittered = shots.iter().any(|shot| shot.jitter != [0.0; 2]);
    let is_enlarged = args.size.is_some() || args.upscale.is_some_and(|factor| factor > 1.0);
    if is_enlarged && !is_jittered {
        eprintln!("note: the frames have no jitter, so enlarging them adds no detail");
    }
    // At the same size, the upscaler takes the jitter out.
    let filters = Filters::open(args, is_enlarged || is_jittered)?;
    let mut session = Session { args, filters, neural, said: HashSet::new() };
    let (sender, receiver) = std::sync::mpsc::sync_channel(0);
    let (mut failed, mut expected) = (0, None);
    std::thread::scope(|scope| {
        let jobs = &jobs;
        scope.spawn(move || jobs.iter().try_for_each(|job| sender.send(Passes::read(&job.input, args)).ok()));
        for ((job, mut shot), passes) in jobs.iter().zip(shots).zip(receiver) {
            shot.reset |= expected.take() != job.number;
            match passes.and_then(|passes| session.frame(job, &passes, shot)) {
                Ok([width, height]) => {
                    expected = job.number.and_then(|number| number.checked_add(1));
                    say!("{} -> {} ({width}x{height})", job.input.display(), job.output.display())?;
                }
                Err(error) if is_fatal(&error) || session.filters.check().is_err() => return Err(error),
                Err(error) => {
                    failed += 1;
                    let named = error.is::<velatura_media::Error>();
                    eprintln!(
                        "error: {:#}",
                        if named { error } else { error.context(job.input.display().to_string()) }
                    );
                }
            }
        }
        Ok(())
    })?;
    ensure!(failed == 0, "{failed} of {} frames failed", jobs.len());
    Ok(())
}

fn shots(args: &Args, jobs: &[Job]) -> Result<Vec<Shot>> {
    let Some(path) = cameras::find(args.cameras.as_deref(), jobs) else {
        eprintln!(
            "note: there is no cameras.json beside the frames, so the filters go by depth, normals and motion alone"
        );
        return Ok(vec![Shot::default(); jobs.len()]);
    };
    cameras::read(&path, jobs).with_context(|| path.display().to_string())
}

impl Session<'_> {
    /// Gives the size of what was written.
    fn frame(&mut self, job: &Job, passes: &Passes, shot: Shot) -> Result<[u32; 2]> {
        let args = self.args;
        let enlarged = passes.size.map(|side| (side as f32 * args.upscale.unwrap_or(1.0)).round() as u32);
        let sizes @ [_, output @ [width, height]] = args.size.map_or([passes.size, enlarged], |size| [size; 2]);
        let [across, down] = passes.size;
        let fits = (across..=2 * across).contains(&width) && (down..=2 * down).contains(&height);
        ensure!(fits, "is {across}x{down}, so --size must be from that to {}x{}", 2 * across, 2 * down);
        let mut pixels = self.filters.run(passes, shot, sizes)?;
        if let Some(neural) = &mut self.neural {
            pixels = neural.run(&pixels, output, passes, job.number.unwrap_or(0), shot.reset)?;
        }
        let depth = if args.float { Depth::F32 } else { Depth::F16 };
        let samples = Samples::from_fn(depth, pixels.len(), &|index| pixels[index]);
        let mut image = Image::new(width as usize, height as usize, samples);
        image.alpha = Alpha::Premultiplied;
        let lost = image.save(&job.output, Save { format: job.format, quality: 95, overwrite: args.overwrite })?;
        for note in passes.notes.iter().chain(&lost).filter(|&note| self.said.insert(note.clone())) {
            eprintln!("note: {note}");
        }
        Ok(output)
    }
}
