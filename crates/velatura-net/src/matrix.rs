//! Weight matrices in plain order, and the packings that they are stored in.

use crate::number::without_nan;
use half::f16;
use rayon::prelude::*;

/// A matrix that holds the weights of each output together, by rising input channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix<T> {
    inputs: usize,
    weights: Vec<T>,
}

/// A matrix of codes. It never holds a NaN code: those are loaded as zero.
pub type CodeMatrix = Matrix<u8>;
/// A matrix of halves.
pub type HalfMatrix = Matrix<f16>;

impl<T> Matrix<T> {
    /// Replaces each weight by a function of its input and its output.
    pub(crate) fn fill(&mut self, weight: impl Fn(usize, usize) -> T) {
        for (output, column) in self.weights.chunks_exact_mut(self.inputs).enumerate() {
            column.iter_mut().enumerate().for_each(|(input, slot)| *slot = weight(input, output));
        }
    }

    /// Input channels.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// Output channels.
    pub fn outputs(&self) -> usize {
        self.weights.len() / self.inputs
    }

    /// The weights into `output`.
    pub fn column(&self, output: usize) -> &[T] {
        &self.weights[output * self.inputs..][..self.inputs]
    }

    /// The weights into each output in turn.
    pub fn columns(&self) -> std::slice::ChunksExact<'_, T> {
        self.weights.chunks_exact(self.inputs)
    }
}

impl CodeMatrix {
    /// Reads `inputs` by `outputs` codes in the stored packing.
    pub(crate) fn unpack(bytes: &[u8], inputs: usize, outputs: usize) -> Self {
        let mut weights = vec![0; inputs * outputs];
        weights.par_chunks_mut(inputs).enumerate().with_min_len(64).for_each(|(n, column)| {
            for (slab, group) in column.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                let packed = &bytes[slab * 32 * outputs + n / 16 * 512 + n % 8 * 64 + n % 16 / 8 * 8..][..56];
                *group = std::array::from_fn(|c| packed[c % 8 / 2 * 16 + c / 16 * 4 + c % 16 / 8 * 2 + c % 2]);
            }
            column.iter_mut().for_each(|code| *code = without_nan(*code));
        });
        Self { inputs, weights }
    }

    /// Whether every weight is zero.
    pub fn is_zero(&self) -> bool {
        self.weights.iter().all(|code| code & 0x7f == 0)
    }
}

impl HalfMatrix {
    /// Reads the first `outputs` columns of a matrix in the stored packing.
    pub(crate) fn unpack(halves: &[f16], inputs: usize, outputs: usize) -> Self {
        let at = |c: usize, n: usize| {
            let tile = c / 16 * outputs.div_ceil(16) + n / 16;
            halves[tile * 256 + n % 8 * 32 + c % 8 / 2 * 8 + n % 16 / 8 * 4 + c % 16 / 8 * 2 + c % 2]
        };
        Self { inputs, weights: (0..inputs * outputs).map(|i| at(i % inputs, i / inputs)).collect() }
    }
}

/// Reads the priors of a block into `[head][query slot][key slot]`.
pub(crate) fn unpack_prior(halves: &[f16]) -> Vec<f16> {
    let at = |i: usize, j: usize| {
        i / 16 * 1024 + j / 16 * 256 + i % 8 * 32 + j % 8 / 2 * 8 + j % 16 / 8 * 4 + i % 16 / 8 * 2 + j % 2
    };
    halves.chunks_exact(4096).flat_map(|head| (0..4096).map(move |n| head[at(n / 64, n % 64)])).collect()
}
