//! The scalar functions over every half, against integer arithmetic that shares no code with them.

use crate::{f16, number, scalar};
use proptest::prelude::*;
use std::sync::LazyLock;

/// Exact values count units of 2^-48, which every product of two halves is a multiple of.
const ONE: i128 = 1 << 48;

/// The magnitudes of a format's bit patterns, rising.
fn ladder(patterns: i128, fraction_bits: u32, least: i128) -> Vec<i128> {
    let steps = (0..patterns).map(|bits| least << ((bits >> fraction_bits).max(1) - 1));
    steps.scan(0, |value, step| Some(std::mem::replace(value, *value + step))).collect()
}

/// Ends in 65536, which stands for infinity.
static HALVES: LazyLock<Vec<i128>> = LazyLock::new(|| ladder(0x7c01, 10, ONE >> 24));
static CODES: LazyLock<Vec<i128>> = LazyLock::new(|| ladder(0x7f, 3, ONE >> 9));

/// The nearest rung to a value, ties to even. `compare` orders a sum of two rungs against twice that value.
fn nearest(ladder: &[i128], compare: impl Fn(i128) -> std::cmp::Ordering) -> usize {
    let below = ladder.partition_point(|&rung| compare(2 * rung).is_le()) - 1;
    match ladder.get(below + 1).map(|above| compare(ladder[below] + above)) {
        Some(order) if order.is_lt() || order.is_eq() && below % 2 == 1 => below + 1,
        _ => below,
    }
}

fn exact(half: u16) -> i128 {
    HALVES[usize::from(half & 0x7fff)] * if half >> 15 == 1 { -1 } else { 1 }
}

fn h(value: i128) -> u16 {
    nearest(&HALVES, |sum| sum.cmp(&(2 * value.abs()))) as u16 | u16::from(value < 0) << 15
}

fn times(a: i128, b: i128) -> i128 {
    (a >> 24) * (b >> 24)
}

fn decimal(digits: i128, places: u32) -> i128 {
    assert_eq!(digits * ONE % 10i128.pow(places), 0, "the constant is a binary fraction");
    digits * ONE / 10i128.pow(places)
}

fn finite() -> impl Iterator<Item = (u16, f16)> {
    (0..=u16::MAX).map(|bits| (bits, f16::from_bits(bits))).filter(|(bits, _)| bits & 0x7c00 != 0x7c00)
}

#[test]
fn round_is_right_at_and_beside_every_tie() {
    for pair in HALVES.windows(2) {
        let tie = (pair[0] + pair[1]) / 2;
        for value in [pair[0], tie - (tie >> 20), tie, tie + (tie >> 20), -tie] {
            assert_eq!(number::round(value as f64 / ONE as f64).to_bits(), h(value), "{value}");
        }
    }
}

#[test]
fn quantise_and_value_are_right() {
    for bits in 0..=u16::MAX {
        let magnitude = || nearest(&CODES, |sum| sum.cmp(&(2 * exact(bits).abs()))) as u8;
        let expected = if bits & 0x7fff > 0x7c00 { 0 } else { magnitude() | (bits >> 8) as u8 & 0x80 };
        assert_eq!(number::quantise(f16::from_bits(bits)), expected, "{bits:#x}");
    }
    for (code, &value) in (0u8..).zip(CODES.iter()) {
        assert_eq!([code, code | 0x80].map(|code| number::widen(code).to_bits()), [h(value), h(value) | 0x8000]);
    }
    assert_eq!((CODES[0x7e], number::value(0x7f), number::value(0xff)), (448 * ONE, 0.0, 0.0));
}

