//! Refuses, before any work, an output that would destroy something.

use crate::error::refuse;
use crate::{Error, ErrorKind, Result};
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

/// The files that a job reads, under all their names.
pub struct Protected(HashSet<Identity>);

impl Protected {
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(inputs.into_iter().filter_map(identity).collect())
    }

    /// Refuses an output that is one of them, or that is there and is no file.
    pub fn check(&self, output: &Path) -> Result<()> {
        let name = output.display();
        if identity(&resolve(output)).is_some_and(|file| self.0.contains(&file)) {
            refuse!("its output {name} is one of the inputs, which are never replaced; choose another");
        }
        if output.exists() && !output.is_file() {
            refuse!("its output {name} is not a regular file; choose another");
        }
        Ok(())
    }
}

/// Refuses an output that is there, if only as a broken link.
pub fn check_absent(output: &Path) -> Result<()> {
    if output.symlink_metadata().is_err() {
        return Ok(());
    }
    let message = format!("its output {} already exists; pass `overwrite` to replace it", output.display());
    Err(Error::new(ErrorKind::Exists, message))
}

/// What is the same for all names of an existing file, through symbolic and hard links.
#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(windows)]
type Identity = (u64, u64, u64);

#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

/// Windows has no name for standard input, so Unix's stands for it. Some network drives give every file the same index,
/// so the size is part of this.
#[cfg(windows)]
fn identity(path: &Path) -> Option<Identity> {
    use winapi_util::{Handle, HandleRef, file};
    let found = if path == Path::new("/dev/stdin") {
        file::information(HandleRef::stdin())
    } else {
        Handle::from_path_any(path).and_then(file::information)
    };
    found.ok().map(|file| (file.volume_serial_number(), file.file_index(), file.file_size()))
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
pub fn entry(path: &Path) -> PathBuf {
    let resolved = resolve(path);
    if cfg!(any(windows, target_os = "macos")) { resolved.to_string_lossy().to_lowercase().into() } else { resolved }
}
