//! Recorded sequences of launches.

use crate::Result;
use cudarc::driver::{CudaContext, CudaStream, result, sys};
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Waiting for a whole context spoils a recording on any thread, so both are done under this lock.
pub(crate) fn hold_off_recording() -> MutexGuard<'static, ()> {
    static RECORDING: Mutex<()> = Mutex::new(());
    RECORDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Work that was recorded once and is launched as a whole.
pub struct Graph {
    context: Arc<CudaContext>,
    exec: sys::CUgraphExec,
}

// SAFETY: a graph may be used from any thread, by one at a time; `Graph` is not `Sync`.
unsafe impl Send for Graph {}

impl Graph {
    /// Records, without running it, what `enqueue` puts on `stream`.
    pub fn record(stream: &CudaStream, enqueue: impl FnOnce() -> Result<()>) -> Result<Self> {
        let _alone = hold_off_recording();
        stream.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED)?;
        let enqueued = enqueue();
        let mut exec = ptr::null_mut();
        // SAFETY: the stream is capturing, and the graph that it yields is used once and destroyed.
        unsafe {
            let graph = result::stream::end_capture(stream.cu_stream());
            let made = enqueued.and_then(|()| Ok(sys::cuGraphInstantiateWithFlags(&mut exec, graph?, 0).result()?));
            let _ = graph.and_then(|graph| result::graph::destroy(graph));
            made?;
        }
        Ok(Self { context: stream.context().clone(), exec })
    }

    /// Enqueues the recorded work.
    ///
    /// # Safety
    /// The memory and the modules that were recorded must still exist.
    pub unsafe fn launch(&self, stream: &CudaStream) -> Result<()> {
        // SAFETY: the stream is live, and the caller vouches for the rest.
        unsafe { self.launch_on(stream.cu_stream()) }
    }

    /// # Safety
    /// As for [`Self::launch`], and `stream` must be live.
    pub(crate) unsafe fn launch_on(&self, stream: sys::CUstream) -> Result<()> {
        self.context.bind_to_thread()?;
        // SAFETY: `exec` is live, and the caller vouches for what it refers to.
        Ok(unsafe { result::graph::launch(self.exec, stream) }?)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if self.context.bind_to_thread().is_ok() {
            // SAFETY: `exec` is ours; the driver defers its destruction while it runs.
            let _ = unsafe { result::graph::exec_destroy(self.exec) };
        }
    }
}
