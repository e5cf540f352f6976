//! A desktop: threads, files, and every back end.

mod files;
mod launch;
mod preset;
mod save;
mod video;

pub use files::{dropped, next_text, open_gltf, open_image, open_model, pick, pick_target, typed_path};
pub use launch::{record, run};
pub use preset::{open_preset, save_preset};
pub use save::{ClipWriter, exists, full_path, save_still, save_text, whereabouts};
pub use video::{open_video, video_extension};

use crate::engine::{About, Host, Plan};
use crate::gpu::Gpu;
use anyhow::Result;
use futures_channel::oneshot;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use velatura::pass::{Builder, Pass};
use velatura::{Backend, Model, Renderer};

pub const BACKENDS: &[Backend] = &[Backend::Auto, Backend::Wgpu, Backend::Cuda, Backend::Cpu];
pub const HAS_FILES: bool = true;
pub const SOURCES: &str = "an image, a video or a glTF file";
pub const STILL_NAMES: &str = "PNG, JPEG, WebP or TIFF as on the screen, or OpenEXR in linear light.";
pub const CLIP_NAMES: &str = "A video (.mp4, .mov, .mkv or .webm, through ffmpeg), or a folder for PNGs.";
pub const CLIP_EXTENSION: &str = "mp4";

/// Each worker holds a clone.
static WORKERS: LazyLock<Arc<()>> = LazyLock::new(Arc::default);

/// Starts `work` at once, on a thread of its own.
pub fn offload<T: Send + 'static, F: FnOnce() -> T + Send + 'static>(work: F) -> impl Future<Output = T> + use<T, F> {
    let ((sender, receiver), working) = (oneshot::channel(), WORKERS.clone());
    std::thread::spawn(move || {
        drop(sender.send(panic::catch_unwind(AssertUnwindSafe(work))));
        drop(working);
    });
    async { receiver.await.expect("a worker always answers").unwrap_or_else(|cause| panic::resume_unwind(cause)) }
}

/// Gives workers a moment to end. A driver may crash if the process exits while a thread is inside it.
fn let_workers_end() {
    let start = Instant::now();
    while Arc::strong_count(&WORKERS) > 1 && start.elapsed() < Duration::from_secs(5) {
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A blocking wait holds locks that the window needs, so this polls.
pub async fn from_device<T: Send + 'static>(device: &wgpu::Device, mut receiver: oneshot::Receiver<T>) -> Option<T> {
    let (device, start) = (device.clone(), Instant::now());
    device.poll(wgpu::PollType::Poll).ok()?;
    if let Some(sent) = receiver.try_recv().ok()? {
        return Some(sent);
    }
    let wait = move || loop {
        std::thread::sleep((start.elapsed() / 16).clamp(Duration::from_micros(100), Duration::from_millis(5)));
        device.poll(wgpu::PollType::Poll).ok()?;
        if let Some(sent) = receiver.try_recv().ok()? {
            return Some(sent);
        }
    };
    offload(wait).await
}

pub async fn build_pass(builder: Builder, gpu: Gpu) -> Result<Pass> {
    Ok(offload(move || builder.build(&gpu.adapter, &gpu.device, &gpu.queue)).await?)
}

pub fn host(model: &Model, plan: Plan) -> Result<(Host, About)> {
    let builder = Renderer::builder(model, plan.size[0], plan.size[1]).backend(plan.backend).precision(plan.precision);
    let builder = plan.device.into_iter().fold(builder, velatura::Builder::device);
    let mut renderer = builder.upscale(plan.upscale).scale(plan.scale).passes(plan.passes).build()?;
    let velatura::Selection { backend, precision, device, .. } = renderer.selection().clone();
    let host: Host =
        Box::new(move |frame, controls, grade, nr| Ok(renderer.render_with_ungraded(frame, controls, grade, nr)?));
    Ok((host, About { backend, precision, device }))
}
