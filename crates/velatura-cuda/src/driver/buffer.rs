//! Device memory.

use super::Gpu;
use crate::{Error, Result};
use bytemuck::Pod;
use cudarc::driver::{CudaContext, CudaStream, DriverError, result, sys};
use std::sync::Arc;

/// An allocation on the device. Dropping it waits for the work that is in flight there.
pub struct Buffer {
    context: Arc<CudaContext>,
    address: u64,
    bytes: usize,
}

impl Buffer {
    /// Allocates `bytes` of undefined content.
    pub fn new(gpu: &Gpu, bytes: usize) -> Result<Self> {
        gpu.context().bind_to_thread()?;
        // SAFETY: the host only ever reads the memory as plain bytes.
        match unsafe { result::malloc_sync(bytes.max(1)) } {
            Err(DriverError(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => {
                Err(Error::OutOfMemory { needed: bytes, free: gpu.free_bytes()? })
            }
            address => Ok(Self { context: gpu.context().clone(), address: address?, bytes }),
        }
    }

    /// The device address of its first byte.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its length.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Copies `data` to `offset`, in order on `stream`, and waits.
    pub fn write<T: Pod>(&self, stream: &CudaStream, offset: usize, data: &[T]) -> Result<()> {
        let address = self.checked(offset, size_of_val(data))?;
        // SAFETY: the range is inside the allocation, and `data` is borrowed until the copy has ended.
        unsafe { result::memcpy_htod_async(address, data, stream.cu_stream()) }?;
        Ok(stream.synchronize()?)
    }

    /// Fills `data` from `offset`, in order on `stream`, and waits.
    pub fn read<T: Pod>(&self, stream: &CudaStream, offset: usize, data: &mut [T]) -> Result<()> {
        let address = self.checked(offset, size_of_val(data))?;
        // SAFETY: as in `write`; any bytes are a valid `T`.
        unsafe { result::memcpy_dtoh_async(data, address, stream.cu_stream()) }?;
        Ok(stream.synchronize()?)
    }

    /// Enqueues a copy of all of `source` to `offset`.
    pub fn copy_from(&self, stream: &CudaStream, offset: usize, source: &Buffer) -> Result<()> {
        let address = self.checked(offset, source.bytes)?;
        // SAFETY: both ranges are inside allocations, which are not freed while work is in flight.
        Ok(unsafe { result::memcpy_dtod_async(address, source.address, source.bytes, stream.cu_stream()) }?)
    }

    /// Enqueues the zeroing of all of it.
    pub fn clear(&self, stream: &CudaStream) -> Result<()> {
        // SAFETY: as in `copy_from`.
        Ok(unsafe { result::memset_d8_async(self.checked(0, 0)?, 0, self.bytes, stream.cu_stream()) }?)
    }

    fn checked(&self, offset: usize, bytes: usize) -> Result<u64> {
        assert!(offset + bytes <= self.bytes, "{bytes} bytes at {offset} are outside a buffer of {}", self.bytes);
        self.context.bind_to_thread()?;
        Ok(self.address + offset as u64)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // A failure here means that the context is lost, and its memory with it.
        if self.context.bind_to_thread().is_ok() {
            // SAFETY: the allocation is ours, and the driver finishes pending work before it frees it.
            let _ = unsafe { result::free_sync(self.address) };
        }
    }
}
