//! From the network's segments to calls of kernels. It needs no device.

use super::pack::{PRIOR, Pack};
use super::program::{COUNTERS, Call, HEAD, LANES, Program, Role, Tensor, TensorId, Tiling, Walk};
use crate::error::{Error, Result};
use rayon::prelude::*;
use velatura_net::number::value;
use velatura_net::{Attention, Block, CodeMatrix, DEPTHS, Expert, Feed, HalfMatrix, Network, Segment, Sink, Source};
use velatura_net::{channels, f16};

pub fn plan(network: &Network, tiling: Tiling) -> Result<Program> {
    let program = Program { calls: Vec::new(), tensors: Tensor::FIXED.into() };
    let mut planner =
        Planner { program, tiling, current: LANES, laterals: [LANES; DEPTHS], pooled: None, scratch: Vec::new() };
    for segment in network.segments() {
        planner.segment(&segment)?;
    }
    Ok(planner.program)
}

struct Planner {
    program: Program,
    tiling: Tiling,
    current: TensorId,
    /// By depth, once the way down has left it.
    laterals: [TensorId; DEPTHS],
    /// What the last block pooled its result into.
    pooled: Option<TensorId>,
    /// What the blocks since the last change of depth work in.
    scratch: Vec<TensorId>,
}

impl Planner {
    fn segment(&mut self, segment: &Segment<'_>) -> Result<()> {
        let depth = segment.depth;
        // A narrow block does its own entry or merge. Before a wider one, a merge is a call of its own.
        let is_wide = channels(depth) > 32;
        match segment.source {
            Source::Down { widen } => self.down(widen, depth),
            Source::Up { narrow, lateral_scale, .. } if is_wide => self.up(Some(narrow), lateral_scale, depth),
            Source::Rejoin { lateral_scale } if is_wide => self.up(None, lateral_scale, depth),
            _ => {}
        }
        if let Some(block) = segment.block {
            self.pooled = matches!(segment.sink, Sink::Pool).then(|| self.tensor(depth + 1, block.channels()));
            let first = self.program.calls.len();
            self.block(block, segment)?;
            self.program.calls[first].hidden_may_overflow =
                block.feed.experts().iter().any(|expert| may_overflow(&expert.expand));
        }
        if let (Some(boundary), Some(call)) = (segment.boundary, self.program.calls.last_mut()) {
            call.boundaries.push((boundary, self.current));
        }
        Ok(())
    }

