//! Page-locked host memory with a twin on the device.

use crate::driver::{Buffer, CudaStream, hold_off_recording};
use crate::{Gpu, Result};
use cudarc::driver::{CudaContext, result, sys};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

/// The same number of bytes on the host and on the device. The copy engines move them without the CPU.
pub struct Mirror {
    context: Arc<CudaContext>,
    host: NonNull<u8>,
    pub device: Buffer,
}

// SAFETY: the allocation is owned, and belongs to no thread.
unsafe impl Send for Mirror {}

impl Mirror {
    /// For copies to the device. The host writes it past its caches, which the bus then need not search.
    pub fn outbound(gpu: &Gpu, bytes: usize) -> Result<Self> {
        Self::new(gpu, bytes, sys::CU_MEMHOSTALLOC_WRITECOMBINED)
    }

    /// For copies to the host.
    pub fn inbound(gpu: &Gpu, bytes: usize) -> Result<Self> {
        Self::new(gpu, bytes, 0)
    }

    fn new(gpu: &Gpu, bytes: usize, flags: u32) -> Result<Self> {
        let device = Buffer::new(gpu, bytes)?;
        // SAFETY: the memory is zeroed before anything reads it.
        let host = unsafe {
            let host = result::malloc_host(bytes, flags)?.cast::<u8>();
            host.write_bytes(0, bytes);
            NonNull::new_unchecked(host)
        };
        Ok(Self { context: gpu.context().clone(), host, device })
    }

    /// Part of the host's side.
    ///
    /// # Safety
    /// No copy of `range` may be in flight while the slice lives.
    pub unsafe fn host(&mut self, range: Range<usize>) -> &mut [u8] {
        assert!(range.start <= range.end && range.end <= self.device.bytes());
        // SAFETY: the range is inside the allocation, and the caller vouches that the device leaves it alone.
        unsafe { std::slice::from_raw_parts_mut(self.host.as_ptr().add(range.start), range.len()) }
    }

    /// Enqueues a copy of `range` to the device.
    ///
    /// # Safety
    /// As for [`Self::host`]; and the range may not be touched until `stream` has passed the copy.
    pub unsafe fn upload(&mut self, stream: &CudaStream, range: Range<usize>) -> Result<()> {
        let address = self.device.address() + range.start as u64;
        // SAFETY: both sides have the same length, and the caller vouches for the rest.
        Ok(unsafe { result::memcpy_htod_async(address, self.host(range), stream.cu_stream()) }?)
    }

    /// Enqueues a copy of `range` to the host.
    ///
    /// # Safety
    /// As for [`Self::upload`].
    pub unsafe fn download(&mut self, stream: &CudaStream, range: Range<usize>) -> Result<()> {
        let address = self.device.address() + range.start as u64;
        // SAFETY: as in `upload`.
        Ok(unsafe { result::memcpy_dtoh_async(self.host(range), address, stream.cu_stream()) }?)
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        let _alone = hold_off_recording();
        // A failure here means that the context is lost, and its memory with it.
        if self.context.synchronize().is_ok() {
            // SAFETY: the allocation is ours, and no copy is in flight.
            let _ = unsafe { result::free_host(self.host.as_ptr().cast()) };
        }
    }
}
