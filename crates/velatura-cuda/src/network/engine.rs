//! The network built for one field: its arena, its launches and their graph.

use super::arena::Arena;
use super::chain::{self, ChainArgs, Link};
use super::launch::Args;
use super::prepared::{Prepared, chain_blocks};
use super::program::{self, TensorId};
use super::tensor::Order;
use super::warps;
use super::weights::CudaWeights;
use crate::driver::{Buffer, CudaStream, Geometry, Graph};
use crate::error::{Error, Result};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;
use velatura_net::number::without_nan;
use velatura_net::{DEPTHS, Engine, EngineError, Field, HEAD_LANES, LANES, Probe, f16};

/// Frames behind each figure of a profile.
const PROFILE_FRAMES: usize = 9;

/// The kernels index a tensor with 32 bits. This is about twice the largest field that a frame can have.
const MOST_PIXELS: usize = 1 << 29;

/// A share of the network's work. Its ends go by rows of the field, so that they can overlap an image's copies.
#[derive(Clone, Debug)]
pub enum Part {
    /// Reads these rows of the lanes. They must end on a multiple of 8.
    First(Range<usize>),
    /// All but the first and last blocks.
    Middle,
    /// Completes these rows of the head.
    Last(Range<usize>),
}

/// The network on a GPU, for one field.
pub struct CudaEngine {
    weights: Arc<CudaWeights>,
    field: Field,
    stream: Arc<CudaStream>,
    arena: Buffer,
    offsets: Vec<usize>,
    /// What the blocks of a chain tell each other. It must be zero at the start of each.
    counters: Buffer,
    calls: Vec<Prepared>,
    graph: Option<Graph>,
}

impl CudaEngine {
    /// The device memory that an engine for `field` takes.
    pub fn bytes_needed(weights: &CudaWeights, field: Field) -> usize {
        Arena::plan(&weights.program, field).bytes
    }

    /// Allocates the activations and prepares the launches.
    pub fn new(weights: Arc<CudaWeights>, field: Field) -> Result<Self> {
        let Arena { offsets, bytes } = Arena::plan(&weights.program, field);
        let (arena, stream) = (Buffer::new(&weights.gpu, bytes)?, weights.gpu.stream()?);
        if field.size().area() > MOST_PIXELS {
            return Err(Error::Unsupported(format!("a field of {} is beyond the kernels' indices", field.size())));
        }
        arena.clear(&stream)?;
        let chained = weights.program.calls.iter().filter(|call| call.role.is_some());
        let shallowest_chain = chained.map(|call| call.depth).min().unwrap_or(DEPTHS - 1);
        let counters = Buffer::new(&weights.gpu, chain::counters(field, shallowest_chain) * chain::COUNTER_BYTES)?;
        stream.synchronize()?;
        let address = |tensor: TensorId| arena.address() + offsets[tensor] as u64;
        let prepare = |index| Prepared::new(&weights, index, field, address, counters.address());
        let calls = (0..weights.bound.len()).map(prepare).collect();
        Ok(Self { weights, field, stream, arena, offsets, counters, calls, graph: None })
    }

    /// The device address of the lanes: `[y][x][16]` halves over the field. Running the network overwrites them.
    pub fn lanes_address(&self) -> u64 {
        self.arena.address() + self.offsets[program::LANES] as u64
    }

    /// The device address of the head: `[y][x][4]` halves. It lasts until the network runs again.
    pub fn head_address(&self) -> u64 {
        self.arena.address() + self.offsets[program::HEAD] as u64
    }

    /// The size of the arena, lanes and head included.
    pub fn activation_bytes(&self) -> usize {
        self.arena.bytes()
    }

    /// Puts every launch of the network on `stream`, which may be recording a graph.
    pub fn enqueue(&self, stream: &CudaStream) -> Result<()> {
        self.launch_all(stream, 0..self.calls.len())
    }

    /// The same for one part of the network. The parts must come in order, and each run of rows after the one above.
    pub fn enqueue_part(&self, stream: &CudaStream, part: Part) -> Result<()> {
        let last = self.calls.len() - 1;
        let (index, rows) = match part {
            Part::First(rows) => (0, rows),
            Part::Middle => return self.launch_all(stream, 1..last),
            Part::Last(rows) => (last, rows),
        };
        assert!(rows.end <= self.field.size().height, "rows {rows:?} are outside the field");
        self.launch_with(stream, index, self.calls[index].args.for_rows(rows))
    }

