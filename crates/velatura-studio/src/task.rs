//! Futures that the interface polls once a repaint.
//!
//! They run on the interface's thread, so nothing is submitted to the GPU while the window's surface is being resized.

use eframe::egui;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;
use web_time::Instant;

pub type LocalFuture<T> = Pin<Box<dyn Future<Output = T>>>;

/// A place for one piece of work. Starting another drops the first.
pub struct Task<T>(Option<Running<T>>);

struct Running<T> {
    future: LocalFuture<T>,
    since: Instant,
}

impl<T> Default for Task<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Task<T> {
    pub fn new(future: impl Future<Output = T> + 'static) -> Self {
        Self(Some(Running { future: Box::pin(future), since: Instant::now() }))
    }

    pub fn cancel(&mut self) {
        self.0 = None;
    }

    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    pub fn has_run_for(&self, time: Duration) -> bool {
        self.0.as_ref().is_some_and(|running| running.since.elapsed() >= time)
    }

    /// Gives the result once.
    pub fn poll(&mut self, waker: &Waker) -> Option<T> {
        let Poll::Ready(result) = self.0.as_mut()?.future.as_mut().poll(&mut Context::from_waker(waker)) else {
            return None;
        };
        self.cancel();
        Some(result)
    }
}

/// A waker that asks for a repaint.
pub fn repainter(context: &egui::Context) -> Waker {
    struct Repaint(egui::Context);
    impl Wake for Repaint {
        fn wake(self: Arc<Self>) {
            // A delay of nothing at all would ask for two.
            self.0.request_repaint_after(Duration::from_micros(1));
        }
    }
    Arc::new(Repaint(context.clone())).into()
}
