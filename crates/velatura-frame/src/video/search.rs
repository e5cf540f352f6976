//! BlockMotion matching, from the coarsest level of a pyramid to the finest, each to a fraction of a pixel.

use crate::pixel::math::limit;
use bytemuck::{Pod, Zeroable};

/// A pixel in which motion is sought: luma, two of chroma, and zero.
pub type Guide = [u8; 4];

/// Pixels from one block to the next. A block is matched over a window of twice this, around its middle.
pub const STEP: i32 = 8;
const WINDOW: i32 = 2 * STEP;
/// Vectors count this many to a pixel.
pub const FINE: i32 = 32;
/// How far the coarsest level looks.
const REACH: i32 = 4;
const DESCENTS: usize = 3;
const REFINEMENTS: usize = 3;
/// Costs, in sums of differences over a window: for each pixel away from the predicted vector, up to a limit, and for
/// each pixel of length. They settle flat and repeating areas.
const STRAYING_COST: i32 = 48;
const STRAYING_LIMIT: i32 = 6;
const LENGTH_COST: i32 = 4;
/// Holds back refinement along directions in which a window has little detail.
const DAMPING: f32 = 600.0;

/// The way to where a block was, and the sum of differences there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct BlockMotion {
    /// In 32nds of a pixel of its level.
    pub vector: [i32; 2],
    /// Over the 256 pixels of its window, in three channels.
    pub difference: i32,
}

/// The luma of a window, with a border of one pixel.
type Patch = [[i32; WINDOW as usize + 2]; WINDOW as usize + 2];

/// Items in rows. Reading outside gives the nearest.
#[derive(Clone, Copy)]
pub struct Grid<'a, T> {
    pub items: &'a [T],
    pub width: i32,
    pub height: i32,
}

impl<T: Copy> Grid<'_, T> {
    #[inline]
    pub fn at(&self, x: i32, y: i32) -> T {
        self.items[(y.clamp(0, self.height - 1) * self.width + x.clamp(0, self.width - 1)) as usize]
    }
}

impl Grid<'_, Guide> {
    #[inline]
    fn row(&self, y: i32) -> &[Guide] {
        &self.items[(y.clamp(0, self.height - 1) * self.width) as usize..][..self.width as usize]
    }

    /// A row of a window.
    #[inline]
    fn run(&self, x: i32, y: i32) -> [Guide; WINDOW as usize] {
        let inside = self.row(y).get(x as usize..).and_then(<[Guide]>::first_chunk);
        inside.copied().unwrap_or_else(|| std::array::from_fn(|offset| self.at(x + offset as i32, y)))
    }

    fn luma_around(&self, left: i32, top: i32) -> Patch {
        let columns = std::array::from_fn(|x| (left - 1 + x as i32).clamp(0, self.width - 1) as usize);
        std::array::from_fn(|y| {
            let row = self.row(top - 1 + y as i32);
            columns.map(|x: usize| row[x][0].into())
        })
    }

    /// Three channels at a pixel plus a vector, in 32nds of a code.
    #[inline]
    pub fn between(&self, x: i32, y: i32, [dx, dy]: [i32; 2]) -> [i32; 3] {
        let (x, y, right, down) = (x + (dx >> 5), y + (dy >> 5), dx & 31, dy & 31);
        let [a, b, c, d] = [self.at(x, y), self.at(x + 1, y), self.at(x, y + 1), self.at(x + 1, y + 1)];
        let across = |left: u8, next: u8| i32::from(left) * (FINE - right) + i32::from(next) * right;
        [0, 1, 2].map(|i| (across(a[i], b[i]) * (FINE - down) + across(c[i], d[i]) * down + FINE / 2) >> 5)
    }
}

/// One level of this frame and of the one before.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub now: Grid<'a, Guide>,
    pub before: Grid<'a, Guide>,
}

