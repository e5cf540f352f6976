//! Stands in for wgpu.rs in a build without the feature `wgpu`.

use super::{Device, Target, hardware};
use crate::{Backend, Model};
use std::sync::Arc;
use velatura_net::{EngineError, Precision};

const PROBLEM: &str =
    "this build leaves it out; for AMD, Intel, Apple and older NVIDIA GPUs, build with `--features wgpu`";

pub(super) enum Loaded {}

/// An entry that says why there is none, for whoever asks for wgpu by name or may have a GPU for it.
pub(super) fn devices(wanted: Backend) -> Vec<Device> {
    let is_missed = wanted == Backend::Wgpu || hardware::may_have_gpu();
    if is_missed { vec![Device::missing(Backend::Wgpu, "wgpu", PROBLEM)] } else { Vec::new() }
}

pub(super) fn tried(device: Device) -> Device {
    device
}

pub(super) fn precision_of_route(_: &str) -> Result<crate::Precision, crate::Error> {
    Err(crate::Error::Unavailable(format!("wgpu cannot be used: {PROBLEM}")))
}

pub(super) fn load(_: &Model, _: usize, _: Precision, _: Option<&str>) -> Result<Loaded, EngineError> {
    Err(PROBLEM.into())
}

pub(super) fn is_lost(loaded: &Loaded) -> bool {
    match *loaded {}
}

pub(super) fn too_large(_: &EngineError) -> Option<String> {
    None
}

pub(super) fn target(loaded: Arc<Loaded>) -> Box<dyn Target> {
    match *loaded {}
}
