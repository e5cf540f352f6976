//! The cases. tests.rs shows that each one reaches its situation.

use super::build::{Dice, Draft, code};
use crate::layout::Role::{self, *};
use crate::number::pow2;

type Situation = fn(Draft) -> Draft;

pub const ALL: [(&str, Situation); 14] = [
    ("rejoin at depth 1", |draft| draft.shallow(1)),
    ("rejoin at depth 2", |draft| signed_zeros(draft.shallow(2))),
    ("single rounding in norms", norms),
    ("single rounding in merges", merges),
    ("single rounding in half steps", half_steps),
    ("halves of every size", wide_halves),
    ("all-zero tokens", zero_tokens),
    ("norms around their floor", faint_norms),
    ("signed zeros", signed_zeros),
    ("saturation", saturation),
    ("NaN weight codes", nan_weights),
    ("weights up to 448", large_weights),
    ("accumulators that overflow", overflow),
    ("overflow in the production schedule", production_overflow),
];

const MATRICES: [Role; 8] = [Entry, Expand, Contract, Merge, Qkv, Project, Widen, Narrow];
const LEAST_CODE: f64 = pow2(-9);

/// Makes `f` the block's input.
fn without_feed(draft: Draft) -> Draft {
    draft.codes(&[Contract], |_, _, _| 0).halves(&[FfnSkip], |_, _, _| 1.0)
}

/// Makes every block hand its input on, so that what comes before it shows at its boundary.
fn transparent(draft: Draft) -> Draft {
    without_feed(draft).codes(&[Project], |_, _, _| 0).halves(&[AttnSkip], |_, _, _| 1.0)
}

/// The lower channels of queries and keys are odd numbers from 33 to 63. From 47 on, their squares are ties between
/// two halves, which only the square of an upper channel breaks: 2^-18, too little for an `f32` to keep.
fn norms(draft: Draft) -> Draft {
    let token = |channel: usize, dice: Dice| match channel % 16 {
        0 => 1.0,
        _ => dice.signed(&[1.0, 3.0, 5.0, 7.0, 9.0, 11.0, 13.0, 15.0]),
    };
    without_feed(draft)
        .codes(&[Qkv], |input, output, dice| match (input, output % 96 / 16) {
            (0, 0 | 2) => code(48.0 * dice.sign()),
            (0, 1 | 3) => code(LEAST_CODE),
            (1..16, 0 | 2) if input == 1 + Dice::new(output, 0).below(15) => code(1.0),
            (1..16, 4 | 5) => dice.code(0x20..=0x30),
            _ => 0,
        })
        .halves(&[AttnSkip], |_, _, _| 0.0)
        .halves(&[LateralScale], |_, _, _| 1.0)
        .codes(&[Narrow], |_, _, _| 0)
        .halves(&[DeepScale], |_, _, _| 0.0)
        .halves(&[Adapter], |input, output, _| f64::from(input == output))
        .lanes(|lane, _, dice| token(lane, dice))
        .inject(|site| code(token(site.channel, site.dice)))
}

/// 448 times 311/512 is 272.125, a tie between the halves 272 and 272.25, and those go to different codes. The deeper
/// level adds ±2^-18, too little for an `f32` to keep.
fn merges(draft: Draft) -> Draft {
    transparent(draft)
        .halves(&[LateralScale], |_, _, _| 311.0 / 512.0)
        .halves(&[DeepScale], |_, _, _| LEAST_CODE)
        .codes(&[Narrow], |input, output, _| code(f64::from(input == output) * LEAST_CODE))
        .inject(|site| code(site.dice.sign() * if site.lateral { 448.0 } else { LEAST_CODE }))
}

/// The adapter and the head sum 1.0625, ±2^-11 and ±2^-24: a tie between two halves, broken by a 25th bit. The
/// head's last output sums ±128.5 and ±2^-10 under subnormal weights, whose exponent of -14 must lose the latter.
fn half_steps(draft: Draft) -> Draft {
    let term = |channel: usize| match channel {
        0 => 1.0625,
        1 => pow2(-11),
        2 => pow2(-24),
        16 => 128.5,
        17 => pow2(-10),
        _ => 0.0,
    };
    transparent(draft.shallow(1))
        .halves(&[Adapter], |_, _, dice| dice.sign())
        .halves(&[Head], |input, output, dice| {
            dice.sign() * if output == 3 { pow2(-24) * f64::from(input >= 16) } else { f64::from(input < 16) }
        })
        .lanes(|lane, _, dice| dice.sign() * term(lane))
        .halves(&[LateralScale], |channel, _, _| term(channel))
        .halves(&[DeepScale], |_, _, _| 0.0)
        .inject(|site| code(site.dice.sign()))
}

