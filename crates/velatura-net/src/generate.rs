//! Test models and lanes: the real layout and sizes, with meaningless values.

use crate::layout::{self, Part, RecordLayout, Role, Storage};
use crate::number::{quantise, round};
use crate::{Field, LANES, Network, Records, Topology, f16};
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use std::ops::RangeInclusive;

/// The seed of `test-large`, `test-small` and the golden digests.
pub const DEFAULT_SEED: u64 = 1;

/// The records of a test model.
pub fn records(topology: Topology, seed: u64) -> Records {
    let records = layout::records(topology).into_par_iter().map(|layout| {
        let bytes = record(&layout, seed);
        (layout, bytes)
    });
    Records::trusted(topology, records.collect())
}

/// The small test model without some of its global blocks, 11 to 18, which hold nine tenths of its weights.
pub fn small_network_without(blocks: RangeInclusive<usize>) -> Network {
    let kept = layout::records(Topology::Small).into_par_iter().filter(|layout| !blocks.contains(&layout.block));
    let records = kept.map(|layout| {
        let bytes = record(&layout, DEFAULT_SEED);
        (layout, bytes)
    });
    Network::of_blocks(&Records::trusted(Topology::Small, records.collect()), |block, _| !blocks.contains(&block))
}

/// Test lanes for every pixel of `field`.
pub fn lanes(field: Field, seed: u64) -> Vec<f16> {
    let (stream, width) = (Stream::new("lanes", seed), field.size().width);
    let lane = |i: usize| {
        let (x, y, lane) = (i / LANES % width, i / LANES / width, i % LANES);
        f16::from_f32(match lane {
            0..=2 => stream.bell(i) / 128.0,
            3 => 1.0,
            4..=9 => (((x * (lane - 3) + y * (10 - lane) + stream.low(i) as usize % 16) % 256) as f32 - 128.0) / 2048.0,
            10 => 1.0 / 128.0,
            11 => (((x / 32) ^ (y / 32)) % 4) as f32 * 0.5,
            12 => ((x / 64 + 3 * (y / 64)) % 5) as f32 * 0.5,
            13 | 14 => -1.0,
            _ => 0.0,
        })
    };
    (0..field.size().area() * LANES).into_par_iter().map(lane).collect()
}

fn record(layout: &RecordLayout, seed: u64) -> Vec<u8> {
    let stream = Stream::new(&layout.name(), seed);
    let mut record = vec![0; layout.byte_len()];
    for Part { role, storage, bytes } in &layout.parts {
        let out = &mut record[bytes.clone()];
        match *storage {
            Storage::Codes { inputs, .. } => {
                let code = |sum: usize| quantise(round((sum as f64 - 510.0) * gain(inputs) / 65536.0));
                let codes: [u8; 1024] = std::array::from_fn(code);
                fill(out, bytes.start, |at| [codes[stream.byte_sum(at)]]);
            }
            Storage::Halves(_) => fill(out, bytes.start, |at| {
                let value = match role {
                    Role::Prior => (stream.low(at) - 128.0) / 64.0,
                    Role::Adapter => stream.bell(at) / 512.0,
                    Role::Head => stream.bell(at) / 8192.0,
                    Role::BlendScale => 0.75,
                    _ => (stream.low(at) + 1760.0) / 2048.0,
                };
                f16::from_f32(value).to_le_bytes()
            }),
            Storage::Floats(heads) => {
                let divisor = if heads == 32 { 1024.0 } else { 64.0 };
                fill(&mut out[..4 * heads], bytes.start, |at| ((stream.low(at) + 128.0) / divisor).to_le_bytes());
            }
            Storage::Unused(_) => {}
        }
    }
    record
}

/// Writes each value as a function of its byte offset in the record.
fn fill<const N: usize>(out: &mut [u8], start: usize, value: impl Fn(usize) -> [u8; N]) {
    for (i, slot) in out.as_chunks_mut().0.iter_mut().enumerate() {
        *slot = value(start + i * N);
    }
}

/// About the inverse square root of the inputs, which keeps activations in range.
fn gain(inputs: usize) -> f64 {
    match inputs {
        32 => 56.0,
        64 => 40.0,
        128 => 28.0,
        256 => 20.0,
        512 => 14.0,
        1024 => 10.0,
        _ => 5.0,
    }
}

/// SplitMix64, keyed by a name and a seed.
struct Stream(u64);

impl Stream {
    fn new(name: &str, seed: u64) -> Self {
        let digest = Sha256::digest(format!("{name}/{seed}"));
        Self(u64::from_le_bytes(std::array::from_fn(|i| digest[i])))
    }

    fn draw(&self, i: usize) -> [u8; 8] {
        let z = self.0.wrapping_add((i as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (z ^ (z >> 31)).to_le_bytes()
    }

    fn low(&self, i: usize) -> f32 {
        self.draw(i)[0].into()
    }

    fn byte_sum(&self, i: usize) -> usize {
        self.draw(i)[..4].iter().map(|&byte| usize::from(byte)).sum()
    }

    fn bell(&self, i: usize) -> f32 {
        self.byte_sum(i) as f32 - 510.0
    }
}
