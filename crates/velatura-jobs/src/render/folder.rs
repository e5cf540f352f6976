//! Pictures, each into a file of its own.

use super::context::Context;
use super::overlays::Overlays;
use super::passes::PassFiles;
use super::picture::{self, Rendered};
use super::plan::PlannedFile;
use super::session::Session;
use super::stills::{Sink, render_all};
use crate::Result;
use crate::observer::Unit;
use crate::report::{Outcome, Written};
use std::collections::HashSet;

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
    render_all(context, session, passes, overlays, &files, &mut Files { context, noted: HashSet::new() })
}

/// Whether a finished frame is rendered again, only to build up history for one that soon follows it.
fn warms_up(context: &Context, file: &PlannedFile, following: &[PlannedFile]) -> bool {
    let mut soon = following.iter().take(context.settings.warm_up.into());
    context.settings.wants_history() && soon.any(|later| later.is_due() && later.sequence() == file.sequence())
}

struct Files<'a> {
    context: &'a Context<'a>,
    noted: HashSet<String>,
}

impl Sink for Files<'_> {
    type Prepared = Written;

    fn prepare(context: &Context, file: &PlannedFile, rendered: Rendered) -> Result<Written> {
        let (image, mut written) = rendered.finish(context)?;
        written.notes.extend(picture::save(context, image, &file.output)?);
        Ok(written)
    }

    fn take(&mut self, file: &PlannedFile, result: Result<Written>) -> Result<()> {
        let context = self.context;
        for note in result.iter().flat_map(|written| &written.notes) {
            // The frames of a sequence would all say the same.
            if !context.settings.wants_history() || self.noted.insert(note.clone()) {
                context.note_about(&file.input.path, note);
            }
        }
        context.record(&file.input.path, &file.output, result.into());
        Ok(())
    }
}
