//! A file as ffprobe lists it: its tracks, their tags, and questions about them.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::ffmpeg;
use crate::error::Failure;

/// How far to read for a track's first key frame, where ffmpeg's own 5 seconds find none.
const PATIENT: [&str; 4] = ["-analyzeduration", "60M", "-probesize", "200M"];

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A number that ffprobe gives as text.
pub(super) fn number(value: &Value) -> Option<f64> {
    text(value).parse().ok()
}

/// A tag of a track or a file. Containers differ in the case of their keys.
pub(super) fn tag<'a>(holder: &'a Value, key: &str) -> Option<&'a str> {
    holder["tags"].as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?.1.as_str()
}

/// ffprobe's type of a track, or `cover`.
pub(super) fn kind(track: &Value) -> &str {
    if track["disposition"]["attached_pic"] == 1 { "cover" } else { text(&track["codec_type"]) }
}

/// The seconds of sound that a decoder is told to skip at a track's start. ffmpeg 5 does not say.
pub(super) fn padding(track: &Value) -> f64 {
    track["initial_padding"]
        .as_f64()
        .zip(number(&track["sample_rate"]))
        .map_or(0.0, |(samples, rate)| samples / rate.max(1.0))
}

pub(super) fn index(track: &Value) -> u64 {
    track["index"].as_u64().unwrap_or(0)
}

#[derive(Clone, Debug)]
pub(super) struct Listing {
    /// The arguments that open the file.
    pub input: Vec<OsString>,
    pub all: Value,
    /// The first track of moving pictures.
    pub video: Value,
}

impl Listing {
    pub fn new(path: &Path) -> Result<Self, Failure> {
        let listing = Self::with_input(ffmpeg::input(path))?;
        if listing.video["pix_fmt"].is_string() {
            return Ok(listing);
        }
        Self::with_input(PATIENT.into_iter().map(Into::into).chain(listing.input).collect())
    }

    fn with_input(input: Vec<OsString>) -> Result<Self, Failure> {
        let mut listing = Self { input, all: Value::Null, video: Value::Null };
        listing.all = listing.ask(&["-show_format", "-show_streams", "-show_chapters", "-show_pixel_formats"])?.0;
        let video = listing.tracks().find(|track| kind(track) == "video").ok_or("has no video track")?.clone();
        Ok(Self { video, ..listing })
    }

    pub fn tracks(&self) -> impl Iterator<Item = &Value> {
        items(&self.all["streams"])
    }

    /// The first of ffmpeg's names for the container, such as `mov` for MP4 too.
    pub fn container(&self) -> &str {
        text(&self.all["format"]["format_name"]).split(',').next().unwrap_or_default()
    }

    pub fn ffprobe(&self) -> Command {
        let mut command = ffmpeg::command("ffprobe");
        command.args(&self.input);
        command
    }

    /// ffprobe's answer, and what it complained of meanwhile.
    pub fn ask(&self, questions: &[&str]) -> Result<(Value, Vec<String>), Failure> {
        let (answer, complaints) = ffmpeg::output_and_complaints(self.ffprobe().args(["-of", "json"]).args(questions))?;
        let answer = serde_json::from_str(&answer).map_err(|error| format!("ffprobe's answer cannot be read: {error}"));
        Ok((answer?, complaints))
    }

    /// The frames that a track's first packets decode to, and the decoder's complaints.
    pub fn first_frames(&self, track: &Value, packets: usize) -> Result<(Vec<Value>, Vec<String>), Failure> {
        let (track, interval) = (index(track).to_string(), format!("%+#{packets}"));
        let (answer, complaints) =
            self.ask(&["-select_streams", &track, "-read_intervals", &interval, "-show_frames"])?;
        Ok((items(&answer["frames"]).cloned().collect(), complaints))
    }
}
