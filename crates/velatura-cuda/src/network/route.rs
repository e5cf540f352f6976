//! The builds of the network's kernels, and the choice among them.

use super::program::Tiling;
use crate::driver::GpuInfo;
use crate::error::{Error, Result};
use std::fmt;
use velatura_net::Precision;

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

    /// What its build says of itself once it is loaded. A model can be packed by this while the device still starts.
    pub(super) fn tiling(self) -> Tiling {
        let has_chains = matches!(self, Self::WgmmaExact | Self::WgmmaFast);
        let skip_outputs = if self == Self::F16Mma { [0, 0, 0, 128, 128, 64, 64] } else { [0, 0, 0, 0, 0, 64, 64] };
        Tiling { has_chains, has_warp_teams: self == Self::Fp8Mma, skip_outputs }
    }

    pub(super) fn image(self) -> &'static [u8] {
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

/// What a generation's tensor cores are known to do. On the device itself, the self-test has the last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exactness {
    /// Ampere has no FP8, so its kernels are not even tried.
    Impossible,
    /// Ada defines the exact bytes, and Hopper can be made to give them.
    Expected,
    /// Blackwell folds 32 products in a step where Ada folds 16, and later generations are taken to do the same.
    Unexpected,
}

impl Exactness {
    /// That of a device's generation.
    pub fn of(gpu: &GpuInfo) -> Self {
        match gpu.capability {
            (8, 9) | (9, 0) => Self::Expected,
            (..=8, _) => Self::Impossible,
            _ => Self::Unexpected,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Gpu, Kernels, skip};

    #[test]
    fn a_route_foresees_the_tiling_of_its_build() {
        let Some(info) = skip::device() else { return };
        let kernels = Kernels::load(&Gpu::open(info.index).unwrap(), Precision::Fast).unwrap();
        assert_eq!(Route::choose(&info, Precision::Fast).unwrap().tiling(), kernels.catalogue.tiling().unwrap());
    }
}
