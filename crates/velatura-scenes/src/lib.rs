//! Moving pictures for Velatura's studio, drawn with wgpu on the desktop and in a browser. See docs/scenes.md.
//!
//! Nothing here waits for the device, starts a thread or reads a clock.

mod courtyard;
mod cubes;
mod editable;
mod error;
mod gltf;
mod gpu;
mod ink;
mod model;
mod scene;
mod stage;
mod validate;

pub use crate::gltf::Gltf;
pub use error::{Error, ShaderError};
pub use scene::{Drawn, Moment, Orbit, Scene, Shot};
pub use velatura_frame::Encoding;

use wgpu::{Device, Queue};

type Open = fn(&Device, &Queue) -> Result<Box<dyn Scene>, Error>;

/// A scene that needs no file.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    /// One word in lower case, for a command line.
    pub name: &'static str,
    /// A few words, for a menu.
    pub title: &'static str,
    open: Open,
}

/// The scenes that need no file.
pub const BUILT_IN: &[BuiltIn] = &[
    BuiltIn { name: "ink", title: "Ink drawing", open: ink::open },
    BuiltIn { name: "cubes", title: "Turning cubes", open: cubes::open },
    BuiltIn { name: "courtyard", title: "Path-traced courtyard", open: courtyard::open },
];

/// Opens one of [`BUILT_IN`] by its name. The device needs WebGPU's default limits, and no feature.
pub fn built_in(name: &str, device: &Device, queue: &Queue) -> Result<Box<dyn Scene>, Error> {
    let found = BUILT_IN.iter().find(|scene| scene.name.eq_ignore_ascii_case(name));
    (found.ok_or_else(|| Error::UnknownScene(name.to_owned()))?.open)(device, queue)
}

/// [`Gltf::from_bytes`], then [`Gltf::open`].
pub fn gltf_from_bytes(bytes: &[u8], device: &Device, queue: &Queue) -> Result<Box<dyn Scene>, Error> {
    Gltf::from_bytes(bytes)?.open(device, queue)
}

/// [`Gltf::from_path`], then [`Gltf::open`].
pub fn gltf_from_path(path: &std::path::Path, device: &Device, queue: &Queue) -> Result<Box<dyn Scene>, Error> {
    Gltf::from_path(path)?.open(device, queue)
}
