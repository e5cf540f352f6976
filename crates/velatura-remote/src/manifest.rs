//! The file by which Vulkan's loader finds the layer.

use std::io;
use std::path::{Path, PathBuf};

/// The name of the layer's file.
pub const LIBRARY: &str = "libvelatura_layer.so";
/// The variable and the value that switch the layer on.
pub const SWITCH: (&str, &str) = ("VELATURA", "1");

/// The place of a manifest, which may or may not be there.
#[derive(Clone, Debug)]
pub struct Manifest {
    data_folder: PathBuf,
}

impl Manifest {
    pub(crate) fn under(data_folder: PathBuf) -> Self {
        Self { data_folder }
    }

    /// The folder that Vulkan must search.
    pub fn data_folder(&self) -> &Path {
        &self.data_folder
    }

    /// The manifest's own path.
    pub fn path(&self) -> PathBuf {
        self.data_folder.join("vulkan/implicit_layer.d/velatura.json")
    }

    /// Where [`Self::install`] puts its copy of the library.
    pub fn library(&self) -> PathBuf {
        self.data_folder.join("velatura").join(LIBRARY)
    }

    /// Writes a manifest that names this library, by its absolute path.
    pub fn write(&self, library: &Path) -> io::Result<()> {
        let library = library.to_str().ok_or_else(|| io::Error::other("Vulkan needs the library's path in UTF-8"))?;
        let manifest = serde_json::json!({
            "file_format_version": "1.2.1",
            "layer": {
                "name": "VK_LAYER_VELATURA_render",
                "type": "GLOBAL",
                "library_path": library,
                "library_arch": usize::BITS.to_string(),
                "api_version": "1.4.0",
                "implementation_version": "1",
                "description": "Velatura: neural rendering of the frames that are presented",
                "enable_environment": { SWITCH.0: SWITCH.1 },
                "disable_environment": { "VELATURA_DISABLE": "1" },
            },
        });
        write_anywhere(&self.path(), format!("{manifest:#}\n").as_bytes())
    }

    /// Copies the library to a place that containers share, and names the copy. A running program keeps its old one.
    pub fn install(&self, library: &Path) -> io::Result<()> {
        write_anywhere(&self.library(), &std::fs::read(library)?)?;
        self.write(&self.library())
    }

    /// Undoes [`Self::install`], and says whether there was anything to undo.
    pub fn remove(&self) -> io::Result<bool> {
        let present: Vec<_> = [self.path(), self.library()].into_iter().filter(|path| path.exists()).collect();
        present.iter().try_for_each(std::fs::remove_file)?;
        Ok(!present.is_empty())
    }
}

fn write_anywhere(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    crate::replace(path, bytes)
}
