//! Each case reaches its situation: arithmetic with the fault that it is meant to catch gives other bytes.

use super::*;
use crate::check::reference::{Arithmetic, Variant};
use crate::number::{self, Operand, dot, ilog2, pow2, round};
use crate::{Boundary, Op, scalar};
use std::sync::LazyLock;

fn case(name: &str) -> Case {
    static TYPICAL: LazyLock<build::Draft> = LazyLock::new(build::Draft::typical);
    let (name, situation) = situations::ALL.into_iter().find(|(known, _)| *known == name).unwrap();
    situation(TYPICAL.clone()).finish(name)
}

fn trace(case: &Case, arithmetic: impl Arithmetic) -> Trace {
    case.trace(&mut Variant(Reference::new(case.network.clone(), case.field), arithmetic)).unwrap()
}

/// The specified arithmetic, which fails where it meets what the specification leaves open.
struct Legal;

impl Arithmetic for Legal {
    fn dot<T: Operand>(start: f16, a: &[T], b: &[T]) -> f16 {
        assert!(T::GROUP == 16 || a.iter().chain(b).all(|half| half.value().is_finite()));
        dot(start, a, b)
    }
}

/// The names of the tensors that show `fault`.
fn showing(case: &Case, fault: impl Arithmetic) -> Vec<String> {
    let differences = trace(case, fault).differences(&trace(case, Legal));
    differences.iter().map(|line| line.split(':').next().unwrap().into()).collect()
}

/// Fails unless `fault` shows after the blocks of each depth down to `deepest`.
fn assert_shows_down_to(deepest: usize, name: &str, fault: impl Arithmetic) {
    let case = case(name);
    let shown = showing(&case, fault);
    let blocks = case.network.steps.iter().filter(|step| matches!(step.op, Op::Block(_)));
    let shows = |boundary: Option<Boundary>| boundary.is_some_and(|boundary| shown.contains(&boundary.to_string()));
    let depths: Vec<_> = blocks.filter(|step| shows(step.boundary)).map(|step| step.depth).collect();
    assert!((0..=deepest).all(|depth| depths.contains(&depth)), "{name}: only {shown:?}");
}

/// Fails unless every boundary holds each of `codes`.
fn assert_everywhere(trace: &Trace, codes: &[u8]) {
    for (boundary, found) in &trace.boundaries {
        assert!(codes.iter().all(|code| found.contains(code)), "{boundary} lacks one of {codes:x?}");
    }
}

fn fma_through_f32(a: f16, b: f16, c: f16) -> f16 {
    f16::from_f32(a.to_f32().mul_add(b.to_f32(), c.to_f32()))
}

/// A step before its rounding, with products aligned to `2^-bits` of the largest exponent.
fn unrounded<T: Operand>(acc: f64, a: &[T], b: &[T], bits: i32) -> f64 {
    let pairs = || a.iter().zip(b).map(|(a, b)| (a.value(), b.value())).filter(|(a, b)| a * b != 0.0);
    let exponents = pairs().map(|(a, b)| ilog2(a).max(T::LEAST_EXPONENT) + ilog2(b).max(T::LEAST_EXPONENT));
    let unit = pow2(exponents.fold(if acc == 0.0 { -28 } else { ilog2(acc).max(-14) }, i32::max) - bits);
    pairs().map(|(a, b)| a * b).chain([acc]).map(|term| (term / unit).trunc() * unit).sum::<f64>() + 0.0
}

