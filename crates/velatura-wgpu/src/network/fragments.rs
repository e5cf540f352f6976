//! A launch's parameters as the kernels of shaders/matrix/fragments read them, in the order of their use, and
//! the order of those kernels' tensors.
//!
//! A panel is `[tile of 8 outputs][step][invocation][4 inputs]`, as halves. strips.glsl says what an invocation holds.

use super::call;
use super::kernels::Kernel;
use super::program::{Launch, SLAB, Tensor};
use velatura_net::number::widen;
use velatura_net::{CodeMatrix, DEPTHS, Field, HEAD_LANES, LANES, f16};

/// Tokens in a window, and in a strip.
const SLOTS: usize = 64;
const STRIP: usize = 16;
/// A subgroup is 8 lines of 4 quarters.
const LINES: usize = 8;
const QUARTERS: usize = 4;

/// Which channels of a product's result an invocation gets.
#[derive(Clone, Copy)]
enum Order {
    /// Eight in a row, as it would from a tensor.
    InPieces,
    /// Every fourth, which are those that a norm sums first.
    ForNorm,
}

impl Order {
    /// The channel in a column of a tile of results. Quarter `column / 2` holds it.
    fn channel(self, tile: usize, column: usize) -> usize {
        let (quarter, half) = (column / 2, column % 2);
        match self {
            Self::InPieces => 8 * quarter + 2 * tile + half,
            Self::ForNorm => 8 * tile + 4 * half + quarter,
        }
    }
}

/// The panels so far, as the bits of halves.
struct Panels {
    halves: Vec<u16>,
    /// The bits of each code's value.
    values: [u16; 256],
}

impl Panels {
    /// Adds the panel whose weights into each output `column` gives.
    fn push(&mut self, order: Order, column: impl Fn(usize) -> [u16; SLAB]) {
        for tile in 0..SLAB / LINES {
            for line in 0..LINES {
                self.halves.extend(column(order.channel(tile, line)));
            }
        }
    }

    /// Adds every panel of some slabs of a matrix's outputs.
    fn push_slabs(&mut self, order: Order, matrix: &CodeMatrix, slabs: std::ops::Range<usize>) {
        let values = self.values;
        let columns: Vec<_> = matrix.columns().skip(SLAB * slabs.start).take(SLAB * slabs.len()).collect();
        for columns in columns.chunks(SLAB) {
            for first in (0..matrix.inputs()).step_by(SLAB) {
                self.push(order, |output| std::array::from_fn(|at| values[usize::from(columns[output][first + at])]));
            }
        }
    }

    fn push_matrix(&mut self, matrix: &CodeMatrix) {
        self.push_slabs(Order::InPieces, matrix, 0..matrix.outputs() / SLAB);
    }

    fn push_head(&mut self, qkv: &CodeMatrix, head: usize) {
        self.push_slabs(Order::ForNorm, qkv, 3 * head..3 * head + 2);
        self.push_slabs(Order::InPieces, qkv, 3 * head + 2..3 * head + 3);
    }

    /// Adds a matrix of halves, which is `[input][output]`, padded with zeros.
    fn push_floats(&mut self, floats: &[f32], inputs: usize, outputs: usize) {
        let weight = |input, output| {
            if input < inputs && output < outputs { floats[input * outputs + output] } else { 0.0 }
        };
        self.push(Order::InPieces, |output| {
            std::array::from_fn(|input| f16::from_f32(weight(input, output)).to_bits())
        });
    }

    /// In each tile, puts the first four halves of every invocation before the others, as `tile_at` loads them.
    fn halve_tiles(&mut self) {
        const INVOCATIONS: usize = LINES * QUARTERS;
        for tile in self.halves.as_chunks_mut::<4>().0.as_chunks_mut::<{ 2 * INVOCATIONS }>().0 {
            *tile = std::array::from_fn(|at| tile[2 * (at % INVOCATIONS) + at / INVOCATIONS]);
        }
    }

