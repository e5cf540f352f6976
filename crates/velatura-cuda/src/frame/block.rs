//! What the kernels are told, as kernels/frame/job.cuh declares it.

use bytemuck::{NoUninit, Pod, Zeroable};
use velatura_frame::{Image, Images, Job, Params, Shape};

/// Images start on a multiple of this, which suits both the copy engines and vector loads.
const ALIGNMENT: usize = 256;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Plane {
    address: u64,
    size: [u32; 2],
    format: u32,
    unused: u32,
}

/// `Block`: all that changes between frames. It goes up in front of the frame's images.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Block {
    images: [Plane; Images::COUNT],
    outputs: [u64; 2],
    params: Params,
    format: u32,
    side: u32,
    plain_format: u32,
    /// The user's colour, if it is enlarged. The first of `images` is then the enlargement.
    source: Plane,
}

const _: () = assert!(size_of::<Block>() == 400);

impl Block {
    /// The block of a job whose images and outputs lie at these addresses. `upscaled` is `Stages::upscaled_address`.
    pub fn new(job: &Job, images: [u64; Images::COUNT], upscaled: u64, outputs: [u64; 2]) -> Self {
        let all = job.images.all();
        let plane = |index: usize| {
            all[index].map_or(Plane::default(), |image| Plane {
                address: images[index],
                size: [image.width(), image.height()],
                format: image.format().code(),
                unused: 0,
            })
        };
        let mut images: [Plane; Images::COUNT] = std::array::from_fn(plane);
        let mut source = Plane::default();
        if job.is_upscaled() {
            let size = [job.size().width as u32, job.size().height as u32];
            source = images[0];
            images[0] = Plane { address: upscaled, size, format: Shape::UPSCALED.code(), unused: 0 };
        }
        Self {
            images,
            outputs,
            params: job.params,
            format: job.format.code(),
            side: job.side as u32,
            plain_format: if job.is_plain() { job.format.code() } else { 0 },
            source,
        }
    }
}

/// `Delivery`: a block, and where it goes.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Delivery {
    pub block: Block,
    pub to: u64,
}

/// `Args`: all that a recorded launch holds.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Args {
    pub block: u64,
    pub radii: u64,
    pub lanes: u64,
    pub head: u64,
    pub color: [u64; 2],
    pub kept: [u64; 2],
    pub edits: u64,
    pub rows: [u32; 2],
    pub later: u32,
    pub unused: u32,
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
    pub fn new(job: &Job) -> Self {
        let mut end = size_of::<Block>();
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
        size_of::<Block>().next_multiple_of(ALIGNMENT) + (4 * pixels).next_multiple_of(ALIGNMENT)
    }

    /// The job's block, given the device addresses of its upload, its enlargement and its download.
    pub fn block(&self, job: &Job, upload: u64, upscaled: u64, download: u64) -> Block {
        let ungraded = if job.ungraded { download + self.output_bytes as u64 } else { 0 };
        Block::new(job, self.images.map(|start| upload + start as u64), upscaled, [download, ungraded])
    }
}
