//! Frames that go through the host's memory: to CUDA, to the CPU, or to the grade alone.

use super::{FrameRequest, Output, Outputs};
use crate::gpu::Gpu;
use crate::picture::Picture;
use crate::platform;
use anyhow::Result;
use std::sync::{Arc, Mutex, PoisonError};
use velatura::{Controls, Frame, ImageMut, Motion};
use velatura_frame::Upscale;
use web_time::Instant;

/// Renders a frame into a graded and an ungraded output.
pub type Host = Box<dyn FnMut(&Frame, &Controls, &mut ImageMut, &mut ImageMut) -> Result<()> + Send>;

/// Without a host, it only grades.
pub struct Runner {
    host: Option<Arc<Mutex<Host>>>,
    /// What the host was built with.
    upscale: Upscale,
}

impl Runner {
    pub fn new(host: Option<Host>, upscale: Upscale) -> Self {
        Self { host: host.map(|host| Arc::new(Mutex::new(host))), upscale }
    }

    pub async fn run(
        &self,
        gpu: &Gpu,
        FrameRequest { inputs, controls, mask, reset, .. }: FrameRequest<'_>,
    ) -> Result<Outputs> {
        let guide = |texture: &Option<_>| texture.as_ref().filter(|_| self.host.is_some()).map(|it| gpu.download(it));
        let color = gpu.download(&inputs.color);
        let [motion, confidence, depth] = [&inputs.motion, &inputs.confidence, &inputs.depth].map(guide);
        let color = color.await?;
        let [motion, confidence, depth] = [arrival(motion).await?, arrival(confidence).await?, arrival(depth).await?];
        let (host, controls, encoding) = (self.host.clone(), *controls, inputs.encoding);
        let mask = mask.map(|mask| mask.picture.clone());
        let output_size = self.upscale.output_size(color.size.into())?.into();
        platform::offload(move || {
            let mut frame = Frame::new(color.view()?);
            frame.motion = motion.as_ref().map(Picture::view).transpose()?.map(Motion::pixels);
            frame.confidence = confidence.as_ref().map(Picture::view).transpose()?;
            frame.depth = depth.as_ref().map(Picture::view).transpose()?;
            frame.mask = mask.as_deref().map(Picture::view).transpose()?;
            (frame.encoding, frame.reset) = (encoding, reset);
            let blank = || Picture::filled(output_size, color.format, 0);
            let (mut grade, mut nr, start) = (blank(), host.as_ref().map(|_| blank()), Instant::now());
            match host.zip(nr.as_mut()) {
                Some((host, nr)) => {
                    let mut host = host.lock().unwrap_or_else(PoisonError::into_inner);
                    host(&frame, &controls, &mut grade.view_mut()?, &mut nr.view_mut()?)?;
                }
                None => velatura_frame::grade_alone(&frame, &controls, &mut grade.view_mut()?)?,
            }
            Ok(Outputs {
                grade: Output::Pixels(grade),
                nr: nr.map(Output::Pixels),
                weight: None,
                time: start.elapsed(),
            })
        })
        .await
    }
}

async fn arrival(download: Option<impl Future<Output = Result<Picture>>>) -> Result<Option<Picture>> {
    match download {
        Some(download) => download.await.map(Some),
        None => Ok(None),
    }
}
