//! Halves, E4M3 codes, and the dot-product step that every matrix product is a chain of.

use half::f16;

/// `2^exponent`, for exponents in the normal range of an `f64`.
#[inline]
pub const fn pow2(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The floor of the base-2 logarithm of `|x|`; very negative for zero.
#[inline]
pub const fn ilog2(x: f64) -> i32 {
    ((x.to_bits() >> 52) & 0x7ff) as i32 - 1023
}

/// `H`: `x` rounded once to half, ties to even.
///
/// `f16::from_f64` will not do: it rounds twice on some processors.
#[inline]
pub fn round(x: f64) -> f16 {
    if x.is_nan() {
        return f16::NAN;
    }
    let sign = if x.is_sign_negative() { 0x8000 } else { 0 };
    let exponent = ilog2(x).clamp(-14, 16);
    let significand = (x.abs() * pow2(10 - exponent)).min(2048.0).round_ties_even() as u32;
    let bits = (((exponent + 14) as u32) << 10) + significand;
    f16::from_bits(sign | bits.min(0x7c00) as u16)
}

/// `H(a + b)`.
#[inline]
pub fn add(a: f16, b: f16) -> f16 {
    round(a.to_f64() + b.to_f64())
}

/// `H(a * b)`.
#[inline]
pub fn mul(a: f16, b: f16) -> f16 {
    round(a.to_f64() * b.to_f64())
}

/// `H(a * b + c)`, rounded once. An `f64` drops bits of this sum only where they cannot decide a tie.
#[inline]
pub fn fma(a: f16, b: f16, c: f16) -> f16 {
    round(a.to_f64() * b.to_f64() + c.to_f64())
}

/// `Q`: the half rounded to a code, ties to even, saturating at 448. NaN gives zero; zeros keep their sign.
#[inline]
pub fn quantise(h: f16) -> u8 {
    if h.is_nan() {
        return 0;
    }
    let sign = if h.is_sign_negative() { 0x80 } else { 0 };
    let magnitude = h.to_f64().abs().min(448.0);
    let exponent = ilog2(magnitude).max(-6);
    let significand = (magnitude * pow2(3 - exponent)).round_ties_even() as u8;
    sign | ((((exponent + 6) as u8) << 3) + significand)
}

/// The code itself, or zero for the two NaN codes, which the network reads as that.
#[inline]
pub const fn without_nan(code: u8) -> u8 {
    if code & 0x7f == 0x7f { 0 } else { code }
}

/// The value of a code. The two NaN codes read as zero.
#[inline]
pub fn value(code: u8) -> f64 {
    const VALUES: [f64; 256] = {
        let mut values = [0.0; 256];
        let mut code = 0;
        while code < 0x7f {
            let (exponent, fraction) = (code as i32 >> 3, (code & 7) as f64);
            values[code] = if exponent == 0 { fraction * pow2(-9) } else { (8.0 + fraction) * pow2(exponent - 10) };
            values[code | 0x80] = -values[code];
            code += 1;
        }
        values
    };
    VALUES[code as usize]
}

/// The value of a code as a half, which holds it exactly.
#[inline]
pub fn widen(code: u8) -> f16 {
    round(value(code))
}

/// A kind of operand of the dot-product step: a code (`u8`) or a half.
pub trait Operand: Copy {
    /// Products that one step folds in.
    const GROUP: usize;
    /// Fraction bits that a term keeps below the largest exponent.
    const FRACTION_BITS: i32;
    /// The exponent of a subnormal operand.
    const LEAST_EXPONENT: i32;
    /// The operand's exact value.
    fn value(self) -> f64;
}

impl Operand for u8 {
    const GROUP: usize = 16;
    const FRACTION_BITS: i32 = 13;
    const LEAST_EXPONENT: i32 = -6;
    #[inline]
    fn value(self) -> f64 {
        value(self)
    }
}

impl Operand for f16 {
    const GROUP: usize = 8;
    const FRACTION_BITS: i32 = 24;
    const LEAST_EXPONENT: i32 = -14;
    #[inline]
    fn value(self) -> f64 {
        self.to_f64()
    }
}

/// Folds one group of products into a half accumulator, as the tensor cores of an Ada GPU do.
#[inline]
pub fn step<T: Operand>(acc: f16, a: &[T], b: &[T]) -> f16 {
    if !acc.is_finite() {
        return acc;
    }
    let acc = acc.to_f64();
    let pairs = || a.iter().zip(b).map(|(a, b)| (a.value(), b.value()));
    let exponent = |x: f64| ilog2(x).max(T::LEAST_EXPONENT);
    let products = pairs().filter(|(a, b)| a * b != 0.0).map(|(a, b)| exponent(a) + exponent(b));
    let Some(e) = products.chain((acc != 0.0).then(|| ilog2(acc).max(-14))).max() else {
        return f16::ZERO;
    };
    let align = |term: f64| (term * pow2(T::FRACTION_BITS - e)) as i64;
    let n = align(acc) + pairs().map(|(a, b)| align(a * b)).sum::<i64>();
    let result = round(n as f64 * pow2(e - T::FRACTION_BITS));
    if result == f16::ZERO { f16::ZERO } else { result }
}

/// One step for each group of `a` and `b`, in rising order.
pub fn dot<T: Operand>(start: f16, a: &[T], b: &[T]) -> f16 {
    a.chunks_exact(T::GROUP).zip(b.chunks_exact(T::GROUP)).fold(start, |acc, (a, b)| step(acc, a, b))
}
