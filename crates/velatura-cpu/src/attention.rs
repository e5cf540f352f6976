//! Window and global attention. Queries are the lanes; keys and values act as a matrix of weights.

use crate::block::{Buffer, Work, Worker};
use crate::kernels::Panel;
use crate::packed::{Head, PackedBlock};
use crate::simd::{Codes, Row, WIDTH};
use crate::tensor::Tensor;
use bytemuck::Zeroable;
use std::sync::{PoisonError, RwLock};
use velatura_net::Size;
use velatura_net::scalar::global_padding;

/// One head's keys and values for 64 tokens. Those of absent tokens are zero.
#[derive(Clone, Copy, Zeroable)]
struct Run {
    /// From 32 channels to 64 tokens.
    keys: [Panel; 4],
    /// From 64 tokens to 32 channels.
    values: [Panel; 4],
}

/// What the first half of a global block leaves for the second.
pub struct Global {
    size: Size,
    queries: Tensor<Codes>,
    /// For each head, the tokens in row-major order.
    runs: Vec<RwLock<Vec<Run>>>,
}

impl Global {
    pub fn new(size: Size, channels: usize) -> Self {
        let runs = |_| RwLock::new(bytemuck::zeroed_vec(size.area().div_ceil(64)));
        Self { size, queries: Tensor::zeroed(size, channels), runs: (0..channels / 32).map(runs).collect() }
    }

    /// What `new` allocates.
    pub fn bytes(size: Size, channels: usize) -> u64 {
        (size.area() * channels + size.area().div_ceil(64) * size_of::<Run>() * (channels / 32)) as u64
    }
}

impl Worker<'_> {
    /// One head's query, key and value: scaled, and yet to become codes.
    fn qkv<'a>(self, f: &[Row], head: &Head, z: &'a mut [Row], run: &mut Buffer) -> [&'a mut [Row]; 3] {
        z.fill(Row::ZERO);
        self.mul(f, &head.qkv, z, run);
        let (query, rest) = z.split_at_mut(32 * self.tiles());
        let (key, value) = rest.split_at_mut(32 * self.tiles());
        (self.kernels.normalise)(query, &head.factors);
        (self.kernels.normalise)(key, &[]);
        [query, key, value]
    }

    fn panel(self, rows: &[Row], tile: usize) -> Panel {
        let mut panel = Panel::zeroed();
        (self.kernels.encode)(&rows[tile..], self.tiles(), &mut panel);
        panel
    }

    /// From `f` to the block's `raw`, for a batch that is a window.
    pub fn attend_in_window(self, block: &PackedBlock, raw: &mut [Row], work: &mut Work) {
        let (kernels, tiles) = (self.kernels, self.tiles());
        let f = work.input.take(raw.len());
        self.split(raw, f, block.narrow);
        let mut window = Run::zeroed();
        for (head, a) in block.heads.iter().zip(work.joined.zeroed(raw.len()).chunks_exact_mut(32 * tiles)) {
            let z = work.hidden.take(96 * tiles);
            let [query, key, value] = self.qkv(f, head, z, &mut work.run);
            (kernels.quantise)(query);
            for (tile, &quarter) in self.batch.quarters().iter().enumerate() {
                (kernels.encode)(&key[tile..], tiles, &mut window.keys[quarter]);
                for (part, square) in self.panel(value, tile).as_chunks().0.iter().enumerate() {
                    let panel = &mut window.values[quarter / 2 * 2 + part];
                    (kernels.transpose)(square, &mut panel.as_chunks_mut().0[quarter % 2]);
                }
            }
            let (query, scores) = z.split_at_mut(32 * tiles);
            self.start_from_prior(&head.prior, scores);
            (kernels.mul)(query, &window.keys, scores, tiles);
            (kernels.softmax)(scores);
            (kernels.mul)(scores, &window.values, a, tiles);
        }
        self.project(block, raw, work);
    }

    fn start_from_prior(self, prior: &[Row], scores: &mut [Row]) {
        if scores.len() == prior.len() {
            return scores.copy_from_slice(prior);
        }
        for (scores, prior) in scores.chunks_exact_mut(self.tiles()).zip(prior.chunks_exact(4)) {
            scores.iter_mut().zip(self.batch.quarters()).for_each(|(score, &quarter)| *score = prior[quarter]);
        }
    }

    /// The first half of global attention: quantises `f`, and leaves its queries, keys and values in `global`.
    pub fn publish(self, block: &PackedBlock, f: &mut [Row], global: &Global, work: &mut Work) {
        (self.kernels.quantise)(f);
        let queries = work.joined.take(f.len());
        let shares = queries.chunks_exact_mut(32 * self.tiles());
        for ((head, runs), share) in block.heads.iter().zip(&global.runs).zip(shares) {
            let [query, key, value] = self.qkv(f, head, work.hidden.take(96 * self.tiles()), &mut work.run);
            share.copy_from_slice(query);
            let mut runs = runs.write().unwrap_or_else(PoisonError::into_inner);
            for (index, tile) in self.batch.tiles() {
                let (key, value) = (self.panel(key, index), self.panel(value, index));
                for lane in 0..WIDTH {
                    let token = tile.token(lane, global.size.width);
                    let (run, j) = (&mut runs[token / 64], token % 64);
                    for c in 0..32 {
                        run.keys[j / 16][c][j % 16] = key[c][lane];
                        run.values[j / 32 * 2 + c / 16][j % 32][c % 16] = value[c][lane];
                    }
                }
            }
        }
        self.store(queries, &global.queries);
    }

    /// The second half, once every batch has done the first: from `Q(f)` to the block's `raw`.
    pub fn attend_to_all(self, block: &PackedBlock, raw: &mut [Row], global: &Global, work: &mut Work) {
        let (kernels, tiles) = (self.kernels, self.tiles());
        let queries = work.input.take(raw.len());
        self.load(&global.queries, queries);
        let shares = queries.chunks_exact(32 * tiles).zip(work.joined.zeroed(raw.len()).chunks_exact_mut(32 * tiles));
        for (runs, (query, a)) in global.runs.iter().zip(shares) {
            let totals = work.run.zeroed(tiles);
            for run in runs.read().unwrap_or_else(PoisonError::into_inner).iter() {
                let scores = work.hidden.zeroed(64 * tiles);
                (kernels.mul)(query, &run.keys, scores, tiles);
                (kernels.exponentiate)(scores, totals);
                (kernels.mul)(scores, &run.values, a, tiles);
            }
            (kernels.divide)(a, totals, global_padding(global.size.area()).to_f32());
        }
        self.project(block, raw, work);
    }
}
