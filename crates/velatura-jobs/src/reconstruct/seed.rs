//! Noticing a fixed seed, which gives each pixel the same noise in every frame, so that history cannot average it.
//!
//! On a smooth surface, a pixel's noise is about what it stands out by from its neighbours, once the albedo is divided
//! out. Fresh noise has the same sign in two frames half of the time.

use super::passes::Passes;
use velatura_media::colour::luma;

pub const NOTE: &str = "the frames repeat their noise, so history cannot remove it; in Blender, turn on the clock \
    beside Render Properties > Sampling > Advanced > Seed (Use Animated Seed), and render again";

/// Weights over 3x3 pixels that give 0 for a slope, and for an edge along an axis.
const GRAIN: [f32; 9] = [1.0, -2.0, 1.0, -2.0, 4.0, -2.0, 1.0, -2.0, 1.0];
/// The least grain, as a share of the light, that counts as noise. Noise of 1% gives about this much.
const NOISE: f32 = 0.06;
/// Noise is everywhere, as the edges of shadows are not: in this share of smooth pixels, and in this many.
const NOISY_SHARE: f32 = 0.3;
const NOISY_PIXELS: usize = 200;
/// The share of noisy pixels that keep their sign under a fixed seed.
const REPEATED: f32 = 0.7;

pub fn repeats_noise(before: &Passes, now: &Passes) -> bool {
    if before.size != now.size {
        return false;
    }
    let grains = |index| Some([grain(before, index)?, grain(now, index)?]);
    let smooth: Vec<[f32; 2]> = now.grid().into_iter().filter_map(grains).collect();
    let noisy: Vec<_> = smooth.iter().filter(|[old, new]| old.abs().max(new.abs()) > NOISE).collect();
    let repeated = noisy.iter().filter(|[old, new]| old * new > 0.0).count();
    noisy.len() >= NOISY_PIXELS
        && noisy.len() as f32 > NOISY_SHARE * smooth.len() as f32
        && repeated as f32 > REPEATED * noisy.len() as f32
}

/// How far a pixel's light stands out from its neighbours', as a share of their mean. None where guides have detail.
fn grain(passes: &Passes, index: usize) -> Option<f32> {
    let surfaces = passes.surfaces.as_ref()?;
    let albedo = |at: usize| luma(surfaces.albedo(at));
    let is_like_the_centre = |&at: &usize| {
        let bend: f32 = (0..3).map(|axis| (surfaces.normal[at][axis] - surfaces.normal[index][axis]).abs()).sum();
        !passes.is_sky(at) && bend < 0.2 && (albedo(at) - albedo(index)).abs() < 0.3 * albedo(index)
    };
    let around = passes.around(index);
    if !around.iter().all(is_like_the_centre) {
        return None;
    }
    let light =
        around.map(|at| luma([0, 1, 2].map(|lane| passes.colour[at][lane] - surfaces.emission[at][lane])) / albedo(at));
    let mean = light.iter().sum::<f32>() / 9.0;
    let grain: f32 = light.iter().zip(GRAIN).map(|(light, weight)| light * weight).sum();
    (mean > 1e-6).then(|| grain / mean)
}
