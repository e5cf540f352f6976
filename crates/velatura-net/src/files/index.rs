//! From where records lie to the records of a model.

use super::{FileError, InFile, Store, disk};
use crate::layout::{self, Role};
use crate::{RecordError, Records, Topology};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Where one record lies. The reader that made it has checked that this is inside the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub file: PathBuf,
    pub offset: u64,
    pub len: u64,
}

/// The entries of a whole model, each of the right size.
pub struct Index {
    source: PathBuf,
    topology: Topology,
    entries: Vec<Entry>,
}

impl Index {
    /// Picks the model out of the entries that `source` lists. It has at least `blocks` blocks.
    pub fn new(source: &Path, entries: Vec<Entry>, blocks: u64) -> Result<Self, FileError> {
        let topology = identify(&entries, blocks).in_file(source)?;
        let mut picked = Vec::new();
        for layout in layout::records(topology) {
            let record = layout.name();
            let mut named = entries.iter().filter(|entry| entry.name == record);
            let problem = match (named.next(), named.next()) {
                (None, _) if layout.parts[0].role == Role::BlendScale => continue,
                (None, _) => RecordError::Missing { record, blocks: topology.block_count() }.to_string(),
                (Some(_), Some(_)) => format!("record {record} is there twice"),
                (Some(entry), None) => {
                    let (found, expected) = (entry.len.try_into().unwrap_or(usize::MAX), layout.byte_len());
                    if found == expected || found == layout.unpadded_len() {
                        picked.push(entry.clone());
                        continue;
                    }
                    RecordError::WrongSize { record, found, expected }.to_string()
                }
            };
            return Err(FileError::new(source, format!("{problem}; the model is damaged, or of another network")));
        }
        Ok(Self { source: source.into(), topology, entries: picked })
    }

    /// Reads and checks the records.
    pub fn read(&self, store: Store) -> Result<Records, FileError> {
        let read = |entry: &Entry| {
            let bytes = store
                .open(&entry.file)
                .and_then(|(mut file, _)| disk::read_at(&mut file, entry.offset, entry.len as _));
            let bytes = bytes.map_err(|error| format!("record {}: {error}", entry.name)).in_file(&entry.file)?;
            Ok((entry.name.clone(), bytes))
        };
        let named: BTreeMap<_, _> = self.entries.par_iter().map(read).collect::<Result<_, FileError>>()?;
        Records::new(self.topology, named).map_err(|error| {
            let holds =
                |entry: &&Entry| matches!(&error, RecordError::NotFinite { record, .. } if *record == entry.name);
            let file = self.entries.iter().find(holds).map_or(&self.source, |entry| &entry.file);
            FileError::new(file, format!("{error}; the model is damaged"))
        })
    }
}

/// The smallest topology that has every block named.
fn identify(entries: &[Entry], blocks: u64) -> Result<Topology, String> {
    let block = |entry: &Entry| entry.name.strip_prefix("block")?.split_once(".layer")?.0.parse::<u32>().ok();
    let last = entries.iter().filter_map(block).max();
    let last = last.ok_or("has no record named like block0.layer0.layer, so it is not a model of this network")?;
    let blocks = blocks.max(u64::from(last) + 1);
    let fitting = Topology::ALL.into_iter().filter(|topology| topology.block_count() as u64 >= blocks);
    let foreign = || format!("has {blocks} blocks, so it is not a model of this network, which has 71 or 31");
    fitting.min_by_key(|topology| topology.block_count()).ok_or_else(foreign)
}
