//! What one frame in flight owns: its images on both sides of the bus, and the graph that reads them.

use super::args::{Layout, row_bytes};
use super::bands::{Bands, MOST_BANDS};
use super::pinned::Mirror;
use super::resident::Resident;
use super::stages::Stages;
use crate::driver::{CudaStream, Graph};
use crate::{Gpu, Result};
use cudarc::driver::CudaEvent;
use std::ops::Range;
use velatura_frame::{FrameJob, Image, ImageSlot, Outputs, Sizes};
use velatura_net::Size;

const MASK: usize = ImageSlot::Mask as usize;

/// One use of a slot is `fit`, `upload`, the frame's kernels, `download` and `collect`, each ordered after the last.
pub struct Slot {
    /// Of the output.
    size: Size,
    upscaled_address: u64,
    up: Mirror,
    down: Mirror,
    mask: Resident,
    /// The whole frame. It holds the address of the header, so it lasts as long as `up`.
    pub graph: Option<Graph>,
    /// Whether an earlier frame keeps the GPU busy. Bands then hide little, and each would have to gather the threads.
    pub follows_another: bool,
    /// For each output and band.
    arrived: Vec<CudaEvent>,
    arriving: Vec<Band>,
}

/// Rows of an output on their way down.
struct Band {
    output: usize,
    first_row: usize,
    bytes: Range<usize>,
}

impl Slot {
    pub fn new(gpu: &Gpu, stages: &Stages) -> Result<Self> {
        let Sizes { source, size, .. } = *stages.shape;
        let event = || Ok(gpu.context().new_event(None)?);
        Ok(Self {
            size,
            upscaled_address: stages.upscaled_address(),
            up: Mirror::outbound(gpu, Layout::usual_bytes(source.area()))?,
            down: Mirror::inbound(gpu, Layout::usual_bytes(size.area()))?,
            mask: Resident::default(),
            graph: None,
            follows_another: false,
            arrived: (0..2 * MOST_BANDS).map(|_| event()).collect::<Result<_>>()?,
            arriving: Vec::with_capacity(2 * MOST_BANDS),
        })
    }

    pub fn header_address(&self) -> u64 {
        self.up.device.address()
    }

    pub fn device_bytes(&self) -> usize {
        self.up.device.bytes() + self.down.device.bytes()
    }

    /// How images of the output's height cross the bus, which take `row_bytes` a row between them.
    fn bands(&self, row_bytes: usize) -> Bands {
        let rows = self.size.height;
        if self.follows_another { Bands::whole(rows) } else { Bands::new(rows, rows * row_bytes) }
    }

    /// Makes room for the job. This allocates only for more or wider images than the slot has seen.
    pub fn fit(&mut self, gpu: &Gpu, job: &FrameJob) -> Result<()> {
        let layout = Layout::new(job);
        if layout.upload_bytes > self.up.device.bytes() {
            (self.graph, self.mask) = (None, Resident::default());
            self.up = Mirror::outbound(gpu, layout.upload_bytes)?;
        }
        if layout.download_bytes > self.down.device.bytes() {
            self.down = Mirror::inbound(gpu, layout.download_bytes)?;
        }
        Ok(())
    }

    /// Enqueues the header and the images, and tells `sent` of each band of rows that has all it needs.
    ///
    /// Without `pack`, it sends again what the last call packed.
    ///
    /// # Safety
    /// The slot's last upload must have ended.
    pub unsafe fn upload(
        &mut self,
        stream: &CudaStream,
        job: &FrameJob,
        pack: bool,
        mut sent: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let layout = Layout::new(job);
        let header = layout.header(job, self.header_address(), self.upscaled_address, self.down.device.address());
        // SAFETY: nothing is in flight yet.
        unsafe { self.up.host(0..size_of_val(&header)) }.copy_from_slice(bytemuck::bytes_of(&header));
        let (height, mut all) = (self.size.height, job.images.all());
        if pack {
            self.mask.note(all[MASK].as_ref(), layout.images[MASK]);
        }
        all[MASK].take_if(|_| self.mask.was_there);
        let images = || all.iter().zip(layout.images).filter_map(|(image, start)| Some((image.as_ref()?, start)));
        let is_banded = |image: &Image| image.height() as usize == height;
        let bands = self.bands(images().filter(|(image, _)| is_banded(image)).map(|(image, _)| row_bytes(image)).sum());
        let mut send = |image: &Image, start: usize, rows: Range<usize>| {
            let bytes = start + rows.start * row_bytes(image)..start + rows.end * row_bytes(image);
            if pack {
                // SAFETY: no two calls have bytes in common, so these are not in flight.
                image.pack_rows(rows.start, unsafe { self.up.host(bytes.clone()) });
            }
            // The header lies just before the colour, and goes with its first band.
            let from = if bytes.start == layout.images[0] { 0 } else { bytes.start };
            // SAFETY: as above, and the slot's next upload waits for this copy.
            unsafe { self.up.upload(stream, from..bytes.end) }
        };
        for (image, start) in images().filter(|(image, _)| !is_banded(image)) {
            send(image, start, 0..image.height() as usize)?;
        }
        for rows in bands.going_up() {
            images().filter(|(image, _)| is_banded(image)).try_for_each(|(image, at)| send(image, at, rows.clone()))?;
            sent(rows)?;
        }
        Ok(())
    }

    /// Enqueues the outputs' way to the host, asking `prepare` for each band first.
    ///
    /// # Safety
    /// The slot's last download must have ended.
    pub unsafe fn download(
        &mut self,
        stream: &CudaStream,
        job: &FrameJob,
        mut prepare: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (layout, row) = (Layout::new(job), self.size.width * job.format.bytes_per_pixel());
        self.arriving.clear();
        for rows in self.bands(row).going_down() {
            prepare(rows.clone())?;
            for output in 0..1 + usize::from(job.ungraded) {
                let start = output * layout.output_bytes;
                let bytes = start + rows.start * row..start + rows.end * row;
                // SAFETY: bands do not overlap, and `collect` waits for each before it reads it.
                unsafe { self.down.download(stream, bytes.clone()) }?;
                self.arrived[self.arriving.len()].record(stream)?;
                self.arriving.push(Band { output, first_row: rows.start, bytes });
            }
        }
        Ok(())
    }

    /// Waits for each band of the download, and copies it to its output.
    pub fn collect(&mut self, outputs: &mut Outputs) -> Result<()> {
        // The long wait is the caller's, and holds up no thread of the pool.
        self.arrived[0].synchronize()?;
        rayon::scope(|_| {
            for (band, arrived) in self.arriving.drain(..).zip(&self.arrived) {
                arrived.synchronize()?;
                // SAFETY: this band's copy has ended.
                outputs[band.output].unpack_rows(band.first_row, unsafe { self.down.host(band.bytes) });
            }
            Ok(())
        })
    }
}
