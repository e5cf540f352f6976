//! The network as calls of kernels on numbered tensors. Nothing here depends on the field.

use super::pack::Pack;
use std::ops::Range;
use velatura_net::{Boundary, DEPTHS, HEAD_LANES, channels, f16};

/// The most calls in one chain: whole blocks, whether of one call, of four or of five.
pub const MOST_STEPS: usize = 40;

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
        // A tile of 16 tokens has one counter for each of up to 32 columns.
        Self { depth: DEPTHS - 1, token_bytes: 2 * size_of::<u32>() },
    ];
}

/// What differs between builds of the kernels, as far as a program depends on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiling {
    /// Whether the calls of the deep levels run as cooperative chains, as on Hopper.
    pub has_chains: bool,
    /// Whether blocks of 128 and 256 channels go to teams of warps, as on Ada.
    pub has_warp_teams: bool,
    /// For each depth whose blocks are several calls: the outputs that one column of its `skip` kernel makes.
    pub skip_outputs: [usize; DEPTHS],
}

impl Tiling {
    /// The most channels for which a whole block's weights fit shared memory.
    pub fn widest_whole_block(self) -> usize {
        if self.has_chains { 128 } else { 64 }
    }

    /// Whether the call's kernel has a counterpart for small levels.
    pub fn has_small_kernel(self, call: &Call) -> bool {
        self.has_chains && (call.role.is_some() || call.kernel == "block_128")
    }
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

/// What a call does in a chain. `Role` in kernels/network/steps.cuh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The experts, the branches or the global expansion.
    Feed,
    /// A merge or a projection.
    Skip,
    Heads,
    Contract,
    Qkv,
    Attention,
    /// All of an expert block, in kernels/network/team.cuh or warp_team.cuh.
    Block,
}

/// A launch or a step of one, with the fields of `Args` in kernels/network/tensor.cuh by name.
#[derive(Default)]
pub struct Call {
    pub kernel: String,
    pub weights: Pack,
    pub columns: usize,
    /// Only in a chain.
    pub role: Option<Role>,
    pub walk: Walk,
    pub depth: usize,
    pub other_depth: usize,
    pub input: Option<TensorId>,
    pub output: Option<TensorId>,
    pub skip: Option<TensorId>,
    pub other: Option<TensorId>,
    pub extra: Option<TensorId>,
    pub has_zero_skip: bool,
    pub software_half_step: bool,
    pub hidden_may_overflow: bool,
    pub qkv_may_overflow: bool,
    /// What is complete after it.
    pub boundaries: Vec<(Boundary, TensorId)>,
}

impl Call {
    /// In the order of `Args`.
    pub fn tensors(&self) -> [Option<TensorId>; 5] {
        [self.input, self.output, self.skip, self.other, self.extra]
    }

    /// The kernel that is launched for it.
    pub fn function(&self) -> String {
        match self.role {
            None | Some(Role::Block) => self.kernel.clone(),
            Some(_) => format!("chain_{}", channels(self.depth)),
        }
    }
}

pub struct Program {
    pub calls: Vec<Call>,
    pub tensors: Vec<Tensor>,
}

impl Program {
    /// Whether this call is a change of depth just before a chain, whose counters it then clears.
    pub fn clears_counters(&self, index: usize) -> bool {
        let call = &self.calls[index];
        let changes_depth = call.kernel.starts_with("widen") || call.kernel.starts_with("narrow");
        changes_depth && self.calls.get(index + 1).is_some_and(|next| next.role.is_some())
    }

    /// Cuts a run of whole blocks' calls into launches.
    pub fn launches(&self, calls: Range<usize>) -> Vec<Range<usize>> {
        let mut first = calls.start;
        let chains = self.calls[calls].chunk_by(|a, b| a.role.is_some() && b.role.is_some());
        let indices = |launch: &[Call]| {
            first += launch.len();
            first - launch.len()..first
        };
        chains.flat_map(|chain| chain.chunks(MOST_STEPS)).map(indices).collect()
    }
}
