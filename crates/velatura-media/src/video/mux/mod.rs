//! The last step: the parts, joined and copied into the output with all that surrounds the source's pictures.

mod captions;
mod carried;
mod guard;
mod sphere;
mod tags;
mod timing;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};

use super::ffmpeg::{self, Process};
use super::nut::{self, Writer};
use super::parts::Contents;
use super::probe::Probe;
use super::tracks::kind;
use super::{BIAS, Codec, Container, Encoder, Parts, Scan, Source, parts};
use crate::error::{At, Failure};
use crate::{ErrorKind, Result, Staged};
use captions::Captions;
use carried::Carried;
use guard::Guard;
use timing::Timing;

/// The part of a source that was rendered.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// Whether it starts after the source does. The output then starts at its first frame.
    pub starts_late: bool,
    /// The seconds of the first frame that was left out at the end.
    pub end: Option<f64>,
    /// Whether the source is damaged, and is reported so. Frames may then be missing.
    pub damaged: bool,
}

/// What goes into an output beside the rendered frames.
pub struct Mux {
    output: PathBuf,
    container: Container,
    /// None for Y4M, which has nothing beside its frames.
    source: Option<Probe>,
    tracks: Vec<Carried>,
}

impl Mux {
    /// Tries each kind of track in the container before any frame is rendered, and notes those that it cannot hold.
    pub fn new(
        output: &Path,
        container: Container,
        source: &Source,
        lossless: bool,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut tracks = Vec::new();
        if let Some(probe) = &source.probe {
            let scratch = Staged::new(output, false)?;
            tracks = carried::choose(&probe.listing, container, lossless, scratch.path(), notes);
            notes.extend(sphere::loss(&probe.opening, container));
        }
        Ok(Self { output: output.to_owned(), container, source: source.probe.clone(), tracks })
    }

    /// For frames that come from no video, and so have nothing beside them.
    pub fn without_source(output: &Path, container: Container) -> Self {
        Self { output: output.to_owned(), container, source: None, tracks: Vec::new() }
    }

    /// Writes the output, compares it with the source, and gives it its name. `stop` is asked between packets whether
    /// to give up. The notes name each difference that no earlier note has. Lost time, or a track that does not
    /// decode, is an error.
    pub fn finish(
        &self,
        parts: &Parts,
        encoder: &Encoder,
        span: Span,
        overwrite: bool,
        stop: &dyn Fn() -> bool,
    ) -> Result<Vec<String>> {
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
    ) -> Result<Vec<String>> {
        let contents = Contents::of(parts)?.ok_or("the encoder wrote no frames").at(&self.output)?;
        let staged = Staged::new(&self.output, overwrite)?;
        let notes = self.write(&contents, encoder, span, staged.path(), stop).at(&self.output)?;
        staged.commit().map(|()| notes)
    }

    fn write(
        &self,
        contents: &Contents,
        encoder: &Encoder,
        span: Span,
        path: &Path,
        stop: &dyn Fn() -> bool,
    ) -> Result<Vec<String>, Failure> {
        let mut notes = Vec::new();
        let timing = Timing::new(self.source.as_ref(), contents, &encoder.stream, span)?;
        let captions = match &self.source {
            Some(probe) => Captions::read(probe, encoder.recipe.codec, &timing, &mut notes)?,
            None => None,
        };
        let source = self.source.as_ref().filter(|_| self.container.is_quicktime());
        let boxes = source.map(|probe| sphere::boxes(&probe.opening)).unwrap_or_default();

        let mut command = self.command(contents, encoder, &timing);
        // The covers' files must be there until ffmpeg has ended.
        let _covers = self.add_source(&mut command, &timing)?;
        self.add_container(&mut command, encoder, boxes.is_empty());
        let mut process = Process::spawn(command.arg(ffmpeg::url(path)).stdin(Stdio::piped()))?;
        let input = process.child.stdin.take().expect("the input is piped");
        let copied = copy(contents, encoder, captions.as_ref(), input, stop);
        if stop() {
            return Err(ErrorKind::Interrupted.because("interrupted"));
        }
        process.finish()?;
        copied?;
        if !boxes.is_empty() {
            sphere::insert(path, &boxes)?;
        }
        notes.extend(Guard { mux: self, encoder, contents, timing: &timing }.compare(path)?);
        Ok(notes)
    }

