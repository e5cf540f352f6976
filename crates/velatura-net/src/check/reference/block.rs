//! One block: the feed-forward part, attention and the output projection.

use super::tensor::Tensor;
use super::{Arithmetic, attention, codes};
use crate::matrix::Matrix;
use crate::number::{self, Operand, add, quantise, widen};
use crate::scalar::silu;
use crate::{Attention, Block, Expert, Feed, f16};

/// The block's `raw`, from its input as codes and as halves.
pub fn run<A: Arithmetic>(block: &Block, input: &Tensor<u8>, input_raw: &Tensor<f16>) -> Tensor<f16> {
    let f = Tensor::from_fn(input.size, |x, y| {
        let r = if block.skips_raw { input_raw.at(x, y).to_vec() } else { halves(input.at(x, y)) };
        feed_forward::<A>(&block.feed, input.at(x, y), &skip(&r, &block.ffn_skip))
    });
    let (a, project_span) = match &block.attention {
        Attention::Window { shift, prior } => {
            let z = f.map(|f| mul::<A, _>(&codes(f), &block.qkv, None));
            (attention::window::<A>(&z, &block.scales, *shift, prior), block.channels())
        }
        Attention::Global => {
            let z = f.map(|f| mul_spans::<A, _>(&codes(f), &block.qkv, None, Block::GLOBAL_QKV_SPAN));
            (attention::global::<A>(&z, &block.scales), Block::GLOBAL_PROJECT_SPAN)
        }
    };
    Tensor::from_fn(input.size, |x, y| {
        let s = if let Feed::Narrow(_) = block.feed { f.at(x, y).to_vec() } else { halves(&codes(f.at(x, y))) };
        mul_spans::<A, _>(a.at(x, y), &block.project, Some(&skip(&s, &block.attn_skip)), project_span)
    })
}

fn feed_forward<A: Arithmetic>(feed: &Feed, x: &[u8], start: &[f16]) -> Vec<f16> {
    let hidden = |x: &[u8], expert: &Expert| -> Vec<u8> {
        mul::<A, _>(x, &expert.expand, None).into_iter().map(|h| quantise(silu(h))).collect()
    };
    let through = |x: &[u8], expert: &Expert| codes(&mul::<A, _>(&hidden(x, expert), &expert.contract, None));
    match feed {
        Feed::Narrow(expert) => mul::<A, _>(&hidden(x, expert), &expert.contract, Some(start)),
        Feed::Experts { experts, merge } => {
            let m: Vec<u8> = experts.iter().flat_map(|expert| through(x, expert)).collect();
            mul::<A, _>(&m, merge, Some(start))
        }
        Feed::Branches { entry, branches, merge } => {
            let g = codes(&mul::<A, _>(x, entry, None));
            let m: Vec<u8> = g.chunks(64).zip(branches).flat_map(|(g, branch)| through(g, branch)).collect();
            mul::<A, _>(&m, merge, Some(start))
        }
        Feed::Global(expert) => {
            mul_spans::<A, _>(&hidden(x, expert), &expert.contract, Some(start), Block::GLOBAL_CONTRACT_SPAN)
        }
    }
}

pub fn mul<A: Arithmetic, T: Operand>(x: &[T], matrix: &Matrix<T>, start: Option<&[f16]>) -> Vec<f16> {
    mul_spans::<A, _>(x, matrix, start, x.len())
}

pub fn mul_spans<A: Arithmetic, T: Operand>(
    x: &[T],
    matrix: &Matrix<T>,
    start: Option<&[f16]>,
    span: usize,
) -> Vec<f16> {
    let output = |(n, column): (usize, &[T])| {
        let first = A::dot(start.map_or(f16::ZERO, |start| start[n]), &x[..span], &column[..span]);
        let runs = x.chunks(span).zip(column.chunks(span)).skip(1);
        runs.fold(first, |sum, (x, column)| add(sum, A::dot(f16::ZERO, x, column)))
    };
    matrix.columns().enumerate().map(output).collect()
}

fn skip(values: &[f16], scale: &[f16]) -> Vec<f16> {
    values.iter().zip(scale).map(|(&v, &s)| number::mul(v, s)).collect()
}

fn halves(codes: &[u8]) -> Vec<f16> {
    codes.iter().copied().map(widen).collect()
}
