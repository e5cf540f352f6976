//! Writing stills and clips.

use super::offload;
use crate::export::{Export, FRAMES_A_SECOND, Part};
use crate::source::Traits;
use anyhow::{Context, Result, bail, ensure};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use velatura::Encoding;
use velatura_media::colour::{recolour, srgb_decode};
use velatura_media::compare::{self, Layout, Stage};
use velatura_media::image::{Alpha, Format, Image, Save};
use velatura_media::video::{self, has_video_name};
use velatura_media::{Depth, Samples, Staged};

const JPEG_QUALITY: u8 = 95;
/// Frames that may be in the course of being written as PNGs.
const WRITERS: usize = 6;

/// A panel in linear halves or floats, or as the screen shows it in integers.
fn samples(Part { picture, look, .. }: &Part, depth: Depth) -> Samples {
    if depth == Depth::U8 {
        return Samples::U8(picture.displayed(*look).bytes.as_chunks().0.to_vec());
    }
    Samples::from_fn(depth, picture.size[0] as usize * picture.size[1] as usize, &|index| match picture.pixel(index) {
        pixel if !depth.is_float() => look.show_pixel(pixel),
        pixel if look.encoding == Encoding::Srgb => recolour(pixel, |colour| colour.map(srgb_decode)),
        pixel => pixel,
    })
}

fn image(parts: &[Part], depth: Depth) -> Image {
    let [width, height] = parts[0].picture.size.map(|side| side as usize);
    let mut all: Vec<_> = parts.iter().map(|part| samples(part, depth)).collect();
    let samples = if parts.len() == 1 {
        all.remove(0)
    } else {
        let stages: Vec<_> =
            parts.iter().zip(&all).map(|(part, samples)| Stage { label: part.label, samples }).collect();
        compare::compose(Layout::Side, &stages, width, height, 1.0)
    };
    let mut image = Image::new(samples.count() / height, height, samples);
    image.alpha = if image.samples.is_opaque() { Alpha::None } else { Alpha::Straight };
    image
}

fn write(path: &Path, overwrite: bool, parts: &[Part], traits: Traits) -> Result<Vec<String>> {
    let unknown = || format!("{}: end the name with .png, .jpg, .webp, .tif or .exr", path.display());
    let format = Format::from_name(path).with_context(unknown)?;
    let depth = match format {
        Format::Exr if traits.deep => Depth::F32,
        Format::Exr => Depth::F16,
        Format::Png | Format::Tiff if traits.deep => Depth::U16,
        _ => Depth::U8,
    };
    let mut image = image(parts, depth);
    image.metadata.icc = traits.icc;
    Ok(image.save(path, Save { format, quality: JPEG_QUALITY, overwrite })?)
}

pub async fn save_still(export: Export, parts: Vec<Part>, traits: Traits) -> Result<Vec<String>> {
    offload(move || write(&export.path, export.overwrite, &parts, traits)).await
}

pub async fn save_text(export: Export, text: String) -> Result<()> {
    Ok(offload(move || Staged::new(&export.path, export.overwrite)?.write(text.as_bytes())).await?)
}

/// A video, or a folder of numbered PNGs. Frames are written beside the making of the next ones.
pub struct Clip {
    export: Export,
    video: Option<Arc<Mutex<video::Clip>>>,
    count: u32,
    writing: VecDeque<Pin<Box<dyn Future<Output = Result<()>>>>>,
}

fn frame_path(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("frame_{number:06}.png"))
}

impl Clip {
    /// Refuses at once what would be refused at the end.
    pub async fn create(export: Export, frames: u32) -> Result<Self> {
        let Export { path, overwrite, .. } = export.clone();
        let start = move || {
            if has_video_name(&path) {
                return Ok(Some(Arc::new(Mutex::new(video::Clip::create(&path, FRAMES_A_SECOND, overwrite)?))));
            }
            ensure!(
                path.is_dir() || !(path.exists() || Format::from_name(&path).is_some()),
                "{}: a clip goes to a folder of PNGs, or to .mp4, .mov, .mkv or .webm",
                path.display()
            );
            match (0..frames).map(|number| frame_path(&path, number)).find(|frame| !overwrite && frame.exists()) {
                Some(frame) => bail!("{}: already exists; pass --overwrite to replace it", frame.display()),
                None => Ok(None),
            }
        };
        Ok(Self { video: offload(start).await?, export, count: 0, writing: VecDeque::new() })
    }

    pub async fn push(&mut self, parts: Vec<Part>) -> Result<()> {
        self.drain(if self.video.is_some() { 0 } else { WRITERS - 1 }).await?;
        let (video, path, overwrite) =
            (self.video.clone(), frame_path(&self.export.path, self.count), self.export.overwrite);
        self.count += 1;
        self.writing.push_back(Box::pin(offload(move || match video {
            Some(video) => Ok(video.lock().unwrap_or_else(PoisonError::into_inner).write(&image(&parts, Depth::U8))?),
            None => write(&path, overwrite, &parts, Traits::default()).map(drop),
        })));
        Ok(())
    }

    pub async fn finish(mut self) -> Result<()> {
        self.drain(0).await?;
        let Some(video) = self.video.take().and_then(Arc::into_inner) else { return Ok(()) };
        Ok(offload(|| video.into_inner().unwrap_or_else(PoisonError::into_inner).finish()).await?)
    }

    async fn drain(&mut self, to: usize) -> Result<()> {
        while let Some(oldest) = (self.writing.len() > to).then(|| self.writing.pop_front()).flatten() {
            oldest.await?;
        }
        Ok(())
    }
}
