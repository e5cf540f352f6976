//! The buffers that carry a frame's images to the device and its outputs back.

use super::kernels::FrameKernels;
use super::uniforms::{JobUniform, Layout, packed_bytes};
use crate::error::Result;
use crate::gpu::{Gpu, Submission};
use velatura_frame::{FrameJob, Outputs};
use wgpu::{BindGroup, Buffer, BufferUsages};

/// Room for one frame in flight.
pub struct Slot {
    uniform: Buffer,
    images: Buffer,
    outputs: Buffer,
    readable: Buffer,
    pub bindings: BindGroup,
    /// The images, packed on the host.
    packed: Vec<u8>,
    layout: Layout,
    downloaded: Submission,
}

impl Slot {
    /// `spare`, if it has room for the job, or a new slot.
    pub fn for_job(kernels: &FrameKernels, spare: Option<Self>, job: &FrameJob) -> Result<Self> {
        let (gpu, layout) = (&kernels.gpu, Layout::new(job));
        let (mut image_bytes, mut output_bytes) = (layout.image_bytes, layout.output_bytes());
        if let Some(slot) = spare {
            if image_bytes <= slot.images.size() && output_bytes <= slot.outputs.size() {
                return Ok(Self { layout, ..slot });
            }
            (image_bytes, output_bytes) = (image_bytes.max(slot.images.size()), output_bytes.max(slot.outputs.size()));
        }
        gpu.guarded(|| {
            let uniform = gpu.buffer("a job", JobUniform::BYTES, BufferUsages::UNIFORM)?;
            let images = gpu.whole_storage("the frame's images", image_bytes)?;
            let outputs = gpu.whole_storage("the output", output_bytes)?;
            let readable = gpu.buffer("the output", output_bytes, BufferUsages::MAP_READ)?;
            let resources = [JobUniform::binding(&uniform), images.as_entire_binding(), outputs.as_entire_binding()];
            let (bindings, packed) = (gpu.bind(&kernels.images_layout, resources), vec![0; image_bytes as usize]);
            Ok(Self { uniform, images, outputs, readable, bindings, packed, layout, downloaded: None })
        })
    }

    pub fn upload(&mut self, gpu: &Gpu, job: &FrameJob) {
        for (image, start) in job.images.all().iter().zip(self.layout.starts) {
            if let Some(image) = image {
                image.pack_rows(0, &mut self.packed[start as usize..][..packed_bytes(image) as usize]);
            }
        }
        gpu.queue.write_buffer(&self.images, 0, &self.packed[..self.layout.image_bytes as usize]);
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&JobUniform::new(job)));
        gpu.submit(|encoder| encoder.clear_buffer(&self.outputs, 0, Some(self.layout.output_bytes())));
    }

    pub fn download(&mut self, gpu: &Gpu) {
        let bytes = self.layout.output_bytes();
        self.downloaded =
            gpu.submit(|encoder| encoder.copy_buffer_to_buffer(&self.outputs, 0, &self.readable, 0, bytes));
    }

    /// Waits for the download.
    pub fn collect(&mut self, gpu: &Gpu, outputs: &mut Outputs) -> Result<()> {
        pollster::block_on(gpu.read(&self.readable, self.downloaded.take(), |bytes| {
            for (output, packed) in outputs.iter_mut().zip(bytes.chunks(self.layout.output_stride as usize)) {
                output.unpack_rows(0, packed);
            }
        }))
    }

    pub fn device_bytes(&self) -> u64 {
        self.images.size() + self.outputs.size() + self.readable.size()
    }
}