    fn block(&mut self, block: &Block, segment: &Segment<'_>) -> Result<()> {
        let (c, x, depth) = (block.channels(), self.current, segment.depth);
        match (&block.feed, &block.attention) {
            (Feed::Narrow(expert), Attention::Window { shift, prior }) => {
                let mut call = self.whole_block(block, std::slice::from_ref(expert), None, depth, *shift);
                self.fold_ends_into(&mut call, segment)?;
                prior.chunks(PRIOR).for_each(|prior| call.weights.prior(prior));
                self.push(call);
            }
            (Feed::Experts { experts, merge }, Attention::Window { shift, prior })
                if c <= self.tiling.widest_whole_block() =>
            {
                let mut call = self.whole_block(block, experts, Some(merge), depth, *shift);
                prior.chunks(PRIOR).for_each(|prior| call.weights.prior(prior));
                self.push(call);
            }
            (Feed::Experts { experts, merge }, Attention::Window { shift, prior }) if self.tiling.has_chains => {
                // Two tensors take turns, so that a block can blank its input for the next to write.
                let [spare] = self.scratch(depth, [c]);
                (self.current, self.scratch[0]) = (spare, x);
                let parts = call(format!("teams_{c}"), depth, (x, spare), c / 64, |pack, part| {
                    let two = [part, part + experts.len() / 2];
                    two.iter().for_each(|&expert| pack.expert(&experts[expert]));
                    pack.skip_product(merge, &block.ffn_skip, 64, part);
                    two.iter().for_each(|&head| pack.window_head(block, prior, head));
                    pack.skip_product(&block.project, &block.attn_skip, 64, part);
                });
                let walk = Walk::Windows(*shift);
                self.push_as(Role::Block, Call { walk, other: self.pooled, other_depth: depth + 1, ..parts });
            }
            (Feed::Experts { experts, merge }, Attention::Window { shift, prior }) if self.tiling.has_warp_teams => {
                let parts = call(format!("teams_{c}"), depth, (x, x), experts.len(), |pack, part| {
                    pack.warp_part(block, &experts[part], merge, prior, part);
                });
                let (walk, other) = (Walk::Windows(*shift), self.pooled);
                let qkv_may_overflow = may_overflow(&block.qkv);
                self.push_as(Role::Block, Call { walk, other, other_depth: depth + 1, qkv_may_overflow, ..parts });
            }
            (Feed::Experts { experts, merge }, Attention::Window { shift, prior }) => {
                let [m] = self.scratch(depth, [c]);
                let feed = call(format!("experts_{c}"), depth, (x, m), experts.len(), |p, i| p.expert(&experts[i]));
                self.push_as(Role::Feed, feed);
                self.rest_of_split_block(block, merge, [m, x, m], *shift, prior);
            }
            (Feed::Branches { entry, branches, merge }, Attention::Window { shift, prior }) => {
                // In a chain, a step may blank the output of the step after next, so each has a tensor of its own.
                let [m, f, a] = self.scratch(depth, [c; 3]);
                let feed = call(format!("branches_{c}"), depth, (x, m), branches.len(), |pack, i| {
                    pack.outputs(entry, 64, i);
                    pack.expert(&branches[i]);
                });
                self.push_as(Role::Feed, feed);
                self.rest_of_split_block(block, merge, [m, f, a], *shift, prior);
            }
            (Feed::Global(expert), Attention::Global) => self.global_block(block, expert, depth),
            _ => return Err(unsupported("a block's feed-forward part and its attention must be of one kind")),
        }
        Ok(())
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
            qkv_may_overflow: may_overflow(&block.qkv),
            has_zero_skip: block.ffn_skip.iter().chain(&block.attn_skip).any(|&scale| scale == f16::ZERO),
            ..call(name, depth, (self.current, self.current), 1, |pack, _| pack.block_body(block, experts, merge))
        }
    }

    /// A narrow block also does the adapter or the merge before it, and the head after it.
    fn fold_ends_into(&mut self, call: &mut Call, segment: &Segment<'_>) -> Result<()> {
        let (pack, deeper) = (&mut call.weights, self.current);
        let (name, lateral_scale, deep_scale) = match (segment.source, segment.sink) {
            (Source::Previous | Source::Down { .. }, Sink::Codes | Sink::Pool) if segment.depth > 0 => return Ok(()),
            (Source::Entry { adapter }, Sink::Pool) => {
                pack.half_matrix(adapter);
                call.software_half_step = has_huge_weight(adapter);
                call.kernel = "entry_block_32".into();
                return Ok(());
            }
            (Source::Surface { deep_scale, lateral_scale }, Sink::Head(head)) => {
                pack.half_matrix(head);
                call.software_half_step = has_huge_weight(head);
                call.extra = Some(HEAD);
                ("surface_block_32", lateral_scale, deep_scale)
            }
            (Source::Up { narrow, lateral_scale, .. }, Sink::Codes) => {
                pack.matrix(narrow);
                ("merge_block_32", lateral_scale, lateral_scale)
            }
            (Source::Rejoin { lateral_scale }, Sink::Codes) => {
                pack.part(|_| &[0; 64], 0..64, 0..32);
                ("merge_block_32", lateral_scale, lateral_scale)
            }
            _ => return Err(unsupported("no kernel does a narrow block with these steps around it")),
        };
        pack.vector(lateral_scale);
        pack.vector(deep_scale);
        // With dead depths there is no deeper tensor, and the lateral is the current one.
        if !matches!(segment.source, Source::Rejoin { .. }) {
            call.other = Some(deeper);
            self.current = self.laterals[segment.depth];
        }
        call.kernel = name.into();
        call.input = Some(self.current);
        call.output = Some(self.current);
        Ok(())
    }

    /// `m` is what the experts or branches made, `f` takes the merge, and `a` the heads.
    fn rest_of_split_block(
        &mut self,
        block: &Block,
        merge: &CodeMatrix,
        [m, f, a]: [TensorId; 3],
        shift: (usize, usize),
        prior: &[f16],
    ) {
        let (c, depth) = (block.channels(), self.program.tensors[m].depth);
        self.skip_product(merge, &block.ffn_skip, [m, self.current, f], None);
        let heads = call(format!("heads_{c}"), depth, (f, a), c / 32, |p, i| p.window_head(block, prior, i));
        self.push_as(Role::Heads, Call { walk: Walk::Windows(shift), ..heads });
        self.skip_product(&block.project, &block.attn_skip, [a, f, self.current], self.pooled);
    }

    fn global_block(&mut self, block: &Block, Expert { expand, contract }: &Expert, depth: usize) {
        let (c, x, span) = (block.channels(), self.current, Block::GLOBAL_CONTRACT_SPAN);
        let spans = contract.inputs() / span;
        let token_bytes = [2 * c, 2 * c, expand.outputs(), spans * c * size_of::<f16>(), c, c, c];
        let [keys_and_values, _, hidden, partials, queries, f, a] = self.scratch(depth, token_bytes);
        // In a chain, one tile may write the next block's keys while another still attends to these. It gets no further.
        self.scratch.swap(0, 1);
        let feed = call("expand_1024", depth, (x, hidden), expand.outputs() / 64, |p, i| p.outputs(expand, 64, i));
        self.push_as(Role::Feed, feed);
        let contraction = call("contract_1024", depth, (hidden, f), spans * c / 64, |pack, column| {
            let (first_input, first_output) = (column / (c / 64) * span, column % (c / 64) * 64);
            let outputs = first_output..first_output + 64;
            pack.part(|n| contract.column(n), first_input..first_input + span, outputs.clone());
            // The other spans start from zero.
            pack.vector(if first_input == 0 { &block.ffn_skip[outputs] } else { &[f16::ZERO; 64] });
        });
        self.push_as(
            Role::Contract,
            Call { skip: Some(x), other: Some(partials), extra: Some(COUNTERS), ..contraction },
        );
        let qkv = call("qkv_1024", depth, (f, queries), c / 32, |pack, head| {
            pack.outputs(&block.qkv, 96, head);
            pack.scales(&block.scales[head..=head]);
        });
        self.push_as(Role::Qkv, Call { other: Some(keys_and_values), ..qkv });
        let attention = call("attention_1024", depth, (queries, a), c / 32, |_, _| {});
        self.push_as(Role::Attention, Call { other: Some(keys_and_values), walk: Walk::Queries, ..attention });
        self.skip_product(&block.project, &block.attn_skip, [a, f, x], None);
    }

    /// `output = Q(mul(input, matrix, skip(skip, scale)))`.
    fn skip_product(
        &mut self,
        matrix: &CodeMatrix,
        scale: &[f16],
        [input, skip, output]: [TensorId; 3],
        pool: Option<TensorId>,
    ) {
        let (name, depth) = (format!("skip_{}", scale.len()), self.program.tensors[input].depth);
        let width = self.tiling.skip_outputs[depth];
        let product = call(name, depth, (input, output), scale.len() / width, |pack, i| {
            pack.skip_product(matrix, scale, width, i);
        });
        self.push_as(Role::Skip, Call { skip: Some(skip), other: pool, other_depth: depth + 1, ..product });
    }

    fn down(&mut self, widen: Option<&CodeMatrix>, depth: usize) {
        let pooled = self.pooled.take().expect("the segment before a way down ends in a pool");
        self.scratch.clear();
        self.laterals[depth - 1] = self.current;
        self.current = pooled;
        let Some(widen) = widen else { return };
        self.current = self.tensor(depth, widen.outputs());
        let name = format!("widen_{}", widen.inputs());
        let product = call(name, depth, (pooled, self.current), widen.outputs() / 64, |p, i| p.outputs(widen, 64, i));
        self.push(Call { other_depth: depth - 1, ..product });
    }

    /// Without `narrow`, the deeper depths are dead: the kernel then reads zeros, and the lateral is the current tensor.
    fn up(&mut self, narrow: Option<&CodeMatrix>, lateral_scale: &[f16], depth: usize) {
        let (c, deeper) = (lateral_scale.len(), self.current);
        self.scratch.clear();
        if narrow.is_some() {
            self.current = self.laterals[depth];
        }
        let zeros = vec![0; 2 * c];
        let product = call(format!("narrow_{}", 2 * c), depth + 1, (deeper, self.current), c / 64, |pack, i| {
            pack.part(|n| narrow.map_or(&zeros, |narrow| narrow.column(n)), 0..2 * c, 64 * i..64 * (i + 1));
            pack.vector(&lateral_scale[64 * i..][..64]);
        });
        self.push(Call { input: narrow.map(|_| deeper), other_depth: depth, ..product });
    }

    fn tensor(&mut self, depth: usize, token_bytes: usize) -> TensorId {
        self.program.tensors.push(Tensor { depth, token_bytes });
        self.program.tensors.len() - 1
    }

    /// The blocks of a chain share these, since its counters guard a tile only while it keeps its place.
    fn scratch<const N: usize>(&mut self, depth: usize, token_bytes: [usize; N]) -> [TensorId; N] {
        if self.scratch.is_empty() {
            self.scratch = token_bytes.map(|bytes| self.tensor(depth, bytes)).into();
        }
        std::array::from_fn(|i| self.scratch[i])
    }

    fn push_as(&mut self, role: Role, call: Call) {
        let is_chained = self.tiling.has_chains || role == Role::Block;
        self.push(Call { role: is_chained.then_some(role), ..call });
    }

    fn push(&mut self, call: Call) {
        self.program.calls.push(call);
    }
}

