//! A video in segments that other processes render, and the joining of what they leave.

use super::feed::End;
use super::fingerprint::fingerprint;
use super::flow::Totals;
use super::opened::{OpenedVideo, sizes};
use super::output::{container, segment_encoder};
use crate::error::refuse;
use crate::render::context::Context;
use crate::render::plan::PlannedFile;
use crate::render::session::Session;
use crate::report::{VideoTotals, Written};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::path::PathBuf;
use velatura::tools::video::{ClipSpec, Tracking};
use velatura_media::Staged;
use velatura_media::video::Mux;

/// More segments than this would take longer to hand out than to render.
const MAX_SEGMENTS: f64 = 10000.0;
pub const NO_FRAMES: &str = "has no frames in the time that was asked for";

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
    pub from: Option<f64>,
    pub to: Option<f64>,
}

/// What came of a run of frames. A finished segment leaves one beside them.
#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    pub totals: Totals,
    pub end: End,
    pub seconds: f64,
}

impl Receipt {
    /// Adds the frames that follow.
    fn extend(&mut self, next: Self) {
        self.totals.frames += next.totals.frames;
        self.totals.cuts += next.totals.cuts;
        self.totals.change += next.totals.change;
        self.end.next = next.end.next;
        self.end.damage = self.end.damage.take().or(next.end.damage);
        // Later segments would say the same of their own times.
        if self.end.notes.is_empty() {
            self.end.notes = next.end.notes;
        }
        self.seconds += next.seconds;
    }

    /// What to report of the output. Damage to the source makes it a failure, although it was written.
    pub fn written(self, file: &PlannedFile, clip: &ClipSpec, notes: Vec<String>) -> Result<Written> {
        let Totals { frames, cuts, change } = self.totals;
        if let Some(damage) = self.end.damage {
            refuse!("is damaged ({damage}); the {frames} frames that decode were written to {}", file.output.display());
        }
        let (source_size, size) = sizes(clip);
        Ok(Written {
            source_size,
            size,
            mean_change: change / frames.max(1) as f64,
            history: clip.tracking != Tracking::None,
            notes,
            video: Some(VideoTotals { frames, cuts, seconds: self.seconds }),
        })
    }
}

impl Segments {
    fn folder(&self, file: &PlannedFile) -> PathBuf {
        let mut path = file.output.clone().into_os_string();
        path.push(format!(".{}.partial", self.fingerprint));
        path.into()
    }

    fn path(&self, file: &PlannedFile, index: usize, extension: &str) -> PathBuf {
        self.folder(file).join(format!("{index}.{extension}"))
    }

    fn receipt(&self, file: &PlannedFile, index: usize) -> Result<Receipt> {
        let path = self.path(file, index, "json");
        match std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Ok(receipt) => Ok(receipt),
            Err(error) => refuse!("{} is missing; all machines must see one output folder: {error}", path.display()),
        }
    }
}

impl Segment {
    /// Where its frames go.
    pub fn part(&self, file: &PlannedFile) -> PathBuf {
        self.all.path(file, self.index, "nut")
    }

    /// Marks it as finished.
    pub fn sign(&self, file: &PlannedFile, receipt: &Receipt) -> Result<()> {
        let bytes = serde_json::to_vec(receipt).map_err(Error::file)?;
        Ok(Staged::new(&self.all.path(file, self.index, "json"), true)?.write(&bytes)?)
    }
}

/// Cuts a video into equal segments of at most `seconds`, and gives those that are not finished. Y4M has none.
pub fn cut(
    context: &Context,
    session: &mut Session,
    file: &PlannedFile,
    seconds: f64,
) -> Result<Option<(Segments, Vec<Segment>)>> {
    if !file.is_due() || file.encoded_container().is_none() {
        return Ok(None);
    }
    let settings = context.settings;
    let video = OpenedVideo::open(context, file)?;
    let encoder = segment_encoder(context, file, &video, &mut Vec::new())?;
    let from = settings.from.unwrap_or(0.0);
    let length = match video.source.length() {
        Some((whole, _)) => whole.min(settings.to.unwrap_or(whole)) - from,
        None => 0.0,
    };
    let count = (length / seconds).ceil().clamp(1.0, MAX_SEGMENTS) as usize;
    let text = fingerprint(context, session, file, &video, &encoder.settings())?;
    let digest = Sha256::digest(format!("{text}segments = {count}\n"));
    let all = Segments { fingerprint: format!("{digest:x}")[..16].to_owned(), count };

    let start_of = |index: usize| Some(from + length * index as f64 / count as f64);
    let segment = |index| Segment {
        all: all.clone(),
        index,
        from: if index == 0 { settings.from } else { start_of(index) },
        to: if index + 1 == count { settings.to } else { start_of(index + 1) },
    };
    let segments = (0..count).filter(|&index| all.receipt(file, index).is_err()).map(segment).collect();
    Ok(Some((all, segments)))
}

/// Copies the segments' frames and the source's other tracks into the output, and removes the segments.
pub fn join(context: &Context, file: &PlannedFile, all: &Segments) -> Result<Written> {
    let settings = context.settings;
    let mut video = OpenedVideo::open(context, file)?;
    let mut notes = std::mem::take(&mut video.notes);
    let encoder = segment_encoder(context, file, &video, &mut notes)?;
    let mux = Mux::new(&file.output, container(file)?, &video.source, settings.lossless, &mut notes)?;
    let mut whole = Receipt::default();
    let mut parts = Vec::new();
    for index in 0..all.count {
        let receipt = all.receipt(file, index)?;
        if receipt.totals.frames > 0 {
            parts.push(all.path(file, index, "nut"));
        }
        whole.extend(receipt);
    }
    if !parts.is_empty() {
        let span = whole.end.span(settings.starts_late());
        notes.append(&mut whole.end.notes);
        notes.extend(mux.join(&parts, &encoder, span, context.overwrite, &|| context.observer.is_cancelled())?);
    }
    // The output is safe, and a worker that was given up on may still have a file open here.
    let _ = std::fs::remove_dir_all(all.folder(file));
    if parts.is_empty() {
        refuse!("{NO_FRAMES}");
    }
    notes.iter().for_each(|note| context.note_about(&file.input.path, note));
    whole.written(file, &video.clip, notes)
}
