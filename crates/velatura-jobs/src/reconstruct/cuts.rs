//! Finding a cut between two frames from their guides, since their colour is noisy.
//!
//! There are two kinds. After a change of camera, the motion pass knows nothing of the change, and leads each pixel to
//! some other surface. After a camera is moved in one step, the motion pass is true, and shows the jump.

use super::passes::Passes;
use std::collections::HashSet;

/// In a cut, at least this share of the surfaces that can be told has changed, and this share of the whole frame.
const CHANGED_SURFACES: f32 = 0.2;
const CHANGED_FRAME: f32 = 0.02;
/// With this share of its surfaces new to the view, a frame has nothing to draw on.
const NEW_TO_THE_VIEW: f32 = 0.9;
/// A jump is this share of the frame's longer side or more, and this many times the steps before and after it.
const JUMP: f32 = 0.03;
const SUDDEN: f32 = 8.0;
/// A guide is noise, and tells nothing, unless it agrees with this many of the 3x3 pixels around it.
const STEADY: usize = 6;

pub fn is_cut(before: &Passes, now: &Passes) -> bool {
    is_jump(before, now) || shows_other_surfaces(before, now)
}

/// The speed that this share of the surfaces does not pass, in longer sides a frame.
fn speed(passes: &Passes, share: f32, motion: impl Fn(usize) -> [f32; 2]) -> f32 {
    let surfaces = passes.grid().into_iter().filter(|&index| !passes.is_sky(index));
    let mut speeds: Vec<f32> = surfaces.map(motion).map(|[x, y]| x.hypot(y)).collect();
    speeds.sort_by(f32::total_cmp);
    let pixels = speeds.get((share * speeds.len() as f32) as usize).copied().unwrap_or(0.0);
    pixels / passes.size[0].max(passes.size[1]) as f32
}

fn is_jump(before: &Passes, now: &Passes) -> bool {
    // Without the step after it, a jump cannot be told from the start of a fast pan.
    let Some(onward) = &now.onward else { return false };
    let step = speed(now, 0.5, |index| now.motion_at(index));
    let earlier = speed(before, 0.5, |index| before.motion_at(index));
    let later = speed(now, 0.5, |index| onward[index]);
    step > JUMP && step > SUDDEN * earlier.max(later)
}

/// The guides of one pixel.
#[derive(Clone, Copy)]
struct Point {
    /// Infinite for the sky.
    depth: f32,
    /// Of any length. This and the albedo are 0 in a file without them.
    normal: [f32; 3],
    albedo: [f32; 3],
}

impl Point {
    fn at(passes: &Passes, index: usize) -> Self {
        let depth = if passes.is_sky(index) { f32::INFINITY } else { passes.depth[index][0].abs() };
        let Some(surfaces) = &passes.surfaces else { return Self { depth, normal: [0.0; 3], albedo: [0.0; 3] } };
        let [x, y, z, _] = surfaces.normal[index];
        Self { depth, normal: [x, y, z], albedo: surfaces.albedo(index) }
    }
}

/// How far one surface's guides may differ in two frames.
struct Tolerance {
    depth_ratio: f32,
    least_cosine: f32,
}

impl Tolerance {
    /// A camera that moves the picture far also changes its depths, and its normals if they are in view space.
    fn of(now: &Passes) -> Self {
        let speed = speed(now, 0.9, |index| now.motion_at(index));
        Self { depth_ratio: 1.06 + 4.0 * speed, least_cosine: (0.5 + 2.0 * speed).min(3.0).cos() }
    }

    /// How many of `others` agree with `point` in depth, in normal and in albedo.
    fn votes(&self, point: Point, others: &[Point; 9]) -> [usize; 3] {
        let agreements = others.map(|other| self.agreement(point, other));
        [0, 1, 2].map(|guide| agreements.iter().filter(|agrees| agrees[guide]).count())
    }

    fn agreement(&self, a: Point, b: Point) -> [bool; 3] {
        if a.depth.is_infinite() || b.depth.is_infinite() {
            return [a.depth == b.depth; 3];
        }
        let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let lengths = (dot(a.normal, a.normal) * dot(b.normal, b.normal)).sqrt();
        [
            a.depth.max(b.depth) <= self.depth_ratio * a.depth.min(b.depth),
            dot(a.normal, b.normal) >= self.least_cosine * lengths,
            a.albedo.iter().zip(b.albedo).all(|(a, b)| (a - b).abs() <= 0.04 + 0.2 * a.max(b)),
        ]
    }
}

/// What the earlier frame shows where a pixel's motion leads. An index is of that frame.
enum Finding {
    /// The motion leads out of the frame.
    Outside,
    /// There is only sky, or only noise.
    Nothing,
    Same(usize),
    /// Another surface, which may have hidden this one.
    Nearer(usize),
    Other,
}

fn look_back(before: &Passes, now: &Passes, index: usize, tolerance: &Tolerance) -> Finding {
    let (place, motion) = (now.place_of(index), now.motion_at(index));
    let scaled = |axis: usize| (place[axis] + motion[axis]) * before.size[axis] as f32 / now.size[axis] as f32;
    let Some(origin) = before.index_at([scaled(0), scaled(1)]) else { return Finding::Outside };
    let point = Point::at(now, index);
    let earlier = before.around(origin).map(|at| Point::at(before, at));
    let in_space = tolerance.votes(point, &now.around(index).map(|at| Point::at(now, at)));
    let in_time = tolerance.votes(point, &earlier);
    let has_changed = (0..3).any(|guide| in_space[guide] >= STEADY && in_time[guide] == 0);
    if has_changed && earlier[4].depth < point.depth {
        Finding::Nearer(origin)
    } else if has_changed {
        Finding::Other
    } else if now.is_sky(index) || in_space.iter().all(|&votes| votes < STEADY) {
        Finding::Nothing
    } else {
        Finding::Same(origin)
    }
}

fn shows_other_surfaces(before: &Passes, now: &Passes) -> bool {
    let tolerance = Tolerance::of(now);
    let grid = now.grid();
    let cell = |origin: usize| before.place_of(origin).map(|along| along as usize / before.grid_step());
    let mut found_again = HashSet::new();
    let mut nearer = Vec::new();
    let [mut outside, mut same, mut changed] = [0_usize; 3];
    for &index in &grid {
        match look_back(before, now, index, &tolerance) {
            Finding::Outside => outside += usize::from(!now.is_sky(index)),
            Finding::Nothing => {}
            Finding::Same(origin) => {
                same += 1;
                found_again.insert(cell(origin));
            }
            Finding::Nearer(origin) => nearer.push(origin),
            Finding::Other => changed += 1,
        }
    }
    // What has moved aside or out of view uncovers a surface, which is no change.
    changed += nearer.iter().filter(|&&at| !found_again.contains(&cell(at)) && !leaves_the_view(before, at)).count();

    let exceeds = |count: usize, share: f32, all: usize| count as f32 > share * all as f32;
    exceeds(outside, NEW_TO_THE_VIEW, outside + same + changed)
        || (exceeds(changed, CHANGED_SURFACES, changed + same) && exceeds(changed, CHANGED_FRAME, grid.len()))
}

fn leaves_the_view(passes: &Passes, index: usize) -> bool {
    let [x, y] = passes.place_of(index);
    let [right, down] = match &passes.onward {
        Some(onward) => onward[index],
        None => passes.motion_at(index).map(|step| -step),
    };
    passes.index_at([x + right, y + down]).is_none()
}