    /// Adds one head's prior, as the tiles of f32 that each strip's scores start from.
    fn push_prior(&mut self, priors: &[f32], head: usize) {
        for top in (0..SLOTS).step_by(STRIP) {
            for left in (0..SLOTS).step_by(2 * QUARTERS) {
                for lane in 0..LINES * QUARTERS {
                    let upper = (head * SLOTS + top + lane / QUARTERS) * SLOTS + left + 2 * (lane % QUARTERS);
                    let lower = upper + LINES * SLOTS;
                    let sums = [upper, upper + 1, lower, lower + 1].map(|at| priors[at]);
                    self.halves.extend(bytemuck::cast::<_, [u16; 8]>(sums));
                }
            }
        }
    }
}

/// The panels of a launch, as the bits of halves.
pub fn of_launch(matrices: &[&CodeMatrix], launch: &Launch, floats: &[f32]) -> Vec<u16> {
    let values = std::array::from_fn(|code| widen(code as u8).to_bits());
    let mut panels = Panels { halves: Vec::with_capacity(launch.weights), values };
    let (call, parameters) = (&launch.call, |first: u32| &floats[4 * first as usize..]);
    match (launch.kernel, matrices) {
        (Kernel::Block, [feed @ .., qkv, project]) => {
            let (experts, merge) = feed.as_chunks();
            for (head, [expand, contract]) in experts.iter().enumerate() {
                if call.flags & call::FROM_LANES != 0 {
                    panels.push_floats(parameters(call.adapter), LANES, SLAB);
                }
                panels.push_matrix(expand);
                panels.push_matrix(contract);
                if let [merge] = merge {
                    panels.push_slabs(Order::InPieces, merge, head..head + 1);
                }
                panels.push_head(qkv, head);
                panels.push_slabs(Order::InPieces, project, head..head + 1);
                if call.flags & call::TO_HEAD != 0 {
                    panels.push_floats(parameters(call.head), SLAB, HEAD_LANES);
                }
                panels.push_prior(parameters(call.prior), head);
            }
        }
        (Kernel::Branches, [entry, branches @ ..]) => {
            for (branch, [expand, contract]) in branches.as_chunks().0.iter().enumerate() {
                panels.push_slabs(Order::InPieces, entry, 2 * branch..2 * branch + 2);
                panels.push_matrix(expand);
                panels.push_matrix(contract);
            }
        }
        (Kernel::Window | Kernel::GlobalQkv, [qkv]) => {
            let heads = qkv.inputs() / SLAB;
            (0..heads).for_each(|head| panels.push_head(qkv, head));
            if launch.kernel == Kernel::Window {
                (0..heads).for_each(|head| panels.push_prior(parameters(call.prior), head));
            }
        }
        _ => matrices.iter().for_each(|matrix| panels.push_matrix(matrix)),
    }
    panels.halve_tiles();
    panels.halves
}

/// Where a widened tensor has the half that is at `index` in `[y][x][channel]`. tokens.glsl describes that.
pub fn place_in_strips(tensor: Tensor, field: Field, index: usize) -> usize {
    let (channels, width) = (2 * tensor.words, field.at(tensor.depth).width);
    let (token, channel) = (index / channels, index % channels);
    let (x, y) = (token % width, token / width);
    let in_squares = STRIP * (y / 4 * (width / 4) + x / 4) + 4 * (y % 4) + x % 4;
    let slot = if tensor.depth + 1 == DEPTHS { token } else { in_squares };

    let (strip, row, line) = (slot / STRIP, slot % STRIP / LINES, slot % LINES);
    let (slab, quarter, pair) = (channel / SLAB, channel % SLAB / 8, channel % 8 / 2);
    let (step, word) = (pair / 2, pair % 2 * 2 + row);
    let piece = 64 * slab + 32 * step + QUARTERS * line + quarter;
    strip * STRIP * channels + 8 * piece + 2 * word + channel % 2
}
