//! From the names that were given to a list of files.

use super::context::Context;
use crate::names::listing::{entries, is_many, matching};
use crate::names::numbered::FrameName;
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use velatura_media::image::is_picture;
use velatura_media::video::has_video_name;

/// How many skipped names a note spells out.
const NAMED: usize = 5;

pub struct Input {
    pub path: PathBuf,
    /// Its place under an output folder.
    pub relative: PathBuf,
    /// Its sequence and its number there, if its name has one.
    pub frame: Option<FrameName>,
    /// Why it cannot be rendered, if that is plain already.
    pub problem: Option<Error>,
}

impl Input {
    /// A file that goes into the folder `relative` of the output.
    fn within(relative: &Path, path: PathBuf) -> Self {
        let relative = relative.join(path.file_name().unwrap_or_default());
        Self { frame: FrameName::of(&path), path, relative, problem: None }
    }

    fn new(path: PathBuf) -> Self {
        Self::within(Path::new(""), path)
    }

    fn failed(path: &Path, problem: Error) -> Self {
        Self { problem: Some(problem), ..Self::new(path.to_owned()) }
    }
}

/// The files of every name. Those of a folder or a pattern are in order of name, with numbers by value.
pub fn expand(context: &Context) -> Vec<Input> {
    let mut all = Vec::new();
    for path in &context.request.inputs {
        if !is_many(path) {
            all.push(Input::new(path.clone()));
            continue;
        }
        let mut skipped = Vec::new();
        let found = if path.is_dir() { folder(context, path, Path::new(""), &mut skipped) } else { sequence(path) };
        match found {
            Ok(found) if found.is_empty() => all.push(Input::failed(path, Error::file("has nothing to render"))),
            Ok(found) => all.extend(found),
            Err(error) => all.push(Input::failed(path, error)),
        }
        if skipped.len() > NAMED {
            let more = skipped.len() - NAMED;
            context.note_about(path, &format!("skipped {} and {more} more", skipped[..NAMED].join(", ")));
        } else if !skipped.is_empty() {
            context.note_about(path, &format!("skipped {}", skipped.join(", ")));
        }
    }
    all
}

fn sequence(pattern: &Path) -> Result<Vec<Input>> {
    Ok(matching(pattern)?.into_iter().map(|(frame, path)| Input { frame: Some(frame), ..Input::new(path) }).collect())
}

/// A picture that cannot be read counts too, so that it fails and is not passed over.
fn is_picture_or_video(path: &Path) -> bool {
    has_video_name(path) || is_picture(path)
}

fn folder(context: &Context, path: &Path, relative: &Path, skipped: &mut Vec<String>) -> Result<Vec<Input>> {
    let request = context.request;
    let mut found = Vec::new();
    for entry in entries(path)? {
        let place = relative.join(entry.file_name().unwrap_or_default());
        if !entry.is_dir() {
            if is_picture_or_video(&entry) {
                found.push(Input::within(relative, entry));
            } else {
                skipped.push(place.display().to_string());
            }
        } else if entry.canonicalize().ok() == request.output.canonicalize().ok() {
            // Earlier results are not sources.
        } else if request.recursive && !entry.is_symlink() {
            match folder(context, &entry, &place, skipped) {
                Ok(inside) => found.extend(inside),
                Err(error) => found.push(Input::failed(&entry, error)),
            }
        } else {
            let why = if request.recursive { "a link" } else { "`recursive` takes it" };
            skipped.push(format!("the folder {} ({why})", place.display()));
        }
    }
    Ok(found)
}
