//! From what was typed to a list of files.

use super::Args;
use super::numbered::{self, Pattern, Sequence};
use super::report::Console;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use velatura_media::image::Format;
use velatura_media::video::has_video_name;

/// How many skipped names a note spells out.
const NAMED: usize = 5;

pub struct Input {
    pub path: PathBuf,
    /// Its place under an output folder.
    pub relative: PathBuf,
    /// Its sequence and its number there, if its name has one.
    pub frame: Option<(Sequence, u64)>,
    /// Why it cannot be rendered, if that is plain already.
    pub problem: Option<String>,
}

impl Input {
    fn new(path: PathBuf, relative: &Path) -> Self {
        let relative = relative.join(path.file_name().unwrap_or_default());
        Self { frame: numbered::frame_of(&path), path, relative, problem: None }
    }

    fn failed(path: &Path, problem: String) -> Self {
        Self { problem: Some(problem), ..Self::new(path.to_owned(), "".as_ref()) }
    }
}

/// Whether an argument stands for many files.
pub fn is_many(path: &Path) -> bool {
    path.is_dir() || (!path.exists() && Pattern::parse(path).is_some())
}

/// The files of every argument. Those of a folder or a pattern are in order of name, with numbers by value.
pub fn expand(args: &Args, console: &Console) -> Vec<Input> {
    let mut all = Vec::new();
    for path in &args.inputs {
        if !is_many(path) {
            all.push(Input::new(path.clone(), "".as_ref()));
            continue;
        }
        let mut skipped = Vec::new();
        match if path.is_dir() { folder(args, path, "".as_ref(), &mut skipped) } else { matching(path) } {
            Ok(found) if found.is_empty() => all.push(Input::failed(path, "has nothing to render".into())),
            Ok(found) => all.extend(found),
            Err(error) => all.push(Input::failed(path, error.root_cause().to_string())),
        }
        if !skipped.is_empty() {
            let more = if skipped.len() > NAMED { format!(" and {} more", skipped.len() - NAMED) } else { "".into() };
            skipped.truncate(NAMED);
            console.note(&format!("{}: skipped {}{more}", path.display(), skipped.join(", ")));
        }
    }
    all
}

/// The entries of a folder that are not hidden, in order.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = std::fs::read_dir(if folder.as_os_str().is_empty() { ".".as_ref() } else { folder });
    let names = listing.and_then(|listing| listing.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>, _>>());
    let names = names.with_context(|| folder.display().to_string())?.into_iter();
    let mut paths: Vec<_> =
        names.filter(|name| !name.as_encoded_bytes().starts_with(b".")).map(|n| folder.join(n)).collect();
    paths.sort_by_cached_key(|path| (numbered::frame_of(path), path.clone()));
    Ok(paths)
}

/// The files that fit a pattern, by number.
pub fn matching(path: &Path) -> Result<Vec<Input>> {
    let pattern =
        Pattern::parse(path).with_context(|| format!("{}: no such folder, and no # in it", path.display()))?;
    let sequence = numbered::frame_of(&pattern.path(0)).map(|(sequence, _)| sequence);
    let numbered = |path: PathBuf| {
        let frame = Some((sequence.clone()?, pattern.number_in(&path)?));
        Some(Input { frame, ..Input::new(path, "".as_ref()) })
    };
    let mut found: Vec<Input> = entries(pattern.folder())?.into_iter().filter_map(numbered).collect();
    found.sort_by(|a, b| a.frame.cmp(&b.frame));
    Ok(found)
}

fn folder(args: &Args, path: &Path, relative: &Path, skipped: &mut Vec<String>) -> Result<Vec<Input>> {
    let mut found = Vec::new();
    for entry in entries(path)? {
        let place = relative.join(entry.file_name().unwrap_or_default());
        if !entry.is_dir() {
            if Format::from_name(&entry).is_some()
                || has_video_name(&entry)
                || (entry.is_file() && Format::of_file(&entry).is_ok())
            {
                found.push(Input::new(entry, relative));
            } else {
                skipped.push(place.display().to_string());
            }
        } else if entry.canonicalize().ok() == args.output.canonicalize().ok() {
            // Earlier results are not sources.
        } else if args.recursive && !entry.is_symlink() {
            let inside = folder(args, &entry, &place, skipped);
            found.extend(inside.unwrap_or_else(|error| vec![Input::failed(&entry, error.root_cause().to_string())]));
        } else {
            let why = if args.recursive { "a link" } else { "--recursive takes it" };
            skipped.push(format!("the folder {} ({why})", place.display()));
        }
    }
    Ok(found)
}
