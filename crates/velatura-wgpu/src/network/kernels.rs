//! The network's pipelines on one device, in one precision.

use crate::error::Result;
use crate::gpu::{Gpu, storage, uniform};
use crate::shader::{self, Module};
use rayon::prelude::*;
use velatura_net::Precision;

/// The entry points of kernels.wgsl.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    Narrow,
    Dense,
    Experts,
    Window,
    GlobalQkv,
    GlobalAttention,
    Merge,
}

const NAMES: [&str; 7] = ["narrow", "dense", "experts", "window", "global_qkv", "global_attention", "merge"];

impl Kernel {
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }
}

/// The compiled kernels. They serve every model and size, and are cheap to clone.
#[derive(Clone, Debug)]
pub struct Kernels {
    pub(crate) gpu: Gpu,
    pub(super) matrix_units: bool,
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) pipelines: Vec<wgpu::ComputePipeline>,
}

impl Kernels {
    /// Compiles them, side by side on rayon's threads.
    pub fn new(gpu: &Gpu, precision: Precision) -> Result<Self> {
        let matrix_units = gpu.matrix_units && precision == Precision::Fast;
        let source = match precision {
            Precision::Exact => shader::EXACT,
            Precision::Fast if matrix_units && gpu.device.adapter_info().subgroup_max_size > 32 => shader::WIDE_MATRIX,
            Precision::Fast if matrix_units => shader::MATRIX,
            Precision::Fast if gpu.device.features().contains(wgpu::Features::SHADER_F16) => shader::HALF,
            Precision::Fast => shader::FAST,
        };
        let (layout, module) = gpu.guarded(|| {
            let layout = gpu.layout([uniform()].into_iter().chain([true, true, true, true, false, false].map(storage)));
            let module = Module::new(gpu, source, &[&layout]);
            Ok((layout, module))
        })?;
        let pipelines =
            NAMES.par_iter().map(|name| gpu.guarded(|| Ok(module.pipeline(name)))).collect::<Result<_>>()?;
        Ok(Self { gpu: gpu.clone(), matrix_units, layout, pipelines })
    }
}
