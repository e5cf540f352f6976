//! The last step: the parts, joined and copied into the output with the source's other tracks.

use std::collections::HashMap;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::ffmpeg::{self, Process};
use super::nut::Writer;
use super::parts;
use super::probe::{Probe, items, text};
use super::{BIAS, Codec, Container, Encoder, Parts, Scan, Source};
use crate::error::At;
use crate::{Error, ErrorKind, Result, Staged};

/// Tags of the video track that still hold.
const VIDEO_TAGS: [&str; 3] = ["language", "title", "timecode"];

/// The part of a source that was rendered.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// Whether it starts after the source does. The output then starts at its first frame.
    pub starts_late: bool,
    /// The seconds of the first frame that was left out at the end.
    pub end: Option<f64>,
}

/// What goes into an output beside the rendered frames.
pub struct Mux {
    output: PathBuf,
    container: Container,
    source: Option<(PathBuf, Probe)>,
    /// Each carried track, and the options that carry it.
    tracks: Vec<(Value, Way)>,
}

/// A codec for ffmpeg, or `copy`.
type Way = &'static str;

impl Mux {
    /// Tries each kind of track in the container before any frame is rendered, and notes those that it cannot hold.
    pub fn new(
        output: &Path,
        container: Container,
        source: &Source,
        lossless: bool,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let source = source.probe.clone().map(|probe| (source.path.clone(), probe));
        let (mut tracks, mut known) = (Vec::new(), HashMap::new());
        if let Some((path, probe)) = &source {
            let scratch = Staged::new(output, false)?;
            for track in items(&probe.all["streams"]).filter(|track| **track != probe.video && !is_remade(track)) {
                let (kind, codec) = (text(&track["codec_type"]), track["codec_name"].as_str().unwrap_or("unknown"));
                let works = |way: &Way| kind == "attachment" || trial(path, track, way, container, scratch.path());
                let key = (kind, codec, track["disposition"]["attached_pic"] == 1);
                let way = *known.entry(key).or_insert_with(|| ways(track, container, lossless).into_iter().find(works));
                let what = format!("{} cannot hold {kind} track {} ({codec})", container.muxer(), track["index"]);
                match way {
                    Some("copy") => {}
                    Some(way) => notes.push(format!("{what}, so it is converted to {way}; .mkv keeps it as it is")),
                    None if kind == "video" => {
                        notes.push(format!("the extra picture track {} is left out", track["index"]))
                    }
                    None => notes.push(format!("{what}, so it is left out")),
                }
                tracks.extend(way.map(|way| (track.clone(), way)));
            }
        }
        Ok(Self { output: output.to_owned(), container, source, tracks })
    }

    /// Writes the output. `stop` is asked between packets whether to give up.
    pub fn finish(
        &self,
        parts: &Parts,
        encoder: &Encoder,
        span: Span,
        overwrite: bool,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        self.join(&parts.paths(), encoder, span, overwrite, stop)
    }

    /// As `finish`, from parts that lie anywhere.
    pub fn join(
        &self,
        parts: &[PathBuf],
        encoder: &Encoder,
        span: Span,
        overwrite: bool,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        let mut data = Vec::new();
        let start = parts.first().map(|path| parts::read(path)).transpose()?;
        let start = start.and_then(|mut reader| Some((reader.read(&mut data).ok()??, reader.header)));
        let (first, header) = start.ok_or_else(|| Error::new(&self.output, "the encoder wrote no frames"))?;
        for path in parts {
            if parts::read(path)?.header != header {
                let cause = "its parts are from different encoders; remove it, and render with one version of ffmpeg";
                return Err(Error::new(path.parent().unwrap_or(path), cause));
            }
        }
        let staged = Staged::new(&self.output, overwrite)?;
        let mut command = self.command(encoder, span, first.timestamp as f64 * header.time_base.value());
        let mut process =
            Process::spawn(command.arg(ffmpeg::url(staged.path())).stdin(Stdio::piped())).at(&self.output)?;
        let input = BufWriter::new(process.child.stdin.take().expect("the input is piped"));
        let copy = || {
            let mut input = input;
            let mut writer = Writer::new(&mut input, &header, encoder.stream.rate)?;
            for path in parts {
                let mut reader = parts::read(path).map_err(std::io::Error::other)?;
                while let Some(packet) = reader.read(&mut data)?.filter(|_| !stop()) {
                    writer.write(packet, &data)?;
                }
            }
            std::io::Write::flush(&mut input)
        };
        let copied = copy();
        if stop() {
            return Err(ErrorKind::Interrupted.because("interrupted").at(&self.output));
        }
        process.finish().at(&self.output)?;
        copied.at(&self.output)?;
        staged.commit()
    }

