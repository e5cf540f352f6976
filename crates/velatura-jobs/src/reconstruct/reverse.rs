//! Motion for frames that are filtered in reverse, where the frame before is the later one.

use super::layer::Pixels;
use super::passes::Passes;

/// How often a guess at the way to the later frame is corrected by the way back from there.
const CORRECTIONS: usize = 2;

/// Each pixel's way from `now` to `later`, which has the same size.
///
/// It is the file's own, unless that has none, or the later frame's motion does not lead back along it.
pub fn motion_toward(later: &Passes, now: &Passes) -> Pixels {
    let own = now.onward.as_ref().filter(|onward| leads_back(later, now, onward));
    let pixel = |index: usize| {
        let [right, down] = own.map_or_else(|| inverted(later, now, index), |onward| onward[index]);
        [right, down, 0.0, 0.0]
    };
    (0..now.motion.len()).map(pixel).collect()
}

/// Each pixel's way on from the latest frame, if it keeps its speed. The filters compare the next frame's with it.
pub fn motion_onward(now: &Passes) -> Pixels {
    now.motion.iter().map(|&[right, down, ..]| [-right, -down, 0.0, 0.0]).collect()
}

/// The later frame's motion where `step` takes a pixel.
fn way_back(later: &Passes, index: usize, step: [f32; 2]) -> Option<[f32; 2]> {
    let [x, y] = later.place_of(index);
    later.index_at([x + step[0], y + step[1]]).map(|at| later.motion_at(at))
}

/// Whether most of the pixels that move, by either account, come back to where they were.
fn leads_back(later: &Passes, now: &Passes, onward: &[[f32; 2]]) -> bool {
    let mut majority = 0;
    for index in now.grid() {
        let step = onward[index];
        let Some(back) = way_back(later, index, step) else { continue };
        let length = step[0].hypot(step[1]).max(back[0].hypot(back[1]));
        let miss = (step[0] + back[0]).hypot(step[1] + back[1]);
        if length > 0.05 {
            majority += if miss < 0.25 * length { 1 } else { -1 };
        }
    }
    majority > 0
}

/// Starts from the guess that a pixel keeps its speed.
fn inverted(later: &Passes, now: &Passes, index: usize) -> [f32; 2] {
    let mut back = now.motion_at(index);
    for _ in 0..CORRECTIONS {
        back = way_back(later, index, back.map(|step| -step)).unwrap_or(back);
    }
    back.map(|step| -step)
}
