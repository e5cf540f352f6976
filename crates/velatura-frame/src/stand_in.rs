//! A cheap engine for tests in which the network is not the point.

use rayon::prelude::*;
use velatura_net::{Bands, Engine, EngineError, HEAD_LANES, LANES, Probe, f16};

const ROWS_PER_THREAD: usize = 8;

/// Makes each pixel's head from that pixel's lanes alone. Every lane counts.
#[derive(Clone, Copy, Debug)]
pub struct StandIn;

impl Engine for StandIn {
    fn run(&mut self, lanes: &[f16], head: &mut [f16]) -> Result<(), EngineError> {
        let pixels = head.as_chunks_mut::<HEAD_LANES>().0.par_iter_mut().zip(lanes.as_chunks::<LANES>().0);
        pixels.for_each(|(head, lanes)| {
            let l = lanes.map(f16::to_f32);
            let shift = 4.0 * l[10] + 0.05 * l[11] + 0.02 * l[13] + 0.03 * l[14];
            let edit = |c: usize| l[12] * (0.03 * l[c] + l[4 + (c + 1) % 3]) + 0.5 * (l[7 + c] - l[4 + c]) + shift;
            *head = [edit(0), edit(1), edit(2), l[3] + 8.0 * l[5]].map(f16::from_f32);
        });
        Ok(())
    }

    fn run_in_bands(&mut self, bands: &mut dyn Bands) -> Result<(), EngineError> {
        let size = bands.field().size();
        let most_rows = (ROWS_PER_THREAD * rayon::current_num_threads()).min(size.height);
        let mut lanes = vec![f16::ZERO; most_rows * size.width * LANES];
        let mut head = vec![f16::ZERO; most_rows * size.width * HEAD_LANES];
        for top in (0..size.height).step_by(most_rows) {
            let rows = top..size.height.min(top + most_rows);
            let pixels = rows.len() * size.width;
            let (lanes, head) = (&mut lanes[..pixels * LANES], &mut head[..pixels * HEAD_LANES]);
            bands.make_lanes(rows.clone(), lanes);
            self.run(lanes, head)?;
            bands.take_head(rows, head);
        }
        Ok(())
    }

    fn capture(&mut self, lanes: &[f16], head: &mut [f16], _: Probe<'_>) -> Result<(), EngineError> {
        self.run(lanes, head)
    }
}
