//! Keeps the engine's queue from waiting for ever for a guest that has failed.
//!
//! The bridge's semaphore is odd while the guest has its turn, and the queue then waits for the next value. Vulkan has
//! no way to bound that wait, so a thread looks at the semaphore now and then, and ends a turn that the guest will not.

use crate::error::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// Between two looks, and between two while a turn is known to be lost.
const CALM: Duration = Duration::from_millis(250);
const ALERT: Duration = Duration::from_millis(1);
/// How long the guest may take over one frame.
const PATIENCE: Duration = Duration::from_secs(20);

/// A timeline semaphore, as the host sees it.
pub trait Counter: Send + 'static {
    /// Its value, unless the device is lost.
    fn value(&self) -> Option<u64>;
    fn set(&self, value: u64);
}

/// What the thread knows.
#[derive(Default)]
struct Watch {
    /// The ends of turns that were never handed to the guest.
    abandoned: Vec<u64>,
    seen: u64,
    /// The pauses since the value last changed. A process that was suspended has had none.
    unchanged_for: Duration,
    has_stalled: bool,
}

impl Watch {
    fn pause(&self) -> Duration {
        if self.abandoned.is_empty() && !self.has_stalled { CALM } else { ALERT }
    }

    /// Takes in the semaphore's value after a pause, and gives the value to set it to, if any.
    fn look(&mut self, value: u64, pause: Duration) -> Option<u64> {
        self.unchanged_for = if value == self.seen { self.unchanged_for + pause } else { Duration::ZERO };
        self.seen = value;
        self.abandoned.retain(|&end| end > value);
        let is_guests_turn = value % 2 == 1;
        self.has_stalled |= is_guests_turn && self.unchanged_for >= PATIENCE;
        let end = value + 1;
        (is_guests_turn && (self.has_stalled || self.abandoned.contains(&end))).then_some(end)
    }

    fn run(mut self, counter: &impl Counter, news: &Receiver<u64>, has_stalled: &AtomicBool) {
        loop {
            let mut pause = self.pause();
            match news.recv_timeout(pause) {
                Ok(end) => {
                    self.abandoned.push(end);
                    pause = Duration::ZERO;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            let Some(value) = counter.value() else { return };
            if let Some(end) = self.look(value, pause) {
                has_stalled.store(self.has_stalled, Ordering::Relaxed);
                counter.set(end);
            }
        }
    }
}

/// The thread. Dropping this ends it.
pub struct Watchdog {
    thread: Option<(Sender<u64>, JoinHandle<()>)>,
    has_stalled: Arc<AtomicBool>,
}

/// A turn of the guest's that the queue waits for. Unless it is handed over, dropping it ends it, as a panic does.
#[must_use]
pub struct Turn<'a> {
    watchdog: &'a Watchdog,
    end: u64,
}

impl Watchdog {
    pub fn start(counter: impl Counter) -> Result<Self> {
        let (sender, news) = channel();
        let has_stalled = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&has_stalled);
        let thread = std::thread::Builder::new()
            .name("velatura bridge".into())
            .spawn(move || Watch::default().run(&counter, &news, &flag))
            .map_err(|error| Error::Unavailable(format!("cannot start a thread: {error}")))?;
        Ok(Self { thread: Some((sender, thread)), has_stalled })
    }

    /// Fails once the guest has run out of time.
    pub fn check(&self) -> Result<()> {
        if self.has_stalled.load(Ordering::Relaxed) {
            let seconds = PATIENCE.as_secs();
            return Err(Error::Device(format!("CUDA did not finish a frame in {seconds} seconds: build a new pass")));
        }
        Ok(())
    }

    /// The turn that ends when the semaphore is set to `end`.
    pub fn turn(&self, end: u64) -> Turn<'_> {
        Turn { watchdog: self, end }
    }
}

impl Turn<'_> {
    /// Says that the guest has enqueued its signal.
    pub fn hand_over(self) {
        std::mem::forget(self);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if let Some((sender, _)) = &self.watchdog.thread {
            // The thread has ended only if the device is lost, and then nothing waits.
            let _ = sender.send(self.end);
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::AtomicU64;

    #[test]
    fn only_a_turn_that_outlasts_patience_is_ended_and_then_every_later_one() {
        let mut watch = Watch::default();
        let idle_and_then_slow = [2, 2, 2, 3, 3, 5, 5, 7].map(|value| watch.look(value, PATIENCE - CALM));
        assert_eq!(idle_and_then_slow, [None; 8]);
        assert_eq!([7, 8, 9].map(|value| watch.look(value, PATIENCE)), [Some(8), None, Some(10)]);
    }

    #[test]
    fn an_abandoned_turn_is_ended_once_it_has_begun_and_no_other() {
        let mut watch = Watch { abandoned: vec![4], ..Watch::default() };
        assert_eq!([1, 2, 3, 4, 5].map(|value| watch.look(value, ALERT)), [None, None, Some(4), None, None]);
        assert!(!watch.has_stalled && watch.pause() == CALM);
    }

    struct Reporting(AtomicU64, Sender<u64>);

    impl Counter for Reporting {
        fn value(&self) -> Option<u64> {
            Some(self.0.load(Ordering::Relaxed))
        }

        fn set(&self, value: u64) {
            self.0.store(value, Ordering::Relaxed);
            self.1.send(value).unwrap();
        }
    }

    #[test]
    fn a_panic_during_a_turn_releases_the_queue() {
        let (sender, values) = channel();
        let watchdog = Watchdog::start(Reporting(AtomicU64::new(1), sender)).unwrap();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let _turn = watchdog.turn(2);
            std::panic::resume_unwind(Box::new("the guest failed"));
        }));
        assert!(outcome.is_err());
        assert_eq!(values.recv(), Ok(2));
        // It was the guard that ended the turn, and not the end of patience.
        watchdog.check().unwrap();
    }
}
