//! Choosing and reading files.

use super::offload;
use crate::gpu::Gpu;
use crate::options::{File, Role};
use crate::picture::Picture;
use crate::platform::NoDialog;
use crate::source::{Still, Traits};
use anyhow::{Context, Result, ensure};
use eframe::egui::DroppedFileHandle;
use futures_channel::oneshot;
use rfd::{AsyncFileDialog, FileHandle};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use velatura::{Encoding, Format, Model, ModelSource, Variant};
use velatura_media::colour::recolour;
use velatura_media::image::{Alpha, Choice, Image};
use velatura_media::{Depth, with_pixels};
use velatura_scenes::Scene;

const IMAGES: [&str; 7] = ["png", "jpg", "jpeg", "webp", "tif", "tiff", "exr"];
const MOST_TEXT: u64 = 1 << 20;
const BETWEEN_LOOKS: Duration = Duration::from_millis(150);

/// A dialog that fails looks like one that was cancelled, except that nobody cancels this quickly.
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
        Role::Source => filtered("Images and glTF", &[&IMAGES[..], &["gltf", "glb"]].concat()),
        Role::Mask => filtered("Images", &IMAGES),
        Role::Shader => filtered("Shaders", &["wgsl"]),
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
    let image = Image::open(&file.path, &Choice::default())?;
    let (mut samples, premultiplied) = (image.working(), image.alpha == Alpha::Premultiplied);
    let deep = samples.depth() != Depth::U8;
    if premultiplied || samples.depth() == Depth::U16 {
        let straight = |p: [f32; 4]| if premultiplied && p[3] > 0.0 { recolour(p, |c| c.map(|c| c / p[3])) } else { p };
        samples = std::borrow::Cow::Owned(samples.map(Depth::F32, straight));
    }
    let format = match samples.depth() {
        Depth::U8 => Format::Rgba8,
        Depth::F16 => Format::RgbaF16,
        _ => Format::RgbaF32,
    };
    let bytes = with_pixels!(&*samples, pixels => bytemuck::cast_slice(pixels).to_vec());
    Ok(Still {
        picture: Picture { size: [image.width as u32, image.height as u32], format, bytes },
        encoding: if image.linear { Encoding::Hdr } else { Encoding::Srgb },
        traits: Traits { deep, icc: image.metadata.icc.clone().filter(|_| !image.linear && !image.grey) },
        notes: image.notes.clone(),
    })
}

/// Editors save UTF-8 with or without a mark, UTF-16 with one, or a code page whose odd bytes lie in comments.
fn read_text(path: &Path) -> Result<String> {
    let read = || {
        ensure!(path.metadata()?.is_file(), "this is not a file");
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MOST_TEXT + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MOST_TEXT, "a shader may have at most 1 MiB");
        let wide = |unit: fn([u8; 2]) -> u16| {
            String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
        };
        let text = match bytes[..] {
            [0xff, 0xfe, ..] => wide(u16::from_le_bytes),
            [0xfe, 0xff, ..] => wide(u16::from_be_bytes),
            _ => String::from_utf8_lossy(&bytes).into_owned(),
        };
        Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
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
