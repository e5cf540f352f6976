//! The denoiser and the upscaler on a device of their own, with frames that come from the host and go back.

use super::Args;
use super::cameras::Shot;
use super::passes::{Passes, Pixels};
use anyhow::{Context, Result, bail};
use std::sync::{Arc, OnceLock};
use velatura_rays::wgpu::{self, TextureFormat::Rgba32Float};
use velatura_rays::{Denoiser, Depth, Frame, Upscaler, transfer};
use velatura_wgpu::Adapter;

pub struct Filters {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The first thing that the device objected to.
    failure: Arc<OnceLock<String>>,
    denoiser: Denoiser,
    upscaler: Option<Upscaler>,
    inputs: Vec<wgpu::Texture>,
    /// The largest render size, and the output size.
    sizes: [[u32; 2]; 2],
}

impl Filters {
    pub fn open(args: &Args, upscales: bool) -> Result<Self> {
        let adapters = Adapter::list();
        let adapter = adapters.get(args.adapter).with_context(|| match adapters.len() {
            0 => "wgpu found no device; install a GPU driver, or Mesa's lavapipe to run on the CPU".to_owned(),
            count => format!("there is no adapter {}; give 0 to {}", args.adapter, count - 1),
        })?;
        eprintln!("filters on {}", adapter.name());
        let gpu = adapter.open_with(adapter.inner().limits())?;
        let (device, queue, failure) = (gpu.device().clone(), gpu.queue().clone(), Arc::new(OnceLock::new()));
        let on_error = Arc::clone(&failure);
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        let sizes @ [render, output] = [[1, 1]; 2];
        let mut denoiser = Denoiser::new(&device, &queue, render, Rgba32Float)?;
        let settings = denoiser.settings_mut();
        settings.albedo_floor = args.albedo_floor.unwrap_or(settings.albedo_floor);
        settings.halo_limit = args.halo_limit;
        let upscaler = upscales.then(|| Upscaler::new(&device, &queue, render, output, Rgba32Float)).transpose()?;
        Ok(Self { device, queue, failure, denoiser, upscaler, inputs: Vec::new(), sizes })
    }

    /// Fails from the first time that the device does. No later frame can work.
    pub fn check(&self) -> Result<()> {
        let Some(failure) = self.failure.get() else { return Ok(()) };
        bail!(
            "the device failed, perhaps for lack of memory; try smaller frames or another --adapter: {}",
            failure.trim()
        )
    }

    /// One frame, at the second of `sizes`. The first is the largest render size to be ready for.
    pub fn run(&mut self, passes: &Passes, shot: Shot, sizes @ [render, output]: [[u32; 2]; 2]) -> Result<Pixels> {
        if sizes != self.sizes {
            self.upscaler.iter_mut().try_for_each(|upscaler| upscaler.resize(render, output))?;
            self.denoiser.resize(render)?;
            self.sizes = sizes;
        }
        let Passes { size, colour, depth, motion, normal, diffuse, specular, emission, .. } = passes;
        if self.inputs.first().is_none_or(|texture| [texture.width(), texture.height()] != *size) {
            self.inputs = (0..7).map(|_| transfer::texture(&self.device, Rgba32Float, *size)).collect();
        }
        self.check()?;
        for (texture, pixels) in self.inputs.iter().zip([colour, depth, motion, normal, diffuse, specular, emission]) {
            transfer::upload(&self.queue, texture, pixels);
        }
        let mut frame = Frame::new(&self.inputs[0], Depth::Linear(&self.inputs[1]), &self.inputs[2]);
        [frame.normal, frame.diffuse_albedo, frame.specular_albedo, frame.emission] =
            [3, 4, 5, 6].map(|i| self.inputs.get(i));
        (frame.camera, frame.jitter, frame.reset) = (shot.camera, shot.jitter, shot.reset);

        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.denoiser.record(&mut encoder, &frame)?;
        frame.color = self.denoiser.output();
        if let Some(upscaler) = &mut self.upscaler {
            upscaler.record(&mut encoder, &frame)?;
            frame.color = upscaler.output();
        }
        self.queue.submit([encoder.finish()]);
        let pixels = transfer::download(&self.device, &self.queue, frame.color, output);
        self.check().and(pixels.map_err(Into::into))
    }
}
