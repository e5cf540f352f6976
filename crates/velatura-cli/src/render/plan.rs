//! Gives every input its output, and refuses before any work those that would destroy something.

use super::Args;
use super::inputs::{self, Input};
use super::numbered::Pattern;
use super::passes::Sources;
use super::report::Console;
use crate::options::Usage;
use anyhow::{Result, bail};
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use velatura_media::image::Format;

const EXTENSIONS: &str = "png, jpg, webp, tif or exr";

pub struct Job {
    pub input: Input,
    pub output: PathBuf,
}

enum Destination<'a> {
    File(&'a Path),
    Numbered(Pattern),
    Folder(&'a Path),
}

pub fn plan(args: &Args, sources: &Sources, console: &Console) -> Result<Vec<Job>> {
    let destination = destination(args, console)?;
    let mut inputs = inputs::expand(args, console);
    let mut seen = HashSet::new();
    inputs.retain(|input| seen.insert(entry(&input.path)));
    if args.passes.wants_history() {
        inputs.sort_by(|a, b| a.frame.cmp(&b.frame));
    }
    let mut jobs: Vec<Job> = inputs.into_iter().map(|input| destination.job(args, input)).collect();
    guard(args, sources, &mut jobs);
    warn_of_idle_flags(args, &jobs, console);
    Ok(jobs)
}

fn warn_of_idle_flags(args: &Args, jobs: &[Job], console: &Console) {
    let reads = |format| jobs.iter().any(|job| Format::of_file(&job.input.path).is_ok_and(|found| found == format));
    let writes = |format| jobs.iter().any(|job| Format::from_name(&job.output) == Some(format));
    let numbered = args.passes.wants_history();
    console.idle_if(&[
        ("--quality", args.quality.is_some() && !writes(Format::Jpeg), "no output is a JPEG"),
        ("--layer", args.layer.is_some() && !reads(Format::Exr), "no input is an OpenEXR file"),
        ("--page", args.page.is_some() && !reads(Format::Tiff) && !reads(Format::WebP), "no input has pages"),
        ("--recursive", args.recursive && !args.inputs.iter().any(|path| path.is_dir()), "no input is a folder"),
        ("--advance-seed", args.controls.advance_seed && !numbered, "without --motion there is no sequence"),
    ]);
}

fn destination<'a>(args: &'a Args, console: &Console) -> Result<Destination<'a>> {
    let output = &args.output;
    let many = args.inputs.len() > 1 || inputs::is_many(&args.inputs[0]);
    let as_folder = output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
    let known = Format::from_name(output).is_some();
    if let Some(format) = args.format.as_deref().filter(|format| Format::from_extension(format).is_none()) {
        bail!(Usage(format!("--format {format} cannot be written: use {EXTENSIONS}")));
    }
    if as_folder || output.extension().is_none() || (many && !known) {
        if output.exists() && !output.is_dir() {
            bail!(Usage(format!("{} is not a folder, and has no extension of {EXTENSIONS}", output.display())));
        }
        return Ok(Destination::Folder(output));
    }
    if args.format.is_some() {
        console.idle("--format", "the output's extension decides");
    }
    match Pattern::parse(output) {
        _ if !known => bail!(Usage(format!("{} cannot be written: end it in {EXTENSIONS}", output.display()))),
        _ if !many => Ok(Destination::File(output)),
        Some(pattern) => Ok(Destination::Numbered(pattern)),
        None => bail!(Usage(format!(
            "{} is one file, but there are many inputs: give a folder, or a name with #### for the frame number",
            output.display()
        ))),
    }
}

impl Destination<'_> {
    fn job(&self, args: &Args, mut input: Input) -> Job {
        if input.frame.is_none() && (args.passes.wants_history() || matches!(self, Self::Numbered(_))) {
            input.problem.get_or_insert("has no frame number in its name, which a sequence needs".into());
        }
        let output = match self {
            Self::File(path) => path.to_path_buf(),
            Self::Numbered(pattern) => pattern.path(input.frame.as_ref().map_or(0, |frame| frame.1)),
            Self::Folder(folder) => {
                let path = folder.join(&input.relative);
                let named = Format::from_name(&path);
                match (&args.format, Format::of_file(&input.path).ok()) {
                    (Some(extension), _) => path.with_extension(extension),
                    (None, Some(format)) if named != Some(format) => path.with_extension(format.extension()),
                    (None, _) => path,
                }
            }
        };
        Job { input, output }
    }
}

fn guard(args: &Args, sources: &Sources, jobs: &mut [Job]) {
    let read = jobs.iter().map(|job| &job.input.path).chain(args.overlays.paths()).chain(sources.paths());
    let protected: HashSet<_> = read.chain(&args.engine.model).filter_map(|path| identity(path)).collect();
    let mut taken = HashMap::new();
    for Job { input, output } in jobs.iter_mut().filter(|job| job.input.problem.is_none()) {
        let name = output.display();
        input.problem = if let Err(error) = input.path.metadata() {
            Some(error.to_string())
        } else if identity(&resolve(output)).is_some_and(|file| protected.contains(&file)) {
            Some(format!("its output {name} is one of the inputs, which are never replaced; choose another"))
        } else if let Some(other) = taken.get(&entry(output)) {
            Some(format!("its output {name} is also that of {other}; render the two apart"))
        } else if output.exists() && !output.is_file() {
            Some(format!("its output {name} is not a regular file; choose another"))
        } else if output.symlink_metadata().is_ok() && !args.overwrite {
            Some(format!("its output {name} already exists; pass --overwrite to replace it"))
        } else {
            None
        };
        taken.entry(entry(output)).or_insert_with(|| input.path.display().to_string());
    }
}

/// What is the same for all names of an existing file, through symbolic and hard links.
#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}

/// A path with its folders' links and dots resolved, as they will be once the missing folders are made.
fn resolve(path: &Path) -> PathBuf {
    let mut folder = PathBuf::new();
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for component in absolute.parent().into_iter().flat_map(Path::components) {
        if component == Component::ParentDir {
            folder.pop();
        } else {
            folder.push(component);
        }
        folder = folder.canonicalize().unwrap_or(folder);
    }
    folder.join(absolute.file_name().unwrap_or_default())
}

/// What is the same for all spellings of one entry of a folder, whether it exists or not.
fn entry(path: &Path) -> PathBuf {
    let resolved = resolve(path);
    if cfg!(any(windows, target_os = "macos")) { resolved.to_string_lossy().to_lowercase().into() } else { resolved }
}
