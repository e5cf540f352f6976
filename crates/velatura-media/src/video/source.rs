//! Frames and their timestamps, from Y4M or from ffmpeg.

use std::fs::File;
use std::io::{BufReader, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Stdio};

use super::ffmpeg::{self, Process};
use super::probe::{Probe, text};
use super::{BIAS, STANDARD, Stream, nut, y4m};
use crate::error::{At, Failure};
use crate::{Error, Result};

struct Decoder {
    process: Process,
    frames: nut::Reader<BufReader<ChildStdout>>,
    /// The first frame, which was read to see that decoding works.
    first: Option<(i64, Vec<u8>)>,
}

enum Frames {
    Y4m(BufReader<File>),
    Ffmpeg(Box<Decoder>),
}

/// A video that is being read.
pub struct Source {
    /// What its frames are like.
    pub stream: Stream,
    /// What the user should know about how it is read.
    pub notes: Vec<String>,
    /// What was wrong with it, once its last frame has been read.
    pub damage: Option<String>,
    pub(super) path: PathBuf,
    pub(super) probe: Option<Probe>,
    frames: Frames,
    last: Option<i64>,
}

impl Source {
    /// Opens a file, or Y4M on standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let standard = path == Path::new(STANDARD);
        if standard && std::io::stdin().is_terminal() {
            return Err(Error::new(path, "standard input is a terminal; pipe Y4M into it"));
        }
        let open = || if standard { y4m::unbuffered(std::io::stdin()) } else { File::open(path) }.at(path);
        // A pipe can be read only once, so it must be Y4M.
        let is_y4m = standard || !path.is_file() || {
            let mut magic = [0; y4m::MAGIC.len()];
            open()?.read_exact(&mut magic).is_ok() && magic == y4m::MAGIC
        };
        let mut notes = Vec::new();
        let (stream, probe, frames) = if is_y4m {
            let mut input = BufReader::new(open()?);
            (y4m::read_header(&mut input).at(path)?, None, Frames::Y4m(input))
        } else {
            let probe = Probe::new(path).at(path)?;
            let mut stream = probe.stream(path, &mut notes).at(path)?;
            crate::image::check_size(stream.planes.width, stream.planes.height).at(path)?;
            let decoder = Decoder::start(path, &probe, &stream, None).at(path)?;
            let header = &decoder.frames.header;
            [stream.planes.width, stream.planes.height] = header.size.map(|side| side as usize);
            (stream.aspect, stream.time_base) = (header.aspect, header.time_base);
            (stream, Some(probe), Frames::Ffmpeg(Box::new(decoder)))
        };
        if stream.scan != super::Scan::Progressive {
            notes.push(
                "it is interlaced, and both fields are rendered as one picture; deinterlacing first is better".into(),
            );
        }
        Ok(Self { stream, notes, damage: None, path: path.to_owned(), probe, frames, last: None })
    }

    /// The seconds at which the file starts, on the clock of its timestamps.
    pub fn start(&self) -> f64 {
        self.probe.as_ref().map_or(0.0, Probe::start)
    }

    /// Its length in seconds and its mean frames a second, where they are known.
    pub fn length(&self) -> Option<(f64, f64)> {
        let rate = self.stream.rate.value();
        match (&self.probe, &self.frames) {
            (Some(probe), _) => Some((probe.duration()?, probe.mean_rate().map_or(rate, |mean| mean.value()))),
            (None, Frames::Y4m(input)) => {
                let bytes = input.get_ref().metadata().ok().filter(|file| file.is_file())?.len();
                Some(((bytes / (self.stream.planes.bytes() + "FRAME\n".len()) as u64) as f64 / rate, rate))
            }
            (None, Frames::Ffmpeg(_)) => None,
        }
    }

    /// Whether it has tracks or chapters beside the video.
    pub fn has_more_than_video(&self) -> bool {
        self.probe
            .as_ref()
            .is_some_and(|probe| !probe.all["streams"][1].is_null() || !probe.all["chapters"][0].is_null())
    }

    /// Whether a read may wait for ever, as on a pipe.
    pub fn may_stall(&self) -> bool {
        self.length().is_none() && self.probe.is_none()
    }

    /// Before the first read, skips ahead if that is possible. The next frame is at or before `seconds`.
    pub fn skip_toward(&mut self, seconds: f64) {
        let Some(probe) = self.probe.as_ref().filter(|probe| seconds > probe.start() + 2.0) else { return };
        // Some containers seek past the place that was asked for. Then all is decoded from the start.
        let decoder = Decoder::start(&self.path, probe, &self.stream, Some(seconds - 1.0 - probe.start()));
        let in_time =
            |decoder: &Decoder| decoder.first.as_ref().is_some_and(|first| self.stream.seconds(first.0) <= seconds);
        if let Some(decoder) = decoder.ok().filter(in_time) {
            // Frames that lead up to a seek may lack their references.
            decoder.process.forget_complaints();
            self.frames = Frames::Ffmpeg(Box::new(decoder));
        }
    }

    /// The damage seen so far, which may lie a few frames past the last one read.
    pub fn complaints(&self) -> Option<String> {
        match &self.frames {
            Frames::Y4m(_) => None,
            Frames::Ffmpeg(decoder) => decoder.process.complaints(),
        }
    }

    /// Replaces `frame` with the next one, and gives its timestamp, which always rises.
    pub fn read(&mut self, frame: &mut Vec<u8>) -> Result<Option<i64>> {
        let bytes = self.stream.planes.bytes();
        let next = self.last.map_or(0, |last| last + 1);
        let timestamp = match &mut self.frames {
            Frames::Y4m(input) => {
                let more = y4m::read_frame(input, bytes, frame).map_err(|damage| self.damage = Some(damage));
                (more == Ok(true)).then_some(next)
            }
            Frames::Ffmpeg(decoder) => {
                let timestamp = decoder.read(frame).filter(|_| frame.len() == bytes);
                if timestamp.is_none() {
                    self.damage = decoder.finish().at(&self.path)?;
                }
                timestamp.map(|timestamp| if self.last.is_some() { timestamp.max(next) } else { timestamp })
            }
        };
        self.last = timestamp.or(self.last);
        Ok(timestamp)
    }
}

