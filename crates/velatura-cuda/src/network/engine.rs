//! The network built for one field: its arena, its launches and their graph.

use super::arena::Arena;
use super::launch::{self, Args};
use super::program::{self, TensorId};
use super::tensor::Order;
use super::weights::CudaWeights;
use crate::driver::{Buffer, CudaStream, Geometry, Graph};
use crate::error::{Error, Result};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;
use velatura_net::number::without_nan;
use velatura_net::{Engine, EngineError, Field, HEAD_LANES, LANES, Probe, f16};

/// Frames behind each figure of a profile.
const PROFILE_FRAMES: usize = 9;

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
    launches: Vec<(Geometry, Args)>,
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
        arena.clear(&stream)?;
        stream.synchronize()?;
        let launches = weights.program.calls.iter().zip(&weights.bound).map(|(call, (kernel, address))| {
            let args = Args::new(call, field, *address, |tensor| arena.address() + offsets[tensor] as u64);
            (launch::geometry(call, field, kernel.shape, weights.gpu.info()), args)
        });
        let launches = launches.collect();
        Ok(Self { weights, field, stream, arena, offsets, launches, graph: None })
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
        (0..self.launches.len()).try_for_each(|index| self.launch(stream, index))
    }

    /// The same for one part of the network. The parts must come in order, and each run of rows after the one above.
    pub fn enqueue_part(&self, stream: &CudaStream, part: Part) -> Result<()> {
        let last = self.launches.len() - 1;
        let (index, rows) = match part {
            Part::First(rows) => (0, rows),
            Part::Middle => return (1..last).try_for_each(|index| self.launch(stream, index)),
            Part::Last(rows) => (last, rows),
        };
        assert!(rows.end <= self.field.size().height, "rows {rows:?} are outside the field");
        self.launch_with(stream, index, self.launches[index].1.for_rows(rows))
    }

    /// The GPU time of the network alone, for each of `frames` runs.
    pub fn time(&mut self, lanes: &[f16], frames: usize) -> Result<Vec<Duration>> {
        let (lanes, graph) = (self.spare_lanes(lanes)?, self.graph_without(None)?);
        (0..frames).map(|_| self.time_graph(&graph, &lanes)).collect()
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
        for call in &self.weights.program.calls {
            match rows.iter_mut().find(|row| row.0 == call.kernel) {
                Some(row) => row.1 += 1,
                None => rows.push((call.kernel.clone(), 1, saving(&call.kernel)?)),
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

    fn graph_without(&self, kernel: Option<&str>) -> Result<Graph> {
        let mut kept = self.weights.program.calls.iter().enumerate().filter(|(_, call)| kernel != Some(&call.kernel));
        Graph::record(&self.stream, || kept.try_for_each(|(index, _)| self.launch(&self.stream, index)))
    }

    fn time_graph(&self, graph: &Graph, lanes: &Buffer) -> Result<Duration> {
        self.arena.copy_from(&self.stream, self.offsets[program::LANES], lanes)?;
        // SAFETY: the graph refers to the arena and the weights, which `self` holds.
        self.weights.gpu.time(&self.stream, || unsafe { graph.launch(&self.stream) })
    }

    fn launch(&self, stream: &CudaStream, index: usize) -> Result<()> {
        self.launch_with(stream, index, self.launches[index].1)
    }

    fn launch_with(&self, stream: &CudaStream, index: usize, args: Args) -> Result<()> {
        // SAFETY: every kernel of the network takes `Args`. `CudaWeights` checked the size of its weights, and the arena
        // holds each tensor at the size that these levels imply. No address depends on a tensor's content.
        unsafe { self.weights.bound[index].0.function.launch(stream, self.launches[index].0, args) }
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
            for (index, call) in engine.weights.program.calls.iter().enumerate() {
                engine.launch(&engine.stream, index)?;
                for &(boundary, tensor) in &call.boundaries {
                    engine.show(tensor, |codes| probe(boundary, codes))?;
                }
            }
            Ok(())
        })?)
    }
}
