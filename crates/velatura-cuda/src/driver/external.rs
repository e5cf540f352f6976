//! What other code shares with us: its streams, and the memory and semaphores that Vulkan exports.

use super::{CudaStream, Gpu, hold_off_recording};
use crate::Result;
use cudarc::driver::{CudaContext, CudaEvent, result, sys};
use std::ptr;
use std::sync::Arc;

/// What Vulkan exports: an opaque file descriptor, or on Windows an opaque NT handle.
#[cfg(unix)]
pub type Handle = std::os::fd::OwnedFd;
/// What Vulkan exports: an opaque NT handle, or elsewhere an opaque file descriptor.
#[cfg(windows)]
pub type Handle = std::os::windows::io::OwnedHandle;

/// Fills in the handle of an import's description.
macro_rules! describe {
    ($description:ident, $handle:ident) => {
        #[cfg(unix)]
        {
            $description.handle.fd = std::os::fd::AsRawFd::as_raw_fd(&$handle);
        }
        #[cfg(windows)]
        {
            $description.handle.win32.handle = std::os::windows::io::AsRawHandle::as_raw_handle(&$handle);
        }
    };
}

/// An import takes over a file descriptor, and leaves an NT handle to be closed.
fn imported(handle: Handle) {
    if cfg!(unix) {
        std::mem::forget(handle);
    }
}

/// Runs `free` once nothing in the context is in flight. If the context is lost, all that it held is gone already.
fn when_idle(context: &CudaContext, free: impl FnOnce()) {
    let _alone = hold_off_recording();
    if context.synchronize().is_ok() {
        free();
    }
}

/// A stream, ours or the caller's.
#[derive(Debug)]
pub struct AnyStream {
    raw: usize,
    _owner: Option<Arc<CudaStream>>,
}

impl AnyStream {
    /// A new stream.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let stream = gpu.stream()?;
        Ok(Self { raw: stream.cu_stream() as usize, _owner: Some(stream) })
    }

    /// The caller's stream.
    ///
    /// # Safety
    /// `raw` must be a `CUstream` that outlives the result, or a name of a default stream.
    pub unsafe fn from_raw(raw: usize) -> Self {
        Self { raw, _owner: None }
    }

    /// Its `CUstream`.
    pub fn raw(&self) -> usize {
        self.raw
    }

    pub(crate) fn handle(&self) -> sys::CUstream {
        self.raw as sys::CUstream
    }

    /// Makes later work wait for `event`.
    pub(crate) fn wait(&self, event: &CudaEvent) -> Result<()> {
        event.context().bind_to_thread()?;
        // SAFETY: the event and the stream are live.
        Ok(unsafe { sys::cuStreamWaitEvent(self.handle(), event.cu_event(), 0) }.result()?)
    }

    /// Makes `event` stand for the work so far.
    pub(crate) fn record(&self, event: &CudaEvent) -> Result<()> {
        // SAFETY: as in `wait`.
        Ok(unsafe { result::event::record(event.cu_event(), self.handle()) }?)
    }
}

/// Vulkan memory, mapped into a device's context. Dropping it waits for the work that is in flight there.
#[derive(Debug)]
pub struct ExternalMemory {
    context: Arc<CudaContext>,
    raw: usize,
    address: u64,
}

