//! The network's steps as launches over numbered tensors, for a field of any size.

use super::call::{self, Call};
use super::kernels::Kernel;
use crate::error::{Error, Result};
use velatura_net::{Attention, Block, Boundary, CodeMatrix, Expert, Feed, HalfMatrix, Network, Op, f16, scalar};

/// Channels in a slab.
pub const SLAB: usize = 32;
/// The tensor that the network reads. It writes the last one.
pub const LANES: usize = 0;

#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    pub depth: usize,
    /// Words of 32 bits in a token.
    pub words: usize,
    /// Whether its codes are held as halves, as the matrix units read them.
    pub widened: bool,
}

/// One kernel over one depth.
#[derive(Clone, Debug)]
pub struct Launch {
    pub kernel: Kernel,
    /// Without what depends on the field.
    pub call: Call,
    /// The input, the other input, the output and the pooled output.
    pub tensors: [Option<usize>; 4],
    /// Workgroups that share the same tokens.
    pub columns: usize,
    pub shift: (usize, usize),
    /// Weights that each token meets.
    pub weights: usize,
    /// The name of the output, if it has one.
    pub boundary: Option<Boundary>,
}

#[derive(Debug, Default)]
pub struct Program {
    pub tensors: Vec<Tensor>,
    pub launches: Vec<Launch>,
}

/// A program, and the parameters that it refers to.
#[derive(Default)]
pub struct Builder<'a> {
    pub program: Program,
    /// By launch.
    pub matrices: Vec<Vec<&'a CodeMatrix>>,
    pub floats: Vec<f32>,
    /// Whether it is for the matrix units. Below depth 0, every tensor is then halves.
    widens: bool,
    current: usize,
    laterals: Vec<usize>,
    /// An entry or a merge that the next narrow block does itself, and its other input.
    pending: Option<(Call, Option<usize>)>,
}

fn malformed() -> Error {
    Error::Unavailable("the network's steps are not those of a U-net".into())
}

fn slabs(channels: usize) -> u32 {
    (channels / SLAB) as u32
}

impl<'a> Builder<'a> {
    pub fn new(network: &'a Network, widens: bool) -> Result<Self> {
        let inverses = (0..0x8000).map(f16::from_bits).flat_map(|x| [scalar::recip(x), scalar::rsqrt(x)]);
        let mut builder = Self { floats: inverses.map(f16::to_f32).collect(), widens, ..Self::default() };
        builder.tensor(0, velatura_net::LANES, 2);
        for step in &network.steps {
            builder.step(&step.op, step.depth)?;
            if step.boundary.is_some() {
                builder.name_current(step.boundary)?;
            }
        }
        Ok(builder)
    }

    fn step(&mut self, op: &'a Op, depth: usize) -> Result<()> {
        match op {
            Op::Entry { adapter } => {
                let call = Call { flags: call::FROM_LANES, adapter: self.half_matrix(adapter), ..Call::default() };
                self.pending = Some((call, None));
            }
            Op::Block(block) => self.current = self.block(block),
            Op::Down { widen } => {
                self.laterals.push(self.current);
                let Tensor { words, widened, .. } = self.program.tensors[self.current];
                let pooled = self.tensor(depth, words * if widened { 2 } else { 4 }, 1);
                let last = self.program.launches.last_mut().ok_or_else(malformed)?;
                (last.tensors[3], last.call.flags) = (Some(pooled), last.call.flags | call::POOLS);
                self.current = widen.as_ref().map_or(pooled, |widen| self.plain(pooled, widen, 0));
            }
            Op::Up { narrow, span, lateral_scale } => {
                let call = Call { flags: call::TO_FLOATS, ..Call::default() };
                let u = self.dense([Some(self.current), None], narrow, *span, call);
                self.current = self.laterals.pop().ok_or_else(malformed)?;
                self.merge(Call { flags: call::DEEP_FLOATS, ..Call::default() }, lateral_scale, Some(u));
            }
            Op::Rejoin { lateral_scale } => self.merge(Call::default(), lateral_scale, None),
            Op::Surface { deep_scale, lateral_scale } => {
                let deep = std::mem::replace(&mut self.current, self.laterals.pop().ok_or_else(malformed)?);
                let call = Call { flags: call::DEEP_CODES, deep_scale: self.halves(deep_scale), ..Call::default() };
                self.merge(call, lateral_scale, Some(deep));
            }
            Op::Head { head } => {
                let head = self.half_matrix(head);
                let last = self.program.launches.last_mut().ok_or_else(malformed)?;
                last.call = Call { flags: last.call.flags | call::TO_HEAD, head, ..last.call };
                self.program.tensors[self.current].words = velatura_net::HEAD_LANES / 2;
            }
        }
        Ok(())
    }

