//! What the frame's shaders are told. The test at the end writes their declarations in shaders/frame/uniforms.wgsl.

use bytemuck::NoUninit;
use velatura_frame::{BySlot, FrameJob, Image, Images, Params, mirrored};

/// Words that bring a job to a multiple of 16 bytes, whatever the size of `Params`.
const UNUSED_WORDS: usize = (size_of::<Params>().next_multiple_of(16) - size_of::<Params>()) / 4;

mirrored! {
    /// All that changes between frames. An image is its width, height, format code and first word; one that is missing
    /// has no width.
    #[derive(Clone, Copy, NoUninit)]
    pub struct JobUniform as "Job" {
        images: BySlot<[u32; 4]>,
        output_format: u32,
        outputs: u32,
        output_words: u32,
        padding: u32,
        params: Params,
        unused: [u32; UNUSED_WORDS],
    }
}

mirrored! {
    /// One dispatch: its band of rows, the word of its buffer that `work` starts at, and what `earlier` holds.
    #[derive(Clone, Copy, NoUninit)]
    pub struct StageUniform as "Stage" {
        /// A zero that the compiler cannot see.
        pub zero: u32,
        pub top: u32,
        pub bottom: u32,
        pub base: u32,
        pub later_pass: u32,
        pub has_earlier: u32,
    }
}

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
    pub fn new(job: &FrameJob) -> Self {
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

impl JobUniform {
    pub const BYTES: u64 = size_of::<Self>() as u64;

    pub fn new(job: &FrameJob) -> Self {
        let (layout, all) = (Layout::new(job), job.images.all());
        let describe = |index: usize| {
            let first_word = (layout.starts[index] / 4) as u32;
            all[index].map_or([0; 4], |image| [image.width(), image.height(), image.format().code(), first_word])
        };
        Self {
            images: BySlot(std::array::from_fn(describe)),
            output_format: job.format.code(),
            outputs: layout.outputs as u32,
            output_words: (layout.output_stride / 4) as u32,
            padding: 0,
            params: job.params,
            unused: [0; UNUSED_WORDS],
        }
    }

    /// A binding of one job, which a dynamic offset moves along the buffer.
    pub fn binding(buffer: &wgpu::Buffer) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer,
            offset: 0,
            size: wgpu::BufferSize::new(Self::BYTES),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::path::Path;
    use velatura_frame::FORMAT_CODES;
    use velatura_frame::mirror::{Member, Wgsl, assert_current, unread_fields};
    use wgpu::naga::{TypeInner, front};

    fn declarations() -> Wgsl {
        let wgsl = Wgsl::new("src/frame/uniforms.rs").constants(&FORMAT_CODES);
        wgsl.declare::<JobUniform>("job").declare::<StageUniform>("stage")
    }

    #[test]
    fn generated_declarations_are_current_and_have_rusts_offsets() {
        let wgsl = declarations();
        assert_current(&Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders/frame/uniforms.wgsl"), wgsl.text());
        let module = front::wgsl::parse_str(&format!("{} var<private> job: Job;", wgsl.text())).unwrap();
        for ((name, expected), bytes) in wgsl.structs.iter().zip([size_of::<JobUniform>(), size_of::<StageUniform>()]) {
            let (_, declared) = module.types.iter().find(|(_, it)| it.name.as_deref() == Some(name)).unwrap();
            let TypeInner::Struct { members, span } = &declared.inner else { panic!("{name} is no struct") };
            let found = members.iter().map(|it| Member { name: it.name.clone().unwrap(), offset: it.offset as usize });
            assert_eq!((&found.collect::<Vec<_>>(), *span as usize), (expected, bytes));
        }
    }

    #[test]
    fn every_parameter_has_a_formula() {
        let (_, formulas) = crate::shader::BUFFERS.split_once("// What the stages of a frame read").unwrap();
        // Hardware noise is refused before any shader runs.
        assert_eq!(unread_fields::<Params>(formulas), ["noise"], "no shader in shaders/frame reads these");
    }
}
