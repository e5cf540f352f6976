//! The order of the blocks, derived from five block counts.

use crate::size::DEPTHS;

const GLOBAL_BLOCKS: usize = 8;

/// The shape of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// 71 blocks.
    Large,
    /// 31 blocks.
    Small,
}

/// Where a numbered block stands in the U-net.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub depth: usize,
    pub duty: Duty,
}

/// What a numbered block does besides its feed-forward part and attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duty {
    Plain,
    /// Reads the lanes, and pools into depth 1.
    First,
    /// Pools into the next depth.
    Descend,
    /// Merges the deeper level with the lateral first.
    Ascend,
    /// The merge into depth 5, which has a number of its own.
    MergeOnly,
    /// Merges into depth 0 first, and ends in the head.
    Last,
}

impl Topology {
    /// Every topology.
    pub const ALL: [Self; 2] = [Self::Large, Self::Small];

    /// `large` or `small`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Large => "large",
            Self::Small => "small",
        }
    }

    /// The number of blocks.
    pub fn block_count(self) -> usize {
        self.places().len()
    }

    /// The blocks that each of depths 1 to 5 runs, on the way down and again on the way up.
    fn counts(self) -> [usize; 5] {
        match self {
            Self::Large => [4, 4, 6, 8, 8],
            Self::Small => [2; 5],
        }
    }

    /// The blocks in the order of their numbers.
    pub(crate) fn places(self) -> Vec<Place> {
        let mut places = Vec::new();
        let mut push = |depth, duty, count| places.extend(std::iter::repeat_n(Place { depth, duty }, count));
        let levels = || (1..DEPTHS - 1).zip(self.counts());
        push(0, Duty::First, 1);
        for (depth, count) in levels() {
            push(depth, Duty::Plain, count - 1);
            push(depth, Duty::Descend, 1);
        }
        push(DEPTHS - 1, Duty::Plain, GLOBAL_BLOCKS);
        for (depth, count) in levels().rev() {
            let merges_alone = depth == DEPTHS - 2;
            push(depth, if merges_alone { Duty::MergeOnly } else { Duty::Ascend }, 1);
            push(depth, Duty::Plain, count - usize::from(!merges_alone));
        }
        push(0, Duty::Last, 1);
        places
    }
}
