//! The GPUs that wgpu reaches, as devices.

use super::{Device, Target};
use crate::{Backend, Error, InputError, Model, Precision};
use std::sync::{Arc, LazyLock};
use velatura_frame::{Pipeline, Shape};
use velatura_net::{self as net, Engine, EngineError, Field};
use velatura_wgpu::{Adapter, BufferKernels, Route, WgpuEngine, WgpuPipeline, WgpuWeights};

static ADAPTERS: LazyLock<Vec<Adapter>> = LazyLock::new(Adapter::list);

/// A model and all kernels on one GPU.
pub(super) struct Loaded {
    weights: Arc<WgpuWeights>,
    frame: BufferKernels,
    precision: net::Precision,
}

impl Loaded {
    pub(super) fn lose(&self) {
        self.weights.gpu().device().destroy();
    }
}

/// The adapters. One that is software is usable only for whoever asks for wgpu by name.
pub(super) fn devices(wanted: Backend) -> Vec<Device> {
    if ADAPTERS.is_empty() {
        let problem = "no GPU was found through Vulkan, Metal or DirectX 12; install its driver";
        return vec![Device::missing(Backend::Wgpu, "wgpu", problem)];
    }
    let describe = |(index, adapter): (usize, &Adapter)| Device {
        backend: Backend::Wgpu,
        index,
        name: adapter.name(),
        details: adapter.driver(),
        precisions: if adapter.is_software() && wanted != Backend::Wgpu {
            Vec::new()
        } else {
            vec![Precision::Fast, Precision::Exact]
        },
        problem: (adapter.is_software() && wanted != Backend::Wgpu)
            .then(|| "it is software, and slower than the CPU back end; `--backend wgpu` uses it all the same".into()),
    };
    ADAPTERS.iter().enumerate().map(describe).collect()
}

/// The device with what its self-test shows.
pub(super) fn tried(mut device: Device) -> Device {
    if device.problem.is_some() {
        return device;
    }
    let adapter = &ADAPTERS[device.index];
    let mut findings = Vec::new();
    device.precisions.clear();
    for (precision, sums) in [(Precision::Fast, net::Precision::Fast), (Precision::Exact, net::Precision::Exact)] {
        match adapter.choose(&adapter.routes(sums)) {
            Ok(choice) => {
                device.precisions.push(precision);
                findings.extend(choice.passed_over);
                findings.push(format!("the route {} passed its self-test", choice.route));
            }
            Err(reasons) => findings.push(reasons.to_string()),
        }
    }
    if device.precisions.is_empty() {
        device.problem = Some(format!("{}; update its driver", findings.join("; ")));
    } else {
        device.details += &format!("; {}", findings.join("; "));
    }
    device
}

fn route_named(name: &str) -> Result<Route, Error> {
    Route::ALL.into_iter().find(|route| route.name() == name).ok_or_else(|| {
        let names = Route::ALL.map(Route::name).join(", ");
        InputError::new(format!("{name:?} is no route of wgpu: use {names}")).into()
    })
}

pub(super) fn precision_of_route(name: &str) -> Result<Precision, Error> {
    Ok(if route_named(name)? == Route::Exact { Precision::Exact } else { Precision::Fast })
}

pub(super) fn load(
    model: &Model,
    index: usize,
    precision: net::Precision,
    route: Option<&str>,
) -> Result<Loaded, EngineError> {
    let adapter = &ADAPTERS[index];
    // A fast route that is named is taken on trust, so that it can be examined. Exact is a promise, and always tried.
    let route = match route.map(route_named).transpose()? {
        Some(named) if named != Route::Exact => named,
        _ => adapter.choose(&adapter.routes(precision))?.route,
    };
    let (frame, weights) = BufferKernels::with_weights(&adapter.open()?, &model.network(), route)?;
    Ok(Loaded { weights: Arc::new(weights), frame, precision })
}

pub(super) fn is_lost(loaded: &Loaded) -> bool {
    loaded.weights.gpu().is_lost()
}

/// What was too large, if that is the error.
pub(super) fn too_large(error: &EngineError) -> Option<String> {
    match error.downcast_ref()? {
        velatura_wgpu::Error::TooLarge(why) => Some(why.clone()),
        _ => None,
    }
}

pub(super) fn target(loaded: Arc<Loaded>) -> Box<dyn Target> {
    Box::new(loaded)
}

impl Target for Arc<Loaded> {
    /// wgpu does not tell. A lack of memory is an error of `pipeline`.
    fn free_bytes(&self) -> Result<u64, EngineError> {
        Ok(u64::MAX)
    }

    fn needed_bytes(&self, shape: &Shape) -> u64 {
        WgpuPipeline::bytes_needed(&self.weights, shape)
    }

    fn past_limit(&self, shape: &Shape) -> Option<String> {
        too_large(&WgpuPipeline::admit(&self.weights, shape).err()?.into())
    }

    fn pipeline(&self, shape: Shape) -> Result<Box<dyn Pipeline>, EngineError> {
        let pipeline = WgpuPipeline::new(&self.frame, self.weights.clone(), shape)?;
        Ok(Box::new(pipeline.estimating_motion(self.precision == net::Precision::Fast)))
    }

    fn engine(&self, field: Field) -> Result<Box<dyn Engine>, EngineError> {
        Ok(Box::new(WgpuEngine::new(self.weights.clone(), field)?))
    }
}
