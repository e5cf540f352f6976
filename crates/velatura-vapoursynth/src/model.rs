//! The last model stays loaded, with its kernels, as editors and mpv run a script again and again in one process.

use crate::host::Core;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;
use velatura::{Model, ModelSource, Variant};
use velatura_jobs::{Result, Settings};

static LAST: Mutex<Option<(Identity, Model)>> = Mutex::new(None);

/// What tells one model from another without reading it.
#[derive(PartialEq)]
struct Identity {
    name: Option<PathBuf>,
    variant: Option<Variant>,
    files: Vec<(PathBuf, u64, Option<SystemTime>)>,
}

impl Identity {
    fn of(settings: &Settings) -> Self {
        let named = || std::env::var_os("VELATURA_MODEL").filter(|name| !name.is_empty()).map(PathBuf::from);
        let name = settings.model.clone().or_else(named);
        let mut identity = Self { name: name.clone(), variant: settings.variant, files: Vec::new() };
        if let Some(Ok(path)) = name.or_else(ModelSource::imported_path).map(std::fs::canonicalize) {
            // A model's directory may have one of tensors in it.
            identity.add(&path, 2);
        }
        identity.files.sort();
        identity
    }

    fn add(&mut self, path: &Path, levels: u32) {
        let Ok(file) = path.metadata() else { return };
        self.files.push((path.to_owned(), file.len(), file.modified().ok()));
        if levels > 0
            && let Ok(entries) = path.read_dir()
        {
            entries.flatten().for_each(|entry| self.add(&entry.path(), levels - 1));
        }
    }
}

/// The model that the settings name.
pub fn open(settings: &Settings, core: Core) -> Result<Model> {
    let identity = Identity::of(settings);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, model)) = last.as_ref().filter(|(known, _)| *known == identity) {
        return Ok(model.clone());
    }
    *last = None;
    let model = last.insert((identity, settings.open_model()?.into_model())).1.clone();
    // A script's handler of messages may wait for another thread that wants a model.
    drop(last);
    core.inform(&format!("loaded the model {}", model.name()));
    model.notes().iter().for_each(|note| core.warn(note));
    Ok(model)
}

/// Lets go of the model after its device has failed, so that the next script prepares it afresh.
pub fn forget() {
    *LAST.lock().unwrap_or_else(PoisonError::into_inner) = None;
}