    /// A pool has no launch of its own, so it gets an empty one to carry its name.
    fn name_current(&mut self, boundary: Option<Boundary>) -> Result<()> {
        let last = self.program.launches.last_mut().ok_or_else(malformed)?;
        if last.tensors[2] == Some(self.current) {
            last.boundary = boundary;
        } else {
            let empty = Launch { tensors: [None, None, Some(self.current), None], columns: 0, boundary, ..*last };
            self.program.launches.push(empty);
            self.matrices.push(Vec::new());
        }
        Ok(())
    }

    /// Adds a tensor whose values have `bytes` each, unless they are widened.
    fn tensor(&mut self, depth: usize, channels: usize, bytes: usize) -> usize {
        let widened = self.widens && depth > 0;
        self.program.tensors.push(Tensor { depth, words: channels * if widened { 2 } else { bytes } / 4, widened });
        self.program.tensors.len() - 1
    }

    fn halves<'h>(&mut self, halves: impl IntoIterator<Item = &'h f16>) -> u32 {
        let start = self.floats.len() / 4;
        self.floats.extend(halves.into_iter().map(|half| half.to_f32()));
        self.floats.resize(self.floats.len().next_multiple_of(4), 0.0);
        start as u32
    }

    /// Stores it as `[input][output]`.
    fn half_matrix(&mut self, matrix: &HalfMatrix) -> u32 {
        self.halves((0..matrix.inputs()).flat_map(|input| matrix.columns().map(move |column| &column[input])))
    }

    /// Adds a launch whose `columns` workgroups each write `each` channels, and returns its output.
    fn launch(
        &mut self,
        kernel: Kernel,
        call: Call,
        [input, other]: [Option<usize>; 2],
        (columns, each): (usize, usize),
        matrices: Vec<&'a CodeMatrix>,
    ) -> usize {
        let depth = self.program.tensors[input.unwrap_or(LANES)].depth;
        let output = self.tensor(depth, columns * each, if call.flags & call::TO_FLOATS == 0 { 1 } else { 4 });
        let weights = matrices.iter().map(|matrix| matrix.inputs() * matrix.outputs()).sum();
        let tensors = [input, other, Some(output), None];
        self.program.launches.push(Launch { kernel, call, tensors, columns, shift: (0, 0), weights, boundary: None });
        self.matrices.push(matrices);
        output
    }

    fn dense(&mut self, inputs: [Option<usize>; 2], matrix: &'a CodeMatrix, span: usize, call: Call) -> usize {
        let call = Call { slabs: slabs(matrix.inputs()), span: slabs(span.min(matrix.inputs())), ..call };
        self.launch(Kernel::Dense, call, inputs, (matrix.outputs() / SLAB, SLAB), vec![matrix])
    }

    fn plain(&mut self, input: usize, matrix: &'a CodeMatrix, flags: u32) -> usize {
        self.dense([Some(input), None], matrix, usize::MAX, Call { flags, ..Call::default() })
    }

    fn skipping(&mut self, input: usize, matrix: &'a CodeMatrix, span: usize, skip: (usize, &[f16])) -> usize {
        let call = Call { flags: call::SKIPS, skip: self.halves(skip.1), ..Call::default() };
        self.dense([Some(input), Some(skip.0)], matrix, span, call)
    }

    fn merge(&mut self, call: Call, scale: &[f16], deep: Option<usize>) {
        let call = Call { flags: call.flags | call::FROM_MERGE, lateral_scale: self.halves(scale), ..call };
        if scale.len() == SLAB {
            self.pending = Some((call, deep));
        } else {
            let shape = (scale.len() / SLAB, SLAB);
            self.current = self.launch(Kernel::Merge, call, [Some(self.current), deep], shape, Vec::new());
        }
    }

    fn experts(&mut self, input: usize, experts: &'a [Expert], flags: u32) -> usize {
        let Expert { expand, contract } = &experts[0];
        let call =
            Call { flags, slabs: slabs(expand.inputs()), hidden_slabs: slabs(expand.outputs()), ..Call::default() };
        let matrices = experts.iter().flat_map(|expert| [&expert.expand, &expert.contract]).collect();
        self.launch(Kernel::Experts, call, [Some(input), None], (experts.len(), contract.outputs()), matrices)
    }

    fn block(&mut self, block: &'a Block) -> usize {
        let x = self.current;
        let (hidden, last, span) = match &block.feed {
            Feed::Narrow(expert) => return self.narrow(block, expert),
            Feed::Experts { experts, merge } => (self.experts(x, experts, 0), merge, usize::MAX),
            Feed::Branches { entry, branches, merge } => {
                let entered = self.plain(x, entry, 0);
                (self.experts(entered, branches, call::BRANCHES), merge, usize::MAX)
            }
            Feed::Global(Expert { expand, contract }) => {
                (self.plain(x, expand, call::SILU), contract, Block::GLOBAL_CONTRACT_SPAN)
            }
        };
        let f = self.skipping(hidden, last, span, (x, &block.ffn_skip));
        let (heads, call) = (block.scales.len(), Call { slabs: slabs(block.channels()), ..Call::default() });
        let (a, span) = if matches!(block.attention, Attention::Global) {
            let call = Call { span: slabs(Block::GLOBAL_QKV_SPAN), ..call };
            let z = self.attending(Kernel::GlobalQkv, block, call, [Some(f), None], vec![&block.qkv]);
            let a = self.launch(Kernel::GlobalAttention, Call::default(), [Some(z), None], (heads, SLAB), Vec::new());
            (a, Block::GLOBAL_PROJECT_SPAN)
        } else {
            (self.attending(Kernel::Window, block, call, [Some(f), None], vec![&block.qkv]), usize::MAX)
        };
        self.skipping(a, &block.project, span, (f, &block.attn_skip))
    }

    fn narrow(&mut self, block: &'a Block, expert: &'a Expert) -> usize {
        let (mut call, other) = self.pending.take().unwrap_or_default();
        call.flags |= if block.skips_raw { call::SKIPS_RAW } else { 0 };
        (call.ffn_skip, call.skip) = (self.halves(&block.ffn_skip), self.halves(&block.attn_skip));
        let matrices = vec![&expert.expand, &expert.contract, &block.qkv, &block.project];
        self.attending(Kernel::Narrow, block, call, [Some(self.current), other], matrices)
    }

    /// A launch that needs the parameters of the block's attention.
    fn attending(
        &mut self,
        kernel: Kernel,
        block: &Block,
        mut call: Call,
        inputs: [Option<usize>; 2],
        matrices: Vec<&'a CodeMatrix>,
    ) -> usize {
        call.scales = self.halves(&block.scales);
        let Attention::Window { shift, prior } = &block.attention else {
            return self.launch(kernel, call, inputs, (3 * block.scales.len(), SLAB), matrices);
        };
        (call.flags, call.prior) = (call.flags | call::WINDOWED, self.halves(prior));
        let (index, shape) = (self.program.launches.len(), (block.scales.len(), SLAB));
        let output = self.launch(kernel, call, inputs, shape, matrices);
        self.program.launches[index].shift = *shift;
        output
    }
}
