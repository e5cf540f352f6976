//! Model files: directories, containers, DLLs, safetensors and the imported model.
//!
//! Every reader first makes an index of where the records lie. Only records of the sizes that the layout gives are
//! then read, so no length in a file decides how much is allocated.

pub mod container;
pub mod directory;
pub(crate) mod disk;
mod dll;
pub mod imported;
mod index;
pub(crate) mod json;
mod safetensors;
mod store;
pub mod vendor;

pub(crate) use store::Store;

use crate::{Records, Topology};
use std::fmt::{self, Display};
use std::io::Read;
use std::path::{Path, PathBuf};

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct FileError {
    /// The file or directory.
    pub path: PathBuf,
    /// The cause and, where there is one, the cure.
    pub problem: String,
}

impl FileError {
    /// An error about `path`.
    pub fn new(path: &Path, problem: impl Display) -> Self {
        Self { path: path.into(), problem: problem.to_string() }
    }
}

/// Names the file in an error.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, FileError>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, FileError> {
        self.map_err(|problem| FileError::new(path, problem))
    }
}

/// The kind of file that a model came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Format {
    /// `manifest.json` and its stage files.
    Directory,
    /// A bare container.
    Container,
    /// A DLL, which holds these models.
    Dll(Vec<Topology>),
    /// MLX-DLSS's packed safetensors.
    Safetensors,
    /// An imported model, which came from the file of this name.
    Imported(String),
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Directory => f.write_str("model directory"),
            Self::Container => f.write_str("container"),
            Self::Dll(held) => {
                write!(f, "DLL ({})", held.iter().map(|topology| topology.name()).collect::<Vec<_>>().join(" and "))
            }
            Self::Safetensors => f.write_str("packed safetensors"),
            Self::Imported(origin) => write!(f, "imported from {origin}"),
        }
    }
}

/// Reads the model at `path`, whose kind is told from its content.
///
/// `wanted` chooses between the models of a DLL, where the default is the large one. Any other file must match it.
pub fn read(path: &Path, wanted: Option<Topology>) -> Result<(Records, Format), FileError> {
    let (records, format) =
        if path.is_dir() { (directory::read(path)?, Format::Directory) } else { read_file(Store::Disk, path, wanted)? };
    match (wanted, records.topology()) {
        (Some(wanted), found) if wanted != found => {
            Err(FileError::new(path, format!("holds only the {} model, not the {} one", found.name(), wanted.name())))
        }
        _ => Ok((records, format)),
    }
}

/// Reads a model from files in memory, each with its name: one file of any kind, or those of a model directory.
///
/// It also gives the name of the file that the model starts from.
pub fn read_picked<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<(Records, Format, PathBuf), FileError> {
    let files = store::picked(files)?;
    let first = store::first_of(&files)?;
    read_file(Store::Memory(&files), first, None).map(|(records, format)| (records, format, first.into()))
}

fn read_file(store: Store, path: &Path, wanted: Option<Topology>) -> Result<(Records, Format), FileError> {
    let (file, len) = store.open(path).in_file(path)?;
    let mut start = Vec::new();
    file.take(64).read_to_end(&mut start).in_file(path)?;
    if start.starts_with(imported::MAGIC) {
        imported::read(store, path).map(|(records, origin)| (records, Format::Imported(origin)))
    } else if safetensors::begins(&start) {
        Ok((safetensors::read(store, path)?, Format::Safetensors))
    } else if container::begins(&start) {
        Ok((container::read(store, path, 0..len)?, Format::Container))
    } else if start.starts_with(b"MZ") {
        dll::read(store, path, wanted).map(|(records, held)| (records, Format::Dll(held)))
    } else if json::begins(&start) {
        Ok((directory::read_manifest(store, path)?, Format::Directory))
    } else {
        let what = match start.as_slice() {
            [] => "is empty",
            [b'P', b'K', 3, 4, ..] | [0x1f, 0x8b, ..] | [b'7', b'z', ..] => "is an archive; unpack it first",
            text if text.starts_with(b"version https://git-lfs") => "is a Git LFS pointer; run `git lfs pull`",
            _ => "is not a model",
        };
        let kinds = "A model is a directory with manifest.json, a container, a DLL or packed safetensors";
        Err(FileError::new(path, format!("{what}. {kinds}")))
    }
}