/// A pixel of the next level: weights of 1, 3, 3, 1 each way.
#[inline]
pub fn halve(finer: &Grid<Guide>, x: i32, y: i32) -> Guide {
    let mut sums = [32; 4];
    for (row, down) in (-1..).zip([1, 3, 3, 1]) {
        for (column, across) in (-1..).zip([1, 3, 3, 1]) {
            let pixel = finer.at(2 * x + column, 2 * y + row);
            sums.iter_mut().zip(pixel).for_each(|(sum, code)| *sum += u16::from(code) * down * across);
        }
    }
    sums.map(|sum| (sum >> 6) as u8)
}

/// Where a block's window starts along an axis. It stays inside the picture if it can.
#[inline]
fn window_start(block: i32, size: i32) -> i32 {
    (block * STEP - STEP / 2).min(size - WINDOW).max(0)
}

/// A window, and the best vector for it so far, in whole pixels.
struct Match<'a> {
    pair: &'a Pair<'a>,
    corner: [i32; 2],
    window: [[Guide; WINDOW as usize]; WINDOW as usize],
    predicted: [i32; 2],
    best: BlockMotion,
    cost: i32,
}

impl<'a> Match<'a> {
    fn new(pair: &'a Pair<'a>, x: i32, y: i32, predicted: [i32; 2]) -> Self {
        let corner = [window_start(x, pair.now.width), window_start(y, pair.now.height)];
        let window = std::array::from_fn(|row| pair.now.run(corner[0], corner[1] + row as i32));
        Self { pair, corner, window, predicted, best: BlockMotion::default(), cost: i32::MAX }
    }

    fn consider(&mut self, vector @ [dx, dy]: [i32; 2]) {
        let straying = ((dx - self.predicted[0]).abs() + (dy - self.predicted[1]).abs()).min(STRAYING_LIMIT);
        let penalty = STRAYING_COST * straying + LENGTH_COST * (dx.abs() + dy.abs());
        if penalty >= self.cost || (vector == self.best.vector && self.cost < i32::MAX) {
            return;
        }
        let row = |(now, y): (&[Guide; WINDOW as usize], i32)| {
            let before = self.pair.before.run(self.corner[0] + dx, self.corner[1] + y + dy);
            // Without checks for overflow, this is one instruction for 16 codes.
            let codes = now.as_flattened().iter().zip(before.as_flattened());
            codes.fold(0, |sum: i32, (&a, &b)| sum.wrapping_add(i32::from(a).wrapping_sub(b.into()).wrapping_abs()))
        };
        let difference = self.window.iter().zip(0..).map(row).sum::<i32>();
        // Noise makes some wrong vector fit a little better, so straying must also win by a proportion.
        let cost = difference + penalty + (difference >> 4) * straying;
        if cost < self.cost {
            (self.best, self.cost) = (BlockMotion { vector, difference }, cost);
        }
    }

    fn consider_square(&mut self, [x, y]: [i32; 2], reach: i32) {
        (-reach..=reach).for_each(|dy| (-reach..=reach).for_each(|dx| self.consider([x + dx, y + dy])));
    }
}

/// The vectors that a search starts from.
#[derive(Clone, Copy)]
pub struct Seeds<'a> {
    /// None on the coarsest level's first search.
    pub blocks: Option<Grid<'a, BlockMotion>>,
    /// Whether they are of the level above. If they are this level's own, good vectors spread.
    pub coarser: bool,
}

impl Seeds<'_> {
    fn near(&self, x: i32, y: i32, dx: i32, dy: i32) -> [i32; 2] {
        match self.blocks {
            None => [0, 0],
            Some(blocks) if self.coarser => blocks.at(x / 2 + dx, y / 2 + dy).vector.map(|part| 2 * part),
            Some(blocks) => blocks.at(x + 2 * dx, y + 2 * dy).vector,
        }
    }
}

