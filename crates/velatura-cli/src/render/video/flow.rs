//! Three threads with short queues between them: one reads, one renders and one writes.

use super::compare::{Comparer, mean_change};
use super::feed::{Decoded, End, Window, feed};
use super::interrupt;
use super::output::Output;
use anyhow::{Result, bail};
use indicatif::ProgressBar;
use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;
use velatura::tools::Video;
use velatura::tools::video::Clip;
use velatura::{Controls, Frame, Renderer};
use velatura_media::video::Source;

/// Frames that may wait between two threads.
const QUEUE: usize = 3;
/// How often a thread that waits for its input looks for an interrupt.
const POLL: Duration = Duration::from_millis(100);

struct Rendered {
    source: Decoded,
    results: Vec<u8>,
    cut: bool,
}

/// What was written.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Totals {
    pub frames: u64,
    pub cuts: u64,
    /// The sum of the frames' mean changes.
    pub change: f64,
}

pub struct Writer<'a> {
    pub output: &'a mut Output,
    pub comparer: Option<Comparer>,
    pub clip: Clip,
    pub bar: &'a ProgressBar,
    pub totals: &'a mut Totals,
}

impl Writer<'_> {
    /// `spare` takes back the buffers of sources and of results.
    fn run(mut self, frames: Receiver<Rendered>, spare: [Sender<Vec<u8>>; 2]) -> Result<()> {
        let planes = self.clip.result_yuv().planes;
        for Rendered { source, results, cut } in frames {
            if source.wanted {
                // An enlarged frame is compared with its plain enlargement, which follows its results.
                let (rendered, plain) = results.split_at(self.clip.outputs() * planes.bytes());
                let before = if self.clip.upscaled.is_some() { plain } else { &source.planes };
                let result = &rendered[..planes.bytes()];
                let shown = self.comparer.as_mut().map_or(result, |comparer| comparer.compose(before, rendered));
                self.output.write(source.timestamp, shown)?;
                self.totals.change += mean_change(&planes, before, result);
                self.totals.cuts += u64::from(cut);
                self.totals.frames += 1;
                self.bar.inc(1);
            }
            // A thread that has ended needs no buffers.
            let _ = (spare[0].send(source.planes), spare[1].send(results));
        }
        Ok(())
    }
}

/// What stays the same from frame to frame.
pub struct Render<'a> {
    pub video: Video<'a>,
    pub frame: Frame<'a>,
    pub controls: Controls,
}

impl Render<'_> {
    /// Whether it got to the end of the frames.
    fn run(mut self, frames: Receiver<Decoded>, out: SyncSender<Rendered>, spare: &Receiver<Vec<u8>>) -> Result<bool> {
        let mut in_flight = VecDeque::new();
        loop {
            let next =
                if interrupt::requested() { Err(RecvTimeoutError::Disconnected) } else { frames.recv_timeout(POLL) };
            let ended = matches!(next, Err(RecvTimeoutError::Disconnected));
            let may_wait = if next.is_ok() { Renderer::MAX_IN_FLIGHT - 1 } else { 0 };
            if let Ok(source) = next {
                self.frame.index = Some(source.index);
                self.video.submit(&source.planes, &self.frame, &self.controls)?;
                in_flight.push_back(source);
            }
            for source in in_flight.drain(..in_flight.len().saturating_sub(may_wait)) {
                let mut results = spare.try_recv().unwrap_or_default();
                let cut = self.video.finish(&mut results)?;
                if out.send(Rendered { source, results, cut }).is_err() {
                    return Ok(false);
                }
            }
            if ended {
                return Ok(!interrupt::requested());
            }
        }
    }
}

pub fn run(source: Source, window: Window, render: Render, writer: Writer) -> Result<End> {
    let ((decoded, to_render), (rendered, to_write)) = (mpsc::sync_channel(QUEUE), mpsc::sync_channel(QUEUE));
    let ((used_sources, spare_sources), (used_results, spare_results)) = (mpsc::channel(), mpsc::channel());
    let may_stall = source.may_stall();
    let reader = thread::spawn(move || feed(source, window, &decoded, &spare_sources));
    let (complete, written) = thread::scope(|scope| {
        let writer = scope.spawn(|| writer.run(to_write, [used_sources, used_results]));
        (render.run(to_render, rendered, &spare_results), writer.join())
    });
    // A reader that waits on a pipe is left behind. Any other ends, and takes its ffmpeg with it.
    let read = (matches!(complete, Ok(true)) || !may_stall).then(|| reader.join());
    written.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    match read.filter(|_| matches!(complete, Ok(true))) {
        Some(read) => read.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        None => complete.and_then(|_| bail!("interrupted")),
    }
}
