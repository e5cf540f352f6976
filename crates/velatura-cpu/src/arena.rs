//! The memory that a schedule needs.

use crate::attention::Global;
use crate::schedule::{Schedule, Store};
use crate::simd::{Codes, Row};
use crate::tensor::Tensor;
use velatura_net::{DEPTHS, Field, channels};

/// The tensors of one depth.
pub struct Level {
    /// The latest `out`. Blocks work in place, so it is the lateral while deeper steps run.
    pub codes: Tensor<Codes>,
    /// What came down from the depth above. Tokens that nothing pools into stay zero.
    pub pooled: Tensor<Codes>,
    /// `u`, on its way to the depth above.
    pub narrowed: Tensor<Row>,
}

/// Every tensor, with as many strips as are alive at once.
pub struct Arena {
    pub levels: [Level; DEPTHS],
    pub global: Option<Global>,
}

impl Arena {
    pub fn new(schedule: &Schedule, field: Field, has_global: bool) -> Self {
        let live = schedule.live_strips();
        let level = |depth: usize| {
            let (size, above) = (field.at(depth), channels(depth.saturating_sub(1)));
            let strips = |store: Store| live[depth][store as usize];
            Level {
                codes: Tensor::ring(size, channels(depth), strips(Store::Codes)),
                pooled: Tensor::ring(size, above, strips(Store::Pooled)),
                narrowed: Tensor::ring(size, above, strips(Store::Narrowed)),
            }
        };
        let global = has_global.then(|| Global::new(field.at(DEPTHS - 1), channels(DEPTHS - 1)));
        Self { levels: std::array::from_fn(level), global }
    }

    /// What `new` allocates.
    pub fn bytes(schedule: &Schedule, field: Field, has_global: bool) -> u64 {
        let mut bytes = 0;
        for (depth, live) in schedule.live_strips().into_iter().enumerate() {
            let above = channels(depth.saturating_sub(1));
            let column_of_tiles = live[Store::Codes as usize] * channels(depth) * size_of::<Codes>()
                + live[Store::Pooled as usize] * above * size_of::<Codes>()
                + live[Store::Narrowed as usize] * above * size_of::<Row>();
            bytes += column_of_tiles as u64 * (field.at(depth).width / 4) as u64;
        }
        if has_global {
            bytes += Global::bytes(field.at(DEPTHS - 1), channels(DEPTHS - 1));
        }
        bytes
    }
}
