//! The denoiser and the upscaler on a device of their own, with frames that come from the host and go back.

use super::cameras::Shot;
use super::layer::Pixels;
use super::passes::{Passes, Surfaces};
use super::request::FilterSettings;
use crate::observer::Observer;
use crate::{Error, ErrorKind, Result};
use std::sync::{Arc, OnceLock};
use velatura_rays::wgpu::{self, TextureFormat::Rgba32Float};
use velatura_rays::{Denoiser, Depth, Frame, Method, Upscaler, transfer};
use velatura_wgpu::Adapter;

pub struct Filters {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The first thing that the device objected to.
    failure: Arc<OnceLock<String>>,
    denoiser: Option<Denoiser>,
    upscaler: Option<Upscaler>,
    inputs: Vec<wgpu::Texture>,
    largest_input: [u32; 2],
    output_size: [u32; 2],
}

impl From<velatura_rays::Error> for Error {
    fn from(error: velatura_rays::Error) -> Self {
        Self::file(error)
    }
}

impl Filters {
    pub fn open(settings: &FilterSettings, upscaler: Option<Method>, observer: &dyn Observer) -> Result<Self> {
        let adapters = Adapter::list();
        let Some(adapter) = adapters.get(settings.adapter) else {
            let message = match adapters.len() {
                0 => "wgpu found no device; install a GPU driver, or Mesa's lavapipe to run on the CPU".to_owned(),
                count => format!("there is no adapter {}; give 0 to {}", settings.adapter, count - 1),
            };
            return Err(Error::new(ErrorKind::Unavailable, message));
        };
        observer.note(&format!("filters on {}", adapter.name()));
        let gpu = adapter.open_with(adapter.inner().limits()).map_err(|error| Error::new(ErrorKind::Device, error))?;
        let device = gpu.device().clone();
        let queue = gpu.queue().clone();
        let failure = Arc::new(OnceLock::new());
        let on_error = Arc::clone(&failure);
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));

        // The first frame gives them their sizes.
        let size = [1, 1];
        let method = if settings.classic { Method::Classic } else { Method::Learned };
        let denoiser = settings.denoise.then(|| Denoiser::with_method(&device, &queue, size, Rgba32Float, method));
        let mut denoiser = denoiser.transpose()?;
        if let Some(denoiser) = &mut denoiser {
            if let Some(floor) = settings.albedo_floor {
                denoiser.settings_mut().albedo_floor = floor;
            }
            denoiser.settings_mut().halo_limit = settings.halo_limit;
        }
        let upscaler = upscaler.map(|method| Upscaler::with_method(&device, &queue, size, size, Rgba32Float, method));
        let upscaler = upscaler.transpose()?;
        let inputs = Vec::new();
        Ok(Self { device, queue, failure, denoiser, upscaler, inputs, largest_input: size, output_size: size })
    }

    pub fn has_a_stage(&self) -> bool {
        self.denoiser.is_some() || self.upscaler.is_some()
    }

    /// Fails from the first time that the device does. No later frame can work.
    pub fn check(&self) -> Result<()> {
        let Some(failure) = self.failure.get() else { return Ok(()) };
        let what = "the device failed, perhaps for lack of memory; `classic` needs the least, or try smaller frames or \
                    another `adapter`";
        Err(Error::new(ErrorKind::Device, failure.trim()).about(what))
    }

    /// One frame, whose `motion` leads to the last that ran. History lasts while the two sizes stay the same.
    pub fn run(
        &mut self,
        passes: &Passes,
        motion: &Pixels,
        shot: Shot,
        largest_input: [u32; 2],
        output_size: [u32; 2],
    ) -> Result<Pixels> {
        if !self.has_a_stage() {
            return Ok(passes.colour.clone());
        }
        if (largest_input, output_size) != (self.largest_input, self.output_size) {
            if let Some(upscaler) = &mut self.upscaler {
                upscaler.resize(largest_input, output_size)?;
            }
            if let Some(denoiser) = &mut self.denoiser {
                denoiser.resize(largest_input)?;
            }
            self.largest_input = largest_input;
            self.output_size = output_size;
        }
        let Passes { size, colour, depth, surfaces, .. } = passes;
        let mut planes = vec![colour, depth, motion];
        if self.denoiser.is_some()
            && let Some(Surfaces { normal, diffuse, specular, emission }) = surfaces
        {
            planes.extend([normal, diffuse, specular, emission]);
        }
        if self.inputs.first().is_none_or(|texture| [texture.width(), texture.height()] != *size) {
            self.inputs = planes.iter().map(|_| transfer::texture(&self.device, Rgba32Float, *size)).collect();
        }
        self.check()?;
        for (texture, plane) in self.inputs.iter().zip(planes) {
            transfer::upload(&self.queue, texture, plane);
        }
        let mut frame = Frame::new(&self.inputs[0], Depth::Linear(&self.inputs[1]), &self.inputs[2]);
        if let [normal, diffuse, specular, emission] = &self.inputs[3..] {
            frame.normal = Some(normal);
            frame.diffuse_albedo = Some(diffuse);
            frame.specular_albedo = Some(specular);
            frame.emission = Some(emission);
        }
        frame.camera = shot.camera;
        frame.jitter = shot.jitter;
        frame.reset = shot.reset;

        let mut encoder = self.device.create_command_encoder(&Default::default());
        if let Some(denoiser) = &mut self.denoiser {
            denoiser.record(&mut encoder, &frame)?;
            frame.color = denoiser.output();
        }
        if let Some(upscaler) = &mut self.upscaler {
            upscaler.record(&mut encoder, &frame)?;
            frame.color = upscaler.output();
        }
        self.queue.submit([encoder.finish()]);
        let pixels = transfer::download(&self.device, &self.queue, frame.color, output_size);
        self.check()?;
        Ok(pixels?)
    }
}
