//! Dispatches that are ready to record, the bands of rows that they cover, and the slices that they are submitted in.

use crate::error::Result;
use crate::gpu::Gpu;
use std::ops::Range;
use wgpu::{BindGroup, BindingResource, Buffer, ComputePipeline};

/// The most products in a dispatch or a slice: a third of a second on a GPU that does 50 billion a second.
pub const SLICE_PRODUCTS: u64 = 1 << 34;
/// No device asks for a coarser offset of a binding.
const ALIGNMENT: u64 = 256;

#[derive(Clone)]
pub struct Dispatch {
    pub name: String,
    pub pipeline: ComputePipeline,
    pub bindings: BindGroup,
    pub grid: [u32; 2],
    /// Its work, as products of a matrix on the scalar units.
    pub products: u64,
}

/// Records dispatches in one compute pass. `images` is the second bind group of the frame's shaders.
pub fn record(encoder: &mut wgpu::CommandEncoder, dispatches: &[Dispatch], images: Option<(&BindGroup, u32)>) {
    record_timed(encoder, dispatches, images, None);
}

/// As `record`, with timestamps at the ends of the pass.
pub fn record_timed(
    encoder: &mut wgpu::CommandEncoder,
    dispatches: &[Dispatch],
    images: Option<(&BindGroup, u32)>,
    timestamp_writes: Option<wgpu::ComputePassTimestampWrites>,
) {
    let mut pass =
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some("velatura"), timestamp_writes });
    if let Some((group, offset)) = images {
        pass.set_bind_group(1, group, &[offset]);
    }
    for Dispatch { pipeline, bindings, grid: [x, y], .. } in dispatches {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bindings, &[]);
        pass.dispatch_workgroups(*x, *y, 1);
    }
}

/// Takes dispatches of at most [`SLICE_PRODUCTS`] in all, or a single one.
pub fn next_slice<'a>(rest: &mut &'a [Dispatch]) -> Option<&'a [Dispatch]> {
    take(rest, SLICE_PRODUCTS)
}

/// Takes dispatches of at most `products` in all, or a single one.
pub fn take<'a>(rest: &mut &'a [Dispatch], products: u64) -> Option<&'a [Dispatch]> {
    let mut total = 0;
    let fitting = rest.iter().take_while(|dispatch| {
        total += dispatch.products;
        total <= products
    });
    rest.split_off(..fitting.count().max(1))
}

/// Submits dispatches slice by slice.
pub fn submit(gpu: &Gpu, mut dispatches: &[Dispatch], images: Option<(&BindGroup, u32)>) {
    while let Some(slice) = next_slice(&mut dispatches) {
        gpu.submit(|encoder| record(encoder, slice, images));
    }
}

/// How many times 8 rows a binding holds. It fails where that is none.
pub fn bindable_eights(gpu: &Gpu, row_bytes: u64) -> Result<u64> {
    gpu.admit_binding("eight rows", 8 * row_bytes + ALIGNMENT)?;
    Ok((gpu.binding_limit() - ALIGNMENT) / (8 * row_bytes))
}

/// Cuts `rows` into bands of about equal height, each a multiple of 8 rows that fits a binding and a slice.
pub fn bands(
    gpu: &Gpu,
    rows: u64,
    row_bytes: u64,
    row_products: u64,
) -> Result<impl Iterator<Item = Range<u64>> + use<>> {
    let (bindable, eights) = (bindable_eights(gpu, row_bytes)?, rows.div_ceil(8));
    let count = eights.div_ceil(bindable.min(gpu.grain / (8 * row_products)).max(1));
    let height = 8 * eights.div_ceil(count);
    Ok((0..rows).step_by(height as usize).map(move |top| top..rows.min(top + height)))
}

/// A binding that holds `bytes` of a buffer, and the word of the buffer that it starts at.
pub fn window(buffer: &Buffer, bytes: Range<u64>) -> (BindingResource<'_>, u32) {
    let offset = bytes.start.min(bytes.end.saturating_sub(4)) / ALIGNMENT * ALIGNMENT;
    let size = wgpu::BufferSize::new(bytes.end.max(4) - offset);
    (BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size }), (offset / 4) as u32)
}