    /// The GPU time of the network alone, for each of `frames` runs. `head` gets the last one's result.
    pub fn time(&mut self, lanes: &[f16], head: &mut [f16], frames: usize) -> Result<Vec<Duration>> {
        self.check_length("head", head.len(), HEAD_LANES)?;
        let (lanes, graph) = (self.spare_lanes(lanes)?, self.graph_without(None)?);
        let times = (0..frames).map(|_| self.time_graph(&graph, &lanes)).collect::<Result<_>>()?;
        self.arena.read(&self.stream, self.offsets[program::HEAD], head)?;
        Ok(times)
    }

    /// Each kernel's name, its launches, and the time that a frame saves without them.
    ///
    /// Launches overlap, so this says more than timing each alone; the figures need not add up to the whole.
    pub fn profile(&mut self, lanes: &[f16]) -> Result<Vec<(String, usize, Duration)>> {
        let lanes = self.spare_lanes(lanes)?;
        let whole = self.graph_without(None)?;
        // Frames with and without the kernel take turns, so that a drifting clock affects both alike.
        let saving = |kernel: &str| -> Result<Duration> {
            let without = self.graph_without(Some(kernel))?;
            let pair = |_| Ok(self.time_graph(&whole, &lanes)?.saturating_sub(self.time_graph(&without, &lanes)?));
            let mut savings = (0..PROFILE_FRAMES).map(pair).collect::<Result<Vec<_>>>()?;
            Ok(*savings.select_nth_unstable(PROFILE_FRAMES / 2).1)
        };
        let mut rows: Vec<(String, usize, Duration)> = Vec::new();
        for (kernel, _) in self.named_launches() {
            match rows.iter_mut().find(|row| row.0 == kernel) {
                Some(row) => row.1 += 1,
                None => rows.push((kernel.clone(), 1, saving(&kernel)?)),
            }
        }
        Ok(rows)
    }

    fn spare_lanes(&self, lanes: &[f16]) -> Result<Buffer> {
        self.check_length("lanes", lanes.len(), LANES)?;
        let buffer = Buffer::new(&self.weights.gpu, size_of_val(lanes))?;
        buffer.write(&self.stream, 0, lanes)?;
        Ok(buffer)
    }

    /// Each launch's kernel and calls.
    fn named_launches(&self) -> impl Iterator<Item = (String, Range<usize>)> {
        let program = &self.weights.program;
        program.launches(0..self.calls.len()).into_iter().map(|calls| (program.calls[calls.start].function(), calls))
    }

    fn graph_without(&self, kernel: Option<&str>) -> Result<Graph> {
        let kept = self.named_launches().filter(|(name, _)| kernel != Some(name));
        Graph::record(&self.stream, || self.launch_each(&self.stream, kept.map(|(_, calls)| calls)))
    }

    fn time_graph(&self, graph: &Graph, lanes: &Buffer) -> Result<Duration> {
        self.arena.copy_from(&self.stream, self.offsets[program::LANES], lanes)?;
        // SAFETY: the graph refers to the arena and the weights, which `self` holds.
        self.weights.gpu.time(&self.stream, || unsafe { graph.launch(&self.stream) })
    }

    fn launch_all(&self, stream: &CudaStream, calls: Range<usize>) -> Result<()> {
        self.launch_each(stream, self.weights.program.launches(calls).into_iter())
    }

    fn launch_each(&self, stream: &CudaStream, launches: impl Iterator<Item = Range<usize>>) -> Result<()> {
        let program = &self.weights.program;
        // The chain, by its first call, whose counters the last launch has cleared.
        let mut cleared = None;
        for calls in launches {
            let first = calls.start;
            if program.calls[first].role.is_none() {
                self.launch_with(stream, first, self.calls[first].args)?;
            } else {
                if cleared != Some(first) {
                    self.counters.clear(stream)?;
                }
                self.launch_chain(stream, calls)?;
            }
            cleared = program.clears_counters(first).then_some(first + 1);
        }
        Ok(())
    }