    fn command(&self, encoder: &Encoder, span: Span, first_frame: f64) -> Command {
        let clock = self.source.as_ref().filter(|(_, probe)| probe.has_free_clock()).map(|(_, probe)| probe.start());
        let origin = if span.starts_late { first_frame } else { clock.unwrap_or(0.0) };
        let mut command = ffmpeg::command("ffmpeg");
        command.args(["-copyts", "-itsoffset", &format!("{:.6}", -origin - BIAS as f64), "-f", "nut", "-i", "pipe:0"]);
        if let Some((path, _)) = &self.source {
            command.args(["-itsoffset", &format!("{:.6}", 0.0 - origin)]).args(ffmpeg::input(path));
        }
        command.args(["-map", "0:0", "-c:0", "copy"]).args(encoder.recipe.tags.options());
        if encoder.stream.scan != Scan::Progressive {
            command.args(["-field_order:0", if encoder.stream.scan == Scan::TopFirst { "tb" } else { "bt" }]);
        }
        self.add_tracks(&mut command, span.starts_late);
        command.args(span.end.iter().flat_map(|end| ["-t".to_owned(), format!("{:.6}", end - origin)]));
        if matches!(self.container, Container::Mp4 | Container::Mov) {
            command.args(["-movflags", "+faststart"]);
            // Apple's players take HEVC under this tag only.
            command.args(["-tag:0", "hvc1"].iter().filter(|_| encoder.recipe.codec == Codec::Hevc));
        }
        command.args(["-f", self.container.muxer()]);
        command
    }

    fn add_tracks(&self, command: &mut Command, starts_late: bool) {
        let Some((_, probe)) = &self.source else { return };
        command.args(["-map_metadata", "1", "-map_chapters", "1"]);
        for name in VIDEO_TAGS.into_iter().filter(|&name| name != "timecode" || !starts_late) {
            let value = probe.video["tags"][name].as_str();
            command.args(value.iter().flat_map(|value| ["-metadata:s:0".to_owned(), format!("{name}={value}")]));
        }
        for (place, (track, way)) in (1..).zip(&self.tracks) {
            command.args(["-map", &format!("1:{}", track["index"]), &format!("-c:{place}"), way]);
            if matches!(*way, "aac" | "libopus") {
                let channels = track["channels"].as_u64().unwrap_or(2);
                command.args([format!("-b:{place}"), format!("{}k", 96 * channels.max(2))]);
            }
            if starts_late && track["codec_type"] == "audio" && *way != "copy" {
                // The length of converted sound is counted from the first sample that gets past its filters.
                command.args([&format!("-filter:{place}"), "atrim=start=0"]);
            } else if starts_late && matches!(text(&track["codec_type"]), "audio" | "subtitle" | "data") {
                // This filter only drops packets. A start time for the whole output would drop the first frame too.
                command.args([&format!("-bsf:{place}"), "noise=amount=0:drop=lt(pts\\,0)"]);
            }
        }
    }
}

/// Whether a track is QuickTime's timecode or chapter list, which the muxer makes again from the metadata.
fn is_remade(track: &Value) -> bool {
    track["codec_type"] == "data" && matches!(text(&track["codec_tag_string"]), "tmcd" | "text")
}

/// The ways in which a track might get into a container, best first.
fn ways(track: &Value, container: Container, lossless: bool) -> Vec<Way> {
    let apple = matches!(container, Container::Mp4 | Container::Mov);
    match text(&track["codec_type"]) {
        "audio" if container == Container::WebM => vec!["copy", "libopus"],
        "audio" if apple => vec!["copy", if lossless { "alac" } else { "aac" }],
        "audio" => vec!["copy", "flac"],
        "subtitle" if apple => vec!["copy", "mov_text"],
        "subtitle" => vec!["copy", "srt", "webvtt"],
        "attachment" if container == Container::Matroska => vec!["copy"],
        "video" if container == Container::Mp4 && track["disposition"]["attached_pic"] == 1 => vec!["copy"],
        "data" => vec!["copy"],
        _ => Vec::new(),
    }
}

fn trial(source: &Path, track: &Value, way: &str, container: Container, scratch: &Path) -> bool {
    let mut command = ffmpeg::command("ffmpeg");
    command.args(ffmpeg::input(source)).args(["-map", &format!("0:{}", track["index"]), "-c", way, "-t", "0.1"]);
    ffmpeg::output(command.args(["-f", container.muxer()]).arg(ffmpeg::url(scratch))).is_ok()
}
