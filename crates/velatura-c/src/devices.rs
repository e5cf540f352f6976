//! The devices of this machine.

use crate::boundary::{c_text, create, free, get, put, refusal};
use crate::constants::VelaturaStatus;
use crate::renderer::backend_number;
use std::ffi::{CString, c_char};
use velatura::{Device, Precision};

/// The devices of this machine, best first. A back end that has none has one entry that says why.
pub struct VelaturaDevices(Vec<Entry>);

struct Entry {
    device: Device,
    name: CString,
    details: CString,
    problem: Option<CString>,
}

/// One device. Its texts last as long as its list. This struct will not grow.
#[repr(C)]
pub struct VelaturaDevice {
    /// With `index`, what to put in VelaturaSettings as `backend` and `device`.
    pub backend: u32,
    pub index: i32,
    /// Whether it offers each precision.
    pub exact: u32,
    pub fast: u32,
    /// What it calls itself.
    pub name: *const c_char,
    /// Capability, memory or instruction set, in words.
    pub details: *const c_char,
    /// Why VELATURA_BACKEND_AUTO cannot use it, and what to do; or null if it can.
    pub problem: *const c_char,
}

/// Lists the devices. It loads their drivers and runs their self-tests, which may take a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_devices_new(devices: *mut *mut VelaturaDevices) -> VelaturaStatus {
    let entry = |device: Device| Entry {
        name: c_text(&device.name),
        details: c_text(&device.details),
        problem: device.problem.as_deref().map(c_text),
        device,
    };
    // SAFETY: the header's rule for pointers.
    unsafe { create(devices, || Ok(VelaturaDevices(velatura::devices().into_iter().map(entry).collect()))) }
}

/// The length of the list, or 0 for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_devices_count(devices: *const VelaturaDevices) -> usize {
    // SAFETY: the header's rule for pointers.
    unsafe { devices.as_ref() }.map_or(0, |devices| devices.0.len())
}

/// Stores the device at `place` in the list, counting from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_devices_get(
    devices: *const VelaturaDevices,
    place: usize,
    device: *mut VelaturaDevice,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        put(device, || {
            let all = &get(devices, "the devices")?.0;
            let past_end = || refusal(format!("the list has no place {place}: its length is {}", all.len()));
            let Entry { device, name, details, problem } = all.get(place).ok_or_else(past_end)?;
            Ok(VelaturaDevice {
                backend: backend_number(device.backend),
                index: device.index as i32,
                exact: device.precisions.contains(&Precision::Exact).into(),
                fast: device.precisions.contains(&Precision::Fast).into(),
                name: name.as_ptr(),
                details: details.as_ptr(),
                problem: problem.as_ref().map_or(std::ptr::null(), |problem| problem.as_ptr()),
            })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_devices_free(devices: *mut VelaturaDevices) {
    // SAFETY: the header's rule for handles.
    unsafe { free(devices) };
}
