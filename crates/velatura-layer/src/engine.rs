//! A frame from its packed rows to its packed rows: unpacking, motion, the network, and packing.

use crate::guest::Guest;
use crate::pixels::{Converter, Pixels};
use crate::screenshot;
use anyhow::bail;
use std::path::PathBuf;
use velatura::pass::{Builder, CudaPass, MotionPass, Pass, PassFrame, wgpu};
use velatura::{Backend, Controls, Precision, Variant};
use velatura_jobs::Settings;

/// The settings that an engine is built for. Any other may change from frame to frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    model: Option<PathBuf>,
    variant: Option<Variant>,
    backend: Backend,
    precision: Precision,
    passes: u32,
    pub scale: f32,
}

impl Design {
    pub fn new(settings: &Settings, scale: f32) -> Self {
        let Settings { variant, backend, precision, passes, .. } = *settings;
        Self { model: settings.model.clone(), variant, backend, precision, passes, scale }
    }
}

/// What is asked of one frame.
pub struct Wishes<'a> {
    pub pixels: Pixels,
    pub controls: &'a Controls,
    pub follows_motion: bool,
    /// Whether the frame before this one was not rendered.
    pub resumes: bool,
    pub split: bool,
    pub screenshot: bool,
}

enum Network {
    Cuda(Box<CudaPass>),
    Shaders(Box<Pass>),
}

pub struct Engine {
    pub design: Design,
    /// The model and the back end, in words.
    pub description: String,
    guest: Guest,
    converter: Converter,
    color: wgpu::TextureView,
    motion: MotionPass,
    network: Network,
}

impl Engine {
    /// Loads and compiles, which takes seconds.
    pub fn new(guest: &Guest, design: Design, [width, height]: [u32; 2]) -> anyhow::Result<Self> {
        let mut settings = Settings::default();
        (settings.model, settings.variant) = (design.model.clone(), design.variant);
        let model = settings.open_model()?.into_model();
        let builder =
            Builder::new(&model, width, height).precision(design.precision).scale(design.scale).passes(design.passes);
        let cuda = || builder.clone().build_cuda(&guest.device, &guest.queue).map(Box::new).map(Network::Cuda);
        let shaders = || {
            builder
                .clone()
                .tests_in_place()
                .build(&guest.adapter, &guest.device, &guest.queue)
                .map(Box::new)
                .map(Network::Shaders)
        };
        let network = match design.backend {
            Backend::Auto => cuda().or_else(|_| shaders())?,
            Backend::Cuda => cuda()?,
            Backend::Wgpu => shaders()?,
            _ => bail!("the layer runs on the program's GPU; set backend to auto, cuda or wgpu"),
        };
        let route = match &network {
            Network::Cuda(_) => "CUDA",
            Network::Shaders(pass) if pass.uses_matrix_units() => "Vulkan's matrix units",
            Network::Shaders(_) => "Vulkan's shaders",
        };
        Ok(Self {
            description: format!("{} through {route} on {}", model.name(), guest.adapter.get_info().name),
            guest: guest.clone(),
            converter: Converter::new(guest),
            motion: MotionPass::new(&guest.device, &guest.queue, width, height)?,
            color: color_texture(guest, width, height),
            design,
            network,
        })
    }

    /// The same engine for another size, which is much quicker than a new one.
    pub fn resized(mut self, [width, height]: [u32; 2]) -> anyhow::Result<Self> {
        match &mut self.network {
            Network::Cuda(pass) => pass.resize(width, height)?,
            Network::Shaders(pass) => pass.resize(width, height, self.design.scale)?,
        }
        self.motion.resize(width, height)?;
        self.color = color_texture(&self.guest, width, height);
        Ok(self)
    }

    /// Submits a frame. The rows are written last, so a failure leaves them as they were.
    pub fn render(&mut self, rows: &wgpu::Buffer, wishes: &Wishes) -> anyhow::Result<()> {
        let Self { guest, converter, color, motion, network, .. } = self;
        converter.describe(wishes.pixels, if wishes.split { color.texture().width() / 2 } else { 0 });
        let mut frame = PassFrame::new(color.texture(), wishes.pixels.encoding());
        frame.reset = wishes.resumes;
        let frame = guest.submit(|encoder| {
            converter.unpack(encoder, rows, color);
            if wishes.follows_motion { motion.record(encoder, frame) } else { Ok(frame) }
        })?;
        let result = match network {
            Network::Cuda(pass) => {
                pass.submit(&frame, wishes.controls)?;
                pass.output()
            }
            Network::Shaders(pass) => {
                // Short submissions keep a slow GPU's watchdog quiet.
                let mut slices = pass.slices(&frame, wishes.controls)?;
                while guest.submit(|encoder| slices.record_next(encoder)) {}
                pass.output()
            }
        };
        guest.submit(|encoder| converter.pack(encoder, rows, color, result));
        if wishes.screenshot {
            screenshot::take(guest, converter, color, result);
        }
        Ok(())
    }
}

fn color_texture(guest: &Guest, width: u32, height: u32) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("the program's frame"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: Pass::FORMAT,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    guest.device.create_texture(&descriptor).create_view(&Default::default())
}
