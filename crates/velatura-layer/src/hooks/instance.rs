//! Instances. Each is made with the version and the extension that wgpu needs.

use crate::loader::{self, InstanceLink, Purpose, Registry};
use ash::{khr, vk};
use std::ffi::CStr;
use std::sync::Arc;

pub const VERSION: u32 = vk::API_VERSION_1_3;
pub const EXTENSION: &CStr = khr::get_physical_device_properties2::NAME;

pub static ALL: Registry<Instance> = Registry::new();

/// An instance, and the functions of the layer below.
pub struct Instance {
    pub raw: ash::Instance,
    pub surfaces: khr::surface::InstanceFn,
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// For functions that are newer than the loader.
    pub get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    /// Whether it has `VERSION` and `EXTENSION`.
    pub is_amended: bool,
}

pub unsafe extern "system" fn create(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: by Vulkan's rules the request is valid, and the loader has put its link in it. What the amended request
    // points to lives until the call has returned.
    unsafe {
        let asked = *info;
        let Some(place) = loader::find(asked.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO, Purpose::Link)
        else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let link = *place.read().cast::<InstanceLink>();
        let next = (link.get_instance_proc_addr)(vk::Instance::null(), c"vkCreateInstance".as_ptr());
        let Some(next) = loader::typed::<vk::PFN_vkCreateInstance>(next) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let create = |request: &vk::InstanceCreateInfo| {
            place.write(link.rest);
            next(request, allocator, out)
        };

        let application = asked.p_application_info.as_ref().copied().unwrap_or_default();
        let application = application.api_version(application.api_version.max(VERSION));
        let mut extensions = loader::items(asked.pp_enabled_extension_names, asked.enabled_extension_count).to_vec();
        if !loader::lists(&extensions, EXTENSION) {
            extensions.push(EXTENSION.as_ptr());
        }
        let amended = asked.application_info(&application).enabled_extension_names(&extensions);
        let is_amended = create(&amended) == vk::Result::SUCCESS;
        if !is_amended && let Err(failure) = create(&asked).result() {
            return failure;
        }

        let find = |name: &CStr| std::mem::transmute((link.get_instance_proc_addr)(*out, name.as_ptr()));
        let instance = Instance {
            raw: ash::Instance::load_with(find, *out),
            surfaces: khr::surface::InstanceFn::load(find),
            get_proc_addr: link.get_instance_proc_addr,
            get_physical_device_proc_addr: link.get_physical_device_proc_addr,
            is_amended,
        };
        ALL.insert(*out, Arc::new(instance));
        vk::Result::SUCCESS
    }
}

pub unsafe extern "system" fn destroy(handle: vk::Instance, allocator: *const vk::AllocationCallbacks) {
    // SAFETY: by Vulkan's rules, the instance is null or alive, and its devices are gone.
    unsafe {
        if let Some(instance) = ALL.remove(handle) {
            instance.raw.destroy_instance(allocator.as_ref());
        }
    }
}
