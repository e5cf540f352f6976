//! A model's materials on the device.

use crate::gpu;
use crate::model::{Image, Model, Texture};
use std::borrow::Cow;
use std::collections::HashMap;
use wgpu::{BindingResource, Device, FilterMode, Queue, TextureFormat, TextureUsages};

/// One group of bindings a material.
pub(super) fn upload(
    model: &Model,
    layout: &wgpu::BindGroupLayout,
    device: &Device,
    queue: &Queue,
) -> Vec<wgpu::BindGroup> {
    let white = Image { size: [1, 1], pixels: vec![[255; 4]] };
    let (mut views, mut samplers) = (HashMap::new(), HashMap::new());
    let mut prepare = |slot: usize, texture: Option<Texture>| {
        let (index, srgb) = (texture.map(|texture| texture.image), slot < 2);
        let image = index.map_or(&white, |index| &model.images[index]);
        let view = views.entry((index, srgb)).or_insert_with(|| with_mips(image, srgb, device, queue));
        let (wrap, nearest) = texture.map(|texture| (texture.wrap, texture.nearest)).unwrap_or_default();
        (view.clone(), samplers.entry((wrap, nearest)).or_insert_with(|| sampler(wrap, nearest, device)).clone())
    };
    let groups = model.materials.iter().map(|material| {
        let factors = gpu::buffer(device, bytemuck::bytes_of(&material.factors), wgpu::BufferUsages::UNIFORM);
        let textures: [_; 5] = std::array::from_fn(|slot| prepare(slot, material.textures[slot]));
        let pairs = textures
            .iter()
            .flat_map(|(view, sampler)| [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]);
        gpu::bind(device, layout, std::iter::once(factors.as_entire_binding()).chain(pairs))
    });
    groups.collect()
}

fn sampler([address_mode_u, address_mode_v]: [wgpu::AddressMode; 2], nearest: bool, device: &Device) -> wgpu::Sampler {
    device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if nearest { FilterMode::Nearest } else { FilterMode::Linear },
        min_filter: FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp: if nearest { 1 } else { 8 },
        ..Default::default()
    })
}

/// Starts at the first level that the device can hold.
fn with_mips(image: &Image, srgb: bool, device: &Device, queue: &Queue) -> wgpu::TextureView {
    let mut level = Cow::Borrowed(image);
    let longest = |image: &Image| image.size[0].max(image.size[1]);
    while longest(&level) > device.limits().max_texture_dimension_2d {
        level = Cow::Owned(level.halved(srgb));
    }
    let format = if srgb { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        mip_level_count: longest(&level).ilog2() + 1,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
        ..gpu::texture(format, level.size)
    });
    for mip_level in 0..texture.mip_level_count() {
        queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            level.pixels.as_flattened(),
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * level.size[0]), ..Default::default() },
            gpu::texture(format, level.size).size,
        );
        level = Cow::Owned(level.halved(srgb));
    }
    texture.create_view(&Default::default())
}