/// Lanes and stored halves with every exponent, subnormals included.
fn wide_halves(draft: Draft) -> Draft {
    draft
        .shallow(2)
        .lanes(|_, pixel, dice| dice.half(pow2(15 - pixel.below(36) as i32)))
        .halves(&[Adapter], |_, _, dice| dice.half(0.125))
        .halves(&[Head], |_, output, dice| dice.half([pow2(-23), pow2(-12), 1.0, 65504.0][output]))
        .halves(&[Prior, Scales], |_, _, dice| dice.half(65504.0))
        .halves(&[FfnSkip, AttnSkip, LateralScale, DeepScale], |_, _, dice| {
            if dice.roll(1).below(4) == 0 { dice.half(2.0) } else { 1.0 }
        })
}

/// Norms whose sum is zero: of zeros, and of values too small to square.
fn zero_tokens(draft: Draft) -> Draft {
    draft
        .codes(&[Qkv], |input, _, dice| dice.code(0..=if input == 5 { 3 } else { 0x20 }))
        .halves(&[Adapter], |input, output, dice| if input == 0 { f64::from(output == 5) } else { dice.half(1.0) })
        .lanes(|lane, pixel, dice| [0.0, f64::from(lane == 0) * LEAST_CODE, dice.half(1.0)][pixel.below(3)])
        .inject(|site| match site.token.below(4) {
            0 => 0,
            1 => site.dice.code(0..=0),
            2 => u8::from(site.channel == 5),
            _ => site.dice.code(0..=0x38),
        })
}

/// Each channel of a query or key is one input times the least code, or zero. For inputs near 1, sixteen of those
/// square to about the floor. Queries have four and keys all 32, so sums lie on both sides of it at every depth.
fn faint_norms(draft: Draft) -> Draft {
    draft.codes(&[Qkv], |input, output, dice| {
        let is_chosen = input == Dice::new(output, 0).below(32);
        match output % 96 / 32 {
            0 if is_chosen && output % 8 == 0 => dice.code(1..=1),
            1 if is_chosen => dice.code(1..=1),
            2 => dice.code(0..=0x18),
            _ => 0,
        }
    })
}

/// Zeros of both signs, and values that round to them, in skips, pools and merges.
fn signed_zeros(draft: Draft) -> Draft {
    draft
        .codes(&[Contract, Merge, Project, Widen, Narrow], |input, output, dice| {
            dice.code(0..=u8::from(input % 32 == output % 32 && output % 2 == 0))
        })
        .halves(&[FfnSkip, AttnSkip, LateralScale, DeepScale], |_, _, dice| {
            dice.signed(&[0.0, pow2(-15), 0.5, 1.0, 1.0])
        })
        .halves(&[Head], |_, _, dice| dice.signed(&[0.0, pow2(-24), pow2(-18)]))
        .lanes(|_, _, dice| dice.signed(&[0.0, pow2(-24), pow2(-10)]))
        .inject(|site| site.dice.code(0..=1))
}

/// Finite halves far beyond 448 at every depth.
fn saturation(draft: Draft) -> Draft {
    draft.lanes(|_, _, dice| dice.half(4096.0)).halves(&[FfnSkip, AttnSkip], |_, _, dice| dice.signed(&[1.5, 2.0]))
}

fn nan_weights(draft: Draft) -> Draft {
    draft.shallow(3).stored(&MATRICES, |dice| if dice.roll(1).below(4) == 0 { 0x7f } else { 0 } | dice.code(0..=0x20))
}

/// A few weights of every size among small ones, so that the terms of a step differ widely and most sums are finite.
fn large_weights(draft: Draft) -> Draft {
    draft
        .sparing_the_end()
        .codes(&MATRICES, |input, _, dice| dice.code(0..=if dice.roll(1).below(64 + input) == 0 { 0x7e } else { 0x0f }))
        .inject(|site| site.dice.code(0..=[0x08, 0x20, 0x38, 0x7e][site.token.below(4)]))
}

/// Sums that become infinite and must stay so, spans that add infinities of both signs, and NaN as a start value.
fn production_overflow(draft: Draft) -> Draft {
    draft
        .sparing_the_end()
        .lanes(|_, pixel, dice| dice.half([1.0, 4096.0][pixel.below(2)]))
        .codes(&MATRICES, |_, output, dice| dice.code(0..=[0x30, 0x50, 0x60, 0x7e][output / 32 % 2 + output % 3]))
        .halves(&[FfnSkip, AttnSkip, LateralScale], |_, _, dice| dice.signed(&[0.0, 1.0, 1.0, 200.0]))
}

/// The same, with each block's input of several sizes.
fn overflow(draft: Draft) -> Draft {
    production_overflow(draft).inject(|site| site.dice.code(0..=[0x10, 0x40, 0x7e][site.token.below(3)]))
}