impl ExternalMemory {
    /// Imports an allocation of `bytes`, which was `dedicated` to one buffer or not.
    pub fn import(gpu: &Gpu, handle: Handle, bytes: u64, dedicated: bool) -> Result<Self> {
        use sys::CUexternalMemoryHandleType::*;
        let mut description = sys::CUDA_EXTERNAL_MEMORY_HANDLE_DESC {
            type_: match cfg!(unix) {
                true => CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
                false => CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32,
            },
            // SAFETY: a union of an integer and pointers may be all zeros.
            handle: unsafe { std::mem::zeroed() },
            size: bytes,
            flags: dedicated.into(),
            reserved: [0; 16],
        };
        describe!(description, handle);
        let mut raw = ptr::null_mut();
        gpu.context().bind_to_thread()?;
        // SAFETY: the handle is open, and the driver checks what it names.
        unsafe { sys::cuImportExternalMemory(&mut raw, &description) }.result()?;
        imported(handle);
        let mut memory = Self { context: gpu.context().clone(), raw: raw as usize, address: 0 };
        let whole = sys::CUDA_EXTERNAL_MEMORY_BUFFER_DESC { offset: 0, size: bytes, flags: 0, reserved: [0; 16] };
        // SAFETY: `raw` was imported just now, and the driver writes one address.
        unsafe { sys::cuExternalMemoryGetMappedBuffer(&mut memory.address, raw, &whole) }.result()?;
        Ok(memory)
    }

    /// The device address of its first byte.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for ExternalMemory {
    fn drop(&mut self) {
        // SAFETY: the mapping and the import are ours, and nothing runs. Freeing address 0 does nothing.
        when_idle(&self.context, || unsafe {
            sys::cuMemFree_v2(self.address);
            sys::cuDestroyExternalMemory(self.raw as sys::CUexternalMemory);
        });
    }
}

/// A Vulkan semaphore in a device's context. Dropping it waits for the work that is in flight there.
#[derive(Debug)]
pub struct ExternalSemaphore {
    context: Arc<CudaContext>,
    raw: usize,
}

impl ExternalSemaphore {
    /// Imports a timeline or a binary semaphore.
    pub fn import(gpu: &Gpu, handle: Handle, timeline: bool) -> Result<Self> {
        use sys::CUexternalSemaphoreHandleType::*;
        let mut description = sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC {
            type_: match (cfg!(unix), timeline) {
                (true, true) => CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
                (true, false) => CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD,
                (false, true) => CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32,
                (false, false) => CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32,
            },
            // SAFETY: a union of an integer and pointers may be all zeros.
            handle: unsafe { std::mem::zeroed() },
            flags: 0,
            reserved: [0; 16],
        };
        describe!(description, handle);
        let mut raw = ptr::null_mut();
        gpu.context().bind_to_thread()?;
        // SAFETY: the handle is open, and the driver checks what it names.
        unsafe { sys::cuImportExternalSemaphore(&mut raw, &description) }.result()?;
        imported(handle);
        Ok(Self { context: gpu.context().clone(), raw: raw as usize })
    }

    fn handle(&self) -> sys::CUexternalSemaphore {
        self.raw as sys::CUexternalSemaphore
    }

    /// Makes later work on `stream` wait for it to reach `value`.
    pub fn wait(&self, stream: &AnyStream, value: u64) -> Result<()> {
        self.context.bind_to_thread()?;
        // SAFETY: the parameters may be all zeros, and the semaphore and the stream are live.
        unsafe {
            let mut wait: sys::CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = std::mem::zeroed();
            wait.params.fence.value = value;
            Ok(sys::cuWaitExternalSemaphoresAsync(&self.handle(), &wait, 1, stream.handle()).result()?)
        }
    }

    /// Has `stream` set it to `value`, after what it has been given so far.
    pub fn signal(&self, stream: &AnyStream, value: u64) -> Result<()> {
        self.context.bind_to_thread()?;
        // SAFETY: as in `wait`.
        unsafe {
            let mut signal: sys::CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = std::mem::zeroed();
            signal.params.fence.value = value;
            Ok(sys::cuSignalExternalSemaphoresAsync(&self.handle(), &signal, 1, stream.handle()).result()?)
        }
    }
}

impl Drop for ExternalSemaphore {
    fn drop(&mut self) {
        // SAFETY: the import is ours, and nothing runs.
        when_idle(&self.context, || _ = unsafe { sys::cuDestroyExternalSemaphore(self.handle()) });
    }
}
