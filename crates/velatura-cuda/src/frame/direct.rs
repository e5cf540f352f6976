//! Frames whose images are on the device already. Nothing crosses the bus but the job, as a kernel's parameter.

use super::block::{Block, Layout};
use crate::driver::{Buffer, CudaStream, Graph};
use crate::{Error, Gpu, Result};
use cudarc::driver::sys;
use velatura_frame::{DeviceRows, Job};

/// The kernels need packed rows that start on a multiple of this. Other images go through a copy.
const ALIGNMENT: u64 = 16;

/// What such frames own. Each follows the last on one stream, so they share it.
pub struct Direct {
    pub block: Buffer,
    /// The whole frame. It holds the address of `block`.
    pub graph: Option<Graph>,
    /// For the images that the kernels cannot use where they lie.
    staging: Option<Buffer>,
}

fn is_packed(rows: &DeviceRows) -> bool {
    rows.address.is_multiple_of(ALIGNMENT) && (rows.stride == rows.row_bytes || rows.count == 1)
}

impl Direct {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { block: Buffer::new(gpu, size_of::<Block>())?, graph: None, staging: None })
    }

    /// Enqueues the copies of inputs that need one. Gives the job's block, and the rows that it writes.
    ///
    /// # Safety
    /// The job's images must be live device memory when `stream` reaches them.
    pub unsafe fn stage(
        &mut self,
        gpu: &Gpu,
        stream: &CudaStream,
        job: &Job,
        output: DeviceRows,
    ) -> Result<(Block, DeviceRows)> {
        let on_host = || Error::Unsupported("a frame on a stream has an image in host memory".into());
        let all = job.images.all();
        let inputs = all.map(|image| image.and_then(|image| image.device_rows()));
        if inputs.iter().flatten().count() != all.iter().flatten().count() {
            return Err(on_host());
        }
        let (color, mut read) = (job.color(), inputs.iter().flatten());
        let layout = Layout::new(job, color.width() as usize * color.height() as usize);
        let writes_in_place = is_packed(&output) && !read.clone().any(|rows| rows.overlaps(&output));
        let output_start = layout.upload_bytes.next_multiple_of(ALIGNMENT as usize);
        let needed = if writes_in_place && read.all(is_packed) { 0 } else { output_start + layout.output_bytes };
        if needed > self.staging.as_ref().map_or(0, Buffer::bytes) {
            // The old buffer is freed once the frames that use it have ended.
            stream.synchronize()?;
            self.staging = Some(Buffer::new(gpu, needed)?);
        }
        let staged = |rows: DeviceRows, start: usize| {
            rows.packed_at(self.staging.as_ref().map_or(0, Buffer::address) + start as u64)
        };
        let mut addresses = inputs.map(|rows| rows.map_or(0, |rows| rows.address));
        for (index, rows) in inputs.iter().enumerate() {
            let Some(rows) = rows.filter(|rows| !is_packed(rows)) else { continue };
            let to = staged(rows, layout.images[index]);
            // SAFETY: the layout gives each image its own part of the staging buffer.
            unsafe { copy(stream, rows, to) }?;
            addresses[index] = to.address;
        }
        let written = if writes_in_place { output } else { staged(output, output_start) };
        Ok((Block::new(job, addresses, [written.address, 0]), written))
    }
}

/// Enqueues a copy between two images of one size.
///
/// # Safety
/// Both must be live device memory when `stream` reaches them.
pub unsafe fn copy(stream: &CudaStream, from: DeviceRows, to: DeviceRows) -> Result<()> {
    let device = sys::CUmemorytype::CU_MEMORYTYPE_DEVICE;
    let copy = sys::CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: device,
        srcHost: std::ptr::null(),
        srcDevice: from.address,
        srcArray: std::ptr::null_mut(),
        srcPitch: from.stride,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: device,
        dstHost: std::ptr::null_mut(),
        dstDevice: to.address,
        dstArray: std::ptr::null_mut(),
        dstPitch: to.stride,
        WidthInBytes: from.row_bytes,
        Height: from.count,
    };
    // SAFETY: the caller vouches for both sides.
    Ok(unsafe { sys::cuMemcpy2DAsync_v2(&copy, stream.cu_stream()) }.result()?)
}
