//! Gives every input its output, and refuses before any work those that would destroy something.

use super::context::Context;
use super::inputs::{self, Input};
use super::passes::PassFiles;
use crate::error::refuse;
use crate::names::guard::{Protected, check_absent, entry};
use crate::names::listing::matching;
use crate::names::numbered::{Pattern, SequenceName};
use crate::{Error, Result};
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use velatura_media::image::{Format, can_be_video, is_animated_png};
use velatura_media::video::{Container, Parts, STANDARD, has_video_name};

const EXTENSIONS: &str = "png, jpg, webp, tif or exr, or for video mp4, mov, mkv, webm or y4m";

pub struct PlannedFile {
    pub input: Input,
    pub output: PathBuf,
    pub is_video: bool,
    /// Whether the run that this one resumes has written the output.
    pub is_finished: bool,
}

impl PlannedFile {
    /// Fails if the plan has found a reason not to render it.
    pub fn check(&self) -> Result<()> {
        match &self.input.problem {
            Some(problem) => Err(problem.clone()),
            None => Ok(()),
        }
    }

    /// Whether there is work to do on it.
    pub fn is_due(&self) -> bool {
        self.input.problem.is_none() && !self.is_finished
    }

    /// The sequence that it is a frame of.
    pub fn sequence(&self) -> Option<&SequenceName> {
        self.input.frame.as_ref().map(|frame| &frame.sequence)
    }

    /// The container that an encoder writes for it. Y4M needs no encoder.
    pub fn encoded_container(&self) -> Option<Container> {
        Container::from_name(&self.output).filter(|&container| container != Container::Y4m)
    }

    /// Keeps the first problem that is found.
    fn reject(&mut self, problem: Error) {
        self.input.problem.get_or_insert(problem);
    }
}

