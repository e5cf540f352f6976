//! A device and its queue, with failures as values.

mod objections;
mod read;
#[cfg(not(target_family = "wasm"))]
mod wait;

use crate::error::{Error, Result};
use crate::matrix::{self, Units};
use crate::route::Route;
use objections::Unanswered;
use std::sync::{Arc, OnceLock};
use velatura_net::Precision;
use wgpu::{BindGroupLayout, BindingResource, BindingType, Buffer, BufferUsages};

/// What to wait for. `None` stands for all that was submitted.
pub(crate) type Submission = Option<wgpu::SubmissionIndex>;

/// An open device.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// What fast precision runs on, if not on the scalar units.
    pub(crate) matrix_units: Option<Units>,
    /// The most products in a dispatch, unless eight rows take more.
    pub(crate) grain: u64,
    /// The first failure that the device reported by itself.
    failure: Arc<OnceLock<String>>,
    unanswered: Arc<Unanswered>,
}

impl Gpu {
    /// The caller's device, whose error handlers are left alone. Fails if its limits are too low for the shaders.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let limits = device.limits();
        let needs = [
            ("max_compute_invocations_per_workgroup", limits.max_compute_invocations_per_workgroup, 128),
            ("max_compute_workgroup_size_x", limits.max_compute_workgroup_size_x, 128),
            ("max_compute_workgroup_storage_size", limits.max_compute_workgroup_storage_size, 12288),
            ("max_compute_workgroups_per_dimension", limits.max_compute_workgroups_per_dimension, 65535),
            ("max_storage_buffers_per_shader_stage", limits.max_storage_buffers_per_shader_stage, 7),
        ];
        if let Some((name, found, needed)) = needs.into_iter().find(|(_, found, needed)| found < needed) {
            let cure = "request it with WebGPU's default limits";
            return Err(Error::Unavailable(format!("the device's {name} is {found}, and {needed} is needed: {cure}")));
        }
        let (failure, unanswered) = Default::default();
        let (device, queue, grain) = (device.clone(), queue.clone(), crate::dispatch::SLICE_PRODUCTS);
        Ok(Self { device, queue, matrix_units: None, grain, failure, unanswered })
    }

    /// Cuts work into dispatches of at most this many products, where that is fewer than usual.
    #[must_use]
    pub fn with_grain(self, products: u64) -> Self {
        Self { grain: self.grain.min(products), ..self }
    }

    /// Lets fast precision use the matrix units, if the device's adapter has them and their features were requested.
    #[must_use]
    pub fn with_matrix_units(self, adapter: &wgpu::Adapter) -> Self {
        if Units::pay(adapter) { self.with_nth_matrix_units(adapter, 0) } else { self }
    }

    /// For tests: runs the matrix units as on a device whose subgroups vary in size.
    #[must_use]
    pub fn with_uncertain_subgroups(self) -> Self {
        Self { matrix_units: self.matrix_units.map(Units::uncertain), ..self }
    }

    /// As `with_matrix_units`, for tests: with any of [`Units::offered`], emulated ones too.
    #[must_use]
    pub fn with_nth_matrix_units(self, adapter: &wgpu::Adapter, index: usize) -> Self {
        let enabled = self.device.features().contains(matrix::FEATURES);
        Self { matrix_units: Units::offered(adapter).get(index).copied().filter(|_| enabled), ..self }
    }

    /// For a device that nobody else uses: keeps its errors and its loss for the next wait.
    pub(crate) fn watched(self) -> Self {
        let (device, on_error, on_loss) = (&self.device, self.failure.clone(), self.failure.clone());
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        device.set_device_lost_callback(move |reason, text| drop(on_loss.set(format!("{reason:?} {text}"))));
        self
    }

    /// The routes of a precision that it can compile, in the order in which to try them.
    pub fn routes(&self, precision: Precision) -> Vec<Route> {
        Route::offered(precision, self.device.features(), &self.device.adapter_info(), self.matrix_units.is_some())
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// Its queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The most bytes that one storage binding can hold.
    pub(crate) fn binding_limit(&self) -> u64 {
        let limits = self.device.limits();
        // Shaders count bytes in 32 bits.
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into())
    }

    pub(crate) fn admit_buffer(&self, what: &str, bytes: u64) -> Result<()> {
        within_limit(what, bytes, "max_buffer_size", self.device.limits().max_buffer_size)
    }

    pub(crate) fn admit_binding(&self, what: &str, bytes: u64) -> Result<()> {
        within_limit(what, bytes, "max_storage_buffer_binding_size", self.binding_limit())
    }

    pub(crate) fn buffer(&self, label: &str, bytes: u64, usage: BufferUsages) -> Result<Buffer> {
        let size = bytes.max(16).next_multiple_of(4);
        self.admit_buffer(label, size)?;
        let usage = usage | BufferUsages::COPY_DST;
        Ok(self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        }))
    }

    /// A storage buffer that is bound in parts.
    pub(crate) fn storage(&self, label: &str, bytes: u64) -> Result<Buffer> {
        self.buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    /// A storage buffer that is bound whole.
    pub(crate) fn whole_storage(&self, label: &str, bytes: u64) -> Result<Buffer> {
        self.admit_binding(label, bytes)?;
        self.storage(label, bytes)
    }

    pub(crate) fn constant(&self, label: &str, bytes: &[u8], usage: BufferUsages) -> Result<Buffer> {
        let buffer = self.buffer(label, bytes.len() as u64, usage)?;
        self.queue.write_buffer(&buffer, 0, bytes);
        Ok(buffer)
    }

    pub(crate) fn layout(&self, types: impl IntoIterator<Item = BindingType>) -> BindGroupLayout {
        let visibility = wgpu::ShaderStages::COMPUTE;
        let entry = |(ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = types.into_iter().zip(0..).map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    }

    pub(crate) fn bind<'a>(
        &self,
        layout: &BindGroupLayout,
        resources: impl IntoIterator<Item = BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(resource, binding)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = resources.into_iter().zip(0..).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    pub(crate) fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Submission {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        Some(self.queue.submit([encoder.finish()]))
    }
}

fn within_limit(what: &str, bytes: u64, limit_name: &str, limit: u64) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    Err(Error::TooLarge(format!("{what} would take {bytes} bytes, and the device's {limit_name} is {limit}")))
}

fn buffer_type(ty: wgpu::BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub(crate) fn moving_uniform() -> BindingType {
    BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset: true, min_binding_size: None }
}

pub(crate) fn uniform() -> BindingType {
    buffer_type(wgpu::BufferBindingType::Uniform)
}

pub(crate) fn storage(read_only: bool) -> BindingType {
    buffer_type(wgpu::BufferBindingType::Storage { read_only })
}
