//! The instruction sets that the kernels are compiled for, and the choice among them.

use crate::kernels::Kernels;
use crate::simd;
use std::fmt;
use velatura_net::Precision;

/// An instruction set. All give the same bytes in exact precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// x86-64 with AVX-512 F, BW, DQ and VL.
    Avx512,
    /// x86-64 with AVX2, FMA and F16C.
    Avx2,
    /// Plain Rust, which the compiler vectorises for the build's target.
    Portable,
}

impl Route {
    /// The routes that this processor can run, fastest first.
    pub fn available() -> Vec<Self> {
        let all = [Self::Avx512, Self::Avx2, Self::Portable];
        all.into_iter().filter(|route| route.kernels(Precision::Exact).is_some()).collect()
    }

    /// The fastest route that this processor can run.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// The route's kernels, if this processor can run them.
    pub(crate) fn kernels(self, precision: Precision) -> Option<Kernels> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => Kernels::of::<simd::Avx512>(precision),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => Kernels::of::<simd::Avx2>(precision),
            #[cfg(not(target_arch = "x86_64"))]
            Self::Avx512 | Self::Avx2 => None,
            Self::Portable => Kernels::of::<simd::Portable>(precision),
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Portable => "portable",
        })
    }
}
