//! The memory and semaphores that a Vulkan engine exports, and a stream for them.

use crate::boundary::{Result, create, free, get, guard, put, refusal};
use crate::constants::VelaturaStatus;
use crate::renderer::{VelaturaRenderer, borrow};
use std::ffi::c_void;
use velatura::cuda::{Handle, Memory, Semaphore, Stream};

/// A VkDeviceMemory that holds buffers, as CUDA memory.
pub struct VelaturaMemory(Memory);

/// A VkSemaphore, for use on CUDA streams.
pub struct VelaturaSemaphore(Semaphore);

/// A copy of the caller's handle, so that it stays theirs on every system, and whatever happens.
unsafe fn duplicate(handle: isize) -> Result<Handle> {
    // SAFETY: the caller has it open, and it is not -1.
    #[cfg(unix)]
    let theirs =
        i32::try_from(handle).ok().filter(|&fd| fd >= 0).map(|fd| unsafe { std::os::fd::BorrowedFd::borrow_raw(fd) });
    // SAFETY: the caller has it open.
    #[cfg(windows)]
    let theirs = (handle > 0).then(|| unsafe { std::os::windows::io::BorrowedHandle::borrow_raw(handle as _) });
    let copy = theirs.and_then(|theirs| theirs.try_clone_to_owned().ok());
    copy.ok_or_else(|| refusal(format!("{handle} is not an open handle: give the one that Vulkan exported")))
}

/// Gives a CUDA stream to a host that has none. It is the same one each time, and lasts as long as the renderer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_renderer_stream(
    renderer: *mut VelaturaRenderer,
    stream: *mut *mut c_void,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        put(stream, || {
            let (held, own) = (borrow(renderer)?, &get(renderer, "the renderer")?.stream);
            match own.get() {
                Some(stream) => Ok(stream.as_raw()),
                None => Ok(Stream::new(&held).map(|stream| own.get_or_init(|| stream).as_raw())?),
            }
        })
    }
}

/// Imports an allocation on the renderer's GPU. `handle` is an opaque file descriptor, or on Windows an opaque NT handle,
/// and stays yours to close. `bytes` is the allocation's whole size; `dedicated` says that it was dedicated to a buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_memory_import(
    renderer: *mut VelaturaRenderer,
    handle: isize,
    bytes: u64,
    dedicated: bool,
    memory: *mut *mut VelaturaMemory,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        create(memory, || {
            Ok(VelaturaMemory(Memory::import(&*borrow(renderer)?, duplicate(handle)?, bytes, dedicated)?))
        })
    }
}

/// Its first byte, for an image at VELATURA_LOCATION_CUDA. Null for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_memory_address(memory: *const VelaturaMemory) -> *mut c_void {
    // SAFETY: the header's rule for pointers.
    unsafe { memory.as_ref() }.map_or(0, |memory| memory.0.address()) as *mut c_void
}

/// Waits for the device's CUDA work first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_memory_free(memory: *mut VelaturaMemory) {
    // SAFETY: the header's rule for handles.
    unsafe { free(memory) };
}

/// Imports a timeline semaphore, or a binary one, which ignores values. `handle` is as for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_semaphore_import(
    renderer: *mut VelaturaRenderer,
    handle: isize,
    timeline: bool,
    semaphore: *mut *mut VelaturaSemaphore,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        create(semaphore, || {
            Ok(VelaturaSemaphore(Semaphore::import(&*borrow(renderer)?, duplicate(handle)?, timeline)?))
        })
    }
}

/// Makes later work on `stream` wait until the semaphore reaches `value`. Submit Vulkan's signal first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_semaphore_wait(
    semaphore: *const VelaturaSemaphore,
    value: u64,
    stream: *mut c_void,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    guard(|| unsafe { Ok(get(semaphore, "the semaphore")?.0.wait(&Stream::from_raw(stream), value)?) })
}

/// Has `stream` set the semaphore to `value`, after the work that it has been given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_semaphore_signal(
    semaphore: *const VelaturaSemaphore,
    value: u64,
    stream: *mut c_void,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    guard(|| unsafe { Ok(get(semaphore, "the semaphore")?.0.signal(&Stream::from_raw(stream), value)?) })
}

/// Waits for the device's CUDA work first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_semaphore_free(semaphore: *mut VelaturaSemaphore) {
    // SAFETY: the header's rule for handles.
    unsafe { free(semaphore) };
}
