//! Three threads with short queues between them: one reads, one renders and one writes.

use super::compare::{Comparer, mean_change};
use super::feed::{Decoded, End, TimeWindow, feed};
use super::output::Output;
use crate::observer::Observer;
use crate::render::context::Context;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;
use velatura::tools::Video;
use velatura::tools::video::ClipSpec;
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
#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    pub frames: u64,
    pub cuts: u64,
    /// The sum of the frames' mean changes.
    pub change: f64,
}

/// The writing thread.
pub struct Writing<'a> {
    pub context: &'a Context<'a>,
    pub output: &'a mut Output,
    pub comparer: Option<Comparer>,
    pub clip: ClipSpec,
    pub totals: &'a mut Totals,
}

impl Writing<'_> {
    /// The senders take back the buffers of sources and of results.
    fn run(mut self, frames: Receiver<Rendered>, sources: Sender<Vec<u8>>, results: Sender<Vec<u8>>) -> Result<()> {
        let context = self.context;
        for frame in frames {
            if frame.source.wanted {
                context.on_file_threads(|| self.write(&frame))?;
                context.observer.advance();
            }
            // A thread that has ended needs no buffers.
            let _ = sources.send(frame.source.planes);
            let _ = results.send(frame.results);
        }
        Ok(())
    }

    fn write(&mut self, Rendered { source, results, cut }: &Rendered) -> Result<()> {
        let planes = self.clip.result_yuv().planes;
        // An enlarged frame is compared with its plain enlargement, which follows its results.
        let (rendered, plain) = results.split_at(self.clip.outputs() * planes.bytes());
        let before = if self.clip.upscaled.is_some() { plain } else { &source.planes };
        let result = &rendered[..planes.bytes()];
        let shown = match &mut self.comparer {
            Some(comparer) => comparer.compose(before, rendered),
            None => result,
        };
        self.output.write(self.context, source, shown)?;
        self.totals.change += mean_change(&planes, before, result);
        self.totals.cuts += u64::from(*cut);
        self.totals.frames += 1;
        Ok(())
    }
}

/// The rendering thread, with what stays the same from frame to frame.
pub struct Rendering<'a> {
    pub video: Video<'a>,
    pub frame: Frame<'a>,
    pub controls: Controls,
    pub observer: &'a dyn Observer,
}

impl Rendering<'_> {
    /// Fails as interrupted unless it gets to the end of the frames.
    fn run(mut self, frames: Receiver<Decoded>, out: SyncSender<Rendered>, spare: &Receiver<Vec<u8>>) -> Result<()> {
        let mut in_flight = VecDeque::new();
        let mut has_more = true;
        while has_more {
            // While no frame comes, those in flight are finished.
            let mut may_stay = 0;
            if self.observer.is_cancelled() {
                has_more = false;
            } else {
                match frames.recv_timeout(POLL) {
                    Ok(source) => {
                        self.frame.index = Some(source.index);
                        self.video.submit(&source.planes, &self.frame, &self.controls)?;
                        in_flight.push_back(source);
                        may_stay = Renderer::MAX_IN_FLIGHT - 1;
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => has_more = false,
                }
            }
            for source in in_flight.drain(..in_flight.len().saturating_sub(may_stay)) {
                let mut results = spare.try_recv().unwrap_or_default();
                let cut = self.video.finish(&mut results)?;
                // A writer that has gone gives its own error, which comes before this one.
                out.send(Rendered { source, results, cut }).map_err(|_| Error::interrupted())?;
            }
        }
        if self.observer.is_cancelled() { Err(Error::interrupted()) } else { Ok(()) }
    }
}

pub fn run(source: Source, window: TimeWindow, rendering: Rendering, writing: Writing) -> Result<End> {
    let (decoded, to_render) = mpsc::sync_channel(QUEUE);
    let (rendered, to_write) = mpsc::sync_channel(QUEUE);
    let (used_sources, spare_sources) = mpsc::channel();
    let (used_results, spare_results) = mpsc::channel();
    let may_stall = source.may_stall();
    let reader = thread::spawn(move || feed(source, window, &decoded, &spare_sources));
    let outcome = thread::scope(|scope| {
        let writer = scope.spawn(|| writing.run(to_write, used_sources, used_results));
        let rendering_outcome = rendering.run(to_render, rendered, &spare_results);
        writer.join().unwrap_or_else(|panic| resume_unwind(panic))?;
        rendering_outcome
    });
    // A reader that waits on a pipe is left behind. Any other ends, and takes its ffmpeg with it.
    if may_stall && let Err(error) = outcome {
        return Err(error);
    }
    let end = reader.join().unwrap_or_else(|panic| resume_unwind(panic));
    outcome.and(end)
}
