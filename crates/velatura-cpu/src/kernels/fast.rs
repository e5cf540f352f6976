//! Matrix products summed in `f32`, and rounded to half at the end.

use super::{Panel, SLAB};
use crate::simd::{Row, Vector, WIDTH};

#[inline(always)]
pub fn mul<V: Vector>(x: &[Row], matrix: &[Panel], sums: &mut [Row], tiles: usize) {
    match (tiles, V::ROOMY) {
        (4, true) => blocked::<V, 4, 4, 4>(x, matrix, sums),
        (2, true) => blocked::<V, 2, 2, 8>(x, matrix, sums),
        (_, true) => blocked::<V, 1, 1, 8>(x, matrix, sums),
        (4, false) => blocked::<V, 4, 1, 4>(x, matrix, sums),
        (2, false) => blocked::<V, 2, 1, 4>(x, matrix, sums),
        (_, false) => blocked::<V, 1, 1, 4>(x, matrix, sums),
    }
}

/// The product for a batch of `TILES`, with the sums of `T` tiles by `N` outputs in registers at a time.
#[inline(always)]
fn blocked<V: Vector, const TILES: usize, const T: usize, const N: usize>(
    x: &[Row],
    matrix: &[Panel],
    sums: &mut [Row],
) {
    let slabs = x.as_chunks::<TILES>().0.as_chunks::<SLAB>().0;
    let sums = sums.as_chunks_mut::<TILES>().0.as_chunks_mut::<WIDTH>().0;
    let mut weights = [Row::ZERO; SLAB];
    for (slab, (x, panels)) in slabs.iter().zip(matrix.chunks_exact(sums.len())).enumerate() {
        for (panel, sums) in panels.iter().zip(&mut *sums) {
            for (weights, codes) in weights.iter_mut().zip(panel) {
                *weights = V::decode(codes).row();
            }
            for (part, sums) in sums.as_chunks_mut::<N>().0.iter_mut().enumerate() {
                for tile in 0..TILES / T {
                    accumulate::<V, TILES, T, N>(x, tile * T, &weights, part * N, sums, slab + 1 == slabs.len());
                }
            }
        }
    }
}

#[inline(always)]
fn accumulate<V: Vector, const TILES: usize, const T: usize, const N: usize>(
    x: &[[Row; TILES]; SLAB],
    tile: usize,
    weights: &[Row; SLAB],
    output: usize,
    sums: &mut [[Row; TILES]; N],
    last: bool,
) {
    let mut acc = [[V::splat(0.0); T]; N];
    for n in 0..N {
        for t in 0..T {
            acc[n][t] = V::load(&sums[n][tile + t]);
        }
    }
    for (x, weights) in x.iter().zip(weights) {
        for (n, acc) in acc.iter_mut().enumerate() {
            for t in 0..T {
                acc[t] = V::load(&x[tile + t]).mul_add(V::splat(weights.0[output + n]), acc[t]);
            }
        }
    }
    for n in 0..N {
        for t in 0..T {
            sums[n][tile + t] = if last { acc[n][t].half() } else { acc[n][t] }.row();
        }
    }
}

#[inline(always)]
pub fn mul_halves<V: Vector>(x: &[Row], matrix: &[f32], sums: &mut [Row], tiles: usize) {
    let inputs = x.len() / tiles;
    for (columns, sums) in matrix.chunks_exact(4 * inputs).zip(sums.chunks_exact_mut(4 * tiles)) {
        for tile in 0..tiles {
            let mut acc = [V::splat(0.0); 4];
            for k in 0..inputs {
                for (n, acc) in acc.iter_mut().enumerate() {
                    *acc = V::load(&x[k * tiles + tile]).mul_add(V::splat(columns[n * inputs + k]), *acc);
                }
            }
            for (n, acc) in acc.iter().enumerate() {
                sums[n * tiles + tile] = acc.half().row();
            }
        }
    }
}