#[test]
fn silu_is_right() {
    for (bits, half) in finite() {
        let c = exact(bits).clamp(-4 * ONE, 4 * ONE);
        let p = exact(h(decimal(447265625, 9) - times(decimal(55908203125, 12), c.abs())));
        let p = h(times(c, p) + decimal(89453125, 8));
        let expected = h(times(exact(bits), exact(p)).abs()) | (bits ^ p) & 0x8000;
        assert_eq!(scalar::silu(half).to_bits(), expected, "{half}");
    }
    assert!(scalar::silu(f16::INFINITY) == f16::INFINITY && scalar::silu(f16::NEG_INFINITY).is_nan());
}

#[test]
fn the_exponentials_are_right() {
    for (bits, half) in finite().chain([f16::INFINITY, f16::NEG_INFINITY].map(|half| (half.to_bits(), half))) {
        let line = |slope, offset, least, most| h(exact(h(times(exact(bits), slope) + offset)).clamp(least, most));
        let t = line(decimal(44921875, 9), decimal(130078125, 8), decimal(103125, 5), decimal(15693359375, 10));
        assert_eq!(scalar::window_exp(half).to_bits(), (t << 5).wrapping_add(0x8000), "{half}");
        let t =
            line(decimal(8953857421875, 14), decimal(1708984375, 9), decimal(1439453125, 9), decimal(19775390625, 10));
        assert_eq!(scalar::global_exp(half).to_bits(), (t << 4).wrapping_add(0x4000), "{half}");
    }
}

/// The nearest rung to a positive value, on a ladder of whole numbers with 24 significant bits, as an `f32` has.
fn nearest_f32(compare: impl Fn(i128) -> std::cmp::Ordering) -> i128 {
    let top = (24..67).find(|&bit| compare(2 << bit).is_gt()).unwrap();
    let below =
        (top - 24..top).rev().fold(0, |x, bit| if compare(2 * (x | 1 << bit)).is_le() { x | 1 << bit } else { x });
    let step = 1 << (top - 24);
    let order = compare(2 * below + step);
    if order.is_lt() || order.is_eq() && below & step != 0 { below + step } else { below }
}

#[test]
fn recip_and_rsqrt_are_right() {
    let inverse =
        |x: i128| if x <= ONE >> 17 { 0x7c00 } else { h(nearest_f32(|sum| (sum * (x >> 4)).cmp(&(ONE * ONE / 8)))) };
    for (bits, half) in finite().filter(|&(bits, _)| (1..0x8000).contains(&bits)) {
        let x = exact(bits);
        assert_eq!([half, -half].map(|x| scalar::recip(x).to_bits()), [inverse(x), inverse(x) | 0x8000], "{half}");
        let root = nearest_f32(|sum| (sum * sum).cmp(&(4 * x * ONE)));
        assert_eq!(scalar::rsqrt(half).to_bits(), inverse(root), "{half}");
    }
    assert_eq!([f16::ZERO, f16::INFINITY].map(scalar::rsqrt), [f16::INFINITY, f16::ZERO]);
}

#[test]
fn the_norm_has_a_floor_that_keeps_nan() {
    for (bits, half) in finite().filter(|&(bits, _)| bits < 0x8000) {
        let expected = if bits <= 0x0410 { f16::from_f32(127.0) } else { scalar::rsqrt(half) };
        assert_eq!(scalar::inverse_length(half), expected, "{half}");
    }
    assert!(scalar::inverse_length(f16::NAN).is_nan());
}

fn any_finite() -> impl Strategy<Value = u16> {
    (0u16..0x7c00, any::<bool>()).prop_map(|(bits, negative)| bits | u16::from(negative) << 15)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn fma_rounds_once(a in any_finite(), b in any_finite(), c in any_finite(), short in 0u32..11) {
        // Short significands make products that are ties.
        let (a, b) = (a >> short << short, b >> (10 - short) << (10 - short));
        let sum = times(exact(a), exact(b)) + exact(c);
        prop_assume!(sum != 0);
        prop_assert_eq!(number::fma(f16::from_bits(a), f16::from_bits(b), f16::from_bits(c)).to_bits(), h(sum));
    }
}
