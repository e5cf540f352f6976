//! A buffer for a frame's packed rows, which wgpu and all of the program's queues can use.

use crate::guest::Guest;
use crate::hooks::device::Device;
use anyhow::Context;
use ash::vk;
use velatura::pass::wgpu;
use wgpu::hal::api::Vulkan;

/// The same buffer as Vulkan and as wgpu know it. It is wgpu's to destroy.
pub struct Rows {
    pub raw: vk::Buffer,
    pub buffer: wgpu::Buffer,
}

impl Rows {
    /// # Safety
    /// The guest must be the device's, and every byte must be written before wgpu reads it.
    pub unsafe fn new(device: &Device, guest: &Guest, size: u64) -> anyhow::Result<Self> {
        let families: Vec<_> = device.families.iter().map(|(family, _)| *family).collect();
        let sharing = if families.len() > 1 { vk::SharingMode::CONCURRENT } else { vk::SharingMode::EXCLUSIVE };
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER
            | vk::BufferUsageFlags::TRANSFER_SRC
            | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default()
            .size(size)
            .usage(usage)
            .sharing_mode(sharing)
            .queue_family_indices(&families);
        let usage = wgpu::BufferUsages::STORAGE;
        let descriptor =
            wgpu::BufferDescriptor { label: Some("a frame's rows"), size, usage, mapped_at_creation: false };
        // SAFETY: the buffer and its memory are made here, and then destroyed here or given to wgpu.
        unsafe {
            let raw = device.raw.create_buffer(&info, None)?;
            let needs = device.raw.get_buffer_memory_requirements(raw);
            let memory = allocate(device, needs).inspect_err(|_| device.raw.destroy_buffer(raw, None))?;
            let bound = device.raw.bind_buffer_memory(raw, memory, 0);
            let owned = wgpu::hal::vulkan::Buffer::from_raw_managed(raw, memory, 0, needs.size);
            let buffer = guest.device.create_buffer_from_hal::<Vulkan>(owned, &descriptor);
            bound?;
            Ok(Self { raw, buffer })
        }
    }
}

fn allocate(device: &Device, needs: vk::MemoryRequirements) -> anyhow::Result<vk::DeviceMemory> {
    // SAFETY: the physical device is the instance's.
    let memory = unsafe { device.instance.raw.get_physical_device_memory_properties(device.physical) };
    let suits = |&index: &u32| {
        let flags = memory.memory_types[index as usize].property_flags;
        flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL) && needs.memory_type_bits & (1 << index) != 0
    };
    let index = (0..memory.memory_type_count).find(suits).context("the GPU has no memory of its own")?;
    let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
    // SAFETY: the type is one of the device's.
    unsafe { device.raw.allocate_memory(&info, None) }.context("the GPU has no memory left for a copy of the frame")
}
