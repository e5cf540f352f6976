//! The container: a total size, then named records end to end.

use super::index::{Entry, Index};
use super::{FileError, InFile, Store, disk};
use crate::Records;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

const MAX_NAME_BYTES: u64 = 256;
const MAX_RECORDS: usize = 4096;
/// Between a record's name and its data: the record's size twice, the data's size, and a `u32` 1.
const HEADER_BYTES: u64 = 28;
/// After the data: `u64` 0, `u64` 1 and a `u32` count of halves.
const TRAILER_BYTES: u64 = 20;
/// What a record's size counts besides the data.
const OVERHEAD_BYTES: u64 = HEADER_BYTES - 8 + TRAILER_BYTES;

/// Whether a file that starts with these bytes looks like a container, whole or damaged.
pub(super) fn begins(start: &[u8]) -> bool {
    let Some((sizes, name)) = start.split_at_checked(16) else { return false };
    let is_named = name.first().is_some_and(u8::is_ascii_alphabetic) && (1..=MAX_NAME_BYTES).contains(&word(sizes, 1));
    is_named || name.starts_with(b"block")
}

/// Reads the container that lies in these bytes of a file.
pub(super) fn read(store: Store, path: &Path, bytes: Range<u64>) -> Result<Records, FileError> {
    let mut reader = Reader { file: store.open(path).in_file(path)?.0, rest: bytes };
    Index::new(path, reader.entries(path).in_file(path)?, 0)?.read(store)
}

/// Writes `records` as a container.
pub fn write(records: &Records, out: &mut impl Write) -> io::Result<()> {
    let named: Vec<_> = records.iter().map(|(layout, data)| (layout.name(), data)).collect();
    write_named(&named, out)
}

/// Writes a container of these records, in this order.
pub(super) fn write_named(named: &[(String, &[u8])], out: &mut impl Write) -> io::Result<()> {
    let total: u64 = named.iter().map(|(name, data)| 16 + (name.len() + data.len()) as u64 + OVERHEAD_BYTES).sum();
    out.write_all(&(8 + total).to_le_bytes())?;
    for (name, data) in named {
        let len = data.len() as u64;
        let sizes = [len + OVERHEAD_BYTES, len + OVERHEAD_BYTES, len].map(u64::to_le_bytes).concat();
        out.write_all(&[&(name.len() as u64).to_le_bytes(), name.as_bytes(), &sizes, &1u32.to_le_bytes()].concat())?;
        out.write_all(data)?;
        out.write_all(&[&[0; 8], &1u64.to_le_bytes(), &(len as u32 / 2).to_le_bytes()[..]].concat())?;
    }
    Ok(())
}

fn word(bytes: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[index])
}

struct Reader<F> {
    file: F,
    rest: Range<u64>,
}

impl<F: Read + Seek> Reader<F> {
    fn entries(&mut self, path: &Path) -> Result<Vec<Entry>, String> {
        let (start, available) = (self.rest.start, self.rest.end.saturating_sub(self.rest.start));
        let total = word(&self.take(8, "the container's header")?, 0);
        self.rest.end = start + total.clamp(8, available);
        let mut entries: Vec<Entry> = Vec::new();
        while !self.rest.is_empty() {
            if entries.len() == MAX_RECORDS {
                return Err(format!("has over {MAX_RECORDS} records, so it is not a model of this network"));
            }
            entries.push(self.entry(path, &place_after(&entries))?);
        }
        if total > available {
            let place = place_after(&entries);
            return Err(format!("has {available} bytes, and its header says {total}; it is cut short at {place}"));
        }
        Ok(entries)
    }

    fn entry(&mut self, path: &Path, place: &str) -> Result<Entry, String> {
        let name_len = word(&self.take(8, place)?, 0);
        if name_len > MAX_NAME_BYTES {
            return Err(format!("{place} claims a name of {name_len} bytes; the container is damaged"));
        }
        let name = self.take(name_len, place)?.escape_ascii().to_string();
        let place = format!("record {name}");
        let header = self.take(HEADER_BYTES, &place)?;
        let [size, again, len] = [0, 1, 2].map(|index| word(&header, index));
        if size != again || len.checked_add(OVERHEAD_BYTES) != Some(size) {
            return Err(format!("{place} has sizes that disagree ({size}, {again}, {len}); the container is damaged"));
        }
        let offset = self.skip(len + TRAILER_BYTES, &place)?;
        Ok(Entry { name, file: path.into(), offset, len })
    }

    /// Passes over `len` bytes, and returns where they start.
    fn skip(&mut self, len: u64, place: &str) -> Result<u64, String> {
        let (start, left) = (self.rest.start, self.rest.end.saturating_sub(self.rest.start));
        if len > left {
            return Err(format!("{place} needs {len} bytes where {left} are left; the file is cut short or damaged"));
        }
        self.rest.start += len;
        Ok(start)
    }

    fn take(&mut self, len: u64, place: &str) -> Result<Vec<u8>, String> {
        let start = self.skip(len, place)?;
        disk::read_at(&mut self.file, start, len as usize).map_err(|error| format!("{place}: {error}"))
    }
}

fn place_after(entries: &[Entry]) -> String {
    entries.last().map_or("the first record".into(), |entry| format!("the record after {}", entry.name))
}
