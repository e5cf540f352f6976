//! From blocks to a vector and a confidence for every pixel, and the verdict on the frame as a whole.

use super::search::{BlockMotion, FINE, Grid, Pair, STEP};
use bytemuck::{Pod, Zeroable};

/// Blocks are counted by their mean miss, in whole codes over three channels, up to this.
pub const BINS: usize = 64;
/// A frame is a cut if this percentage of its blocks miss by at least so many codes after averaging.
const CUT_PERCENT: u32 = 45;
const CUT_CODES: usize = 8;
/// The most grain that is forgiven, in codes.
const MAX_GRAIN: i32 = 24;
/// Vectors this close belong to one moving thing.
const AGREEMENT: i32 = 2 * FINE;

fn distance(a: [i32; 2], b: [i32; 2]) -> i32 {
    (a[0] - b[0]).abs() + (a[1] - b[1]).abs()
}

crate::mirrored! {
    /// What holds for a whole frame.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
    pub struct Verdict as "Verdict" {
        /// 1 if it does not continue the frame before.
        pub cut: u32,
        /// How much of its typical miss is grain, in codes.
        pub grain: i32,
    }
}

/// A block's bins: its mean miss, and the same after averaging over 4x4 pixels.
///
/// Across a cut, some place of the old picture often fits a block fairly well, but a different way for each. So the
/// second counts once more for each of two blocks, the next that it does not overlap, that moves unlike it.
pub fn tally(flows: &Grid<Flow>, blocks: &Grid<BlockMotion>, x: i32, y: i32) -> [usize; 2] {
    let (mut sharp, mut smooth) = (0, 0);
    for quarter in 0..4 {
        let (signed, absolute) = misses(flows, x * STEP + quarter % 2 * 4, y * STEP + quarter / 2 * 4, 4);
        (sharp, smooth) = (sharp + absolute, smooth + signed);
    }
    let apart = |dx: i32, dy: i32| distance(blocks.at(x, y).vector, blocks.at(x + dx, y + dy).vector) > AGREEMENT;
    smooth *= 1 + i32::from(apart(2, 0)) + i32::from(apart(0, 2));
    [sharp, smooth].map(|sum| ((sum / (STEP * STEP * FINE)) as usize).min(BINS - 1))
}

/// Over a square of pixels: the sizes of the channels' summed misses, and the sum of all sizes.
#[inline]
fn misses(flows: &Grid<Flow>, left: i32, top: i32, side: i32) -> (i32, i32) {
    let (mut signed, mut absolute) = ([0; 3], 0);
    for (x, y) in (0..side * side).map(|index| (left + index % side, top + index / side)) {
        for (sum, miss) in signed.iter_mut().zip(flows.at(x, y).miss) {
            *sum += i32::from(miss);
            absolute += i32::from(miss).abs();
        }
    }
    (signed.iter().map(|sum| sum.abs()).sum(), absolute)
}

fn median(counts: &[u32; BINS]) -> i32 {
    let (total, mut below) = (counts.iter().sum::<u32>(), 0);
    let reaches_half = |count: &u32| {
        below += count;
        2 * below >= total
    };
    counts.iter().position(reaches_half).unwrap_or(0) as i32
}

/// Grain is the difference that averaging removes. A cut or a fade survives it.
pub fn judge([sharp, smooth]: &[[u32; BINS]; 2]) -> Verdict {
    let grain = (median(sharp) - median(smooth)).clamp(0, MAX_GRAIN);
    let lost = smooth[CUT_CODES + grain as usize..].iter().sum::<u32>();
    Verdict { cut: (100 * lost >= CUT_PERCENT * smooth.iter().sum::<u32>()).into(), grain }
}

/// Where a pixel was, and by how much each channel differs there, in 32nds of a code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flow {
    pub vector: [i32; 2],
    pub miss: [i16; 3],
}

#[inline]
fn miss(pair: &Pair, x: i32, y: i32, vector: [i32; 2]) -> [i32; 3] {
    let (now, before) = (pair.now.at(x, y), pair.before.between(x, y, vector));
    [0, 1, 2].map(|channel| before[channel] - i32::from(now[channel]) * FINE)
}

/// Between the four nearest blocks if they agree. At the edge of something that moves, the one that fits best here.
#[inline]
pub fn flow(pair: &Pair, blocks: &Grid<BlockMotion>, x: i32, y: i32) -> Flow {
    // In 16ths of a step, from the middle of the first block.
    let (across, down) = (2 * x + 1 - STEP, 2 * y + 1 - STEP);
    let (left, top, right, down) = (across >> 4, down >> 4, across & 15, down & 15);
    let near = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| blocks.at(left + dx, top + dy).vector);
    let agrees = |other: &[i32; 2]| distance(*other, near[0]) <= AGREEMENT;
    let vector = if near.iter().all(agrees) {
        let row = |first: usize, axis: usize| near[first][axis] * (16 - right) + near[first + 1][axis] * right;
        [0, 1].map(|axis| (row(0, axis) * (16 - down) + row(2, axis) * down + 128) >> 8)
    } else {
        let around = [(0, 0), (-1, -1), (1, -1), (-1, 1), (1, 1)];
        let misfit = |&vector: &[i32; 2]| -> i32 {
            around.iter().flat_map(|(dx, dy)| miss(pair, x + dx, y + dy, vector)).map(i32::abs).sum()
        };
        near.into_iter().min_by_key(misfit).unwrap_or_default()
    };
    Flow { vector, miss: miss(pair, x, y, vector).map(|part| part as i16) }
}

/// How far to trust history, from 0 to 255, by the misses of 3x3 pixels. Those of one sign count most: grain cancels.
#[inline]
pub fn confidence(flows: &Grid<Flow>, verdict: Verdict, x: i32, y: i32) -> u8 {
    let (signed, absolute) = misses(flows, x - 1, y - 1, 3);
    let error = signed + absolute / 2;
    let trusted = (5 + 2 * verdict.grain) * 9 * FINE;
    let withheld = 2 * trusted + 8 * 9 * FINE;
    if verdict.cut == 1 { 0 } else { (255 * (withheld - error) / (withheld - trusted)).clamp(0, 255) as u8 }
}
