//! A model on a device.

use super::kernels::Kernels;
use super::panels;
use super::program::{Builder, Launch, Program};
use crate::error::Result;
use crate::gpu::Gpu;
use rayon::prelude::*;
use velatura_net::{CodeMatrix, Network};
use wgpu::{Buffer, BufferUsages};

/// A model's program and parameters on one device, for fields of every size.
#[derive(Debug)]
pub struct WgpuWeights {
    pub(super) kernels: Kernels,
    pub(super) program: Program,
    /// By launch.
    pub(super) panels: Vec<Buffer>,
    pub(super) floats: Buffer,
}

impl WgpuWeights {
    /// Packs and uploads the parameters.
    pub fn new(kernels: &Kernels, network: &Network) -> Result<Self> {
        let gpu = &kernels.gpu;
        let Builder { program, matrices, floats, .. } = Builder::new(network, kernels.arranger.is_some());
        let upload = |bytes: &[u8]| gpu.guarded(|| gpu.constant("weights", bytes, BufferUsages::STORAGE));
        let pack = |(matrices, launch): (&Vec<&CodeMatrix>, &Launch)| {
            if kernels.arranger.is_none() {
                return Ok((upload(&panels::of_codes(matrices))?, 0));
            }
            let (halves, weights) = panels::of_halves(matrices, launch, &floats);
            Ok((upload(bytemuck::cast_slice(&halves))?, 2 * weights as u64))
        };
        let (panels, weight_bytes): (Vec<_>, Vec<_>) =
            matrices.par_iter().zip(&program.launches).map(pack).collect::<Result<_>>()?;
        if let Some(arranger) = &kernels.arranger {
            arranger.run(gpu, panels.iter().zip(weight_bytes))?;
        }
        Ok(Self { kernels: kernels.clone(), program, panels, floats: upload(bytemuck::cast_slice(&floats))? })
    }

    /// The device that holds them.
    pub fn gpu(&self) -> &Gpu {
        &self.kernels.gpu
    }

    /// Whether they are multiplied on its matrix units.
    pub fn uses_matrix_units(&self) -> bool {
        self.kernels.arranger.is_some()
    }

    /// Their size on the device.
    pub fn bytes(&self) -> u64 {
        self.panels.iter().chain([&self.floats]).map(Buffer::size).sum()
    }
}
