//! Where each parameter lies in a model's records. The loader, the validator and the generator all follow this.

use crate::size::channels;
use crate::topology::{Duty, Place, Topology};
use std::ops::Range;

/// What a part of a record is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are those of docs/network.md")]
pub enum Role {
    Adapter,
    Entry,
    Expand,
    Contract,
    Merge,
    FfnSkip,
    Qkv,
    Prior,
    Scales,
    Project,
    AttnSkip,
    Widen,
    Narrow,
    LateralScale,
    DeepScale,
    Head,
    BlendScale,
    Pad,
}

/// How a part is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Code matrices of one shape, packed as one tall matrix.
    Codes {
        /// Experts or branches; 1 for a plain matrix.
        count: usize,
        /// Inputs of each.
        inputs: usize,
        /// Outputs of each.
        outputs: usize,
    },
    /// This many halves.
    Halves(usize),
    /// This many `f32`s, padded to a multiple of 16 bytes.
    Floats(usize),
    /// This many bytes that mean nothing.
    Unused(usize),
}

impl Storage {
    fn len(self) -> usize {
        match self {
            Self::Codes { count, inputs, outputs } => count * inputs * outputs,
            Self::Halves(count) => 2 * count,
            Self::Floats(count) => (4 * count).next_multiple_of(16),
            Self::Unused(bytes) => bytes,
        }
    }
}

/// One parameter of a record.
#[derive(Clone, Debug)]
pub struct Part {
    /// What it is for.
    pub role: Role,
    /// How it is stored.
    pub storage: Storage,
    /// Its bytes within the record.
    pub bytes: Range<usize>,
}

/// The name and the parts of one record.
#[derive(Clone, Debug)]
pub struct RecordLayout {
    /// The block it belongs to.
    pub block: usize,
    /// Its number within the block.
    pub layer: usize,
    /// `layer` or `blend_scale`.
    pub parameter: &'static str,
    /// Its parts, in order and without gaps.
    pub parts: Vec<Part>,
}

impl RecordLayout {
    fn new(block: usize, layer: usize, parameter: &'static str, specs: &[Spec]) -> Self {
        let mut end = 0;
        let place = |&(role, storage): &Spec| {
            let start = end;
            end += storage.len();
            Part { role, storage, bytes: start..end }
        };
        Self { block, layer, parameter, parts: specs.iter().map(place).collect() }
    }

    /// For example `block3.layer0.layer`.
    pub fn name(&self) -> String {
        format!("block{}.layer{}.{}", self.block, self.layer, self.parameter)
    }

    /// The record's length in bytes.
    pub fn byte_len(&self) -> usize {
        self.parts.last().map_or(0, |part| part.bytes.end)
    }

    /// The length of a record that lacks its final pad; `byte_len` where there is none.
    pub fn unpadded_len(&self) -> usize {
        match self.parts.last() {
            Some(part) if (part.role, part.storage) == PAD => part.bytes.start,
            _ => self.byte_len(),
        }
    }
}

type Spec = (Role, Storage);
const PAD: Spec = (Role::Pad, Storage::Unused(16));

/// Every record of a topology, by block and then layer, with `blend_scale` last.
pub fn records(topology: Topology) -> Vec<RecordLayout> {
    let places = topology.places();
    let mut records = Vec::new();
    for (block, &place) in places.iter().enumerate() {
        let layers = layers(place);
        records.extend(layers.iter().enumerate().map(|(layer, specs)| RecordLayout::new(block, layer, "layer", specs)));
    }
    records.push(RecordLayout::new(places.len() - 1, 0, "blend_scale", &[(Role::BlendScale, Storage::Halves(1))]));
    records
}

fn layers(Place { depth, duty }: Place) -> Vec<Vec<Spec>> {
    use Role::*;
    let c = channels(depth);
    let heads = c / 32;
    let stack = |role, count, inputs, outputs| (role, Storage::Codes { count, inputs, outputs });
    let matrix = |role, inputs, outputs| stack(role, 1, inputs, outputs);
    let vector = |role| (role, Storage::Halves(c));
    let (qkv, merge, project) = (matrix(Qkv, c, 3 * c), matrix(Merge, c, c), matrix(Project, c, c));
    let (widen, narrow) = (matrix(Widen, c, 2 * c), matrix(Narrow, 2 * c, c));
    let (prior, scales) = ((Prior, Storage::Halves(4096 * heads)), (Scales, Storage::Floats(heads)));
    let (ffn_skip, attn_skip, lateral_scale) = (vector(FfnSkip), vector(AttnSkip), vector(LateralScale));

    match (c, duty) {
        (_, Duty::MergeOnly) => vec![vec![narrow, lateral_scale]],
        (1024, _) => vec![
            vec![matrix(Expand, c, 4 * c), PAD],
            vec![matrix(Contract, 4 * c, c), ffn_skip],
            vec![scales, qkv],
            vec![(Pad, Storage::Unused(2))],
            vec![project, attn_skip],
        ],
        (512, _) => {
            let mut layers = vec![
                vec![matrix(Entry, c, c), stack(Expand, 8, 64, 256), stack(Contract, 8, 256, 64)],
                vec![merge, ffn_skip],
                vec![qkv, prior, scales],
                vec![project, attn_skip],
            ];
            layers.extend((duty == Duty::Descend).then(|| vec![widen, PAD]));
            layers
        }
        _ => {
            let mut parts = vec![stack(Expand, heads, c, 128), stack(Contract, heads, 128, 32)];
            parts.extend((c > 32).then_some(merge));
            parts.extend(match duty {
                Duty::First => vec![PAD, (Adapter, Storage::Halves(512)), ffn_skip, PAD],
                Duty::Ascend if c == 32 => vec![narrow, PAD, ffn_skip, PAD, lateral_scale],
                Duty::Ascend => vec![narrow, ffn_skip, lateral_scale],
                Duty::Last => vec![PAD, ffn_skip, vector(DeepScale), lateral_scale],
                _ => vec![PAD, ffn_skip, PAD],
            });
            parts.extend([qkv, prior, scales, project, attn_skip]);
            parts.extend(match duty {
                Duty::Descend if c == 32 => vec![widen, PAD],
                Duty::Descend => vec![widen],
                Duty::Last => vec![PAD, (Head, Storage::Halves(512))],
                _ => vec![PAD],
            });
            vec![parts]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_sizes_are_the_published_ones() {
        for (topology, expected) in
            [(Topology::Large, (71, 153, 147_683_778)), (Topology::Small, (31, 77, 113_887_490))]
        {
            let records = records(topology);
            let bytes: usize = records.iter().map(RecordLayout::byte_len).sum();
            assert_eq!((topology.block_count(), records.len(), bytes), expected);
        }
    }
}
