//! File names that hold a frame number, and patterns in which `#` stands for its digits.

use std::ops::Range;
use std::path::{Path, PathBuf};

/// A file name cut at the last run of some characters before its extension. It orders by sequence, then by frame.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sequence {
    folder: PathBuf,
    before: String,
    after: String,
}

fn cut(path: &Path, wanted: impl Fn(char) -> bool) -> Option<(Sequence, &str)> {
    let (name, stem) = (path.file_name()?.to_str()?, path.file_stem()?.to_str()?);
    let end = stem.rfind(&wanted)? + 1;
    let Range { start, end } = stem[..end].trim_end_matches(&wanted).len()..end;
    let (folder, before, after) = (path.parent()?.to_owned(), name[..start].to_owned(), name[end..].to_owned());
    Some((Sequence { folder, before, after }, &name[start..end]))
}

/// The sequence that a file belongs to, and its frame number.
pub fn frame_of(path: &Path) -> Option<(Sequence, u64)> {
    let (sequence, digits) = cut(path, |c| c.is_ascii_digit())?;
    Some((sequence, digits.parse().ok()?))
}

/// A name such as `shot_####.exr`.
pub struct Pattern {
    sequence: Sequence,
    digits: usize,
}

impl Pattern {
    pub fn parse(path: &Path) -> Option<Self> {
        cut(path, |c| c == '#').map(|(sequence, marks)| Self { sequence, digits: marks.len() })
    }

    pub fn folder(&self) -> &Path {
        &self.sequence.folder
    }

    pub fn path(&self, number: u64) -> PathBuf {
        let Sequence { folder, before, after } = &self.sequence;
        folder.join(format!("{before}{number:00$}{after}", self.digits))
    }

    /// The number in a file name that fits the pattern, with any count of digits.
    pub fn number_in(&self, path: &Path) -> Option<u64> {
        let name = path.file_name()?.to_str()?;
        let digits = name.strip_prefix(&self.sequence.before)?.strip_suffix(&self.sequence.after)?;
        digits.parse().ok().filter(|_| !digits.starts_with('+'))
    }
}
