//! The same search for video, whose frames are converted on the host: their guide goes up, and the motion comes down.

use super::MotionPass;
use crate::dispatch;
use crate::error::Result;
use crate::gpu::Gpu;
use velatura_frame::video::{Guide, MotionFinder};
use velatura_net::{EngineError, Size};
use wgpu::{Buffer, BufferUsages, Texture};

pub struct VideoMotion {
    pass: MotionPass,
    guide: Vec<Guide>,
    motion: Vec<[f32; 2]>,
    confidence: Vec<u8>,
    readable_motion: Buffer,
    readable_confidence: Buffer,
}

/// The bytes from one row to the next in a copy of a texture of floats.
fn pitch(texture: &Texture) -> u32 {
    let row = 4 * u32::from(texture.format().components()) * texture.width();
    row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}

fn readable(gpu: &Gpu, texture: &Texture) -> Result<Buffer> {
    let bytes = u64::from(pitch(texture)) * u64::from(texture.height());
    gpu.guarded(|| gpu.buffer("a frame's motion", bytes, BufferUsages::MAP_READ))
}

/// Fills `items` from a texture, by way of a buffer that `readable` made for it.
fn download<T, Texel: bytemuck::Pod>(
    gpu: &Gpu,
    texture: &Texture,
    buffer: &Buffer,
    items: &mut [T],
    convert: impl Fn(Texel) -> T,
) -> Result<()> {
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch(texture)), ..Default::default() };
    let target = wgpu::TexelCopyBufferInfo { buffer, layout };
    let copied = gpu.submit(|encoder| encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size()));
    pollster::block_on(gpu.read(buffer, copied, |bytes| {
        for (items, row) in items.chunks_mut(texture.width() as usize).zip(bytes.chunks(pitch(texture) as usize)) {
            for (item, texel) in items.iter_mut().zip(bytemuck::cast_slice(row)) {
                *item = convert(*texel);
            }
        }
    }))
}

impl VideoMotion {
    pub fn new(gpu: &Gpu, size: Size) -> Result<Self> {
        let pass = MotionPass::on(gpu, size.width as u32, size.height as u32)?;
        Ok(Self {
            guide: vec![[0; 4]; size.area()],
            motion: vec![[0.0; 2]; size.area()],
            confidence: vec![0; size.area()],
            readable_motion: readable(gpu, pass.at_size.motion.texture())?,
            readable_confidence: readable(gpu, pass.at_size.confidence.texture())?,
            pass,
        })
    }
}

impl MotionFinder for VideoMotion {
    fn advance(&mut self, fill: &dyn Fn(&mut [Guide])) -> Result<bool, EngineError> {
        let (gpu, at_size) = (&self.pass.kernels.gpu, &mut self.pass.at_size);
        fill(&mut self.guide);
        let (guides, dispatches) = &at_size.turns[0];
        gpu.queue.write_buffer(guides, 0, self.guide.as_flattened());
        gpu.submit(|encoder| dispatch::record(encoder, dispatches, None));
        if at_size.move_on() {
            return Ok(false);
        }
        download(gpu, at_size.motion.texture(), &self.readable_motion, &mut self.motion, |vector| vector)?;
        let as_byte = |trust: f32| (255.0 * trust + 0.5) as u8;
        download(gpu, at_size.confidence.texture(), &self.readable_confidence, &mut self.confidence, as_byte)?;
        let mut cut = [0; 4];
        pollster::block_on(gpu.download(&at_size.tally, &mut cut))?;
        Ok(cut != [0; 4])
    }

    fn motion(&self) -> &[[f32; 2]] {
        &self.motion
    }

    fn confidence(&self) -> &[u8] {
        &self.confidence
    }
}
