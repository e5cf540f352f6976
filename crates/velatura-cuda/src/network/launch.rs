//! A call's arguments and grid for one field.

use super::kernels::Shape;
use super::program::{Call, TensorId, Walk};
use super::tensor::Level;
use crate::GpuInfo;
use crate::driver::Geometry;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use velatura_net::Field;
use velatura_net::scalar::global_padding;

/// Shared memory that the driver keeps for each block.
const RESERVED_SHARED_BYTES: u32 = 1024;
/// Registers of a multiprocessor.
const REGISTERS: u32 = 65536;

/// `Args` in kernels/network/tensor.cuh.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Args {
    weights: u64,
    input: u64,
    output: u64,
    other: u64,
    extra: u64,
    level: Level,
    other_level: Level,
    shift: [u32; 2],
    window_rows: [u32; 2],
    has_zero_skip: u32,
    has_huge_weight: u32,
    padding_sum: u32,
    hidden_may_overflow: u32,
}

impl Args {
    pub fn bare(weights: u64, input: u64, output: u64) -> Self {
        Self { weights, input, output, ..Self::default() }
    }

    /// Only the windows that reach into `rows`, and into no row above them. Runs of rows share the windows out.
    pub fn for_rows(self, rows: Range<usize>) -> Self {
        let windows_above = |row: usize| if row == 0 { 0 } else { (row as u32 + self.shift[1]).div_ceil(8) };
        Self { window_rows: [windows_above(rows.start), windows_above(rows.end)], ..self }
    }

    pub fn new(call: &Call, field: Field, weights: u64, address: impl Fn(TensorId) -> u64) -> Self {
        let [input, output, other, extra] =
            [call.input, call.output, call.other, call.extra].map(|t| t.map_or(0, &address));
        let level = Level::new(field, call.depth);
        let (x, y) = if let Walk::Windows(shift) = call.walk { shift } else { (0, 0) };
        Self {
            other,
            extra,
            level,
            other_level: Level::new(field, call.other_depth),
            shift: [x as u32, y as u32],
            window_rows: [0, (level.height + y as u32).div_ceil(8)],
            has_zero_skip: call.has_zero_skip.into(),
            has_huge_weight: call.has_huge_weight.into(),
            hidden_may_overflow: call.hidden_may_overflow.into(),
            padding_sum: global_padding(level.tokens()).to_bits().into(),
            ..Self::bare(weights, input, output)
        }
    }
}

/// Spreads a call's turns of 64 tokens evenly over as many blocks as are resident at once.
pub fn geometry(call: &Call, field: Field, shape: Shape, gpu: &GpuInfo) -> Geometry {
    let size = field.at(call.depth);
    let turns = match call.walk {
        Walk::Windows((x, y)) => (size.width + x).div_ceil(8) * (size.height + y).div_ceil(8),
        Walk::Tiles | Walk::Queries => size.area().div_ceil(64),
    } as u32;
    let columns = call.columns as u32;
    let rows_for = |blocks_per_sm: u32| (gpu.multiprocessors * blocks_per_sm / columns).clamp(1, turns);
    let resident = REGISTERS / (128 * shape.warpgroups * shape.registers);
    let resident = resident.min(gpu.shared_bytes / (shape.shared_bytes + RESERVED_SHARED_BYTES));
    let rows = match call.walk {
        Walk::Queries => turns.div_ceil(shape.warpgroups).next_multiple_of(rows_for(1)).min(turns),
        _ => rows_for(if turns > rows_for(1) * shape.warpgroups { resident } else { 1 }),
    };
    // Blocks that start early go wherever there is room, even beside each other. Those meant to be alone leave none.
    let alone = shape.starts_early != 0 && columns * rows <= gpu.multiprocessors;
    Geometry {
        grid: (columns, rows),
        block: (128 * shape.warpgroups.min(turns.div_ceil(rows)), 1),
        shared_bytes: if alone { most_shared_bytes(shape, gpu) } else { shape.shared_bytes },
        starts_early: shape.starts_early != 0,
    }
}

/// The shared memory of a block that is alone on its multiprocessor.
pub fn most_shared_bytes(shape: Shape, gpu: &GpuInfo) -> u32 {
    shape.shared_bytes.max(gpu.shared_bytes / 2)
}
