//! A model on the device.

use super::kernels::{Catalogue, Kernel, Kernels};
use super::planner;
use super::program::Program;
use crate::driver::Buffer;
use crate::{Gpu, Result};
use velatura_net::Network;

/// A model's packed weights and its calls of kernels, shared by engines of every size.
pub struct CudaWeights {
    pub(super) gpu: Gpu,
    pub(super) program: Program,
    /// For each call, its kernel and the address of its weights.
    pub(super) bound: Vec<(Kernel, u64)>,
    buffer: Buffer,
}

impl CudaWeights {
    /// Packs `network` for `kernels` and uploads it.
    pub fn new(kernels: &Kernels, network: &Network) -> Result<Self> {
        let mut catalogue = Catalogue::new(kernels)?;
        let mut program = planner::plan(network, &mut catalogue)?;

        let (gpu, mut offset) = (kernels.gpu().clone(), 0);
        let buffer = Buffer::new(&gpu, program.calls.iter().map(|call| call.weights.0.len()).sum())?;
        let stream = gpu.stream()?;
        let mut bound = Vec::new();
        for call in &mut program.calls {
            call.software_half_step |= kernels.software_half_step;
            let bytes = std::mem::take(&mut call.weights).0;
            buffer.write(&stream, offset, &bytes)?;
            bound.push((catalogue.get(&call.kernel)?.clone(), buffer.address() + offset as u64));
            offset += bytes.len();
        }
        Ok(Self { gpu, program, bound, buffer })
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
