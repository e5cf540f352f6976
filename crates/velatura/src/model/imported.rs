//! Where the imported model is kept.

use super::ModelSource;
use std::env;
use std::path::PathBuf;

impl ModelSource {
    /// The imported model's file, which may not exist. A user with no home has none.
    pub fn imported_path() -> Option<PathBuf> {
        Some(data_directory()?.join("velatura").join("imported.model"))
    }
}

fn data_directory() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    variable("XDG_DATA_HOME").or_else(|| match env::consts::OS {
        "windows" => variable("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Application Support")),
        _ => Some(env::home_dir()?.join(".local/share")),
    })
}
