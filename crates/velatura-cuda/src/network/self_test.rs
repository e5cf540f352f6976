//! Decides whether a device is exact, by comparing its steps and scalar functions with the reference's.

use super::catalogue::Catalogue;
use super::launch::Args;
use super::pack::Pack;
use super::tensor::channel_at;
use crate::driver::{Buffer, Geometry};
use crate::error::Result;
use rayon::prelude::*;
use std::fmt;
use velatura_net::f16;
use velatura_net::number::{dot, pow2, quantise, round, widen};
use velatura_net::scalar::{global_exp, inverse_length, recip, silu, window_exp};

/// One round for each of the distributions.
pub(super) const QUICK_ROUNDS: usize = 8;
/// Tokens times outputs in a round of the step test.
const OUTPUTS: usize = 64 * 32;

/// How many results differed from the reference.
#[derive(Clone, Copy, Debug)]
pub struct SelfTest {
    products: usize,
    wrong_code_products: usize,
    wrong_half_products: usize,
    wrong_scalars: usize,
}

impl SelfTest {
    /// Whether none did.
    pub fn is_exact(&self) -> bool {
        self.wrong_code_products + self.wrong_half_products + self.wrong_scalars == 0
    }

    pub(super) fn half_step_differs(&self) -> bool {
        self.wrong_half_products > 0
    }
}

impl fmt::Display for SelfTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { products, wrong_code_products: codes, wrong_half_products: halves, wrong_scalars: scalars } = self;
        write!(f, "the self-test differed from the reference in {codes} of {products} FP8 products, ")?;
        write!(f, "{halves} of {products} half products and {scalars} scalar results")
    }
}

pub(super) fn run(catalogue: &Catalogue, software_half_step: bool, rounds: usize) -> Result<SelfTest> {
    let bench = Bench { catalogue, software_half_step };
    let rounds: Vec<Round> = (0..rounds).map(Round::new).collect();
    let weights = Pack::columns(rounds.len(), |pack, i| rounds[i].pack_weights(pack));
    let input: Vec<u8> = rounds.iter().flat_map(Round::input).collect();
    let results = bench.launch("step_test", rounds.len(), &weights.0, &input, rounds.len() * 2 * OUTPUTS)?;
    let wrong = rounds.par_iter().zip(results.par_chunks(2 * OUTPUTS)).map(|(round, found)| round.count_wrong(found));
    let [wrong_code_products, wrong_half_products] = wrong.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);

    let scalars = bench.launch("scalar_test", 65536 / 128, &[], &[], 65536 * 8)?;
    let wrong_scalars = scalars.par_chunks(8).enumerate().map(|(bits, found)| wrong_scalars(bits as u16, found)).sum();
    Ok(SelfTest { products: rounds.len() * OUTPUTS, wrong_code_products, wrong_half_products, wrong_scalars })
}

/// Runs the two test kernels.
struct Bench<'a> {
    catalogue: &'a Catalogue,
    software_half_step: bool,
}

impl Bench<'_> {
    /// Returns the `halves` results of `blocks` blocks of the kernel.
    fn launch(&self, name: &str, blocks: usize, weights: &[u8], input: &[u8], halves: usize) -> Result<Vec<f16>> {
        let (gpu, kernel) = (&self.catalogue.gpu, self.catalogue.get(name)?);
        let stream = gpu.stream()?;
        let [input_at, output_at] = [weights.len(), weights.len() + input.len()];
        let buffer = Buffer::new(gpu, output_at + 2 * halves)?;
        buffer.write(&stream, 0, &[weights, input].concat())?;
        let address = |offset: usize| buffer.address() + offset as u64;
        let args = Args::bare(address(0), address(input_at), address(output_at));
        let args = args.with_software_half_step(self.software_half_step);
        let shared_bytes = kernel.shape.shared_bytes;
        let geometry = Geometry { grid: (blocks as u32, 1), block: (128, 1), shared_bytes, starts_early: false };
        // SAFETY: both test kernels take `Args`, and `run` sizes the three regions for this many blocks.
        unsafe { kernel.function.launch(&stream, geometry, args) }?;
        let mut results = vec![f16::ZERO; halves];
        buffer.read(&stream, output_at, &mut results)?;
        Ok(results)
    }
}

/// Each function is compared wherever the network can call it, and as far as its result is used.
fn wrong_scalars(bits: u16, found: &[f16]) -> usize {
    let h = f16::from_bits(bits);
    let same = |index: usize, expected: f16| h.is_nan() || found[index].to_bits() == expected.to_bits();
    let checks = [
        same(0, recip(h)),
        h.is_sign_negative() || same(1, inverse_length(h)),
        same(2, f16::from_bits(quantise(silu(h)).into())),
        same(3, window_exp(h)),
        same(4, global_exp(h)),
        found[5].to_bits() == u16::from(quantise(h)),
        same(6, widen(quantise(h))),
    ];
    checks.iter().filter(|&&right| !right).count()
}

/// Random halves almost never show how many bits a step keeps. These sum to a tie between two halves, which a product
/// of 2^-23 to 2^-26 may break. They keep the signs of `random`.
fn ties(row: usize, random: &[f16; 16]) -> [f16; 16] {
    let exponents = if row < 64 { [0, -11, -11 - row as i32 % 4] } else { [0, 0, -12] };
    // The smallest product is in the first step for some tokens, and in the second for others.
    let idle = |channel: usize| row < 64 && channel / 8 != row / 4 % 2;
    std::array::from_fn(|channel| match exponents.get(channel % 8) {
        Some(&exponent) if !idle(channel) => round(pow2(exponent)).copysign(random[channel]),
        _ => f16::ZERO,
    })
}

