//! A browser: one thread, WebGPU, and only the files that the user hands over.

mod absent;
mod files;
mod save;

pub use absent::{open_preset, open_video, save_preset, video_extension};
pub use files::{dropped, next_text, open_gltf, open_image, open_model, pick};
pub use save::{ClipWriter, exists, full_path, pick_target, save_still, save_text, typed_path, whereabouts};

use crate::engine::{About, Host, Plan};
use crate::gpu::Gpu;
use anyhow::{Context, Result, anyhow, bail};
use futures_channel::oneshot;
use velatura::pass::{Builder, Pass};
use velatura::{Backend, Model};
use wasm_bindgen::{JsCast, JsValue};

pub const BACKENDS: &[Backend] = &[Backend::Auto, Backend::Wgpu];
pub const HAS_FILES: bool = false;
pub const SOURCES: &str = "an image or a glTF file";
pub const STILL_NAMES: &str = "A download: PNG, JPEG, WebP or TIFF as on the screen, or OpenEXR in linear light.";
pub const CLIP_NAMES: &str = "A download: numbered PNGs in a .zip file.";
pub const CLIP_EXTENSION: &str = "zip";

/// There is no other thread, so the interface waits for `work`. The network is never among it.
pub async fn offload<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub async fn from_device<T>(_: &wgpu::Device, receiver: oneshot::Receiver<T>) -> Option<T> {
    receiver.await.ok()
}

pub async fn build_pass(builder: Builder, gpu: Gpu) -> Result<Pass> {
    Ok(builder.build_async(&gpu.adapter, &gpu.device, &gpu.queue).await?)
}

pub fn host(_: &Model, plan: Plan) -> Result<(Host, About)> {
    bail!("a browser has no {} back end: use wgpu", plan.backend)
}

fn refusal(thrown: JsValue) -> anyhow::Error {
    let message = thrown.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
    anyhow!("the browser refused: {}", message.unwrap_or_else(|| format!("{thrown:?}")))
}

fn element<T: JsCast>(tag: &str) -> Result<T> {
    let document = web_sys::window().and_then(|window| window.document()).context("there is no page")?;
    Ok(document.create_element(tag).map_err(refusal)?.unchecked_into())
}
