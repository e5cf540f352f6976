//! NVIDIA GPUs as devices.

use super::{Device, Target};
use crate::{Backend, Model, Precision};
use std::sync::Arc;
use velatura_cuda::{CudaEngine, CudaPipeline, CudaWeights, FrameKernels, Gpu, GpuInfo, Kernels, Route};
use velatura_frame::{Pipeline, Shape};
use velatura_net::{self as net, Engine, EngineError, Field};

/// A model and all kernels on one GPU.
pub(super) struct Loaded {
    weights: Arc<CudaWeights>,
    frame: Arc<FrameKernels>,
}

/// The GPUs as the driver describes them. None is opened, so whether one is exact is not yet known.
pub(super) fn devices() -> Vec<Device> {
    let problem = match Gpu::list() {
        Ok(all) if !all.is_empty() => return all.iter().map(describe).collect(),
        Ok(_) => "the NVIDIA driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES".to_owned(),
        Err(error) => error.to_string(),
    };
    let (name, details, precisions) = ("CUDA".to_owned(), String::new(), Vec::new());
    vec![Device { backend: Backend::Cuda, index: 0, name, details, precisions, problem: Some(problem) }]
}

/// Whether there is no sign of an NVIDIA card, so that nobody needs to be told why CUDA is passed over.
pub(super) fn is_absent() -> bool {
    let is_unseen = || matches!(Gpu::list().as_deref(), Ok([]) | Err(velatura_cuda::Error::NoDriver));
    !super::hardware::has_nvidia_card() && is_unseen()
}

fn describe(info: &GpuInfo) -> Device {
    let route = Route::choose(info, net::Precision::Exact);
    let ((major, minor), gibibytes) = (info.capability, info.memory_bytes as f64 / f64::from(1 << 30));
    Device {
        backend: Backend::Cuda,
        index: info.index,
        name: info.name.clone(),
        details: format!("compute capability {major}.{minor}, {gibibytes:.1} GiB"),
        precisions: match route {
            Ok(Route::F16Mma) => vec![Precision::Fast],
            Ok(_) => vec![Precision::Exact, Precision::Fast],
            Err(_) => Vec::new(),
        },
        problem: route.err().map(|error| error.to_string()),
    }
}

/// The device with what opening it and its self-test show.
pub(super) fn tried(mut device: Device) -> Device {
    let Some(&best) = device.precisions.first() else { return device };
    let precision = if best == Precision::Exact { net::Precision::Exact } else { net::Precision::Fast };
    match Gpu::open(device.index).and_then(|gpu| Kernels::load(&gpu, precision)) {
        Ok(_) if best == Precision::Exact => device.details += "; the self-test found it exact",
        Ok(_) => {}
        Err(velatura_cuda::Error::NotExact(verdict)) => {
            device.details += &format!("; {verdict}");
            device.precisions = vec![Precision::Fast];
        }
        Err(error) => (device.precisions, device.problem) = (Vec::new(), Some(error.to_string())),
    }
    device
}

pub(super) fn open(model: &Model, index: usize, precision: net::Precision) -> Result<Box<dyn Target>, EngineError> {
    let load = || {
        let gpu = Gpu::open(index)?;
        let weights = CudaWeights::new(&Kernels::load(&gpu, precision)?, &model.network())?;
        Ok(Loaded { weights: Arc::new(weights), frame: Arc::new(FrameKernels::load(&gpu)?) })
    };
    Ok(Box::new(model.prepared.cuda.get((index, precision), load)?))
}

impl Target for Arc<Loaded> {
    fn free_bytes(&self) -> Result<u64, EngineError> {
        Ok(self.weights.gpu().free_bytes()? as u64)
    }

    fn needed_bytes(&self, shape: &Shape) -> u64 {
        CudaPipeline::bytes_needed(&self.weights, shape)
    }

    fn pipeline(&self, shape: Shape) -> Result<Box<dyn Pipeline>, EngineError> {
        Ok(Box::new(CudaPipeline::new(self.frame.clone(), self.weights.clone(), shape)?))
    }

    fn cuda(&self) -> Option<&Gpu> {
        Some(self.weights.gpu())
    }

    fn engine(&self, field: Field) -> Result<Box<dyn Engine>, EngineError> {
        Ok(Box::new(CudaEngine::new(self.weights.clone(), field)?))
    }
}
