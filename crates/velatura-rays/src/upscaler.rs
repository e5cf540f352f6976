//! The temporal upscaler, and the jitter that it expects.

use crate::Frame;
use crate::error::{Result, require};
use crate::kernel::Slot::{Float, Store};
use crate::kernel::{Context, Kernel, output_wgsl, wgsl};
use crate::params::{Params, Previous};
use wgpu::TextureFormat::{Rgba16Float, Rgba32Float};
use wgpu::{CommandEncoder, Device, Queue, Texture, TextureFormat};

/// The value of [`Frame::jitter`] for a frame's number: Halton's sequence in bases 2 and 3, from -0.5 to 0.5.
///
/// It repeats once each output pixel has had eight samples. To render with it, move the picture by minus this many
/// pixels, or move each ray by plus this many.
pub fn jitter(number: u64, render_size: [u32; 2], output_size: [u32; 2]) -> [f32; 2] {
    let [render, output] = [render_size, output_size].map(|[width, height]| f64::from(width) * f64::from(height));
    let phases = ((8.0 * output / render).ceil() as u64).clamp(8, 32);
    [2, 3].map(|base| halton(number % phases + 1, base) - 0.5)
}

fn halton(index: u64, base: u64) -> f32 {
    if index == 0 { 0.0 } else { ((index % base) as f32 + halton(index / base, base)) / base as f32 }
}

/// Gathers jittered frames into an antialiased picture of one to two times their size on each axis.
pub struct Upscaler {
    pub(crate) context: Context,
    survey: Kernel,
    resolve: Kernel,
    /// The one that was written last comes first.
    sides: [Side; 2],
    output: Texture,
    previous: Option<Previous>,
}

/// What one frame leaves for the next.
struct Side {
    survey: Texture,
    history: Texture,
    track: Texture,
}

impl Upscaler {
    /// Compiles the shaders, and sets memory aside for render sizes from half of `output_size` up to `max_render_size`.
    ///
    /// `format` is that of the output: `Rgba16Float` or `Rgba32Float`.
    pub fn new(
        device: &Device,
        queue: &Queue,
        max_render_size: [u32; 2],
        output_size: [u32; 2],
        format: TextureFormat,
    ) -> Result<Self> {
        let (mut context, half) = (Context::new(device, queue)?, Store(Rgba16Float));
        let resolve = [wgsl!("common"), &output_wgsl(format)?, wgsl!("upscale/resolve")];
        let resolve_slots = [Float, Float, Float, Float, Float, half, half, Store(format)];
        let survey = [wgsl!("common"), wgsl!("geometry"), wgsl!("upscale/survey")];
        let (sides, output) = images(&mut context, max_render_size, output_size, format)?;
        let survey = Kernel::new(device, "survey", &survey, "main", &[Float, Float, Float, Float, Store(Rgba32Float)]);
        let resolve = Kernel::new(device, "resolve", &resolve, "main", &resolve_slots);
        Ok(Self { context, survey, resolve, sides, output, previous: None })
    }

    /// Sets new memory aside, and drops history. The output is a new texture. Refused sizes change nothing.
    pub fn resize(&mut self, max_render_size: [u32; 2], output_size: [u32; 2]) -> Result<()> {
        (self.sides, self.output) = images(&mut self.context, max_render_size, output_size, self.output.format())?;
        self.previous = None;
        Ok(())
    }

    /// The upscaled colour.
    pub fn output(&self) -> &Texture {
        &self.output
    }

    /// The motion of the latest frame's output, for a later pass: in the first two channels, the way to the previous
    /// frame in output pixels with y down. Two textures take turns, so ask again after each frame.
    pub fn motion(&self) -> &Texture {
        &self.sides[0].track
    }

    /// Records one frame. Of its textures, only the colour, depth and motion are read.
    pub fn record(&mut self, encoder: &mut CommandEncoder, frame: &Frame) -> Result<()> {
        let params = self.accept(frame)?;
        self.context.begin_frame(&params);
        self.sides.swap(0, 1);
        let [now, before] = &self.sides;
        let survey = [frame.depth.texture(), frame.motion, frame.color, &before.survey, &now.survey];
        self.context.run(encoder, &self.survey, frame.size, &survey);
        let reads = [frame.color, &now.survey, &before.survey, &before.history, &before.track];
        let textures = [reads.as_slice(), &[&now.history, &now.track, &self.output]].concat();
        self.context.run(encoder, &self.resolve, params.output_size, &textures);
        self.previous = Some(Previous::of(frame, true));
        Ok(())
    }

    /// Refuses a frame, or gives its numbers. Nothing changes.
    pub(crate) fn accept(&self, frame: &Frame) -> Result<Params> {
        let [output_size, most] = [&self.output, &self.sides[0].survey].map(|it| [it.width(), it.height()]);
        let own = [&self.output, &self.sides[0].track, &self.sides[1].track];
        frame.check([output_size.map(|side| side.div_ceil(2)), most], &own)?;
        let mut params = Params::new(frame, self.previous)?;
        params.output_size = output_size;
        Ok(params)
    }
}

fn images(
    context: &mut Context,
    render: [u32; 2],
    output: [u32; 2],
    format: TextureFormat,
) -> Result<([Side; 2], Texture)> {
    let ([width, height], [output_width, output_height]) = (render, output);
    require!(
        (0..2).all(|axis| (output[axis].div_ceil(2)..=output[axis]).contains(&render[axis])),
        Size,
        "{width}x{height} cannot become {output_width}x{output_height}: each side may grow by 1 to 2 times"
    );
    context.begin_size(output)?;
    let side = || Side {
        survey: context.texture("survey", Rgba32Float, render),
        history: context.texture("upscaled history", Rgba16Float, output),
        track: context.texture("upscaled motion", Rgba16Float, output),
    };
    Ok(([side(), side()], context.texture("upscaled colour", format, output)))
}
