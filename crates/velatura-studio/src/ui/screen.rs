//! Paints textures into the window, through view.wgsl.

use crate::gpu::Gpu;
use crate::rig::Layer;
use eframe::egui::{PaintCallbackInfo, Rect, Ui};
use eframe::egui_wgpu::{Callback, CallbackResources, CallbackTrait};
use velatura::Encoding;
use wgpu::util::DeviceExt;

/// What a panel shows.
#[derive(Clone, Copy)]
pub enum Sight<'a> {
    Picture(&'a Layer),
    /// A picture, tinted where a mask holds the network back.
    Masked(&'a Layer, &'a wgpu::Texture),
    /// The second less the first, times a gain.
    Difference(&'a Layer, &'a Layer, f32),
    Weight(&'a Layer),
}

/// `View` in view.wgsl.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct View {
    corner: [f32; 2],
    size: [f32; 2],
    encodings: [u32; 2],
    mode: u32,
    gain: f32,
    white: f32,
    wants_linear: u32,
    padding: [u32; 2],
}

pub struct Screen {
    device: wgpu::Device,
    pipeline: wgpu::RenderPipeline,
    layout: wgpu::BindGroupLayout,
    wants_linear: bool,
}

impl Screen {
    pub fn new(Gpu { device, .. }: &Gpu, target: wgpu::TextureFormat) -> Self {
        let (sample_type, view_dimension) =
            (wgpu::TextureSampleType::Float { filterable: false }, wgpu::TextureViewDimension::D2);
        let texture = wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false };
        let uniform =
            wgpu::BindingType::Buffer { ty: Default::default(), has_dynamic_offset: false, min_binding_size: None };
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::FRAGMENT,
            ty,
            count: None,
        };
        let entries = [(0, uniform), (1, texture), (2, texture)].map(entry);
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let groups = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
        let module = &device.create_shader_module(wgpu::include_wgsl!("view.wgsl"));
        let (entry_point, options, targets) = (None, Default::default, &[Some(target.into())]);
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("the studio's panels"),
            layout: Some(&device.create_pipeline_layout(&groups)),
            vertex: wgpu::VertexState { module, entry_point, compilation_options: options(), buffers: &[] },
            fragment: Some(wgpu::FragmentState { module, entry_point, compilation_options: options(), targets }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        Self { device: device.clone(), pipeline, layout, wants_linear: target.is_srgb() }
    }

    /// Paints the part of a picture at `place` that lies in `window`.
    pub fn paint(&self, ui: &Ui, window: Rect, place: Rect, sight: Sight) {
        let (mode, first, second, other, gain) = match sight {
            Sight::Picture(layer) => (0, layer, &layer.texture, layer.look.encoding, 0.0),
            Sight::Masked(layer, mask) => (1, layer, mask, Encoding::Srgb, 0.0),
            Sight::Difference(from, to, gain) => (2, from, &to.texture, to.look.encoding, gain),
            Sight::Weight(layer) => (3, layer, &layer.texture, layer.look.encoding, 0.0),
        };
        let (visible, pixels) = (window.intersect(place), place * ui.pixels_per_point());
        if !visible.is_positive() {
            return;
        }
        let view = View {
            corner: pixels.min.round().into(),
            size: pixels.size().round().max([1.0; 2].into()).into(),
            encodings: [first.look.encoding as u32, other as u32],
            mode,
            gain,
            white: first.look.white,
            wants_linear: self.wants_linear.into(),
            padding: [0; 2],
        };
        let (contents, usage) = (bytemuck::bytes_of(&view), wgpu::BufferUsages::UNIFORM);
        let uniform =
            self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
        let views = [&first.texture, second].map(|texture| texture.create_view(&Default::default()));
        let resources =
            [uniform.as_entire_binding()].into_iter().chain(views.iter().map(wgpu::BindingResource::TextureView));
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries: &entries,
        });
        ui.painter().add(Callback::new_paint_callback(visible, Draw(self.pipeline.clone(), bindings)));
    }
}

struct Draw(wgpu::RenderPipeline, wgpu::BindGroup);

impl CallbackTrait for Draw {
    fn paint(&self, _: PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, _: &CallbackResources) {
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &self.1, &[]);
        pass.draw(0..3, 0..1);
    }
}
