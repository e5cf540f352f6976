//! Moving pictures for Velatura's studio, drawn with wgpu on the desktop and in a browser. See docs/scenes.md.
//!
//! Nothing here waits for the device, starts a thread or reads a clock.

mod editable;
mod error;
mod gpu;
mod ink;
mod scene;
mod validate;

pub use error::{Error, ShaderError};
pub use scene::{Drawn, Moment, Orbit, Scene, Shot};
pub use velatura_frame::Encoding;

use wgpu::{Device, Queue};

/// A scene that needs no file.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    /// One word in lower case, for a command line.
    pub name: &'static str,
    /// A few words, for a menu.
    pub title: &'static str,
    open: fn(&Device, &Queue) -> Result<Box<dyn Scene>, Error>,
}

/// The scenes that need no file.
pub const BUILT_IN: &[BuiltIn] = &[BuiltIn { name: "ink", title: "Ink drawing", open: ink::open }];

/// Opens one of [`BUILT_IN`] by its name. The device needs WebGPU's default limits, and no feature.
pub fn built_in(name: &str, device: &Device, queue: &Queue) -> Result<Box<dyn Scene>, Error> {
    let found = BUILT_IN.iter().find(|scene| scene.name.eq_ignore_ascii_case(name));
    (found.ok_or_else(|| Error::UnknownScene(name.to_owned()))?.open)(device, queue)
}

/// Opens the bytes of a `.glb` file, or of a `.gltf` file that holds all its data.
pub fn gltf_from_bytes(_bytes: &[u8], _device: &Device, _queue: &Queue) -> Result<Box<dyn Scene>, Error> {
    Err(Error::Gltf("this build does not read glTF".into()))
}

/// Opens a `.glb` or `.gltf` file, and the files that it names.
pub fn gltf_from_path(path: &std::path::Path, device: &Device, queue: &Queue) -> Result<Box<dyn Scene>, Error> {
    gltf_from_bytes(&std::fs::read(path).map_err(|error| Error::Gltf(error.to_string()))?, device, queue)
}
