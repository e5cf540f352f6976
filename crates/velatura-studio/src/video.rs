//! A video as a source: its frames as textures, and the pace at which they play.

use crate::gpu::Gpu;
use crate::picture::Picture;
use crate::platform;
use crate::source::{Inputs, Traits};
use anyhow::{Error, Result};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use velatura::Encoding;

/// What holds for all of a video's frames.
#[derive(Clone)]
pub struct Facts {
    pub size: [u32; 2],
    pub encoding: Encoding,
    pub traits: Traits,
    /// In seconds, if the file says.
    pub length: Option<f64>,
}

/// Where a frame lies, in seconds from the video's start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// The time that it was fetched for.
    pub asked: f64,
    pub start: f64,
    pub end: f64,
    pub is_last: bool,
}

pub struct VideoFrame {
    pub picture: Picture,
    /// Motion since the frame that was fetched before, in pixels, and the confidence in it.
    pub guides: Option<[Picture; 2]>,
    /// Whether it owes nothing to that frame, after a jump or a cut. So does a frame that is fetched again: with itself
    /// as its history, it would change at every touch of a control.
    pub is_cut: bool,
}

/// What reading has found, until the session takes it.
#[derive(Default)]
pub struct News {
    pub notes: Vec<String>,
    pub failure: Option<Error>,
}

/// A platform's way to a video's frames. Its calls block.
pub trait Footage: Send {
    /// The frame that shows at a time. If that cannot be read, it is the last one that could, and `news` says why.
    fn frame(&mut self, seconds: f64, wants_motion: bool, news: &mut News) -> Result<(VideoFrame, Place)>;
}

pub struct Video {
    pub facts: Facts,
    /// A worker holds this while it reads.
    footage: Mutex<Box<dyn Footage>>,
    latest: Mutex<(Option<Place>, News)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Video {
    pub fn new(facts: Facts, footage: Box<dyn Footage>) -> Self {
        Self { facts, footage: Mutex::new(footage), latest: Mutex::default() }
    }

    /// That of the frame that was last fetched.
    pub fn place(&self) -> Option<Place> {
        lock(&self.latest).0
    }

    pub fn take_news(&self) -> News {
        std::mem::take(&mut lock(&self.latest).1)
    }

    pub async fn draw(self: Arc<Self>, gpu: Gpu, seconds: f64, wants_motion: bool) -> Result<Inputs> {
        platform::offload(move || {
            let mut news = News::default();
            let (frame, place) = lock(&self.footage).frame(seconds, wants_motion, &mut news)?;
            *lock(&self.latest) = (Some(place), news);
            let mut inputs = Inputs::new(gpu.upload(&frame.picture, None)?, self.facts.encoding);
            if let Some([motion, confidence]) = &frame.guides {
                inputs.motion = Some(gpu.upload(motion, None)?);
                inputs.confidence = Some(gpu.upload(confidence, None)?);
            }
            inputs.is_cut = frame.is_cut;
            Ok(inputs)
        })
        .await
    }
}

/// Plays every frame in turn and none early, so that history is that of a whole render. A slow device plays slowly.
#[derive(Default)]
pub struct Pace {
    /// The seconds for which the present frame has been due.
    waited: f64,
}

impl Pace {
    /// The time to show, `elapsed` seconds after `time` was. The last frame leads to the first.
    pub fn advance(&mut self, time: f64, fetched: Place, elapsed: f64) -> f64 {
        let length = fetched.end - fetched.start;
        self.waited += elapsed;
        if fetched.asked != time || self.waited < length {
            return time;
        }
        // A little lateness is made up, and a long wait is not.
        self.waited = (self.waited - length).min(length / 2.0);
        if fetched.is_last { 0.0 } else { fetched.end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The times that are shown at each of nine repaints, of a video of three frames, each a second long.
    fn play(between_repaints: f64, repaints_to_fetch: usize) -> Vec<f64> {
        let place = |time: f64| Place { asked: time, start: time, end: time + 1.0, is_last: time == 2.0 };
        let (mut pace, mut time, mut fetched) = (Pace::default(), 0.0, place(0.0));
        let repaint = |count: usize| {
            time = pace.advance(time, fetched, between_repaints);
            if count.is_multiple_of(repaints_to_fetch) {
                fetched = place(time);
            }
            time
        };
        (1..=9).map(repaint).collect()
    }

    #[test]
    fn a_quick_device_keeps_time_and_a_slow_one_skips_nothing() {
        assert_eq!(play(0.375, 1), [0.0, 0.0, 1.0, 1.0, 1.0, 2.0, 2.0, 0.0, 0.0]);
        assert_eq!(play(10.0, 3), [1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 0.0, 0.0, 0.0]);
    }
}
