//! A call's arguments and grid for one field.

use super::catalogue::KernelShape;
use super::program::{Call, Role, TensorId, Walk};
use super::tensor::Level;
use crate::driver::{Geometry, GpuInfo};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use velatura_net::scalar::global_padding;
use velatura_net::{Field, channels};

/// Shared memory that the driver keeps for each block.
const RESERVED_SHARED_BYTES: u32 = 1024;
/// Registers of a multiprocessor.
const REGISTERS: u32 = 65536;

/// Fetching a block's weights takes about as long as this many turns.
const START_TURNS: u32 = 2;
/// Where the columns divide the multiprocessors badly, up to this many waves of blocks may share the work better.
const MOST_WAVES: u32 = 4;
/// `ShortAttentionKernel` has room for so many runs of 64 keys.
const MOST_SMALL_KEY_RUNS: u32 = 4;
/// The warpgroups of one team in a thread block. A cluster of two thread blocks holds a whole team.
const TEAM_SIDES: u32 = 2;

/// `Divisor` in kernels/network/tensor.cuh.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Divisor {
    value: u32,
    reciprocal: u32,
}

impl Divisor {
    pub fn new(value: u32) -> Self {
        Self { value, reciprocal: (1 << 31) / value + 1 }
    }
}

/// `Args` in kernels/network/tensor.cuh.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Args {
    weights: u64,
    input: u64,
    output: u64,
    skip: u64,
    other: u64,
    extra: u64,
    next_weights: u64,
    next_bytes: u32,
    next_share_bytes: u32,
    level: Level,
    other_level: Level,
    shift: [u32; 2],
    window_columns: Divisor,
    window_rows: [u32; 2],
    has_zero_skip: u32,
    software_half_step: u32,
    padding_sum: u32,
    hidden_may_overflow: u32,
    qkv_may_overflow: u32,
    counters_to_clear: u32,
}

impl Args {
    pub fn bare(weights: u64, input: u64, output: u64) -> Self {
        Self { weights, input, output, ..Self::default() }
    }

    pub fn output(self) -> u64 {
        self.output
    }

    pub fn with_software_half_step(self, wanted: bool) -> Self {
        Self { software_half_step: wanted.into(), ..self }
    }

    /// Has so many tasks bring the next call's weights into the cache.
    pub fn prefetching(self, next_weights: u64, next_bytes: u32, tasks: u32) -> Self {
        let next_share_bytes = next_bytes.div_ceil(tasks).next_multiple_of(128);
        Self { next_weights, next_bytes, next_share_bytes, ..self }
    }

    /// Has a change of depth put so many counters at this address back to zero.
    pub fn clearing(self, counters: u64, count: usize) -> Self {
        Self { extra: counters, counters_to_clear: count as u32, ..self }
    }

    /// Only the windows that reach into `rows`, and into no row above them. Runs of rows share the windows out.
    pub fn for_rows(self, rows: Range<usize>) -> Self {
        let windows_above = |row: usize| if row == 0 { 0 } else { (row as u32 + self.shift[1]).div_ceil(8) };
        Self { window_rows: [windows_above(rows.start), windows_above(rows.end)], ..self }
    }

    pub fn new(call: &Call, field: Field, weights: u64, address: impl Fn(TensorId) -> u64) -> Self {
        let [input, output, skip, other, extra] = call.tensors().map(|t| t.map_or(0, &address));
        let level = Level::new(field, call.depth);
        let (x, y) = if let Walk::Windows(shift) = call.walk { shift } else { (0, 0) };
        Self {
            skip,
            other,
            extra,
            level,
            other_level: Level::new(field, call.other_depth),
            shift: [x as u32, y as u32],
            window_columns: Divisor::new((level.width + x as u32).div_ceil(8)),
            window_rows: [0, (level.height + y as u32).div_ceil(8)],
            has_zero_skip: call.has_zero_skip.into(),
            software_half_step: call.software_half_step.into(),
            hidden_may_overflow: call.hidden_may_overflow.into(),
            qkv_may_overflow: call.qkv_may_overflow.into(),
            padding_sum: global_padding(level.tokens()).to_bits().into(),
            ..Self::bare(weights, input, output)
        }
    }
}

/// How many times each column of a call takes 64 tokens.
pub fn turns(call: &Call, field: Field) -> u32 {
    let size = field.at(call.depth);
    let turns = match call.walk {
        Walk::Windows((x, y)) => (size.width + x).div_ceil(8) * (size.height + y).div_ceil(8),
        Walk::Tiles | Walk::Queries => size.area().div_ceil(64),
    };
    turns as u32
}

/// Whether a call's level has so few tokens that the kernels for small levels are quicker, as measured on an H100.
pub fn is_small(call: &Call, field: Field, gpu: &GpuInfo) -> bool {
    let (turns, multiprocessors) = (field.at(call.depth).area().div_ceil(64) as u32, gpu.multiprocessors);
    match channels(call.depth) {
        128 => 2 * turns <= 3 * multiprocessors,
        256 => 4 * turns <= 3 * multiprocessors,
        512 => 7 * turns <= multiprocessors,
        _ => turns <= MOST_SMALL_KEY_RUNS,
    }
}

/// How many blocks of a kernel fit one multiprocessor.
pub fn resident_blocks(shape: KernelShape, gpu: &GpuInfo) -> u32 {
    let by_registers = REGISTERS / (128 * shape.warpgroups * shape.registers);
    by_registers.min(gpu.shared_bytes / (shape.shared_bytes + RESERVED_SHARED_BYTES))
}

