//! What only a desktop has: video, which needs ffmpeg, and presets, which name files.

use crate::export::Export;
use crate::options::{File, Preset, PresetMask, Settings};
use crate::video::{Facts, Footage};
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};

const DESKTOP: &str = "`velatura studio` on a desktop";

pub fn open_video(file: &File) -> Result<Option<(Facts, Box<dyn Footage>)>> {
    let is_video = file.has_extension(&["mp4", "m4v", "mov", "mkv", "webm", "avi"]);
    ensure!(!is_video, "{}: video needs {DESKTOP}", file.name());
    Ok(None)
}

pub fn video_extension(_: &Path) -> &str {
    "mkv"
}

pub async fn open_preset(file: File) -> Result<Preset> {
    bail!("{}: presets need {DESKTOP}", file.name())
}

pub async fn save_preset(_: Export, _: Settings, _: PresetMask) -> Result<Option<PathBuf>> {
    bail!("presets need {DESKTOP}")
}
