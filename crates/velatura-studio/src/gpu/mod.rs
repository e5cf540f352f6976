//! The device that scenes, the pass and the window share.

mod clock;
mod transfer;

pub(crate) use clock::Clock;
pub(crate) use transfer::size_of;

use crate::platform;
use anyhow::{Context, Result};
use eframe::egui_wgpu::{RenderState, SurfaceConfig, WgpuConfiguration, WgpuSetupCreateNew};
use futures_channel::oneshot;
use std::sync::Arc;
use wgpu::DeviceType;

/// An open device.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// What it was opened from.
    pub adapter: wgpu::Adapter,
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
}

impl From<&RenderState> for Gpu {
    fn from(state: &RenderState) -> Self {
        Self { adapter: state.adapter.clone(), device: state.device.clone(), queue: state.queue.clone() }
    }
}

/// How eframe should open the GPU.
pub fn wgpu_configuration() -> WgpuConfiguration {
    let mut setup = WgpuSetupCreateNew::without_display_handle();
    setup.instance_descriptor.flags = wgpu::InstanceFlags::empty().with_env();
    setup.device_descriptor = Arc::new(request);
    WgpuConfiguration { wgpu_setup: setup.into(), surface: SurfaceConfig::LOW_LATENCY, ..Default::default() }
}

/// All that helps and the adapter has.
fn request(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    let most = adapter.limits();
    let request = wgpu::DeviceDescriptor {
        label: Some("velatura studio"),
        required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
        required_limits: wgpu::Limits::default().or_worse_values_from(&most).using_resolution(most),
        ..Default::default()
    };
    velatura::pass::extend_descriptor(adapter, request)
}

impl Gpu {
    /// The size of scenes, unless the user gives one.
    pub(crate) const USUAL_SIZE: [u32; 2] = [960, 720];

    /// Opens an adapter as a window would.
    pub async fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        let (device, queue) = adapter.request_device(&request(adapter)).await.context("the GPU cannot be opened")?;
        Ok(Self { adapter: adapter.clone(), device, queue })
    }

    pub(crate) fn name(&self) -> String {
        let info = self.adapter.get_info();
        // What follows in brackets is a driver's version.
        let name = info.name.split(" (").next().unwrap_or_default();
        // Browsers keep the name to themselves.
        if name.is_empty() { "this browser's GPU" } else { name }.to_owned()
    }

    pub(crate) fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == DeviceType::Cpu
    }

    /// The most products that one dispatch may hold the window up for.
    pub(crate) fn grain(&self) -> u64 {
        match self.adapter.get_info().device_type {
            DeviceType::DiscreteGpu => 1 << 34,
            DeviceType::Cpu => 1 << 26,
            _ => 1 << 31,
        }
    }

    /// The size of scenes in a window, unless the user gives one.
    pub(crate) fn live_size(&self) -> [u32; 2] {
        if self.is_software() { [480, 360] } else { Self::USUAL_SIZE }
    }

    pub(crate) fn submit<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let result = record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        result
    }

    fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    fn readable(&self, size: u64) -> wgpu::Buffer {
        self.buffer(size, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)
    }

    /// Shows `look` a buffer, once all that was submitted for it has ended.
    async fn mapped<T>(&self, buffer: &wgpu::Buffer, look: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        platform::from_device(&self.device, receiver).await.and_then(Result::ok).context(LOST)?;
        let result = look(&buffer.get_mapped_range(..).context(LOST)?);
        buffer.destroy();
        Ok(result)
    }

    /// Ends when all that was submitted has.
    async fn idle(&self) -> Result<()> {
        let (sender, receiver) = oneshot::channel();
        self.queue.on_submitted_work_done(move || _ = sender.send(()));
        platform::from_device(&self.device, receiver).await.context(LOST)
    }
}

const LOST: &str = "the GPU was lost or is out of memory: start the studio again, with a smaller size";
