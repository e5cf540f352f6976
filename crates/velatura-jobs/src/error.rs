//! What can go wrong with a job, or with one of its files.

use serde::{Deserialize, Serialize};
use std::fmt::Display;

/// A failure. Its text names the cause and, where there is one, the cure.
#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// What a caller can do about it.
    pub kind: ErrorKind,
    /// The cause and the cure. Settings are named as [`respell`](crate::respell) describes.
    pub message: String,
    /// With [`ErrorKind::TooLarge`], a working scale that would fit, if one would.
    pub scale: Option<f32>,
}

/// The failures that a caller treats apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings, or the names of the files, make no sense. Nothing was begun.
    Usage,
    /// The model could not be loaded.
    Model,
    /// The back end, device, precision or kind of noise is not there.
    Unavailable,
    /// The device failed.
    Device,
    /// The frame is past a size limit, or needs more memory than there is.
    TooLarge,
    /// The output, or an unfinished render of it, is there already.
    Exists,
    /// A program that the file needs is not installed.
    MissingProgram,
    /// ffmpeg was killed. Another attempt may well succeed.
    Died,
    /// The observer asked for a stop.
    Interrupted,
    /// Whatever read standard output, such as a player, has quit.
    Closed,
    /// Anything else about one file, such as damage or a full disk.
    File,
}

/// The result of a job, or of a part of one.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error of this kind.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), scale: None }
    }

    /// An error of the kind [`ErrorKind::Usage`].
    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// An error of the kind [`ErrorKind::File`].
    pub fn file(message: impl Display) -> Self {
        Self::new(ErrorKind::File, message)
    }

    /// Whether it would be the same for every file, so that going on is pointless.
    pub fn is_fatal(&self) -> bool {
        matches!(self.kind, ErrorKind::Model | ErrorKind::Unavailable)
    }

    /// The same error, with the name of what it is about in front.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}

#[cfg(feature = "files")]
impl Error {
    pub(crate) fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    /// As `about`, unless it begins with that file's name already.
    pub(crate) fn about_file(self, path: &std::path::Path) -> Self {
        if self.message.starts_with(&format!("{}: ", path.display())) { self } else { self.about(path.display()) }
    }

    /// The same error, with more to say at its end.
    pub(crate) fn followed_by(self, more: impl Display) -> Self {
        Self { message: format!("{}{more}", self.message), ..self }
    }
}

impl From<velatura::Error> for Error {
    fn from(error: velatura::Error) -> Self {
        let kind = match error {
            velatura::Error::TooLarge { scale: Some(scale), .. } => {
                return Self {
                    scale: Some(scale),
                    ..Self::new(ErrorKind::TooLarge, format!("{error} (`scale={scale}`)"))
                };
            }
            velatura::Error::TooLarge { .. } => ErrorKind::TooLarge,
            velatura::Error::Model(_) => ErrorKind::Model,
            velatura::Error::Unavailable(_) => ErrorKind::Unavailable,
            velatura::Error::Device(_) => ErrorKind::Device,
            _ => ErrorKind::File,
        };
        Self::new(kind, error)
    }
}

impl From<velatura::ModelError> for Error {
    fn from(error: velatura::ModelError) -> Self {
        Self::new(ErrorKind::Model, error)
    }
}

impl From<velatura::InputError> for Error {
    fn from(error: velatura::InputError) -> Self {
        Self::file(error)
    }
}

/// The media crate gives its cures in plain words, and here they get the settings that they stand for.
#[cfg(feature = "files")]
impl From<velatura_media::Error> for Error {
    fn from(error: velatura_media::Error) -> Self {
        use velatura_media::ErrorKind as Media;
        let (kind, settings) = match error.kind {
            Media::Died => (ErrorKind::Died, ""),
            Media::Interrupted => (ErrorKind::Interrupted, ""),
            Media::Closed => (ErrorKind::Closed, ""),
            Media::MissingProgram => (ErrorKind::MissingProgram, ""),
            Media::Exists | Media::UnfinishedOther => (ErrorKind::Exists, " (`overwrite`)"),
            Media::Unfinished => (ErrorKind::Exists, " (`resume` or `overwrite`)"),
            Media::SeveralPages => (ErrorKind::File, " (`page`)"),
            Media::Codec => (ErrorKind::File, " (`codec` or `encoder`)"),
            _ => (ErrorKind::File, ""),
        };
        Self::new(kind, error).followed_by(settings)
    }
}

/// Returns an error of the kind [`ErrorKind::File`], with a formatted message.
#[cfg(feature = "files")]
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::file(format!($($message)*))) };
}
#[cfg(feature = "files")]
pub(crate) use refuse;
