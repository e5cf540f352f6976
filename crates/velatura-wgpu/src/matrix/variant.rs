//! The pipelines on the matrix units, and which one a launch takes.

use super::{Units, built};
use crate::gpu::Gpu;
use crate::network::Kernel;

/// A kernel with its constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    pub kernel: Kernel,
    /// Slabs of outputs that a workgroup sums at once.
    pub width: u32,
    /// Slabs of inputs that it takes at a time.
    pub chunk: u32,
    /// Whether the sum is cut into spans.
    pub spanned: bool,
    /// Slabs that an expert gives.
    pub outputs: u32,
    /// Tiles of rows that a subgroup has, 1 or 2.
    pub tiles: u32,
    /// The fewest slabs of inputs at which it pays.
    pub least_slabs: u32,
}

const fn variant(kernel: Kernel, width: u32, chunk: u32) -> Variant {
    Variant { kernel, width, chunk, spanned: false, outputs: 1, tiles: 1, least_slabs: 0 }
}

/// A launch takes the first that fits. The choices are the fastest on an H100.
pub const VARIANTS: &[Variant] = &[
    variant(Kernel::Narrow, 1, 1),
    Variant { spanned: true, tiles: 2, ..variant(Kernel::Dense, 1, 2) },
    Variant { least_slabs: 16, ..variant(Kernel::Dense, 2, 2) },
    variant(Kernel::Dense, 2, 1),
    variant(Kernel::Dense, 1, 1),
    variant(Kernel::Experts, 2, 2),
    Variant { outputs: 2, ..variant(Kernel::Experts, 2, 1) },
    Variant { least_slabs: 4, tiles: 2, ..variant(Kernel::Window, 3, 1) },
    variant(Kernel::Window, 3, 1),
    Variant { spanned: true, ..variant(Kernel::GlobalQkv, 3, 1) },
    variant(Kernel::GlobalAttention, 1, 1),
    variant(Kernel::Merge, 2, 1),
];

impl Variant {
    /// Of a launch's columns, how many a workgroup takes.
    pub fn columns(self) -> u32 {
        if matches!(self.kernel, Kernel::Dense | Kernel::Merge | Kernel::GlobalQkv) { self.width } else { 1 }
    }

    /// Its SPIR-V, before the constants are set.
    pub fn module(self) -> &'static [u8] {
        match self.kernel {
            Kernel::Narrow => built!("narrow"),
            Kernel::Dense => built!("dense"),
            Kernel::Experts => built!("experts"),
            Kernel::Window => built!("window"),
            Kernel::GlobalQkv => built!("global_qkv"),
            Kernel::GlobalAttention => built!("global_attention"),
            Kernel::Merge => built!("merge"),
        }
    }

    pub fn compile(
        self,
        gpu: &Gpu,
        units: Units,
        module: &[u8],
        layout: &wgpu::PipelineLayout,
    ) -> wgpu::ComputePipeline {
        let constants = [self.width, self.chunk, self.spanned.into(), self.outputs, self.tiles];
        units.compile(gpu, self.tiles, module, &constants, layout)
    }
}
