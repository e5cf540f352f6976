//! Pixels between the host and a texture, for the command and the tests. It waits, so it is not built for the web.

use crate::error::{Error, Result, require};
use half::f16;
use wgpu::{Device, Queue, Texture, TextureFormat, TextureUsages};

/// A texture for [`upload`] to fill.
pub fn texture(device: &Device, format: TextureFormat, size: [u32; 2]) -> Texture {
    crate::texture::texture(device, "upload", format, size, 1, TextureUsages::COPY_DST)
}

/// Fills a whole texture with rows of texels in its own format.
pub fn upload<T: bytemuck::Pod>(queue: &Queue, texture: &Texture, texels: &[T]) {
    let bytes_per_row = Some((size_of_val(texels) / texture.height() as usize) as u32);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
    queue.write_texture(texture.as_image_copy(), bytemuck::cast_slice(texels), layout, texture.size());
}

/// The top left corner of an `Rgba16Float` or `Rgba32Float` texture, once all submitted work has ended.
pub fn download(device: &Device, queue: &Queue, texture: &Texture, [width, height]: [u32; 2]) -> Result<Vec<[f32; 4]>> {
    let is_half = texture.format() == TextureFormat::Rgba16Float;
    require!(is_half || texture.format() == TextureFormat::Rgba32Float, Input, "only RGBA floats can be read back");
    let row = width * if is_half { 8 } else { 16 };
    let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let bytes = read_back(device, queue, u64::from(stride) * u64::from(height), |encoder, buffer| {
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let extent = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), wgpu::TexelCopyBufferInfo { buffer, layout }, extent);
    })?;
    let texels = bytes.chunks(stride as usize).flat_map(|bytes| bytes[..row as usize].chunks((row / width) as usize));
    let widen = |texel| bytemuck::pod_read_unaligned::<[f16; 4]>(texel).map(f16::to_f32);
    Ok(texels.map(|texel| if is_half { widen(texel) } else { bytemuck::pod_read_unaligned(texel) }).collect())
}

/// The bytes that `copy` puts into a buffer of this size.
pub fn read_back(
    device: &Device,
    queue: &Queue,
    size: u64,
    copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
) -> Result<Vec<u8>> {
    let most = device.limits().max_buffer_size;
    require!(size <= most, Size, "the result takes {size} bytes, and the device's largest buffer {most}");
    let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let mut encoder = device.create_command_encoder(&Default::default());
    copy(&mut encoder, &buffer);
    queue.submit([encoder.finish()]);
    let (sender, receiver) = std::sync::mpsc::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
    device.poll(wgpu::PollType::wait_indefinitely()).map_err(failed)?;
    receiver.recv().map_err(failed)?.map_err(failed)?;
    Ok(buffer.get_mapped_range(..).map_err(failed)?.to_vec())
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Device(format!("the device failed: {cause}"))
}
