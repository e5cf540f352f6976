//! Calls that run as the steps of one launch. kernels/network/steps.cuh is the device's side of this.

use super::catalogue::KernelShape;
use super::launch::{self, Args, Divisor};
use super::program::{Call, MOST_STEPS, Role};
use crate::driver::Geometry;
use bytemuck::{Pod, Zeroable};
use velatura_net::{Field, channels};

/// Of `Counter` in kernels/network/tensor.cuh.
pub const COUNTER_BYTES: usize = 256;
/// One for tickets, and one for each head of global attention.
const FIXED_COUNTERS: usize = 1 + 32;
/// For a tile's writers, and for their hints.
const TILE_COUNTERS: usize = 2;
/// The columns of a contraction that make one run of outputs between them.
const SPANS: u32 = 4;

/// How many `Counters` a chain at this depth or below it may use.
pub fn counters(field: Field, depth: usize) -> usize {
    FIXED_COUNTERS + TILE_COUNTERS * field.at(depth).area() / 16
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Step {
    args: Args,
    columns: u32,
    rows: Divisor,
    weight_bytes: u32,
    cuts: u32,
    tile_count: u32,
    head_count: u32,
    rotation: u32,
    role: u32,
    places: u32,
    is_awaited: u32,
    unused: u32,
    hints: Hints,
}

/// `Hints` in kernels/network/steps.cuh.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Hints {
    to_blank: u64,
    writers: u32,
    vectors: u32,
    unit: u32,
    older_count: u32,
    count: u32,
    unused: u32,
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
    /// Of each packed column.
    pub weight_bytes: u32,
    /// Of each token of the output.
    pub output_bytes: u32,
}

impl Link<'_> {
    /// The tasks that count each tile of the output. Queries, keys and values are counted by heads.
    fn writers(&self) -> u32 {
        match self.role {
            Role::Qkv => 0,
            Role::Contract => self.geometry.grid.0 / SPANS,
            _ => self.geometry.grid.0,
        }
    }
}

