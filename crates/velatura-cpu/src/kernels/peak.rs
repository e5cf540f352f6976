//! A loop of nothing but multiply-adds, as a yardstick for the matrix products.

use crate::simd::{Row, Vector, WIDTH};

/// Does `products` multiply-adds into `sums`, in enough independent chains to fill the processor's pipes.
#[inline(always)]
pub fn spin<V: Vector>(products: usize, sums: &mut [Row; 12]) {
    let chains = V::REGISTERS * 3 / 4;
    let factor = V::splat(std::hint::black_box(0.5));
    let mut acc: [V; 12] = bytemuck::cast(*sums);
    for _ in 0..products / (chains.min(12) * WIDTH) {
        for acc in acc.iter_mut().take(chains) {
            *acc = factor.mul_add(factor, *acc);
        }
    }
    *sums = bytemuck::cast(acc);
}
