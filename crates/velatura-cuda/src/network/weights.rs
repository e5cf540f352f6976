//! A model on the device.

use super::catalogue::Kernel;
use super::kernels::Kernels;
use super::planner;
use super::program::{Program, Tiling};
use super::route::Route;
use crate::driver::{Buffer, Gpu};
use crate::error::{Error, Result};
use std::collections::hash_map::{Entry, HashMap};
use velatura_net::{Network, Precision};

/// What a call runs.
pub(super) struct Bound {
    pub kernel: Kernel,
    /// Its counterpart for small levels.
    pub small_kernel: Option<Kernel>,
    /// Of the call's weights.
    pub address: u64,
}

/// A model's packed weights and its calls of kernels, shared by engines of every size.
pub struct CudaWeights {
    pub(super) gpu: Gpu,
    pub(super) program: Program,
    pub(super) tiling: Tiling,
    /// By call.
    pub(super) bound: Vec<Bound>,
    buffer: Buffer,
}

impl CudaWeights {
    /// Opens the device with this ordinal, loads its kernels, and uploads `network`, which is packed meanwhile.
    pub fn open(index: usize, precision: Precision, network: &Network) -> Result<Self> {
        let tiling = Route::choose(&Gpu::find(index)?, precision)?.tiling();
        let load_kernels = || Kernels::load(&Gpu::open(index)?, precision);
        let (kernels, program) = rayon::join(load_kernels, || planner::plan(network, tiling));
        let kernels = kernels?;
        // Only a mistake in `Route::tiling` makes these differ, and that must not cost a user the device.
        if kernels.catalogue.tiling()? != tiling {
            return Self::new(&kernels, network);
        }
        Self::upload(&kernels, program?, tiling)
    }

    /// Packs `network` for `kernels` and uploads it.
    pub fn new(kernels: &Kernels, network: &Network) -> Result<Self> {
        let tiling = kernels.catalogue.tiling()?;
        Self::upload(kernels, planner::plan(network, tiling)?, tiling)
    }

    fn upload(kernels: &Kernels, mut program: Program, tiling: Tiling) -> Result<Self> {
        let catalogue = &kernels.catalogue;
        let gpu = kernels.gpu().clone();
        let buffer = Buffer::new(&gpu, program.calls.iter().map(|call| call.weights.0.len()).sum())?;
        let stream = gpu.stream()?;
        let mut found = HashMap::new();
        let mut bound = Vec::new();
        let mut offset = 0;
        for call in &mut program.calls {
            let (kernel, small_kernel): &(Kernel, Option<Kernel>) = match found.entry(call.kernel.clone()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let (name, function) = (&call.kernel, call.function());
                    let has_small = kernels.uses_small_kernels && tiling.has_small_kernel(call);
                    let small = || catalogue.get_within(&format!("small_{name}"), &format!("small_{function}"));
                    entry.insert((catalogue.get_within(name, &function)?, has_small.then(small).transpose()?))
                }
            };
            let bytes = std::mem::take(&mut call.weights).0;
            if bytes.len() != call.columns * kernel.shape.weight_bytes as usize {
                return Err(Error::Unsupported(format!("{} takes weights of another size", call.kernel)));
            }
            call.software_half_step |= kernels.software_half_step;
            buffer.write(&stream, offset, &bytes)?;
            let address = buffer.address() + offset as u64;
            bound.push(Bound { kernel: kernel.clone(), small_kernel: small_kernel.clone(), address });
            offset += bytes.len();
        }
        Ok(Self { gpu, program, tiling, bound, buffer })
    }

    /// The address and the size of a call's weights, if there is such a call.
    pub(super) fn of_call(&self, index: usize) -> Option<(u64, u32)> {
        let Bound { kernel, address, .. } = self.bound.get(index)?;
        Some((*address, self.program.calls[index].columns as u32 * kernel.shape.weight_bytes))
    }

    /// The device that holds them.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Their size on the device.
    pub fn bytes(&self) -> usize {
        self.buffer.bytes()
    }
}
