//! Shares a few buffers among all tensors, by their first and last use.
//!
//! One dispatch cannot bind a buffer both to read and to write, so tensors share whole buffers and not one arena.

use super::program::{LANES, Program, Tensor};
use std::cmp::Reverse;
use velatura_net::Field;

pub struct Arena {
    /// The buffer of each tensor.
    pub homes: Vec<usize>,
    /// The bytes of each buffer.
    pub sizes: Vec<u64>,
}

impl Tensor {
    pub fn row_bytes(self, field: Field) -> u64 {
        (field.at(self.depth).width * self.words * 4) as u64
    }

    pub fn bytes(self, field: Field) -> u64 {
        self.row_bytes(field) * field.at(self.depth).height as u64
    }
}

impl Arena {
    /// Largest first, each into the first buffer that is free for all its life. The lanes outlive a run.
    pub fn plan(program: &Program, field: Field) -> Self {
        let mut lives = vec![(usize::MAX, 0); program.tensors.len()];
        for (index, launch) in program.launches.iter().enumerate() {
            launch.tensors.iter().flatten().for_each(|&id| lives[id] = (lives[id].0.min(index), index));
        }
        lives[LANES].1 = usize::MAX;
        let bytes = |id: usize| program.tensors[id].bytes(field);
        let mut order: Vec<_> = (0..lives.len()).collect();
        order.sort_by_key(|&id| Reverse(bytes(id)));
        let (mut homes, mut tenants) = (vec![0; lives.len()], Vec::<Vec<usize>>::new());
        for id in order {
            let apart = |&other: &usize| lives[other].1 < lives[id].0 || lives[id].1 < lives[other].0;
            homes[id] = tenants.iter().position(|others| others.iter().all(apart)).unwrap_or(tenants.len());
            tenants.resize(tenants.len().max(homes[id] + 1), Vec::new());
            tenants[homes[id]].push(id);
        }
        Self { homes, sizes: tenants.iter().map(|ids| bytes(ids[0])).collect() }
    }
}
