//! What came of a job.

use crate::Error;
use serde_json::{Value, json};
use std::path::PathBuf;
use velatura::Selection;

/// What came of a job that was begun.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The model's name, if it was loaded.
    pub model: Option<String>,
    /// What ran the network, if it ran.
    pub selection: Option<Selection>,
    /// Every warning that was given.
    pub warnings: Vec<String>,
    /// The files that the job got to, in that order.
    pub files: Vec<FileReport>,
    /// What stopped the job before its last file.
    pub error: Option<Error>,
}

/// What came of one input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileReport {
    /// What was read.
    pub input: PathBuf,
    /// What was to be written.
    pub output: PathBuf,
    /// Whether it was.
    pub outcome: Outcome,
}

/// Whether an output was written.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// It was.
    Done(Written),
    /// An earlier run wrote it, and this one resumes that.
    Skipped,
    /// It was not. The message does not repeat the input's name.
    Failed(Error),
}

impl From<Result<Written, Error>> for Outcome {
    fn from(result: Result<Written, Error>) -> Self {
        result.map_or_else(Self::Failed, Self::Done)
    }
}

/// A file that was written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Written {
    /// The width and height before any enlargement.
    pub source_size: [usize; 2],
    /// The width and height of the result.
    pub size: [usize; 2],
    /// The mean absolute difference of source and result, in 8-bit steps. A reconstruction does not measure it.
    pub mean_change: f64,
    /// Whether the frame before was there to draw on.
    pub history: bool,
    /// What the user should know about how it was read and written.
    pub notes: Vec<String>,
    /// What a video adds.
    pub video: Option<VideoTotals>,
}

/// The frames of a video that were rendered in this run.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct VideoTotals {
    /// How many.
    pub frames: u64,
    /// How many of them followed a cut.
    pub cuts: u64,
    /// From the first frame read to the last handed to the encoder.
    pub seconds: f64,
}

impl VideoTotals {
    /// The speed of the render.
    pub fn frames_per_second(&self) -> f64 {
        self.frames as f64 / self.seconds
    }
}

impl Report {
    /// The files that failed, each with its error.
    pub fn failures(&self) -> impl Iterator<Item = (&FileReport, &Error)> {
        self.files.iter().filter_map(|file| match &file.outcome {
            Outcome::Failed(error) => Some((file, error)),
            _ => None,
        })
    }

    /// How many files an earlier run had finished.
    pub fn skipped(&self) -> usize {
        self.files.iter().filter(|file| matches!(file.outcome, Outcome::Skipped)).count()
    }

    /// The object that docs/render.md describes. `spell` puts each message into the front's words.
    pub fn to_json(&self, spell: fn(&str) -> String) -> Value {
        let selection = self.selection.as_ref();
        let failed = self.failures().count();
        json!({
            "model": self.model,
            "backend": selection.map(|selection| selection.backend.to_string()),
            "device": selection.map(|selection| &selection.device),
            "precision": selection.map(|selection| selection.precision.to_string()),
            "warnings": self.warnings.iter().map(|warning| spell(warning)).collect::<Vec<_>>(),
            "done": self.files.len() - failed - self.skipped(),
            "skipped": self.skipped(),
            "failed": failed,
            "error": self.error.as_ref().map(|error| spell(&error.message)),
            "error_kind": self.error.as_ref().map(|error| error.kind),
            "files": self.files.iter().map(|file| file.to_json(spell)).collect::<Vec<_>>(),
        })
    }
}

impl FileReport {
    pub(crate) fn new(input: PathBuf, output: PathBuf, mut outcome: Outcome) -> Self {
        if let Outcome::Failed(error) = &mut outcome
            && let Some(cause) = error.message.strip_prefix(&format!("{}: ", input.display()))
        {
            error.message = cause.to_owned();
        }
        Self { input, output, outcome }
    }

    /// One of the `files` of [`Report::to_json`].
    pub fn to_json(&self, spell: fn(&str) -> String) -> Value {
        let input = self.input.to_string_lossy();
        let output = self.output.to_string_lossy();
        let written = match &self.outcome {
            Outcome::Done(written) => written,
            Outcome::Skipped => return json!({ "input": input, "output": output, "status": "skipped" }),
            Outcome::Failed(error) => {
                let cause = spell(&error.message);
                return json!({ "input": input, "status": "failed", "error": cause, "error_kind": error.kind });
            }
        };
        let notes: Vec<_> = written.notes.iter().map(|note| spell(note)).collect();
        let mut file = json!({
            "input": input, "output": output, "status": "done", "width": written.size[0], "height": written.size[1],
            "mean_change": written.mean_change, "history": written.history, "notes": notes,
        });
        if written.source_size != written.size {
            file["source_width"] = json!(written.source_size[0]);
            file["source_height"] = json!(written.source_size[1]);
        }
        if let Some(video) = written.video {
            file["frames"] = json!(video.frames);
            file["cuts"] = json!(video.cuts);
            file["frames_per_second"] = json!(video.frames_per_second());
        }
        file
    }
}
