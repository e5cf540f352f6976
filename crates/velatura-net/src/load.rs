//! From records to steps.

use crate::engine::Boundary;
use crate::layout::{Role, Storage};
use crate::matrix::{CodeMatrix, HalfMatrix, unpack_prior};
use crate::network::{Attention, Block, Expert, Feed, Network, Op, Step};
use crate::number::value;
use crate::records::{Records, floats_as_halves, halves};
use crate::size::{DEPTHS, channels};
use crate::topology::{Duty, Place};
use crate::{HEAD_LANES, LANES};
use half::f16;
use rayon::prelude::*;

/// The window grid's shift for each phase.
const SHIFTS: [(usize, usize); 4] = [(0, 0), (4, 4), (4, 0), (0, 4)];
/// The span of the `narrow` out of the global blocks.
const DEEPEST_NARROW_SPAN: usize = 256;

impl Network {
    /// Unpacks a model's records.
    pub fn from_records(records: &Records) -> Self {
        Self::of_blocks(records, |_, _| true)
    }

    /// The same as `from_records` and then `without_dead_depths`, but it does not unpack what would be dropped.
    pub fn live_from_records(records: &Records) -> Self {
        let is_dead_end = |block| {
            let narrow = records.part(block, Role::Narrow);
            narrow.is_some_and(|(_, codes)| codes.iter().all(|&code| value(code) == 0.0))
        };
        let places = records.topology().places().into_iter().enumerate();
        let deepest = places.filter(|&(block, _)| is_dead_end(block)).map(|(_, place)| place.depth).min();
        Self::of_blocks(records, |_, depth| depth <= deepest.unwrap_or(DEPTHS)).without_dead_depths()
    }

    /// Unpacks only the blocks that `is_wanted` picks by number and depth.
    pub(crate) fn of_blocks(records: &Records, is_wanted: impl Fn(usize, usize) -> bool + Sync) -> Self {
        let places = records.topology().places();
        let wanted = places.par_iter().enumerate().filter(|&(block, place)| is_wanted(block, place.depth));
        let steps = wanted.flat_map_iter(|(block, &place)| {
            let earlier = places[..block].iter().filter(|p| p.depth == place.depth && p.duty != Duty::MergeOnly);
            Parameters { records, block }.steps(place, SHIFTS[earlier.count() % 4])
        });
        let blend_scale = records.part(places.len() - 1, Role::BlendScale).and_then(|(_, bytes)| halves(bytes).next());
        Self { topology: records.topology(), steps: steps.collect(), blend_scale }
    }
}

/// The parameters of one numbered block.
struct Parameters<'a> {
    records: &'a Records,
    block: usize,
}

impl Parameters<'_> {
    fn steps(&self, Place { depth, duty }: Place, shift: (usize, usize)) -> Vec<Step> {
        let c = channels(depth);
        let unnamed = |op| Step { op, depth, boundary: None };
        let named = |op| Step { op, depth, boundary: Some(Boundary::Block(self.block)) };
        let block = |skips_raw| Op::Block(Box::new(self.block(c, shift, skips_raw)));
        let down = |widen| {
            let boundary = (c < 512).then_some(Boundary::Transition(self.block));
            Step { op: Op::Down { widen }, depth: depth + 1, boundary }
        };
        let lateral_scale = || self.halves(Role::LateralScale);
        let up = |span| Op::Up { narrow: self.matrix(Role::Narrow), span, lateral_scale: lateral_scale() };
        match duty {
            Duty::Plain => vec![named(block(false))],
            Duty::First => {
                let adapter = HalfMatrix::unpack(&self.halves(Role::Adapter), LANES, c);
                vec![unnamed(Op::Entry { adapter }), named(block(true)), down(None)]
            }
            Duty::Descend => vec![named(block(false)), down(Some(self.matrix(Role::Widen)))],
            Duty::MergeOnly => vec![named(up(DEEPEST_NARROW_SPAN))],
            Duty::Ascend => vec![unnamed(up(2 * c)), named(block(depth == 1))],
            Duty::Last => vec![
                unnamed(Op::Surface { deep_scale: self.halves(Role::DeepScale), lateral_scale: lateral_scale() }),
                unnamed(block(true)),
                unnamed(Op::Head { head: HalfMatrix::unpack(&self.halves(Role::Head), c, HEAD_LANES) }),
            ],
        }
    }

    fn block(&self, channels: usize, shift: (usize, usize), skips_raw: bool) -> Block {
        let pairs = self.matrices(Role::Expand).into_iter().zip(self.matrices(Role::Contract));
        let mut experts: Vec<_> = pairs.map(|(expand, contract)| Expert { expand, contract }).collect();
        let feed = match channels {
            32 => Feed::Narrow(experts.remove(0)),
            512 => {
                Feed::Branches { entry: self.matrix(Role::Entry), branches: experts, merge: self.matrix(Role::Merge) }
            }
            1024 => Feed::Global(experts.remove(0)),
            _ => Feed::Experts { experts, merge: self.matrix(Role::Merge) },
        };
        let attention = match feed {
            Feed::Global(_) => Attention::Global,
            _ => Attention::Window { shift, prior: unpack_prior(&self.halves(Role::Prior)) },
        };
        Block {
            feed,
            ffn_skip: self.halves(Role::FfnSkip),
            qkv: self.matrix(Role::Qkv),
            attention,
            scales: floats_as_halves(self.part(Role::Scales).1).take(channels / 32).collect(),
            project: self.matrix(Role::Project),
            attn_skip: self.halves(Role::AttnSkip),
            skips_raw,
        }
    }

    fn part(&self, role: Role) -> (Storage, &[u8]) {
        self.records.part(self.block, role).expect("the layout gives each block the parts that its duty needs")
    }

    fn halves(&self, role: Role) -> Vec<f16> {
        halves(self.part(role).1).collect()
    }

    fn matrices(&self, role: Role) -> Vec<CodeMatrix> {
        let (Storage::Codes { inputs, outputs, .. }, bytes) = self.part(role) else {
            unreachable!("{role:?} is stored as codes");
        };
        bytes.chunks_exact(inputs * outputs).map(|bytes| CodeMatrix::unpack(bytes, inputs, outputs)).collect()
    }

    fn matrix(&self, role: Role) -> CodeMatrix {
        self.matrices(role).remove(0)
    }
}
