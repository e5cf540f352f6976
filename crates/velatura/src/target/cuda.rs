//! NVIDIA GPUs as devices.

use super::{Device, Target};
use crate::{Backend, Model, Precision};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use velatura_cuda::{CudaEngine, CudaPipeline, CudaWeights, Exactness, FrameKernels, Gpu, GpuInfo, Kernels, Route};
use velatura_frame::{Pipeline, Shape};
use velatura_net::{self as net, Engine, EngineError, Field};

const SUMS_IN_ITS_OWN_WAY: &str = "this generation's tensor cores round their sums in another way than an RTX 40's, \
    under NVIDIA's own runtime too. Nothing is wrong: it runs at full speed, and gives the same picture each time. \
    `--precision exact` gives an RTX 40's bytes, more slowly, on another back end";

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
    let (major, minor) = info.capability;
    let gibibytes = info.memory_bytes as f64 / f64::from(1 << 30);
    let problem = Route::choose(info, net::Precision::Fast).err().map(|error| error.to_string());
    Device {
        backend: Backend::Cuda,
        index: info.index,
        name: info.name.clone(),
        details: format!("compute capability {major}.{minor}, {gibibytes:.1} GiB"),
        precisions: if problem.is_some() { Vec::new() } else { precisions(Exactness::of(info)) },
        problem,
    }
}

/// `auto` asks for exact only where it is expected, so that other generations have nothing to be told on each run.
fn precisions(exactness: Exactness) -> Vec<Precision> {
    match exactness {
        Exactness::Impossible => vec![Precision::Fast],
        Exactness::Expected => vec![Precision::Exact, Precision::Fast],
        Exactness::Unexpected => vec![Precision::Fast, Precision::Exact],
    }
}

/// The device with what opening it and its self-test show.
pub(super) fn tried(device: Device) -> Device {
    if device.problem.is_some() {
        return device;
    }
    let precision =
        if device.precisions.contains(&Precision::Exact) { net::Precision::Exact } else { net::Precision::Fast };
    let loaded = Gpu::open(device.index).and_then(|gpu| Kernels::load(&gpu, precision));
    with_outcome(device, loaded.map(drop))
}

fn with_outcome(mut device: Device, loaded: velatura_cuda::Result<()>) -> Device {
    match loaded {
        Ok(()) if device.precisions.contains(&Precision::Exact) => device.details += "; the self-test found it exact",
        Ok(()) => {}
        Err(velatura_cuda::Error::NotExact(verdict)) => {
            let is_a_surprise = device.precisions[0] == Precision::Exact;
            device.details += &format!("; {}", if is_a_surprise { &verdict } else { SUMS_IN_ITS_OWN_WAY });
            device.precisions = vec![Precision::Fast];
        }
        Err(error) => {
            device.precisions.clear();
            device.problem = Some(error.to_string());
        }
    }
    device
}

/// A GPU that is being opened on a thread of its own. Dropping this waits for that, and lets go of the GPU.
pub struct Waking(Option<JoinHandle<Option<Gpu>>>);

/// Starts the driver, and opens the GPU that a renderer with these settings would take. That needs no model, and takes
/// longer than loading one. A failure is left for the renderer to meet and explain.
pub fn wake(backend: Backend, precision: Precision, index: Option<usize>) -> Waking {
    let open = move || {
        let is_allowed = |offered: &Precision| precision == Precision::Auto || precision == *offered;
        let mut usable = devices().into_iter().filter(|device| device.precisions.iter().any(is_allowed));
        Gpu::open(usable.find(|device| index.is_none_or(|index| index == device.index))?.index).ok()
    };
    let may_be_cuda = matches!(backend, Backend::Auto | Backend::Cuda);
    Waking(may_be_cuda.then(|| thread::Builder::new().spawn(open).ok()).flatten())
}

impl Drop for Waking {
    fn drop(&mut self) {
        drop(self.0.take().map(JoinHandle::join));
    }
}

pub(super) fn open(model: &Model, index: usize, precision: net::Precision) -> Result<Box<dyn Target>, EngineError> {
    let load = || {
        let weights = CudaWeights::open(index, precision, &model.network())?;
        let frame = FrameKernels::load(weights.gpu())?;
        Ok(Loaded { weights: Arc::new(weights), frame: Arc::new(frame) })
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

#[cfg(test)]
mod tests {
    use super::*;

    fn card(exactness: Exactness) -> Device {
        Device { precisions: precisions(exactness), problem: None, ..Device::missing(Backend::Cuda, "a card", "") }
    }

    fn not_exact() -> velatura_cuda::Error {
        velatura_cuda::Error::NotExact("5 products differed".into())
    }

    #[test]
    fn a_card_that_is_not_meant_to_be_exact_is_explained_by_doctor_and_runs_without_a_note() {
        for (exactness, is_noted) in [(Exactness::Unexpected, false), (Exactness::Expected, true)] {
            let open =
                |_: &Device, precision| if precision == Precision::Exact { Err(not_exact().into()) } else { Ok(()) };
            let mut notes = Vec::new();
            assert_eq!(card(exactness).open(Precision::Auto, &mut notes, open), Some(((), Precision::Fast)));
            assert_eq!(!notes.is_empty(), is_noted, "{notes:?}");

            let tried = with_outcome(card(exactness), Err(not_exact()));
            assert_eq!((tried.precisions, tried.problem), (vec![Precision::Fast], None));
            assert_eq!(tried.details.contains("5 products differed"), is_noted);
            assert_eq!(tried.details.contains("Nothing is wrong"), !is_noted);
        }
    }
}
