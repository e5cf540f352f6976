//! Any frame of a video, from a decoder that only goes forward.

use anyhow::{Context, Result};

/// Times that differ by less than this are the same.
const SAME_TIME: f64 = 0.0005;
/// Further ahead than this many seconds, seeking is quicker than decoding.
const FAR: f64 = 3.0;

pub struct Decoded {
    pub seconds: f64,
    pub planes: Vec<u8>,
}

pub trait Decoder {
    /// Starts again, at a frame that is not after this time.
    fn restart(&mut self, seconds: f64) -> Result<()>;
    fn read(&mut self) -> Result<Option<Decoded>>;
}

pub struct Reel<D> {
    pub decoder: D,
    pub now: Decoded,
    /// One frame is read ahead, since only its time says when the present one ends.
    next: Option<Decoded>,
    /// The time of the first frame.
    first: f64,
    /// Whether the decoder has failed, so that it must start again.
    is_lost: bool,
}

impl<D: Decoder> Reel<D> {
    pub fn new(mut decoder: D) -> Result<Self> {
        let now = decoder.read()?.context("it has no frames")?;
        Ok(Self { next: decoder.read()?, first: now.seconds, now, decoder, is_lost: false })
    }

    /// The time of the next frame, if there is one.
    pub fn next_time(&self) -> Option<f64> {
        self.next.as_ref().map(|next| next.seconds)
    }

    /// Moves to the frame that shows at a time, and says whether that is the one after the present one.
    ///
    /// After an error, `now` is still some frame.
    pub fn go_to(&mut self, seconds: f64) -> Result<bool> {
        let wanted = seconds.max(self.first) + SAME_TIME;
        let is_far = self.next_time().is_some_and(|next| wanted > next + FAR);
        let restarts = self.is_lost || is_far || wanted < self.now.seconds;
        self.is_lost = true;
        if restarts {
            self.next = None;
            self.decoder.restart(seconds)?;
            self.now = self.decoder.read()?.context("it has no frames any more")?;
            self.next = self.decoder.read()?;
        }
        let mut steps = 0;
        while let Some(next) = self.next.take_if(|next| next.seconds <= wanted) {
            self.now = next;
            self.next = self.decoder.read()?;
            steps += 1;
        }
        self.is_lost = false;
        Ok(!restarts && steps == 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A late start, and an uneven rate with a long pause.
    const TIMES: [f64; 8] = [0.1, 0.2, 0.25, 0.3, 8.0, 8.1, 20.0, 20.1];

    #[derive(Default)]
    struct Counted {
        next: usize,
        restarts: usize,
        is_gone: bool,
    }

    impl Decoder for Counted {
        fn restart(&mut self, seconds: f64) -> Result<()> {
            anyhow::ensure!(!self.is_gone, "gone");
            self.restarts += 1;
            self.next = TIMES.iter().rposition(|time| *time <= seconds - 1.0).unwrap_or(0);
            Ok(())
        }

        fn read(&mut self) -> Result<Option<Decoded>> {
            self.next += 1;
            Ok(TIMES.get(self.next - 1).map(|&seconds| Decoded { seconds, planes: Vec::new() }))
        }
    }

    #[test]
    fn playing_follows_on_and_never_seeks() {
        let mut reel = Reel::new(Counted::default()).unwrap();
        assert!(!reel.go_to(0.0).unwrap());
        for time in TIMES.into_iter().skip(1) {
            assert!(reel.go_to(time).unwrap() && reel.now.seconds == time);
            assert!(!reel.go_to(time).unwrap(), "a frame does not follow itself");
        }
        assert_eq!((reel.next_time(), reel.decoder.restarts), (None, 0));
    }

    #[test]
    fn scrubbing_finds_the_frame_that_shows_and_seeks_only_back_or_far() {
        let mut reel = Reel::new(Counted::default()).unwrap();
        for (time, shows, restarts) in [(0.27, 0.25, 0), (19.0, 8.1, 1), (7.9, 0.3, 2), (99.0, 20.1, 3), (0.0, 0.1, 4)]
        {
            assert!(!reel.go_to(time).unwrap());
            assert_eq!((reel.now.seconds, reel.decoder.restarts), (shows, restarts));
        }
    }

    #[test]
    fn a_failed_seek_keeps_the_frame_and_is_tried_again() {
        let mut reel = Reel::new(Counted { is_gone: true, ..Counted::default() }).unwrap();
        assert!(reel.go_to(20.0).is_err() && reel.now.seconds == 0.1);
        reel.decoder.is_gone = false;
        assert!(!reel.go_to(0.2).unwrap() && reel.now.seconds == 0.2);
    }
}
