//! File names that hold a frame number, and patterns in which `#` stands for its digits.

use std::path::{Path, PathBuf};

/// A file's path without its frame number, which is the same for all frames of a sequence.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SequenceName {
    folder: PathBuf,
    before: String,
    after: String,
}

/// A file's place in a sequence. It orders by sequence, and then by number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FrameName {
    pub sequence: SequenceName,
    pub number: u64,
}

/// Cuts the last run of `wanted` characters before the extension out of a name. They must be ASCII.
fn cut(path: &Path, wanted: impl Fn(char) -> bool) -> Option<(SequenceName, &str)> {
    let name = path.file_name()?.to_str()?;
    let stem = path.file_stem()?.to_str()?;
    let end = stem.rfind(&wanted)? + 1;
    let start = stem[..end].trim_end_matches(&wanted).len();
    let folder = path.parent()?.to_owned();
    Some((SequenceName { folder, before: name[..start].to_owned(), after: name[end..].to_owned() }, &name[start..end]))
}

impl FrameName {
    /// The last number in a file's name is its frame's.
    pub fn of(path: &Path) -> Option<Self> {
        let (sequence, digits) = cut(path, |c| c.is_ascii_digit())?;
        Some(Self { sequence, number: digits.parse().ok()? })
    }
}

/// A name such as `shot_####.exr`.
pub struct Pattern {
    sequence: SequenceName,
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
        let SequenceName { folder, before, after } = &self.sequence;
        folder.join(format!("{before}{number:0digits$}{after}", digits = self.digits))
    }

    /// The frame of a file whose name fits the pattern, with any count of digits.
    pub fn frame_of(&self, path: &Path) -> Option<FrameName> {
        let name = path.file_name()?.to_str()?;
        let digits = name.strip_prefix(&self.sequence.before)?.strip_suffix(&self.sequence.after)?;
        if digits.starts_with('+') {
            return None;
        }
        // It is the sequence that the same file has when it is named by itself.
        let sequence = FrameName::of(&self.path(0))?.sequence;
        Some(FrameName { sequence, number: digits.parse().ok()? })
    }
}
