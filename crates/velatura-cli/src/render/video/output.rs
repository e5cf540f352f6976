//! Where rendered frames go: Y4M, or an encoder and at last a container.

use super::{interrupt, segments};
use crate::render::Args;
use crate::render::plan::Job;
use anyhow::{Context, Result, anyhow};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use velatura_media::video::{Container, Encoder, Mux, Parts, Source, Span, Stream, Y4mWriter};

pub enum Output {
    Y4m(Y4mWriter),
    Encoded { encoder: Box<Encoder>, mux: Box<Mux>, parts: Parts },
    Segment { encoder: Box<Encoder>, parts: Parts, destination: PathBuf },
}

impl Output {
    /// Finds out what the output cannot hold, before any frame is rendered. `settings` are all that decide the frames.
    pub fn open(
        args: &Args,
        job: &Job,
        source: &Source,
        stream: &Stream,
        settings: &str,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let path = &job.output;
        let container = Container::from_name(path).context("the output's name has no known extension")?;
        if container == Container::Y4m {
            notes.extend(
                source.has_more_than_video().then(|| "Y4M cannot hold sound, subtitles or chapters".to_owned()),
            );
            return Ok(Self::Y4m(Y4mWriter::create(path, stream, args.overwrite, notes)?));
        }
        let encoder = Box::new(Encoder::new(path, container, stream, &args.video.quality()?, notes)?);
        let settings = format!("{settings}\nencoder {}\n", encoder.settings());
        let parts = Parts::open(path, &settings, args.video.resume, args.overwrite)?;
        let mux = Box::new(Mux::new(path, container, source, args.video.lossless, notes)?);
        Ok(Self::Encoded { encoder, mux, parts })
    }

    /// Frames that become the file `destination` once all are there. Two attempts at one segment never meet.
    pub fn segment(args: &Args, job: &Job, stream: &Stream, destination: PathBuf) -> Result<Self> {
        let container = Container::from_name(&job.output).context("the output's name has no known extension")?;
        let encoder = Box::new(segments::encoder(args, &job.output, container, stream, &mut Vec::new())?);
        let attempt = destination.with_extension(format!("{:x}", RandomState::new().hash_one(())));
        Ok(Self::Segment { encoder, parts: Parts::open(&attempt, "", false, true)?, destination })
    }

    /// The seconds of the last frame that an earlier run left.
    pub fn resumes_after(&self) -> Result<Option<f64>> {
        match self {
            Self::Y4m(_) | Self::Segment { .. } => Ok(None),
            Self::Encoded { parts, .. } => Ok(parts.end()?),
        }
    }

    pub fn write(&mut self, timestamp: i64, planes: &[u8]) -> Result<()> {
        Ok(match self {
            Self::Y4m(writer) => writer.write(timestamp, planes),
            Self::Encoded { encoder, parts, .. } | Self::Segment { encoder, parts, .. } => {
                encoder.write(parts, timestamp, planes)
            }
        }?)
    }

    /// Gives the output its name if all went well. If not, keeps what `--resume` can use, and says so.
    pub fn finish(self, span: Result<Span>, overwrite: bool, notes: &mut Vec<String>) -> Result<()> {
        let (mut encoder, mux, mut parts) = match self {
            Self::Y4m(writer) => return span.and_then(|_| Ok(writer.finish(notes)?)),
            Self::Encoded { encoder, mux, parts } => (encoder, mux, parts),
            Self::Segment { mut encoder, mut parts, destination } => {
                let closed = encoder.close(&mut parts);
                let moved = span.and_then(|_| Ok(closed.and_then(|()| parts.hand_over(&destination))?));
                return moved.and(parts.clear().map_err(Into::into));
            }
        };
        let closed = encoder.close(&mut parts);
        let joined = span.and_then(|span| {
            closed?;
            Ok(mux.finish(&parts, &encoder, span, overwrite, &interrupt::requested)?)
        });
        let Err(error) = joined else { return Ok(parts.clear()?) };
        if parts.salvage().is_err() || parts.is_empty() {
            return Err(error);
        }
        let folder = parts.folder().display();
        Err(anyhow!("{error:#}; the frames so far are in {folder}, and the same command with --resume continues"))
    }
}