enum Destination<'a> {
    File(&'a Path),
    Numbered(Pattern),
    Folder(&'a Path),
    /// One video of all the inputs.
    Assembled(&'a Path),
}

pub fn plan(context: &Context, passes: &PassFiles) -> Result<Vec<PlannedFile>> {
    let destination = destination(context)?;
    let mut inputs = inputs::expand(context);
    let mut seen = HashSet::new();
    inputs.retain(|input| seen.insert(entry(&input.path)));
    if context.settings.wants_history() {
        inputs.sort_by(|a, b| a.frame.cmp(&b.frame));
    }
    let mut files: Vec<_> = inputs.into_iter().map(|input| destination.file(context, input)).collect();
    if matches!(destination, Destination::Folder(_)) {
        part_namesakes(&mut files);
    }
    if let Destination::Assembled(output) = destination {
        check_assembly(context, output, &files)?;
    } else {
        context.idle_if_set(&["fps"], "no video is made of pictures");
    }
    guard(context, passes, &mut files, matches!(destination, Destination::Assembled(_)));
    warn_of_idle_settings(context, &files);
    Ok(files)
}

/// Refuses inputs that are not the frames of one video.
fn check_assembly(context: &Context, output: &Path, files: &[PlannedFile]) -> Result<()> {
    let name = output.display();
    if files.iter().any(|file| file.is_video) {
        let cure = "give a folder, or a name with #### for the frame number";
        return Err(Error::usage(format!(
            "{name} is one file, but there are many inputs, and videos among them: {cure}"
        )));
    }
    if context.settings.wants_history() && files.iter().any(|file| file.sequence() != files[0].sequence()) {
        let cure = "choose one by a name such as shot_####.png, or take all as they come with `motion=none`";
        return Err(Error::usage(format!(
            "{name} is one video, but the pictures are not one numbered sequence: {cure}"
        )));
    }
    Ok(())
}

fn warn_of_idle_settings(context: &Context, files: &[PlannedFile]) {
    let (request, settings) = (context.request, context.settings);
    let mut pictures = files.iter().filter(|file| !file.is_video);
    let reads = |formats: &[Format]| {
        pictures.clone().any(|file| Format::of_file(&file.input.path).is_ok_and(|found| formats.contains(&found)))
    };
    let encodes_video = files.iter().any(|file| file.encoded_container().is_some());
    if !encodes_video {
        context.idle_if_set(&["codec", "encoder", "encoder_args"], "no video is encoded");
    }
    if !files.iter().any(|file| file.is_video) {
        context.idle_if_set(&["from", "to", "matrix", "curve"], "no input is a video");
        if !request.assembles() {
            context.idle_if_set(&["lossless"], "no input is a video");
        }
        if !(request.resume && settings.wants_history()) {
            context.idle_if_set(&["warm_up"], "no input is a video");
        }
        if !settings.wants_history() {
            context.idle_if_set(&["advance_seed"], "without `motion` there is no sequence");
        }
    }
    if !encodes_video && !files.iter().any(|file| Format::from_name(&file.output) == Some(Format::Jpeg)) {
        context.idle_if_set(&["quality"], "no output is a JPEG or an encoded video");
    }
    let is_for_a_screen = |file: &PlannedFile| {
        Format::from_name(&file.output).is_some_and(Format::is_for_a_screen)
            || (!file.is_video && settings.compare.is_some())
    };
    if !request.assembles() && !files.iter().any(is_for_a_screen) {
        context.idle_if_set(&["view"], "no output is a PNG, a JPEG, a WebP or a video of pictures");
    }
    if settings.layer.is_some() && !reads(&[Format::Exr]) {
        context.idle("layer", "no input is an OpenEXR file");
    }
    if settings.page.is_some() && !reads(&[Format::Tiff, Format::WebP, Format::JpegXl, Format::Heif, Format::Avif]) {
        context.idle("page", "no input has pages");
    }
    if pictures.next().is_none() {
        context.idle_if_set(&["encoding"], "for video, use `curve`");
        context.idle_if_set(&["alpha"], "a video's alpha is carried as it is");
    }
    if request.recursive && !request.inputs.iter().any(|path| path.is_dir()) {
        context.idle("recursive", "no input is a folder");
    }
}

fn destination<'a>(context: &Context<'a>) -> Result<Destination<'a>> {
    let output = &context.request.output;
    if let Some(format) = &context.settings.format
        && Format::from_extension(format).is_none()
        && Container::from_extension(format).is_none()
    {
        return Err(Error::usage(format!("`format={format}` cannot be written: use {EXTENSIONS}")));
    }
    let name = output.display();
    let has_many_inputs = context.request.has_many_inputs();
    let has_known_extension = Format::from_name(output).is_some() || Container::from_name(output).is_some();
    let is_folder = output.is_dir()
        || output.to_string_lossy().ends_with(std::path::is_separator)
        || output.extension().is_none()
        || (has_many_inputs && !has_known_extension);
    if is_folder && output != Path::new(STANDARD) {
        if output.exists() && !output.is_dir() {
            return Err(Error::usage(format!("{name} is not a folder, and has no extension of {EXTENSIONS}")));
        }
        return Ok(Destination::Folder(output));
    }
    context.idle_if_set(&["format"], "the output's extension decides");
    if !has_known_extension {
        return Err(Error::usage(format!("{name} cannot be written: end it in {EXTENSIONS}")));
    }
    if !has_many_inputs {
        return Ok(Destination::File(output));
    }
    if context.request.assembles() {
        return Ok(Destination::Assembled(output));
    }
    let cure = "give a folder, or a name with #### for the frame number";
    match Pattern::parse(output) {
        Some(pattern) => Ok(Destination::Numbered(pattern)),
        None => Err(Error::usage(format!("{name} is one file, but there are many inputs: {cure}"))),
    }
}

impl Destination<'_> {
    /// The names of the frames, if a lone input turns out to be a video.
    fn frames_pattern(&self) -> Option<Pattern> {
        match self {
            Self::File(path) if Format::from_name(path).is_some() => Pattern::parse(path),
            _ => None,
        }
    }

    fn file(&self, context: &Context, input: Input) -> PlannedFile {
        let format = context.settings.format.as_deref();
        let content = if input.path.is_file() { Format::of_file(&input.path).ok() } else { None };
        let wants_video = match self {
            Self::File(path) => Container::from_name(path).is_some(),
            Self::Assembled(_) => false,
            _ => format.and_then(Container::from_extension).is_some(),
        };
        let is_video = match content {
            // An animated PNG or a still GIF is a video if one is asked for. The former is also if its frames are.
            Some(_) if wants_video => can_be_video(&input.path),
            Some(_) => self.frames_pattern().is_some() && is_animated_png(&input.path),
            None => wants_video || has_video_name(&input.path),
        };
        let output = match self {
            Self::File(path) | Self::Assembled(path) => path.to_path_buf(),
            Self::Numbered(pattern) => pattern.path(input.frame.as_ref().map_or(0, |frame| frame.number)),
            Self::Folder(folder) => {
                // In a mixed folder, `format` is for the files of its own kind.
                let format = format.filter(|_| is_video == wants_video);
                with_extension(folder.join(&input.relative), format, content, is_video)
            }
        };
        let mut file = PlannedFile { input, output, is_video, is_finished: false };

        let needs_number = matches!(self, Self::Numbered(_)) || (context.settings.wants_history() && !is_video);
        if needs_number && file.input.frame.is_none() {
            file.reject(Error::file("has no frame number in its name, which a sequence needs"));
        }
        match (is_video, Container::from_name(&file.output)) {
            // Named by itself, a video may become one picture, or numbered ones.
            (true, None) if !matches!(self, Self::File(_)) => {
                file.reject(Error::file("is a video, so its output must end in mp4, mov, mkv, webm or y4m"))
            }
            (false, Some(_)) if !matches!(self, Self::Assembled(_)) => {
                file.reject(Error::file("is a still image, so its output must end in png, jpg, webp, tif or exr"));
            }
            _ => {}
        }
        file
    }
}

