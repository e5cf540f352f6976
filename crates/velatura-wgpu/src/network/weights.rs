//! A model on a device.

use super::kernels::Kernels;
use super::program::{Builder, Program, SLAB};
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
        let (gpu, Builder { program, matrices, floats, .. }) = (&kernels.gpu, Builder::new(network)?);
        let packed: Vec<_> = matrices.par_iter().map(|matrices| pack(matrices, kernels.matrix_units)).collect();
        gpu.guarded(|| {
            let upload = |bytes: &[u8]| gpu.constant("weights", bytes, BufferUsages::STORAGE);
            let panels = packed.into_iter().map(|bytes| upload(&bytes)).collect::<Result<_>>()?;
            Ok(Self { kernels: kernels.clone(), program, panels, floats: upload(bytemuck::cast_slice(&floats))? })
        })
    }

    /// The device that holds them.
    pub fn gpu(&self) -> &Gpu {
        &self.kernels.gpu
    }

    /// Whether they are multiplied on its matrix units.
    pub fn uses_matrix_units(&self) -> bool {
        self.kernels.matrix_units
    }

    /// Their size on the device.
    pub fn bytes(&self) -> u64 {
        self.panels.iter().chain([&self.floats]).map(Buffer::size).sum()
    }
}

/// Each matrix as panels, `[output slab][input slab]`. A panel is `[line % 16][place / 4][line / 16][place % 4]`,
/// where a line is an output for the matrix units, and an input otherwise.
fn pack(matrices: &[&CodeMatrix], lines_are_outputs: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    for matrix in matrices {
        let start = bytes.len();
        bytes.resize(start + matrix.inputs() * matrix.outputs(), 0);
        for (output, column) in matrix.columns().enumerate() {
            for (input, &code) in column.iter().enumerate() {
                let panel = start + (output / SLAB * matrix.inputs() + input / SLAB * SLAB) * SLAB;
                let (line, place) = if lines_are_outputs { (output, input) } else { (input, output) };
                bytes[panel + line % 16 * 64 + place % SLAB / 4 * 8 + line % SLAB / 16 * 4 + place % 4] = code;
            }
        }
    }
    bytes
}
