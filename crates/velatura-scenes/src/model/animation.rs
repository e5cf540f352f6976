//! Key frames.

use glam::Quat;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    /// Each key has three values: the tangent in, the value and the tangent out.
    Cubic,
}

pub(crate) struct Animation {
    pub name: String,
    pub channels: Vec<Channel>,
}

#[derive(Clone)]
pub(crate) struct Channel {
    pub node: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// At least one, in order.
    pub times: Arc<[f32]>,
    pub values: Arc<[f32]>,
    /// The length of the loop, in seconds.
    pub period: f32,
}

impl Channel {
    /// Fills `out`, which has the length of one value. A rotation is left for the caller to normalise.
    pub(crate) fn sample(&self, time: f64, out: &mut [f32]) {
        let time = if self.period > 0.0 { time.rem_euclid(self.period.into()) as f32 } else { 0.0 };
        let next = self.times.partition_point(|&key| key <= time);
        let (a, b) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let span = self.times[b] - self.times[a];
        let t = if span > 0.0 { (time - self.times[a]) / span } else { 0.0 };
        let width = out.len();
        let value = |index: usize| &self.values[index * width..][..width];
        let mut blend = |terms: &[(usize, f32)]| {
            for (i, out) in out.iter_mut().enumerate() {
                *out = terms.iter().map(|&(index, weight)| weight * value(index)[i]).sum();
            }
        };
        match self.interpolation {
            Interpolation::Step => blend(&[(a, 1.0)]),
            Interpolation::Linear if self.property == Property::Rotation => {
                let [from, to] = [a, b].map(|key| unit(Quat::from_slice(value(key))));
                from.slerp(to, t).write_to_slice(out);
            }
            Interpolation::Linear => blend(&[(a, 1.0 - t), (b, t)]),
            Interpolation::Cubic => {
                let (eased, rest) = (t * t * (3.0 - 2.0 * t), 1.0 - t);
                let (leaving, arriving) = (span * t * rest * rest, -span * t * t * rest);
                blend(&[(3 * a + 1, 1.0 - eased), (3 * a + 2, leaving), (3 * b + 1, eased), (3 * b, arriving)]);
            }
        }
    }
}

/// A quaternion of length 0 turns nothing.
pub(super) fn unit(rotation: Quat) -> Quat {
    glam::Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at<const N: usize>(property: Property, interpolation: Interpolation, values: &[f32], time: f64) -> [f32; N] {
        let (times, values, mut out) = ([1.0, 3.0].into(), values.into(), [0.0; N]);
        Channel { node: 0, property, interpolation, times, values, period: 4.0 }.sample(time, &mut out);
        out
    }

    #[test]
    fn values_hold_outside_the_keys_and_loop() {
        let linear = |time| at::<1>(Property::Weights, Interpolation::Linear, &[10.0, 20.0], time)[0];
        assert_eq!([0.0, 1.0, 1.5, 3.0, 3.9, 5.5, -2.5].map(linear), [10.0, 10.0, 12.5, 20.0, 20.0, 12.5, 12.5]);
        let step = |time| at::<1>(Property::Weights, Interpolation::Step, &[10.0, 20.0], time)[0];
        assert_eq!([0.0, 2.9, 3.0].map(step), [10.0, 10.0, 20.0]);
    }

    #[test]
    fn a_cubic_spline_reproduces_a_cubic() {
        // t^3 and its slope at 1 and 3. The outer tangents are unused.
        let cubic = |time| at::<1>(Property::Weights, Interpolation::Cubic, &[99.0, 1.0, 3.0, 27.0, 27.0, 99.0], time);
        assert_eq!([0.0, 1.5, 2.0, 3.5].map(cubic), [[1.0], [3.375], [8.0], [27.0]]);
    }

    #[test]
    fn rotations_take_the_short_way_at_an_even_speed() {
        let values = [Quat::IDENTITY.to_array(), (-Quat::from_rotation_y(2.0)).to_array()].concat();
        let found = Quat::from_array(at(Property::Rotation, Interpolation::Linear, &values, 1.5));
        assert!(found.abs_diff_eq(Quat::from_rotation_y(0.5), 1e-4), "{found}");
    }
}
