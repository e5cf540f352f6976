//! The matrix products of a block, for one batch of tiles in one thread's scratch rows.

use crate::kernels::{Kernels, SLAB};
use crate::packed::{Expert, Feed, Matrix, PackedBlock};
use crate::simd::{Codes, Row, WIDTH};
use crate::tensor::{Batch, Tensor};

/// Rows that grow to the most that was ever asked for, and hold whatever was last left in them.
#[derive(Default)]
pub struct Buffer(Vec<Row>);

impl Buffer {
    pub fn take(&mut self, rows: usize) -> &mut [Row] {
        if self.0.len() < rows {
            self.0.resize(rows, Row::ZERO);
        }
        &mut self.0[..rows]
    }

    pub fn zeroed(&mut self, rows: usize) -> &mut [Row] {
        let rows = self.take(rows);
        bytemuck::fill_zeroes(rows);
        rows
    }
}

/// One thread's working rows.
#[derive(Default)]
pub struct Scratch {
    /// The halves that each part of a step starts from, and adds its result to.
    pub raw: Buffer,
    pub work: Work,
}

#[derive(Default)]
pub struct Work {
    /// The values of `raw`'s codes.
    pub input: Buffer,
    /// The outputs of all experts, or of all heads.
    pub joined: Buffer,
    /// One expert's hidden channels, or one head's query, key, value and scores.
    pub hidden: Buffer,
    /// The result of one span.
    pub run: Buffer,
}

/// The kernels, applied to one batch.
#[derive(Clone, Copy)]
pub struct Worker<'a> {
    pub kernels: &'a Kernels,
    pub batch: &'a Batch,
}

impl Worker<'_> {
    pub fn tiles(self) -> usize {
        self.batch.len()
    }

    pub fn load(self, tensor: &Tensor<Codes>, rows: &mut [Row]) {
        for (index, tile) in self.batch.tiles() {
            tensor.with(tile, |codes| (self.kernels.decode)(codes, &mut rows[index..], self.tiles()));
        }
    }

    pub fn store(self, rows: &[Row], tensor: &Tensor<Codes>) {
        for (index, tile) in self.batch.tiles() {
            tensor.with(tile, |codes| (self.kernels.encode)(&rows[index..], self.tiles(), codes));
        }
    }

    /// `sums = mul(x, matrix, sums, span)`.
    pub fn mul(self, x: &[Row], matrix: &Matrix, sums: &mut [Row], run: &mut Buffer) {
        let panels = matrix.panels.chunks_exact(matrix.span / SLAB * matrix.outputs / WIDTH);
        for (index, (x, panels)) in x.chunks_exact(matrix.span * self.tiles()).zip(panels).enumerate() {
            if index == 0 {
                (self.kernels.mul)(x, panels, sums, self.tiles());
            } else {
                let run = run.zeroed(sums.len());
                (self.kernels.mul)(x, panels, run, self.tiles());
                (self.kernels.add)(sums, run);
            }
        }
    }

    /// From a block's input to `f`. Unless `quantised`, the input is halves that have yet to become codes.
    pub fn feed_forward(self, block: &PackedBlock, raw: &mut [Row], quantised: bool, work: &mut Work) {
        let Work { input, joined, hidden, run } = work;
        let x = input.take(raw.len());
        if quantised {
            x.copy_from_slice(raw);
        } else {
            self.split(raw, x, block.skips_raw);
        }
        (self.kernels.scale)(raw, &block.ffn_skip);
        match &block.feed {
            Feed::Single(expert) => self.expert(x, expert, raw, hidden, run),
            Feed::Mixed { entry, experts, merge } => {
                if let Some(entry) = entry {
                    let g = joined.zeroed(x.len());
                    self.mul(x, entry, g, run);
                    (self.kernels.quantise)(g);
                    x.copy_from_slice(g);
                }
                let (m, share) = (joined.zeroed(x.len()), x.len() / experts.len());
                for ((expert, own), m) in experts.iter().zip(x.chunks_exact(share)).zip(m.chunks_exact_mut(share)) {
                    self.expert(if entry.is_some() { own } else { x }, expert, m, hidden, run);
                }
                (self.kernels.quantise)(m);
                self.mul(m, merge, raw, run);
            }
        }
    }

    /// `values = Q(raw)`; and `raw = Q(raw)` too, unless the skip connection is to `keep_halves`.
    pub fn split(self, raw: &mut [Row], values: &mut [Row], keep_halves: bool) {
        values.copy_from_slice(raw);
        (self.kernels.quantise)(values);
        if !keep_halves {
            raw.copy_from_slice(values);
        }
    }

    fn expert(self, x: &[Row], expert: &Expert, sums: &mut [Row], hidden: &mut Buffer, run: &mut Buffer) {
        let hidden = hidden.zeroed(expert.expand.outputs * self.tiles());
        self.mul(x, &expert.expand, hidden, run);
        (self.kernels.activate)(hidden);
        self.mul(hidden, &expert.contract, sums, run);
    }

    /// From the skip connection in `raw` and the heads' halves in `work.joined` to the block's `raw`.
    pub fn project(self, block: &PackedBlock, raw: &mut [Row], work: &mut Work) {
        let a = work.joined.take(raw.len());
        (self.kernels.quantise)(a);
        (self.kernels.scale)(raw, &block.attn_skip);
        self.mul(a, &block.project, raw, &mut work.run);
    }
}
