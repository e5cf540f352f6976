//! Where a model's files are: on a disk, or in memory as a browser hands them over.

use super::disk::{self, MANIFEST};
use super::{FileError, InFile};
use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

/// Files by their relative paths.
pub type Picked<'a> = BTreeMap<PathBuf, &'a [u8]>;

#[derive(Clone, Copy)]
pub enum Store<'a> {
    Disk,
    Memory(&'a Picked<'a>),
}

pub trait Stream: Read + Seek {}

impl<T: Read + Seek> Stream for T {}

impl<'a> Store<'a> {
    /// Opens a file, and gives its length.
    pub fn open(self, path: &Path) -> io::Result<(Box<dyn Stream + 'a>, u64)> {
        let Self::Memory(files) = self else {
            return disk::open(path).map(|(file, len)| (Box::new(file) as _, len));
        };
        let missing = || io::Error::other("is not among the files; give the whole model directory");
        let bytes = *files.get(path.strip_prefix(".").unwrap_or(path)).ok_or_else(missing)?;
        Ok((Box::new(Cursor::new(bytes)), bytes.len() as u64))
    }

    pub fn has(self, path: &Path) -> bool {
        match self {
            Self::Disk => path.exists(),
            Self::Memory(_) => self.open(path).is_ok(),
        }
    }

    /// The length of a file that no link takes out of `root`.
    pub fn len_inside(self, root: &Path, path: &Path) -> io::Result<u64> {
        match self {
            Self::Disk => disk::len_inside(root, path),
            Self::Memory(_) => Ok(self.open(path)?.1),
        }
    }
}

/// Files with either kind of slash in their names. A name from the root loses its first slash.
pub fn picked<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Picked<'a>, FileError> {
    let mut picked = Picked::new();
    for (name, bytes) in files {
        let path: PathBuf = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        if picked.insert(path, bytes).is_some() {
            return Err("is there twice; give the files of one model").in_file(Path::new(name));
        }
    }
    Ok(picked)
}

/// The file to start from: the only one, or else the manifest nearest the top.
pub fn first_of<'a>(files: &'a Picked) -> Result<&'a Path, FileError> {
    let starts = files.keys().filter(|path| files.len() == 1 || path.ends_with(MANIFEST));
    let cure = "give one container, DLL or safetensors file, or all the files of a model directory";
    let first = starts.min_by_key(|path| path.components().count()).map(PathBuf::as_path);
    first.ok_or(format!("is not among the {} files; {cure}", files.len())).in_file(Path::new(MANIFEST))
}
