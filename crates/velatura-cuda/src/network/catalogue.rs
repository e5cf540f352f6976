//! The kernels of one loaded build, by name, with what each says of itself.

use super::program::Tiling;
use crate::driver::{Function, Gpu, GpuInfo, Module};
use crate::error::Result;
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;
use velatura_net::{DEPTHS, channels};

/// `Shape` in kernels/network/schedule.cuh.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct KernelShape {
    pub weight_bytes: u32,
    pub shared_bytes: u32,
    pub warpgroups: u32,
    pub registers: u32,
    pub outputs: u32,
    pub starts_early: u32,
    pub cuts: u32,
    pub servers: u32,
}

impl KernelShape {
    /// The shared memory of a block that is alone on its multiprocessor.
    pub fn most_shared_bytes(self, gpu: &GpuInfo) -> u32 {
        self.shared_bytes.max(gpu.shared_bytes / 2)
    }
}

#[derive(Clone)]
pub struct Kernel {
    pub function: Function,
    pub shape: KernelShape,
}

#[derive(Clone)]
pub struct Catalogue {
    pub gpu: Gpu,
    pub module: Arc<Module>,
}

impl Catalogue {
    pub fn get(&self, name: &str) -> Result<Kernel> {
        self.get_within(name, name)
    }

    /// The kernel `name`, which is launched as `function`: itself, or the chain that holds it.
    pub fn get_within(&self, name: &str, function: &str) -> Result<Kernel> {
        let function = self.module.function(function)?;
        let shape: KernelShape = self.module.constant(&format!("{name}_shape"))?;
        function.allow_shared_bytes(shape.most_shared_bytes(self.gpu.info()))?;
        Ok(Kernel { function, shape })
    }

    /// How this build cuts blocks into kernels.
    pub fn tiling(&self) -> Result<Tiling> {
        let has = |name| self.module.constant::<u32>(name).map(|value| value != 0);
        let (has_chains, has_warp_teams) = (has("has_chains")?, has("has_warp_teams")?);
        let widest_single_call = if has_chains || has_warp_teams { 256 } else { 64 };
        let mut skip_outputs = [0; DEPTHS];
        for depth in (0..DEPTHS).filter(|&depth| channels(depth) > widest_single_call) {
            let shape: KernelShape = self.module.constant(&format!("skip_{}_shape", channels(depth)))?;
            skip_outputs[depth] = shape.outputs as usize;
        }
        Ok(Tiling { has_chains, has_warp_teams, skip_outputs })
    }
}
