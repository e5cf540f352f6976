//! Every dispatch of a frame, prepared once for a shape.

use super::kernels::FrameKernels;
use super::uniforms::StageUniform;
use crate::dispatch::{self, Dispatch};
use crate::error::{Error, Result};
use crate::{WgpuEngine, WgpuWeights};
use std::ops::Range;
use std::sync::Arc;
use velatura_frame::{FrameJob, InputError, Shape, Sizes, Stage};
use velatura_net::{HEAD_LANES, LANES};
use wgpu::{Buffer, BufferUsages};

/// What a pixel of a stage costs, in products of a matrix.
const PIXEL_PRODUCTS: u64 = 1024;
const TEXEL_BYTES: u64 = 8;
const EDIT_BYTES: u64 = 24;

pub struct Stages {
    pub shape: Shape,
    pub engine: WgpuEngine,
    /// For each side of the kept images, and for a frame that is disabled.
    frames: [Vec<Dispatch>; 3],
}

struct Builder<'a> {
    kernels: &'a FrameKernels,
    shape: Shape,
    engine: &'a WgpuEngine,
    /// Two for each pass: frames take turns.
    kept: Vec<[Buffer; 2]>,
    upscaled: Buffer,
    shrunk: Buffer,
    edits: Buffer,
    /// For what a stage does not use: one to read, one to write.
    blanks: [Buffer; 2],
}

impl Stages {
    /// Refuses a shape that is past the device's limits. It allocates nothing.
    pub fn admit(weights: &WgpuWeights, shape: &Shape) -> Result<()> {
        let (what, bytes) = if shape.is_scaled() { ("the edit", EDIT_BYTES) } else { ("history", TEXEL_BYTES) };
        weights.gpu().admit_binding(what, bytes * shape.working.area() as u64)?;
        weights.gpu().admit_binding("the enlarged source", shape.upscaled_bytes())?;
        weights.admit(shape.field)
    }

    pub fn new(kernels: &FrameKernels, weights: Arc<WgpuWeights>, shape: Shape) -> Result<Self> {
        Self::admit(&weights, &shape)?;
        let (gpu, engine) = (&kernels.gpu, WgpuEngine::new(weights, shape.field)?);
        let frames = gpu.guarded(|| {
            let image = |label, bytes: u64| gpu.whole_storage(label, bytes * shape.working.area() as u64);
            let pair = |label, bytes| Ok([image(label, bytes)?, image(label, bytes)?]);
            let scaled = u64::from(shape.is_scaled());
            let builder = Builder {
                kernels,
                shape,
                engine: &engine,
                kept: (0..shape.passes).map(|_| pair("history", TEXEL_BYTES)).collect::<Result<_>>()?,
                upscaled: gpu.whole_storage("the enlarged source", shape.upscaled_bytes())?,
                shrunk: image("the shrunk source", scaled * TEXEL_BYTES)?,
                edits: image("the edit", scaled * EDIT_BYTES)?,
                blanks: pair("a blank", 0)?,
            };
            Ok([builder.frame(true, 0)?, builder.frame(true, 1)?, builder.frame(false, 0)?])
        })?;
        Ok(Self { shape, engine, frames })
    }

    /// The dispatches of a job, if it can run here.
    pub fn of(&self, job: &FrameJob) -> Result<&[Dispatch]> {
        if job.needs_hardware_noise() {
            return Err(Error::Unavailable("hardware noise exists on CUDA only: use portable noise".into()));
        }
        if !job.is_for(&self.shape) {
            return Err(InputError::new("the job is for another shape").into());
        }
        Ok(&self.frames[if job.enabled { job.side } else { 2 }])
    }
}

impl Builder<'_> {
    fn frame(&self, enabled: bool, side: usize) -> Result<Vec<Dispatch>> {
        let stage =
            |stage| if stage == Stage::Network { Ok(self.engine.dispatches.clone()) } else { self.stage(stage, side) };
        Ok(self.shape.stages(enabled).map(stage).collect::<Result<Vec<_>>>()?.concat())
    }

    /// What job.wgsl calls `kept`, `history` and `earlier`.
    fn texels(&self, stage: Stage, side: usize) -> [Option<&Buffer>; 3] {
        let (pass, shrunk) = (stage.pass(), self.shape.is_scaled().then_some(&self.shrunk));
        let earlier = pass.checked_sub(1).map(|before| &self.kept[before][side]).or(shrunk);
        match stage {
            Stage::Shrink => [shrunk, None, None],
            Stage::Fit => [None, self.kept.last().map(|pair| &pair[side]), shrunk],
            _ => [Some(&self.kept[pass][side]), Some(&self.kept[pass][1 - side]), earlier],
        }
    }

    /// One dispatch for each band of the stage's rows. The lanes and the head are bound band by band.
    fn stage(&self, stage: Stage, side: usize) -> Result<Vec<Dispatch>> {
        let gpu = &self.kernels.gpu;
        let Sizes { size, working, field, .. } = *self.shape;
        let (swept, tensor) = match stage {
            Stage::Lanes(_) => (field.size(), Some((self.engine.lanes(), LANES))),
            Stage::Keep(_) | Stage::Compose(_) => (working, Some((self.engine.head(), HEAD_LANES))),
            Stage::Shrink | Stage::Fit => (working, None),
            _ => (size, None),
        };
        let row_bytes = tensor.map_or(1, |(_, halves)| 2 * halves * field.size().width) as u64;
        let row_pixels = if stage == Stage::Shrink { size.area() / working.height } else { swept.width };
        let (row_products, pipeline) = (row_pixels as u64 * PIXEL_PRODUCTS, self.kernels.pipeline(stage)?);
        let [kept, history, earlier] = self.texels(stage, side);
        let [reading, writing] = &self.blanks;
        let dispatch = |rows: Range<u64>| {
            let (work, base) = match tensor {
                Some((buffer, _)) => dispatch::window(buffer, rows.start * row_bytes..rows.end * row_bytes),
                None => (self.edits.as_entire_binding(), 0),
            };
            let band = StageUniform {
                zero: 0,
                top: rows.start as u32,
                bottom: rows.end as u32,
                base,
                later_pass: (stage.pass() > 0).into(),
                has_earlier: earlier.is_some().into(),
            };
            let uniform = gpu.constant("a stage", bytemuck::bytes_of(&band), BufferUsages::UNIFORM)?;
            let texels = [kept.unwrap_or(writing), history.unwrap_or(reading), earlier.unwrap_or(reading)];
            let whole = texels.into_iter().chain([&self.kernels.radii, &self.upscaled]);
            let resources = [uniform.as_entire_binding(), work].into_iter().chain(whole.map(Buffer::as_entire_binding));
            Ok(Dispatch {
                name: stage.name().into(),
                pipeline: pipeline.clone(),
                bindings: gpu.bind(&self.kernels.stage_layout, resources),
                grid: [swept.width.div_ceil(16) as u32, (rows.end - rows.start).div_ceil(8) as u32],
                products: row_products * (rows.end - rows.start),
            })
        };
        dispatch::bands(gpu, swept.height as u64, row_bytes, row_products)?.map(dispatch).collect()
    }
}