fn call(
    kernel: impl Into<String>,
    depth: usize,
    (input, output): (TensorId, TensorId),
    columns: usize,
    pack_column: impl Fn(&mut Pack, usize) + Sync,
) -> Call {
    let weights = Pack::columns(columns, pack_column);
    Call { kernel: kernel.into(), weights, columns, depth, input: Some(input), output: Some(output), ..Call::default() }
}

/// Whether any input could take a column past the largest half. Rounding adds under 4% over 64 steps.
fn may_overflow(matrix: &CodeMatrix) -> bool {
    const WEIGHTS_FOR_A_THREAD: usize = 1 << 16;
    let reach = |column: &[u8]| 448.0 * column.iter().map(|&weight| value(weight & 0x7f)).sum::<f64>();
    let outputs = (0..matrix.outputs()).into_par_iter().with_min_len(WEIGHTS_FOR_A_THREAD / matrix.inputs());
    outputs.any(|output| reach(matrix.column(output)) > 60_000.0)
}

/// Hopper's half step needs a power of two above each weight, and there is none above these.
fn has_huge_weight(matrix: &HalfMatrix) -> bool {
    matrix.columns().flatten().any(|weight| weight.to_f32().abs() >= 32768.0)
}

fn unsupported(rule: &str) -> Error {
    Error::Unsupported(rule.into())
}
