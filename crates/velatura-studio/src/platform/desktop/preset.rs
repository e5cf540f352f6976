//! The studio's settings to and from those of a job, which are what a preset holds.

use super::{exists, offload};
use crate::export::{Export, Part};
use crate::names;
use crate::options::{File, Preset, PresetMask, Settings};
use crate::source::Traits;
use anyhow::{Result, anyhow, ensure};
use std::path::{Path, PathBuf};
use velatura_jobs::Settings as JobSettings;
use velatura_jobs::settings::{MotionSource, Setting};
use velatura_media::Staged;

impl From<&JobSettings> for Settings {
    fn from(job: &JobSettings) -> Self {
        let JobSettings { controls, upscale, scale, passes, variant, backend, precision, device, .. } = *job;
        let (history, model) = (job.motion != Some(MotionSource::None), job.model.as_ref().map(File::from));
        Self { controls, history, upscale, scale, passes, model, variant, backend, precision, device }
    }
}

/// Puts the studio's settings over those of a job, and leaves the rest.
fn overlay(job: &mut JobSettings, settings: &Settings) {
    let Settings { controls, history, upscale, scale, passes, ref model, variant, backend, precision, device } =
        *settings;
    (job.controls, job.upscale, job.scale, job.passes) = (controls, upscale, scale, passes);
    (job.variant, job.backend, job.precision, job.device) = (variant, backend, precision, device);
    job.model = model.as_ref().map(|model| model.path.clone());
    if upscale != 1.0 {
        job.size = None;
    }
    if !history {
        job.motion = Some(MotionSource::None);
    } else if job.motion == Some(MotionSource::None) {
        job.motion = None;
    }
}

fn read(path: &Path) -> Result<Preset> {
    ensure!(path.is_file(), "{}: there is no such file", path.display());
    let job = JobSettings::from_preset(path)?;
    let (settings, mut followed) = (Settings::from(&job), JobSettings::default());
    overlay(&mut followed, &settings);
    followed.mask.clone_from(&job.mask);
    if job.motion == Some(MotionSource::Estimate) {
        followed.motion = Some(MotionSource::Estimate);
    }
    let left_out = Setting::all().filter(|it| it.text(&job) != it.text(&followed)).map(Setting::name).collect();
    Ok(Preset { settings, mask: job.mask.map(File::from), left_out })
}

pub async fn open_preset(file: File) -> Result<Preset> {
    offload(move || read(&file.path)).await
}

/// A preset that is replaced passes on what the studio does not set, such as a codec.
fn write(Export { path, overwrite, .. }: Export, settings: &Settings, mask: PresetMask) -> Result<Option<PathBuf>> {
    let mut job = JobSettings::default();
    if exists(&path) {
        let no_preset = || anyhow!("{} is there, and is no preset; choose another name", path.display());
        let old = path.is_file().then(|| JobSettings::from_preset(&path).ok()).flatten();
        job = old.ok_or_else(no_preset)?;
        ensure!(overwrite, "{}: already exists; pass --overwrite to replace it", path.display());
    }
    overlay(&mut job, settings);
    let beside = |name: &Path| path.with_file_name(name);
    let (mask_path, unsaved): (_, Option<Part>) = match mask {
        PresetMask::None => (None, None),
        PresetMask::Stored(path) => (Some(path), None),
        PresetMask::Unsaved(part) => {
            let name = names::free(&format!("{}-mask", names::stem(&path)), "png", |name| exists(&beside(name)));
            (Some(beside(&name)), Some(part))
        }
    };
    job.mask = mask_path;
    let (text, staged) = (job.to_preset(&path)?, Staged::new(&path, overwrite)?);
    let new_mask = job.mask.zip(unsaved);
    let new_mask =
        new_mask.map(|(path, part)| super::save::write(&path, false, &[part], Traits::default()).map(|_| path));
    let new_mask = new_mask.transpose()?;
    staged.write(text.as_bytes())?;
    Ok(new_mask)
}

/// Gives the file that an unsaved mask was written to.
pub async fn save_preset(export: Export, settings: Settings, mask: PresetMask) -> Result<Option<PathBuf>> {
    offload(move || write(export, &settings, mask)).await
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura::{Backend, Precision};

    fn export(path: &Path, overwrite: bool) -> Export {
        Export { path: path.to_owned(), panel: Default::default(), overwrite }
    }

    #[test]
    fn every_setting_comes_back() {
        let folder = tempfile::tempdir().unwrap();
        let (path, mask) = (folder.path().join("a.toml"), folder.path().join("sky.png"));
        let mut settings = Settings { history: false, upscale: 1.5, scale: 0.35, passes: 2, ..Settings::default() };
        (settings.model, settings.backend) = (Some("built-in-1".into()), Backend::Wgpu);
        (settings.precision, settings.device) = (Precision::Exact, Some(1));
        crate::looks::LOOKS[3].apply(&mut settings.controls);
        write(export(&path, false), &settings, PresetMask::Stored(mask.clone())).unwrap();
        let preset = read(&path).unwrap();
        assert_eq!((preset.settings, preset.mask, preset.left_out), (settings, Some(mask.into()), Vec::new()));
    }

    #[test]
    fn what_the_studio_lacks_is_named_and_outlives_a_save() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.toml");
        std::fs::write(&path, "tone = 2\nquality = 80\nmotion = 'still'").unwrap();
        assert_eq!(read(&path).unwrap().left_out, ["quality", "motion"]);
        assert!(write(export(&path, false), &Settings::default(), PresetMask::None).is_err());
        write(export(&path, true), &Settings::default(), PresetMask::None).unwrap();
        let job = JobSettings::from_preset(&path).unwrap();
        assert_eq!((job.controls.tone, job.quality, job.motion), (1.0, Some(80), Some(MotionSource::Still)));

        std::fs::write(&path, "[package]").unwrap();
        assert!(read(&path).is_err() && write(export(&path, true), &Settings::default(), PresetMask::None).is_err());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "[package]");
    }
}
