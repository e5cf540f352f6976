//! The passes of motion estimation, in order, on the CPU.

use super::flow::{self, BINS, Flow, Verdict};
use super::search::{self, BlockMotion, FINE, Grid, Guide, Pair, STEP, Seeds};
use super::sweep;
use crate::frame::{Encoding, Frame, Motion};
use crate::pixel::math::{sat, srgb_encode};
use crate::{Format, Image, InputError};

/// The pyramid ends before a side would be shorter than this.
const SHORTEST_SIDE: usize = 16;

/// The size of one level of the pyramid.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// Pixels across and down.
    pub pixels: [usize; 2],
    /// Blocks across and down.
    pub blocks: [usize; 2],
}

/// The levels for a picture, finest first.
pub fn levels(width: usize, height: usize) -> Vec<Level> {
    let halve = |size: &[usize; 2]| Some(size.map(|side| side.div_ceil(2))).filter(|[x, y]| *x.min(y) >= SHORTEST_SIDE);
    let level = |pixels: [usize; 2]| Level { pixels, blocks: pixels.map(|side| side.div_ceil(STEP as usize)) };
    std::iter::successors(Some([width, height]), halve).map(level).collect()
}

fn grid<T>(items: &[T], [width, height]: [usize; 2]) -> Grid<'_, T> {
    Grid { items, width: width as i32, height: height as i32 }
}

/// Finds where each pixel was in the frame before, how sure that is, and whether there was a cut.
///
/// The result depends on those two frames alone, so it is the same wherever a render starts.
pub struct Estimator {
    levels: Vec<Level>,
    now: Vec<Vec<Guide>>,
    before: Vec<Vec<Guide>>,
    started: bool,
    whole: Vec<BlockMotion>,
    blocks: Vec<Vec<BlockMotion>>,
    flows: Vec<Flow>,
    motion: Vec<[f32; 2]>,
    confidence: Vec<u8>,
}

impl Estimator {
    /// An estimator for pictures of one size.
    pub fn new(width: usize, height: usize) -> Self {
        let (levels, area) = (levels(width, height), width * height);
        let pyramid: Vec<_> = levels.iter().map(|level| vec![[0; 4]; level.pixels[0] * level.pixels[1]]).collect();
        let blocks: Vec<_> = levels.iter().map(|l| vec![BlockMotion::default(); l.blocks[0] * l.blocks[1]]).collect();
        Self {
            levels,
            now: pyramid.clone(),
            before: pyramid,
            started: false,
            whole: blocks[0].clone(),
            blocks,
            flows: vec![Flow::default(); area],
            motion: vec![[0.0; 2]; area],
            confidence: vec![0; area],
        }
    }

    /// Moves on to the frame that `fill` writes. The first has no verdict, and no confidence anywhere.
    pub fn next(&mut self, fill: impl FnOnce(&mut [Guide])) -> Option<Verdict> {
        std::mem::swap(&mut self.now, &mut self.before);
        fill(&mut self.now[0]);
        for level in 1..self.levels.len() {
            let (finer, coarser) = self.now.split_at_mut(level);
            let finer = grid(&finer[level - 1], self.levels[level - 1].pixels);
            sweep(&mut coarser[0], self.levels[level].pixels[0], |x, y| search::halve(&finer, x, y));
        }
        std::mem::replace(&mut self.started, true).then(|| self.estimate())
    }

    /// Moves on to a picture of the estimator's size, and says whether it continues the last with no cut between.
    pub fn follow(&mut self, image: &Image, encoding: Encoding) -> bool {
        let guide = |x: i32, y: i32| {
            let rgb = image.read(x as u32, y as u32).rgb.map(sat);
            let rgb = if encoding == Encoding::Srgb { rgb } else { rgb.map(srgb_encode) };
            let ([r, _, b], y) = (rgb.0, rgb.luminance());
            [y, 0.5 + (b - y) / 1.8556, 0.5 + (r - y) / 1.5748, 0.0].map(|value| (value * 255.0 + 0.5) as u8)
        };
        self.next(|pixels| sweep(pixels, image.width() as usize, guide)).is_some_and(|verdict| verdict.cut == 0)
    }

    fn estimate(&mut self) -> Verdict {
        let Self { levels, now, before, blocks, .. } = self;
        let pair = |index: usize| {
            let size = levels[index].pixels;
            Pair { now: grid(&now[index], size), before: grid(&before[index], size) }
        };
        for (index, level) in levels.iter().enumerate().rev() {
            let (pair, (this, above)) = (pair(index), blocks[index..].split_first_mut().expect("a level has blocks"));
            let coarser =
                Seeds { blocks: above.first().map(|above| grid(above, levels[index + 1].blocks)), coarser: true };
            let whole = &mut self.whole[..this.len()];
            sweep(this, level.blocks[0], |x, y| search::search(&pair, coarser, x, y));
            let neighbours = Seeds { blocks: Some(grid(this, level.blocks)), coarser: false };
            sweep(whole, level.blocks[0], |x, y| search::search(&pair, neighbours, x, y));
            let whole = grid(whole, level.blocks);
            sweep(this, level.blocks[0], |x, y| search::refine(&pair, coarser, whole.at(x, y), x, y));
        }
        let (pair, finest) = (pair(0), levels[0]);
        let refined = grid(&blocks[0], finest.blocks);
        sweep(&mut self.flows, finest.pixels[0], |x, y| flow::flow(&pair, &refined, x, y));
        let (flows, mut counts) = (grid(&self.flows, finest.pixels), [[0; BINS]; 2]);
        for index in 0..refined.width * refined.height {
            let bins = flow::tally(&flows, &refined, index % refined.width, index / refined.width);
            counts.iter_mut().zip(bins).for_each(|(counts, bin)| counts[bin] += 1);
        }
        let verdict = flow::judge(&counts);
        sweep(&mut self.confidence, finest.pixels[0], |x, y| flow::confidence(&flows, verdict, x, y));
        sweep(&mut self.motion, finest.pixels[0], |x, y| flows.at(x, y).vector.map(|part| part as f32 / FINE as f32));
        verdict
    }

    /// For each pixel of the latest frame, the way to where it was, in pixels.
    pub fn motion(&self) -> &[[f32; 2]] {
        &self.motion
    }

    /// For each pixel of the latest frame, how far to trust history, from 0 to 255.
    pub fn confidence(&self) -> &[u8] {
        &self.confidence
    }

    /// Gives a frame the latest motion and confidence within a rectangle: x, y, width and height.
    pub fn attach<'a>(&'a self, frame: &mut Frame<'a>, [x, y, across, down]: [u32; 4]) -> Result<(), InputError> {
        let [width, height] = self.levels[0].pixels.map(|side| side as u32);
        let motion = Image::new(self.motion.as_flattened(), width, height, Format::RgF32)?;
        frame.motion = Some(Motion::pixels(motion.crop(x, y, across, down)?));
        frame.confidence = Some(Image::new(&self.confidence, width, height, Format::R8)?.crop(x, y, across, down)?);
        Ok(())
    }
}
