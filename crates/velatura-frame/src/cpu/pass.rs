//! One run of the network, with the stage before it and the one after done on each band as the engine comes to it.

use super::sweep_from;
use crate::pipeline::Outputs;
use crate::pixel::{Pass, Texel, compose, lanes};
use rayon::prelude::*;
use std::ops::Range;
use std::time::{Duration, Instant};
use velatura_net::{Bands, Field, HEAD_LANES, LANES, Size, f16};

/// A pass as an engine sees it.
pub struct BandedPass<'a, 'o> {
    pub pass: Pass<'a>,
    pub field: Field,
    pub working: Size,
    /// The image that it writes. It is empty if nothing would read it.
    pub kept: &'a mut [Texel],
    /// None, unless this pass composes them.
    pub outputs: &'a mut Outputs<'o>,
    /// What has been spent outside the network.
    pub lanes_time: Duration,
    pub head_time: Duration,
}

impl Bands for BandedPass<'_, '_> {
    fn field(&self) -> Field {
        self.field
    }

    fn make_lanes(&mut self, rows: Range<usize>, band: &mut [f16]) {
        let (start, pass) = (Instant::now(), &self.pass);
        let pixels = band.as_chunks_mut::<LANES>().0;
        sweep_from(rows.start, pixels, self.field.size().width, |x, y| lanes::lanes(pass, x, y));
        self.lanes_time += start.elapsed();
    }

    fn take_head(&mut self, rows: Range<usize>, band: &[f16]) {
        let (start, pass, job) = (Instant::now(), &self.pass, self.pass.job);
        let (top, width, stride) = (rows.start, self.working.width, self.field.size().width);
        // The rest of the field is padding.
        let count = rows.end.min(self.working.height).saturating_sub(top);
        if count == 0 {
            return;
        }
        let head = band.as_chunks::<HEAD_LANES>().0;
        let blend = |x: u32, y: u32| compose::blend(pass, head[(y as usize - top) * stride + x as usize], x, y);
        let kept = self.kept.get_mut(top * width..(top + count) * width).unwrap_or_default();
        if self.outputs.is_empty() {
            sweep_from(top, kept, width, |x, y| compose::keep(job, blend(x, y), x, y));
        }
        for (output, with_grade) in self.outputs.iter_mut().zip([true, false]) {
            let mut kept_rows: Vec<_> = kept.chunks_mut(width).collect();
            kept_rows.resize_with(count, Default::default);
            output.rows_within(top..top + count).zip(kept_rows).enumerate().for_each(|(index, (row, kept))| {
                let y = (top + index) as u32;
                for (to, x) in row.chunks_exact_mut(job.format.bytes_per_pixel()).zip(0..) {
                    let v = blend(x, y);
                    if let Some(kept) = kept.get_mut(x as usize) {
                        *kept = compose::keep(job, v, x, y);
                    }
                    compose::output(job, with_grade, |_| v, x, y, to);
                }
            });
        }
        self.head_time += start.elapsed();
    }
}
