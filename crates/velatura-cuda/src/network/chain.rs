//! Calls that run as the steps of one launch. kernels/network/chain.cuh is the device's side of this.

use super::catalogue::KernelShape;
use super::launch::{self, Args, Divisor};
use super::program::{Call, MOST_STEPS, Role};
use crate::driver::Geometry;
use bytemuck::{Pod, Zeroable};
use velatura_net::{Field, channels};

/// Each counter has a line of the cache to itself.
const COUNTER_BYTES: usize = 128;
/// One for the blocks that have ended, and one for each head of global attention.
const FIXED_COUNTERS: usize = 1 + 32;
/// The columns of a contraction that make one run of outputs between them.
const SPANS: u32 = 4;

/// The size of `Counters` for chains at this depth and below it.
pub fn counter_bytes(field: Field, depth: usize) -> usize {
    (FIXED_COUNTERS + field.at(depth).area() / 16) * COUNTER_BYTES
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Step {
    args: Args,
    columns: u32,
    rows: Divisor,
    weight_bytes: u32,
    tile_count: u32,
    head_count: u32,
    rotation: u32,
    role: u32,
    places: u32,
    is_awaited: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ChainArgs {
    counters: u64,
    length: u64,
    blocks: Divisor,
    /// In two dimensions only because `bytemuck` knows no array of this length.
    steps: [[Step; 8]; MOST_STEPS / 8],
}

/// A call, with what it would be launched with alone.
pub struct Link<'a> {
    pub call: &'a Call,
    pub role: Role,
    pub shape: KernelShape,
    pub geometry: Geometry,
    pub args: Args,
}

impl ChainArgs {
    /// `links` must be whole blocks of one depth, and at most [`MOST_STEPS`] calls.
    pub fn new<'a>(counters: u64, blocks: u32, field: Field, links: impl Iterator<Item = Link<'a>>) -> Self {
        let mut chain = Self { counters, blocks: Divisor::new(blocks), ..Self::zeroed() };
        let (mut tile_count, mut head_count, mut rotation) = (0, 0, 0);
        for (index, Link { call, role, shape, geometry, args }) in links.enumerate() {
            let (columns, rows) = geometry.grid;
            let turns = launch::turns(call, field);
            let places = places(call.depth, turns.div_ceil(rows), shape.warpgroups);
            chain.steps.as_flattened_mut()[index] = Step {
                args,
                columns,
                rows: Divisor::new(rows),
                weight_bytes: shape.weight_bytes,
                tile_count,
                head_count,
                rotation,
                role: role as u32,
                places,
                is_awaited: 1,
            };
            chain.length += 1;

            match role {
                // All four warps of a turn count, since those beyond the tensor write the keys' padding.
                Role::Qkv => head_count += 4 * turns,
                Role::Contract => tile_count += columns / SPANS,
                _ => tile_count += columns,
            }
            let busy = turns.div_ceil(rows) % shape.warpgroups;
            rotation = (rotation + shape.warpgroups - busy) % shape.warpgroups;
        }
        chain.steps.as_flattened_mut()[chain.length as usize - 1].is_awaited = 0;
        chain
    }
}

/// How many of a task's `turns` may multiply at once, as measured on an H100. Zero is any number: the warpgroups of a
/// long task fall out of step by themselves.
fn places(depth: usize, turns: u32, warpgroups: u32) -> u32 {
    match channels(depth) {
        _ if turns > 2 * warpgroups => 0,
        512 => 2,
        _ => 3,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura_net::Size;

    #[test]
    fn a_step_waits_for_all_that_the_earlier_ones_count() {
        // 96 tokens: 6 tiles, in 2 turns.
        let field = Field::of_image(Size::new(333, 517));
        let block = [(Role::Feed, 64), (Role::Contract, 64), (Role::Qkv, 32), (Role::Attention, 32), (Role::Skip, 16)];
        let calls = block.map(|(role, columns)| (role, Call { columns, depth: 6, ..Call::default() }));
        let links = calls.iter().cycle().take(10).map(|(role, call)| Link {
            call,
            role: *role,
            shape: KernelShape { warpgroups: 5, ..KernelShape::zeroed() },
            geometry: Geometry { grid: (call.columns as u32, 1), ..Geometry::default() },
            args: Args::default(),
        });
        let chain = ChainArgs::new(0, 132, field, links);
        let steps = &chain.steps.as_flattened()[..chain.length as usize];
        let all = |part: fn(&Step) -> u32| steps.iter().map(part).collect::<Vec<_>>();
        assert_eq!(all(|step| step.tile_count), [0, 64, 80, 80, 112, 128, 192, 208, 208, 240]);
        assert_eq!(all(|step| step.head_count), [0, 0, 0, 8, 8, 8, 8, 8, 16, 16]);
        assert_eq!(all(|step| step.rotation), [0, 3, 1, 4, 2, 0, 3, 1, 4, 2]);
        assert_eq!(all(|step| step.is_awaited), [1, 1, 1, 1, 1, 1, 1, 1, 1, 0]);
    }
}
