//! The files of a folder or of a pattern.

use super::numbered::{FrameName, Pattern};
use crate::{Error, Result};
use std::path::{Path, PathBuf};

/// Whether a name stands for many files.
pub fn is_many(path: &Path) -> bool {
    path.is_dir() || (!path.exists() && Pattern::parse(path).is_some())
}

/// The entries of a folder that are not hidden, in order of name, with numbers by value.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |error| Error::file(error).about(folder.display());
    let readable_name = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(readable_name).map_err(unreadable)? {
        let name = entry.map_err(unreadable)?.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            paths.push(folder.join(name));
        }
    }
    paths.sort_by_cached_key(|path| (FrameName::of(path), path.clone()));
    Ok(paths)
}

/// The files that fit a pattern, by number.
pub fn matching(pattern: &Path) -> Result<Vec<(FrameName, PathBuf)>> {
    let Some(pattern) = Pattern::parse(pattern) else {
        return Err(Error::file("no such folder, and no # in it").about(pattern.display()));
    };
    let all = entries(pattern.folder())?.into_iter();
    let mut found: Vec<_> = all.filter_map(|path| Some((pattern.frame_of(&path)?, path))).collect();
    found.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(found)
}
