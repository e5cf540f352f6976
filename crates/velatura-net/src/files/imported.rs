//! The file in which an imported model is kept. It is one file, so that one rename replaces it.
//!
//! Version 1 is the magic, a `u32` version, a `u32` length and that many bytes of the origin's name, a checksum of 32
//! bytes, and a container. The checksum is the SHA-256 of the records' own SHA-256s, which are taken in parallel.

use super::{FileError, InFile, Store, container, disk};
use crate::Records;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use std::io::{self, Write};
use std::path::Path;

pub(super) const MAGIC: &[u8] = b"VELATURA";
const VERSION: u32 = 1;
const MAX_ORIGIN_CHARS: usize = 255;

pub(super) fn read(store: Store, path: &Path) -> Result<(Records, String), FileError> {
    let (mut file, len) = store.open(path).in_file(path)?;
    let mut read_at = |offset: usize, len: usize| {
        disk::read_at(&mut file, offset as u64, len).map_err(|error| format!("is cut short: {error}")).in_file(path)
    };
    let fields = read_at(MAGIC.len(), 8)?;
    let [version, origin_len] = [0, 1].map(|index| u32::from_le_bytes(fields.as_chunks().0[index]));
    if version != VERSION {
        return Err(FileError::new(path, format!("is in format {version}, which needs a newer Velatura")));
    }
    let origin_len = origin_len as usize;
    if origin_len > 4 * MAX_ORIGIN_CHARS {
        return Err(FileError::new(path, format!("is damaged: it claims a name of {origin_len} bytes")));
    }
    let rest = read_at(MAGIC.len() + 8, origin_len + 32)?;
    let (origin, expected) = rest.split_at(origin_len);
    let records = container::read(store, path, (MAGIC.len() + 8 + rest.len()) as u64..len)?;
    if checksum(&records) != expected {
        return Err(FileError::new(path, "is damaged: its records do not have their checksum"));
    }
    Ok((records, printable(&String::from_utf8_lossy(origin))))
}

/// Replaces `path` with `records`, which came from the file named `origin`. A failure leaves it as it was.
pub fn write(records: &Records, origin: &str, path: &Path) -> Result<(), FileError> {
    let origin = printable(origin);
    let fields = [VERSION, origin.len() as u32].map(u32::to_le_bytes).concat();
    let replace = || -> io::Result<()> {
        std::fs::create_dir_all(disk::parent(path))?;
        let mut file = tempfile::NamedTempFile::new_in(disk::parent(path))?;
        file.write_all(&[MAGIC, &fields, origin.as_bytes(), &checksum(records)].concat())?;
        container::write(records, &mut file)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    replace().in_file(path)
}

fn printable(origin: &str) -> String {
    origin.chars().filter(|c| !c.is_control()).take(MAX_ORIGIN_CHARS).collect()
}

fn checksum(records: &Records) -> [u8; 32] {
    let records: Vec<_> = records.iter().map(|(_, bytes)| bytes).collect();
    let digests: Vec<[u8; 32]> = records.par_iter().map(|bytes| Sha256::digest(bytes).into()).collect();
    Sha256::digest(digests.concat()).into()
}
