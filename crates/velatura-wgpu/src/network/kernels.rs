//! The network's pipelines on one device, in one precision.

use super::call;
use super::program::Launch;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, storage, uniform};
use crate::matrix::{Arranger, VARIANTS, Variant};
use crate::shader::{self, Module};
use rayon::prelude::*;
use velatura_net::Precision;

/// The entry points of kernels.wgsl, and the kernels of shaders/matrix.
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
    /// On the matrix units only.
    pub(super) arranger: Option<Arranger>,
    pub(super) layout: wgpu::BindGroupLayout,
    /// By kernel, or on the matrix units by variant.
    pipelines: Vec<wgpu::ComputePipeline>,
}

/// Whether subgroups.wgsl can run. Browsers spell the feature in another way than naga does.
fn has_subgroups(gpu: &Gpu) -> bool {
    let (features, info) = (wgpu::Features::SHADER_F16 | wgpu::Features::SUBGROUP, gpu.device.adapter_info());
    gpu.device.features().contains(features)
        && info.subgroup_min_size >= 16
        && info.backend != wgpu::Backend::BrowserWebGpu
}

impl Kernels {
    /// Compiles them, side by side on rayon's threads.
    pub fn new(gpu: &Gpu, precision: Precision) -> Result<Self> {
        let units = gpu.matrix_units.filter(|_| precision == Precision::Fast);
        let bindings = [uniform()].into_iter().chain([true, true, true, true, false, false].map(storage));
        let layout = gpu.guarded(|| Ok(gpu.layout(bindings)))?;
        let pipelines = if let Some(units) = units {
            let layout = gpu.guarded(|| Ok(shader::pipeline_layout(gpu, &[&layout])))?;
            VARIANTS
                .par_iter()
                .map(|variant| gpu.guarded(|| Ok(variant.compile(gpu, units, &layout))))
                .collect::<Result<_>>()
        } else {
            let source = match precision {
                Precision::Exact => shader::EXACT,
                Precision::Fast if has_subgroups(gpu) => shader::SUBGROUPS,
                Precision::Fast if gpu.device.features().contains(wgpu::Features::SHADER_F16) => shader::HALF,
                Precision::Fast => shader::FAST,
            };
            let module = gpu.guarded(|| Ok(Module::new(gpu, source, &[&layout])))?;
            NAMES.par_iter().map(|name| gpu.guarded(|| Ok(module.pipeline(name)))).collect()
        }?;
        let arranger = units.map(|units| Arranger::new(gpu, units)).transpose()?;
        Ok(Self { gpu: gpu.clone(), arranger, layout, pipelines })
    }

    /// The pipeline of a launch, and its workgroups that share the same tokens.
    pub(super) fn pipeline_for(&self, launch: &Launch) -> Result<(&wgpu::ComputePipeline, u32)> {
        let (call, columns) = (&launch.call, launch.columns as u32);
        if self.arranger.is_none() {
            return Ok((&self.pipelines[launch.kernel as usize], columns));
        }
        let spanned = (1..call.slabs).contains(&call.span);
        let outputs = if call.flags & call::BRANCHES == 0 { 1 } else { 2 };
        let fits = |variant: &Variant| {
            (variant.kernel, variant.spanned, variant.outputs) == (launch.kernel, spanned, outputs)
                && call.slabs >= variant.least_slabs
                && columns.is_multiple_of(variant.columns())
                && call.slabs.is_multiple_of(variant.chunk)
        };
        let found = VARIANTS.iter().zip(&self.pipelines).find(|(variant, _)| fits(variant));
        let unknown = || Error::Unavailable(format!("no kernel fits this model's {} step", launch.kernel.name()));
        found.map(|(variant, pipeline)| (pipeline, columns / variant.columns())).ok_or_else(unknown)
    }
}
