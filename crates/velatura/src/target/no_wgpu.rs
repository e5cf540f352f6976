//! Stands in for wgpu.rs in a build without the feature `wgpu`.

use super::{Device, Target};
use crate::{Backend, Model};
use std::sync::Arc;
use velatura_net::{EngineError, Precision};

const PROBLEM: &str = "this build leaves it out; build with `--features wgpu`";

pub(super) enum Loaded {}

/// An entry that says why there is none, for whoever asks for wgpu by name.
pub(super) fn devices(wanted: Backend) -> Vec<Device> {
    if wanted == Backend::Wgpu { vec![Device::missing(Backend::Wgpu, "wgpu", PROBLEM)] } else { Vec::new() }
}

pub(super) fn load(_: &Model, _: usize, _: Precision) -> Result<Loaded, EngineError> {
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
