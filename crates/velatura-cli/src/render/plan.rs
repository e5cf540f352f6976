//! Gives every input its output, and refuses before any work those that would destroy something.

use super::Args;
use super::inputs::{self, Input};
use super::numbered::Pattern;
use super::passes::Sources;
use super::report::Console;
use crate::options::Usage;
use anyhow::{Result, bail};
use std::collections::{HashMap, HashSet};
use std::io::IsTerminal;
use std::path::{Component, Path, PathBuf};
use velatura_media::image::{Format, is_animated_png};
use velatura_media::video::{Container, STANDARD, has_video_name};

const EXTENSIONS: &str = "png, jpg, webp, tif or exr, or for video mp4, mov, mkv, webm or y4m";

pub struct Job {
    pub input: Input,
    pub output: PathBuf,
    pub is_video: bool,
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
    let reads = |format| {
        jobs.iter().any(|job| !job.is_video && Format::of_file(&job.input.path).is_ok_and(|found| found == format))
    };
    let writes = |format| jobs.iter().any(|job| Format::from_name(&job.output) == Some(format));
    let (any_video, any_picture) = (jobs.iter().any(|job| job.is_video), jobs.iter().any(|job| !job.is_video));
    let numbered = args.passes.wants_history() || any_video;
    let encodes = jobs.iter().any(|job| Container::from_name(&job.output).is_some_and(|kind| kind != Container::Y4m));
    let [for_encoders, for_video] = args.video.given();
    for_encoders.iter().filter(|_| !encodes).for_each(|flag| console.idle(flag, "no video is encoded"));
    for_video.iter().filter(|_| !any_video).for_each(|flag| console.idle(flag, "no input is a video"));
    console.idle_if(&[
        ("--quality", args.quality.is_some() && !writes(Format::Jpeg), "no output is a JPEG"),
        ("--layer", args.layer.is_some() && !reads(Format::Exr), "no input is an OpenEXR file"),
        ("--page", args.page.is_some() && !reads(Format::Tiff) && !reads(Format::WebP), "no input has pages"),
        ("--encoding", args.controls.encoding.is_some() && !any_picture, "for video, use --curve"),
        ("--alpha", args.controls.alpha.is_some() && !any_picture, "a video's alpha is carried as it is"),
        ("--recursive", args.recursive && !args.inputs.iter().any(|path| path.is_dir()), "no input is a folder"),
        ("--advance-seed", args.controls.advance_seed && !numbered, "without --motion there is no sequence"),
    ]);
}

fn destination<'a>(args: &'a Args, console: &Console) -> Result<Destination<'a>> {
    let output = &args.output;
    let many = args.inputs.len() > 1 || inputs::is_many(&args.inputs[0]);
    let as_folder = output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
    let known = Format::from_name(output).is_some() || Container::from_name(output).is_some();
    let is_known =
        |extension| Format::from_extension(extension).is_some() || Container::from_extension(extension).is_some();
    if let Some(format) = args.format.as_deref().filter(|format| !is_known(format)) {
        bail!(Usage(format!("--format {format} cannot be written: use {EXTENSIONS}")));
    }
    if output != Path::new(STANDARD) && (as_folder || output.extension().is_none() || (many && !known)) {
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
        let content = input.path.is_file().then(|| Format::of_file(&input.path).ok()).flatten();
        let wants_video = match self {
            Self::File(path) => Container::from_name(path).is_some(),
            _ => args.format.as_deref().and_then(Container::from_extension).is_some(),
        };
        // An animated PNG is a video if one is asked for.
        let is_video =
            content.map_or(wants_video || has_video_name(&input.path), |_| wants_video && is_animated_png(&input.path));
        if input.frame.is_none() && ((args.passes.wants_history() && !is_video) || matches!(self, Self::Numbered(_))) {
            input.problem.get_or_insert("has no frame number in its name, which a sequence needs".into());
        }
        let output = match self {
            Self::File(path) => path.to_path_buf(),
            Self::Numbered(pattern) => pattern.path(input.frame.as_ref().map_or(0, |frame| frame.1)),
            Self::Folder(folder) => {
                let path = folder.join(&input.relative);
                let named = Format::from_name(&path);
                // In a mixed folder, --format is for the files of its own kind.
                match (args.format.as_ref().filter(|_| is_video == wants_video), content) {
                    (None, None) if is_video && Container::from_name(&path).is_none() => path.with_extension("mkv"),
                    (Some(extension), _) => path.with_extension(extension),
                    (None, Some(format)) if named != Some(format) => path.with_extension(format.extension()),
                    (None, _) => path,
                }
            }
        };
        if is_video && Container::from_name(&output).is_none() {
            input.problem.get_or_insert("is a video, so its output must end in mp4, mov, mkv, webm or y4m".into());
        } else if !is_video && Container::from_name(&output).is_some() {
            input
                .problem
                .get_or_insert("is a still image, so its output must end in png, jpg, webp, tif or exr".into());
        }
        Job { input, output, is_video }
    }
}

fn guard(args: &Args, sources: &Sources, jobs: &mut [Job]) {
    let read = jobs.iter().map(|job| &job.input.path).chain(args.overlays.paths()).chain(sources.paths());
    // Standard input may be a file too.
    let read = read
        .chain(&args.engine.model)
        .map(|path| if path == Path::new(STANDARD) { Path::new("/dev/stdin") } else { path });
    let protected: HashSet<_> = read.filter_map(identity).collect();
    let mut taken = HashMap::new();
    for Job { input, output, .. } in jobs.iter_mut().filter(|job| job.input.problem.is_none()) {
        let name = output.display();
        input.problem = if let Some(error) = input.path.metadata().err().filter(|_| input.path != Path::new(STANDARD)) {
            Some(error.to_string())
        } else if output == Path::new(STANDARD) {
            std::io::stdout().is_terminal().then(|| "standard output is a terminal; pipe the Y4M somewhere".to_owned())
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
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
pub fn identity(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}

/// A path with its folders' links and dots resolved, as they will be once the missing folders are made.
pub fn resolve(path: &Path) -> PathBuf {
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
