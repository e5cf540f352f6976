//! The room that a model takes while it moves.

use super::{Model, Part};
use glam::{Mat4, Vec3};

/// The moments of an animation that are looked at, unless that would place more than `MOST_POINTS`.
const MOMENTS: usize = 24;
const MOST_POINTS: usize = 20_000_000;
/// About how many vertices of a part that bends are followed, beside its outermost.
const SAMPLES: usize = 400;

impl Model {
    /// The corners of a box around some of the vertices, at some moments. Not finite if any of those is not.
    pub(crate) fn bounds(&self, animation: Option<usize>) -> [Vec3; 2] {
        let channels = animation.and_then(|index| self.animations.get(index)).map_or(&[][..], |found| &found.channels);
        let period = channels.iter().map(|channel| f64::from(channel.period)).fold(0.0, f64::max);
        let probes: Vec<_> = self.parts.iter().map(probes).collect();
        let points: usize = self.instances.iter().map(|instance| probes[instance.part].len()).sum();
        let moments = (MOST_POINTS / points).clamp(1, MOMENTS) as u32;
        let [mut low, mut high] = [Vec3::INFINITY, Vec3::NEG_INFINITY];
        for moment in 0..=if period > 0.0 { moments } else { 0 } {
            // The last moment stops short of the loop's start.
            let pose = self.pose(animation, 0.9999 * period * f64::from(moment) / f64::from(moments), Mat4::IDENTITY);
            for instance in &self.instances {
                for point in probes[instance.part].iter().map(|&index| self.place(&pose, instance, index)) {
                    if !point.is_finite() {
                        return [Vec3::NAN; 2];
                    }
                    (low, high) = (low.min(point), high.max(point));
                }
            }
        }
        [low, high]
    }
}

/// The outermost vertices in 26 directions, and an even sample of a part that bends.
fn probes(part: &Part) -> Vec<usize> {
    let directions: [_; 27] = std::array::from_fn(|i| Vec3::from([i % 3, i / 3 % 3, i / 9].map(|x| x as f32 - 1.0)));
    let mut outermost = [(f32::MIN, 0); 27];
    for (index, vertex) in part.vertices.iter().enumerate() {
        for (best, direction) in outermost.iter_mut().zip(directions) {
            let reach = direction.dot(vertex.position.into());
            if reach > best.0 {
                *best = (reach, index);
            }
        }
    }
    let mut probes = outermost.map(|(_, index)| index).to_vec();
    if !part.morphs.is_empty() || part.vertices[0].weights[0] > 0.0 {
        probes.extend((0..part.vertices.len()).step_by(part.vertices.len().div_ceil(SAMPLES)));
    }
    probes.sort_unstable();
    probes.dedup();
    probes
}
