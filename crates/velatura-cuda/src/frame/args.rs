//! What the kernels are told. The test at the end writes their declarations in kernels/frame.

use bytemuck::{NoUninit, Pod, Zeroable};
use velatura_frame::{BySlot, FrameJob, Image, ImageSlot, Images, Params, Shape, mirrored};

/// Images start on a multiple of this, which suits both the copy engines and vector loads.
const ALIGNMENT: usize = 256;
/// Words that bring a job to a multiple of 8 bytes, whatever the size of `Params`.
const UNUSED_WORDS: usize = (size_of::<Params>() / 4 + 3) % 2;

mirrored! {
    #[derive(Clone, Copy, Default, Pod, Zeroable)]
    struct ImageArgs as "Image" {
        bytes: u64,
        size: [u32; 2],
        format: u32,
        unused: u32,
    }
}

mirrored! {
    /// A frame's images and numbers. Kernels copy it to where it is quickest to read.
    #[derive(Clone, Copy, NoUninit)]
    struct JobArgs as "Job" {
        images: BySlot<ImageArgs>,
        output: u64 as "u8*",
        /// Null where there is one output.
        ungraded: u64 as "u8*",
        params: Params,
        format: u32,
        side: u32,
        /// The format of a plain job, or 0.
        plain_format: u32,
        unused: [u32; UNUSED_WORDS],
    }
}

mirrored! {
    /// All that changes between frames. It goes up in front of the frame's images.
    #[derive(Clone, Copy, NoUninit)]
    pub struct Header as "Header" {
        job: JobArgs,
        /// The user's colour, if it is enlarged. The job's colour is then the enlargement.
        source: ImageArgs,
    }
}

mirrored! {
    /// A header that travels as a kernel's parameter, and where it goes.
    #[derive(Clone, Copy, NoUninit)]
    pub struct Delivery as "Delivery" {
        pub header: Header,
        pub to: u64 as "Header*",
    }
}

mirrored! {
    /// All that is fixed when a launch is recorded.
    #[derive(Clone, Copy, Pod, Zeroable)]
    pub struct StageArgs as "Args" {
        /// The start of a header.
        pub job: u64 as "const Job*",
        pub radii: u64 as "const u32*",
        pub lanes: u64 as "uint4*",
        pub head: u64 as "const Texel*",
        /// The shrunk source or the previous pass's kept image, by side. Null where the colour is the source's.
        pub color: [u64; 2] as "Texel*[2]",
        pub kept: [u64; 2] as "Texel*[2]",
        pub edits: u64 as "Edit*",
        pub first_row: u32,
        pub end_row: u32,
        /// 1 in every pass after the first.
        pub later: u32,
        pub unused: u32,
    }
}

impl Header {
    /// The header of a job whose images and outputs lie at these addresses. `upscaled` is `Stages::upscaled_address`.
    pub fn new(job: &FrameJob, addresses: [u64; Images::COUNT], upscaled: u64, [output, ungraded]: [u64; 2]) -> Self {
        let all = job.images.all();
        let mut images: [ImageArgs; Images::COUNT] = std::array::from_fn(|slot| match all[slot] {
            Some(image) => ImageArgs {
                bytes: addresses[slot],
                size: [image.width(), image.height()],
                format: image.format().code(),
                unused: 0,
            },
            None => ImageArgs::default(),
        });
        let mut source = ImageArgs::default();
        if job.is_upscaled() {
            let size = [job.size().width as u32, job.size().height as u32];
            let enlargement = ImageArgs { bytes: upscaled, size, format: Shape::UPSCALED.code(), unused: 0 };
            source = std::mem::replace(&mut images[ImageSlot::Color as usize], enlargement);
        }
        let job = JobArgs {
            images: BySlot(images),
            output,
            ungraded,
            params: job.params,
            format: job.format.code(),
            side: job.side as u32,
            plain_format: if job.is_plain() { job.format.code() } else { 0 },
            unused: [0; UNUSED_WORDS],
        };
        Self { job, source }
    }
}

pub fn row_bytes(image: &Image) -> usize {
    image.width() as usize * image.format().bytes_per_pixel()
}

/// Where a job's images lie in its upload, and its outputs in its download.
pub struct Layout {
    pub images: [usize; Images::COUNT],
    pub upload_bytes: usize,
    /// From one output to the next.
    pub output_bytes: usize,
    pub download_bytes: usize,
}

impl Layout {
    pub fn new(job: &FrameJob) -> Self {
        let mut end = size_of::<Header>();
        let images = job.images.all().map(|image| {
            let start = end.next_multiple_of(ALIGNMENT);
            end = image.map_or(end, |image| start + row_bytes(&image) * image.height() as usize);
            start
        });
        let output_bytes = (job.size().area() * job.format.bytes_per_pixel()).next_multiple_of(ALIGNMENT);
        Self { images, upload_bytes: end, output_bytes, download_bytes: output_bytes * (1 + usize::from(job.ungraded)) }
    }

    /// The bytes that serve any job of one image and one output of four bytes a pixel.
    pub fn usual_bytes(pixels: usize) -> usize {
        size_of::<Header>().next_multiple_of(ALIGNMENT) + (4 * pixels).next_multiple_of(ALIGNMENT)
    }

    /// The job's header, given the device addresses of its upload, its enlargement and its download.
    pub fn header(&self, job: &FrameJob, upload: u64, upscaled: u64, download: u64) -> Header {
        let ungraded = if job.ungraded { download + self.output_bytes as u64 } else { 0 };
        Header::new(job, self.images.map(|start| upload + start as u64), upscaled, [download, ungraded])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::path::{Path, PathBuf};
    use velatura_frame::mirror::{Cuda, assert_current, unread_fields};
    use velatura_frame::{Curves, FORMAT_CODES};

    const ORIGIN: &str = "src/frame/args.rs";

    fn kernels() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels/frame")
    }

    #[test]
    fn generated_declarations_are_current() {
        let codes = Cuda::new(ORIGIN, "#include \"math.cuh\"").constants(&FORMAT_CODES);
        assert_current(&kernels().join("format_codes.cuh"), &codes.text());
        let args = Cuda::new(ORIGIN, "#include <cstddef>\n\n#include \"texel.cuh\"\n\nstruct Edit;")
            .check::<ImageArgs>()
            .declare::<Curves>()
            .declare::<Params>()
            .declare::<JobArgs>()
            .declare::<Header>()
            .declare::<Delivery>()
            .declare::<StageArgs>();
        assert_current(&kernels().join("args.cuh"), &args.text());
    }

    #[test]
    fn every_parameter_has_a_formula() {
        let files = std::fs::read_dir(kernels()).unwrap().map(|entry| entry.unwrap().path());
        let formulas = files.filter(|path| !path.ends_with("args.cuh") && !path.ends_with("job.cuh"));
        let source: String = formulas.map(|path| std::fs::read_to_string(path).unwrap()).collect();
        assert_eq!(unread_fields::<Params>(&source), [""; 0], "no kernel in kernels/frame reads these");
    }
}
