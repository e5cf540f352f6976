//! Stills and clips.

use crate::engine::Engine;
use crate::picture::{Look, Picture};
use crate::platform;
use crate::rig::{Request, Rig, Shown};
use anyhow::Result;
use std::ops::ControlFlow;
use std::path::PathBuf;

/// Frames of a clip in a second of scene time.
pub const FRAMES_A_SECOND: u32 = 30;

/// What is saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Panel {
    /// The source.
    Source,
    /// The network's result.
    Nr,
    /// The result with the grade, which is what `velatura render` writes.
    #[default]
    Grade,
    /// All three side by side, with labels.
    All,
}

/// Where a still or a clip goes.
#[derive(Clone, Debug)]
pub struct Export {
    /// An image; for a clip, a video or a folder of PNGs.
    pub path: PathBuf,
    /// What it shows.
    pub panel: Panel,
    /// Whether existing files may be replaced.
    pub overwrite: bool,
}

/// A panel's pixels.
pub struct Part {
    pub label: &'static str,
    pub picture: Picture,
    pub look: Look,
}

/// Copies the chosen panels as they are now, all at the size of the results.
fn parts(rig: &Rig, shown: &Shown, panel: Panel) -> impl Future<Output = Result<Vec<Part>>> + use<> {
    let chosen = shown.panels().into_iter().enumerate().filter(|(at, _)| panel == Panel::All || *at == panel as usize);
    let downloads: Vec<_> = chosen.map(|(_, (label, it))| (label, rig.gpu.download(&it.texture), it.look)).collect();
    let size = shown.size();
    async move {
        let mut parts = Vec::new();
        for (label, download, look) in downloads {
            let mut picture = download.await?;
            if picture.size != size {
                picture = platform::offload(move || picture.enlarged(size, look.encoding)).await?;
            }
            parts.push(Part { label, picture, look });
        }
        Ok(parts)
    }
}

/// Saves what is shown now. The result is a note on each thing that the format could not hold.
pub fn still(rig: &Rig, shown: &Shown, export: Export) -> impl Future<Output = Result<Vec<String>>> + use<> {
    let traits = rig.source.borrow().as_ref().map(|source| source.traits.clone()).unwrap_or_default();
    let parts = parts(rig, shown, export.panel);
    async move { platform::save_still(export, parts.await?, traits).await }
}

/// Records `frames` frames from the moment of `request` on, which owe nothing to any before them.
///
/// `done` hears the count after each, and may end the clip there. The result is the last count.
pub async fn clip(
    rig: &Rig,
    engine: &mut Engine,
    mut request: Request,
    (export, frames): (&Export, u32),
    mut done: impl FnMut(u32) -> ControlFlow<()>,
) -> Result<u32> {
    let mut clip = platform::ClipWriter::create(export.clone(), frames).await?;
    let (start, mut count) = (request.moment.time, 0);
    rig.cut();
    while count < frames {
        request.moment.time = start + f64::from(count) / f64::from(FRAMES_A_SECOND);
        let shown = rig.render(engine, &request).await?;
        clip.push(parts(rig, &shown, export.panel).await?).await?;
        count += 1;
        if done(count).is_break() {
            break;
        }
    }
    clip.finish().await.map(|()| count)
}
