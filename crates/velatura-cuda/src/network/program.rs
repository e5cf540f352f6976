//! The network as calls of kernels on numbered tensors. Nothing here depends on the field.

use super::pack::Pack;
use velatura_net::{Boundary, DEPTHS, HEAD_LANES, f16};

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

impl Tensor {
    /// [`LANES`], [`HEAD`] and [`COUNTERS`], which every program starts with.
    pub const FIXED: [Self; 3] = [
        Self { depth: 0, token_bytes: velatura_net::LANES * size_of::<f16>() },
        Self { depth: 0, token_bytes: HEAD_LANES * size_of::<f16>() },
        // A tile of 16 tokens has one counter for each of 16 columns.
        Self { depth: DEPTHS - 1, token_bytes: size_of::<u32>() },
    ];
}

/// What differs between builds of the kernels, as far as a program depends on it.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// The most channels for which a whole block is one kernel.
    pub widest_whole_block: usize,
    /// For each depth with more channels: the outputs that one column of its `skip` kernel makes.
    pub skip_outputs: [usize; DEPTHS],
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
