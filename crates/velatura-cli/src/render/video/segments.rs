//! A video in segments that other processes render, and the joining of what they leave.

use super::feed::End;
use super::flow::Totals;
use super::{Args, Job, Session, interrupt, open, settings, shown, summary};
use crate::render::report::Done;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use velatura_media::Staged;
use velatura_media::video::{Container, Encoder, Mux, Quality, Span, Stream};

/// More segments than this would take longer to hand out than to render.
const MAX_SEGMENTS: f64 = 10000.0;

/// All the segments of one video.
#[derive(Clone, Serialize, Deserialize)]
pub struct Segments {
    /// Stands for all that decides their frames, so that a later run of the same job finds them, and no other does.
    fingerprint: String,
    pub count: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Segment {
    all: Segments,
    pub index: usize,
    /// Seconds from the source's start.
    pub span: [Option<f64>; 2],
}

/// What a finished segment leaves beside its frames.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub totals: Totals,
    pub end: End,
    pub seconds: f64,
}

impl Segments {
    fn folder(&self, job: &Job) -> PathBuf {
        let mut path = job.output.clone().into_os_string();
        path.push(format!(".{}.partial", self.fingerprint));
        path.into()
    }

    fn file(&self, job: &Job, index: usize, extension: &str) -> PathBuf {
        self.folder(job).join(format!("{index}.{extension}"))
    }

    fn receipt(&self, job: &Job, index: usize) -> Result<Receipt> {
        let path = self.file(job, index, "json");
        let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(&path)?)?);
        read().with_context(|| format!("{} is missing; all machines must see one output folder", path.display()))
    }
}

impl Segment {
    /// Where its frames go.
    pub fn part(&self, job: &Job) -> PathBuf {
        self.all.file(job, self.index, "nut")
    }

    /// Marks it as finished.
    pub fn sign(&self, job: &Job, receipt: &Receipt) -> Result<()> {
        Ok(Staged::new(&self.all.file(job, self.index, "json"), true)?.write(&serde_json::to_vec(receipt)?)?)
    }
}

/// Cuts a video into equal segments of at most `seconds`, and gives those that are not finished. Y4M has none.
pub fn cut(args: &Args, job: &Job, seconds: f64, session: &mut Session) -> Result<Option<(Segments, Vec<Segment>)>> {
    let Some(container) = Container::from_name(&job.output).filter(|&container| container != Container::Y4m) else {
        return Ok(None);
    };
    let (source, clip) = open(args, job, &session.controls)?;
    let (_, stream) = shown(args, &source, clip, &mut Vec::new());
    let encoder = encoder(args, &job.output, container, &stream, &mut Vec::new())?;
    let (from, to) = (args.video.from.unwrap_or(0.0), args.video.to);
    let length = source.length().map_or(0.0, |(length, _)| length.min(to.unwrap_or(length)) - from);
    let count = (length / seconds).ceil().clamp(1.0, MAX_SEGMENTS) as usize;
    let rest = (encoder.settings(), count, args.video.warm_up(), args.engine.precision(), args.stand_in);
    let digest = Sha256::digest(format!("{}\n{rest:?}", settings(args, job, &source, clip, session)?));
    let all = Segments { fingerprint: format!("{digest:x}")[..16].to_owned(), count };
    let time = |index: usize| Some(from + length * index as f64 / count as f64);
    let segment = |index| {
        let span = [
            if index == 0 { args.video.from } else { time(index) },
            if index + 1 == count { to } else { time(index + 1) },
        ];
        Segment { all: all.clone(), index, span }
    };
    let segments = (0..count).filter(|&index| all.receipt(job, index).is_err()).map(segment).collect();
    Ok(Some((all, segments)))
}

/// An encoder whose parts can be joined with those from other machines.
pub fn encoder(
    args: &Args,
    output: &Path,
    container: Container,
    stream: &Stream,
    notes: &mut Vec<String>,
) -> Result<Encoder> {
    let quality = Quality { any_machine: true, ..args.video.quality()? };
    Ok(Encoder::new(output, container, stream, &quality, notes)?)
}

/// Copies the segments' frames and the source's other tracks into the output, and removes the segments.
pub fn join(args: &Args, job: &Job, all: &Segments, session: &Session) -> Result<Done> {
    let (mut source, clip) = open(args, job, &session.controls)?;
    let mut notes = std::mem::take(&mut source.notes);
    let container = Container::from_name(&job.output).context("the output's name has no known extension")?;
    let (_, stream) = shown(args, &source, clip, &mut notes);
    let encoder = encoder(args, &job.output, container, &stream, &mut notes)?;
    let mux = Mux::new(&job.output, container, &source, args.video.lossless, &mut notes)?;
    let (mut whole, mut parts) = (Receipt { totals: Totals::default(), end: End::default(), seconds: 0.0 }, Vec::new());
    for index in 0..all.count {
        let Receipt { totals, end, seconds } = all.receipt(job, index)?;
        parts.extend((totals.frames > 0).then(|| all.file(job, index, "nut")));
        whole.totals.frames += totals.frames;
        whole.totals.cuts += totals.cuts;
        whole.totals.change += totals.change;
        whole.end = End { next: end.next, damage: whole.end.damage.or(end.damage) };
        whole.seconds += seconds;
    }
    if !parts.is_empty() {
        interrupt::watch();
        let span = Span { starts_late: args.video.starts_late(), end: whole.end.next };
        mux.join(&parts, &encoder, span, args.overwrite, &interrupt::requested)?;
    }
    // The output is safe, and a worker that was given up on may still have a file open here.
    let _ = std::fs::remove_dir_all(all.folder(job));
    ensure!(!parts.is_empty(), "has no frames in the time that was asked for");
    summary(job, clip, whole, (notes, 0))
}
