//! The GPUs that wgpu reaches, as devices.

use super::{Device, Target};
use crate::{Backend, Model, Precision};
use std::sync::{Arc, LazyLock};
use velatura_frame::{Pipeline, Shape};
use velatura_net::{self as net, Engine, EngineError, Field};
use velatura_wgpu::{Adapter, BufferKernels, WgpuEngine, WgpuPipeline, WgpuWeights};

static ADAPTERS: LazyLock<Vec<Adapter>> = LazyLock::new(Adapter::list);

/// A model and all kernels on one GPU.
pub(super) struct Loaded {
    weights: Arc<WgpuWeights>,
    frame: BufferKernels,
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
        details: adapter.driver() + if adapter.has_matrix_units() { "; matrix units" } else { "" },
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

pub(super) fn load(model: &Model, index: usize, precision: net::Precision) -> Result<Loaded, EngineError> {
    let (frame, weights) = BufferKernels::with_weights(&ADAPTERS[index].open()?, &model.network(), precision)?;
    Ok(Loaded { weights: Arc::new(weights), frame })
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
        Ok(Box::new(WgpuPipeline::new(&self.frame, self.weights.clone(), shape)?))
    }

    fn engine(&self, field: Field) -> Result<Box<dyn Engine>, EngineError> {
        Ok(Box::new(WgpuEngine::new(self.weights.clone(), field)?))
    }
}
