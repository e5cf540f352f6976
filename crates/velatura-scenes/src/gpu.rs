//! Short forms of the wgpu calls that scenes share.

use crate::editable::Verdict;
use crate::{Error, Shot};
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BindingType, Buffer, BufferUsages, Device, TextureFormat, TextureUsages, TextureView};

pub(crate) const COLOR: TextureFormat = TextureFormat::Rgba16Float;

pub(crate) fn texture(format: TextureFormat, [width, height]: [u32; 2]) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: Some("scene"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC,
        view_formats: &[],
    }
}

/// A texture to draw into, and then to read.
pub(crate) fn target(device: &Device, format: TextureFormat, size: [u32; 2]) -> TextureView {
    device.create_texture(&texture(format, size)).create_view(&Default::default())
}

/// Something that is made again when the shot's size changes.
pub(crate) struct PerSize<T>(Option<([u32; 2], T)>);

impl<T> PerSize<T> {
    pub(crate) const EMPTY: Self = Self(None);

    pub(crate) fn get(&mut self, shot: &Shot, make: impl FnOnce([u32; 2]) -> T) -> &mut T {
        let size = [shot.width, shot.height];
        self.0.take_if(|(old, _)| *old != size);
        &mut self.0.get_or_insert_with(|| (size, make(size))).1
    }

    /// The same, with a lack of memory as an error.
    pub(crate) fn try_get(
        &mut self,
        device: &Device,
        shot: &Shot,
        make: impl FnOnce([u32; 2]) -> T,
    ) -> Result<&mut T, Error> {
        let size = [shot.width, shot.height];
        let kept = match self.0.take().filter(|(old, _)| *old == size) {
            Some(kept) => kept,
            None => (size, Verdict::guard(device, || make(size))?),
        };
        Ok(&mut self.0.insert(kept).1)
    }
}

pub(crate) fn buffer(device: &Device, contents: &[u8], usage: BufferUsages) -> Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: Some("scene"), contents, usage })
}

/// A buffer for [`upload`] to fill.
pub(crate) fn changing(device: &Device, bytes: usize, usage: BufferUsages) -> Buffer {
    // An empty binding is not allowed, and must hold one element of its array.
    let (size, usage) = (bytes.max(256) as u64, usage | BufferUsages::COPY_DST);
    device.create_buffer(&wgpu::BufferDescriptor { label: Some("scene"), size, usage, mapped_at_creation: false })
}

/// Writes in the encoder's order, so that one submission can hold several frames. `Queue::write_buffer` would give
/// them all the last one's values.
pub(crate) fn upload(device: &Device, encoder: &mut wgpu::CommandEncoder, to: &Buffer, bytes: &[u8]) {
    if !bytes.is_empty() {
        encoder.copy_buffer_to_buffer(&buffer(device, bytes, BufferUsages::COPY_SRC), 0, to, 0, bytes.len() as u64);
    }
}

pub(crate) const UNIFORM: BindingType =
    BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset: false, min_binding_size: None };

pub(crate) const STORAGE: BindingType = BindingType::Buffer {
    ty: wgpu::BufferBindingType::Storage { read_only: true },
    has_dynamic_offset: false,
    min_binding_size: None,
};
pub(crate) const IMAGE: BindingType = sampled(wgpu::TextureSampleType::Float { filterable: true });
pub(crate) const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

pub(crate) const fn sampled(sample_type: wgpu::TextureSampleType) -> BindingType {
    BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled: false }
}

/// Bindings numbered from 0.
pub(crate) fn layout(device: &Device, visibility: wgpu::ShaderStages, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let entries: Vec<_> = (0..)
        .zip(types)
        .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("scene"), entries: &entries })
}

pub(crate) fn bind<'a>(
    device: &Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("scene"), layout, entries: &entries })
}

/// The parts of a render pipeline that differ between scenes.
#[derive(Clone, Default)]
pub(crate) struct Pipeline<'a> {
    pub groups: &'a [Option<&'a wgpu::BindGroupLayout>],
    pub vertex: &'a str,
    pub buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    pub fragment: &'a str,
    pub targets: &'a [Option<wgpu::ColorTargetState>],
    pub depth: Option<wgpu::DepthStencilState>,
    pub multisample: wgpu::MultisampleState,
}

impl Pipeline<'_> {
    pub(crate) fn build(self, device: &Device, module: &wgpu::ShaderModule) -> wgpu::RenderPipeline {
        let (label, compilation_options) = (Some(self.fragment), wgpu::PipelineCompilationOptions::default);
        let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: self.groups, immediate_size: 0 };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex),
                compilation_options: compilation_options(),
                buffers: self.buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: label,
                compilation_options: compilation_options(),
                targets: self.targets,
            }),
            primitive: Default::default(),
            depth_stencil: self.depth,
            multisample: self.multisample,
            multiview_mask: None,
            cache: None,
        });
        // This is a validation error if the pipeline failed, for whatever reason.
        pipeline.get_bind_group_layout(0);
        pipeline
    }
}

/// Starts a pass that clears its targets to 0. A single target with several samples ends up in `resolve_target`.
pub(crate) fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colors: &[&TextureView],
    resolve_target: Option<&TextureView>,
    depth: Option<&TextureView>,
) -> wgpu::RenderPass<'a> {
    let ops = Default::default();
    let attach = |&view| Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("scene"),
        color_attachments: &colors.iter().map(attach).collect::<Vec<_>>(),
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(Default::default()),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

/// Runs a fragment shader over the whole of `targets`.
pub(crate) fn cover(
    encoder: &mut wgpu::CommandEncoder,
    pipeline: &wgpu::RenderPipeline,
    bindings: &wgpu::BindGroup,
    targets: &[&TextureView],
) {
    let mut pass = begin(encoder, targets, None, None);
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, bindings, &[]);
    pass.draw(0..3, 0..1);
}
