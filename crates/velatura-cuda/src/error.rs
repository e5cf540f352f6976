//! What can go wrong with a GPU.

use cudarc::driver::DriverError;

/// The result of work on a GPU.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a GPU cannot do what was asked, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("no NVIDIA driver is installed; for an NVIDIA card, install driver 570 or later")]
    NoDriver,
    #[error("the NVIDIA driver supports CUDA {}.{}, and 12.8 is needed; install driver 570 or later", .0 / 1000, .0 % 1000 / 10)]
    OldDriver(i32),
    #[error("there is no CUDA device {index}: the driver reports {count}; `velatura doctor` lists them")]
    NoDevice { index: usize, count: usize },
    #[error("compute capability {0}.{1} is below 8.0, the oldest with the tensor cores needed; use the CPU back end")]
    OldDevice(u32, u32),
    #[error("this GPU is not exact ({0}); use the fast precision, or the CPU back end")]
    NotExact(String),
    #[error("{} MiB of GPU memory are needed, and {} MiB are free", .needed.div_ceil(1 << 20), .free >> 20)]
    OutOfMemory { needed: usize, free: usize },
    #[error("the CUDA back end cannot run this: {0}")]
    Unsupported(String),
    #[error("the NVIDIA driver failed: {0}")]
    Driver(#[from] DriverError),
}
