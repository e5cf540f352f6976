//! The frames in order, each with its output. Whatever would destroy a file is refused before any work.

use super::request::Reconstruction;
use crate::error::refuse;
use crate::names::guard::{Protected, check_absent};
use crate::names::listing::{entries, is_many, matching};
use crate::names::numbered::{FrameName, Pattern};
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use velatura_media::image::Format;

pub struct PlannedFrame {
    pub input: PathBuf,
    /// A lone file needs none.
    pub number: Option<u64>,
    pub output: PathBuf,
}

impl PlannedFrame {
    /// That of its output, if that is a picture.
    pub fn format(&self) -> Format {
        Format::from_name(&self.output).unwrap_or(Format::Exr)
    }
}

/// A file, with its place in a sequence if its name has one.
type Found = (Option<FrameName>, PathBuf);

pub fn plan(request: &Reconstruction) -> Result<Vec<PlannedFrame>> {
    let mut found = request.inputs.iter().map(|path| files(path)).collect::<Result<Vec<_>>>()?.concat();
    found.sort();
    found.dedup();
    for ((frame, path), (next_frame, next)) in found.iter().zip(found.iter().skip(1)) {
        let names = format!("{} and {}", path.display(), next.display());
        match (frame, next_frame) {
            (Some(a), Some(b)) if a == b => refuse!("{names} have the same frame number; name the one to use"),
            (Some(a), Some(b)) if a.sequence == b.sequence => {}
            _ => refuse!("{names} are not numbered frames of one sequence; choose one by a name such as shot_####.exr"),
        }
    }
    let is_lone = found.len() == 1;
    let mut frames = Vec::new();
    for (frame, input) in found {
        let number = frame.map(|frame| frame.number);
        let output = output(request, &input, number, is_lone)?;
        frames.push(PlannedFrame { input, number, output });
    }
    guard(request, &frames)?;
    Ok(frames)
}

fn files(path: &Path) -> Result<Vec<Found>> {
    let named = |path: PathBuf| (FrameName::of(&path), path);
    let found: Vec<_> = if path.is_dir() {
        let is_frame = |path: &PathBuf| path.is_file() && Format::from_name(path) == Some(Format::Exr);
        entries(path)?.into_iter().filter(is_frame).map(named).collect()
    } else if is_many(path) {
        matching(path)?.into_iter().map(|(frame, path)| (Some(frame), path)).collect()
    } else {
        path.metadata().map_err(|error| Error::file(error).about(path.display()))?;
        vec![named(path.to_owned())]
    };
    if found.is_empty() {
        refuse!("{}: found no OpenEXR files", path.display());
    }
    Ok(found)
}

fn output(request: &Reconstruction, input: &Path, number: Option<u64>, is_lone: bool) -> Result<PathBuf> {
    let given = &request.output;
    let name = given.display();
    if request.makes_video() {
        return Ok(given.clone());
    }
    if request.writes_to_folder() {
        if given.exists() && !given.is_dir() {
            return Err(Error::usage(format!("{name} is not a folder")));
        }
        return Ok(given.join(input.file_name().unwrap_or_default()));
    }
    if Format::from_name(given).is_none() {
        let cure =
            "end it in exr, png, tif, jpg or webp, in mp4, mov, mkv, webm or y4m with no ####, or in / for a folder";
        return Err(Error::usage(format!("{name} cannot be written: {cure}")));
    }
    let cure = "give a folder, a name with ####, or a video";
    match Pattern::parse(given).zip(number) {
        Some((pattern, number)) => Ok(pattern.path(number)),
        None if is_lone => Ok(given.to_owned()),
        None => Err(Error::usage(format!("{name} is one file, but there are many frames: {cure}"))),
    }
}

fn guard(request: &Reconstruction, frames: &[PlannedFrame]) -> Result<()> {
    let model = request.settings.model.as_deref();
    let inputs = frames.iter().map(|frame| frame.input.as_path());
    let protected = Protected::new(inputs.chain(request.filters.cameras.as_deref()).chain(model));
    for frame in frames {
        let about_frame = |error: Error| error.about(frame.input.display());
        protected.check(&frame.output).map_err(about_frame)?;
        if !request.overwrite {
            check_absent(&frame.output).map_err(about_frame)?;
        }
    }
    Ok(())
}
