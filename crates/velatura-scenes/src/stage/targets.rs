//! The textures that a stage draws into, and each pass's bindings of them.

use super::pipelines::{DEPTH, MOTION, SAMPLES};
use super::view::View;
use crate::gpu::{self, COLOR};
use wgpu::{BindGroup, BindingResource, Buffer, Device, FilterMode, TextureView};

pub(super) struct Targets {
    pub shadow: TextureView,
    pub color_samples: TextureView,
    pub depth_samples: TextureView,
    pub reflection: TextureView,
    pub color: TextureView,
    pub motion: TextureView,
    pub depth: TextureView,
    /// The views of the sun, the mirror and the camera.
    pub views: [(Buffer, BindGroup); 3],
}

impl Targets {
    pub(super) fn new(device: &Device, layout: &wgpu::BindGroupLayout, size: [u32; 2], mirror: bool) -> Self {
        let sampled = |format| {
            let (sample_count, usage) = (SAMPLES, wgpu::TextureUsages::RENDER_ATTACHMENT);
            let texture = wgpu::TextureDescriptor { sample_count, usage, ..gpu::texture(format, size) };
            device.create_texture(&texture).create_view(&Default::default())
        };
        let shadow = gpu::target(device, DEPTH, [(2 * size[0].max(size[1])).next_power_of_two().clamp(512, 2048); 2]);
        let reflection = gpu::target(device, COLOR, if mirror { size } else { [1, 1] });

        // A pass cannot bind what it draws into.
        let [no_shadow, no_reflection] = [DEPTH, COLOR].map(|format| gpu::target(device, format, [1, 1]));
        let [comparison, linear] = [Some(wgpu::CompareFunction::GreaterEqual), None].map(|compare| {
            let (mag_filter, min_filter) = (FilterMode::Linear, FilterMode::Linear);
            device.create_sampler(&wgpu::SamplerDescriptor { compare, mag_filter, min_filter, ..Default::default() })
        });
        let inputs = [(&no_shadow, &no_reflection), (&shadow, &no_reflection), (&shadow, &reflection)];
        let views = inputs.map(|(shadow, reflection)| {
            let view = gpu::changing(device, size_of::<View>(), wgpu::BufferUsages::UNIFORM);
            let resources = [
                view.as_entire_binding(),
                BindingResource::TextureView(shadow),
                BindingResource::Sampler(&comparison),
                BindingResource::TextureView(reflection),
                BindingResource::Sampler(&linear),
            ];
            let bindings = gpu::bind(device, layout, resources);
            (view, bindings)
        });
        let [color, motion, depth] = [COLOR, MOTION, DEPTH].map(|format| gpu::target(device, format, size));
        let [color_samples, depth_samples] = [COLOR, DEPTH].map(sampled);
        Self { shadow, color_samples, depth_samples, reflection, color, motion, depth, views }
    }
}
