//! The tensors of one field, and the passes over them.

use crate::attention::Global;
use crate::block::{Scratch, Work, Worker};
use crate::packed::Matrix;
use crate::pass::{PackedSink, PackedSource, Pass};
use crate::simd::{Codes, Row, WIDTH};
use crate::tensor::{Grid, Tensor, lock};
use crate::weights::CpuWeights;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;
use std::sync::{Arc, Mutex};
use velatura_net::{DEPTHS, Engine, EngineError, Field, HEAD_LANES, LANES, Probe, channels, f16};

/// The network for one field. It runs on the threads of the rayon pool that it is called in.
pub struct CpuEngine {
    weights: Arc<CpuWeights>,
    field: Field,
    levels: Vec<Level>,
    global: Option<Global>,
    /// The scratch rows that no thread is using.
    idle: Mutex<Vec<Scratch>>,
}

/// The tensors of one depth.
struct Level {
    /// The latest `out`. Blocks work in place, so it is the lateral while deeper steps run.
    codes: Tensor<Codes>,
    /// What came down from the depth above. Tokens that nothing pools into stay zero.
    pooled: Tensor<Codes>,
    /// `u`, on its way to the depth above.
    narrowed: Tensor<Row>,
}

impl CpuEngine {
    /// Makes the buffers for `field`.
    pub fn new(weights: Arc<CpuWeights>, field: Field) -> Self {
        let deepest = weights.passes.iter().map(|pass| pass.depth).max().unwrap_or(0);
        let level = |depth: usize| Level {
            codes: Tensor::zeroed(field.at(depth), channels(depth)),
            pooled: Tensor::zeroed(field.at(depth), if depth > 0 { channels(depth - 1) } else { 0 }),
            narrowed: Tensor::zeroed(field.at(depth), if depth > 1 { channels(depth - 1) } else { 0 }),
        };
        let global = (deepest == DEPTHS - 1).then(|| Global::new(field.at(deepest), channels(deepest)));
        Self { weights, field, levels: (0..=deepest).map(level).collect(), global, idle: Mutex::default() }
    }

