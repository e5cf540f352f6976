//! What can go wrong with a file.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A file that could not be read or written, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// The cause and, where there is one, the cure.
    pub cause: String,
}

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error about `path`.
    pub fn new(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self { path: path.as_ref().to_owned(), cause: cause.to_string() }
    }
}

/// Attaches a file's name to another error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::new(path, cause))
    }
}

/// Why bytes could not be decoded or encoded, before the file's name is attached.
#[derive(Debug)]
pub(crate) enum Fault {
    /// A codec's own complaint.
    Codec(String),
    /// A whole message of ours.
    Refused(String),
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Codec(error.to_string().trim().to_owned())
    }
}

/// Returns a [`Fault::Refused`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::error::Fault::Refused(format!($($message)*))) };
}
pub(crate) use refuse;
