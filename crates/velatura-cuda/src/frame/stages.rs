//! The launches of a frame, and the images that stay on the device between them.

use super::args::{Delivery, Header, StageArgs};
use crate::driver::{AnyStream, Buffer, CudaStream, Function, Geometry, Module};
use crate::{CudaEngine, CudaWeights, Error, Gpu, Result};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use velatura_frame::{RADII, Shape, Stage};

/// Threads of a block, and the pixels that it covers; as in kernels/frame/frame.cu.
const BLOCK: (u32, u32) = (64, 4);
const BLOCK_PIXELS: (usize, usize) = (64, 16);
const TEXEL_BYTES: u64 = 8;

/// The frame's kernels, loaded on a device. Pipelines of every shape share them.
pub struct FrameKernels {
    functions: HashMap<&'static str, Function>,
    deliver: Function,
    radii: Buffer,
}

impl FrameKernels {
    /// Loads them.
    pub fn load(gpu: &Gpu) -> Result<Self> {
        use Stage::*;
        // SAFETY: the embedded image is a whole build of kernels/frame.
        let module = unsafe { Module::load(gpu, include_bytes!("../../kernels/built/frame.fatbin")) }?;
        let names = [Upscale, Shrink, Lanes(0), Keep(0), Compose(0), Fit, Enlarge, Copy].map(Stage::name);
        let functions = names.into_iter().map(|name| Ok((name, module.function(name)?))).collect::<Result<_>>()?;
        let radii = Buffer::new(gpu, size_of_val(&*RADII))?;
        radii.write(&*gpu.stream()?, 0, &*RADII)?;
        Ok(Self { functions, deliver: module.function("deliver")?, radii })
    }
}

pub struct Stages {
    pub shape: Shape,
    pub engine: CudaEngine,
    kernels: Arc<FrameKernels>,
    /// Two kept images for each pass; then, with a working scale, the shrunk source and the edits.
    working: Buffer,
    /// The enlarged source, if the shape has one.
    upscaled: Option<Buffer>,
}

impl Stages {
    pub fn new(kernels: Arc<FrameKernels>, weights: Arc<CudaWeights>, shape: Shape) -> Result<Self> {
        if !shape.frame_fits() || !shape.working_fits() {
            return Err(Error::Unsupported(format!("{} is past the size limit", shape.size)));
        }
        let working = Buffer::new(weights.gpu(), shape.working_bytes() as usize)?;
        let upscaled =
            shape.is_upscaled().then(|| Buffer::new(weights.gpu(), shape.upscaled_bytes() as usize)).transpose()?;
        Ok(Self { shape, engine: CudaEngine::new(weights, shape.field)?, kernels, working, upscaled })
    }

    /// Where a frame's enlarged source lies, or 0. Frames run one after another, so they share it.
    pub fn upscaled_address(&self) -> u64 {
        self.upscaled.as_ref().map_or(0, Buffer::address)
    }

    fn args(&self, stage: Stage, header: u64, rows: &Range<usize>) -> StageArgs {
        let image = |index: usize| self.working.address() + (index * self.shape.working.area()) as u64 * TEXEL_BYTES;
        let kept = |pass: usize| [image(2 * pass), image(2 * pass + 1)];
        let (passes, pass) = (self.shape.passes, stage.pass());
        let shrunk = if self.shape.is_scaled() { image(2 * passes) } else { 0 };
        StageArgs {
            job: header,
            radii: self.kernels.radii.address(),
            lanes: self.engine.lanes_address(),
            head: self.engine.head_address(),
            color: if pass > 0 { kept(pass - 1) } else { [shrunk; 2] },
            kept: kept(if stage == Stage::Fit { passes - 1 } else { pass }),
            edits: image(2 * passes + 1),
            first_row: rows.start as u32,
            end_row: rows.end as u32,
            later: (pass > 0).into(),
            unused: 0,
        }
    }

    /// Enqueues the writing of `header` to `to`. Unlike a copy, this needs no host memory to stay as it is.
    pub fn deliver(&self, stream: &AnyStream, header: Header, to: &Buffer) -> Result<()> {
        assert!(to.bytes() >= size_of::<Header>());
        let geometry = Geometry { grid: (1, 1), block: (1, 1), ..Geometry::default() };
        // SAFETY: the kernel takes a `Delivery`, and writes one header.
        unsafe { self.kernels.deliver.launch_on(stream.handle(), geometry, Delivery { header, to: to.address() }) }
    }

    /// Puts one stage of the shape, as far as it has these `rows`, on `stream`, which may be recording.
    ///
    /// # Safety
    /// When it runs, `header` must hold the header of a job of this shape, whose images are on the device.
    pub unsafe fn launch(&self, stream: &CudaStream, stage: Stage, header: u64, rows: Range<usize>) -> Result<()> {
        let size = match stage {
            Stage::Network => return self.engine.enqueue(stream),
            Stage::Lanes(_) => self.shape.field.size(),
            Stage::Shrink | Stage::Keep(_) | Stage::Fit => self.shape.working,
            Stage::Upscale | Stage::Compose(_) | Stage::Enlarge | Stage::Copy => self.shape.size,
        };
        let rows = rows.start..rows.end.min(size.height);
        let grid = (size.width.div_ceil(BLOCK_PIXELS.0) as u32, rows.len().div_ceil(BLOCK_PIXELS.1) as u32);
        let geometry = Geometry { grid, block: BLOCK, ..Geometry::default() };
        // SAFETY: every kernel takes `StageArgs`, whose images have the shape's sizes; the caller vouches for the header.
        unsafe { self.kernels.functions[stage.name()].launch(stream, geometry, self.args(stage, header, &rows)) }
    }
}
