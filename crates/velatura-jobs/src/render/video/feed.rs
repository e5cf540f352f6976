//! The reading thread: the frames of a span of time, after those that warm history up.

use crate::Result;
use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender};
use velatura_media::video::{Source, Span};

/// Times that differ by less than this are the same. No two frames are as close, and containers round to it.
pub const SAME_TIME: f64 = 0.0005;

pub struct Decoded {
    pub timestamp: i64,
    /// Its number in the whole source, which an advancing seed follows.
    pub index: u64,
    /// If not, it only warms history up.
    pub wanted: bool,
    pub planes: Vec<u8>,
}

/// Which frames to render, in seconds on the source's clock.
#[derive(Clone, Copy)]
pub struct TimeWindow {
    pub from: f64,
    pub to: f64,
    pub warm_up: usize,
    /// Whether the frames past its end are rendered too, so that damage found there counts.
    pub is_segment: bool,
    /// Whether it ends after its first frame.
    pub is_one_frame: bool,
}

/// How the frames came to an end.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct End {
    /// The seconds of the first frame past the window.
    pub next: Option<f64>,
    pub damage: Option<String>,
    /// What reading found, such as a change of size.
    #[serde(default)]
    pub notes: Vec<String>,
}

impl End {
    /// The part of the source that the frames came from.
    pub fn span(&self, starts_late: bool) -> Span {
        Span { starts_late, end: self.next, damaged: self.damage.is_some() }
    }
}

/// Sends frames until the window or the source ends, or nobody listens. `spare` brings buffers back.
pub fn feed(
    mut source: Source,
    window: TimeWindow,
    frames: &SyncSender<Decoded>,
    spare: &Receiver<Vec<u8>>,
) -> Result<End> {
    let rate = source.stream.rate.value();
    // Twice the time, in case the rate varies.
    source.skip_toward(window.from - 2.0 * window.warm_up as f64 / rate);
    // The frames before the window, of which the last few are kept.
    let mut held = VecDeque::new();
    let mut next_index = None;
    let mut planes = Vec::new();
    while let Some(timestamp) = source.read(&mut planes)? {
        let seconds = source.stream.seconds(timestamp);
        if seconds > window.to - SAME_TIME {
            let damage = source.complaints().filter(|_| window.is_segment);
            return Ok(End { next: Some(seconds), damage, notes: source.notes });
        }
        let index = next_index.unwrap_or(((seconds - source.start()) * rate).round() as u64);
        next_index = Some(index + 1);
        let wanted = seconds > window.from - SAME_TIME;
        held.push_back(Decoded { timestamp, index, wanted, planes });
        if wanted {
            let is_heard = held.drain(..).all(|frame| frames.send(frame).is_ok());
            if !is_heard || window.is_one_frame {
                return Ok(End::default());
            }
        }
        let surplus = if held.len() > window.warm_up { held.pop_front() } else { None };
        planes = surplus.map(|frame| frame.planes).or_else(|| spare.try_recv().ok()).unwrap_or_default();
    }
    Ok(End { next: None, damage: source.damage, notes: source.notes })
}
