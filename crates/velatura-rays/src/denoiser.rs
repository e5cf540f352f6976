//! The denoiser's kernels and memory, and the first of its three steps.

use crate::error::{Result, require};
use crate::kernel::Slot::{Float, Store, Uint};
use crate::kernel::{Context, Kernel, Slot, output_wgsl, wgsl};
use crate::params::{Params, Previous};
use crate::{Frame, Prepared};
use wgpu::TextureFormat::{Rgba16Float, Rgba32Float, Rgba32Uint};
use wgpu::{CommandEncoder, Device, Queue, Texture, TextureFormat};

/// How the colour is split and put together again. Start from `default()`; a change rebuilds nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The least albedo that a lobe is divided by, from 0.001 to 1. Part of a darker lobe is not denoised.
    pub albedo_floor: f32,
    /// Caps a lobe's luminance at this multiple of the brightest noisy one in its 3x3. It darkens sparse noise.
    pub halo_limit: Option<f32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { albedo_floor: 0.02, halo_limit: None }
    }
}

/// Prepare, denoise and compose, at render size.
pub struct Denoiser {
    pub(crate) settings: Settings,
    pub(crate) context: Context,
    pub(crate) kernels: Kernels,
    pub(crate) images: Images,
    pub(crate) previous: Option<Previous>,
}

pub(crate) struct Kernels {
    surface: Kernel,
    lobes: Kernel,
    pub accumulate: Kernel,
    pub estimate: Kernel,
    pub levels: [Kernel; 3],
    pub last_level: Kernel,
    pub compose: Kernel,
}

pub(crate) struct Images {
    pub surface: Texture,
    pub motion: Texture,
    pub albedos: Texture,
    pub residual: Texture,
    /// Diffuse and specular.
    pub noisy: [Texture; 2],
    pub denoised: [Texture; 2],
    pub history: Texture,
    /// The one that was written last comes first.
    pub recent: [Texture; 2],
    pub cells: [Texture; 2],
    pub output: Texture,
}

impl Denoiser {
    /// Compiles the shaders, and sets memory aside for frames of up to `max_size`.
    ///
    /// `format` is that of the output: `Rgba16Float` or `Rgba32Float`.
    pub fn new(device: &Device, queue: &Queue, max_size: [u32; 2], format: TextureFormat) -> Result<Self> {
        let mut context = Context::new(device, queue)?;
        let (kernels, images) = (Kernels::new(device, format)?, Images::new(&mut context, max_size, format)?);
        Ok(Self { settings: Settings::default(), context, kernels, images, previous: None })
    }

    /// Sets new memory aside, and drops history. The output is a new texture. A refused size changes nothing.
    pub fn resize(&mut self, max_size: [u32; 2]) -> Result<()> {
        (self.images, self.previous) = (Images::new(&mut self.context, max_size, self.images.output.format())?, None);
        Ok(())
    }

    /// The settings of the frames to come.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// The composed colour. It has the size given at creation, and a smaller frame lies in its top left corner.
    pub fn output(&self) -> &Texture {
        &self.images.output
    }

    /// Records all three steps.
    pub fn record(&mut self, encoder: &mut CommandEncoder, frame: &Frame) -> Result<()> {
        let mut prepared = self.prepare(encoder, frame)?;
        let lobes = prepared.denoise(encoder);
        prepared.compose(encoder, &lobes)
    }

    /// Records the first step alone, for a caller that wants the guides, or has a denoiser of its own.
    pub fn prepare(&mut self, encoder: &mut CommandEncoder, frame: &Frame) -> Result<Prepared<'_>> {
        let Self { context, kernels, images, settings: Settings { albedo_floor, halo_limit }, .. } = self;
        let Images { surface, motion, albedos, residual, noisy: [diffuse, specular], output, .. } = &*images;
        let own = [surface, motion, residual, diffuse, specular];
        frame.check([[1, 1], [output.width(), output.height()]], &own)?;
        let [normal, roughness, diffuse_albedo, specular_albedo, emission] = frame.guides(&own)?;
        require!((0.001..=1.0).contains(albedo_floor), Input, "the albedo floor is {albedo_floor}: give 0.001 to 1");
        let limit = halo_limit.unwrap_or(1.0);
        require!((1.0..=1e6).contains(&limit), Input, "the halo limit is {limit}: give 1 to 1000000, or none");
        let mut params = Params::new(frame, self.previous)?;
        (params.albedo_floor, params.halo_limit) = (*albedo_floor, halo_limit.unwrap_or(0.0));

        context.begin_frame(&params);
        let geometry = [frame.depth.texture(), frame.motion, normal, roughness, surface, motion];
        context.run(encoder, &kernels.surface, frame.size, &geometry);
        let light =
            [frame.color, diffuse_albedo, specular_albedo, emission, surface, diffuse, specular, residual, albedos];
        context.run(encoder, &kernels.lobes, frame.size, &light);
        self.previous = Some(Previous::of(frame, false));
        Ok(Prepared { denoiser: self, size: frame.size })
    }
}

impl Kernels {
    fn new(device: &Device, format: TextureFormat) -> Result<Self> {
        let (half, full, cells) = (Store(Rgba16Float), Store(Rgba32Float), Store(Rgba32Uint));
        let output = output_wgsl(format)?;
        let kernel = |label, pieces: &[&str], entry, slots: &[Slot]| {
            Kernel::new(device, label, &[&[wgsl!("common"), wgsl!("denoise/packing")], pieces].concat(), entry, slots)
        };
        let main = |label, source, slots: &[Slot]| kernel(label, &[source], "main", slots);
        let level = |label, step: u32, entry, slots: &[Slot]| {
            kernel(label, &[&format!("const STEP = {step};\n"), wgsl!("denoise/wavelet")], entry, slots)
        };
        let (surface, compose) = ([wgsl!("geometry"), wgsl!("denoise/surface")], [&output, wgsl!("denoise/compose")]);
        let past = [Float, Float, Uint, Float, Float, Uint, Float, cells, half];
        Ok(Self {
            surface: kernel("surface", &surface, "main", &[Float, Float, Float, Float, full, full]),
            lobes: main("lobes", wgsl!("denoise/lobes"), &[Float, Float, Float, Float, Float, half, half, full, cells]),
            accumulate: main("accumulate", wgsl!("denoise/accumulate"), &past),
            estimate: main("estimate", wgsl!("denoise/estimate"), &[Uint, Float, cells, cells]),
            levels: [("wavelet 1", 1), ("wavelet 2", 2), ("wavelet 4", 4)]
                .map(|(label, step)| level(label, step, "main", &[Uint, cells])),
            last_level: level("wavelet 8", 8, "last", &[Uint, Uint, half, half]),
            compose: kernel("compose", &compose, "main", &[Float, Float, Float, Float, Float, Uint, Store(format)]),
        })
    }
}

impl Images {
    fn new(context: &mut Context, size: [u32; 2], format: TextureFormat) -> Result<Self> {
        context.begin_size(size)?;
        let one = |label, format| context.texture(label, format, size);
        let pair = |label, format| [one(label, format), one(label, format)];
        Ok(Self {
            surface: one("surface", Rgba32Float),
            motion: one("motion", Rgba32Float),
            albedos: one("albedos", Rgba32Uint),
            residual: one("residual", Rgba32Float),
            noisy: pair("noisy lobe", Rgba16Float),
            denoised: pair("denoised lobe", Rgba16Float),
            history: one("long mean", Rgba32Uint),
            recent: pair("short mean", Rgba16Float),
            cells: pair("cells", Rgba32Uint),
            output: one("denoised colour", format),
        })
    }
}
