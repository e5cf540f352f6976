//! Everything between a user's pixels and the network: lanes, history, composition, grade and encodings.
//!
//! A [`Sequence`] turns a [`Frame`] and its [`Controls`] into a [`FrameJob`], and a [`Pipeline`] runs the job's stages.
//! [`CpuPipeline`] is the twin that the GPU kernels are tested against.
//!
//! Back ends build on this crate. Applications use `velatura`, whose interface is the stable one.
#![deny(unsafe_code)]

mod controls;
mod cpu;
mod device;
mod format;
mod frame;
mod idle;
mod image;
mod job;
pub mod mirror;
mod named;
mod params;
mod pipeline;
mod pixel;
mod rows;
mod shape;
mod stand_in;
mod upscale;
pub mod video;

pub use controls::{Control, Controls, Grade, Group, Kind, MaskBlend, Noise, OffScreen, Style, Transfer, Value};
pub use cpu::{CpuPipeline, first_lanes, grade_alone};
pub use device::DeviceRows;
pub use format::{FORMAT_CODES, Format, Sample};
pub use frame::{Alpha, Encoding, Frame, Motion};
pub use idle::{Idle, Unread, idle_controls};
pub use image::{Image, ImageMut, InputError};
pub use job::{BySlot, FrameJob, ImageSlot, Images, Sequence};
pub use named::Named;
pub use params::{Curves, Params};
pub use pipeline::{Memory, Outputs, Pipeline, Timings};
pub use pixel::noise::RADII;
pub use pixel::upscale::upscale;
pub use shape::{Shape, Sizes, Stage};
pub use stand_in::StandIn;
pub use upscale::Upscale;