/// The operands of one block of the step test: rows 0..64 are tokens, and 64..96 the columns of the weights.
struct Round {
    codes: Vec<[u8; 64]>,
    halves: Vec<[f16; 16]>,
}

impl Round {
    fn new(index: usize) -> Self {
        // The least and the span of the magnitudes' bits, for codes and for halves, and how many in 16 are zero.
        const KINDS: [(u32, u32, u32, u32, u32); 8] = [
            (0x10, 0x30, 0x2000, 0x2000, 1),
            (0x00, 0x7f, 0x0000, 0x7800, 1),
            (0x00, 0x10, 0x0000, 0x1800, 3),
            (0x00, 0x60, 0x0000, 0x5000, 12),
            (0x60, 0x1f, 0x4800, 0x1800, 2),
            (0x30, 0x10, 0x3000, 0x1000, 0),
            (0x00, 0x48, 0x1800, 0x2800, 0),
            (0x20, 0x30, 0x2800, 0x1800, 6),
        ];
        let (least_code, codes, least_half, halves, zeros) = KINDS[index % KINDS.len()];
        let mut state = index as u64;
        let mut draw = |least: u32, span: u32, sign: u32| {
            state = state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(0x1405_7B7E_F767_814F);
            let random = (state >> 32) as u32;
            (if random % 16 < zeros { 0 } else { least + (random >> 5) % span }) | ((random >> 4 & 1) * sign)
        };
        let mut round = Self {
            codes: (0..96).map(|_| std::array::from_fn(|_| draw(least_code, codes, 0x80) as u8)).collect(),
            halves: (0..96)
                .map(|_| [(); 16].map(|()| f16::from_bits(draw(least_half, halves, 0x8000) as u16)))
                .collect(),
        };
        if index % KINDS.len() == KINDS.len() - 1 {
            round.halves.iter_mut().enumerate().for_each(|(row, halves)| *halves = ties(row, halves));
        }
        round
    }

    fn pack_weights(&self, pack: &mut Pack) {
        pack.part(|n| &self.codes[64 + n], 0..64, 0..32);
        pack.half_weights(16, 32, |c, n| self.halves[64 + n][c]);
    }

    /// `[tile][3 slabs][lane][4 words]`.
    fn input(&self) -> impl Iterator<Item = u8> {
        (0..4 * 3 * 32 * 4).flat_map(|i| {
            let (word, lane, slab, tile) = (i % 4, i / 4 % 32, i / 128 % 3, i / 384);
            let token = 16 * tile + lane / 4 * 2 + word % 2;
            std::array::from_fn::<_, 4, _>(|byte| match slab {
                2 => self.halves[token][word / 2 * 8 + lane % 4 * 2 + byte / 2].to_le_bytes()[byte % 2],
                _ => self.codes[token][32 * slab + word / 2 * 16 + channel_at(lane % 4 * 4 + byte)],
            })
        })
    }

    /// `found` is `[tile][codes, halves][16 outputs][lane][4 words][pair]`.
    fn count_wrong(&self, found: &[f16]) -> [usize; 2] {
        let mut wrong = [0; 2];
        for (i, &found) in found.iter().enumerate() {
            let (word, lane, kind, tile) = (i / 2 % 4, i / 8 % 32, i / 512 % 2, i / 1024);
            let token = 16 * tile + lane / 4 * 2 + word % 2;
            let column = 64 + i / 256 % 2 * 16 + word / 2 * 8 + lane % 4 * 2 + i % 2;
            let right = match kind {
                0 => found.to_bits() == dot(f16::ZERO, &self.codes[token], &self.codes[column]).to_bits(),
                // The kernels never use the sign of a zero from the half step.
                _ => found == dot(f16::ZERO, &self.halves[token], &self.halves[column]),
            };
            wrong[kind] += usize::from(!right);
        }
        wrong
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura_net::number::Operand;

    /// An operand of a step that keeps `BITS` fraction bits and folds `GROUP` products.
    #[derive(Clone, Copy)]
    struct Other<T, const BITS: i32, const GROUP: usize>(T);

    impl<T: Operand, const BITS: i32, const GROUP: usize> Operand for Other<T, BITS, GROUP> {
        const GROUP: usize = GROUP;
        const FRACTION_BITS: i32 = BITS;
        const LEAST_EXPONENT: i32 = T::LEAST_EXPONENT;
        fn value(self) -> f64 {
            self.0.value()
        }
    }

    fn differences<T: Operand, const K: usize, const BITS: i32, const GROUP: usize>(rows: &[[T; K]]) -> usize {
        let other = |row: &[T; K]| row.map(Other::<T, BITS, GROUP>);
        let pairs = rows[..64].iter().flat_map(|token| rows[64..].iter().map(move |column| (token, column)));
        pairs.filter(|(a, b)| dot(f16::ZERO, *a, *b) != dot(f16::ZERO, &other(a), &other(b))).count()
    }

    #[test]
    fn the_quick_rounds_tell_the_step_from_its_near_relatives() {
        let rounds: Vec<_> = (0..QUICK_ROUNDS).map(Round::new).collect();
        let count = |differences: fn(&Round) -> usize| rounds.iter().map(differences).sum::<usize>();
        assert_eq!(count(|r| differences::<_, 16, 24, 8>(&r.halves) + differences::<_, 64, 13, 16>(&r.codes)), 0);
        let relatives = [
            count(|round| differences::<_, 16, 23, 8>(&round.halves)),
            count(|round| differences::<_, 16, 25, 8>(&round.halves)),
            count(|round| differences::<_, 16, 24, 16>(&round.halves)),
            count(|round| differences::<_, 64, 14, 16>(&round.codes)),
            count(|round| differences::<_, 64, 13, 32>(&round.codes)),
        ];
        assert!(relatives.iter().all(|&count| count > 50), "{relatives:?}");
    }
}
