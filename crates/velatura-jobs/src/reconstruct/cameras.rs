//! The JSON file that holds what OpenEXR files do not: each frame's matrices and jitter.

use super::plan::PlannedFrame;
use crate::error::refuse;
use crate::{Error, Result};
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
pub fn find(given: Option<&Path>, frames: &[PlannedFrame]) -> Option<PathBuf> {
    let beside = || Some(frames.first()?.input.with_file_name("cameras.json")).filter(|path| path.exists());
    given.map(Path::to_owned).or_else(beside)
}

/// A shot for each frame.
pub fn read(path: &Path, frames: &[PlannedFrame]) -> Result<Vec<Shot>> {
    let text = std::fs::read_to_string(path).map_err(Error::file)?;
    let file: File = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(Error::file)?;
    let mut shots = BTreeMap::new();
    for (key, entry) in &file.frames {
        let Ok(number) = key.parse::<i64>() else { refuse!("{key:?} is not a frame number") };
        // A file's name cannot hold a negative number.
        shots.insert(u64::try_from(number).ok(), entry.shot().map_err(|error| error.about(format!("frame {key}")))?);
    }
    let only_shot = shots.values().next().filter(|_| shots.len() == 1);
    let shot = |frame: &PlannedFrame| match (frame.number, only_shot) {
        (Some(number), _) => match shots.get(&Some(number)) {
            Some(shot) => Ok(*shot),
            None => refuse!("has no frame {number}; add it, or remove the file"),
        },
        (None, Some(shot)) => Ok(*shot),
        (None, None) => refuse!("cannot tell which frame {} is; put its number in its name", frame.input.display()),
    };
    frames.iter().map(shot).collect()
}

impl Entry {
    fn shot(&self) -> Result<Shot> {
        let columns = |rows: Rows| std::array::from_fn(|column| rows.map(|row| row[column]));
        let camera = match (self.world_to_view, self.view_to_clip) {
            (None, None) => None,
            (Some(view), Some(projection)) => {
                let is_affine = view[3][..3].iter().all(|x| x.abs() < 1e-4);
                if !is_affine {
                    refuse!("world_to_view must end in the row [0, 0, 0, 1]; give rows, not columns");
                }
                Some(Camera::new(columns(view), columns(projection)))
            }
            _ => refuse!("give both world_to_view and view_to_clip, or neither"),
        };
        Ok(Shot { camera, jitter: self.jitter, reset: self.reset })
    }
}
