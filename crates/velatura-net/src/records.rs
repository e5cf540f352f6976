//! A model's records, checked against the layout.

use crate::layout::{self, RecordLayout, Role, Storage};
use crate::topology::Topology;
use half::f16;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;

/// Why a set of named byte strings is not a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum RecordError {
    #[error("record {record} is missing, which a {blocks}-block model needs")]
    Missing { record: String, blocks: usize },
    #[error("record {record} has {found} bytes, and should have {expected}")]
    WrongSize { record: String, found: usize, expected: usize },
    #[error("record {record} holds an infinite or NaN parameter at byte {offset}")]
    NotFinite { record: String, offset: usize },
}

/// The stored bytes of a whole, valid model.
#[derive(Clone)]
pub struct Records {
    topology: Topology,
    records: Vec<(RecordLayout, Vec<u8>)>,
}

impl Records {
    /// Checks `named` against the layout of `topology`. Other names are ignored, a missing final pad is supplied,
    /// and `blend_scale` may be absent.
    pub fn new(topology: Topology, mut named: BTreeMap<String, Vec<u8>>) -> Result<Self, RecordError> {
        let mut records = Vec::new();
        for layout in layout::records(topology) {
            let record = layout.name();
            let Some(mut bytes) = named.remove(&record) else {
                if layout.parts[0].role == Role::BlendScale {
                    continue;
                }
                return Err(RecordError::Missing { record, blocks: topology.block_count() });
            };
            if bytes.len() != layout.byte_len() && bytes.len() != layout.unpadded_len() {
                return Err(RecordError::WrongSize { record, found: bytes.len(), expected: layout.byte_len() });
            }
            bytes.resize(layout.byte_len(), 0);
            if let Some(offset) = first_non_finite(&layout, &bytes) {
                return Err(RecordError::NotFinite { record, offset });
            }
            records.push((layout, bytes));
        }
        Ok(Self { topology, records })
    }

    /// For records that are valid by construction.
    pub(crate) fn trusted(topology: Topology, records: Vec<(RecordLayout, Vec<u8>)>) -> Self {
        Self { topology, records }
    }

    /// The model's shape.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The records, by block and then layer, with `blend_scale` last.
    pub fn iter(&self) -> impl Iterator<Item = (&RecordLayout, &[u8])> {
        self.records.iter().map(|(layout, bytes)| (layout, bytes.as_slice()))
    }

    /// The SHA-256 digest of all records end to end, which identifies a model.
    pub fn digest(&self) -> String {
        let mut hasher = Sha256::new();
        for (_, bytes) in self.iter() {
            hasher.update(bytes);
        }
        format!("{:x}", hasher.finalize())
    }

    /// The parameter of `block` that has `role`, if it has one.
    pub fn part(&self, block: usize, role: Role) -> Option<(Storage, &[u8])> {
        self.iter().filter(|(layout, _)| layout.block == block).find_map(|(layout, bytes)| {
            let part = layout.parts.iter().find(|part| part.role == role)?;
            Some((part.storage, &bytes[part.bytes.clone()]))
        })
    }
}

pub(crate) fn halves(bytes: &[u8]) -> impl Iterator<Item = f16> {
    bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair))
}

/// Stored `f32`s are used as halves, so they must be finite as halves.
pub(crate) fn floats_as_halves(bytes: &[u8]) -> impl Iterator<Item = f16> {
    bytes.as_chunks().0.iter().map(|&word| f16::from_f32(f32::from_le_bytes(word)))
}

fn first_non_finite(layout: &RecordLayout, bytes: &[u8]) -> Option<usize> {
    layout.parts.iter().find_map(|part| {
        let bytes = &bytes[part.bytes.clone()];
        let offset = match part.storage {
            Storage::Halves(_) => 2 * halves(bytes).position(|h| !h.is_finite())?,
            Storage::Floats(count) => 4 * floats_as_halves(bytes).take(count).position(|h| !h.is_finite())?,
            Storage::Codes { .. } | Storage::Unused(_) => return None,
        };
        Some(part.bytes.start + offset)
    })
}
