//! Tells whether what is embedded was built from today's source.

use anyhow::Result;
use sha2::{Digest, Sha256};
use std::fs;
use std::path::{Path, PathBuf};

/// The files of a folder that have one of these extensions, in order.
pub fn list(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.retain(|path| extensions.iter().any(|&wanted| path.extension().is_some_and(|found| found == wanted)));
    paths.sort();
    Ok(paths)
}

/// Of the flags, of those files and of what they include from other folders, whatever their line ends.
pub fn digest(flags: &[&str], folder: &Path, extensions: &[&str]) -> Result<String> {
    let mut hasher = Sha256::new_with_prefix(flags.join(" "));
    for path in list(folder, extensions)? {
        let source = fs::read_to_string(path)?.replace('\r', "");
        hasher.update(&source);
        for borrowed in source.lines().filter_map(|line| line.strip_prefix("#include \"../")?.strip_suffix('"')) {
            hasher.update(fs::read_to_string(folder.join("..").join(borrowed))?.replace('\r', ""));
        }
    }
    Ok(format!("{:x}\n", hasher.finalize()))
}

/// Whether the file `stamp` holds this digest.
pub fn is_stamped(stamp: &Path, digest: &str) -> bool {
    fs::read_to_string(stamp).unwrap_or_default().trim() == digest.trim()
}
