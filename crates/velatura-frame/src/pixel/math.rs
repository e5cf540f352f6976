//! Colours as vectors, roundings, and the few transcendentals, built from the basic operations alone.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Sub};

/// The largest finite half.
pub const HALF_MAX: f32 = 65504.0;

/// Red, green and blue, or any three numbers that are treated alike.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rgb(pub [f32; 3]);

impl Rgb {
    #[inline(always)]
    pub fn map(self, f: impl Fn(f32) -> f32) -> Self {
        let [r, g, b] = self.0;
        Self([f(r), f(g), f(b)])
    }

    #[inline]
    pub fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        let ([r, g, b], o) = (self.0, other.0);
        Self([f(r, o[0]), f(g, o[1]), f(b, o[2])])
    }

    #[inline]
    pub fn dot(self, [r, g, b]: [f32; 3]) -> f32 {
        self.0[0] * r + self.0[1] * g + self.0[2] * b
    }

    /// Rec. 709 luminance.
    #[inline]
    pub fn luminance(self) -> f32 {
        self.dot([0.2126, 0.7152, 0.0722])
    }

    /// `self * k + addend`, rounded once.
    #[inline]
    pub fn fma(self, k: f32, addend: Self) -> Self {
        self.zip(addend, |a, b| a.mul_add(k, b))
    }

    #[inline]
    pub fn lerp(self, other: Self, t: f32) -> Self {
        self + (other - self) * t
    }
}

macro_rules! operator {
    ($($name:ident $method:ident),+) => {$(
        impl $name for Rgb {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }

        impl $name<f32> for Rgb {
            type Output = Self;
            #[inline]
            fn $method(self, other: f32) -> Self {
                self.map(|x| x.$method(other))
            }
        }
    )+};
}

operator!(Add add, Sub sub, Mul mul, Div div);

/// `x` held between `low` and `high`. NaN gives `low`.
#[inline]
pub fn limit(x: f32, low: f32, high: f32) -> f32 {
    let x = if x > low { x } else { low };
    if x < high { x } else { high }
}

#[inline]
pub fn sat(x: f32) -> f32 {
    limit(x, 0.0, 1.0)
}

#[inline]
pub fn finite_or_zero(x: f32) -> f32 {
    if x.is_finite() { x } else { 0.0 }
}

/// `H`: the nearest half, for `x` within its range. This is inlined, and `f16`'s conversions are not.
#[inline]
pub fn half(x: f32) -> f32 {
    const LEAST_NORMAL: f32 = 1.0 / 16384.0;
    let binade = f32::from_bits(x.to_bits() & 0x7f80_0000);
    // A sum with this has the last place of the half.
    let rounder = limit(binade, LEAST_NORMAL, f32::MAX) * 8192.0;
    ((x.abs() + rounder) - rounder).copysign(x)
}

/// `T`: the half at or below `x`, which is from 0 to 1.
#[inline]
pub fn cut(x: f32) -> f32 {
    const STEPS: f32 = 16_777_216.0;
    f32::from_bits(((x * STEPS) as u32 as f32 / STEPS).to_bits() & 0xffff_e000)
}

/// Two to the power of `x`, which is held to ±126.
#[inline]
pub fn exp2(x: f32) -> f32 {
    const ROUNDER: f32 = 12_582_912.0;
    let x = limit(x, -126.0, 126.0);
    let whole = (x + ROUNDER) - ROUNDER;
    let t = (x - whole) * LN_2;
    let tail = 1.0 / 24.0 + t * (1.0 / 120.0 + t * (1.0 / 720.0 + t * (1.0 / 5040.0)));
    (1.0 + t * (1.0 + t * (0.5 + t * (1.0 / 6.0 + t * tail)))) * f32::from_bits(((whole as i32 + 127) as u32) << 23)
}

/// The natural logarithm of a positive normal number.
#[inline]
pub fn ln(x: f32) -> f32 {
    let exponent = (x.to_bits() as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits((x.to_bits() as i32 - (exponent << 23)) as u32);
    let s = (m - 1.0) / (m + 1.0);
    let q = s * s;
    exponent as f32 * LN_2 + s * (2.0 + q * (2.0 / 3.0 + q * (2.0 / 5.0 + q * (2.0 / 7.0 + q * (2.0 / 9.0)))))
}

#[inline]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// `x` to the power of a positive `y`. Zero for `x` at or below zero.
#[inline]
pub fn pow(x: f32, y: f32) -> f32 {
    if x < f32::MIN_POSITIVE { 0.0 } else { exp(y * ln(x)) }
}

/// From linear light, held to 0..1, to the sRGB curve.
#[inline]
pub fn srgb_encode(x: f32) -> f32 {
    match sat(x) {
        1.0 => 1.0,
        x if x <= 0.003_130_8 => x * 12.92,
        x => 1.055 * pow(x, 1.0 / 2.4) - 0.055,
    }
}

/// From the sRGB curve, 0 to 1, to linear light.
#[inline]
pub fn srgb_decode(x: f32) -> f32 {
    if x <= 0.04045 { x / 12.92 } else { pow((x + 0.055) / 1.055, 2.4) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use half::f16;

    #[test]
    fn half_rounds_every_tie_and_its_neighbours_as_the_library_does() {
        for bits in 0..f16::MAX.to_bits() {
            let (below, above) = (f16::from_bits(bits).to_f32(), f16::from_bits(bits + 1).to_f32());
            let tie = (below + above) / 2.0;
            for x in [below, tie.next_down(), tie, tie.next_up(), above].into_iter().flat_map(|x| [x, -x]) {
                assert_eq!(half(x).to_bits(), f16::from_f32(x).to_f32().to_bits(), "{x}");
            }
        }
    }

    #[test]
    fn curves_are_true_over_all_halves() {
        for x in (0..=0x3c00).map(|bits| f16::from_bits(bits).to_f32()) {
            let wide = f64::from(x);
            let encoded = if wide <= 0.0031308 { wide * 12.92 } else { 1.055 * wide.powf(1.0 / 2.4) - 0.055 };
            let decoded = if wide <= 0.04045 { wide / 12.92 } else { ((wide + 0.055) / 1.055).powf(2.4) };
            assert!((f64::from(srgb_encode(x)) - encoded).abs() <= 1e-6 * encoded, "{x}");
            assert!((f64::from(srgb_decode(x)) - decoded).abs() <= 2e-6 * decoded, "{x}");
        }
        assert_eq!([srgb_encode(1.0), srgb_decode(1.0), exp2(0.0), exp2(-3.0)], [1.0, 1.0, 1.0, 0.125]);
        for x in (0..=u16::MAX).map(|bits| f16::from_bits(bits).to_f32()).filter(|x| x.abs() <= 126.0) {
            assert!((f64::from(exp2(x)) / f64::from(x).exp2() - 1.0).abs() < 2e-7, "{x}");
        }
    }

    #[test]
    fn cut_goes_toward_zero() {
        for bits in 1..=0x3c00 {
            let (below, x) = (f16::from_bits(bits - 1).to_f32(), f16::from_bits(bits).to_f32());
            assert_eq!((cut(x), cut(x.next_down())), (x, below));
        }
    }
}
