//! What can go wrong.

use velatura_frame::InputError;

/// A failure of the wgpu back end. Its text names the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no such device, or it lacks something that is needed. A host can go on without it.
    #[error("{0}")]
    Unavailable(String),
    /// The frame needs a larger buffer than the device's limits allow, or more memory than it has.
    #[error("{0}: render a smaller frame, or use a working scale")]
    TooLarge(String),
    /// An image or a control cannot be used. Nothing was recorded.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The device was lost, or refused a command.
    #[error("the GPU was lost or failed ({0}): open it again")]
    Device(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl From<wgpu::Error> for Error {
    fn from(error: wgpu::Error) -> Self {
        match error {
            wgpu::Error::OutOfMemory { .. } => Self::TooLarge("the GPU is out of memory".into()),
            other => Self::Device(other.to_string()),
        }
    }
}