/// Spreads a call's turns evenly over the multiprocessors.
pub fn geometry(call: &Call, field: Field, shape: KernelShape, gpu: &GpuInfo) -> Geometry {
    let turns = turns(call, field);
    if call.role == Some(Role::Block) {
        return team_geometry(call, field, shape);
    }
    let columns = call.columns as u32 * shape.cuts;
    let rows_for = |blocks_per_sm: u32| (gpu.multiprocessors * blocks_per_sm / columns).clamp(1, turns);
    let resident = resident_blocks(shape, gpu);
    let rows = match call.walk {
        Walk::Queries if turns <= MOST_SMALL_KEY_RUNS && call.role.is_some() => turns,
        Walk::Queries => turns.div_ceil(shape.warpgroups).next_multiple_of(rows_for(1)).min(turns),
        _ => {
            let together = if turns > rows_for(1) * shape.warpgroups { resident.max(1) } else { 1 };
            let waves = |rows: u32| (rows * columns).div_ceil(gpu.multiprocessors * together);
            let choices = (1..=MOST_WAVES).map(|waves| rows_for(together * waves));
            choices.min_by_key(|&rows| waves(rows) * (turns.div_ceil(rows) + START_TURNS)).unwrap_or(1)
        }
    };
    // Blocks that start early go wherever there is room, even beside each other. Those meant to be alone leave none.
    let alone = shape.starts_early != 0 && columns * rows <= gpu.multiprocessors;
    Geometry {
        grid: (columns, rows),
        block: (128 * shape.warpgroups.min(turns.div_ceil(rows)), 1),
        shared_bytes: if alone { shape.most_shared_bytes(gpu) } else { shape.shared_bytes },
        starts_early: shape.starts_early != 0,
    }
}

/// A row of the grid is one window for each team of a cluster.
fn team_geometry(call: &Call, field: Field, shape: KernelShape) -> Geometry {
    // One more warpgroup serves the teams.
    let teams = (shape.warpgroups - 1) / TEAM_SIDES;
    Geometry { grid: (call.columns as u32, turns(call, field).div_ceil(teams)), ..Geometry::default() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura_net::Size;

    fn device(multiprocessors: u32) -> GpuInfo {
        let (name, capability) = (String::new(), (8, 9));
        GpuInfo { index: 0, name, capability, multiprocessors, shared_bytes: 102_400, memory_bytes: 0, uuid: [0; 16] }
    }

    fn plan(walk: Walk, columns: usize, image: Size, multiprocessors: u32) -> Geometry {
        let shape =
            KernelShape { shared_bytes: 70_000, warpgroups: 5, registers: 96, cuts: 1, ..KernelShape::zeroed() };
        let call = Call { walk, columns, depth: 6, ..Call::default() };
        geometry(&call, Field::of_image(image), shape, &device(multiprocessors))
    }

    #[test]
    fn more_waves_are_taken_only_where_one_would_leave_many_multiprocessors_idle() {
        let rows = |multiprocessors| plan(Walk::Tiles, 32, Size::new(3840, 2160), multiprocessors).grid.1;
        assert_eq!([132, 128, 46, 20].map(rows), [4, 4, 4, 1]);
    }

    #[test]
    fn levels_are_small_only_where_they_leave_the_chip_idle() {
        let small_depths = |width, height, multiprocessors| {
            let (field, gpu) = (Field::of_image(Size::new(width, height)), device(multiprocessors));
            (3..7).filter(|&depth| is_small(&Call { depth, ..Call::default() }, field, &gpu)).collect::<Vec<_>>()
        };
        assert_eq!(small_depths(768, 768, 132), [3, 4, 5, 6]);
        assert_eq!(small_depths(1280, 720, 132), [4, 5]);
        assert_eq!(small_depths(1920, 1080, 132), [0; 0]);
        assert_eq!(small_depths(768, 768, 16), [6]);
    }

    #[test]
    fn a_divisor_is_right_for_all_that_it_promises() {
        for value in (1..300).chain([2048, 2049]) {
            let (Divisor { reciprocal, .. }, most) = (Divisor::new(value), ((1 << 31) - 1) / value);
            for n in (0..2 * value).chain(most - value..=most) {
                assert_eq!((2 * u64::from(n) * u64::from(reciprocal)) >> 32, u64::from(n / value), "{n} / {value}");
            }
        }
    }

    #[test]
    fn every_query_has_a_warpgroup_on_any_device() {
        for (side, multiprocessors) in (1..8200).step_by(211).zip((4..200).step_by(5)) {
            let (image, queries) = (Size::new(side, side), Field::of_image(Size::new(side, side)).at(6).area());
            let Geometry { grid, block, .. } = plan(Walk::Queries, 32, image, multiprocessors);
            assert!(block.0 <= 5 * 128 && (grid.1 * block.0 / 2) as usize >= queries, "{image} on {multiprocessors}");
        }
    }

    #[test]
    fn runs_of_rows_share_the_windows_out() {
        let field = Field::of_image(Size::new(33, 33));
        for shift in [0, 4] {
            let args = Args::new(&Call { walk: Walk::Windows((shift, shift)), ..Call::default() }, field, 0, |_| 0);
            let windows = [0..3, 3..160, 160..320].map(|rows| args.for_rows(rows).window_rows);
            assert!(windows.iter().flat_map(|&[first, end]| first..end).eq(0..args.window_rows[1]));
            assert!(8 * windows[1][1] as usize >= 160 + shift);
        }
    }
}
