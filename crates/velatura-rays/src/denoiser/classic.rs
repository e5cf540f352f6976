//! The denoiser's middle step as a spatiotemporal variance-guided filter.

use super::{Images, kernel};
use crate::kernel::{Context, Kernel, wgsl};
use crate::texture::Slot::{Float, Store, Uint};
use wgpu::TextureFormat::{Rgba16Float, Rgba32Uint};
use wgpu::{CommandEncoder, Device, Texture};

pub(super) struct Classic {
    accumulate: Kernel,
    estimate: Kernel,
    levels: [Kernel; 3],
    last_level: Kernel,
    memory: Memory,
}

struct Memory {
    history: Texture,
    /// The one that was written last comes first.
    recent: [Texture; 2],
    cells: [Texture; 2],
}

impl Classic {
    pub fn new(device: &Device, context: &Context, size: [u32; 2]) -> Self {
        let (half, cells) = (Store(Rgba16Float), Store(Rgba32Uint));
        let level = |step: u32, entry, slots: &[_]| {
            let pieces = [&format!("const STEP = {step};\n"), wgsl!("denoise/wavelet")];
            kernel(device, &format!("wavelet {step}"), &pieces, entry, slots)
        };
        let past = [Float, Float, Uint, Float, Float, Uint, Float, cells, half];
        Self {
            accumulate: kernel(device, "accumulate", &[wgsl!("denoise/accumulate")], "main", &past),
            estimate: kernel(device, "estimate", &[wgsl!("denoise/estimate")], "main", &[Uint, Float, cells, cells]),
            levels: [1, 2, 4].map(|step| level(step, "main", &[Uint, cells])),
            last_level: level(8, "last", &[Uint, Uint, half, half]),
            memory: Memory::new(context, size),
        }
    }

    pub fn resize(&mut self, context: &Context, size: [u32; 2]) {
        self.memory = Memory::new(context, size);
    }

    pub fn record(&mut self, context: &mut Context, encoder: &mut CommandEncoder, images: &Images, size: [u32; 2]) {
        self.memory.recent.swap(0, 1);
        let Images { surface, motion, albedos, noisy, denoised, .. } = images;
        let Memory { history, recent: [recent, older], cells } = &self.memory;
        let mut run = |kernel, textures: &[&Texture]| context.run(encoder, kernel, size, textures);
        let [mut from, mut to] = cells.each_ref();
        run(&self.accumulate, &[&noisy[0], &noisy[1], albedos, surface, motion, history, older, to, recent]);
        run(&self.estimate, &[to, recent, history, from]);
        for level in &self.levels {
            run(level, &[from, to]);
            (from, to) = (to, from);
        }
        run(&self.last_level, &[from, albedos, &denoised[0], &denoised[1]]);
    }
}

impl Memory {
    fn new(context: &Context, size: [u32; 2]) -> Self {
        let pair = |label, format| [(); 2].map(|()| context.texture(label, format, size));
        Self {
            history: context.texture("long mean", Rgba32Uint, size),
            recent: pair("short mean", Rgba16Float),
            cells: pair("cells", Rgba32Uint),
        }
    }
}
