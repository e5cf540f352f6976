//! Playing and stepping through a scene or a video.

use super::{Notice, Session};
use crate::export::FRAMES_A_SECOND;
use crate::source::Source;
use crate::video::Video;
use std::sync::Arc;

/// The most scene time between two frames. A slower device plays in slow motion, so that history still means something.
const LONGEST_STEP: f64 = 0.125;
/// This long before a video's frame starts, the one before it shows.
const JUST_BEFORE: f64 = 0.001;

impl Session {
    pub fn video(&self) -> Option<Arc<Video>> {
        self.rig.source.borrow().as_ref().and_then(Source::video)
    }

    pub(super) fn play(&mut self, elapsed: f64) {
        if let Some(video) = self.video() {
            return self.play_video(&video, elapsed);
        }
        let shown = self.rig.frames_shown();
        if shown != self.ahead.0 {
            self.ahead = (shown, 0.0);
        }
        if self.playing && self.is_scene() && self.frames.recording().is_none() {
            let step = elapsed.min(LONGEST_STEP - self.ahead.1).max(0.0);
            self.moment.time += step;
            self.ahead.1 += step;
        }
    }

    fn play_video(&mut self, video: &Video, elapsed: f64) {
        let news = video.take_news();
        self.notices.extend(news.notes.into_iter().map(Notice::new));
        if let Some(failure) = news.failure {
            self.playing = false;
            self.notices.push(failure.into());
        }
        if let Some(place) = video.place().filter(|_| self.playing) {
            self.moment.time = self.pace.advance(self.moment.time, place, elapsed);
        }
    }

    /// Pauses, one frame on or one back.
    pub fn step(&mut self, forward: bool) {
        self.playing = false;
        let (time, scene_step) = (self.moment.time, f64::from(FRAMES_A_SECOND).recip());
        let time = match self.video().and_then(|video| video.place()) {
            None if forward => time + scene_step,
            None => time - scene_step,
            // The frame that is on its way must come first, since only it knows its neighbours.
            Some(place) if place.asked != time || (forward && place.is_last) => time,
            Some(place) if forward => place.end,
            Some(place) => place.start - JUST_BEFORE,
        };
        self.moment.time = time.max(0.0);
    }
}
