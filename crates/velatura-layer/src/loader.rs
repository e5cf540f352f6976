//! What Vulkan's loader and a layer tell each other, as its `LoaderLayerInterface.md` lays that out.

use ash::vk::{self, Handle};
use parking_lot::RwLock;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::sync::Arc;

/// The version of the interface that is spoken here.
pub const INTERFACE: u32 = 2;

/// Gives a queue or a command buffer that the layer made what the layers below need to dispatch on it.
pub type SetLoaderData = unsafe extern "system" fn(vk::Device, *mut c_void) -> vk::Result;

#[repr(C)]
pub struct Negotiation {
    kind: u32,
    next: *mut c_void,
    pub interface: u32,
    pub get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    pub get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
}

/// The way to the next layer, in a request for an instance.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InstanceLink {
    pub rest: *mut c_void,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
}

/// The same in a request for a device.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DeviceLink {
    pub rest: *mut c_void,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
}

/// What one of the loader's own structures in a request holds.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Purpose {
    Link = 0,
    SetLoaderData = 1,
}

#[repr(C)]
struct LoaderInfo {
    kind: vk::StructureType,
    next: *mut c_void,
    purpose: u32,
    pointer: *mut c_void,
}

/// The structures of a `pNext` chain.
///
/// # Safety
/// `first` must be null or begin a chain that outlives the iterator.
pub unsafe fn chain(first: *const c_void) -> impl Iterator<Item = (vk::StructureType, *mut c_void)> {
    let some = |link: *mut vk::BaseOutStructure<'static>| (!link.is_null()).then_some(link);
    // SAFETY: every structure of a chain begins with its type and the next one's address.
    unsafe {
        std::iter::successors(some(first.cast_mut().cast()), move |&link| some((*link).p_next))
            .map(|link| ((*link).s_type, link.cast()))
    }
}

/// The place of the pointer that the loader put in a request for this purpose.
///
/// # Safety
/// As for [`chain`], and `kind` must be one of the loader's two structure types.
pub unsafe fn find(first: *const c_void, kind: vk::StructureType, purpose: Purpose) -> Option<*mut *mut c_void> {
    // SAFETY: the loader's structures of both types have this layout, and are its own to let layers write.
    unsafe {
        let mut infos = chain(first).filter(|(found, _)| *found == kind).map(|(_, info)| info.cast::<LoaderInfo>());
        infos.find(|&info| (*info).purpose == purpose as u32).map(|info| &raw mut (*info).pointer)
    }
}

/// The items of an array in a Vulkan structure, whose address may be null if it has none.
///
/// # Safety
/// `first` must point to `count` items that outlive the slice.
pub unsafe fn items<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller vouches for them.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

/// Whether a list of extensions has this one.
///
/// # Safety
/// Each of `names` must be a C string.
pub unsafe fn lists(names: &[*const std::ffi::c_char], wanted: &CStr) -> bool {
    // SAFETY: the caller vouches for them.
    names.iter().any(|&name| unsafe { CStr::from_ptr(name) } == wanted)
}

/// A function in the form that `vkGet*ProcAddr` returns. Its type is checked against the given one first.
macro_rules! address {
    ($function:expr, $kind:ty) => {{
        let function: $kind = $function;
        // SAFETY: both are function pointers, and Vulkan's callers turn this one back by its name.
        Some(unsafe { std::mem::transmute::<$kind, unsafe extern "system" fn()>(function) })
    }};
}
pub(crate) use address;

/// The inverse of [`address`].
///
/// # Safety
/// `F` must be the function's own pointer type.
pub unsafe fn typed<F: Copy>(function: vk::PFN_vkVoidFunction) -> Option<F> {
    // SAFETY: the caller vouches for the type.
    function.map(|function| unsafe { std::mem::transmute_copy(&function) })
}

/// What the layer knows of each instance or device, found from that or from any of its dispatchable objects.
pub struct Registry<T>(RwLock<BTreeMap<usize, Arc<T>>>);

/// The safety rule of each method is that `object` is dispatchable and alive.
impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    unsafe fn key(object: impl Handle) -> Option<usize> {
        // SAFETY: a dispatchable object begins with the address of the loader's table for its instance or device.
        unsafe { (object.as_raw() as *const usize).as_ref().copied() }
    }

    pub unsafe fn insert(&self, object: impl Handle, value: Arc<T>) {
        // SAFETY: the caller vouches for the object.
        self.0.write().extend(unsafe { Self::key(object) }.map(|key| (key, value)));
    }

    pub unsafe fn get(&self, object: impl Handle) -> Option<Arc<T>> {
        // SAFETY: as above.
        self.0.read().get(&unsafe { Self::key(object) }?).cloned()
    }

    pub unsafe fn remove(&self, object: impl Handle) -> Option<Arc<T>> {
        // SAFETY: as above.
        self.0.write().remove(&unsafe { Self::key(object) }?)
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.0.read().values().cloned().collect()
    }
}