/// An input's name with the extension that was asked for, or else with one that fits its `content` and can be written.
fn with_extension(path: PathBuf, asked: Option<&str>, content: Option<Format>, is_video: bool) -> PathBuf {
    match (asked, content) {
        (Some(extension), _) => path.with_extension(extension),
        (None, Some(format)) if Format::from_name(&path) != Some(format) => path.with_extension(format.extension()),
        (None, None) if is_video && Container::from_name(&path).is_none() => path.with_extension("mkv"),
        (None, _) => path,
    }
}

/// A picture in a format that is only read keeps its extension, as in `a.heic.png`, where another has the plain name.
fn part_namesakes(files: &mut [PlannedFile]) {
    let mut uses: HashMap<PathBuf, usize> = HashMap::new();
    for file in files.iter() {
        *uses.entry(file.output.clone()).or_default() += 1;
    }
    for file in files.iter_mut().filter(|file| !file.is_video && Format::from_name(&file.input.path).is_none()) {
        if let (2.., Some(name), Some(extension)) =
            (uses[&file.output], file.input.path.file_name(), file.output.extension())
        {
            let name = [name, extension].join(OsStr::new("."));
            file.output.set_file_name(name);
        }
    }
}

fn guard(context: &Context, passes: &PassFiles, files: &mut [PlannedFile], share_one_output: bool) {
    let settings = context.settings;
    let inputs = files.iter().map(|file| file.input.path.as_path());
    let read = inputs.chain(settings.overlay_paths()).chain(passes.paths()).chain(settings.model.as_deref());
    // Standard input may be a file too.
    let protected =
        Protected::new(read.map(|path| if path == Path::new(STANDARD) { Path::new("/dev/stdin") } else { path }));
    let mut taken = HashMap::new();
    for file in files.iter_mut().filter(|file| file.input.problem.is_none()) {
        let output = entry(&file.output);
        let rival = taken.get(&output).filter(|_| !share_one_output);
        if let Err(problem) = guard_file(context, &protected, rival, file) {
            file.reject(problem);
        }
        taken.entry(output).or_insert_with(|| file.input.path.clone());
    }
}

/// `rival` is an earlier input with the same output.
fn guard_file(context: &Context, protected: &Protected, rival: Option<&PathBuf>, file: &mut PlannedFile) -> Result<()> {
    if file.input.path != Path::new(STANDARD) {
        file.input.path.metadata().map_err(Error::file)?;
    }
    if file.output == Path::new(STANDARD) {
        if std::io::stdout().is_terminal() {
            refuse!("standard output is a terminal; pipe the Y4M somewhere");
        }
        return Ok(());
    }
    protected.check(&file.output)?;
    if file.is_video && Format::from_name(&file.output).is_some() {
        // A name that is no pattern, or a folder that is yet to be made, has no frames to replace.
        for (_, frame) in matching(&file.output).unwrap_or_default() {
            protected.check(&frame)?;
        }
    }
    if let Some(rival) = rival {
        refuse!("its output {} is also that of {}; render the two apart", file.output.display(), rival.display());
    }
    if context.overwrite {
        return Ok(());
    }
    // Beside an unfinished render, the output is an older one that was to be replaced.
    if context.request.resume && file.output.is_file() && Parts::earlier_job(&file.output).is_none() {
        file.is_finished = true;
        return Ok(());
    }
    check_absent(&file.output)
}
