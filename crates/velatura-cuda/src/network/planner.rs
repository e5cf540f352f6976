//! From the network's steps to calls of kernels. This is where steps are fused.

use super::kernels::Catalogue;
use super::pack::Pack;
use super::program::{COUNTERS, Call, HEAD, LANES, Program, Tensor, TensorId, Walk};
use crate::{Error, Result};
use rayon::prelude::*;
use velatura_net::number::value;
use velatura_net::{Attention, Block, CodeMatrix, Expert, Feed, HalfMatrix, Network, Op, Step, channels, f16};

pub fn plan(network: &Network, catalogue: &mut Catalogue) -> Result<Program> {
    let tensors = [(0, 32), (0, 8), (6, 4)].map(|(depth, token_bytes)| Tensor { depth, token_bytes }).into();
    let program = Program { calls: Vec::new(), tensors };
    let mut planner = Planner { program, catalogue, current: LANES, laterals: Vec::new(), pooled: None };
    for (index, step) in network.steps.iter().enumerate() {
        let neighbour = |index: usize| network.steps.get(index).map(|step| &step.op);
        planner.step(step, neighbour(index.wrapping_sub(1)), neighbour(index + 1))?;
    }
    Ok(planner.program)
}

struct Planner<'a> {
    program: Program,
    catalogue: &'a mut Catalogue,
    current: TensorId,
    laterals: Vec<TensorId>,
    /// What the last block pooled its result into.
    pooled: Option<TensorId>,
}

