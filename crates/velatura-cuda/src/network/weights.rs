//! A model on the device.

use super::kernels::{Kernel, Kernels};
use super::program::Program;
use crate::driver::Buffer;
use crate::{Gpu, Result};
use std::cell::RefCell;
use std::collections::HashMap;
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
        let loaded = RefCell::new(HashMap::new());
        let kernel = |name: &str| -> Result<Kernel> {
            if !loaded.borrow().contains_key(name) {
                loaded.borrow_mut().insert(name.to_owned(), kernels.get(name)?);
            }
            Ok(loaded.borrow()[name].clone())
        };
        let mut program = Program::new(network, &|name| Some(kernel(name).ok()?.shape))?;

        let (gpu, mut offset) = (kernels.gpu().clone(), 0);
        let buffer = Buffer::new(&gpu, program.calls.iter().map(|call| call.weights.0.len()).sum())?;
        let stream = gpu.stream()?;
        let mut bound = Vec::new();
        for call in &mut program.calls {
            let bytes = std::mem::take(&mut call.weights).0;
            buffer.write(&stream, offset, &bytes)?;
            bound.push((kernel(&call.kernel)?, buffer.address() + offset as u64));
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
