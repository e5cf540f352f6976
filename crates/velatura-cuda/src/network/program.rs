//! The network as calls of kernels on numbered tensors. Nothing here depends on the field.

use super::pack::Pack;
use velatura_net::Boundary;

/// An index into [`Program::tensors`].
pub type TensorId = usize;

/// The lanes, which depth 0 then overwrites.
pub const LANES: TensorId = 0;
pub const HEAD: TensorId = 1;
/// Arrival counters, which every launch leaves at zero.
pub const COUNTERS: TensorId = 2;

#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    pub depth: usize,
    pub token_bytes: usize,
}

/// What a kernel's warpgroups take 64 tokens of at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Walk {
    #[default]
    Tiles,
    Windows((usize, usize)),
    /// Tiles, but only one turn each.
    Queries,
}

/// A launch, with the fields of `Args` in kernels/network/tensor.cuh by name.
#[derive(Default)]
pub struct Call {
    pub kernel: String,
    pub weights: Pack,
    pub columns: usize,
    pub walk: Walk,
    pub depth: usize,
    pub other_depth: usize,
    pub input: Option<TensorId>,
    pub output: Option<TensorId>,
    pub other: Option<TensorId>,
    pub extra: Option<TensorId>,
    pub has_zero_skip: bool,
    pub software_half_step: bool,
    pub hidden_may_overflow: bool,
    /// What is complete after it.
    pub boundaries: Vec<(Boundary, TensorId)>,
}

pub struct Program {
    pub calls: Vec<Call>,
    pub tensors: Vec<Tensor>,
}
