//! Why a stage could not be built, or a frame was refused.

/// A refusal, with its cause and cure. A refused frame records nothing and leaves history as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device cannot run the shaders, or has failed.
    #[error("{0}")]
    Device(String),
    /// A render or output size is out of range.
    #[error("{0}")]
    Size(String),
    /// A texture is missing or unsuitable, a matrix is singular, or a number is out of range.
    #[error("{0}")]
    Input(String),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Returns an error of one kind, with a formatted message, unless a condition holds.
macro_rules! require {
    ($condition:expr, $kind:ident, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::$kind(format!($($message)*)));
        }
    };
}
pub(crate) use require;
