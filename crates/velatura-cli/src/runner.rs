//! The engines that `parity` and `bench` can run, which include some that never render.

use crate::options::{BackendChoice, EngineOptions, PrecisionChoice, Usage};
use anyhow::{Result, anyhow, bail};
use velatura::{Backend, Model, Precision, Selection, tools};
use velatura_cpu::{CpuEngine, CpuWeights, Route};
use velatura_net::check::golden::Golden;
use velatura_net::check::parity::{Case, Finding};
use velatura_net::check::reference::Reference;
use velatura_net::{Engine, EngineError, Field, Size, generate};

/// Where an engine comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// The library's own choice for this back end and device.
    Library(Backend, Option<usize>),
    /// The wgpu back end, held to one of its routes, on this device.
    Wgpu(&'static str, Option<usize>),
    /// The CPU back end, held to one instruction set.
    Route(Route),
    /// The plain reference.
    Reference,
}

/// An engine, and what it turned out to be.
pub struct Built {
    pub engine: Box<dyn Engine>,
    pub backend: String,
    pub device: String,
    pub precision: Precision,
    pub is_gpu: bool,
}

impl Runner {
    /// The runners that the options ask for. Their route is one of wgpu's, an instruction set's name, or `all`.
    pub fn chosen(options: &EngineOptions) -> Result<Vec<Self>> {
        let route = options.route.as_deref();
        if let Some(name) = tools::WGPU_ROUTES.iter().find(|&&name| Some(name) == route) {
            if ![BackendChoice::Auto, BackendChoice::Wgpu].contains(&options.backend) {
                bail!(Usage(format!("`--route {name}` is for `--backend wgpu`")));
            }
            return Ok(vec![Self::Wgpu(name, options.device)]);
        }
        match (options.backend, route) {
            (BackendChoice::Reference, None) if options.precision == PrecisionChoice::Fast => {
                bail!(Usage("the reference is always exact; drop `--precision fast`".into()))
            }
            (BackendChoice::Reference, None) => Ok(vec![Self::Reference]),
            (_, None) => Ok(vec![Self::Library(options.backend()?, options.device)]),
            (BackendChoice::Auto | BackendChoice::Cpu, Some(name)) => {
                let available = Route::available();
                let named = available.iter().filter(|route| name == "all" || route.to_string() == name);
                let runners: Vec<_> = named.copied().map(Self::Route).collect();
                if runners.is_empty() {
                    let names: Vec<_> = available.iter().map(Route::to_string).collect();
                    bail!(Usage(format!("this processor has no route {name:?}; use {} or all", names.join(", "))));
                }
                Ok(runners)
            }
            (BackendChoice::Wgpu, Some(name)) => {
                bail!(Usage(format!("wgpu has no route {name:?}; use {}", tools::WGPU_ROUTES.join(", "))))
            }
            (_, Some(_)) => bail!(Usage("`--route` is for `--backend cpu` and `--backend wgpu`".into())),
        }
    }

    /// Builds the network for one field. Checking is about bits, so precision `auto` means exact, unless a route of
    /// wgpu has another.
    pub fn build(self, model: &Model, asked: Precision, field: Field) -> Result<Built> {
        let (precision, sums) = match asked {
            Precision::Fast => (Precision::Fast, velatura_net::Precision::Fast),
            _ => (Precision::Exact, velatura_net::Precision::Exact),
        };
        let on_cpu =
            |engine, backend: &str, device| Built { engine, backend: backend.into(), device, precision, is_gpu: false };
        let from_library = |(engine, Selection { backend, device, precision, .. })| Built {
            engine,
            backend: backend.to_string(),
            device,
            precision,
            is_gpu: backend != Backend::Cpu,
        };
        Ok(match self {
            Self::Library(backend, device) => from_library(tools::engine(model, backend, precision, device, field)?),
            Self::Wgpu(route, device) => from_library(tools::engine_on_route(model, route, asked, device, field)?),
            Self::Route(route) => {
                let weights = CpuWeights::new(&model.network(), sums, route);
                on_cpu(Box::new(CpuEngine::new(weights.into(), field)), "cpu", route.to_string())
            }
            Self::Reference => on_cpu(Box::new(Reference::new(model.network(), field)), "reference", "plain".into()),
        })
    }

    /// Holds a fast engine of a test model to the exact head. Also returns its relative L2 distance from that.
    pub fn check_fast(
        self,
        fast: &mut dyn Engine,
        model: &Model,
        golden: Golden,
        runs: u32,
    ) -> Result<(Vec<Finding>, f64)> {
        // Some GPUs have no exact precision.
        let on_cpu = |_| Self::Route(Route::best()).build(model, Precision::Exact, golden.field());
        let mut exact = self.build(model, Precision::Exact, golden.field()).or_else(on_cpu)?;
        test_case(model, golden.image).check_fast(fast, &mut *exact.engine, golden, runs).map_err(failure)
    }
}

/// The test lanes of an image of this size.
pub fn test_case(model: &Model, image: Size) -> Case {
    Case::new(&model.network(), image, generate::lanes(Field::of_image(image), generate::DEFAULT_SEED))
}

/// For `map_err`.
pub fn failure(error: EngineError) -> anyhow::Error {
    anyhow!(error)
}

/// Reads `WxH`.
pub fn parse_size(text: &str) -> Result<Size, String> {
    const MAX_SIDE: usize = 16384;
    const MAX_PIXELS: usize = 1 << 26;
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let size =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some(Size::new(side(width)?, side(height)?)));
    size.filter(|size| size.area() <= MAX_PIXELS)
        .ok_or(format!("write it like 1920x1080, with sides from 1 to {MAX_SIDE} and at most {MAX_PIXELS} pixels"))
}
