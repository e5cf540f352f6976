//! The whole frame: its stages around the network, fed from the host's memory or from an engine's textures.

mod block;
mod kernels;
mod pass;
mod pipeline;
mod slot;
mod stages;
mod textures;

pub use pass::{Pass, Slices};
pub use pipeline::{BufferKernels, WgpuPipeline};
pub use textures::PassFrame;
