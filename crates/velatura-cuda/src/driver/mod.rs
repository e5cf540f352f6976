//! A thin layer over the CUDA driver: devices, memory, modules and graphs.

mod buffer;
mod external;
mod gpu;
mod graph;
mod module;

pub use buffer::Buffer;
pub use cudarc::driver::CudaStream;
pub use external::{AnyStream, ExternalMemory, ExternalSemaphore, Handle};
pub use gpu::{Gpu, GpuInfo};
pub use graph::Graph;
pub(crate) use graph::hold_off_recording;
pub use module::{Function, Geometry, Module};
