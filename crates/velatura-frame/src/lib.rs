//! Everything between a user's pixels and the network: lanes, history, composition, grade and encodings.
//!
//! Back ends build on this crate. Applications use `velatura`, whose interface is the stable one.
#![forbid(unsafe_code)]
#![allow(dead_code)]

mod controls;
mod format;
mod frame;
mod image;

pub use controls::{Controls, Grade, Idle, MaskBlend, Noise, OffScreen, Style, Transfer};
pub use format::{Format, Sample};
pub use frame::{Alpha, Encoding, Frame, Motion};
pub use image::{Image, ImageMut, InputError};
