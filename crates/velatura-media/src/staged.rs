//! Outputs that appear whole or not at all.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{At, Error, Result};

/// A file written under a temporary name beside its destination. Dropping it removes it.
#[derive(Debug)]
pub struct Staged {
    temporary: TempPath,
    destination: PathBuf,
    overwrite: bool,
}

impl Staged {
    /// Makes an empty temporary file with the destination's extension, and any folders that lead to it.
    pub fn new(destination: &Path, overwrite: bool) -> Result<Self> {
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let cannot = |error: std::io::Error| {
            Error::new(destination, format!("cannot write in {}: {}", folder.display(), error.kind()))
        };
        std::fs::create_dir_all(folder).map_err(cannot)?;
        let suffix = format!(".{}", destination.extension().unwrap_or("tmp".as_ref()).to_string_lossy());
        let mut builder = tempfile::Builder::new();
        builder.prefix(".velatura-").suffix(&suffix);
        // An ordinary file: tempfile's own are private on Unix, and marked as temporary on Windows.
        let temporary =
            builder.make_in(folder, |path| std::fs::File::create_new(path)).map_err(cannot)?.into_temp_path();
        Ok(Self { temporary, destination: destination.to_owned(), overwrite })
    }

    /// Where to write.
    pub fn path(&self) -> &Path {
        &self.temporary
    }

    /// Writes the whole file and gives it its name.
    pub fn write(self, bytes: &[u8]) -> Result<()> {
        std::fs::File::create(self.path()).and_then(|mut file| file.write_all(bytes)).at(&self.destination)?;
        self.commit()
    }

    /// Gives the finished file its name. A file that it replaces passes on its permissions.
    pub fn commit(self) -> Result<()> {
        let Self { temporary, destination, overwrite } = self;
        std::fs::OpenOptions::new().write(true).open(&temporary).and_then(|file| file.sync_data()).at(&destination)?;
        if let Ok(old) = destination.metadata() {
            // Some file systems have no permissions to set.
            let _ = std::fs::set_permissions(&temporary, old.permissions());
        }
        let renamed = if overwrite { replace(temporary, &destination) } else { place(temporary, &destination) };
        renamed.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => Error::exists(&destination),
            _ if cfg!(windows) && destination.is_file() => Error::new(
                &destination,
                format!("cannot be replaced: {error}. If it is open in another program, close it there and try again"),
            ),
            _ => Error::new(&destination, error),
        })
    }
}

/// On Windows the standard library's rename, unlike tempfile's, takes long paths and replaces a file that is being read.
fn replace(mut temporary: TempPath, destination: &Path) -> std::io::Result<()> {
    std::fs::rename(&temporary, destination)?;
    temporary.disable_cleanup(true);
    Ok(())
}

/// Fails if the destination exists.
fn place(mut temporary: TempPath, destination: &Path) -> std::io::Result<()> {
    let mut destination = destination.to_owned();
    // tempfile hands paths to Windows as they are, and only their canonical form may pass 260 characters.
    if cfg!(windows)
        && let Ok(canonical) = temporary.canonicalize()
    {
        destination = canonical.with_file_name(destination.file_name().unwrap_or_default());
        let renamed = TempPath::try_from_path(canonical)?;
        temporary.disable_cleanup(true);
        temporary = renamed;
    }
    temporary.persist_noclobber(destination).map_err(|failure| failure.error)
}
