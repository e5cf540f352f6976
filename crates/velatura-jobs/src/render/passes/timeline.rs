//! Whether a frame continues the one before, and whether its motion pass agrees with the pictures.

use super::files::Guides;
use crate::names::numbered::FrameName;
use crate::render::context::Context;
use velatura_media::colour::luma;
use velatura_media::image::{Image, Window};

/// How many frames with visible motion are checked.
const CHECKS: usize = 3;
/// About how many pixels a check looks at, and how many of them must move by half a pixel.
const PROBES: usize = 4096;
const MIN_MOVING: usize = 64;

#[derive(Default)]
pub struct Timeline {
    last: Option<(FrameName, Window)>,
    /// That of the last frame, while there are checks to make.
    brightness: Vec<f32>,
    checks: usize,
}

impl Timeline {
    /// Moves on to this frame, and says whether it is the one after the last.
    pub fn advance(&mut self, context: &Context, image: &Image, guides: &Guides) -> bool {
        let continues = self.continues(context, image, guides);
        self.last = guides.frame.clone().map(|frame| (frame, image.window()));
        if let Some(motion) = &guides.motion
            && self.checks < CHECKS
        {
            let before = std::mem::replace(&mut self.brightness, brightness(image));
            if continues {
                self.check(context, &before, motion, image.width);
            }
        }
        continues
    }

    fn continues(&self, context: &Context, image: &Image, guides: &Guides) -> bool {
        let (Some((last, last_window)), Some(frame)) = (&self.last, &guides.frame) else { return false };
        if last.sequence != frame.sequence {
            return false;
        }
        let obstacle = if *last_window != image.window() {
            "the size or data window changes"
        } else if last.number.checked_add(1) != Some(frame.number) {
            "frames are missing"
        } else {
            return true;
        };
        context.warn(format!("history starts afresh where {obstacle}"));
        false
    }

    /// Warns if another convention would fit much better.
    fn check(&mut self, context: &Context, before: &[f32], motion: &[[f32; 2]], width: usize) {
        let Some(factors) = best_factors(before, &self.brightness, motion, width) else { return };
        self.checks += 1;
        if factors != [1.0; 2] {
            self.checks = CHECKS;
            let [x, y] = [0, 1].map(|axis| factors[axis] * context.settings.motion_scale[axis]);
            context.warn(format!("the motion does not fit the pictures; `motion_scale={x},{y}` fits much better"));
        }
    }
}

/// Each pixel's luma, pressed into 0 to 1 so that highlights do not outweigh the rest.
fn brightness(image: &Image) -> Vec<f32> {
    let pixel = |index| {
        let [r, g, b, _] = image.samples.get(index);
        1.0 - 1.0 / (1.0 + luma([r, g, b]).max(0.0))
    };
    (0..image.samples.count()).map(pixel).collect()
}

/// The signs and factor of two under which `motion` best explains the pictures, or none if too little moves.
fn best_factors(before: &[f32], now: &[f32], motion: &[[f32; 2]], width: usize) -> Option<[f32; 2]> {
    let probes = (0..now.len()).step_by((now.len() / PROBES) | 1);
    let moving: Vec<usize> = probes.filter(|&i| (0.5..1e4).contains(&motion[i][0].hypot(motion[i][1]))).collect();
    if moving.len() < MIN_MOVING {
        return None;
    }
    let mean_miss = |factors: [f32; 2]| {
        let miss = |&index: &usize| {
            let x = (index % width) as f32 + motion[index][0] * factors[0];
            let y = (index / width) as f32 + motion[index][1] * factors[1];
            (bilinear(before, width, x, y) - now[index]).abs()
        };
        moving.iter().map(miss).sum::<f32>() / moving.len() as f32
    };
    let signed = |size: f32| [[size, size], [-size, -size], [size, -size], [-size, size]];
    let candidates = [1.0, 2.0, 0.5].into_iter().flat_map(signed).map(|factors| (factors, mean_miss(factors)));
    let (best, least) = candidates.min_by(|a, b| a.1.total_cmp(&b.1))?;
    let is_much_better = 2.0 * least + 1e-3 < mean_miss([1.0; 2]);
    Some(if is_much_better { best } else { [1.0; 2] })
}

fn bilinear(values: &[f32], width: usize, x: f32, y: f32) -> f32 {
    let height = values.len() / width;
    let texel = |x: f32, y: f32| values[(y as usize).min(height - 1) * width + (x as usize).min(width - 1)];
    let (right, down) = (x - x.floor(), y - y.floor());
    let row = |y| texel(x, y) * (1.0 - right) + texel(x + 1.0, y) * right;
    row(y) * (1.0 - down) + row(y + 1.0) * down
}
