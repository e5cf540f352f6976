//! The network as a list of steps with typed parameters. Back ends map these to kernels, fusing as they like.

use crate::engine::Boundary;
use crate::matrix::{CodeMatrix, HalfMatrix};
use crate::size::{Field, channels};
use crate::topology::Topology;
use half::f16;

/// A loaded model.
#[derive(Clone, Debug)]
pub struct Network {
    /// The shape that it was loaded as.
    pub topology: Topology,
    /// What to compute, in order.
    pub steps: Vec<Step>,
    /// The largest weight that history can get, if the model has that record.
    pub blend_scale: Option<f16>,
}

/// One operation on the current tensor. Each yields halves (`raw`) and their codes (`out`).
#[derive(Clone, Debug)]
pub struct Step {
    /// The operation.
    pub op: Op,
    /// The depth of its result.
    pub depth: usize,
    /// The name under which tests compare its codes, if they do.
    pub boundary: Option<Boundary>,
}

/// The operations of the graph.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the field names are those of docs/network.md")]
pub enum Op {
    /// `raw = mul(lanes, adapter)`.
    Entry { adapter: HalfMatrix },
    /// A feed-forward part, attention and a projection.
    Block(Box<Block>),
    /// Keeps the block's `out` as its depth's lateral, pools its `raw`, and doubles the channels if there is `widen`.
    Down { widen: Option<CodeMatrix> },
    /// `raw = H(lateral * lateral_scale + u)`, where `u = mul(out, narrow, span)` at the deeper level.
    Up { narrow: CodeMatrix, span: usize, lateral_scale: Vec<f16> },
    /// `raw = H(out * lateral_scale + 0)`: all that is left of a `Down`, deeper steps and an `Up` whose `narrow` is zero.
    Rejoin { lateral_scale: Vec<f16> },
    /// Into depth 0: `raw = H(lateral * lateral_scale + H(out * deep_scale))`.
    Surface { deep_scale: Vec<f16>, lateral_scale: Vec<f16> },
    /// `raw = mul(raw, head)`: the four halves a pixel that the network ends in.
    Head { head: HalfMatrix },
}

/// The parameters of a block.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the field names are those of docs/network.md")]
pub struct Block {
    pub feed: Feed,
    pub ffn_skip: Vec<f16>,
    pub qkv: CodeMatrix,
    pub attention: Attention,
    /// One learned scale a head.
    pub scales: Vec<f16>,
    pub project: CodeMatrix,
    pub attn_skip: Vec<f16>,
    /// Whether the feed-forward skip takes the previous step's `raw` in place of its codes.
    pub skips_raw: bool,
}

/// A two-layer perceptron: `mul(Q(silu(mul(x, expand))), contract)`.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the field names are those of docs/network.md")]
pub struct Expert {
    pub expand: CodeMatrix,
    pub contract: CodeMatrix,
}

/// The feed-forward part of a block.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the field names are those of docs/network.md")]
pub enum Feed {
    /// 32 channels.
    Narrow(Expert),
    /// 64 to 256 channels: each expert reads all of them and yields 32.
    Experts { experts: Vec<Expert>, merge: CodeMatrix },
    /// 512 channels: each branch reads and yields 64.
    Branches { entry: CodeMatrix, branches: Vec<Expert>, merge: CodeMatrix },
    /// 1024 channels.
    Global(Expert),
}

impl Feed {
    /// Its perceptrons: one, or one for each expert or branch.
    pub fn experts(&self) -> &[Expert] {
        match self {
            Self::Narrow(expert) | Self::Global(expert) => std::slice::from_ref(expert),
            Self::Experts { experts, .. } | Self::Branches { branches: experts, .. } => experts,
        }
    }
}

/// Which tokens attend to each other.
#[derive(Clone, Debug)]
pub enum Attention {
    /// Windows of 8 by 8 tokens.
    Window {
        /// The grid's origin is at minus this `(x, y)`; each is 0 or 4.
        shift: (usize, usize),
        /// `[head][query slot][key slot]`.
        prior: Vec<f16>,
    },
    /// All of them.
    Global,
}

impl Block {
    /// The span of `contract` in a global block.
    pub const GLOBAL_CONTRACT_SPAN: usize = 1024;
    /// The span of `qkv` in a global block.
    pub const GLOBAL_QKV_SPAN: usize = 512;
    /// The span of `project` in a global block.
    pub const GLOBAL_PROJECT_SPAN: usize = 256;

    /// Channels in and out.
    pub fn channels(&self) -> usize {
        self.project.outputs()
    }

    fn products_per_token(&self, tokens: usize) -> usize {
        let experts: usize = self.feed.experts().iter().map(|e| weights(&e.expand) + weights(&e.contract)).sum();
        let around = match &self.feed {
            Feed::Narrow(_) | Feed::Global(_) => 0,
            Feed::Experts { merge, .. } => weights(merge),
            Feed::Branches { entry, merge, .. } => weights(entry) + weights(merge),
        };
        let keys = if matches!(self.attention, Attention::Global) { tokens } else { 64 };
        experts + around + weights(&self.qkv) + 2 * keys * self.channels() + weights(&self.project)
    }
}

impl Network {
    /// Drops the depths that cannot affect the head, which are those below a `narrow` of zeros.
    pub fn without_dead_depths(mut self) -> Self {
        let dead_end = self.steps.iter().enumerate().rev().find_map(|(index, step)| match &step.op {
            Op::Up { narrow, lateral_scale, .. } if narrow.is_zero() => Some((index, lateral_scale.clone())),
            _ => None,
        });
        if let Some((up, lateral_scale)) = dead_end {
            let Step { depth, boundary, .. } = self.steps[up];
            let down = self.steps.iter().take_while(|step| step.depth <= depth).count();
            self.steps.splice(down..=up, [Step { op: Op::Rejoin { lateral_scale }, depth, boundary }]);
        }
        self
    }

    /// Each boundary in order, with its depth.
    pub fn boundaries(&self) -> impl Iterator<Item = (Boundary, usize)> {
        self.steps.iter().filter_map(|step| Some((step.boundary?, step.depth)))
    }

    /// The floating-point operations in the matrix products of one frame.
    pub fn flops(&self, field: Field) -> f64 {
        let products = self.steps.iter().map(|step| {
            let tokens = field.at(step.depth).area();
            match &step.op {
                Op::Entry { adapter: matrix } | Op::Head { head: matrix } => {
                    tokens * matrix.inputs() * matrix.outputs()
                }
                Op::Block(block) => tokens * block.products_per_token(tokens),
                Op::Down { widen } => tokens * widen.as_ref().map_or(0, weights),
                Op::Up { narrow, .. } => field.at(step.depth + 1).area() * weights(narrow),
                Op::Rejoin { .. } | Op::Surface { .. } => tokens * channels(step.depth),
            }
        });
        2.0 * products.map(|count| count as f64).sum::<f64>()
    }
}

fn weights(matrix: &CodeMatrix) -> usize {
    matrix.inputs() * matrix.outputs()
}
