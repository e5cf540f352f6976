//! Places every tensor in one allocation, by its first and last use.

use super::program::{COUNTERS, Call, HEAD, LANES, Program};
use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};
use velatura_net::Field;

const ALIGNMENT: usize = 512;

/// A tensor's size, and the launches from the first that uses it to the last.
#[derive(Clone, Debug)]
struct Need {
    bytes: usize,
    launches: RangeInclusive<usize>,
}

pub struct Arena {
    /// By tensor.
    pub offsets: Vec<usize>,
    pub bytes: usize,
}

impl Arena {
    pub fn plan(program: &Program, field: Field) -> Self {
        // The calls of a chain overlap, so lives go by launches.
        let launches = program.launches(0..program.calls.len());
        let last = launches.len();
        let needs = program.tensors.iter().enumerate().map(|(id, tensor)| {
            let uses = |call: &Call| call.tensors().contains(&Some(id));
            let used_in = |calls: &Range<usize>| program.calls[calls.clone()].iter().any(uses);
            let first_use = launches.iter().position(used_in).unwrap_or(0);
            let launches = match id {
                LANES | COUNTERS => 0..=last,
                HEAD => first_use..=last,
                _ => first_use..=launches.iter().rposition(used_in).unwrap_or(0),
            };
            // Keys and values are padded to whole runs of 64.
            Need { bytes: field.at(tensor.depth).area().next_multiple_of(64) * tensor.token_bytes, launches }
        });
        Self::place(&needs.collect::<Vec<_>>())
    }

    /// Largest first, each at the lowest offset that is free for all its life.
    fn place(needs: &[Need]) -> Self {
        let mut order: Vec<usize> = (0..needs.len()).collect();
        order.sort_by_key(|&id| Reverse(needs[id].bytes));
        let mut arena = Self { offsets: vec![0; needs.len()], bytes: 0 };
        for (placed, &id) in order.iter().enumerate() {
            let rivals = order[..placed].iter().filter(|&&other| needs[id].coexists_with(&needs[other]));
            let mut taken: Vec<_> = rivals.map(|&other| (arena.offsets[other], needs[other].bytes)).collect();
            taken.sort_unstable();
            let mut offset = 0;
            for (start, bytes) in taken {
                if offset + needs[id].bytes <= start {
                    break;
                }
                offset = offset.max((start + bytes).next_multiple_of(ALIGNMENT));
            }
            arena.offsets[id] = offset;
            arena.bytes = arena.bytes.max(offset + needs[id].bytes);
        }
        arena
    }
}

impl Need {
    fn coexists_with(&self, other: &Self) -> bool {
        self.launches.start() <= other.launches.end() && other.launches.start() <= self.launches.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn tensors_that_coexist_never_overlap(needs in prop::collection::vec((1..5000usize, 0..20usize, 0..8usize), 1..30)) {
            let needs: Vec<_> = needs.iter().map(|&(bytes, first, more)| Need { bytes, launches: first..=first + more }).collect();
            let Arena { offsets, bytes } = Arena::place(&needs);
            for (a, need) in needs.iter().enumerate() {
                prop_assert!(offsets[a] % ALIGNMENT == 0 && offsets[a] + need.bytes <= bytes);
                for (b, other) in needs[..a].iter().enumerate().filter(|(_, other)| need.coexists_with(other)) {
                    prop_assert!(offsets[a] + need.bytes <= offsets[b] || offsets[b] + other.bytes <= offsets[a]);
                }
            }
        }
    }

    #[test]
    fn a_dead_tensor_gives_up_its_room() {
        let needs = [0..=1, 1..=2, 2..=3].map(|launches| Need { bytes: 1024, launches });
        assert_eq!(Arena::place(&needs).offsets, [0, 1024, 0]);
    }
}
