//! Choosing and reading files. They go into the page's memory, and no further.

use super::{element, refusal};
use crate::gpu::Gpu;
use crate::options::{File, Role};
use crate::platform::NoDialog;
use crate::platform::formats::{self, IMAGES};
use crate::source::Still;
use anyhow::{Context, Result};
use eframe::egui::DroppedFileHandle;
use js_sys::{Promise, Reflect, Uint8Array};
use std::io;
use std::path::Path;
use std::sync::Arc;
use velatura::{Model, Variant};
use velatura_scenes::{Gltf, Scene};
use wasm_bindgen_futures::JsFuture;
use web_sys::HtmlInputElement;

/// The most bytes of one choice. A page has 4 GiB in all, and holds a model's files, records and weights at once.
const MOST_BYTES: f64 = (1 << 30) as f64;

/// Shows the browser's dialog, and waits until it closes.
async fn ask(role: Role) -> Result<Vec<web_sys::File>> {
    let input: HtmlInputElement = element("input")?;
    let known = match role {
        Role::Source => [&IMAGES[..], &["glb", "gltf", "bin", "dll", "wgsl"]].concat(),
        Role::Mask => IMAGES.into(),
        Role::Shader => vec!["wgsl"],
        Role::Model | Role::ModelFolder | Role::Preset => Vec::new(),
    };
    input.set_type("file");
    input.set_accept(&known.iter().map(|extension| format!(".{extension}")).collect::<Vec<_>>().join(","));
    input.set_multiple(matches!(role, Role::Source | Role::Model));
    input.set_webkitdirectory(role == Role::ModelFolder);
    let closed = Promise::new(&mut |resolve, _| {
        input.set_onchange(Some(&resolve));
        input.set_oncancel(Some(&resolve));
    });
    // Unlike a click, this fails where the browser shows no dialog.
    input.show_picker().map_err(refusal)?;
    JsFuture::from(closed).await.map_err(refusal)?;
    Ok(input.files().map(|list| (0..list.length()).filter_map(|index| list.get(index)).collect()).unwrap_or_default())
}

/// A file that is not read has no bytes, which is told when it is opened.
async fn read(file: &web_sys::File, fits: bool) -> File {
    let in_folder = Reflect::get(file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
    let named = File::from(in_folder.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()));
    let buffer = if fits { JsFuture::from(file.array_buffer()).await.ok() } else { None };
    File { bytes: buffer.map(|buffer| Arc::new(Uint8Array::new(&buffer).to_vec())), ..named }
}

pub async fn pick(role: Role) -> Result<Option<File>, NoDialog> {
    let (chosen, mut files) = (ask(role).await.map_err(|_| NoDialog)?, Vec::new());
    let fits = chosen.iter().map(|file| file.size()).sum::<f64>() <= MOST_BYTES;
    for file in &chosen {
        files.push(read(file, fits).await);
    }
    if role == Role::ModelFolder {
        let folder = files.first().and_then(|file| file.path.iter().next()).map(File::from);
        return Ok(folder.map(|folder| File { others: files, ..folder }));
    }
    let first = files.iter().position(|file| file.has_extension(&["glb", "gltf", "json"])).unwrap_or(0);
    let first = (!files.is_empty()).then(|| files.remove(first));
    Ok(first.map(|first| File { others: files, ..first }))
}

pub async fn dropped(file: DroppedFileHandle) -> Result<File> {
    let named = File::from(file.path());
    let unread = || format!("{}: this cannot be read. For a model's folder, use the Model menu", named.name());
    let bytes = file.bytes_async().await.ok().with_context(unread)?;
    Ok(File { bytes: Some(Arc::new(bytes)), ..named })
}

fn bytes(file: &File) -> Result<&[u8]> {
    let unread = || format!("{}: this cannot be read, or the choice has more than 1 GiB in all", file.name());
    file.bytes.as_deref().map(Vec::as_slice).with_context(unread)
}

pub fn open_model(file: Option<&File>, _: Option<Variant>) -> Result<Model> {
    let Some(file) = file else { return Ok(Model::open("built-in")?) };
    let is_folder = file.others.iter().any(|other| other.path.starts_with(&file.path));
    let is_name = ["built-in", "built-in-1", "test-large", "test-small"].map(File::from).contains(file);
    if is_name {
        return Ok(Model::open(&file.path)?);
    }
    let all = (!is_folder)
        .then_some(file)
        .into_iter()
        .chain(&file.others)
        .map(|file| Ok((file.path.to_string_lossy(), bytes(file)?)));
    Ok(Model::from_files(&all.collect::<Result<Vec<_>>>()?)?)
}

pub fn open_gltf(file: &File, gpu: &Gpu) -> Result<Box<dyn Scene>> {
    let beside = |name: &str| {
        let found = file.others.iter().find(|other| other.path.file_name() == Path::new(name).file_name());
        let bytes = found.and_then(|other| other.bytes.as_deref().cloned());
        bytes.ok_or_else(|| io::Error::other("choose it together with the .gltf file, or export the model as .glb"))
    };
    let scene = Gltf::with_files(bytes(file)?, beside).and_then(|gltf| gltf.open(&gpu.device, &gpu.queue));
    scene.with_context(|| file.name())
}

pub fn open_image(file: &File) -> Result<Still> {
    formats::decode_image(&file.path, bytes(file)?)
}

/// A page cannot watch a file, so no text follows the first.
pub async fn next_text(file: File, known: Option<String>) -> Result<String> {
    if known.is_some() {
        return std::future::pending().await;
    }
    formats::text(bytes(&file)?).with_context(|| file.name())
}