    /// The inputs, and the rendered video.
    fn command(&self, contents: &Contents, encoder: &Encoder, timing: &Timing) -> Command {
        let mut command = ffmpeg::command("ffmpeg");
        let offset = |seconds: f64| ["-itsoffset".to_owned(), format!("{:.6}", 0.0 - seconds)];
        command.arg("-copyts").args(offset(timing.origin + BIAS as f64)).args(["-f", "nut", "-i", "pipe:0"]);
        if let Some(probe) = &self.source {
            command.args(offset(timing.origin)).args(&probe.listing.input);
        }
        command.args(["-map", "0:0", "-c:0", "copy"]).args(encoder.recipe.tags.options());
        if encoder.stream.scan != Scan::Progressive {
            command.args(["-field_order:0", if encoder.stream.scan == Scan::TopFirst { "tb" } else { "bt" }]);
        }
        command.args(timing.hold_options(contents, &encoder.stream, self.container));
        if encoder.recipe.has_side_alpha {
            command.args(["-metadata:s:0", "alpha_mode=1"]);
        }
        command
    }

    /// The source's tags, chapters and other tracks. It gives the files that covers are attached from.
    fn add_source(&self, command: &mut Command, timing: &Timing) -> Result<Vec<tempfile::TempPath>, Failure> {
        let Some(probe) = &self.source else { return Ok(Vec::new()) };
        command.args(["-map_metadata", "1", "-map_chapters", "1"]);
        command.args(tags::options(probe, self.container, timing.span.starts_late));
        // ffmpeg would hold this against a jumping clock before that is mended. Such files have no chapters to cut.
        if let Some(end) = timing.span.end.filter(|_| probe.clock.is_none()) {
            command.args(["-t", &format!("{:.6}", end - timing.origin)]);
        }
        let mut covers = Vec::new();
        for (place, carried) in (1..).zip(&self.tracks) {
            if carried.is_attached(self.container) {
                covers.push(carried.attach(command, place, &probe.listing)?);
            } else {
                carried.map(command, place, probe, timing, self.container);
            }
        }
        Ok(covers)
    }

    /// With `index_first`, playing can start before all of the file has arrived.
    fn add_container(&self, command: &mut Command, encoder: &Encoder, index_first: bool) {
        if self.container.is_quicktime() {
            // ffmpeg writes either a cover or free keys.
            let has_cover = self.tracks.iter().any(|carried| kind(&carried.track) == "cover");
            let has_keys = self.source.as_ref().is_some_and(|probe| tags::need_keys(&probe.listing, self.container));
            let flags = [("+faststart", index_first), ("+use_metadata_tags", has_keys && !has_cover)];
            let flags: String = flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0).collect();
            if !flags.is_empty() {
                command.args(["-movflags", &flags]);
            }
            if encoder.recipe.codec == Some(Codec::Hevc) {
                // Apple's players take HEVC under this tag only.
                command.args(["-tag:0", "hvc1"]);
            }
        }
        command.args(["-f", self.container.muxer()]);
    }
}

/// Sends the packets of all parts as one stream.
fn copy(
    contents: &Contents,
    encoder: &Encoder,
    captions: Option<&Captions>,
    input: ChildStdin,
    stop: &dyn Fn() -> bool,
) -> Result<(), Failure> {
    let (mut input, mut data) = (BufWriter::new(input), Vec::new());
    let mut writer = Writer::new(&mut input, &contents.header, encoder.stream.rate)?;
    for path in &contents.paths {
        let mut reader = parts::read(path)?;
        while let Some(packet) = reader.read(&mut data)?.filter(|_| !stop()) {
            if packet.has_side_data {
                nut::mend_block_addition(&mut data);
            }
            if let Some(captions) = captions {
                captions.insert(packet.timestamp as f64 * contents.header.time_base.value(), &mut data);
            }
            writer.write(packet, &data)?;
        }
    }
    Ok(input.flush()?)
}
