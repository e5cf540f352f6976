//! The CPU as a device.

use super::{Device, Target};
use crate::{Backend, Model, Precision, Selection};
use velatura_cpu::{CpuEngine, CpuWeights, FirstLateral, Route};
use velatura_frame::{CpuPipeline, Memory, Pipeline, Shape, StandIn};
use velatura_net::{self as net, Engine, EngineError, Field};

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

/// Memory matters most for a photograph, and time for video, up to 4K.
fn first_lateral(shape: &Shape) -> FirstLateral {
    const LARGE_PHOTOGRAPH: usize = 4 << 20;
    const PAST_4K: usize = 10 << 20;
    let most_pixels = if shape.keeps_history { PAST_4K } else { LARGE_PHOTOGRAPH };
    if shape.field.size().area() > most_pixels { FirstLateral::MadeAgain } else { FirstLateral::Kept }
}

impl Cpu {
    fn engine_with(&self, field: Field, lateral: FirstLateral) -> Result<Box<dyn Engine>, EngineError> {
        let Some((model, precision)) = &self.0 else { return Ok(Box::new(StandIn)) };
        let prepare = || Ok(CpuWeights::new(&model.network(), *precision, Route::best()));
        Ok(Box::new(CpuEngine::with_lateral(model.prepared.cpu.get(*precision, prepare)?, field, lateral)))
    }

    fn engine_memory(&self, shape: &Shape) -> Memory {
        let Some((model, _)) = &self.0 else { return Memory::default() };
        let activations = CpuEngine::bytes_needed(&model.network(), shape.field, first_lateral(shape));
        let weights = CpuWeights::bytes_needed(&model.network());
        Memory { activations, weights, total: activations + weights }
    }
}

impl Target for Cpu {
    fn free_bytes(&self) -> Result<u64, EngineError> {
        Ok(crate::host_memory::free_host_bytes())
    }

    fn needed_bytes(&self, shape: &Shape) -> u64 {
        self.engine_memory(shape).total + CpuPipeline::bytes(shape)
    }

    fn pipeline(&self, shape: Shape) -> Result<Box<dyn Pipeline>, EngineError> {
        let engine = self.engine_with(shape.field, first_lateral(&shape))?;
        Ok(Box::new(CpuPipeline::new(shape, engine, self.engine_memory(&shape))))
    }

    fn engine(&self, field: Field) -> Result<Box<dyn Engine>, EngineError> {
        self.engine_with(field, FirstLateral::Kept)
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