/// A block's best whole vector: the best of the seeds around it and of standing still, walked downhill.
pub fn search(pair: &Pair, seeds: Seeds, x: i32, y: i32) -> BlockMotion {
    let seed = |dx: i32, dy: i32| seeds.near(x, y, dx, dy).map(|part| (part + FINE / 2) >> 5);
    let mut found = Match::new(pair, x, y, seed(0, 0));
    found.consider(seed(0, 0));
    found.consider_square([0, 0], if seeds.blocks.is_none() { REACH } else { 0 });
    (-1..=1).for_each(|dy| (-1..=1).for_each(|dx| found.consider(seed(dx, dy))));
    for _ in 0..DESCENTS {
        let from = found.best.vector;
        found.consider_square(from, 1);
        if found.best.vector == from {
            break;
        }
    }
    BlockMotion { vector: found.best.vector.map(|part| part * FINE), ..found.best }
}

/// A block's vector to a fraction of a pixel, by Lucas and Kanade's steps on luma.
///
/// Where the window has little detail against its noise, it keeps to the vector of the level above, if that is near.
pub fn refine(pair: &Pair, coarser: Seeds, block: BlockMotion, x: i32, y: i32) -> BlockMotion {
    let corner = [window_start(x, pair.now.width), window_start(y, pair.now.height)];
    let now = pair.now.luma_around(corner[0], corner[1]);
    let (whole, inherited) = (block.vector, coarser.near(x, y, 0, 0));
    let near = (inherited[0] - whole[0]).abs().max((inherited[1] - whole[1]).abs()) <= FINE;
    let prior = if near { inherited } else { whole };
    let damping = DAMPING + block.difference as f32 * block.difference as f32 / 256.0;
    let mut vector = whole;
    for _ in 0..REFINEMENTS {
        let [xx, xy, yy, xr, yr] = moments(pair, &now, corner, vector);
        let [xx, xy, yy] = [xx as f32 + damping, xy as f32, yy as f32 + damping];
        // The gradients span two pixels.
        let pull = |sum: i32, axis: usize| damping * (prior[axis] - vector[axis]) as f32 - 2.0 * sum as f32;
        let (across, down, determinant) = (pull(xr, 0), pull(yr, 1), xx * yy - xy * xy);
        let step = [yy * across - xy * down, xx * down - xy * across];
        let step = step.map(|part| (limit(part / determinant, -24.0, 24.0) + 32.5) as i32 - 32);
        if step == [0, 0] {
            break;
        }
        vector = [0, 1].map(|axis| (vector[axis] + step[axis]).clamp(whole[axis] - FINE, whole[axis] + FINE));
    }
    BlockMotion { vector, ..block }
}

/// Sums of the products of the two gradients and the miss, over the pixels of a window that were in the picture.
fn moments(pair: &Pair, now: &Patch, [left, top]: [i32; 2], [dx, dy]: [i32; 2]) -> [i32; 5] {
    let (left, top, right, down) = (left + (dx >> 5), top + (dy >> 5), dx & 31, dy & 31);
    let before = pair.before.luma_around(left, top);
    let inside = |start: i32, size: i32| {
        1 + (-start).clamp(0, WINDOW) as usize..1 + (size - 1 - start).clamp(0, WINDOW) as usize
    };
    let [mut xx, mut xy, mut yy, mut xr, mut yr] = [0; 5];
    for y in inside(top, pair.now.height) {
        for x in inside(left, pair.now.width) {
            let (gx, gy) = (now[y][x + 1] - now[y][x - 1], now[y + 1][x] - now[y - 1][x]);
            let across = |row: &[i32]| row[x] * (FINE - right) + row[x + 1] * right;
            let was = (across(&before[y]) * (FINE - down) + across(&before[y + 1]) * down + FINE / 2) >> 5;
            let miss = was - now[y][x] * FINE;
            [xx, xy, yy, xr, yr] = [xx + gx * gx, xy + gx * gy, yy + gy * gy, xr + gx * miss, yr + gy * miss];
        }
    }
    [xx, xy, yy, xr, yr]
}
