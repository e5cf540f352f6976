//! An ffmpeg that encodes frames into the next part.

use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Stdio};

use super::codec::Recipe;
use super::ffmpeg::{self, Process};
use super::nut::{Header, Packet, Writer};
use super::{Container, Parts, Quality, Stream};
use crate::error::{At, Failure};
use crate::{Error, Result};

/// The encoder of one output. It starts with the first frame.
pub struct Encoder {
    pub(super) recipe: Recipe,
    pub(super) stream: Stream,
    output: PathBuf,
    running: Option<(Writer<ChildStdin>, Process)>,
}

impl Encoder {
    /// Chooses a codec and a pixel format, and adds notes on what they cannot hold.
    pub fn new(
        output: &Path,
        container: Container,
        stream: &Stream,
        quality: &Quality,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let recipe = Recipe::new(stream, container, quality, notes).at(output)?;
        Ok(Self { recipe, stream: stream.clone(), output: output.to_owned(), running: None })
    }

    /// Everything that decides how frames are encoded.
    pub fn settings(&self) -> String {
        self.recipe.arguments.join(" ")
    }

    fn start(&self, parts: &Parts) -> Result<(Writer<ChildStdin>, Process), Failure> {
        let Stream { planes, aspect, time_base, rate, .. } = self.stream;
        let mut command = ffmpeg::command("ffmpeg");
        command.args(["-copyts", "-f", "nut", "-i", "pipe:0", "-fps_mode", "passthrough"]);
        command.args(["-enc_time_base", &time_base.to_string()]).args(&self.recipe.arguments);
        command.args(["-write_index", "0", "-f", "nut"]).arg(ffmpeg::url(&parts.open_part()));
        let mut process = Process::spawn(command.stdin(Stdio::piped()))?;
        let (fourcc, size) = (self.stream.fourcc().into(), [planes.width as u64, planes.height as u64]);
        let header = Header { fourcc, time_base, delay: 0, extradata: Vec::new(), size, aspect };
        match Writer::new(process.child.stdin.take().expect("the input is piped"), &header, rate) {
            Ok(writer) => Ok((writer, process)),
            Err(error) => Err(process.finish().err().unwrap_or(error.into())),
        }
    }

    /// Adds a frame.
    pub fn write(&mut self, parts: &Parts, timestamp: i64, frame: &[u8]) -> Result<()> {
        let (mut writer, mut process) = self.running.take().map_or_else(|| self.start(parts), Ok).at(&self.output)?;
        if writer.write(Packet { timestamp, key: true }, frame).is_err() {
            drop(writer);
            return Err(self.failure(process.finish().err().unwrap_or("it stopped before the last frame".into())));
        }
        self.running = Some((writer, process));
        Ok(())
    }

    /// Lets the encoder finish what it has, and adds that to the whole parts.
    pub fn close(&mut self, parts: &mut Parts) -> Result<()> {
        let Some((writer, mut process)) = self.running.take() else { return Ok(()) };
        drop(writer);
        process.finish().map_err(|cause| self.failure(cause))?;
        parts.adopt()
    }

    fn failure(&self, Failure { kind, cause }: Failure) -> Error {
        kind.because(format!("encoding failed: {cause}")).at(&self.output)
    }
}
