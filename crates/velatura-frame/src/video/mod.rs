//! What video adds around a frame: planes of Y′CbCr in and out, and motion found from the pictures.
//!
//! Each pass is a function of one sample or one block, and the CUDA kernels have one of the same name. The search is in
//! integers and the rest follows the rules of the other per-pixel formulas, so both give the same bits.

mod estimator;
mod flow;
mod pipeline;
mod planes;
mod search;
mod yuv;

pub use estimator::{Estimator, Level, levels};
pub use flow::{BINS, Verdict};
pub use pipeline::{ClipSpec, HostVideo, MotionFinder, Tracking, VideoPipeline};
pub use planes::Planes;
pub use search::{BlockMotion, Guide};
pub use yuv::{Curve, Yuv};

use rayon::prelude::*;

/// Fills rows of `width` items from their positions.
fn sweep<T: Send>(items: &mut [T], width: usize, item: impl Fn(i32, i32) -> T + Sync) {
    items.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
        row.iter_mut().zip(0..).for_each(|(to, x)| *to = item(x, y as i32));
    });
}
