//! A fast, bit-exact runtime for a neural rendering network.
//!
//! ```no_run
//! use velatura::{Controls, Format, Frame, Image, ImageMut, Model, Renderer};
//!
//! let (width, height) = (1920, 1080);
//! let source = vec![128_u8; 1920 * 1080 * 4];
//! let mut result = source.clone();
//! let mut renderer = Renderer::new(&Model::default_model()?, width, height)?;
//! let mut controls = Controls::default();
//! controls.intensity = 0.8;
//! let frame = Frame::new(Image::new(&source, width, height, Format::Rgba8)?);
//! renderer.render(&frame, &controls, &mut ImageMut::new(&mut result, width, height, Format::Rgba8)?)?;
//! # Ok::<(), velatura::Error>(())
//! ```
//!
//! In a browser there is no `Renderer`: use the module `pass`, which needs the feature `wgpu`.

#[cfg(not(target_family = "wasm"))]
mod builder;
mod choice;
#[cfg(not(target_family = "wasm"))]
pub mod cuda;
mod error;
#[cfg(not(target_family = "wasm"))]
mod host_memory;
#[cfg(not(target_family = "wasm"))]
mod limits;
mod model;
#[cfg(not(target_family = "wasm"))]
mod motion;
#[cfg(feature = "wgpu")]
pub mod pass;
#[cfg(not(target_family = "wasm"))]
pub mod planar;
#[cfg(not(target_family = "wasm"))]
mod raw;
#[cfg(not(target_family = "wasm"))]
mod renderer;
#[cfg(not(target_family = "wasm"))]
mod target;
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub mod tools;
#[cfg(not(target_family = "wasm"))]
mod unread;
#[cfg(not(target_family = "wasm"))]
mod video;

#[cfg(not(target_family = "wasm"))]
pub use builder::Builder;
pub use choice::{Backend, Precision, Selection};
pub use error::Error;
#[doc(hidden)]
pub use model::ModelSource;
pub use model::{Model, ModelError, Variant};
#[cfg(not(target_family = "wasm"))]
pub use motion::MotionEstimator;
#[cfg(not(target_family = "wasm"))]
pub use renderer::Renderer;
#[cfg(not(target_family = "wasm"))]
pub use target::{Device, devices};
pub use velatura_frame::{
    Alpha, Controls, Encoding, Format, Frame, Grade, Idle, Image, ImageMut, InputError, MaskBlend, Motion, Noise,
    OffScreen, Sample, Style, Transfer,
};

/// The table of controls, from which a front makes its flags, sliders or settings file.
///
/// ```
/// use velatura::Controls;
/// use velatura::control::{Control, Value};
///
/// let mut controls = Controls::default();
/// controls.set("intensity", &Value::Number(0.8))?;
/// for control in Control::all() {
///     println!("{} = {}: {}", control.name, control.get(&controls), control.help);
/// }
/// # Ok::<(), velatura::InputError>(())
/// ```
pub mod control {
    pub use velatura_frame::{Control, Group, Kind, Value};
}
