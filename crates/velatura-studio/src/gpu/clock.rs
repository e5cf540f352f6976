//! How long the GPU takes over a submission.

use super::Gpu;
use anyhow::Result;
use std::time::Duration;
use web_time::Instant;
use wgpu::{BufferUsages, CommandEncoder};

const BYTES: u64 = 16;

/// The GPU's own timestamps where it has them, and otherwise the host's clock.
pub struct Clock(Option<(wgpu::QuerySet, wgpu::Buffer)>);

impl Clock {
    pub fn new(gpu: &Gpu) -> Self {
        let queries = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        Self(gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| {
            let resolved = gpu.buffer(BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
            (gpu.device.create_query_set(&queries), resolved)
        }))
    }

    /// Submits what `record` records, and waits for it.
    pub async fn time(&self, gpu: &Gpu, record: impl FnOnce(&mut CommandEncoder)) -> Result<Duration> {
        let start = Instant::now();
        let Some((query_set, resolved)) = &self.0 else {
            gpu.submit(record);
            return gpu.idle().await.map(|()| start.elapsed());
        };
        let readable = gpu.readable(BYTES);
        gpu.submit(|encoder| {
            stamp(encoder, query_set, 0);
            record(encoder);
            stamp(encoder, query_set, 1);
            encoder.resolve_query_set(query_set, 0..2, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &readable, 0, BYTES);
        });
        let [before, after] = gpu.mapped(&readable, bytemuck::pod_read_unaligned::<[u64; 2]>).await?;
        let nanoseconds = after.saturating_sub(before) as f64 * f64::from(gpu.queue.get_timestamp_period());
        // Some drivers do not stamp an empty pass.
        let stamped = Some(Duration::from_nanos(nanoseconds as u64)).filter(|time| !time.is_zero());
        Ok(stamped.unwrap_or(Duration::MAX).min(start.elapsed()))
    }
}

fn stamp(encoder: &mut CommandEncoder, query_set: &wgpu::QuerySet, index: u32) {
    let (beginning_of_pass_write_index, end_of_pass_write_index) = (None, Some(index));
    let writes = wgpu::ComputePassTimestampWrites { query_set, beginning_of_pass_write_index, end_of_pass_write_index };
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes: Some(writes) });
}