impl ChainArgs {
    /// `links` must be of one depth, and at most [`MOST_STEPS`] calls.
    pub fn new(counters: u64, blocks: u32, field: Field, links: &[Link<'_>], is_small: bool) -> Self {
        let mut chain = Self { counters, length: links.len() as u64, blocks: Divisor::new(blocks), ..Self::zeroed() };
        let steps = &mut chain.steps.as_flattened_mut()[..links.len()];
        let (mut tile_count, mut head_count, mut rotation) = (0, 0, 0);
        for (index, link) in links.iter().enumerate() {
            let Link { call, role, shape, geometry, args, weight_bytes, .. } = *link;
            let (columns, rows) = geometry.grid;
            let turns = launch::turns(call, field);
            steps[index] = Step {
                args,
                columns,
                rows: Divisor::new(rows),
                weight_bytes,
                cuts: shape.cuts,
                tile_count,
                head_count,
                rotation,
                role: role as u32,
                places: places(call.depth, turns.div_ceil(rows), shape.warpgroups, is_small),
                is_awaited: (index + 1 < links.len()).into(),
                ..Step::zeroed()
            };

            tile_count += link.writers();
            if role == Role::Qkv {
                // All four warps of a turn count, since those beyond the tensor write the keys' padding.
                head_count += 4 * turns;
            }
            let busy = turns.div_ceil(rows) % shape.warpgroups;
            rotation = (rotation + shape.warpgroups - busy) % shape.warpgroups;
        }
        // Teams work their hints out for themselves.
        if is_small && links[0].role != Role::Block {
            add_hints(steps, links);
        }
        chain
    }
}

/// Prepares steps for kernels/network/hints.cuh.
fn add_hints(steps: &mut [Step], links: &[Link<'_>]) {
    let writing: Vec<_> = links.iter().filter(|link| link.writers() > 0).collect();
    // The writing steps take the halves of a counter in turn.
    let unit = |number: usize| 1 << (16 * (number % 2));
    let count_of = |first: usize| (0..first).map(|number| unit(number) * writing[number].writers()).sum();
    // Of the writing steps so far.
    let mut earlier = 0usize;
    for (step, link) in steps.iter_mut().zip(links) {
        // The first two outputs have no step to blank them.
        let count = if earlier > 2 { step.tile_count } else { 0 };
        let (writers, older_count) = (link.writers(), count_of(earlier.saturating_sub(1)));
        step.hints = Hints { writers, unit: unit(earlier), older_count, count, ..Hints::zeroed() };
        step.tile_count = count_of(earlier);
        if writers == 0 {
            continue;
        }
        if let Some(later) = writing.get(earlier + 2) {
            // A tile has 16 tokens, and a vector 16 bytes.
            (step.hints.to_blank, step.hints.vectors) = (later.args.output(), later.output_bytes / writers);
        }
        earlier += 1;
    }
}

/// How many of a task's `turns` may multiply at once, as measured on an H100. Zero is any number: the warpgroups of a
/// long task fall out of step by themselves.
fn places(depth: usize, turns: u32, warpgroups: u32, is_small: bool) -> u32 {
    match channels(depth) {
        _ if is_small => 1,
        _ if turns > 2 * warpgroups => 0,
        512 => 2,
        _ => 3,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura_net::Size;

    /// The steps of two global blocks of 96 tokens: 6 tiles, in 2 turns. A block's outputs are at addresses 1 to 5.
    fn global_steps(is_small: bool) -> Vec<Step> {
        let field = Field::of_image(Size::new(333, 517));
        let block = [(Role::Feed, 64), (Role::Contract, 64), (Role::Qkv, 32), (Role::Attention, 32), (Role::Skip, 16)];
        let calls = block.map(|(role, columns)| (role, Call { columns, depth: 6, ..Call::default() }));
        let link = |index: usize| {
            let (role, call) = &calls[index % 5];
            Link {
                call,
                role: *role,
                shape: KernelShape { warpgroups: 5, cuts: 1, ..KernelShape::zeroed() },
                geometry: Geometry { grid: (call.columns as u32, 1), ..Geometry::default() },
                args: Args::bare(0, 0, index as u64 % 5 + 1),
                weight_bytes: 0,
                output_bytes: if *role == Role::Feed { 4096 } else { 1024 },
            }
        };
        let chain = ChainArgs::new(0, 132, field, &(0..10).map(link).collect::<Vec<_>>(), is_small);
        chain.steps.as_flattened()[..chain.length as usize].to_vec()
    }

    #[test]
    fn a_step_waits_for_all_that_the_earlier_ones_count() {
        let steps = global_steps(false);
        let all = |part: fn(&Step) -> u32| steps.iter().map(part).collect::<Vec<_>>();
        assert_eq!(all(|step| step.tile_count), [0, 64, 80, 80, 112, 128, 192, 208, 208, 240]);
        assert_eq!(all(|step| step.head_count), [0, 0, 0, 8, 8, 8, 8, 8, 16, 16]);
        assert_eq!(all(|step| step.rotation), [0, 3, 1, 4, 2, 0, 3, 1, 4, 2]);
        assert_eq!(all(|step| step.is_awaited), [1, 1, 1, 1, 1, 1, 1, 1, 1, 0]);
    }

    #[test]
    fn hints_are_taken_only_for_tensors_that_were_blanked_whole() {
        let steps = global_steps(true);
        let all = |part: fn(&Step) -> u32| steps.iter().map(part).collect::<Vec<_>>();
        assert_eq!(all(|step| step.hints.to_blank as u32), [4, 5, 0, 1, 2, 4, 5, 0, 0, 0]);
        assert_eq!(
            all(|step| step.hints.writers * step.hints.vectors),
            [1024, 1024, 0, 4096, 1024, 1024, 1024, 0, 0, 0]
        );
        assert_eq!(all(|step| step.hints.count), [0, 0, 0, 0, 112, 128, 192, 208, 208, 240]);
        assert_eq!(all(|step| step.hints.older_count & 0xffff), [0, 0, 64, 64, 64, 96, 96, 160, 160, 160]);
        assert_eq!(all(|step| step.hints.older_count >> 16), [0, 0, 0, 0, 16, 16, 32, 32, 32, 48]);
    }
}
