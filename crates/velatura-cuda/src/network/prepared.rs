//! A call made ready for one field: its kernel, its grid and its arguments.

use super::catalogue::Kernel;
use super::chain;
use super::launch::{self, Args};
use super::program::{Role, TensorId};
use super::warps;
use super::weights::{Bound, CudaWeights};
use crate::driver::{Geometry, GpuInfo};
use velatura_net::Field;

pub struct Prepared {
    pub kernel: Kernel,
    /// Whether that is the kernel for small levels.
    pub is_small: bool,
    /// In a chain, the grid of the call's tasks.
    pub geometry: Geometry,
    pub args: Args,
}

impl Prepared {
    /// The call of this index, with each tensor at its `address`, and the chains' `counters` at theirs.
    pub fn new(
        weights: &CudaWeights,
        index: usize,
        field: Field,
        address: impl Fn(TensorId) -> u64,
        counters: u64,
    ) -> Self {
        let (call, gpu) = (&weights.program.calls[index], weights.gpu.info());
        let Bound { kernel, small_kernel, address: packed } = &weights.bound[index];
        let small_kernel = small_kernel.as_ref().filter(|_| launch::is_small(call, field, gpu));
        let kernel = small_kernel.unwrap_or(kernel).clone();
        let by_warps = call.role.is_some() && weights.tiling.has_warp_teams;
        let geometry =
            if by_warps { warps::tasks(call, field) } else { launch::geometry(call, field, kernel.shape, gpu) };

        let (next_weights, next_bytes) = weights.of_call(index + 1).unwrap_or_default();
        let fetchers = match call.role {
            Some(Role::Block) if by_warps => warps::fetching_windows(geometry),
            Some(Role::Block) => chain_blocks(gpu),
            _ => geometry.grid.0 * geometry.grid.1,
        };
        let mut args = Args::new(call, field, *packed, address).prefetching(next_weights, next_bytes, fetchers);
        if weights.program.clears_counters(index) {
            args = args.clearing(counters, chain::counters(field, weights.program.calls[index + 1].depth));
        }
        Self { kernel, is_small: small_kernel.is_some(), geometry, args }
    }
}

/// The thread blocks of a cooperative chain: one on each multiprocessor, in whole clusters of two.
pub fn chain_blocks(gpu: &GpuInfo) -> u32 {
    gpu.multiprocessors / 2 * 2
}
