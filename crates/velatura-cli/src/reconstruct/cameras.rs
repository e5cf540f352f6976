//! The JSON file that holds what OpenEXR files do not: each frame's matrices and jitter.

use super::plan::Job;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use velatura_rays::Camera;

type Rows = [[f32; 4]; 4];

#[derive(Deserialize)]
struct File {
    frames: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    world_to_view: Option<Rows>,
    view_to_clip: Option<Rows>,
    #[serde(default)]
    jitter: [f32; 2],
    #[serde(default)]
    reset: bool,
}

/// What is known of one frame.
#[derive(Clone, Copy, Default)]
pub struct Shot {
    pub camera: Option<Camera>,
    pub jitter: [f32; 2],
    pub reset: bool,
}

/// The file that was named, or else the one beside the frames.
pub fn find(given: Option<&Path>, jobs: &[Job]) -> Option<PathBuf> {
    let beside = || Some(jobs.first()?.input.with_file_name("cameras.json")).filter(|path| path.exists());
    given.map(Path::to_owned).or_else(beside)
}

/// A shot for each job.
pub fn read(path: &Path, jobs: &[Job]) -> Result<Vec<Shot>> {
    let text = std::fs::read_to_string(path)?;
    let file: File = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    let mut shots = BTreeMap::new();
    for (key, entry) in &file.frames {
        let number: i64 = key.parse().ok().with_context(|| format!("{key:?} is not a frame number"))?;
        shots.insert(u64::try_from(number).ok(), entry.shot().with_context(|| format!("frame {key}"))?);
    }
    let shot = |job: &Job| match job.number {
        Some(number) => {
            shots.get(&Some(number)).with_context(|| format!("has no frame {number}; add it, or remove the file"))
        }
        None if shots.len() == 1 => shots.values().next().context("has no frames"),
        None => bail!("cannot tell which frame {} is; put its number in its name", job.input.display()),
    };
    jobs.iter().map(|job| shot(job).copied()).collect()
}

impl Entry {
    fn shot(&self) -> Result<Shot> {
        let columns = |rows: Rows| std::array::from_fn(|column| rows.map(|row| row[column]));
        let camera = match (self.world_to_view, self.view_to_clip) {
            (None, None) => None,
            (Some(view), Some(projection)) => {
                let is_affine = view[3][..3].iter().all(|x| x.abs() < 1e-4);
                ensure!(is_affine, "world_to_view must end in the row [0, 0, 0, 1]; give rows, not columns");
                Some(Camera::new(columns(view), columns(projection)))
            }
            _ => bail!("give both world_to_view and view_to_clip, or neither"),
        };
        Ok(Shot { camera, jitter: self.jitter, reset: self.reset })
    }
}
