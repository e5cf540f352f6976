//! The time that dispatches take.

use crate::dispatch::{Dispatch, next_slice, record, record_timed};
use crate::error::Result;
use crate::gpu::Gpu;
use std::time::{Duration, Instant};
use wgpu::{BindGroup, BufferUsages};

/// The time from submitting recorded dispatches to an idle device until their end, by the host's clock.
pub fn time(gpu: &Gpu, mut dispatches: &[Dispatch], images: Option<(&BindGroup, u32)>) -> Result<Duration> {
    let finish = |slice| {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        record(&mut encoder, slice, images);
        encoder.finish()
    };
    let slices: Vec<_> = std::iter::from_fn(|| next_slice(&mut dispatches)).map(finish).collect();
    gpu.wait(None)?;
    let start = Instant::now();
    let last = slices.into_iter().fold(None, |_, slice| Some(gpu.queue.submit([slice])));
    gpu.wait(last).map(|()| start.elapsed())
}

/// The time of each dispatch: by the device's clock, or where it has no timestamps as `time` takes it.
pub fn profile(gpu: &Gpu, mut dispatches: &[Dispatch], images: Option<(&BindGroup, u32)>) -> Result<Vec<Duration>> {
    if !gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
        return dispatches.chunks(1).map(|one| time(gpu, one, images)).collect();
    }
    let mut times = Vec::new();
    let slices = std::iter::from_fn(|| next_slice(&mut dispatches));
    for part in slices.flat_map(|slice| slice.chunks(wgpu::QUERY_SET_MAX_QUERIES as usize / 2)) {
        let (count, mut stamps) = (2 * part.len() as u32, vec![[0_u64; 2]; part.len()]);
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
        let query_set = &gpu.device.create_query_set(&descriptor);
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        let resolved = gpu.buffer("timestamps", size_of_val(&stamps[..]) as u64, usage)?;
        gpu.submit(|encoder| {
            for (one, first) in part.chunks(1).zip((0..).step_by(2)) {
                let (beginning_of_pass_write_index, end_of_pass_write_index) = (Some(first), Some(first + 1));
                let writes = wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index,
                    end_of_pass_write_index,
                };
                record_timed(encoder, one, images, Some(writes));
            }
            encoder.resolve_query_set(query_set, 0..count, &resolved, 0);
        });
        pollster::block_on(gpu.download(&resolved, bytemuck::cast_slice_mut(&mut stamps)))?;
        let nanoseconds = |[start, end]: [u64; 2]| end.saturating_sub(start) as f32 * gpu.queue.get_timestamp_period();
        times.extend(stamps.into_iter().map(|ends| Duration::from_nanos(nanoseconds(ends) as u64)));
    }
    Ok(times)
}
