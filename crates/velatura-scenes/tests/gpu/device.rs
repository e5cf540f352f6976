//! A device with WebGPU's default limits, and frames read back from it.

use half::f16;
use velatura_scenes::{Scene, Shot};

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

/// A frame's textures, each as rows of interleaved channels. One that the scene does not give is empty.
#[derive(Clone, PartialEq)]
pub struct Picture {
    pub color: Vec<f32>,
    pub motion: Vec<f32>,
    pub depth: Vec<f32>,
}

impl Gpu {
    pub fn open() -> Option<Self> {
        let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).ok()?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Some(Self { device, queue })
    }

    pub fn draw(&self, scene: &mut dyn Scene, shot: &Shot) -> Picture {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let drawn = scene.draw(&mut encoder, shot).unwrap();
        self.queue.submit([encoder.finish()]);
        let [color, motion, depth] = [Some(drawn.color), drawn.motion, drawn.depth]
            .map(|texture| texture.map(|texture| self.read(&texture)).unwrap_or_default());
        Picture { color, motion, depth }
    }

    pub fn read(&self, texture: &wgpu::Texture) -> Vec<f32> {
        let pixel = texture.format().block_copy_size(None).unwrap();
        let (row, usage) = (pixel * texture.width(), wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
        let stride = row.next_multiple_of(256);
        let size = u64::from(stride * texture.height());
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let buffer = &self.device.create_buffer(&descriptor);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let to = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), to, texture.size());
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let mapped = buffer.get_mapped_range(..).unwrap();
        let bytes: Vec<u8> = mapped.chunks(stride as usize).flat_map(|line| &line[..row as usize]).copied().collect();
        if pixel == 2 * u32::from(texture.format().components()) {
            bytes.as_chunks().0.iter().map(|&half| f16::from_le_bytes(half).to_f32()).collect()
        } else {
            bytes.as_chunks().0.iter().map(|&float| f32::from_le_bytes(float)).collect()
        }
    }
}
