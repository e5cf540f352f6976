//! Telling the vendor's known models by their published digests, whatever file they come in.
//!
//! The digests are of the DLL's resources, which are containers whose records are sorted by name. Any model can be
//! hashed as that container.

use super::container;
use crate::layout::{self, Role};
use crate::{Records, Topology, f16};
use sha2::{Digest, Sha256};
use std::fmt;

/// What has been published of one model.
#[derive(Clone, Copy, Debug)]
pub struct Known<'a> {
    /// Its shape.
    pub topology: Topology,
    /// The SHA-256 of its resource.
    pub resource: &'a str,
    /// The name and the SHA-256 of one of its records.
    pub record: Option<(&'a str, &'a str)>,
}

/// The vendor's models in DLL versions 310.8 and 310.9.16. docs/models.md says who published the digests.
pub const KNOWN: [Known; 2] = [
    Known {
        topology: Topology::Large,
        resource: "836f445d06ecd2e59bb9f17b84b91c143396fd76ccda1c9dc7fe81d5edd548f4",
        record: Some(("block1.layer0.layer", "0270fb8f406d3d0a916953ddaf6ec5d29328fe95b9d6cb408ca0c25c91108e3a")),
    },
    Known {
        topology: Topology::Small,
        resource: "f743e8eb320f42bc9bdc992ee2bf51f7bb7c8688ced4ecf5ce6807ec4eef7962",
        record: None,
    },
];

/// How a model stands to the known ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// It is this one, in every byte.
    Vendor(Topology),
    /// It shares a record with this one, and differs elsewhere.
    Altered(Topology),
    /// It is none of them.
    Other,
}

impl Identity {
    /// Holds `records` to the vendor's models.
    pub fn of(records: &Records) -> Self {
        Self::among(records, &KNOWN)
    }

    /// Holds `records` to the first of `known` that has their shape.
    pub fn among(records: &Records, known: &[Known]) -> Self {
        let topology = records.topology();
        let Some(known) = known.iter().find(|known| known.topology == topology) else { return Self::Other };
        if resource_digest(records) == known.resource {
            return Self::Vendor(topology);
        }
        let Some((name, digest)) = known.record else { return Self::Other };
        match records.iter().find(|(layout, _)| layout.name() == name) {
            Some((_, bytes)) if format!("{:x}", Sha256::digest(bytes)) == digest => Self::Altered(topology),
            _ => Self::Other,
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vendor(topology) => write!(f, "the vendor's known {} model", topology.name()),
            Self::Altered(topology) => write!(
                f,
                "not the vendor's known {} model, but partly the same: an edited or damaged copy, or another version",
                topology.name()
            ),
            Self::Other => f.write_str("not one of the vendor's known models"),
        }
    }
}

/// The blend scale of the vendor's model of this shape, which stands in where a model lacks the record.
pub fn usual_blend_scale(topology: Topology) -> f16 {
    f16::from_f32(if topology == Topology::Large { 0.7397 } else { 0.7671 })
}

/// The SHA-256 that the model would have as a resource of the DLL.
fn resource_digest(records: &Records) -> String {
    let usual = usual_blend_scale(records.topology()).to_le_bytes();
    let mut named: Vec<_> = records.iter().map(|(layout, bytes)| (layout.name(), bytes)).collect();
    for layout in layout::records(records.topology()) {
        if layout.parts[0].role == Role::BlendScale && records.part(layout.block, Role::BlendScale).is_none() {
            named.push((layout.name(), &usual));
        }
    }
    named.sort_by(|(first, _), (second, _)| first.cmp(second));
    let mut hasher = Sha256::new();
    container::write_named(&named, &mut hasher).expect("a hasher takes any bytes");
    format!("{:x}", hasher.finalize())
}