/// Defines a fault by what its step makes of the accumulator and one group.
macro_rules! faulty_step {
    ($name:ident, |$acc:ident, $a:ident, $b:ident| $step:expr) => {
        struct $name;
        impl Arithmetic for $name {
            fn dot<T: Operand>(start: f16, a: &[T], b: &[T]) -> f16 {
                a.chunks(T::GROUP).zip(b.chunks(T::GROUP)).fold(start, |$acc, ($a, $b)| $step)
            }
        }
    };
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn norms_show_double_rounding() {
    struct Twice;
    impl Arithmetic for Twice {
        fn inverse_norm(w: &[f16; 32]) -> f16 {
            let r = std::array::from_fn(|i| fma_through_f32(w[i], w[i], number::mul(w[i + 16], w[i + 16])));
            scalar::inverse_length(scalar::fold16(&r))
        }
    }
    assert_shows_down_to(6, "single rounding in norms", Twice);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn every_merge_shows_double_rounding() {
    struct Twice;
    impl Arithmetic for Twice {
        fn merge(lateral: f16, scale: f16, deep: f16) -> f16 {
            fma_through_f32(lateral, scale, deep)
        }
    }
    let shown = showing(&case("single rounding in merges"), Twice);
    assert_eq!(shown, ["block-19", "block-22", "block-24", "block-26", "block-28", "head"]);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn both_half_steps_show_double_rounding() {
    faulty_step!(Twice, |acc, a, b| f16::from_f32(unrounded(acc.to_f64(), a, b, T::FRACTION_BITS) as f32));
    let shown = showing(&case("single rounding in half steps"), Twice);
    assert!(shown.contains(&"block-0".into()) && shown.contains(&"head".into()), "{shown:?}");
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn the_head_shows_subnormals_given_their_own_exponent() {
    #[derive(Clone, Copy)]
    struct Normalised(f64);
    impl Operand for Normalised {
        const GROUP: usize = 8;
        const FRACTION_BITS: i32 = 24;
        const LEAST_EXPONENT: i32 = -24;
        fn value(self) -> f64 {
            self.0
        }
    }
    fn normalised<T: Operand>(halves: &[T]) -> Vec<Normalised> {
        halves.iter().map(|half| Normalised(half.value())).collect()
    }
    faulty_step!(Fault, |acc, a, b| if T::GROUP == 8 {
        dot(acc, &normalised(a), &normalised(b))
    } else {
        dot(acc, a, b)
    });
    assert_eq!(showing(&case("single rounding in half steps"), Fault), ["head"]);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn wide_halves_give_a_head_with_every_exponent_from_the_least_to_9() {
    let head = trace(&case("halves of every size"), Legal).head;
    let missing: Vec<_> =
        (-24..10).filter(|&exponent| head.iter().all(|&value| ilog2(value.into()) != exponent)).collect();
    assert_eq!(missing, [0; 0]);
}

/// A norm whose floor has these bits.
struct Floor<const BITS: u16>;

impl<const BITS: u16> Arithmetic for Floor<BITS> {
    fn inverse_norm(w: &[f16; 32]) -> f16 {
        scalar::rsqrt(f16::from_bits(scalar::sum_of_squares(w).to_bits().max(BITS)))
    }
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn zero_tokens_show_a_norm_without_a_floor() {
    assert_shows_down_to(6, "all-zero tokens", Floor::<0>);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn faint_norms_show_a_floor_at_the_least_normal_half_in_window_and_global_blocks() {
    assert_shows_down_to(6, "norms around their floor", Floor::<0x0400>);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn overflow_shows_a_floor_that_drops_nan() {
    struct DropsNan;
    impl Arithmetic for DropsNan {
        fn inverse_norm(w: &[f16; 32]) -> f16 {
            let squares = scalar::sum_of_squares(w);
            scalar::inverse_length(if squares.is_nan() { f16::ZERO } else { squares })
        }
    }
    // Only a global block adds spans, which may be infinities of both signs.
    assert_eq!(showing(&case("accumulators that overflow"), DropsNan), ["block-11", "block-18"]);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn signed_zeros_show_a_step_that_keeps_a_negative_zero() {
    faulty_step!(Keeps, |acc, a, b| Some(dot(acc, a, b)).filter(|&sum| sum != acc).unwrap_or(acc));
    // A global block adds spans, and -0 + +0 is +0 with or without the fault.
    assert_shows_down_to(5, "signed zeros", Keeps);
    assert_everywhere(&trace(&case("rejoin at depth 2"), Legal), &[0x00, 0x80]);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn saturation_reaches_every_boundary() {
    assert_everywhere(&trace(&case("saturation"), Legal), &[0x7e, 0xfe]);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn nan_weights_load_as_zero() {
    let case = case("NaN weight codes");
    let Op::Block(block) = &case.network.steps[1].op else { panic!("block 0 follows the entry") };
    let weights: Vec<u8> = block.qkv.columns().flatten().copied().collect();
    assert!(weights.iter().all(|code| code & 0x7f != 0x7f));
    assert!(weights.iter().filter(|&&code| code == 0).count() > weights.len() / 5);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn large_weights_show_one_more_kept_bit() {
    faulty_step!(Wider, |acc, a, b| if acc.is_finite() {
        round(unrounded(acc.to_f64(), a, b, T::FRACTION_BITS + 1))
    } else {
        acc
    });
    assert_shows_down_to(6, "weights up to 448", Wider);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn overflow_shows_an_accumulator_that_recovers() {
    faulty_step!(Recovers, |acc, a, b| dot(acc.clamp(f16::MIN, f16::MAX), a, b));
    assert_shows_down_to(6, "accumulators that overflow", Recovers);
    trace(&case("overflow in the production schedule"), Legal);
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn a_mismatch_says_how_many_where_first_and_both_values() {
    let case = case("rejoin at depth 1");
    let (mut expected, mut engine) = (case.reference().unwrap(), Reference::new(case.network.clone(), case.field));
    case.check(&mut engine, &expected).unwrap();
    expected.boundaries[0].1[(24 + 2) * 32 + 7] = 0x7e;
    let message = case.check(&mut engine, &expected).unwrap_err().to_string();
    for part in ["rejoin at depth 1: block-0: 1 of 12288", "x 2, y 1, channel 7", "expected 448"] {
        assert!(message.contains(part), "{message}");
    }
}
