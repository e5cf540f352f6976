//! The frames in order, each with its output. Whatever would destroy a file is refused before any work.

use super::Args;
use crate::options::Usage;
use crate::render::inputs::{entries, is_many, matching};
use crate::render::numbered::{Pattern, Sequence, frame_of};
use crate::render::plan::{identity, resolve};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use velatura_media::image::Format;

pub struct Job {
    pub input: PathBuf,
    /// A lone file needs none.
    pub number: Option<u64>,
    pub output: PathBuf,
    pub format: Format,
}

/// A file, with its sequence and number if its name has them.
type Found = (Option<(Sequence, u64)>, PathBuf);

pub fn plan(args: &Args) -> Result<Vec<Job>> {
    let mut found = args.inputs.iter().map(|path| files(path)).collect::<Result<Vec<_>>>()?.concat();
    found.sort();
    found.dedup();
    for ((frame, path), (next_frame, next)) in found.iter().zip(&found[1..]) {
        let names = format!("{} and {}", path.display(), next.display());
        match frame.as_ref().zip(next_frame.as_ref()) {
            Some((a, b)) if a == b => bail!("{names} have the same frame number; name the one to use"),
            Some(((a, _), (b, _))) if a == b => {}
            _ => bail!("{names} are not numbered frames of one sequence; choose one by a name such as shot_####.exr"),
        }
    }
    let is_lone = found.len() == 1;
    let job = |(frame, input): Found| {
        let number = frame.map(|(_, number)| number);
        let output = output(&args.output, &input, number, is_lone)?;
        Ok(Job { format: Format::from_name(&output).unwrap_or(Format::Exr), input, number, output })
    };
    let jobs = found.into_iter().map(job).collect::<Result<Vec<_>>>()?;
    guard(args, &jobs)?;
    Ok(jobs)
}

fn files(path: &Path) -> Result<Vec<Found>> {
    let named = |path: PathBuf| (frame_of(&path), path);
    let found: Vec<_> = if path.is_dir() {
        let is_frame = |path: &PathBuf| path.is_file() && Format::from_name(path) == Some(Format::Exr);
        entries(path)?.into_iter().filter(is_frame).map(named).collect()
    } else if is_many(path) {
        matching(path)?.into_iter().map(|input| (input.frame, input.path)).collect()
    } else {
        path.metadata().with_context(|| path.display().to_string())?;
        vec![named(path.to_owned())]
    };
    ensure!(!found.is_empty(), "{}: found no OpenEXR files", path.display());
    Ok(found)
}

fn output(given: &Path, input: &Path, number: Option<u64>, is_lone: bool) -> Result<PathBuf> {
    let name = given.display();
    if given.is_dir() || given.extension().is_none() || name.to_string().ends_with(std::path::is_separator) {
        ensure!(given.is_dir() || !given.exists(), Usage(format!("{name} is not a folder")));
        return Ok(given.join(input.file_name().unwrap_or_default()));
    }
    let cure = "end it in exr, png, tif, jpg or webp, or in / for a folder";
    ensure!(Format::from_name(given).is_some(), Usage(format!("{name} cannot be written: {cure}")));
    match Pattern::parse(given).zip(number) {
        Some((pattern, number)) => Ok(pattern.path(number)),
        None if is_lone => Ok(given.to_owned()),
        None => {
            bail!(Usage(format!("{name} is one file, but there are many frames: give a folder, or a name with ####")))
        }
    }
}

fn guard(args: &Args, jobs: &[Job]) -> Result<()> {
    let read = jobs.iter().map(|job| &job.input).chain(&args.cameras).chain(&args.engine.model);
    let protected: HashSet<_> = read.filter_map(|path| identity(path)).collect();
    for Job { output, .. } in jobs {
        let (name, is_input) = (output.display(), identity(&resolve(output)).is_some_and(|it| protected.contains(&it)));
        ensure!(!is_input, "the output {name} is one of the inputs, which are never replaced; choose another");
        ensure!(output.is_file() || !output.exists(), "the output {name} is not a regular file; choose another");
        ensure!(
            args.overwrite || output.symlink_metadata().is_err(),
            "{name} already exists; pass --overwrite to replace it"
        );
    }
    Ok(())
}
