//! What `parity`, `bench`, `doctor` and tests need. This is not part of the stable interface.
#![allow(unused)]

use crate::{Backend, Builder, Controls, Error, Frame, ImageMut, Model, Precision, Renderer, Selection};
use std::time::Duration;
use velatura_net::{Engine, Field, f16};

/// A device, and whether it can be used.
#[derive(Clone, Debug)]
pub struct Device {
    /// Its back end.
    pub backend: Backend,
    /// Its number within the back end.
    pub index: usize,
    /// What it calls itself.
    pub name: String,
    /// Capability, memory or instruction set, in words.
    pub details: String,
    /// The precisions that it offers, the one that `auto` picks first.
    pub precisions: Vec<Precision>,
    /// Why it cannot be used, and what to do.
    pub problem: Option<String>,
}

/// Every device, best first. A back end with none has one entry that says why.
pub fn devices() -> Vec<Device> {
    Vec::new()
}

/// The network alone, for one field.
pub fn engine(
    model: &Model,
    backend: Backend,
    precision: Precision,
    field: Field,
) -> Result<(Box<dyn Engine>, Selection), Error> {
    unimplemented!()
}

/// The field and the lanes of a first frame.
pub fn lanes(frame: &Frame, controls: &Controls) -> Result<(Field, Vec<f16>), Error> {
    unimplemented!()
}

/// Makes the builder's renderer use a cheap stand-in for the network, on the CPU. Its edit depends on every lane.
pub fn with_stand_in(builder: Builder) -> Builder {
    builder
}

/// How long one frame took.
#[derive(Clone, Copy, Debug)]
pub struct Timings {
    /// The network alone, by the device's clock.
    pub network: Duration,
    /// Image up, all kernels and image down, by the device's clock. On the CPU, the whole frame.
    pub with_transfers: Duration,
    /// From ordinary host memory to ordinary host memory, by the host's clock.
    pub wall: Duration,
}

/// Renders a frame as `Renderer::render` does, and times it.
pub fn time(
    renderer: &mut Renderer,
    frame: &Frame,
    controls: &Controls,
    output: &mut ImageMut,
) -> Result<Timings, Error> {
    unimplemented!()
}

/// Renders a frame one launch at a time, and gives each one's name and time, in order.
pub fn profile(
    renderer: &mut Renderer,
    frame: &Frame,
    controls: &Controls,
    output: &mut ImageMut,
) -> Result<Vec<(String, Duration)>, Error> {
    unimplemented!()
}

/// What a renderer holds on its device, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// The network's activations.
    pub activations: u64,
    /// Activations, weights, history and images.
    pub total: u64,
}

/// What the renderer holds now.
pub fn memory(renderer: &Renderer) -> Memory {
    unimplemented!()
}
