//! Parameters in the order that each kernel reads them.

use super::tensor::{channel_at, first_slot};
use rayon::prelude::*;
use std::ops::Range;
use velatura_net::{Block, CodeMatrix, Expert, HalfMatrix, f16};

/// The halves of one head's prior.
pub const PRIOR: usize = 64 * 64;

/// The weights of one launch, column of the grid after column.
#[derive(Default)]
pub struct Pack(pub Vec<u8>);

impl Pack {
    /// Packs `count` columns of the grid, which all have one size. The threads also share the new memory's page faults.
    pub fn columns(count: usize, column: impl Fn(&mut Self, usize) + Sync) -> Self {
        let packed = |index| {
            let mut pack = Self::default();
            column(&mut pack, index);
            pack.0
        };
        let first = packed(0);
        let mut all = vec![0; count * first.len()];
        all.par_chunks_mut(first.len().max(1)).enumerate().for_each(|(index, bytes)| match index {
            0 => bytes.copy_from_slice(&first),
            _ => bytes.copy_from_slice(&packed(index)),
        });
        Self(all)
    }

    /// Part of a matrix, as `[group of 16 inputs][output][16]`.
    pub fn part<'a>(&mut self, column: impl Fn(usize) -> &'a [u8], inputs: Range<usize>, outputs: Range<usize>) {
        self.0.reserve(inputs.len() * outputs.len());
        for first in inputs.step_by(16) {
            for output in outputs.clone() {
                let group = &column(output)[first..first + 16];
                self.0.extend(std::array::from_fn::<_, 16, _>(|k| group[channel_at(k)]));
            }
        }
    }

    /// The `index`th run of `width` outputs of a matrix.
    pub fn outputs(&mut self, matrix: &CodeMatrix, width: usize, index: usize) {
        self.part(|n| matrix.column(n), 0..matrix.inputs(), index * width..(index + 1) * width);
    }

    pub fn matrix(&mut self, matrix: &CodeMatrix) {
        self.outputs(matrix, matrix.outputs(), 0);
    }

    /// Expand and then contract, for each 128 hidden channels.
    pub fn expert(&mut self, Expert { expand, contract }: &Expert) {
        for part in 0..expand.outputs() / 128 {
            self.outputs(expand, 128, part);
            self.part(|n| contract.column(n), 128 * part..128 * (part + 1), 0..contract.outputs());
        }
    }

    /// One factor a channel, as `[slab][lane % 4][8 channels][pair]`.
    pub fn vector(&mut self, vector: &[f16]) {
        self.halves((0..vector.len()).map(|i| {
            let (slab, lane, eight, member) = (i / 32, i / 8 % 4, i / 2 % 4, i % 2);
            vector[32 * slab + 8 * eight + 2 * lane + member]
        }));
    }

    /// Up to 32 scales, each in both halves of a word.
    pub fn scales(&mut self, scales: &[f16]) {
        self.halves((0..64).map(|i| scales.get(i / 2).copied().unwrap_or_default()));
    }

    /// One head's prior as the accumulators of a warpgroup: `[4 registers][thread][register][pair]`.
    pub fn prior(&mut self, prior: &[f16]) {
        self.halves((0..4096).map(|i| {
            let (thread, register) = (i / 8 % 128, i / 1024 * 4 + i / 2 % 4);
            let query = thread / 32 * 16 + first_slot(thread % 32) + register % 2;
            let key = register / 2 * 8 + thread % 4 * 2 + i % 2;
            prior[64 * query + key]
        }));
    }

    /// The `index`th run of `width` outputs of a merge or a projection, and of its skip vector.
    pub fn skip_product(&mut self, matrix: &CodeMatrix, skip: &[f16], width: usize, index: usize) {
        self.outputs(matrix, width, index);
        self.vector(&skip[index * width..][..width]);
    }

    /// One head's columns of qkv, its prior and its scale.
    pub fn window_head(&mut self, block: &Block, priors: &[f16], head: usize) {
        self.outputs(&block.qkv, 96, head);
        self.prior(&priors[PRIOR * head..][..PRIOR]);
        self.scales(&block.scales[head..=head]);
    }

    /// All that one warp reads of an expert block, in the order of kernels/network/warp_team.cuh: the `part`th expert
    /// and head, and that run of 32 outputs of the merge and of the projection.
    pub fn warp_part(&mut self, block: &Block, expert: &Expert, merge: &CodeMatrix, priors: &[f16], part: usize) {
        for half in 0..2 {
            self.outputs(&expert.expand, 64, half);
            self.part(|n| expert.contract.column(n), 64 * half..64 * (half + 1), 0..32);
        }
        self.outputs(merge, 32, part);
        let (query, value) = (96 * part, 96 * part + 64);
        for outputs in [query..value, value..value + 32] {
            self.part(|n| block.qkv.column(n), 0..block.channels(), outputs);
        }
        self.prior_by_tiles(&priors[PRIOR * part..][..PRIOR]);
        self.outputs(&block.project, 32, part);
        self.vector(&block.ffn_skip[32 * part..][..32]);
        self.vector(&block.attn_skip[32 * part..][..32]);
        self.scales(&block.scales[part..=part]);
    }

    /// The same as [`Self::prior`], as `[tile][4 registers][lane][register][pair]`.
    fn prior_by_tiles(&mut self, prior: &[f16]) {
        let mut whole = Self::default();
        whole.prior(prior);
        for tile in 0..4 {
            whole.0.chunks(32 * 16).skip(tile).step_by(4).for_each(|registers| self.0.extend(registers));
        }
    }

    pub fn half_matrix(&mut self, matrix: &HalfMatrix) {
        let weight = |c, n| if n < matrix.outputs() { matrix.column(n)[c] } else { f16::ZERO };
        self.half_weights(matrix.inputs(), matrix.outputs().next_multiple_of(8), weight);
    }

    /// `[8 outputs][8 inputs][lane]` of two weights, twice, each time with a cancelling pair: see
    /// kernels/network/half_step.cuh.
    pub fn half_weights(&mut self, inputs: usize, outputs: usize, weight: impl Fn(usize, usize) -> f16) {
        let above = |w: f16| if w == f16::ZERO { w } else { f16::from_bits((w.to_bits() & 0x7c00).max(0x400) + 0x400) };
        for i in 0..outputs * inputs / 2 {
            let (lane, group, tile) = (i % 32, i / 32 % (inputs / 8), i / 32 / (inputs / 8));
            let [a, b] = [0, 1].map(|c| weight(8 * group + lane % 4 * 2 + c, 8 * tile + lane / 4));
            self.halves([a, b, above(a), -above(a), a, b, above(b), -above(b)]);
        }
    }

    /// What every whole-block kernel starts with.
    pub fn block_body(&mut self, block: &Block, experts: &[Expert], merge: Option<&CodeMatrix>) {
        experts.iter().for_each(|expert| self.expert(expert));
        if let Some(merge) = merge {
            self.matrix(merge);
        }
        (0..block.scales.len()).for_each(|head| self.outputs(&block.qkv, 96, head));
        self.matrix(&block.project);
        self.vector(&block.ffn_skip);
        self.vector(&block.attn_skip);
        self.scales(&block.scales);
    }

    fn halves(&mut self, halves: impl IntoIterator<Item = f16>) {
        self.0.extend(halves.into_iter().flat_map(f16::to_le_bytes));
    }
}
