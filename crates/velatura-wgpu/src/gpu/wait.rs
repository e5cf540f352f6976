//! Blocking on the device, which a browser does not allow.

use super::{Gpu, Submission};
use crate::error::{Error, Result};
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

/// How long a wait may take before it looks again for a lost device.
const PATIENCE: Duration = Duration::from_secs(1);

impl Gpu {
    /// Waits for a submission, or for all of them.
    pub(crate) fn wait(&self, submission: Submission) -> Result<()> {
        loop {
            self.check()?;
            let wait = wgpu::PollType::Wait { submission_index: submission.clone(), timeout: Some(PATIENCE) };
            // wgpu panics when the driver reports the loss during a wait. The device is not used after that.
            let Ok(polled) = panic::catch_unwind(AssertUnwindSafe(|| self.device.poll(wait))) else {
                self.failure.get_or_init(|| "the driver failed during a wait".into());
                return self.check();
            };
            match polled {
                Ok(_) => return self.check(),
                Err(wgpu::PollError::Timeout) => {}
                Err(error) => return self.check().and(Err(Error::Device(error.to_string()))),
            }
        }
    }
}
