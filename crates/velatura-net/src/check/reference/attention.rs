//! Window attention and global attention, from the halves `z` to the codes `a`.

use super::Arithmetic;
use super::tensor::Tensor;
use crate::f16;
use crate::number::{add, mul, quantise, round};
use crate::scalar::{fold64, global_exp, global_padding, recip, window_exp};

/// One token's query, key and value in one head. All are zero outside the tensor.
#[derive(Clone, Copy, Default)]
struct Head {
    q: [u8; 32],
    k: [u8; 32],
    v: [u8; 32],
}

/// `scale_query` takes a head's number and one channel of its unit query.
fn heads<A: Arithmetic>(z: &Tensor<f16>, scale_query: impl Fn(usize, f16) -> f16 + Sync) -> Tensor<Head> {
    let unit = |w: &[f16; 32]| {
        let inverse = A::inverse_norm(w);
        w.map(|w| mul(w, inverse))
    };
    z.map(|token| {
        let head = |(i, [query, key, value]): (usize, &[[f16; 32]; 3])| Head {
            q: unit(query).map(|q| quantise(scale_query(i, q))),
            k: unit(key).map(quantise),
            v: value.map(quantise),
        };
        token.as_chunks().0.as_chunks().0.iter().enumerate().map(head).collect()
    })
}

/// The chain of steps over `weights` and each channel of the values.
fn weigh<A: Arithmetic>(weights: &[u8], keys: &[Head]) -> [f16; 32] {
    std::array::from_fn(|c| A::dot(f16::ZERO, weights, &keys.iter().map(|key| key.v[c]).collect::<Vec<_>>()))
}

pub fn window<A: Arithmetic>(z: &Tensor<f16>, scales: &[f16], shift: (usize, usize), prior: &[f16]) -> Tensor<u8> {
    let heads = heads::<A>(z, |head, q| mul(q, scales[head]));
    let slot = |x: usize, y: usize| 32 * (y / 4) + 16 * (x / 4) + 4 * (y % 4) + x % 4;
    Tensor::from_fn(z.size, |x, y| {
        let (inner_x, inner_y) = ((x + shift.0) % 8, (y + shift.1) % 8);
        let attend = |head: usize| {
            let mut keys = [Head::default(); 64];
            for (dx, dy) in (0..64).map(|i| (i % 8, i / 8)) {
                let (key_x, key_y) = ((x + dx).wrapping_sub(inner_x), (y + dy).wrapping_sub(inner_y));
                if key_x < z.size.width && key_y < z.size.height {
                    keys[slot(dx, dy)] = heads.at(key_x, key_y)[head];
                }
            }
            let prior = &prior[(head * 64 + slot(inner_x, inner_y)) * 64..][..64];
            let e = std::array::from_fn(|j| window_exp(A::dot(prior[j], &heads.at(x, y)[head].q, &keys[j].k)));
            let inverse = recip(fold64(&e));
            weigh::<A>(&e.map(|e| quantise(mul(e, inverse))), &keys).map(quantise)
        };
        (0..scales.len()).flat_map(attend).collect()
    })
}

pub fn global<A: Arithmetic>(z: &Tensor<f16>, scales: &[f16]) -> Tensor<u8> {
    let heads = heads::<A>(z, |head, q| mul(mul(q, round(32f64.sqrt())), scales[head]));
    let tokens = z.size.area();
    heads.map(|token| {
        let attend = |(head, query): (usize, &Head)| {
            let mut keys: Vec<Head> = heads.values.iter().skip(head).step_by(scales.len()).copied().collect();
            keys.resize(tokens.next_multiple_of(64), Head::default());
            let e: Vec<f16> = keys.iter().map(|key| global_exp(A::dot(f16::ZERO, &query.q, &key.k))).collect();
            let total = e.as_chunks().0.iter().fold(f16::ZERO, |total, run| add(total, fold64(run)));
            let inverse = recip(add(total, -global_padding(tokens)));
            weigh::<A>(&super::codes(&e), &keys).map(|sum| quantise(mul(sum, inverse)))
        };
        token.iter().enumerate().flat_map(attend).collect()
    })
}
