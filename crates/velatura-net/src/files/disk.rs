//! Careful reading and writing of plain files and directories.

use super::{FileError, InFile};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The file that describes a model directory or a fixture.
pub const MANIFEST: &str = "manifest.json";
const STAGING_PREFIX: &str = ".velatura-partial-";

/// Opens a regular file and gives its length. Opening a pipe could wait for ever, so it is refused first.
pub fn open(path: &Path) -> io::Result<(File, u64)> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("is not a regular file"));
    }
    Ok((File::open(path)?, metadata.len()))
}

/// Reads exactly `len` bytes at `offset`. The caller has bounded `len`.
pub fn read_at(file: &mut (impl Read + Seek), offset: u64, len: usize) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = vec![0; len];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// A manifest's path, with either kind of slash, as a path that stays below the place it is joined to.
pub fn relative(name: &str) -> Result<PathBuf, String> {
    let parts = || name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    if name.starts_with(['/', '\\']) || parts().any(|part| part == ".." || part.contains(':')) {
        return Err(format!("the path {} leaves the directory; paths must be relative, without `..`", quoted(name)));
    }
    if parts().next().is_none() || name.contains(char::is_control) {
        return Err(format!("{} is not a file's name", quoted(name)));
    }
    Ok(parts().collect())
}

/// The length of `path`, which must be a regular file that no link takes out of `root`.
pub fn len_inside(root: &Path, path: &Path) -> io::Result<u64> {
    if !path.canonicalize()?.starts_with(root.canonicalize()?) {
        return Err(io::Error::other("is a link that leaves the directory; put the file itself there"));
    }
    Ok(open(path)?.1)
}

/// The directory that holds `file`.
pub fn parent(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Text from a file, made safe and short for a message.
pub fn quoted(text: &str) -> String {
    let short: String = text.chars().take(100).collect();
    format!("{short:?}{}", if short.len() < text.len() { "..." } else { "" })
}

/// A directory being written. Nothing shows in it until [`Self::finish`], and dropping it leaves no trace.
pub struct NewDirectory {
    path: PathBuf,
    staging: TempDir,
    created: bool,
}

impl NewDirectory {
    /// Starts on `path`, which must be absent or empty.
    pub fn create(path: &Path) -> Result<Self, FileError> {
        let created = !path.exists();
        fs::create_dir_all(path).in_file(path)?;
        let is_leftover = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX);
        if !fs::read_dir(path).in_file(path)?.flatten().all(|entry| is_leftover(&entry)) {
            return Err(FileError::new(path, "is not empty; name a new directory, or remove this one first"));
        }
        let staging = TempDir::with_prefix_in(STAGING_PREFIX, path).in_file(path)?;
        Ok(Self { path: path.into(), staging, created })
    }

    /// Writes the file `name`.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), FileError> {
        let file = self.staging.path().join(name);
        fs::create_dir_all(parent(&file)).and_then(|()| fs::write(&file, bytes)).in_file(&self.path.join(name))
    }

    /// Moves the files into place, and the manifest last.
    pub fn finish(self, manifest: &serde_json::Value) -> Result<(), FileError> {
        let entries = fs::read_dir(self.staging.path()).in_file(&self.path)?;
        let names: Vec<_> =
            entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<_>>().in_file(&self.path)?;
        self.write(MANIFEST, format!("{manifest:#}\n").as_bytes())?;
        let place = |name| fs::rename(self.staging.path().join(&name), self.path.join(&name));
        names.into_iter().chain([MANIFEST.into()]).try_for_each(place).in_file(&self.path)
    }
}

impl Drop for NewDirectory {
    fn drop(&mut self) {
        // Tidying is best effort. Removing the directory fails, as it should, once `finish` has filled it.
        let _ = fs::remove_dir_all(self.staging.path());
        if self.created {
            let _ = fs::remove_dir(&self.path);
        }
    }
}
