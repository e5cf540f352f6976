//! An ink drawing, made by one fragment shader.

use crate::editable::{Editable, Recipe, Verdict, edits_go_to};
use crate::gpu::{self, PerSize};
use crate::validate::Harness;
use crate::{Drawn, Encoding, Error, Moment, Scene, Shot};
use wgpu::{Device, Queue};

/// `Canvas` in canvas.wgsl.
type Canvas = [f32; 6];

struct Layout(wgpu::BindGroupLayout);

impl Recipe for Layout {
    type Pipelines = wgpu::RenderPipeline;
    const HARNESS: Harness = Harness {
        wgsl: concat!(include_str!("../shaders/canvas.wgsl"), include_str!("../shaders/common.wgsl")),
        hooks: &["fn paint(p: vec2f) -> vec3f"],
    };

    fn build(&self, device: &Device, module: &wgpu::ShaderModule) -> Self::Pipelines {
        let (groups, targets) = (&[Some(&self.0)], &[Some(gpu::COLOR.into())]);
        gpu::Pipeline { groups, vertex: "cover_vertex", fragment: "canvas_fragment", targets, ..Default::default() }
            .build(device, module)
    }
}

struct Ink {
    device: Device,
    shader: Editable<Layout>,
    canvas: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    color: PerSize<wgpu::TextureView>,
}

pub(crate) fn open(device: &Device, _: &Queue) -> Result<Box<dyn Scene>, Error> {
    Verdict::guard(device, || {
        let layout = gpu::layout(device, wgpu::ShaderStages::FRAGMENT, &[gpu::UNIFORM]);
        let canvas = gpu::changing(device, size_of::<Canvas>(), wgpu::BufferUsages::UNIFORM);
        let bindings = gpu::bind(device, &layout, [canvas.as_entire_binding()]);
        let shader = Editable::new(device, Layout(layout), include_str!("../shaders/ink.wgsl"));
        Box::new(Ink { device: device.clone(), shader, canvas, bindings, color: PerSize::EMPTY }) as _
    })
}

impl Scene for Ink {
    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, shot: &Shot) -> Result<Drawn, Error> {
        shot.check(&self.device)?;
        let color = self.color.get(shot, |size| gpu::target(&self.device, gpu::COLOR, size));
        let Moment { time, orbit } = shot.now;
        let canvas: Canvas = [shot.width as f32, shot.height as f32, orbit.yaw, orbit.pitch, orbit.zoom, time as f32];
        gpu::upload(&self.device, encoder, &self.canvas, bytemuck::bytes_of(&canvas));
        gpu::cover(encoder, self.shader.pipelines(), &self.bindings, &[color]);
        Ok(Drawn { color: color.texture().clone(), encoding: Encoding::Srgb, motion: None, depth: None })
    }

    edits_go_to!(shader);
}
