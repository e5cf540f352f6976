//! A small path-traced scene with true guides, for the tests, the benchmark and the studio. Not a stable interface.

use crate::error::{Result, require};
use crate::kernel::{Context, Kernel, module, wgsl};
use crate::params::narrow;
use crate::texture::Slot::Store;
use crate::{Camera, Depth, Frame};
use glam::{DMat4, DVec3};
use wgpu::TextureFormat::{R32Float, Rgba16Float, Rgba32Float};
use wgpu::{CommandEncoder, Device, Queue, Texture};

/// The things, materials and lights: the part of the shader that may be replaced.
pub const WORLD: &str = wgsl!("scene/world");
/// The WGSL that goes with a world.
pub const TRACER: &str = concat!(wgsl!("scene/shapes"), wgsl!("scene/shading"), wgsl!("scene/tracer"));
/// The most samples a pixel in one shot, which keeps a dispatch short.
pub const MAX_SAMPLES: u32 = 32;

const NEAR: f32 = 0.1;
/// The tangent of half the vertical view.
const SPREAD: f32 = 0.4;

/// Where the camera is, and when.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Seconds, which move the ball.
    pub time: f64,
    /// The point that the camera looks at.
    pub target: [f64; 3],
    /// Radians around the target, to the camera's right.
    pub yaw: f64,
    /// Radians above it.
    pub pitch: f64,
    /// Metres from it.
    pub distance: f64,
}

impl View {
    /// The camera sways around the middle of the scene.
    pub fn orbit(time: f64) -> Self {
        Self { time, target: [0.0, 0.6, -0.3], yaw: 0.1 + 0.5 * (0.4 * time).sin(), pitch: 0.3, distance: 5.5 }
    }

    /// The camera walks toward the railing, and rises.
    pub fn approach(time: f64) -> Self {
        let target = [0.3 + 0.4 * time, 0.5, -0.2];
        Self { time: time + 2.0, target, yaw: 0.7, pitch: 0.15 + 0.08 * time, distance: 5.2 - 1.2 * time }
    }

    fn view_to_world(&self) -> DMat4 {
        let turn = DMat4::from_rotation_y(self.yaw) * DMat4::from_rotation_x(-self.pitch);
        DMat4::from_translation(self.target.into()) * turn * DMat4::from_translation(DVec3::Z * self.distance)
    }
}

/// One frame to trace.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// In pixels.
    pub size: [u32; 2],
    /// What the frame shows.
    pub now: View,
    /// Where its motion points.
    pub before: View,
    /// See [`Frame::jitter`].
    pub jitter: [f32; 2],
    /// Chooses the noise.
    pub seed: u32,
    /// Paths a pixel, up to [`MAX_SAMPLES`].
    pub samples: u32,
    /// Spreads the samples over the pixel.
    pub antialias: bool,
    /// Shades as a rasteriser would, in place of tracing paths.
    pub noiseless: bool,
}

impl Shot {
    /// One path through the centre of each pixel.
    pub fn new(size: [u32; 2], now: View, before: View) -> Self {
        Self { size, now, before, jitter: [0.0; 2], seed: 0, samples: 1, antialias: false, noiseless: false }
    }
}

/// Mirrors shaders/scene/shapes.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Block {
    view_to_world: [f32; 16],
    previous_world_to_view: [f32; 16],
    size: [u32; 2],
    jitter: [f32; 2],
    spread: [f32; 2],
    times: [f32; 2],
    near: f32,
    seed: u32,
    samples: u32,
    flags: u32,
}

/// Colour, diffuse albedo, specular albedo and normal, which one kernel writes; then depth and motion.
const FORMATS: [wgpu::TextureFormat; 6] = [Rgba32Float, Rgba16Float, Rgba16Float, Rgba16Float, R32Float, Rgba32Float];

/// A world and the path tracer, compiled.
#[derive(Clone, PartialEq)]
pub struct Program {
    shade: Kernel,
    locate: Kernel,
}

impl Program {
    /// The module holds a world and [`TRACER`].
    pub fn new(device: &Device, module: &wgpu::ShaderModule) -> Self {
        let kernel = |entry, slots: &[_]| Kernel::in_module(device, entry, module, entry, slots, None);
        let slots = FORMATS.map(Store);
        Self { shade: kernel("shade", &slots[..4]), locate: kernel("locate", &slots[4..]) }
    }

    /// That of [`WORLD`].
    pub fn built_in(device: &Device) -> Self {
        Self::new(device, &module(device, &[WORLD, TRACER]))
    }
}

/// The textures that a program fills.
pub struct Tracer {
    /// What the next shot runs.
    pub program: Program,
    context: Context,
    images: [Texture; 6],
}

impl Tracer {
    /// Smaller shots cover the same view as those of `max_size`.
    pub fn new(device: &Device, queue: &Queue, max_size: [u32; 2], program: Program) -> Result<Self> {
        let mut context = Context::new(device, queue)?;
        context.begin_size(max_size)?;
        Ok(Self { program, images: FORMATS.map(|format| context.texture("scene", format, max_size)), context })
    }

    /// Records a shot, and describes it to the stages.
    pub fn record(&mut self, encoder: &mut CommandEncoder, shot: &Shot) -> Result<Frame<'_>> {
        let images @ [color, diffuse, specular, normal, depth, motion] = self.images.each_ref();
        let (size, samples) = (shot.size, shot.samples);
        require!(size[0] <= color.width() && size[1] <= color.height(), Size, "a shot of {size:?} is too large");
        require!((1..=MAX_SAMPLES).contains(&samples), Input, "a shot takes 1 to {MAX_SAMPLES} samples");
        let spread = [SPREAD * color.width() as f32 / color.height() as f32, SPREAD];
        self.context.begin_frame(&Block {
            view_to_world: narrow(shot.now.view_to_world()),
            previous_world_to_view: narrow(shot.before.view_to_world().inverse()),
            size,
            jitter: shot.jitter,
            spread,
            times: [shot.now.time as f32, shot.before.time as f32],
            near: NEAR,
            seed: shot.seed,
            samples,
            flags: u32::from(shot.antialias) | u32::from(shot.noiseless) << 1,
        });
        self.context.run(encoder, &self.program.shade, size, &images[..4]);
        self.context.run(encoder, &self.program.locate, size, &images[4..]);

        let [x, y] = spread.map(f32::recip);
        let projection = [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, 0.0, -1.0], [0.0, 0.0, NEAR, 0.0]];
        Ok(Frame {
            size,
            motion_has_depth: true,
            normal: Some(normal),
            diffuse_albedo: Some(diffuse),
            specular_albedo: Some(specular),
            camera: Some(Camera::new(bytemuck::cast(narrow(shot.now.view_to_world().inverse())), projection)),
            jitter: shot.jitter,
            ..Frame::new(color, Depth::Reversed(depth), motion)
        })
    }
}