    fn launch_chain(&self, stream: &CudaStream, calls: Range<usize>) -> Result<()> {
        let (program, gpu) = (&self.weights.program, &self.weights.gpu);
        let Prepared { kernel, is_small, geometry: first_tasks, .. } = &self.calls[calls.start];
        let link = |index: usize| {
            let (call, &Prepared { ref kernel, geometry, args, .. }) = (&program.calls[index], &self.calls[index]);
            let weight_bytes = self.weights.bound[index].kernel.shape.weight_bytes;
            let output_bytes = program.tensors[call.output?].token_bytes as u32;
            Some(Link { call, role: call.role?, shape: kernel.shape, geometry, args, weight_bytes, output_bytes })
        };
        let links: Vec<_> = calls.filter_map(link).collect();
        let blocks = chain_blocks(gpu.info());
        let args = ChainArgs::new(self.counters.address(), blocks, self.field, &links, *is_small);
        if self.weights.tiling.has_warp_teams {
            let geometry = warps::team_launch(*first_tasks, kernel.shape, gpu.info());
            // SAFETY: as below. These thread blocks draw tickets, so they need not all run at once.
            return unsafe { kernel.function.launch(stream, geometry, args) };
        }
        let geometry = Geometry {
            grid: (blocks, 1),
            block: (128 * (kernel.shape.warpgroups + kernel.shape.servers), 1),
            shared_bytes: kernel.shape.shared_bytes,
            starts_early: kernel.shape.starts_early != 0 && gpu.starts_cooperative_launches_early(),
        };
        // SAFETY: a chain takes `ChainArgs`. Its steps are sound as in `launch_with`, and each tile has a counter at zero.
        unsafe { kernel.function.launch_together(stream, geometry, args) }
    }

    fn launch_with(&self, stream: &CudaStream, index: usize, args: Args) -> Result<()> {
        let Prepared { kernel, geometry, .. } = &self.calls[index];
        // SAFETY: every kernel but a chain takes `Args`. `CudaWeights` checked the size of its weights, and the arena
        // holds each tensor at the size that these levels imply. No address depends on a tensor's content.
        unsafe { kernel.function.launch(stream, *geometry, args) }
    }

    fn check_length(&self, what: &str, found: usize, per_pixel: usize) -> Result<()> {
        let (size, expected) = (self.field.size(), self.field.size().area() * per_pixel);
        let wrong = || Error::Unsupported(format!("{found} halves of {what} for a {size} field, which has {expected}"));
        if found == expected { Ok(()) } else { Err(wrong()) }
    }

    /// Uploads the lanes, calls `run`, and downloads the head.
    fn frame(&mut self, lanes: &[f16], head: &mut [f16], run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.check_length("lanes", lanes.len(), LANES)?;
        self.check_length("head", head.len(), HEAD_LANES)?;
        self.arena.write(&self.stream, self.offsets[program::LANES], lanes)?;
        run(self)?;
        self.arena.read(&self.stream, self.offsets[program::HEAD], head)
    }

    fn launch_graph(&mut self) -> Result<()> {
        let graph = match self.graph.take() {
            Some(graph) => graph,
            None => self.graph_without(None)?,
        };
        // SAFETY: the graph refers to the arena and the weights, which `self` holds.
        unsafe { self.graph.insert(graph).launch(&self.stream) }
    }

    /// Lets `edit` see and change a tensor in plain order.
    fn show(&self, tensor: TensorId, edit: impl FnOnce(&mut [u8])) -> Result<()> {
        let order = Order::new(self.field, self.weights.program.tensors[tensor].depth);
        let mut device = vec![0u8; order.bytes()];
        self.arena.read(&self.stream, self.offsets[tensor], &mut device)?;
        let mut plain = order.to_plain(&device);
        edit(&mut plain);
        // The tensor cores would read a NaN code as NaN, where the network reads it as zero.
        plain.iter_mut().for_each(|code| *code = without_nan(*code));
        self.arena.write(&self.stream, self.offsets[tensor], &order.to_device(&plain))
    }
}

impl Engine for CudaEngine {
    fn run(&mut self, lanes: &[f16], head: &mut [f16]) -> std::result::Result<(), EngineError> {
        Ok(self.frame(lanes, head, Self::launch_graph)?)
    }

    fn capture(&mut self, lanes: &[f16], head: &mut [f16], probe: Probe<'_>) -> std::result::Result<(), EngineError> {
        Ok(self.frame(lanes, head, |engine| {
            let calls = engine.weights.program.calls.iter().enumerate();
            let mut launched = 0;
            for (index, call) in calls.filter(|(_, call)| !call.boundaries.is_empty()) {
                engine.launch_all(&engine.stream, launched..index + 1)?;
                launched = index + 1;
                for &(boundary, tensor) in &call.boundaries {
                    engine.show(tensor, |codes| probe(boundary, codes))?;
                }
            }
            engine.launch_all(&engine.stream, launched..engine.calls.len())
        })?)
    }
}