    /// Does `job` for every batch of `grid`, in parallel.
    fn for_each(&self, grid: Grid, job: impl Fn(Worker<'_>, &mut Scratch) + Sync) {
        // Neighbours stay on one thread, in shares small enough that none finishes long after the others.
        let share = (grid.len() / (32 * rayon::current_num_threads())).max(1);
        (0..grid.len().div_ceil(share)).into_par_iter().with_max_len(1).for_each(|part| {
            let mut scratch = lock(&self.idle).pop().unwrap_or_default();
            for index in part * share..grid.len().min((part + 1) * share) {
                job(Worker { kernels: &self.weights.kernels, batch: &grid.batch(index) }, &mut scratch);
            }
            lock(&self.idle).push(scratch);
        });
    }

    fn frame(&self, lanes: &[f16], head: &mut [f16], mut probe: Option<Probe<'_>>) -> Result<(), EngineError> {
        let size = self.field.size();
        if (lanes.len(), head.len()) != (size.area() * LANES, size.area() * HEAD_LANES) {
            return Err(format!("{} lanes and a head of {} do not fit a {size} field", lanes.len(), head.len()).into());
        }
        let head: Vec<_> = head.chunks_mut(4 * size.width * HEAD_LANES).map(Mutex::new).collect();
        for pass in &self.weights.passes {
            self.run_pass(pass, lanes, &head);
            if let (Some(probe), Some(boundary)) = (&mut probe, pass.boundary) {
                self.levels[pass.depth].codes.edit_dense(|codes| probe(boundary, codes));
            }
        }
        Ok(())
    }

    fn run_pass(&self, pass: &Pass, lanes: &[f16], head: &[Mutex<&mut [f16]>]) {
        let depth = pass.depth;
        let (size, codes) = (self.field.at(depth), &self.levels[depth].codes);
        if let PackedSource::Up { narrow, .. } = &pass.source {
            self.narrow(depth + 1, narrow);
        }
        let block = pass.block.as_ref();
        let global = block.filter(|block| block.shift.is_none()).zip(self.global.as_ref());
        if let Some((block, global)) = global {
            self.for_each(Grid::any(size), |worker, Scratch { raw, work }| {
                let raw = raw.take(channels(depth) * worker.tiles());
                worker.load(codes, raw);
                worker.feed_forward(block, raw, true, work);
                worker.publish(block, raw, global, work);
                worker.store(raw, codes);
            });
        }
        let grid = match block.and_then(|block| block.shift) {
            Some(shift) => Grid::windows(size, shift),
            None => Grid::any(size),
        };
        self.for_each(grid, |worker, Scratch { raw, work }| {
            let raw = raw.take(channels(depth) * worker.tiles());
            self.open(worker, pass, lanes, raw, work);
            if let Some((block, global)) = global {
                worker.attend_to_all(block, raw, global, work);
            } else if let Some(block) = block {
                worker.feed_forward(block, raw, matches!(pass.source, PackedSource::Previous), work);
                worker.attend_in_window(block, raw, work);
            }
            self.close(worker, pass, raw, head, work);
        });
    }

    fn narrow(&self, depth: usize, narrow: &Matrix) {
        let Level { codes, narrowed, .. } = &self.levels[depth];
        self.for_each(Grid::any(self.field.at(depth)), |worker, Scratch { raw, work }| {
            let tiles = worker.tiles();
            let (x, u) = (work.input.take(channels(depth) * tiles), raw.zeroed(narrow.outputs * tiles));
            worker.load(codes, x);
            worker.mul(x, narrow, u, &mut work.run);
            for (index, tile) in worker.batch.tiles() {
                narrowed.with(tile, |rows| rows.iter_mut().zip(u.chunks(tiles)).for_each(|(row, u)| *row = u[index]));
            }
        });
    }

    /// Fills `raw` with the halves of the pass's source.
    fn open(&self, worker: Worker<'_>, pass: &Pass, lanes: &[f16], raw: &mut [Row], work: &mut Work) {
        let (kernels, tiles, depth) = (worker.kernels, worker.tiles(), pass.depth);
        let level = &self.levels[depth];
        let (lateral_scale, deep) = match &pass.source {
            PackedSource::Previous => return worker.load(&level.codes, raw),
            PackedSource::Entry { adapter } => {
                let x = work.input.take(LANES * tiles);
                self.read_lanes(worker, lanes, x);
                return (kernels.mul_halves)(x, adapter, raw, tiles);
            }
            PackedSource::Down { widen: None } => return worker.load(&level.pooled, raw),
            PackedSource::Down { widen: Some(widen) } => {
                let x = work.input.take(raw.len() / 2);
                worker.load(&level.pooled, x);
                raw.fill(Row::ZERO);
                return worker.mul(x, widen, raw, &mut work.run);
            }
            PackedSource::Rejoin { lateral_scale } => (lateral_scale, work.input.zeroed(raw.len())),
            PackedSource::Up { lateral_scale, .. } => {
                let deep = work.input.take(raw.len());
                for (index, (tile, corner)) in worker.batch.tiles().map(|(index, tile)| (index, tile.deeper())) {
                    self.levels[depth + 1]
                        .narrowed
                        .with(tile, |u| (kernels.spread)(u, corner, &mut deep[index..], tiles));
                }
                (lateral_scale, deep)
            }
            PackedSource::Surface { deep_scale, lateral_scale } => {
                let (deep, values) = (work.input.take(raw.len()), work.run.take(deep_scale.len()));
                for (index, (tile, corner)) in worker.batch.tiles().map(|(index, tile)| (index, tile.deeper())) {
                    self.levels[depth + 1].codes.with(tile, |codes| (kernels.decode)(codes, values, 1));
                    (kernels.spread)(values, corner, &mut deep[index..], tiles);
                }
                (kernels.scale)(deep, deep_scale);
                (lateral_scale, deep)
            }
        };
        worker.load(&level.codes, raw);
        (kernels.merge)(raw, lateral_scale, deep);
    }

    fn read_lanes(&self, worker: Worker<'_>, lanes: &[f16], x: &mut [Row]) {
        let mut tokens = [[0.0; LANES]; WIDTH];
        for (index, tile) in worker.batch.tiles() {
            for (line, tokens) in tokens.chunks_exact_mut(4).enumerate() {
                let start = tile.token(4 * line, self.field.size().width) * LANES;
                lanes[start..start + 4 * LANES].convert_to_f32_slice(tokens.as_flattened_mut());
            }
            for (lane, rows) in x.chunks_exact_mut(worker.tiles()).enumerate() {
                rows[index] = Row(std::array::from_fn(|token| tokens[token][lane]));
            }
        }
    }

    /// Stores what later steps need of `raw`.
    fn close(&self, worker: Worker<'_>, pass: &Pass, raw: &[Row], head: &[Mutex<&mut [f16]>], work: &mut Work) {
        let (kernels, tiles, depth) = (worker.kernels, worker.tiles(), pass.depth);
        if !matches!(pass.sink, PackedSink::Head(_)) || pass.boundary.is_some() {
            worker.store(raw, &self.levels[depth].codes);
        }
        if let PackedSink::Head(matrix) = &pass.sink {
            let sums = work.input.take(HEAD_LANES * tiles);
            (kernels.mul_halves)(raw, matrix, sums, tiles);
            for (index, tile) in worker.batch.tiles() {
                let mut strip = lock(&head[tile.y]);
                for (line, pixels) in strip.chunks_exact_mut(self.field.size().width * HEAD_LANES).enumerate() {
                    let values: [_; WIDTH] = std::array::from_fn(|i| {
                        let (pixel, output) = (i / HEAD_LANES, i % HEAD_LANES);
                        sums[output * tiles + index].0[4 * line + pixel]
                    });
                    pixels[tile.x * WIDTH..][..WIDTH].convert_from_f32_slice(&values);
                }
            }
        } else if let PackedSink::Pool = pass.sink {
            for (index, (tile, corner)) in worker.batch.tiles().map(|(index, tile)| (index, tile.deeper())) {
                self.levels[depth + 1].pooled.with(tile, |codes| (kernels.pool)(&raw[index..], tiles, codes, corner));
            }
        }
    }
}

impl Engine for CpuEngine {
    fn run(&mut self, lanes: &[f16], head: &mut [f16]) -> Result<(), EngineError> {
        self.frame(lanes, head, None)
    }

    fn capture(&mut self, lanes: &[f16], head: &mut [f16], probe: Probe<'_>) -> Result<(), EngineError> {
        self.frame(lanes, head, Some(probe))
    }
}
