//! Whether a frame continues the one before, whether its motion pass agrees with the pictures, and its motion
//! if it has no pass.

use super::Guides;
use crate::render::numbered::Sequence;
use crate::render::picture::view;
use crate::render::report::Console;
use anyhow::Result;
use velatura::tools::video::Estimator;
use velatura::{Encoding, Frame};
use velatura_media::colour::luma;
use velatura_media::image::{Image, Window};

/// How many frames with visible motion are checked.
const CHECKS: usize = 3;
/// About how many pixels a check looks at, and how many of them must move by half a pixel.
const PROBES: usize = 4096;
const MIN_MOVING: usize = 64;

#[derive(Default)]
pub struct Timeline {
    last: Option<(Sequence, u64, Window)>,
    brightness: Vec<f32>,
    checks: usize,
    estimator: Option<Estimator>,
}

impl Timeline {
    /// Moves on to this frame, and says whether history reaches it.
    pub fn advance(&mut self, image: &Image, guides: &Guides, console: &Console) -> bool {
        let this = guides.frame.clone().map(|(sequence, number)| (sequence, number, image.window()));
        let (Some(last), Some((sequence, number, window))) = (std::mem::replace(&mut self.last, this), &self.last)
        else {
            self.check(image, guides, None);
            return self.estimate(image, guides, false);
        };
        let continues = (&last.0, last.1.checked_add(1), last.2) == (sequence, Some(*number), *window);
        if !continues && last.0 == *sequence {
            let why = if last.2 == *window { "frames are missing" } else { "the size or data window changes" };
            console.warn(format!("history starts afresh where {why}"));
        }
        self.check(image, guides, continues.then_some(console));
        self.estimate(image, guides, continues)
    }

    /// If motion is estimated, does that. Says whether the frame continues the last, with no cut between.
    fn estimate(&mut self, image: &Image, guides: &Guides, continues: bool) -> bool {
        let kept = self.estimator.take().filter(|_| continues);
        if !guides.estimated {
            return continues;
        }
        let estimator = self.estimator.insert(kept.unwrap_or_else(|| Estimator::new(image.width, image.height)));
        let encoding = if image.linear { Encoding::Linear } else { Encoding::Srgb };
        view(&image.samples, image.width, image.height).is_ok_and(|picture| estimator.follow(&picture, encoding))
    }

    /// Gives a frame the motion that was estimated for it, if any.
    pub fn attach<'a>(&'a self, frame: &mut Frame<'a>, rect: [u32; 4]) -> Result<()> {
        Ok(self.estimator.iter().try_for_each(|estimator| estimator.attach(frame, rect))?)
    }

    /// Keeps this frame's brightness. Given a console, first warns if another convention would fit much better.
    fn check(&mut self, image: &Image, guides: &Guides, console: Option<&Console>) {
        let Some(motion) = guides.motion.as_ref().filter(|_| self.checks < CHECKS) else { return };
        let light =
            (0..image.samples.count()).map(|i| image.samples.get(i)).map(|[r, g, b, _]| luma([r, g, b]).max(0.0));
        let before = std::mem::replace(&mut self.brightness, light.map(|light| 1.0 - 1.0 / (1.0 + light)).collect());
        let Some(console) = console else { return };
        let Some(factors) = best_factors(&before, &self.brightness, motion, image.width) else { return };
        self.checks += 1;
        if factors != [1.0; 2] {
            self.checks = CHECKS;
            let [x, y] = [0, 1].map(|axis| factors[axis] * guides.motion_scale[axis]);
            console.warn(format!("the motion does not fit the pictures; --motion-scale {x},{y} fits much better"));
        }
    }
}

/// The signs and factor of two under which `motion` best explains the pictures, or none if too little moves.
fn best_factors(before: &[f32], now: &[f32], motion: &[[f32; 2]], width: usize) -> Option<[f32; 2]> {
    let height = now.len() / width;
    let probes = (0..now.len()).step_by((now.len() / PROBES) | 1);
    let moving: Vec<usize> = probes.filter(|&i| (0.5..1e4).contains(&motion[i][0].hypot(motion[i][1]))).collect();
    let texel = |x: f32, y: f32| before[(y as usize).min(height - 1) * width + (x as usize).min(width - 1)];
    let error = |factors: [f32; 2]| {
        let miss = |&index: &usize| {
            let [x, y] =
                [(index % width, 0), (index / width, 1)].map(|(at, i)| at as f32 + motion[index][i] * factors[i]);
            let (right, down) = (x - x.floor(), y - y.floor());
            let row = |y| texel(x, y) * (1.0 - right) + texel(x + 1.0, y) * right;
            (row(y) * (1.0 - down) + row(y + 1.0) * down - now[index]).abs()
        };
        moving.iter().map(miss).sum::<f32>() / moving.len() as f32
    };
    let signed = |size: f32| [[size, size], [-size, -size], [size, -size], [-size, size]];
    let candidates = [1.0, 2.0, 0.5].into_iter().flat_map(signed).map(|factors| (factors, error(factors)));
    let (best, least) = candidates.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (moving.len() >= MIN_MOVING).then(|| if 2.0 * least + 1e-3 < error([1.0; 2]) { best } else { [1.0; 2] })
}
