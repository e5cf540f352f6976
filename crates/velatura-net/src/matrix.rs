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
    /// Reads `inputs` by `outputs` codes in the stored packing, which is that of the tensor cores' operands: 512 bytes
    /// for 32 inputs and 16 outputs, of which each of 32 threads loads 16.
    pub(crate) fn unpack(bytes: &[u8], inputs: usize, outputs: usize) -> Self {
        let mut weights = vec![0; inputs * outputs];
        weights.par_chunks_mut(inputs).enumerate().with_min_len(64).for_each(|(n, column)| {
            for (slab, group) in column.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                let tile = slab * 32 * outputs + n / 16 * 512;
                let (first_thread, upper_outputs) = (n % 8 * 4, n % 16 / 8);
                let packed = &bytes[tile + 16 * first_thread + 8 * upper_outputs..][..56];
                // Four threads share an output. Each has one pair of every 8 inputs.
                *group = std::array::from_fn(|input| {
                    let (thread, pair) = (input % 8 / 2, input / 8);
                    packed[16 * thread + 2 * pair + input % 2]
                });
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
        let at = |input: usize, output: usize| {
            let tile = input / 16 * outputs.div_ceil(16) + output / 16;
            halves[256 * tile + place_in_tile(output % 16, input % 16, [4, 2])]
        };
        Self { inputs, weights: (0..inputs * outputs).map(|i| at(i % inputs, i / inputs)).collect() }
    }
}

/// Where a half is stored in a tile of 16 by 16. Each of 32 threads has 8: a pair of columns in each quarter of the
/// tile. `strides` lead from a thread's first pair to that of the lower lines, and to that of the later columns.
fn place_in_tile(line: usize, column: usize, strides: [usize; 2]) -> usize {
    let thread = line % 8 * 4 + column % 8 / 2;
    8 * thread + line / 8 * strides[0] + column / 8 * strides[1] + column % 2
}

/// Reads the priors of a block into `[head][query slot][key slot]`.
pub(crate) fn unpack_prior(halves: &[f16]) -> Vec<f16> {
    let at = |query: usize, key: usize| {
        let tile = query / 16 * 4 + key / 16;
        256 * tile + place_in_tile(query % 16, key % 16, [2, 4])
    };
    halves.chunks_exact(4096).flat_map(|head| (0..4096).map(move |n| head[at(n / 64, n % 64)])).collect()
}
