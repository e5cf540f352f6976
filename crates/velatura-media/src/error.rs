//! What can go wrong with a file.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A file that could not be read or written, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// The cause and, where there is one, the cure. It names no flag or parameter of any front.
    pub cause: String,
    /// What a caller can do about it.
    pub kind: ErrorKind,
}

/// The failures that a caller treats apart: by trying again, or by naming its own setting that is the cure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// ffmpeg was killed, or ended without a word. The same job may well succeed if it is run again.
    Died,
    /// The caller asked to stop.
    Interrupted,
    /// Whatever read the pipe, such as a player, has quit.
    Closed,
    /// A program that the file needs is not installed, or is too old.
    MissingProgram,
    /// The output exists. The cure is to allow overwriting.
    Exists,
    /// Frames of this same job are there. The cure is to resume it, or to overwrite without resuming.
    Unfinished,
    /// Frames of a job with another source or other settings are there. The cure is to overwrite without resuming.
    UnfinishedOther,
    /// The file holds several pictures. The cure is to choose a page.
    SeveralPages,
    /// The cure is another codec or encoder.
    Codec,
    /// Anything else, such as bad input or a full disk. Trying again as it is will not help.
    Other,
}

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error about `path`, of the kind [`ErrorKind::Other`].
    pub fn new(path: impl AsRef<Path>, cause: impl Display) -> Self {
        ErrorKind::Other.because(cause).at(path.as_ref())
    }

    pub(crate) fn exists(path: &Path) -> Self {
        ErrorKind::Exists.because("already exists; allow overwriting to replace it").at(path)
    }
}

impl ErrorKind {
    pub(crate) fn because(self, cause: impl Display) -> Failure {
        Failure { kind: self, cause: cause.to_string() }
    }
}

/// An [`Error`] before the file's name is attached.
#[derive(Debug)]
pub(crate) struct Failure {
    pub kind: ErrorKind,
    pub cause: String,
}

impl Failure {
    pub fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), cause: self.cause, kind: self.kind }
    }
}

impl<E: Display> From<E> for Failure {
    fn from(cause: E) -> Self {
        ErrorKind::Other.because(cause)
    }
}

/// Attaches a file's name to another error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Failure>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| cause.into().at(path))
    }
}

/// Why bytes could not be decoded or encoded, before the file's name is attached.
#[derive(Debug)]
pub(crate) enum Fault {
    /// A codec's own complaint.
    Codec(String),
    /// A whole message of ours.
    Refused(Failure),
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Codec(error.to_string().trim().to_owned())
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Codec(cause) => cause.into(),
            Fault::Refused(failure) => failure,
        }
    }
}

/// Returns a [`Fault::Refused`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::error::Fault::Refused(format!($($message)*).into())) };
}
pub(crate) use refuse;