impl Planner<'_> {
    fn step(&mut self, step: &Step, before: Option<&Op>, after: Option<&Op>) -> Result<()> {
        let into_narrow_block = channels(step.depth) == 32;
        match &step.op {
            Op::Block(block) => {
                let c = block.channels();
                self.pooled = matches!(after, Some(Op::Down { .. })).then(|| self.tensor(step.depth + 1, c));
                let first = self.program.calls.len();
                self.block(block, step.depth, before, after)?;
                self.program.calls[first].hidden_may_overflow = hidden_may_overflow(&block.feed);
            }
            Op::Down { widen } => self.down(widen.as_ref(), step.depth)?,
            Op::Up { .. } | Op::Rejoin { .. } | Op::Entry { .. } | Op::Surface { .. } if into_narrow_block => {
                expect(matches!(after, Some(Op::Block(_))), "a narrow block must follow each way into its depth")?;
            }
            Op::Up { narrow, lateral_scale, .. } => self.up(Some(narrow), lateral_scale, step.depth)?,
            Op::Rejoin { lateral_scale } => self.up(None, lateral_scale, step.depth)?,
            Op::Entry { .. } | Op::Surface { .. } | Op::Head { .. } => {}
        }
        if let (Some(boundary), Some(call)) = (step.boundary, self.program.calls.last_mut()) {
            call.boundaries.push((boundary, self.current));
        }
        Ok(())
    }

    fn block(&mut self, block: &Block, depth: usize, before: Option<&Op>, after: Option<&Op>) -> Result<()> {
        let (c, x) = (block.channels(), self.current);
        match (&block.feed, &block.attention) {
            (Feed::Narrow(expert), Attention::Window { shift, prior }) => {
                let mut call = self.whole_block(block, std::slice::from_ref(expert), None, depth, *shift);
                self.fold_ends_into(&mut call, before, after)?;
                prior.chunks(4096).for_each(|prior| call.weights.prior(prior));
                self.push(call)
            }
            (Feed::Experts { experts, merge }, Attention::Window { shift, prior })
                if c <= self.catalogue.widest_whole_block =>
            {
                let mut call = self.whole_block(block, experts, Some(merge), depth, *shift);
                prior.chunks(4096).for_each(|prior| call.weights.prior(prior));
                self.push(call)
            }
            (Feed::Experts { experts, merge }, Attention::Window { shift, prior }) => {
                let m = self.tensor(depth, c);
                self.push(call(format!("experts_{c}"), depth, (x, m), experts.len(), |p, i| p.expert(&experts[i])))?;
                self.rest_of_split_block(block, merge, m, *shift, prior)
            }
            (Feed::Branches { entry, branches, merge }, Attention::Window { shift, prior }) => {
                let m = self.tensor(depth, c);
                self.push(call(format!("branches_{c}"), depth, (x, m), branches.len(), |pack, i| {
                    pack.outputs(entry, 64, i);
                    pack.expert(&branches[i]);
                }))?;
                self.rest_of_split_block(block, merge, m, *shift, prior)
            }
            (Feed::Global(expert), Attention::Global) => self.global_block(block, expert, depth),
            _ => expect(false, "a block's feed-forward part and its attention must be of one kind"),
        }
    }

    fn whole_block(
        &self,
        block: &Block,
        experts: &[Expert],
        merge: Option<&CodeMatrix>,
        depth: usize,
        shift: (usize, usize),
    ) -> Call {
        let name = format!("block_{}", block.channels());
        Call {
            walk: Walk::Windows(shift),
            other: self.pooled,
            other_depth: depth + 1,
            has_zero_skip: block.ffn_skip.iter().chain(&block.attn_skip).any(|&scale| scale == f16::ZERO),
            ..call(name, depth, (self.current, self.current), 1, |pack, _| pack.block_body(block, experts, merge))
        }
    }

    /// A narrow block also does the adapter or the merge before it, and the head after it.
    fn fold_ends_into(&mut self, call: &mut Call, before: Option<&Op>, after: Option<&Op>) -> Result<()> {
        let huge = |matrix: &HalfMatrix| matrix.columns().flatten().any(|weight| weight.to_f32().abs() >= 32768.0);
        let (pack, deeper) = (&mut call.weights, self.current);
        let (name, lateral_scale, deep_scale) = match (before, after) {
            (Some(Op::Entry { adapter }), _) => {
                pack.half_matrix(adapter);
                call.software_half_step = huge(adapter);
                call.kernel = "entry_block_32".into();
                return Ok(());
            }
            (Some(Op::Surface { deep_scale, lateral_scale }), Some(Op::Head { head })) => {
                pack.half_matrix(head);
                (call.software_half_step, call.extra) = (huge(head), Some(HEAD));
                ("surface_block_32", lateral_scale, deep_scale)
            }
            (Some(Op::Up { narrow, lateral_scale, .. }), _) => {
                pack.matrix(narrow);
                ("merge_block_32", lateral_scale, lateral_scale)
            }
            (Some(Op::Rejoin { lateral_scale }), _) => {
                pack.part(|_| &[0; 64], 0..64, 0..32);
                ("merge_block_32", lateral_scale, lateral_scale)
            }
            _ => return expect(call.depth > 0, "depth 0 must have one block at each end"),
        };
        pack.vector(lateral_scale);
        pack.vector(deep_scale);
        expect(self.pooled.is_none(), "a block cannot both merge and pool")?;
        if !matches!(before, Some(Op::Rejoin { .. })) {
            call.other = Some(deeper);
            self.return_to_lateral()?;
        }
        (call.kernel, call.input, call.output) = (name.into(), Some(self.current), Some(self.current));
        Ok(())
    }

    fn rest_of_split_block(
        &mut self,
        block: &Block,
        merge: &CodeMatrix,
        m: TensorId,
        shift: (usize, usize),
        prior: &[f16],
    ) -> Result<()> {
        let (c, depth) = (block.channels(), self.program.tensors[m].depth);
        self.skip_product(merge, &block.ffn_skip, m, None)?;
        let heads = call(format!("heads_{c}"), depth, (self.current, m), c / 32, |pack, head| {
            pack.outputs(&block.qkv, 96, head);
            pack.prior(&prior[4096 * head..][..4096]);
            pack.scales(&block.scales[head..=head]);
        });
        self.push(Call { walk: Walk::Windows(shift), ..heads })?;
        self.skip_product(&block.project, &block.attn_skip, m, self.pooled)
    }

    fn global_block(&mut self, block: &Block, Expert { expand, contract }: &Expert, depth: usize) -> Result<()> {
        let (c, x, span) = (block.channels(), self.current, Block::GLOBAL_CONTRACT_SPAN);
        let [hidden, partials, queries, keys] = [4 * c, 8 * c, c, 2 * c].map(|bytes| self.tensor(depth, bytes));
        self.push(call("expand_1024", depth, (x, hidden), 4 * c / 64, |pack, i| pack.outputs(expand, 64, i)))?;
        let spans = call("contract_1024", depth, (hidden, x), 4 * c / 64, |pack, i| {
            let (inputs, outputs) = (i % 4 * span..(i % 4 + 1) * span, i / 4 * 64..(i / 4 + 1) * 64);
            pack.part(|n| contract.column(n), inputs, outputs.clone());
            // The other spans start from zero.
            pack.vector(if i % 4 == 0 { &block.ffn_skip[outputs] } else { &[f16::ZERO; 64] });
        });
        self.push(Call { other: Some(partials), extra: Some(COUNTERS), ..spans })?;
        let qkv = call("qkv_1024", depth, (x, queries), c / 32, |pack, head| {
            pack.outputs(&block.qkv, 96, head);
            pack.scales(&block.scales[head..=head]);
        });
        self.push(Call { other: Some(keys), ..qkv })?;
        let attention = call("attention_1024", depth, (queries, queries), c / 32, |_, _| {});
        self.push(Call { other: Some(keys), walk: Walk::Queries, ..attention })?;
        self.skip_product(&block.project, &block.attn_skip, queries, None)
    }

    /// `current = Q(mul(input, matrix, skip(current, scale)))`.
    fn skip_product(
        &mut self,
        matrix: &CodeMatrix,
        scale: &[f16],
        input: TensorId,
        pool: Option<TensorId>,
    ) -> Result<()> {
        let (name, depth) = (format!("skip_{}", scale.len()), self.program.tensors[input].depth);
        let width = self.catalogue.get(&name)?.shape.outputs as usize;
        let product = call(name, depth, (input, self.current), scale.len() / width, |pack, i| {
            pack.outputs(matrix, width, i);
            pack.vector(&scale[i * width..][..width]);
        });
        self.push(Call { other: pool, other_depth: depth + 1, ..product })
    }

    fn down(&mut self, widen: Option<&CodeMatrix>, depth: usize) -> Result<()> {
        let pooled = self.pooled.take().ok_or_else(|| unsupported("a block must come before each way down"))?;
        self.laterals.push(self.current);
        self.current = pooled;
        let Some(widen) = widen else { return Ok(()) };
        self.current = self.tensor(depth, widen.outputs());
        let name = format!("widen_{}", widen.inputs());
        let product = call(name, depth, (pooled, self.current), widen.outputs() / 64, |p, i| p.outputs(widen, 64, i));
        self.push(Call { other_depth: depth - 1, ..product })
    }

    /// Without `narrow`, the deeper depths are dead: the kernel then reads zeros, and the lateral is the current tensor.
    fn up(&mut self, narrow: Option<&CodeMatrix>, lateral_scale: &[f16], depth: usize) -> Result<()> {
        let (c, deeper) = (lateral_scale.len(), self.current);
        if narrow.is_some() {
            self.return_to_lateral()?;
        }
        let zeros = vec![0; 2 * c];
        let product = call(format!("narrow_{}", 2 * c), depth + 1, (deeper, self.current), c / 64, |pack, i| {
            pack.part(|n| narrow.map_or(&zeros, |narrow| narrow.column(n)), 0..2 * c, 64 * i..64 * (i + 1));
            pack.vector(&lateral_scale[64 * i..][..64]);
        });
        self.push(Call { input: narrow.map(|_| deeper), other_depth: depth, ..product })
    }

    fn return_to_lateral(&mut self) -> Result<()> {
        self.current = self.laterals.pop().ok_or_else(|| unsupported("each way up must have had a way down"))?;
        Ok(())
    }

    fn tensor(&mut self, depth: usize, token_bytes: usize) -> TensorId {
        self.program.tensors.push(Tensor { depth, token_bytes });
        self.program.tensors.len() - 1
    }

    fn push(&mut self, call: Call) -> Result<()> {
        let expected = call.columns * self.catalogue.get(&call.kernel)?.shape.weight_bytes as usize;
        expect(call.weights.0.len() == expected, &format!("{} takes weights of another size", call.kernel))?;
        self.program.calls.push(call);
        Ok(())
    }
}

fn call(
    kernel: impl Into<String>,
    depth: usize,
    (input, output): (TensorId, TensorId),
    columns: usize,
    pack_column: impl FnMut(&mut Pack, usize),
) -> Call {
    let weights = Pack::columns(columns, pack_column);
    Call { kernel: kernel.into(), weights, columns, depth, input: Some(input), output: Some(output), ..Call::default() }
}

/// Whether any input could take a column of `expand` past the largest half. Rounding adds under 4% over 64 steps.
fn hidden_may_overflow(feed: &Feed) -> bool {
    let reach = |column: &[u8]| 448.0 * column.iter().map(|&weight| value(weight & 0x7f)).sum::<f64>();
    feed.experts().iter().any(|expert| expert.expand.columns().par_bridge().any(|column| reach(column) > 60_000.0))
}

fn unsupported(rule: &str) -> Error {
    Error::Unsupported(rule.into())
}

fn expect(holds: bool, rule: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(unsupported(rule)) }
}
