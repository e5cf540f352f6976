//! The bound admits a GPU's way of summing, and catches planted faults.

use super::*;
use crate::number::{dot, step};
use crate::{Boundary, Op, Size, generate, number};
use std::sync::LazyLock;

/// The small test model, with one of its global blocks.
static YARDSTICK: LazyLock<Yardstick> = LazyLock::new(|| {
    let network = Arc::new(generate::small_network_without(12..=18));
    let field = Field::for_tests(Size::new(32, 32));
    Yardstick::new(network.clone(), field, generate::lanes(field, 1), &mut Reference::new(network, field)).unwrap()
});

/// A half accumulator over 32 products at once.
struct Whole;

impl Arithmetic for Whole {
    fn dot<T: Operand>(start: f16, a: &[T], b: &[T]) -> f16 {
        a.chunks(2 * T::GROUP).zip(b.chunks(2 * T::GROUP)).fold(start, |acc, (a, b)| step(acc, a, b))
    }
}

/// An operand that was widened to a half, which holds any code.
#[derive(Clone, Copy)]
struct Widened(f64);

impl Operand for Widened {
    const GROUP: usize = f16::GROUP;
    const FRACTION_BITS: i32 = f16::FRACTION_BITS;
    const LEAST_EXPONENT: i32 = f16::LEAST_EXPONENT;
    fn value(self) -> f64 {
        self.0
    }
}

/// Ampere has no FP8. It multiplies halves, and rounds its half accumulator after every 8 products.
struct Ampere;

impl Arithmetic for Ampere {
    fn dot<T: Operand>(start: f16, a: &[T], b: &[T]) -> f16 {
        let widened = |operands: &[T; 8]| operands.map(|operand| Widened(operand.value()));
        let groups = a.as_chunks().0.iter().zip(b.as_chunks().0);
        groups.fold(start, |acc, (a, b)| step(acc, &widened(a), &widened(b)))
    }
}

/// The tensors that are beyond their bounds.
fn broken(network: Arc<Network>, arithmetic: impl Arithmetic, accumulator: Accumulator) -> Vec<String> {
    let distances =
        YARDSTICK.blocks(&mut Variant(Reference::new(network, YARDSTICK.exact.field), arithmetic), accumulator);
    distances.unwrap().into_iter().filter(|distance| distance.found > distance.bound).map(|far| far.name).collect()
}

/// The network with one channel of block 3's skip connection multiplied by `factor`.
fn with_a_wrong_channel(factor: f64) -> Arc<Network> {
    let mut network = Network::clone(&YARDSTICK.network);
    let step = network.steps.iter_mut().find(|step| step.boundary == Some(Boundary::Block(3))).unwrap();
    let Op::Block(block) = &mut step.op else { panic!("block 3 is a block") };
    block.ffn_skip[9] = number::mul(block.ffn_skip[9], round(factor));
    Arc::new(network)
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn with_a_half_accumulator_only_the_block_with_a_wrong_channel_breaks_it() {
    assert_eq!(broken(with_a_wrong_channel(-1.0), Whole, Accumulator::Half), ["block-3"]);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn with_amperes_rounding_only_the_block_with_a_wrong_channel_breaks_it() {
    let mut ampere = Variant(Reference::new(YARDSTICK.network.clone(), YARDSTICK.exact.field), Ampere);
    YARDSTICK.check(&mut ampere, Accumulator::HalfByEights).unwrap();
    assert_eq!(broken(with_a_wrong_channel(-1.0), Ampere, Accumulator::HalfByEights), ["block-3"]);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn with_single_sums_a_channel_that_is_3_percent_off_breaks_it() {
    assert_eq!(broken(with_a_wrong_channel(0.97), Ideal, Accumulator::Single), ["block-3"]);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn sums_of_seven_bits_break_it() {
    struct Coarse;
    impl Arithmetic for Coarse {
        fn dot<T: Operand>(start: f16, a: &[T], b: &[T]) -> f16 {
            f16::from_bits(dot(start, a, b).to_bits() & !15)
        }
    }
    let broken = broken(YARDSTICK.network.clone(), Coarse, Accumulator::Half);
    assert!(broken.len() > YARDSTICK.exact.boundaries.len() * 3 / 4, "{broken:?}");
}
