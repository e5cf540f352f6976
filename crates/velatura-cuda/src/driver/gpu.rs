//! Finding and opening devices.

use crate::{Error, Result};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUevent_flags};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};
use std::sync::Arc;
use std::time::Duration;

/// CUDA 12.8, which came with driver 570.
const LEAST_DRIVER_VERSION: i32 = 12080;

/// What the driver says of a device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GpuInfo {
    /// Its CUDA ordinal.
    pub index: usize,
    /// Its product name.
    pub name: String,
    /// Its compute capability.
    pub capability: (u32, u32),
    /// Its multiprocessors.
    pub multiprocessors: u32,
    /// Shared memory of each multiprocessor.
    pub shared_bytes: u32,
    /// Device memory in all.
    pub memory_bytes: usize,
    /// What Vulkan also knows it by.
    pub uuid: [u8; 16],
}

/// An open device.
#[derive(Clone)]
pub struct Gpu {
    context: Arc<CudaContext>,
    info: GpuInfo,
}

impl Gpu {
    /// Loads the driver and describes each of its devices, without opening any.
    pub fn list() -> Result<Vec<GpuInfo>> {
        // SAFETY: this loads the system's CUDA driver, whose initialisers have no preconditions.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoDriver);
        }
        let version = driver_version()?;
        if version < LEAST_DRIVER_VERSION {
            return Err(Error::OldDriver(version));
        }
        match result::init() {
            Err(DriverError(sys::CUresult::CUDA_ERROR_NO_DEVICE)) => return Ok(Vec::new()),
            Err(DriverError(sys::CUresult::CUDA_ERROR_STUB_LIBRARY)) => return Err(Error::NoDriver),
            other => other?,
        }
        (0..result::device::get_count()?).map(describe).collect()
    }

    /// Describes the device with this ordinal, without opening it.
    pub(crate) fn find(index: usize) -> Result<GpuInfo> {
        let all = Self::list()?;
        all.get(index).cloned().ok_or(Error::NoDevice { index, count: all.len() })
    }

    /// Opens the primary context of the device with this ordinal.
    pub fn open(index: usize) -> Result<Self> {
        let info = Self::find(index)?;
        Ok(Self { context: CudaContext::new(index)?, info })
    }

    /// What the driver says of it.
    pub fn info(&self) -> &GpuInfo {
        &self.info
    }

    /// Its context.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// A new stream, which does not wait for the default one.
    pub fn stream(&self) -> Result<Arc<CudaStream>> {
        // cudarc waits for the context before it makes a second stream.
        let _alone = super::hold_off_recording();
        Ok(self.context.new_stream()?)
    }

    /// Whether `address` lies in memory that was allocated on this device, or mapped to it.
    pub fn holds(&self, address: u64) -> bool {
        let (mut ordinal, attribute) = (-1_i32, sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
        // SAFETY: the driver looks the address up, and writes one integer if it knows it.
        let ask = |()| unsafe { sys::cuPointerGetAttribute((&raw mut ordinal).cast(), attribute, address) }.result();
        self.context.bind_to_thread().and_then(ask).is_ok() && ordinal == self.info.index as i32
    }

    /// Device memory that is free now.
    pub fn free_bytes(&self) -> Result<usize> {
        Ok(self.context.mem_get_info()?.0)
    }

    /// Whether a cooperative launch may also start early. Drivers before 580 have not been seen to take both.
    pub(crate) fn starts_cooperative_launches_early(&self) -> bool {
        driver_version().is_ok_and(|version| version >= 13_000)
    }

    /// The GPU time of what `enqueue` puts on `stream`. Waits for it.
    pub fn time(&self, stream: &CudaStream, enqueue: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let event = || self.context.new_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        let (start, end) = (event()?, event()?);
        start.record(stream)?;
        enqueue()?;
        end.record(stream)?;
        end.synchronize()?;
        Ok(Duration::from_secs_f32(start.elapsed_ms(&end)?.max(0.0) / 1000.0))
    }
}

/// Only to be called where the driver is present.
fn driver_version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: the driver writes one integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    Ok(version)
}

fn describe(ordinal: i32) -> Result<GpuInfo> {
    let device = result::device::get(ordinal)?;
    // SAFETY: `device` came from the driver just now.
    let read = |attribute| unsafe { result::device::get_attribute(device, attribute) }.map(|value| value as u32);
    Ok(GpuInfo {
        index: ordinal as usize,
        name: result::device::get_name(device)?,
        capability: (
            read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        multiprocessors: read(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        shared_bytes: read(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
        // SAFETY: as above.
        memory_bytes: unsafe { result::device::total_mem(device) }?,
        uuid: bytemuck::cast(result::device::get_uuid(device)?.bytes),
    })
}
