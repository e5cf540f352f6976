//! The builds of the network's kernels, and the choice among them.

use super::launch::most_shared_bytes;
use super::self_test::{self, SelfTest};
use crate::driver::{Function, Module};
use crate::{Error, Gpu, GpuInfo, Result};
use bytemuck::{Pod, Zeroable};
use std::collections::hash_map::{Entry, HashMap};
use std::fmt;
use std::sync::Arc;
use velatura_net::Precision;

/// One round of the self-test for each of its distributions.
pub(super) const QUICK_ROUNDS: usize = 8;

/// The instruction behind the multiply primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// Hopper: two half-empty `wgmma` for each 32 inputs.
    WgmmaExact,
    /// Hopper: one whole `wgmma`.
    WgmmaFast,
    /// Ada and later: `mma.sync` on codes.
    Fp8Mma,
    /// Ampere: `mma.sync` on halves.
    F16Mma,
}

impl Route {
    /// The route for a device. Whether it is exact there is for the self-test to say.
    pub fn choose(gpu: &GpuInfo, precision: Precision) -> Result<Self> {
        match (gpu.capability, precision) {
            ((9, 0), Precision::Exact) => Ok(Self::WgmmaExact),
            ((9, 0), Precision::Fast) => Ok(Self::WgmmaFast),
            (capability, _) if capability >= (8, 9) => Ok(Self::Fp8Mma),
            ((8, _), _) => Ok(Self::F16Mma),
            ((major, minor), _) => Err(Error::OldDevice(major, minor)),
        }
    }

    fn image(self) -> &'static [u8] {
        match self {
            Self::WgmmaExact => include_bytes!("../../kernels/built/wgmma-exact.fatbin"),
            Self::WgmmaFast => include_bytes!("../../kernels/built/wgmma-fast.fatbin"),
            Self::Fp8Mma => include_bytes!("../../kernels/built/fp8-mma.fatbin"),
            Self::F16Mma => include_bytes!("../../kernels/built/f16-mma.fatbin"),
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WgmmaExact => "half-zero wgmma",
            Self::WgmmaFast => "wgmma",
            Self::Fp8Mma => "FP8 mma.sync",
            Self::F16Mma => "f16 mma.sync",
        })
    }
}

/// What a kernel says of itself; `Shape` in kernels/network/schedule.cuh.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Shape {
    pub weight_bytes: u32,
    pub shared_bytes: u32,
    pub warpgroups: u32,
    pub registers: u32,
    pub outputs: u32,
    pub starts_early: u32,
}

#[derive(Clone)]
pub(super) struct Kernel {
    pub function: Function,
    pub shape: Shape,
}

/// One build of the kernels, loaded on a device.
#[derive(Clone)]
pub struct Kernels {
    gpu: Gpu,
    module: Arc<Module>,
    /// Whether the adapter and the head are summed in software, because the device's own half step differs.
    pub(super) software_half_step: bool,
}

impl Kernels {
    /// Loads the kernels for this device and precision. Exact is refused where the self-test finds a difference.
    pub fn load(gpu: &Gpu, precision: Precision) -> Result<Self> {
        // SAFETY: the embedded images are whole builds of kernels/network.
        let kernels = unsafe { Self::from_image(gpu, Route::choose(gpu.info(), precision)?.image()) }?;
        if precision == Precision::Exact { kernels.into_exact() } else { Ok(kernels) }
    }

    /// Compares this device's arithmetic with the reference's, which takes a few milliseconds, and fails unless they
    /// agree. Only the half step has a way round a difference.
    pub fn into_exact(mut self) -> Result<Self> {
        let mut verdict = self.self_test(QUICK_ROUNDS)?;
        if verdict.half_step_differs() {
            self.software_half_step = true;
            verdict = self.self_test(QUICK_ROUNDS)?;
        }
        if verdict.is_exact() { Ok(self) } else { Err(Error::NotExact(verdict.to_string())) }
    }

    /// Loads another build, to check one generation's kernels on another's hardware.
    ///
    /// # Safety
    /// `image` must be a whole build of this version's kernels/network.
    pub unsafe fn from_image(gpu: &Gpu, image: &[u8]) -> Result<Self> {
        // SAFETY: the caller vouches for the image.
        Ok(Self { gpu: gpu.clone(), module: unsafe { Module::load(gpu, image) }?, software_half_step: false })
    }

    /// Counts the differences from the reference in `rounds` sets of 2048 products, and in every scalar function.
    pub fn self_test(&self, rounds: usize) -> Result<SelfTest> {
        self_test::run(self, rounds)
    }

    /// The device that they are loaded on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub(super) fn get(&self, name: &str) -> Result<Kernel> {
        let (function, shape) = (self.module.function(name)?, self.module.constant(&format!("{name}_shape"))?);
        function.allow_shared_bytes(most_shared_bytes(shape, self.gpu.info()))?;
        Ok(Kernel { function, shape })
    }
}

/// Looks each kernel up once.
pub(super) struct Catalogue {
    kernels: Kernels,
    found: HashMap<String, Kernel>,
    /// The most channels for which this build does a whole block in one kernel.
    pub widest_whole_block: usize,
}

impl Catalogue {
    pub fn new(kernels: &Kernels) -> Result<Self> {
        let widest_whole_block = kernels.module.constant::<u32>("widest_whole_block")? as usize;
        Ok(Self { kernels: kernels.clone(), found: HashMap::new(), widest_whole_block })
    }

    pub fn get(&mut self, name: &str) -> Result<&Kernel> {
        Ok(match self.found.entry(name.to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.kernels.get(name)?),
        })
    }
}
