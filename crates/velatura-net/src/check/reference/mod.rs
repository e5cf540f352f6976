//! The network in its plainest form, to read beside docs/network.md and to test the back ends against.

mod arithmetic;
mod attention;
mod block;
mod tensor;

pub(crate) use arithmetic::{Arithmetic, Specified, Variant};

use crate::number::{self, add, quantise, round, widen};
use crate::{Engine, EngineError, Field, LANES, Network, Op, Probe, Size, f16};
use block::{mul, mul_spans};
use std::sync::Arc;
use tensor::Tensor;

/// The reference as an [`Engine`]. It uses rayon's threads, and nothing else for speed.
pub struct Reference {
    network: Arc<Network>,
    field: Field,
}

impl Reference {
    /// The reference for one field.
    pub fn new(network: Arc<Network>, field: Field) -> Self {
        Self { network, field }
    }
}

impl Engine for Reference {
    fn run(&mut self, lanes: &[f16], head: &mut [f16]) -> Result<(), EngineError> {
        self.capture(lanes, head, &mut |_, _| {})
    }

    fn capture(&mut self, lanes: &[f16], head: &mut [f16], probe: Probe<'_>) -> Result<(), EngineError> {
        self.evaluate::<Specified>(lanes, head, probe)
    }
}

impl Reference {
    fn evaluate<A: Arithmetic>(&self, lanes: &[f16], head: &mut [f16], probe: Probe<'_>) -> Result<(), EngineError> {
        let mut raw = Tensor::new(self.field.size(), LANES, lanes.to_vec());
        let mut out = Tensor::new(self.field.size(), 0, Vec::new());
        let mut laterals = Vec::new();
        for step in &self.network.steps {
            raw = match &step.op {
                Op::Entry { adapter: matrix } | Op::Head { head: matrix } => {
                    raw.map(|token| mul::<A, _>(token, matrix, None))
                }
                Op::Block(parameters) => block::run::<A>(parameters, &out, &raw),
                Op::Down { widen: matrix } => {
                    laterals.push(out);
                    let pooled = pool(&raw, self.field.at(step.depth));
                    match matrix {
                        Some(matrix) => pooled.map(|token| mul::<A, _>(&codes(token), matrix, None)),
                        None => pooled,
                    }
                }
                Op::Up { narrow, span, lateral_scale } => {
                    let u = out.map(|token| mul_spans::<A, _>(token, narrow, None, *span));
                    merge::<A>(&laterals.pop().ok_or(NO_LATERAL)?, lateral_scale, |x, y, c| u.at(x / 2, y / 2)[c])
                }
                Op::Rejoin { lateral_scale } => merge::<A>(&out, lateral_scale, |_, _, _| f16::ZERO),
                Op::Surface { deep_scale, lateral_scale } => {
                    let deep =
                        |x: usize, y: usize, c: usize| number::mul(widen(out.at(x / 2, y / 2)[c]), deep_scale[c]);
                    merge::<A>(&laterals.pop().ok_or(NO_LATERAL)?, lateral_scale, deep)
                }
            };
            out = raw.map(codes);
            if let Some(boundary) = step.boundary {
                probe(boundary, &mut out.values);
            }
        }
        head.copy_from_slice(&raw.values);
        Ok(())
    }
}

const NO_LATERAL: &str = "the network goes up from a depth that it never went down to";

fn codes(halves: &[f16]) -> Vec<u8> {
    halves.iter().copied().map(quantise).collect()
}

fn pool(raw: &Tensor<f16>, size: Size) -> Tensor<f16> {
    Tensor::from_fn(size, |x, y| {
        if 2 * x + 1 >= raw.size.width || 2 * y + 1 >= raw.size.height {
            return vec![f16::ZERO; raw.channels];
        }
        let pair = |y: usize, c: usize| add(raw.at(2 * x, y)[c], raw.at(2 * x + 1, y)[c]);
        (0..raw.channels).map(|c| number::mul(add(pair(2 * y, c), pair(2 * y + 1, c)), round(0.25))).collect()
    })
}

fn merge<A: Arithmetic>(
    lateral: &Tensor<u8>,
    scale: &[f16],
    deep: impl Fn(usize, usize, usize) -> f16 + Sync,
) -> Tensor<f16> {
    Tensor::from_fn(lateral.size, |x, y| {
        lateral.at(x, y).iter().enumerate().map(|(c, &code)| A::merge(widen(code), scale[c], deep(x, y, c))).collect()
    })
}
