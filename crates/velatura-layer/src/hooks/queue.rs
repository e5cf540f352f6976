//! Queues. The network runs on one of the program's own, since many GPUs have no second of that kind.
//!
//! Only one thread may use a queue at a time, and the program knows nothing of ours. So all its uses take a lock.

use super::device::{self, Device};
use crate::loader::{self, address};
use ash::vk;
use parking_lot::{Mutex, MutexGuard};
use std::ffi::CStr;

pub struct SharedQueue {
    pub raw: vk::Queue,
    pub family: u32,
    lock: Mutex<()>,
}

impl SharedQueue {
    /// # Safety
    /// The device must have an ordinary queue of this family.
    pub unsafe fn first_of(device: &ash::Device, family: u32) -> Self {
        // SAFETY: the caller vouches for it.
        Self { raw: unsafe { device.get_device_queue(family, 0) }, family, lock: Mutex::new(()) }
    }
}

impl Device {
    /// Keeps other threads from the queue, if it is the shared one.
    pub fn hold(&self, queue: vk::Queue) -> Option<MutexGuard<'_, ()>> {
        self.shared_queue.as_ref().filter(|shared| shared.raw == queue).map(|shared| shared.lock.lock())
    }
}

/// The functions that ash does not load under both of their names.
pub struct QueueCalls {
    submit2: Option<vk::PFN_vkQueueSubmit2>,
}

impl QueueCalls {
    pub fn load(find: impl Fn(&CStr) -> vk::PFN_vkVoidFunction) -> Self {
        // SAFETY: this is the type of both functions.
        Self { submit2: unsafe { loader::typed(find(c"vkQueueSubmit2").or(find(c"vkQueueSubmit2KHR"))) } }
    }
}

/// Ours in the place of the function of this name, if it has to do with queues.
pub fn hook(name: &[u8]) -> vk::PFN_vkVoidFunction {
    match name {
        b"vkGetDeviceQueue" => address!(get, vk::PFN_vkGetDeviceQueue),
        b"vkGetDeviceQueue2" => address!(get2, vk::PFN_vkGetDeviceQueue2),
        b"vkQueueSubmit" => address!(submit, vk::PFN_vkQueueSubmit),
        b"vkQueueSubmit2" | b"vkQueueSubmit2KHR" => address!(submit2, vk::PFN_vkQueueSubmit2),
        b"vkQueueBindSparse" => address!(bind_sparse, vk::PFN_vkQueueBindSparse),
        b"vkQueueWaitIdle" => address!(wait_idle, vk::PFN_vkQueueWaitIdle),
        b"vkDeviceWaitIdle" => address!(wait_until_all_idle, vk::PFN_vkDeviceWaitIdle),
        _ => None,
    }
}

unsafe extern "system" fn get(handle: vk::Device, family: u32, index: u32, out: *mut vk::Queue) {
    // SAFETY: by Vulkan's rules.
    unsafe {
        let Some(device) = device::ALL.get(handle) else { return };
        out.write(device.raw.get_device_queue(family, index));
        device.queues.lock().insert(out.read(), family);
    }
}

unsafe extern "system" fn get2(handle: vk::Device, info: *const vk::DeviceQueueInfo2, out: *mut vk::Queue) {
    // SAFETY: by Vulkan's rules.
    unsafe {
        let Some(device) = device::ALL.get(handle) else { return };
        out.write(device.raw.get_device_queue2(&*info));
        device.queues.lock().insert(out.read(), (*info).queue_family_index);
    }
}

/// Passes a call on while the queue is held.
unsafe fn holding(queue: vk::Queue, call: impl FnOnce(&Device) -> vk::Result) -> vk::Result {
    // SAFETY: by Vulkan's rules, the queue is alive.
    let Some(device) = (unsafe { device::ALL.get(queue) }) else { return vk::Result::ERROR_DEVICE_LOST };
    let _held = device.hold(queue);
    call(&device)
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    // SAFETY: the call is passed on as it came.
    unsafe { holding(queue, |device| (device.raw.fp_v1_0().queue_submit)(queue, count, batches, fence)) }
}

unsafe extern "system" fn submit2(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo2,
    fence: vk::Fence,
) -> vk::Result {
    // SAFETY: as above.
    unsafe {
        holding(queue, |device| match device.queue_calls.submit2 {
            Some(next) => next(queue, count, batches, fence),
            None => vk::Result::ERROR_EXTENSION_NOT_PRESENT,
        })
    }
}

unsafe extern "system" fn bind_sparse(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::BindSparseInfo,
    fence: vk::Fence,
) -> vk::Result {
    // SAFETY: as above.
    unsafe { holding(queue, |device| (device.raw.fp_v1_0().queue_bind_sparse)(queue, count, batches, fence)) }
}

unsafe extern "system" fn wait_idle(queue: vk::Queue) -> vk::Result {
    // SAFETY: as above.
    unsafe { holding(queue, |device| (device.raw.fp_v1_0().queue_wait_idle)(queue)) }
}

unsafe extern "system" fn wait_until_all_idle(handle: vk::Device) -> vk::Result {
    // SAFETY: as above.
    unsafe {
        let Some(device) = device::ALL.get(handle) else { return vk::Result::ERROR_DEVICE_LOST };
        let _held = device.shared_queue.as_ref().map(|shared| shared.lock.lock());
        (device.raw.fp_v1_0().device_wait_idle)(handle)
    }
}
