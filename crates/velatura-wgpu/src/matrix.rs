//! What matrix.wgsl needs of an adapter and a device.

use wgpu::CooperativeScalarType::{F16, F32};
use wgpu::Features;

pub const FEATURES: Features =
    Features::SHADER_F16.union(Features::SUBGROUP).union(Features::EXPERIMENTAL_COOPERATIVE_MATRIX);
pub const WORKGROUP_BYTES: u32 = 26 << 10;

/// Whether it multiplies 16 by 16 halves into f32, with at least two subgroups in a workgroup of 128.
pub fn offered(adapter: &wgpu::Adapter) -> bool {
    let info = adapter.get_info();
    let suits = |shape: &wgpu::CooperativeMatrixProperties| {
        ([shape.m_size, shape.n_size, shape.k_size], shape.ab_type, shape.cr_type) == ([16; 3], F16, F32)
    };
    info.backend == wgpu::Backend::Vulkan
        && info.subgroup_max_size <= 64
        && adapter.features().contains(FEATURES)
        && adapter.limits().max_compute_workgroup_storage_size >= WORKGROUP_BYTES
        && adapter.cooperative_matrix_properties().iter().any(suits)
}

pub fn enabled(device: &wgpu::Device) -> bool {
    device.features().contains(FEATURES) && device.limits().max_compute_workgroup_storage_size >= WORKGROUP_BYTES
}
