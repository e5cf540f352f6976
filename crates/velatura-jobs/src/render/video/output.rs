//! Where rendered frames go: pictures, Y4M, or an encoder and at last a container.

use super::feed::Decoded;
use super::fingerprint::{differences, job_text};
use super::opened::{OpenedVideo, job_to_continue};
use super::pictures::PictureWriter;
use crate::error::refuse;
use crate::movie::quality;
use crate::render::context::Context;
use crate::render::plan::PlannedFile;
use crate::render::session::Session;
use crate::{Error, Result};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use velatura_media::video::{Container, Encoder, Mux, Parts, Quality, Span, Y4mWriter};

pub enum Output {
    Pictures(Box<PictureWriter>),
    Y4m(Y4mWriter),
    Encoded { encoder: Box<Encoder>, mux: Box<Mux>, parts: Parts },
    Segment { encoder: Box<Encoder>, parts: Parts, destination: PathBuf },
}

pub fn container(file: &PlannedFile) -> Result<Container> {
    let Some(container) = Container::from_name(&file.output) else {
        refuse!("the output's name has no known extension")
    };
    Ok(container)
}

/// An encoder whose parts can be joined with those from other machines.
pub fn segment_encoder(
    context: &Context,
    file: &PlannedFile,
    video: &OpenedVideo,
    notes: &mut Vec<String>,
) -> Result<Encoder> {
    let quality = Quality { any_machine: true, ..quality(context.settings) };
    let is_opaque = &|| video.source.is_opaque();
    Ok(Encoder::resume(&file.output, container(file)?, &video.shown, &quality, None, is_opaque, notes)?)
}

impl Output {
    /// Finds out what the output cannot hold, before any frame is rendered.
    pub fn open(context: &Context, session: &mut Session, file: &PlannedFile, video: &mut OpenedVideo) -> Result<Self> {
        let (path, settings) = (&file.output, context.settings);
        let Some(container) = Container::from_name(path) else {
            return Ok(Self::Pictures(Box::new(PictureWriter::new(context, path, video))));
        };
        if container == Container::Y4m {
            if video.source.has_more_than_video() {
                video.notes.push("Y4M cannot hold sound, subtitles or chapters".to_owned());
            }
            return Ok(Self::Y4m(Y4mWriter::create(path, &video.shown, context.overwrite, &mut video.notes)?));
        }
        let (quality, earlier) = (quality(settings), job_to_continue(context, file));
        let OpenedVideo { source, shown, notes, .. } = video;
        let is_opaque = &|| source.is_opaque();
        let encoder = Encoder::resume(path, container, shown, &quality, earlier.as_deref(), is_opaque, notes);
        let encoder = Box::new(encoder?);
        let job = job_text(context, session, file, video, &encoder.settings())?;
        let parts = Parts::open(path, &job, context.request.resume, context.overwrite).map_err(|error| {
            match differences(path, &job).as_slice() {
                [] => Error::from(error),
                names => Error::from(error).followed_by(format!("; what differs is {}", names.join(", "))),
            }
        })?;
        let mux = Box::new(Mux::new(path, container, &video.source, settings.lossless, &mut video.notes)?);
        Ok(Self::Encoded { encoder, mux, parts })
    }

    /// Frames that become the file `destination` once all are there. Two attempts at one segment never meet.
    pub fn segment(context: &Context, file: &PlannedFile, video: &OpenedVideo, destination: PathBuf) -> Result<Self> {
        // The join gives the encoder's notes.
        let encoder = Box::new(segment_encoder(context, file, video, &mut Vec::new())?);
        let attempt = destination.with_extension(format!("{:x}", RandomState::new().hash_one(())));
        Ok(Self::Segment { encoder, parts: Parts::open(&attempt, "", false, true)?, destination })
    }

    /// The seconds of the last frame that an earlier run left.
    pub fn resumes_after(&self) -> Result<Option<f64>> {
        match self {
            Self::Encoded { parts, .. } => Ok(parts.end()?),
            _ => Ok(None),
        }
    }

    pub fn takes_one_frame(&self) -> bool {
        matches!(self, Self::Pictures(writer) if writer.takes_one_frame())
    }

    /// Adds the `planes` that were made of `source`.
    pub fn write(&mut self, context: &Context, source: &Decoded, planes: &[u8]) -> Result<()> {
        let timestamp = source.timestamp;
        match self {
            Self::Pictures(writer) => writer.write(context, source.index, planes)?,
            Self::Y4m(writer) => writer.write(timestamp, planes)?,
            Self::Encoded { encoder, parts, .. } | Self::Segment { encoder, parts, .. } => {
                encoder.write(parts, timestamp, planes)?;
            }
        }
        Ok(())
    }

    /// Gives the output its name if all went well. If not, keeps what a resume can use, and says so.
    pub fn finish(self, context: &Context, span: Result<Span>, notes: &mut Vec<String>) -> Result<()> {
        match self {
            Self::Pictures(writer) => {
                writer.finish(notes);
                span.map(drop)
            }
            Self::Y4m(writer) => {
                span?;
                Ok(writer.finish(notes)?)
            }
            Self::Segment { mut encoder, mut parts, destination } => {
                let closed = encoder.close(&mut parts);
                let moved = span.and_then(|_| {
                    closed?;
                    Ok(parts.hand_over(&destination)?)
                });
                let cleared = parts.clear();
                moved?;
                Ok(cleared?)
            }
            Self::Encoded { mut encoder, mux, mut parts } => {
                let closed = encoder.close(&mut parts);
                let joined = span.and_then(|span| {
                    closed?;
                    Ok(mux.finish(&parts, &encoder, span, context.overwrite, &|| context.observer.is_cancelled())?)
                });
                match joined {
                    Ok(differences) => {
                        notes.extend(differences);
                        Ok(parts.clear()?)
                    }
                    Err(error) => Err(keep_for_resume(&mut parts, error)),
                }
            }
        }
    }
}

/// Saves what can be saved of the frames, and adds the way to continue to `error`.
fn keep_for_resume(parts: &mut Parts, error: Error) -> Error {
    if parts.salvage().is_err() || parts.is_empty() {
        return error;
    }
    let folder = parts.folder().display();
    error.followed_by(format!("; the frames so far are in {folder}, and the same job with `resume` continues"))
}
