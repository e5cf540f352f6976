//! The stages of a frame on the CPU: each is one function of `pixel`, swept over rows by rayon's threads.

mod pass;

use self::pass::BandedPass;
use crate::controls::Controls;
use crate::frame::Frame;
use crate::image::{Image, ImageMut, InputError};
use crate::job::{FrameJob, Sequence};
use crate::pipeline::{Memory, Outputs, Pipeline, Timings};
use crate::pixel::{Pass, Texel, compose, lanes, scale, upscale};
use crate::shape::{Shape, Stage};
use rayon::prelude::*;
use std::collections::VecDeque;
use std::time::{Duration, Instant};
use velatura_net::{Engine, EngineError, LANES, Size, f16};

/// The whole frame on the CPU, around any engine.
pub struct CpuPipeline {
    shape: Shape,
    engine: Box<dyn Engine>,
    engine_memory: Memory,
    /// Two for each pass: frames take turns. One that nothing would read is empty.
    kept: Vec<[Vec<Texel>; 2]>,
    /// Empty unless the source is enlarged.
    upscaled: Vec<u8>,
    shrunk: Vec<Texel>,
    edits: Vec<scale::Edit>,
    /// The packed outputs of jobs that were submitted, and buffers to use again.
    waiting: VecDeque<Vec<u8>>,
    spare: Vec<Vec<u8>>,
}

impl CpuPipeline {
    /// A pipeline around an engine for `shape.field`, which holds `engine_memory`.
    pub fn new(shape: Shape, engine: Box<dyn Engine>, engine_memory: Memory) -> Self {
        let working = shape.working.area();
        let kept = |pass, side| vec![Texel::default(); if side < kept_images(&shape, pass) { working } else { 0 }];
        let scaled = if shape.is_scaled() { working } else { 0 };
        Self {
            shape,
            engine,
            engine_memory,
            kept: (0..shape.passes).map(|pass| [kept(pass, 0), kept(pass, 1)]).collect(),
            upscaled: vec![0; shape.upscaled_bytes() as usize],
            shrunk: vec![Texel::default(); scaled],
            edits: vec![Default::default(); scaled],
            waiting: VecDeque::new(),
            spare: Vec::new(),
        }
    }

    /// The bytes that a pipeline holds beside its engine.
    pub fn bytes(shape: &Shape) -> u64 {
        let kept = (0..shape.passes).map(|pass| kept_images(shape, pass)).sum();
        shape.working_bytes_with(kept) + shape.upscaled_bytes()
    }

    fn run(
        &mut self,
        job: &FrameJob,
        outputs: &mut Outputs,
        mut done: impl FnMut(Stage, Duration),
    ) -> Result<(), EngineError> {
        for stage in self.shape.stages(job.enabled) {
            self.run_stage(stage, job, outputs, &mut done)?;
        }
        Ok(())
    }

    fn run_stage(
        &mut self,
        stage: Stage,
        job: &FrameJob,
        outputs: &mut Outputs,
        done: &mut impl FnMut(Stage, Duration),
    ) -> Result<(), EngineError> {
        let start = Instant::now();
        let working = self.shape.working.width;
        let [width, height] = job.params.size;
        let mut job = *job;
        if stage == Stage::Upscale {
            let mut upscaled = ImageMut::new(&mut self.upscaled, width, height, Shape::UPSCALED)?;
            upscale::upscale(&job.images.color, job.params.encoding, job.params.alpha, &mut upscaled);
        }
        if self.shape.is_upscaled() {
            job.images.color = Image::new(&self.upscaled, width, height, Shape::UPSCALED)?;
        }
        let job = &job;
        match stage {
            Stage::Upscale => {}
            Stage::Shrink => sweep(&mut self.shrunk, working, |x, y| scale::shrink(job, x, y)),
            // These go band by band with the stage that follows them.
            Stage::Lanes(_) | Stage::Network => return Ok(()),
            Stage::Keep(index) | Stage::Compose(index) => {
                let (pass, kept) = split(job, index, &mut self.kept, &self.shrunk);
                let mut bands = BandedPass {
                    pass,
                    field: self.shape.field,
                    working: self.shape.working,
                    kept,
                    outputs: if stage == Stage::Compose(index) { outputs } else { &mut [] },
                    lanes_time: Duration::ZERO,
                    head_time: Duration::ZERO,
                };
                self.engine.run_in_bands(&mut bands)?;
                done(Stage::Lanes(index), bands.lanes_time);
                done(Stage::Network, start.elapsed().saturating_sub(bands.lanes_time + bands.head_time));
                done(stage, bands.head_time);
                return Ok(());
            }
            Stage::Fit => {
                let result = &self.kept[self.shape.passes - 1][job.side];
                sweep(&mut self.edits, working, |x, y| scale::fit(&job.params, &self.shrunk, result, x, y));
            }
            Stage::Enlarge => {
                for (output, with_grade) in outputs.iter_mut().zip([true, false]) {
                    sweep_bytes(output, |to, x, y| {
                        compose::output(
                            job,
                            with_grade,
                            |c| scale::enlarge(&job.params, &self.edits, c, x, y),
                            x,
                            y,
                            to,
                        );
                    });
                }
            }
            Stage::Copy => {
                for output in outputs {
                    sweep_bytes(output, |to, x, y| job.images.color.copy_pixel(x, y, job.format, to));
                }
            }
        }
        done(stage, start.elapsed());
        Ok(())
    }
}

