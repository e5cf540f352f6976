//! Writing stills and clips.

use super::offload;
use crate::export::{Export, FRAMES_A_SECOND, Part};
use crate::platform::formats::{self, frame_path, image};
use crate::source::Traits;
use anyhow::{Result, bail, ensure};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use velatura_media::image::Format;
use velatura_media::video::{self, has_video_name};
use velatura_media::{Depth, Staged};

/// Frames that may be in the course of being written as PNGs.
const WRITERS: usize = 6;

pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn full_path(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

pub fn whereabouts(path: &Path) -> String {
    full_path(path).display().to_string()
}

pub(super) fn write(path: &Path, overwrite: bool, parts: &[Part], traits: Traits) -> Result<Vec<String>> {
    let (bytes, notes) = formats::encode(path, parts, traits)?;
    Staged::new(path, overwrite)?.write(&bytes)?;
    Ok(notes)
}

pub async fn save_still(export: Export, parts: Vec<Part>, traits: Traits) -> Result<Vec<String>> {
    offload(move || write(&export.path, export.overwrite, &parts, traits)).await
}

pub async fn save_text(export: Export, text: String) -> Result<()> {
    Ok(offload(move || Staged::new(&export.path, export.overwrite)?.write(text.as_bytes())).await?)
}

/// A video, or a folder of numbered PNGs. Frames are written beside the making of the next ones.
pub struct ClipWriter {
    export: Export,
    video: Option<Arc<Mutex<video::Recording>>>,
    count: u32,
    writing: VecDeque<Pin<Box<dyn Future<Output = Result<()>>>>>,
}

impl ClipWriter {
    /// Refuses at once what would be refused at the end.
    pub async fn create(export: Export, frames: u32) -> Result<Self> {
        let Export { path, overwrite, .. } = export.clone();
        let start = move || {
            if has_video_name(&path) {
                return Ok(Some(Arc::new(Mutex::new(video::Recording::create(&path, FRAMES_A_SECOND, overwrite)?))));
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
