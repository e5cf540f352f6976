//! The pipelines of stage.wgsl.

use crate::editable::Recipe;
use crate::gpu::{self, IMAGE, Pipeline, SAMPLER, STORAGE, UNIFORM};
use crate::model::Vertex;
use crate::validate::Harness;
use wgpu::{BindGroupLayout, CompareFunction, Device, RenderPipeline, ShaderStages, TextureFormat};

pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub(super) const MOTION: TextureFormat = TextureFormat::Rg16Float;
pub(super) const SAMPLES: u32 = 4;

#[derive(Clone)]
pub(super) struct Layouts {
    pub view: BindGroupLayout,
    pub material: BindGroupLayout,
    pub poses: BindGroupLayout,
    pub morphs: BindGroupLayout,
}

pub(super) struct Pipelines {
    pub shadow: RenderPipeline,
    pub backdrop: RenderPipeline,
    pub opaque: RenderPipeline,
    pub blended: RenderPipeline,
    pub backdrop_motion: RenderPipeline,
    pub motion: RenderPipeline,
}

impl Layouts {
    pub(super) fn new(device: &Device) -> Self {
        let shadow_map = gpu::sampled(wgpu::TextureSampleType::Depth);
        let comparison = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let material = [&[UNIFORM][..], &[IMAGE, SAMPLER].repeat(5)].concat();
        Self {
            view: gpu::layout(
                device,
                ShaderStages::VERTEX_FRAGMENT,
                &[UNIFORM, shadow_map, comparison, IMAGE, SAMPLER],
            ),
            material: gpu::layout(device, ShaderStages::FRAGMENT, &material),
            poses: gpu::layout(device, ShaderStages::VERTEX, &[STORAGE; 3]),
            morphs: gpu::layout(device, ShaderStages::VERTEX, &[STORAGE]),
        }
    }
}

fn depth(write: bool, compare: CompareFunction) -> Option<wgpu::DepthStencilState> {
    Some(wgpu::DepthStencilState {
        format: DEPTH,
        depth_write_enabled: Some(write),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    })
}

impl Recipe for Layouts {
    type Pipelines = Pipelines;
    const HARNESS: Harness = Harness {
        wgsl: concat!(
            include_str!("../../shaders/stage.wgsl"),
            include_str!("../../shaders/mesh.wgsl"),
            include_str!("../../shaders/common.wgsl")
        ),
        hooks: &[
            "fn sky(direction: vec3f, blur: f32) -> vec3f",
            "fn ground(point: vec2f, footprint: vec2f) -> Finish",
            "fn shade(surface: Surface) -> vec3f",
        ],
    };

    fn build(&self, device: &Device, module: &wgpu::ShaderModule) -> Pipelines {
        let attributes = &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Uint16x4, 6 => Float32x4
        ];
        let (array_stride, step_mode) = (size_of::<Vertex>() as u64, wgpu::VertexStepMode::Vertex);
        let groups = &[&self.view, &self.material, &self.poses, &self.morphs].map(Some);
        let mesh = Pipeline {
            groups,
            vertex: "mesh_vertex",
            buffers: &[Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })],
            depth: depth(true, CompareFunction::GreaterEqual),
            ..Default::default()
        };
        let backdrop = Pipeline { groups: &groups[..1], vertex: "cover_vertex", ..mesh.clone() };
        let backdrop = Pipeline { buffers: &[], ..backdrop };

        let multisample = wgpu::MultisampleState { count: SAMPLES, ..Default::default() };
        let (color, motion) = (&[Some(gpu::COLOR.into())], &[Some(MOTION.into())]);
        let blend = Some(wgpu::BlendState::ALPHA_BLENDING);
        let over = &[Some(wgpu::ColorTargetState { blend, ..gpu::COLOR.into() })];
        let opaque = Pipeline { fragment: "mesh_color", targets: color, multisample, ..mesh.clone() };
        let behind = depth(false, CompareFunction::Always);
        let build = |pipeline: Pipeline| pipeline.build(device, module);
        Pipelines {
            shadow: build(Pipeline { fragment: "mesh_shadow", ..mesh.clone() }),
            backdrop: build(Pipeline {
                fragment: "backdrop_color",
                targets: color,
                multisample,
                depth: behind,
                ..backdrop.clone()
            }),
            blended: build(Pipeline {
                targets: over,
                depth: depth(false, CompareFunction::GreaterEqual),
                ..opaque.clone()
            }),
            opaque: build(opaque),
            backdrop_motion: build(Pipeline { fragment: "backdrop_motion", targets: motion, ..backdrop }),
            motion: build(Pipeline { fragment: "mesh_motion", targets: motion, ..mesh }),
        }
    }
}
