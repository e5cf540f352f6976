//! Reading buffers back. These futures block on a native device, and wait for the event loop in a browser.

use super::{Gpu, Submission};
use crate::error::{Error, Result};
use futures_channel::oneshot::{self, Receiver};
use std::fmt::Display;
use wgpu::{Buffer, BufferUsages};

fn failed(error: impl Display) -> Error {
    Error::Device(error.to_string())
}

impl Gpu {
    /// Shows `look` a mappable buffer, once the submission that fills it has ended.
    pub(crate) async fn read(&self, buffer: &Buffer, filled: Submission, look: impl FnOnce(&[u8])) -> Result<()> {
        let (sender, receiver) = oneshot::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        let mapped = self.called_back(receiver, filled).await;
        self.check()?;
        mapped?.map_err(failed)?;
        look(&buffer.get_mapped_range(..).map_err(failed)?);
        buffer.unmap();
        Ok(())
    }

    #[cfg(target_family = "wasm")]
    async fn called_back<T>(&self, receiver: Receiver<T>, _: Submission) -> Result<T> {
        receiver.await.map_err(failed)
    }

    #[cfg(not(target_family = "wasm"))]
    async fn called_back<T>(&self, mut receiver: Receiver<T>, after: Submission) -> Result<T> {
        self.wait(after)?;
        // Another thread's poll may be the one that calls back.
        loop {
            if let Some(value) = receiver.try_recv().map_err(failed)? {
                return Ok(value);
            }
            std::thread::yield_now();
            self.wait(None)?;
        }
    }

    /// Copies the start of a storage buffer to the host.
    pub(crate) async fn download(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        let staging = self.buffer("a download", to.len() as u64, BufferUsages::MAP_READ)?;
        let copied = self.submit(|encoder| encoder.copy_buffer_to_buffer(from, 0, &staging, 0, to.len() as u64));
        self.read(&staging, copied, |bytes| to.copy_from_slice(&bytes[..to.len()])).await
    }
}
