//! The upscaler as an accumulation of jittered samples, with history clamped to their range.

use crate::Frame;
use crate::kernel::{Context, Kernel, wgsl};
use crate::texture::Slot::{self, Float, Store};
use wgpu::TextureFormat::{Rgba16Float, Rgba32Float};
use wgpu::{CommandEncoder, Device, Texture};

pub(super) struct Classic {
    survey: Kernel,
    resolve: Kernel,
    /// The one that was written last comes first.
    sides: [Side; 2],
}

/// What one frame leaves for the next.
struct Side {
    survey: Texture,
    history: Texture,
    track: Texture,
}

impl Classic {
    /// `output_wgsl` and `output_slot` describe the output's format. The sizes are the render's and the output's.
    pub fn new(device: &Device, context: &Context, output_wgsl: &str, output_slot: Slot, sizes: [[u32; 2]; 2]) -> Self {
        let half = Store(Rgba16Float);
        let survey = [wgsl!("common"), wgsl!("geometry"), wgsl!("upscale/survey")];
        let resolve = [wgsl!("common"), output_wgsl, wgsl!("upscale/history"), wgsl!("upscale/resolve")];
        let resolve_slots = [Float, Float, Float, Float, Float, half, half, output_slot];
        Self {
            survey: Kernel::new(device, "survey", &survey, "main", &[Float, Float, Float, Float, Store(Rgba32Float)]),
            resolve: Kernel::new(device, "resolve", &resolve, "main", &resolve_slots),
            sides: sides(context, sizes),
        }
    }

    pub fn resize(&mut self, context: &Context, sizes: [[u32; 2]; 2]) {
        self.sides = sides(context, sizes);
    }

    /// The textures of motion that a caller may have been given, the latest first.
    pub fn tracks(&self) -> [&Texture; 2] {
        self.sides.each_ref().map(|side| &side.track)
    }

    pub fn record(&mut self, context: &mut Context, encoder: &mut CommandEncoder, frame: &Frame, output: &Texture) {
        self.sides.swap(0, 1);
        let [now, before] = &self.sides;
        let survey = [frame.depth.texture(), frame.motion, frame.color, &before.survey, &now.survey];
        context.run(encoder, &self.survey, frame.size, &survey);
        let reads = [frame.color, &now.survey, &before.survey, &before.history, &before.track];
        let textures = [reads.as_slice(), &[&now.history, &now.track, output]].concat();
        context.run(encoder, &self.resolve, [output.width(), output.height()], &textures);
    }
}

fn sides(context: &Context, [render, output]: [[u32; 2]; 2]) -> [Side; 2] {
    [(); 2].map(|()| Side {
        survey: context.texture("survey", Rgba32Float, render),
        history: context.texture("upscaled history", Rgba16Float, output),
        track: context.texture("upscaled motion", Rgba16Float, output),
    })
}
