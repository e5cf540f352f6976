//! The GPUs that wgpu can reach, and opening one.

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::matrix::{self, Units};
use crate::route::Route;
use velatura_net::Precision;
use wgpu::DeviceType;

/// A GPU that has not been opened.
#[derive(Clone, Debug)]
pub struct Adapter(wgpu::Adapter);

impl From<wgpu::Adapter> for Adapter {
    fn from(adapter: wgpu::Adapter) -> Self {
        Self(adapter)
    }
}

impl Adapter {
    /// Every adapter, best first: discrete, integrated, virtual, software. `WGPU_BACKEND` narrows the search.
    #[cfg(not(target_family = "wasm"))]
    pub fn list() -> Vec<Self> {
        pollster::block_on(Self::list_async())
    }

    /// As `list`. A browser offers one adapter at most.
    pub async fn list_async() -> Vec<Self> {
        if cfg!(target_family = "wasm") && !wgpu::util::is_browser_webgpu_supported().await {
            return Vec::new();
        }
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let mut all = instance.enumerate_adapters(wgpu::Backends::PRIMARY).await;
        all.sort_by_key(|adapter| match adapter.get_info().device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu | DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        });
        all.into_iter().map(Self).collect()
    }

    /// What it calls itself, and the interface that it is reached through.
    pub fn name(&self) -> String {
        let info = self.0.get_info();
        format!("{} on {:?}", info.name, info.backend)
    }

    /// Its driver, in words.
    pub fn driver(&self) -> String {
        let info = self.0.get_info();
        format!("{} {}", info.driver, info.driver_info).trim().to_owned()
    }

    /// Whether the CPU stands in for a GPU.
    pub fn is_software(&self) -> bool {
        self.0.get_info().device_type == DeviceType::Cpu
    }

    /// Whether fast precision can run on its matrix units.
    pub fn has_matrix_units(&self) -> bool {
        Units::pay(&self.0)
    }

    /// The routes of a precision that it can compile once it is opened, in the order in which to try them.
    pub fn routes(&self, precision: Precision) -> Vec<Route> {
        Route::offered(precision, self.0.features(), &self.0.get_info(), self.has_matrix_units())
    }

    /// The adapter itself.
    pub fn inner(&self) -> &wgpu::Adapter {
        &self.0
    }

    /// Opens it with all that [`extend_descriptor`] asks for, and with timestamps.
    #[cfg(not(target_family = "wasm"))]
    pub fn open(&self) -> Result<Gpu> {
        pollster::block_on(self.open_async())
    }

    /// As `open`.
    pub async fn open_async(&self) -> Result<Gpu> {
        let required_limits = wgpu::Limits::default().or_worse_values_from(&self.0.limits());
        let required_features = self.0.features() & wgpu::Features::TIMESTAMP_QUERY;
        let request = wgpu::DeviceDescriptor { required_limits, required_features, ..Default::default() };
        self.request(extend_descriptor(&self.0, request)).await
    }

    /// Opens it with these limits, and no optional feature.
    #[cfg(not(target_family = "wasm"))]
    pub fn open_with(&self, required_limits: wgpu::Limits) -> Result<Gpu> {
        self.open_as(wgpu::DeviceDescriptor { required_limits, ..Default::default() })
    }

    /// Opens it as asked.
    #[cfg(not(target_family = "wasm"))]
    pub fn open_as(&self, descriptor: wgpu::DeviceDescriptor) -> Result<Gpu> {
        pollster::block_on(self.request(descriptor))
    }

    async fn request(&self, descriptor: wgpu::DeviceDescriptor<'_>) -> Result<Gpu> {
        let descriptor = wgpu::DeviceDescriptor { memory_hints: wgpu::MemoryHints::MemoryUsage, ..descriptor };
        let (device, queue) = self.0.request_device(&descriptor).await.map_err(not_opened)?;
        Ok(Gpu::new(&device, &queue)?.with_matrix_units(&self.0).watched())
    }
}

/// Adds to a request for a device what helps and the adapter has: its largest buffers, halves, subgroups and
/// matrix units.
///
/// wgpu counts cooperative matrices as experimental, so asking for them also allows experimental features.
pub fn extend_descriptor<'a>(
    adapter: &wgpu::Adapter,
    mut request: wgpu::DeviceDescriptor<'a>,
) -> wgpu::DeviceDescriptor<'a> {
    let (wanted, most) = (&mut request.required_limits, adapter.limits());
    wanted.max_buffer_size = most.max_buffer_size;
    wanted.max_storage_buffer_binding_size = most.max_storage_buffer_binding_size;
    request.required_features |= adapter.features() & (wgpu::Features::SHADER_F16 | wgpu::Features::SUBGROUP);
    if !Units::offered(adapter).is_empty() {
        request.required_features |= matrix::FEATURES;
        // SAFETY: this accepts that wgpu's validation of cooperative matrices may be incomplete. The kernels use a
        // shape that the adapter reports, and stay inside their workgroup arrays.
        request.experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
    }
    request
}

/// Opens a device with what `request` and [`extend_descriptor`] ask for, and on Vulkan with the extensions that let
/// CUDA share its memory, where the adapter has them.
#[cfg(not(target_family = "wasm"))]
pub fn request_device(adapter: &wgpu::Adapter, request: wgpu::DeviceDescriptor) -> Result<(wgpu::Device, wgpu::Queue)> {
    let request = extend_descriptor(adapter, request);
    #[cfg(any(target_os = "linux", windows))]
    if let Some(opened) = crate::frame::bridge::open(adapter, &request) {
        return Ok(opened);
    }
    pollster::block_on(adapter.request_device(&request)).map_err(not_opened)
}

fn not_opened(error: wgpu::RequestDeviceError) -> Error {
    Error::Unavailable(format!("the device could not be opened: {error}"))
}