/// How many images of a pass are read: by the next frame, or by a later stage of this one.
fn kept_images(shape: &Shape, pass: usize) -> usize {
    if shape.keeps_history { 2 } else { usize::from(shape.is_scaled() || pass + 1 < shape.passes) }
}

/// What pass `index` reads, and the kept image that it writes.
fn split<'a>(
    job: &'a FrameJob<'a>,
    index: usize,
    kept: &'a mut [[Vec<Texel>; 2]],
    shrunk: &'a [Texel],
) -> (Pass<'a>, &'a mut [Texel]) {
    let (earlier, rest) = kept.split_at_mut(index);
    let [even, odd] = &mut rest[0];
    let (written, history) = if job.side == 0 { (even, odd) } else { (odd, even) };
    let color = earlier.last().map(|pair| &pair[job.side][..]).or((!shrunk.is_empty()).then_some(shrunk));
    (Pass { job, later: index > 0, color, history }, written)
}

fn sweep<T: Send>(pixels: &mut [T], width: usize, pixel: impl Fn(u32, u32) -> T + Sync) {
    sweep_from(0, pixels, width, pixel);
}

/// As `sweep`, for the rows of an image from `top` on.
fn sweep_from<T: Send>(top: usize, pixels: &mut [T], width: usize, pixel: impl Fn(u32, u32) -> T + Sync) {
    pixels.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
        row.iter_mut().zip(0..).for_each(|(to, x)| *to = pixel(x, (top + y) as u32));
    });
}

fn sweep_bytes(image: &mut ImageMut, pixel: impl Fn(&mut [u8], u32, u32) + Sync) {
    let bytes = image.format().bytes_per_pixel();
    image.rows().enumerate().for_each(|(y, row)| {
        row.chunks_exact_mut(bytes).zip(0..).for_each(|(to, x)| pixel(to, x, y as u32));
    });
}

/// The lanes of the first pass of a job that has no history and no working scale.
pub fn first_lanes(shape: &Shape, job: &FrameJob) -> Vec<f16> {
    let pass = Pass { job, later: false, color: None, history: &[] };
    let mut all = vec![[f16::ZERO; LANES]; shape.field.size().area()];
    sweep(&mut all, shape.field.size().width, |x, y| lanes::lanes(&pass, x, y));
    all.into_flattened()
}

/// The frame as if the network changed nothing: only the grade acts. For a host on which the network cannot run.
pub fn grade_alone(frame: &Frame, controls: &Controls, output: &mut ImageMut) -> Result<(), InputError> {
    let shape = Shape::new(Size::new(output.width() as usize, output.height() as usize), 1.0, 1)?;
    let (job, _) = Sequence::new(shape, 0.0).next(frame, controls, output.format())?;
    sweep_bytes(output, |to, x, y| compose::output(&job, true, |c| c, x, y, to));
    Ok(())
}

impl Pipeline for CpuPipeline {
    fn submit(&mut self, job: &FrameJob) -> Result<(), EngineError> {
        let (size, mut packed) = (self.shape.size, self.spare.pop().unwrap_or_default());
        packed.resize(size.area() * job.format.bytes_per_pixel(), 0);
        let output = ImageMut::new(&mut packed, size.width as u32, size.height as u32, job.format)?;
        self.render(job, &mut [output])?;
        self.waiting.push_back(packed);
        Ok(())
    }

    fn finish(&mut self, outputs: &mut Outputs) -> Result<(), EngineError> {
        let packed = self.waiting.pop_front().ok_or("no frame was submitted")?;
        outputs[0].unpack_rows(0, &packed);
        self.spare.push(packed);
        Ok(())
    }

    fn render(&mut self, job: &FrameJob, outputs: &mut Outputs) -> Result<(), EngineError> {
        self.run(job, outputs, |_, _| {})
    }

    fn time(&mut self, job: &FrameJob, outputs: &mut Outputs) -> Result<Timings, EngineError> {
        let (start, mut network) = (Instant::now(), Duration::ZERO);
        self.run(job, outputs, |stage, time| network += time * u32::from(stage == Stage::Network))?;
        let wall = start.elapsed();
        Ok(Timings { network, with_transfers: wall, wall })
    }

    fn profile(&mut self, job: &FrameJob, outputs: &mut Outputs) -> Result<Vec<(String, Duration)>, EngineError> {
        let mut times = Vec::new();
        self.run(job, outputs, |stage, time| times.push((stage.name().to_owned(), time)))?;
        Ok(times)
    }

    fn memory(&self) -> Memory {
        let outputs: usize = self.waiting.iter().chain(&self.spare).map(Vec::capacity).sum();
        Memory { total: self.engine_memory.total + Self::bytes(&self.shape) + outputs as u64, ..self.engine_memory }
    }
}
