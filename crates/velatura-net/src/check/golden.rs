//! SHA-256 digests of every boundary of the test models, and the check of an engine against them.

use crate::{Engine, EngineError, Field, HEAD_LANES, Size, Topology, f16, generate};
use sha2::{Digest, Sha256};

/// The digests of one test model at one image size.
#[derive(Clone, Copy, Debug)]
pub struct Golden {
    /// The model, generated with [`generate::DEFAULT_SEED`].
    pub topology: Topology,
    /// The image's size.
    pub image: Size,
    lines: &'static str,
}

macro_rules! golden {
    ($topology:ident, $name:literal, $width:literal, $height:literal) => {
        Golden {
            topology: Topology::$topology,
            image: Size::new($width, $height),
            lines: include_str!(concat!("../../golden/", $name, "-", $width, "x", $height, ".txt")),
        }
    };
}

/// Every set of digests, smallest image first.
pub const ALL: [Golden; 7] = [
    golden!(Small, "small", 33, 33),
    golden!(Large, "large", 33, 33),
    golden!(Small, "small", 333, 517),
    golden!(Large, "large", 333, 517),
    golden!(Small, "small", 1920, 1080),
    golden!(Large, "large", 1920, 1080),
    golden!(Large, "large", 3840, 2160),
];

impl Golden {
    /// The digests for this model and image size, if there are any.
    pub fn find(topology: Topology, image: Size) -> Option<Self> {
        ALL.into_iter().find(|golden| (golden.topology, golden.image) == (topology, image))
    }

    /// The field that an engine must be built for.
    pub fn field(&self) -> Field {
        Field::of_image(self.image)
    }

    /// The digest of `records`, `lanes`, `head` or a boundary.
    pub fn digest(&self, name: &str) -> Option<&'static str> {
        self.lines.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))
    }

    /// The names of the digests, in the order in which they arise.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.lines.lines().filter_map(|line| line.split(' ').next())
    }

    /// Runs the capturing schedule on the test lanes, and returns the names of the digests that it does not give.
    pub fn mismatches(&self, engine: &mut dyn Engine) -> Result<Vec<String>, EngineError> {
        let lanes = generate::lanes(self.field(), generate::DEFAULT_SEED);
        let mut head = vec![f16::NAN; self.field().size().area() * HEAD_LANES];
        let mut found = vec![format!("lanes {}", digest_as_f32(&lanes))];
        engine.capture(&lanes, &mut head, &mut |boundary, codes| {
            found.push(format!("{boundary} {}", digest_codes(codes)));
        })?;
        found.push(format!("head {}", digest_as_f32(&head)));
        let missed = self.lines.lines().filter(|line| !found.iter().any(|found| found == line));
        Ok(missed.filter_map(|line| line.split(' ').next()).filter(|&name| name != "records").map(Into::into).collect())
    }
}

/// The digest of a boundary's codes.
pub fn digest_codes(codes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(codes))
}

/// The digest of halves widened to little-endian `f32`, as lanes and heads are recorded.
pub fn digest_as_f32(halves: &[f16]) -> String {
    let mut hasher = Sha256::new();
    for chunk in halves.chunks(4096) {
        hasher.update(chunk.iter().flat_map(|h| h.to_f32().to_le_bytes()).collect::<Vec<_>>());
    }
    format!("{:x}", hasher.finalize())
}

/// Whether this digest of records is that of `test-large` or `test-small`.
pub fn is_test_model(records_digest: &str) -> bool {
    ALL.iter().any(|golden| golden.digest("records") == Some(records_digest))
}
