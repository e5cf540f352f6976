//! A job as the shaders read it: `Job` in job.wgsl.

use velatura_frame::{Image, Images, Job, Params};

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct Block {
    /// Width, height, format code and first word.
    images: [[u32; 4]; Images::COUNT],
    output_format: u32,
    outputs: u32,
    output_words: u32,
    padding: u32,
    params: Params,
    tail: [u32; 3],
}

const _: () = assert!(size_of::<Params>() == 180, "job.wgsl declares `Params` field for field");

/// The bytes of an image's packed rows.
pub fn packed_bytes(image: &Image) -> u64 {
    u64::from(image.width()) * u64::from(image.height()) * image.format().bytes_per_pixel() as u64
}

/// Where a job's images and outputs lie in their two buffers.
#[derive(Clone, Copy)]
pub struct Layout {
    pub starts: [u64; Images::COUNT],
    pub image_bytes: u64,
    pub outputs: u64,
    /// From one output to the next.
    pub output_stride: u64,
}

impl Layout {
    pub fn new(job: &Job) -> Self {
        let mut end = 0;
        let starts = job.images.all().map(|image| {
            let next = end + image.as_ref().map_or(0, packed_bytes).next_multiple_of(4);
            std::mem::replace(&mut end, next)
        });
        let output = job.size().area() as u64 * job.format.bytes_per_pixel() as u64;
        Self {
            starts,
            image_bytes: end,
            outputs: 1 + u64::from(job.ungraded),
            output_stride: output.next_multiple_of(4),
        }
    }

    pub fn output_bytes(&self) -> u64 {
        self.outputs * self.output_stride
    }
}

impl Block {
    pub const BYTES: u64 = size_of::<Self>() as u64;

    pub fn new(job: &Job) -> Self {
        let (layout, all) = (Layout::new(job), job.images.all());
        let describe = |index: usize| {
            let first_word = (layout.starts[index] / 4) as u32;
            all[index].map_or([0; 4], |image| [image.width(), image.height(), image.format().code(), first_word])
        };
        Self {
            images: std::array::from_fn(describe),
            output_format: job.format.code(),
            outputs: layout.outputs as u32,
            output_words: (layout.output_stride / 4) as u32,
            padding: 0,
            params: job.params,
            tail: [0; 3],
        }
    }

    /// A binding of one block, which a dynamic offset moves along the buffer.
    pub fn binding(buffer: &wgpu::Buffer) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer,
            offset: 0,
            size: wgpu::BufferSize::new(Self::BYTES),
        })
    }
}
