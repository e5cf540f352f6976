//! The network on any CPU: rayon's threads, and the widest SIMD that the processor has.
//!
//! A vector is one channel of a tile of 4 by 4 tokens, so norms and softmaxes need no shuffles, and a window is four
//! tiles whatever its phase. docs/cpu.md has the method. Applications use `velatura`, whose interface is the stable one.

mod arena;
mod attention;
mod block;
mod engine;
mod kernels;
mod packed;
mod pass;
mod route;
mod schedule;
mod simd;
mod sweep;
mod tensor;
mod weights;

pub use engine::{CpuEngine, FirstLateral};
pub use route::Route;
pub use weights::CpuWeights;
