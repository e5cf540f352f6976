//! The network on the GPU: its steps become calls of kernels, and those become launches for one field.

mod arena;
mod catalogue;
mod chain;
mod engine;
mod kernels;
mod launch;
mod pack;
mod planner;
mod prepared;
mod program;
mod route;
mod self_test;
mod tensor;
mod warps;
mod weights;

pub use engine::{CudaEngine, Part};
pub use kernels::Kernels;
pub use route::{Exactness, Route};
pub use self_test::SelfTest;
pub use weights::CudaWeights;
