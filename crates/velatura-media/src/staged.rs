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
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let temporary = builder.tempfile_in(folder).map_err(cannot)?.into_temp_path();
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
        let renamed =
            if overwrite { temporary.persist(&destination) } else { temporary.persist_noclobber(&destination) };
        renamed.map_err(|failure| match failure.error.kind() {
            ErrorKind::AlreadyExists => Error::exists(&destination),
            _ => Error::new(&destination, failure.error),
        })
    }
}
