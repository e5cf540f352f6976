//! Where long work runs: without the GIL, and on threads that belong to this process.

use crate::errors::Error;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Mutex, PoisonError};

/// A forked child has none of its parent's threads, so it would wait for ever on the parent's pool.
static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);

fn pool() -> PyResult<&'static ThreadPool> {
    let (mut known, process) = (POOL.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    if let Some((_, pool)) = known.filter(|(owner, _)| *owner == process) {
        return Ok(pool);
    }
    Ok(known.insert((process, Box::leak(Box::new(new_pool()?)))).1)
}

pub fn new_pool() -> PyResult<ThreadPool> {
    ThreadPoolBuilder::new().build().map_err(|error| Error::new_err(format!("no threads start: {error}")))
}

pub fn run<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let pool = pool()?;
    Ok(py.detach(|| pool.install(work)))
}

/// Is dropped on a thread of its own. Freeing CUDA memory would change the current device of the caller's thread.
pub struct DroppedAside<T: Send>(Option<T>);

impl<T: Send> DroppedAside<T> {
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T: Send> std::ops::Deref for DroppedAside<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only `drop` takes it")
    }
}

impl<T: Send> Drop for DroppedAside<T> {
    fn drop(&mut self) {
        let value = self.0.take();
        // If no thread starts, it is dropped here.
        std::thread::scope(|scope| drop(std::thread::Builder::new().spawn_scoped(scope, || drop(value))));
    }
}
