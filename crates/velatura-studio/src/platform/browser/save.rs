//! Stills and clips as downloads.

use super::{element, refusal};
use crate::export::{Export, Part};
use crate::platform::{NoDialog, formats};
use crate::source::Traits;
use anyhow::{Context, Result, ensure};
use js_sys::{Array, Uint8Array};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Blob, HtmlAnchorElement, Url};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// A longer clip comes in several archives, so that it never fills the page's memory.
const ARCHIVE_BYTES: usize = 400 << 20;
/// How long the browser gets to take a download, in milliseconds.
const LINGER: i32 = 60_000;

/// The browser chooses the folder.
pub fn typed_path(text: &str) -> PathBuf {
    text.trim().rsplit(['/', '\\']).next().unwrap_or_default().into()
}

/// The browser numbers a download whose name is taken.
pub fn exists(_: &Path) -> bool {
    false
}

pub fn full_path(path: &Path) -> PathBuf {
    path.to_owned()
}

pub fn whereabouts(path: &Path) -> String {
    format!("{} in your browser's downloads", path.display())
}

pub async fn pick_target(_: PathBuf) -> Result<Option<PathBuf>, NoDialog> {
    Err(NoDialog)
}

fn download(name: &Path, bytes: &[u8]) -> Result<()> {
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).map_err(refusal)?;
    let (link, url) = (element::<HtmlAnchorElement>("a")?, Url::create_object_url_with_blob(&blob).map_err(refusal)?);
    link.set_href(&url);
    link.set_download(&name.to_string_lossy());
    link.click();
    let release = Closure::once_into_js(move || drop(Url::revoke_object_url(&url)));
    let window = web_sys::window().context("there is no page")?;
    window.set_timeout_with_callback_and_timeout_and_arguments_0(release.unchecked_ref(), LINGER).map_err(refusal)?;
    Ok(())
}

pub async fn save_still(export: Export, parts: Vec<Part>, traits: Traits) -> Result<Vec<String>> {
    let (bytes, notes) = formats::encode(&export.path, &parts, traits)?;
    download(&export.path, &bytes).map(|()| notes)
}

pub async fn save_text(export: Export, text: String) -> Result<()> {
    download(&export.path, text.as_bytes())
}

/// Numbered PNGs in ZIP archives: `clip.zip`, then `clip-2.zip` and so on.
pub struct ClipWriter {
    name: PathBuf,
    count: u32,
    archives: u32,
    /// The archive under way, and the bytes of its frames.
    open: Option<(ZipWriter<Cursor<Vec<u8>>>, usize)>,
}

impl ClipWriter {
    pub async fn create(Export { path, .. }: Export, _frames: u32) -> Result<Self> {
        let is_zip = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
        ensure!(is_zip, "{}: a browser saves a clip as PNGs in an archive, so end the name with .zip", path.display());
        Ok(Self { name: path, count: 0, archives: 0, open: None })
    }

    pub async fn push(&mut self, parts: Vec<Part>) -> Result<()> {
        let name = formats::frame_path(Path::new(""), self.count);
        let (png, _) = formats::encode(&name, &parts, Traits::default())?;
        let (archive, bytes) = self.open.get_or_insert_with(|| (ZipWriter::new(Cursor::default()), 0));
        archive.start_file(name.display(), SimpleFileOptions::default())?;
        archive.write_all(&png)?;
        (self.count, *bytes) = (self.count + 1, *bytes + png.len());
        if *bytes < ARCHIVE_BYTES { Ok(()) } else { self.hand_over() }
    }

    pub async fn finish(mut self) -> Result<()> {
        self.hand_over()
    }

    fn hand_over(&mut self) -> Result<()> {
        let Some((archive, _)) = self.open.take() else { return Ok(()) };
        self.archives += 1;
        let later = format!("{}-{}.zip", self.name.with_extension("").display(), self.archives);
        download(if self.archives == 1 { &self.name } else { Path::new(&later) }, archive.finish()?.get_ref())
    }
}
