//! Choosing and reading files.

use super::offload;
use super::video::VIDEOS;
use crate::gpu::Gpu;
use crate::options::{File, Role};
use crate::platform::NoDialog;
use crate::platform::formats::{self, IMAGES, MOST_TEXT};
use crate::source::Still;
use anyhow::{Context, Result, ensure};
use eframe::egui::DroppedFileHandle;
use futures_channel::oneshot;
use rfd::{AsyncFileDialog, FileHandle};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use velatura::{Model, ModelSource, Variant};
use velatura_media::image::{Choice, Image};
use velatura_scenes::Scene;

const BETWEEN_LOOKS: Duration = Duration::from_millis(150);

/// A dialog that fails looks like one that was cancelled, except that nobody cancels this quickly.
/// One that fails slowly cannot be told apart, so the interface offers a typed path after every empty answer.
async fn answer<F: Future<Output = Option<FileHandle>>>(ask: impl FnOnce() -> F) -> Result<Option<PathBuf>, NoDialog> {
    let start = Instant::now();
    match ask().await {
        None if start.elapsed() < Duration::from_millis(400) => Err(NoDialog),
        file => Ok(file.map(|file| file.path().to_owned())),
    }
}

pub async fn pick(role: Role) -> Result<Option<File>, NoDialog> {
    let filtered = |name: &str, known: &[&str]| {
        let cases: Vec<_> = known.iter().flat_map(|known| [known.to_string(), known.to_uppercase()]).collect();
        AsyncFileDialog::new().add_filter(name, &cases)
    };
    let dialog = match role {
        Role::ModelFolder => return Ok(answer(|| AsyncFileDialog::new().pick_folder()).await?.map(File::from)),
        Role::Source => filtered("Images, video and glTF", &[&IMAGES[..], &VIDEOS, &["gltf", "glb"]].concat())
            .add_filter("All files", &["*"]),
        Role::Mask => filtered("Images", &IMAGES),
        Role::Shader => filtered("Shaders", &["wgsl"]),
        Role::Preset => filtered("Presets", &["toml"]),
        Role::Model => AsyncFileDialog::new(),
    };
    Ok(answer(|| dialog.pick_file()).await?.map(File::from))
}

pub async fn pick_target(suggested: PathBuf) -> Result<Option<PathBuf>, NoDialog> {
    let whole = std::path::absolute(&suggested).unwrap_or(suggested);
    let dialog = AsyncFileDialog::new().set_file_name(whole.file_name().unwrap_or_default().to_string_lossy());
    answer(|| dialog.set_directory(whole.parent().unwrap_or(Path::new("."))).save_file()).await
}

pub async fn dropped(file: DroppedFileHandle) -> Result<File> {
    Ok(file.path().into())
}

pub fn open_model(file: Option<&File>, variant: Option<Variant>) -> Result<Model> {
    let named = |file: &File| ModelSource::open(&file.path, variant);
    Ok(file.map_or_else(|| ModelSource::default_source(variant), named)?.into_model())
}

pub fn open_gltf(file: &File, gpu: &Gpu) -> Result<Box<dyn Scene>> {
    velatura_scenes::gltf_from_path(&file.path, &gpu.device, &gpu.queue).with_context(|| file.name())
}

pub fn open_image(file: &File) -> Result<Still> {
    Ok(formats::still(&Image::open(&file.path, &Choice::default())?))
}

fn read_text(path: &Path) -> Result<String> {
    let read = || {
        ensure!(path.metadata()?.is_file(), "this is not a file");
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MOST_TEXT + 1).read_to_end(&mut bytes)?;
        formats::text(&bytes)
    };
    read().with_context(|| path.display().to_string())
}

/// The file's text: at once, or as soon as it is not `known`. While an editor saves, the file may be gone or empty.
pub async fn next_text(file: File, known: Option<String>) -> Result<String> {
    let Some(known) = known else { return offload(move || read_text(&file.path)).await };
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        while !sender.is_canceled() {
            std::thread::sleep(BETWEEN_LOOKS);
            if let Some(text) = read_text(&file.path).ok().filter(|text| *text != known && !text.is_empty()) {
                return drop(sender.send(text));
            }
        }
    });
    Ok(receiver.await?)
}

/// A path as people type or paste one: perhaps in quotation marks, or starting at `~`.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim();
    let bare = ['"', '\''].into_iter().find_map(|mark| text.strip_prefix(mark)?.strip_suffix(mark)).unwrap_or(text);
    bare.strip_prefix("~/").zip(std::env::home_dir()).map_or(bare.into(), |(rest, home)| home.join(rest))
}
