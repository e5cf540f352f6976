//! The CPU as a device.

use super::{Device, Target};
use crate::{Backend, Model, Precision, Selection};
use velatura_cpu::{CpuEngine, CpuWeights, Route};
use velatura_frame::{CpuPipeline, Memory, Pipeline, Shape, StandIn};
use velatura_net::{self as net, DEPTHS, Engine, EngineError, Field, channels};

/// The model and the precision; with none, the stand-in.
struct Cpu(Option<(Model, net::Precision)>);

pub(super) fn device() -> Device {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let routes: Vec<_> = Route::available().iter().map(Route::to_string).collect();
    Device {
        backend: Backend::Cpu,
        index: 0,
        name: format!("the CPU ({})", Route::best()),
        details: format!("{threads} threads; {}", routes.join(", ")),
        precisions: vec![Precision::Fast, Precision::Exact],
        problem: None,
    }
}

pub(super) fn open(model: &Model, precision: net::Precision) -> Box<dyn Target> {
    Box::new(Cpu(Some((model.clone(), precision))))
}

pub(crate) fn stand_in() -> (Box<dyn Target>, Selection) {
    let (backend, precision, device) = (Backend::Cpu, Precision::Exact, "a stand-in for the network".into());
    (Box::new(Cpu(None)), Selection { backend, precision, device, passed_over: Vec::new() })
}

/// About what the weights take.
fn weight_bytes(model: &Model) -> u64 {
    net::layout::records(model.network().topology).iter().map(|record| record.byte_len() as u64).sum()
}

impl Cpu {
    fn engine_memory(&self, field: Field) -> Memory {
        let Some((model, _)) = &self.0 else { return Memory::default() };
        // Each depth holds its own codes, and for the depth above a code and an f32 a channel.
        let token = |depth: usize| channels(depth) + [0, 1, 5][depth.min(2)] * channels(depth.saturating_sub(1));
        let activations = (0..DEPTHS).map(|depth| (field.at(depth).area() * token(depth)) as u64).sum();
        let weights = weight_bytes(model);
        Memory { activations, weights, total: activations + weights }
    }
}

impl Target for Cpu {
    fn free_bytes(&self) -> Result<u64, EngineError> {
        Ok(crate::host_memory::free_host_bytes())
    }

    fn needed_bytes(&self, shape: &Shape) -> u64 {
        self.engine_memory(shape.field).total + CpuPipeline::bytes(shape)
    }

    fn pipeline(&self, shape: Shape) -> Result<Box<dyn Pipeline>, EngineError> {
        Ok(Box::new(CpuPipeline::new(shape, self.engine(shape.field)?, self.engine_memory(shape.field))))
    }

    fn engine(&self, field: Field) -> Result<Box<dyn Engine>, EngineError> {
        let Some((model, precision)) = &self.0 else { return Ok(Box::new(StandIn)) };
        let prepare = || Ok(CpuWeights::new(&model.network(), *precision, Route::best()));
        Ok(Box::new(CpuEngine::new(model.prepared.cpu.get(*precision, prepare)?, field)))
    }
}

/// Another target's network inside the CPU's frame, so that tests can compare two frames on the same head.
pub(crate) struct FrameOnCpu(pub Box<dyn Target>);

impl Target for FrameOnCpu {
    fn free_bytes(&self) -> Result<u64, EngineError> {
        self.0.free_bytes()
    }

    fn needed_bytes(&self, shape: &Shape) -> u64 {
        self.0.needed_bytes(shape)
    }

    fn pipeline(&self, shape: Shape) -> Result<Box<dyn Pipeline>, EngineError> {
        Ok(Box::new(CpuPipeline::new(shape, self.engine(shape.field)?, Memory::default())))
    }

    fn engine(&self, field: Field) -> Result<Box<dyn Engine>, EngineError> {
        self.0.engine(field)
    }
}
