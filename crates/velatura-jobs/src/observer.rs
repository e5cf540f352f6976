//! How a job tells of its progress, and is told to stop.

use crate::report::FileReport;
use velatura::{Model, Selection};

/// What progress is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Pictures.
    Files,
    /// The frames of one video.
    Frames,
}

impl Unit {
    /// The plural noun.
    pub fn word(self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::Frames => "frames",
        }
    }
}

/// Hears what a job does, from any of the job's threads. Every method has a default, and `()` hears nothing.
pub trait Observer: Sync {
    /// Asked before each picture and each frame. What is in flight is then finished, and can be resumed.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// The job knows its files, and is about to begin.
    fn planned(&self, _pictures: usize, _videos: usize) {}

    /// The first renderer is built.
    fn chose(&self, _model: &Model, _selection: &Selection) {}

    /// A count starts from 0.
    fn begin(&self, _unit: Unit, _total: Option<u64>) {}

    /// The count goes up by one.
    fn advance(&self) {}

    /// Something that the user should know, such as what an output could not hold.
    fn note(&self, _note: &str) {}

    /// Something that the user probably did not mean. None is given twice.
    fn warning(&self, _warning: &str) {}

    /// A file was written, skipped or given up.
    fn file(&self, _file: &FileReport) {}
}

impl Observer for () {}
