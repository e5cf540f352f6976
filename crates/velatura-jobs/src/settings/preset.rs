//! Settings as a TOML file. docs/presets.md describes it.

use super::choices::MotionSource;
use super::setting::respell;
use super::table::Settings;
use crate::{Error, Result};
use std::io::Read;
use std::path::{Path, PathBuf};

/// A file that is longer than this is no preset.
const MAX_BYTES: u64 = 1 << 20;
const HEADING: &str = "# A preset for Velatura. A setting that is not here has its default.\n";

/// The keys and values of a preset file, for a front that has keys of its own in it.
pub fn read_preset(path: &Path) -> Result<toml::Table> {
    read_text(path).and_then(|text| text.parse().map_err(Error::usage)).map_err(|error| in_file(error, path))
}

/// The keys of a file are not a front's to respell.
fn in_file(error: Error, path: &Path) -> Error {
    Error::usage(respell(&error.message, |name, _| name.to_owned())).about(path.display())
}

impl Settings {
    /// Reads a preset file. The paths in it start at its folder.
    pub fn from_preset(path: &Path) -> Result<Self> {
        Self::from_preset_table(&read_preset(path)?, path)
    }

    /// The second half of [`Self::from_preset`], after [`read_preset`].
    pub fn from_preset_table(table: &toml::Table, path: &Path) -> Result<Self> {
        let mut settings = Self::default();
        settings.set_table(table).and_then(|()| settings.check()).map_err(|error| in_file(error, path))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        for path in settings.paths(folder) {
            *path = folder.join(&*path);
        }
        Ok(settings)
    }

    /// The text of a preset file that will lie at `path`. Files in its folder are named from there, and others in full.
    pub fn to_preset(&self, path: &Path) -> Result<String> {
        let absolute =
            |path: &Path| std::path::absolute(path).map_err(|error| Error::file(error).about(path.display()));
        let preset = absolute(path)?;
        let folder = preset.parent().unwrap_or(&preset);
        let mut settings = self.clone();
        for path in settings.paths(Path::new("")) {
            let whole = absolute(path)?;
            *path = whole.strip_prefix(folder).unwrap_or(&whole).to_owned();
            if path.to_str().is_none() {
                return Err(Error::usage("a preset holds only names in UTF-8; rename this").about(path.display()));
            }
        }
        Ok(format!("{HEADING}{}", toml::to_string(&settings).map_err(Error::usage)?))
    }

    /// The settings that name files. `model` and `depth` may be words, so they count if they are found from `folder`.
    fn paths(&mut self, folder: &Path) -> impl Iterator<Item = &mut PathBuf> {
        let is_file = |path: &&mut PathBuf| {
            let is_built_in = ["built-in", "built-in-1", "test-large", "test-small"].map(Path::new).contains(&&***path);
            !is_built_in && (folder.join(&**path).exists() || path.to_string_lossy().contains('#'))
        };
        let motion = match &mut self.motion {
            Some(MotionSource::Files(path)) => Some(path),
            _ => None,
        };
        let files = [self.mask.as_mut(), self.ui.as_mut(), self.ui_alpha.as_mut(), self.back_buffer.as_mut(), motion];
        let files_or_words = [self.model.as_mut().filter(is_file), self.depth.as_mut().filter(is_file)];
        files.into_iter().chain(files_or_words).flatten()
    }
}

/// Editors save UTF-8 with or without a mark, and Windows PowerShell saves UTF-16 with one.
fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(Error::usage)?;
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Error::usage)?;
    let text = match bytes.as_slice() {
        _ if bytes.len() as u64 > MAX_BYTES => None,
        [0xFF, 0xFE, wide @ ..] => {
            String::from_utf16(&wide.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect::<Vec<_>>()).ok()
        }
        [0xEF, 0xBB, 0xBF, narrow @ ..] | narrow => String::from_utf8(narrow.to_vec()).ok(),
    };
    text.ok_or_else(|| Error::usage("is no preset, which is a short text in TOML and UTF-8"))
}
