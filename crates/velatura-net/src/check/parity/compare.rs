//! How two tensors differ: how many values, where first, and by how much.

use crate::{f16, number};

/// An element of a tensor.
pub trait Element: Copy {
    /// What it stands for.
    fn value(self) -> f64;
    /// Whether the two count as equal.
    fn same(self, other: Self) -> bool;
    /// For messages.
    fn show(self) -> String;
}

impl Element for u8 {
    fn value(self) -> f64 {
        if self & 0x7f == 0x7f { f64::NAN } else { number::value(self) }
    }

    fn same(self, other: Self) -> bool {
        self == other
    }

    fn show(self) -> String {
        format!("{} ({self:#04x})", self.value())
    }
}

impl Element for f32 {
    fn value(self) -> f64 {
        self.into()
    }

    fn same(self, other: Self) -> bool {
        self.to_bits() == other.to_bits()
    }

    fn show(self) -> String {
        format!("{self} ({:#010x})", self.to_bits())
    }
}

/// A channel of an 8-bit picture, which may be one off.
#[derive(Clone, Copy)]
pub struct Level(pub u8);

impl Element for Level {
    fn value(self) -> f64 {
        self.0.into()
    }

    fn same(self, other: Self) -> bool {
        self.0.abs_diff(other.0) <= 1
    }

    fn show(self) -> String {
        self.0.to_string()
    }
}

/// Describes the difference, if there is one, between `[y][x][channel]` tensors of one shape.
pub fn difference<T: Element>(found: &[T], expected: &[T], width: usize, channels: usize) -> Option<String> {
    assert_eq!(found.len(), expected.len(), "both sizes follow from the field");
    let differing = || found.iter().zip(expected).enumerate().filter(|(_, (found, expected))| !found.same(**expected));
    let (first, (got, wanted)) = differing().next()?;
    let (x, y, channel) = (first / channels % width, first / channels / width, first % channels);
    let size = if differing().all(|(_, (found, expected))| found.value() == 0.0 && expected.value() == 0.0) {
        "only in the sign of zero".into()
    } else {
        format!("relative L2 {:.2e}", relative_l2(found, expected))
    };
    let (count, all, got, wanted) = (differing().count(), found.len(), got.show(), wanted.show());
    Some(format!("{count} of {all} differ, {size}; first at x {x}, y {y}, channel {channel}: {got}, expected {wanted}"))
}

/// The length of the difference over the length of `expected`.
pub fn relative_l2<T: Element>(found: &[T], expected: &[T]) -> f64 {
    let error: f64 =
        found.iter().zip(expected).map(|(found, expected)| (found.value() - expected.value()).powi(2)).sum();
    (error / expected.iter().map(|expected| expected.value().powi(2)).sum::<f64>()).sqrt()
}

pub fn widened(halves: &[f16]) -> Vec<f32> {
    halves.iter().map(|half| half.to_f32()).collect()
}
