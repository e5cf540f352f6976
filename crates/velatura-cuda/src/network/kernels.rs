//! A build of the network's kernels on a device, and whether it is exact there.

use super::catalogue::Catalogue;
use super::route::Route;
use super::self_test::{self, QUICK_ROUNDS, SelfTest};
use crate::driver::{Gpu, Module};
use crate::error::{Error, Result};
use velatura_net::Precision;

/// One build of the kernels, loaded on a device.
#[derive(Clone)]
pub struct Kernels {
    pub(super) catalogue: Catalogue,
    /// Whether the adapter and the head are summed in software, because the device's own half step differs.
    pub(super) software_half_step: bool,
    /// Whether small levels run the kernels that are made for them, where the build has those.
    pub(super) uses_small_kernels: bool,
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
        let module = unsafe { Module::load(gpu, image) }?;
        Ok(Self {
            catalogue: Catalogue { gpu: gpu.clone(), module },
            software_half_step: false,
            uses_small_kernels: true,
        })
    }

    /// Runs small levels with the kernels for large ones, so that a test can reach those with a small field.
    #[doc(hidden)]
    pub fn without_small_kernels(self) -> Self {
        Self { uses_small_kernels: false, ..self }
    }

    /// Counts the differences from the reference in `rounds` sets of 2048 products, and in every scalar function.
    pub fn self_test(&self, rounds: usize) -> Result<SelfTest> {
        self_test::run(&self.catalogue, self.software_half_step, rounds)
    }

    /// The device that they are loaded on.
    pub fn gpu(&self) -> &Gpu {
        &self.catalogue.gpu
    }
}
