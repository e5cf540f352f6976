//! What a device objects to. A native one answers at once, and a browser's in its own time.

use super::Gpu;
use crate::error::{Error, Result};
use std::collections::VecDeque;
use std::fmt;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use wgpu::ErrorFilter;

/// The last is asked first: a lack of memory explains the others.
const FILTERS: &[ErrorFilter] = if cfg!(target_family = "wasm") {
    // wgpu panics at a browser's internal error. `Module::pipeline` turns one into an error of validation.
    &[ErrorFilter::Validation, ErrorFilter::OutOfMemory]
} else {
    &[ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory]
};

type Answer = Pin<Box<dyn Future<Output = Option<wgpu::Error>> + Send>>;

/// The answers that are still to come, oldest first.
#[derive(Default)]
pub struct Unanswered(Mutex<VecDeque<Answer>>);

impl Unanswered {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Answer>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Unanswered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} unanswered", self.lock().len())
    }
}

fn peek(answer: &mut Answer) -> Poll<Option<wgpu::Error>> {
    answer.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}

impl Gpu {
    /// Fails from the time that the device is lost, or objects to something that is already in use.
    pub(crate) fn check(&self) -> Result<()> {
        let mut unanswered = self.unanswered.lock();
        while let Some(Poll::Ready(objection)) = unanswered.front_mut().map(peek) {
            unanswered.pop_front();
            if let Some(error) = objection {
                self.failure.get_or_init(|| error.to_string());
            }
        }
        self.failure.get().map_or(Ok(()), |failure| Err(Error::Device(failure.trim().to_owned())))
    }

    /// Whether it has failed. wgpu reports a loss late, so this asks for a little work.
    pub fn is_lost(&self) -> bool {
        let probe = || self.constant("a probe", &[0; 4], wgpu::BufferUsages::UNIFORM);
        matches!(self.guarded(probe), Err(Error::Device(_)))
    }

    /// Runs `create`, and returns what the device objects to as an error, if it answers at once.
    pub(crate) fn guarded<T>(&self, create: impl FnOnce() -> Result<T>) -> Result<T> {
        let scopes: Vec<_> = FILTERS.iter().map(|&filter| self.device.push_error_scope(filter)).collect();
        let created = create();
        let mut objection = None;
        for scope in scopes.into_iter().rev() {
            let mut answer: Answer = Box::pin(scope.pop());
            match peek(&mut answer) {
                Poll::Ready(error) => objection = objection.or(error),
                // What was refused is never used, so the device's opinion of it does not count.
                Poll::Pending if created.is_err() => {}
                Poll::Pending => self.unanswered.lock().push_back(answer),
            }
        }
        self.check()?;
        objection.map_or(created, |error| Err(error.into()))
    }

    /// Waits until the device has answered for all that was created, and gives its first objection.
    pub async fn answered(&self) -> Result<()> {
        let answers = std::mem::take(&mut *self.unanswered.lock());
        for answer in answers {
            answer.await.map_or(Ok(()), Err)?;
        }
        self.check()
    }
}
