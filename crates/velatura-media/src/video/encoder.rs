//! An ffmpeg that encodes frames into the next part.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Stdio};

use super::choice::choose;
use super::ffmpeg::{self, Process};
use super::nut::{Header, Packet, Writer};
use super::recipe::{Order, Recipe};
use super::{Container, Parts, Quality, Stream};
use crate::error::{At, Failure};
use crate::{Error, Result};

/// The encoder of one output. It starts with the first frame.
pub struct Encoder {
    pub(super) recipe: Recipe,
    pub(super) stream: Stream,
    output: PathBuf,
    running: Option<Running>,
}

impl Encoder {
    /// Chooses an encoder and a pixel format, and adds notes on what they cannot hold.
    pub fn new(
        output: &Path,
        container: Container,
        stream: &Stream,
        quality: &Quality,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        Self::resume(output, container, stream, quality, None, &|| false, notes)
    }

    /// As `new`, for a job that may be unfinished and described by `earlier_job`, whose last line ends with
    /// [`Self::settings`]. Frames are encoded as the release that began that job encoded them.
    ///
    /// `is_opaque` is asked only if the alpha must be left out. If it says yes, that is no loss.
    pub fn resume(
        output: &Path,
        container: Container,
        stream: &Stream,
        quality: &Quality,
        earlier_job: Option<&str>,
        is_opaque: &dyn Fn() -> bool,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let order = Order { stream, container, quality, as_first_release: false, is_opaque };
        let began_with = |recipe: &Recipe| {
            earlier_job.is_some_and(|job| job.trim_end().ends_with(recipe.arguments.join(" ").trim_end()))
        };
        let mut recipe = choose(order);
        if earlier_job.is_some() && !recipe.as_ref().is_ok_and(began_with) {
            // The level was for JPEG alone then.
            let quality = &Quality { level: None, ..quality.clone() };
            let earlier = choose(Order { quality, as_first_release: true, ..order });
            recipe = earlier.ok().filter(began_with).map_or(recipe, Ok);
        }
        let mut recipe = recipe.at(output)?;
        notes.append(&mut recipe.notes);
        Ok(Self { recipe, stream: stream.clone(), output: output.to_owned(), running: None })
    }

    /// Everything that decides how frames are encoded.
    pub fn settings(&self) -> String {
        self.recipe.arguments.join(" ")
    }

    /// Adds a frame.
    pub fn write(&mut self, parts: &Parts, timestamp: i64, frame: &[u8]) -> Result<()> {
        let running = match self.running.take() {
            Some(running) => running,
            None => Running::start(&self.stream, &self.recipe, &ffmpeg::url(&parts.open_part())).at(&self.output)?,
        };
        self.running = Some(running.write(timestamp, frame).map_err(|failure| self.failure(failure))?);
        Ok(())
    }

    /// Lets the encoder finish what it has, and adds that to the whole parts.
    pub fn close(&mut self, parts: &mut Parts) -> Result<()> {
        let Some(running) = self.running.take() else { return Ok(()) };
        running.finish().map_err(|failure| self.failure(failure))?;
        parts.adopt()
    }

    fn failure(&self, Failure { kind, cause }: Failure) -> Error {
        kind.because(format!("encoding failed: {cause}")).at(&self.output)
    }
}

/// Encodes one frame to nowhere.
pub(super) fn trial(stream: &Stream, recipe: &Recipe) -> Result<(), Failure> {
    Running::start(stream, recipe, "pipe:1".as_ref())?.write(0, &vec![0; stream.planes.bytes()])?.finish()
}

struct Running {
    writer: Writer<ChildStdin>,
    process: Process,
}

impl Running {
    fn start(stream: &Stream, recipe: &Recipe, url: &OsStr) -> Result<Self, Failure> {
        let Stream { planes, aspect, time_base, rate, .. } = *stream;
        let mut command = ffmpeg::command("ffmpeg");
        command.args(["-copyts", "-f", "nut", "-i", "pipe:0", "-fps_mode", "passthrough"]);
        command.args(["-enc_time_base", &time_base.to_string()]).args(&recipe.arguments);
        if recipe.has_side_alpha {
            // This asks for version 4 of NUT, whose frames have room for side data.
            command.args(["-syncpoints", "timestamped", "-f_strict", "experimental"]);
        }
        command.args(["-write_index", "0", "-f", "nut"]).arg(url);
        let mut process = Process::spawn(command.stdin(Stdio::piped()))?;
        let (fourcc, size) = (stream.fourcc().into(), [planes.width as u64, planes.height as u64]);
        let header = Header { version: 3, fourcc, time_base, delay: 0, extradata: Vec::new(), size, aspect };
        match Writer::new(process.child.stdin.take().expect("the input is piped"), &header, rate) {
            Ok(writer) => Ok(Self { writer, process }),
            Err(error) => Err(process.finish().err().unwrap_or(error.into())),
        }
    }

    fn write(mut self, timestamp: i64, frame: &[u8]) -> Result<Self, Failure> {
        match self.writer.write(Packet { timestamp, key: true, has_side_data: false }, frame) {
            Ok(()) => Ok(self),
            Err(_) => Err(self.finish().err().unwrap_or("it stopped before the last frame".into())),
        }
    }

    fn finish(self) -> Result<(), Failure> {
        let Self { writer, mut process } = self;
        drop(writer);
        process.finish().map(drop)
    }
}
