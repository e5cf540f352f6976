//! Numbered pictures into one video.

use super::context::Context;
use super::overlays::Overlays;
use super::passes::PassFiles;
use super::picture::Rendered;
use super::plan::PlannedFile;
use super::session::Session;
use super::stills::{Sink, render_all};
use crate::Result;
use crate::movie::{self, Movie};
use crate::observer::Unit;
use crate::report::{Outcome, VideoTotals, Written};
use std::time::Instant;
use velatura_media::image::Image;

/// Renders `files`, which all have one output, and reports them as one video. A frame that fails ends it.
pub fn run(
    context: &Context,
    session: &mut Session,
    passes: &PassFiles,
    overlays: &Overlays,
    files: &[PlannedFile],
) -> Result<()> {
    let (input, output) = (&context.request.inputs[0], &context.request.output);
    if files[0].is_finished {
        context.record(input, output, Outcome::Skipped);
        return Ok(());
    }
    let result = assemble(context, session, passes, overlays, files);
    if let Err(error) = &result
        && error.is_fatal()
    {
        return Err(error.clone());
    }
    context.record(input, output, result.into());
    Ok(())
}

fn assemble(
    context: &Context,
    session: &mut Session,
    passes: &PassFiles,
    overlays: &Overlays,
    files: &[PlannedFile],
) -> Result<Written> {
    for file in files {
        file.check().map_err(|error| error.about_file(&file.input.path))?;
    }
    context.observer.begin(Unit::Frames, Some(files.len() as u64));
    let start = Instant::now();
    let movie = Movie::new(&files[0].output, context.settings, context.overwrite);
    let mut assembly = Assembly { context, movie, written: Written::default() };
    if let Some(note) = assembly.movie.note_on_rate() {
        assembly.note(note);
    }
    render_all(context, session, passes, overlays, &files.iter().collect::<Vec<_>>(), &mut assembly)?;
    let seconds = start.elapsed().as_secs_f64();
    let frames = assembly.movie.frames();
    for note in assembly.movie.finish(context.observer)? {
        assembly.note(note);
    }
    let mut written = assembly.written;
    written.mean_change /= frames as f64;
    written.video = Some(VideoTotals { frames, cuts: 0, seconds });
    Ok(written)
}

struct Assembly<'a> {
    context: &'a Context<'a>,
    movie: Movie<'a>,
    /// Until the end, its mean change is the sum of the frames'.
    written: Written,
}

impl Assembly<'_> {
    /// Says it, the first time only.
    fn note(&mut self, note: String) {
        if !self.written.notes.contains(&note) {
            self.context.note_about(&self.context.request.inputs[0], &note);
            self.written.notes.push(note);
        }
    }

    fn add(&mut self, file: &PlannedFile, image: &Image, frame: Written) -> Result<()> {
        let mut notes = frame.notes;
        let number = file.input.frame.as_ref().map(|frame| frame.number);
        self.context.on_file_threads(|| self.movie.add(image, number, &mut notes))?;

        self.written.source_size = frame.source_size;
        self.written.size = frame.size;
        self.written.history |= frame.history;
        self.written.mean_change += frame.mean_change;
        notes.into_iter().for_each(|note| self.note(note));
        Ok(())
    }
}

impl Sink for Assembly<'_> {
    type Prepared = (Image, Written);

    fn prepare(context: &Context, _: &PlannedFile, rendered: Rendered) -> Result<Self::Prepared> {
        let (image, mut written) = rendered.finish(context)?;
        Ok((movie::displayed(image, &mut written.notes)?, written))
    }

    fn take(&mut self, file: &PlannedFile, prepared: Result<Self::Prepared>) -> Result<()> {
        let added = prepared.and_then(|(image, written)| self.add(file, &image, written));
        added.map_err(|error| error.about_file(&file.input.path))
    }
}
