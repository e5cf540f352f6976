//! Matrix products summed in `f32`, and rounded to half at the end.

use super::{Panel, SLAB};
use crate::simd::{Row, Vector, WIDTH};

/// How the 32 input channels of a panel are packed into `K` rows, and multiplied.
pub trait Operands<V, const K: usize> {
    fn inputs<const T: usize, R>(x: &[[Row; T]; SLAB], work: impl FnOnce(&[[Row; T]; K]) -> R) -> R;
    fn weights(panel: &Panel, weights: &mut [Row; K]);
    fn mul_add(x: V, weight: V, sum: V) -> V;
}

struct Floats;

impl<V: Vector> Operands<V, SLAB> for Floats {
    #[inline(always)]
    fn inputs<const T: usize, R>(x: &[[Row; T]; SLAB], work: impl FnOnce(&[[Row; T]; SLAB]) -> R) -> R {
        work(x)
    }

    #[inline(always)]
    fn weights(panel: &Panel, weights: &mut [Row; SLAB]) {
        for (weights, codes) in weights.iter_mut().zip(panel) {
            *weights = V::decode(codes).row();
        }
    }

    #[inline(always)]
    fn mul_add(x: V, weight: V, sum: V) -> V {
        x.mul_add(weight, sum)
    }
}

#[inline(always)]
pub fn mul<V: Vector>(x: &[Row], matrix: &[Panel], sums: &mut [Row], tiles: usize) {
    mul_by::<V, Floats, SLAB>(x, matrix, sums, tiles);
}

#[inline(always)]
pub fn mul_by<V: Vector, O: Operands<V, K>, const K: usize>(
    x: &[Row],
    matrix: &[Panel],
    sums: &mut [Row],
    tiles: usize,
) {
    match tiles {
        4 if V::REGISTERS >= 32 => blocked::<V, O, K, 4, 4, 4>(x, matrix, sums),
        2 if V::REGISTERS >= 32 => blocked::<V, O, K, 2, 2, 8>(x, matrix, sums),
        _ if V::REGISTERS >= 32 => blocked::<V, O, K, 1, 1, 8>(x, matrix, sums),
        4 if V::REGISTERS < 8 => blocked::<V, O, K, 4, 1, 2>(x, matrix, sums),
        4 => blocked::<V, O, K, 4, 1, 4>(x, matrix, sums),
        2 => blocked::<V, O, K, 2, 1, 4>(x, matrix, sums),
        _ => blocked::<V, O, K, 1, 1, 4>(x, matrix, sums),
    }
}

/// The product for a batch of `TILES`, with the sums of `T` tiles by `N` outputs in registers at a time.
#[inline(always)]
fn blocked<V: Vector, O: Operands<V, K>, const K: usize, const TILES: usize, const T: usize, const N: usize>(
    x: &[Row],
    matrix: &[Panel],
    sums: &mut [Row],
) {
    let slabs = x.as_chunks::<TILES>().0.as_chunks::<SLAB>().0;
    let sums = sums.as_chunks_mut::<TILES>().0.as_chunks_mut::<WIDTH>().0;
    let mut weights = [Row::ZERO; K];
    for (slab, (x, panels)) in slabs.iter().zip(matrix.chunks_exact(sums.len())).enumerate() {
        let last = slab + 1 == slabs.len();
        O::inputs(
            x,
            #[inline(always)]
            |x| {
                for (panel, sums) in panels.iter().zip(&mut *sums) {
                    O::weights(panel, &mut weights);
                    for (part, sums) in sums.as_chunks_mut::<N>().0.iter_mut().enumerate() {
                        for tile in 0..TILES / T {
                            accumulate::<V, O, K, TILES, T, N>(x, tile * T, &weights, part * N, sums, last);
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn accumulate<V: Vector, O: Operands<V, K>, const K: usize, const TILES: usize, const T: usize, const N: usize>(
    x: &[[Row; TILES]; K],
    tile: usize,
    weights: &[Row; K],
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
                acc[t] = O::mul_add(V::load(&x[tile + t]), V::splat(weights.0[output + n]), acc[t]);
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