impl Decoder {
    fn start(path: &Path, probe: &Probe, stream: &Stream, seek: Option<f64>) -> Result<Self, Failure> {
        let mut command = ffmpeg::command("ffmpeg");
        command.arg("-copyts").args(seek.iter().flat_map(|seconds| ["-ss".to_owned(), format!("{seconds:.6}")]));
        command.args(ffmpeg::input(path)).args(["-map", &format!("0:{}", probe.video["index"])]);
        // The codes must arrive as they are, whatever their range.
        let own = text(&probe.video["pix_fmt"]);
        let format = if own.starts_with("yuvj") { own.to_owned() } else { stream.pixel_format() };
        if format != own {
            let range = if stream.tags.full_range.unwrap_or(own.starts_with("ya")) { "pc" } else { "tv" };
            command.args(["-vf", &format!("scale=in_range={range}:out_range={range}")]);
        }
        command.args(["-pix_fmt", &format, "-c:v", "rawvideo", "-fps_mode", "passthrough"]);
        command.args(["-enc_time_base", text(&probe.video["time_base"]), "-output_ts_offset", &BIAS.to_string()]);
        command.args(["-map_chapters", "-1", "-map_metadata", "-1", "-write_index", "0", "-f", "nut", "pipe:1"]);
        let mut process = Process::spawn(command.stdout(Stdio::piped()))?;
        let output = BufReader::new(process.child.stdout.take().expect("the output is piped"));
        let mut frame = Vec::new();
        match nut::Reader::new(output).and_then(|mut frames| Ok((frames.read(&mut frame)?, frames))) {
            Ok((Some(packet), frames)) => Ok(Self { process, frames, first: Some((packet.timestamp, frame)) }),
            _ => {
                Err(format!("no frame of it can be decoded ({})", process.finish()?.unwrap_or("it is empty".into()))
                    .into())
            }
        }
    }

    fn read(&mut self, frame: &mut Vec<u8>) -> Option<i64> {
        if let Some((timestamp, first)) = self.first.take() {
            *frame = first;
            return Some(timestamp);
        }
        self.frames.read(frame).ok().flatten().map(|packet| packet.timestamp)
    }

    /// The damage that ffmpeg saw. It is an error if ffmpeg did not get to the end.
    fn finish(&mut self) -> Result<Option<String>, Failure> {
        if std::io::BufRead::fill_buf(&mut self.frames.input).is_ok_and(|rest| !rest.is_empty()) {
            return Err("ffmpeg's frames do not have the size that it announced".into());
        }
        self.process.finish()
    }
}
