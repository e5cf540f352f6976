//! What one frame in flight owns: its images on both sides of the bus, and the graph that reads them.

use super::block::{Layout, row_bytes};
use super::pinned::Mirror;
use crate::driver::{CudaStream, Graph};
use crate::{Gpu, Result};
use cudarc::driver::CudaEvent;
use std::ops::Range;
use velatura_frame::{Job, Outputs};
use velatura_net::Size;

/// An image crosses in bands, so that the host copies one while the bus carries another.
const MOST_BANDS: usize = 4;
/// A smaller band costs more in calls than it hides.
const LEAST_BAND_BYTES: usize = 2 << 20;

/// The rows of each band.
fn bands(rows: usize, row_bytes: usize) -> impl Iterator<Item = Range<usize>> {
    let count = (rows * row_bytes / LEAST_BAND_BYTES).clamp(1, MOST_BANDS);
    (0..count).map(move |band| rows * band / count..rows * (band + 1) / count).filter(|rows| !rows.is_empty())
}

/// One use of a slot is `fit`, `upload`, the frame's kernels, `download` and `collect`, each ordered after the last.
pub struct Slot {
    size: Size,
    up: Mirror,
    down: Mirror,
    /// It holds the address of the block, so it lasts as long as `up`.
    pub graph: Option<Graph>,
    pub uploaded: CudaEvent,
    pub computed: CudaEvent,
    /// For each output and band.
    arrived: Vec<CudaEvent>,
    /// The rows and the first byte of each band on its way down, with its output.
    arriving: Vec<(usize, Range<usize>, usize)>,
    output_row_bytes: usize,
}

impl Slot {
    pub fn new(gpu: &Gpu, size: Size) -> Result<Self> {
        let (bytes, event) = (Layout::usual_bytes(size.area()), || Ok(gpu.context().new_event(None)?));
        Ok(Self {
            size,
            up: Mirror::new(gpu, bytes)?,
            down: Mirror::new(gpu, bytes)?,
            graph: None,
            uploaded: event()?,
            computed: event()?,
            arrived: (0..2 * MOST_BANDS).map(|_| event()).collect::<Result<_>>()?,
            arriving: Vec::with_capacity(2 * MOST_BANDS),
            output_row_bytes: 0,
        })
    }

    pub fn block_address(&self) -> u64 {
        self.up.device.address()
    }

    pub fn device_bytes(&self) -> usize {
        self.up.device.bytes() + self.down.device.bytes()
    }

    /// Makes room for the job. This allocates only for more or wider images than the slot has seen.
    pub fn fit(&mut self, gpu: &Gpu, job: &Job) -> Result<Layout> {
        let layout = Layout::new(job, self.size.area());
        if layout.upload_bytes > self.up.device.bytes() {
            (self.up, self.graph) = (Mirror::new(gpu, layout.upload_bytes)?, None);
        }
        if layout.download_bytes > self.down.device.bytes() {
            self.down = Mirror::new(gpu, layout.download_bytes)?;
        }
        Ok(layout)
    }

    /// Enqueues the block and the images. Without `pack`, it sends again what the last call packed.
    ///
    /// # Safety
    /// The slot's last upload must have ended.
    pub unsafe fn upload(&mut self, stream: &CudaStream, job: &Job, layout: &Layout, pack: bool) -> Result<()> {
        let block = layout.block(job, self.block_address(), self.down.device.address());
        // SAFETY: nothing is in flight yet.
        unsafe { self.up.host(0..size_of_val(&block)) }.copy_from_slice(bytemuck::bytes_of(&block));
        let mut sent = 0;
        for (image, start) in job.images.all().into_iter().zip(layout.images) {
            let Some(image) = image else { continue };
            let row = row_bytes(&image);
            for rows in bands(image.height() as usize, row) {
                let end = start + rows.end * row;
                if pack {
                    // SAFETY: only bytes before `sent` are in flight.
                    image.pack_rows(rows.start, unsafe { self.up.host(start + rows.start * row..end) });
                }
                // SAFETY: later bands lie after this one, and the next call waits for this copy.
                unsafe { self.up.upload(stream, sent..end) }?;
                sent = end;
            }
        }
        Ok(())
    }

    /// Enqueues the outputs' way to the host.
    ///
    /// # Safety
    /// The slot's last download must have ended.
    pub unsafe fn download(&mut self, stream: &CudaStream, job: &Job, layout: &Layout) -> Result<()> {
        let row = self.size.width * job.format.bytes_per_pixel();
        self.output_row_bytes = row;
        self.arriving.clear();
        for output in 0..1 + usize::from(job.ungraded) {
            for rows in bands(self.size.height, row) {
                let start = output * layout.output_bytes + rows.start * row;
                // SAFETY: bands do not overlap, and `collect` waits for each before it reads it.
                unsafe { self.down.download(stream, start..start + rows.len() * row) }?;
                self.arrived[self.arriving.len()].record(stream)?;
                self.arriving.push((output, rows, start));
            }
        }
        Ok(())
    }

    /// Waits for each band of the download, and copies it to its output.
    pub fn collect(&mut self, outputs: &mut Outputs) -> Result<()> {
        for ((output, rows, start), arrived) in self.arriving.drain(..).zip(&self.arrived) {
            arrived.synchronize()?;
            // SAFETY: this band's copy has ended.
            let packed = unsafe { self.down.host(start..start + rows.len() * self.output_row_bytes) };
            outputs[output].unpack_rows(rows.start, packed);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_cover_every_row_once() {
        for (rows, row_bytes, count) in [(1, 3, 1), (1080, 5760, 2), (2160, 11520, 4), (3, 4 << 20, 3)] {
            assert!(bands(rows, row_bytes).flatten().eq(0..rows));
            assert_eq!(bands(rows, row_bytes).count(), count);
        }
    }
}
