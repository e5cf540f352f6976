//! What can go wrong.

use crate::{InputError, ModelError};

/// A failure. Its text names the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model could not be loaded.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// An image, a control or a setting cannot be used. Nothing was changed.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The frame is past the size limit, or needs more memory than there is.
    #[error("{message}")]
    #[non_exhaustive]
    TooLarge {
        /// What is needed, and what there is.
        message: String,
        /// A working scale that would fit, if one would.
        scale: Option<f32>,
    },
    /// The back end, device, precision or kind of noise that was asked for is not there.
    #[error("{0}")]
    Unavailable(String),
    /// The device failed. Build a new renderer.
    #[error("the device failed: {0}")]
    Device(Box<dyn std::error::Error + Send + Sync>),
}
