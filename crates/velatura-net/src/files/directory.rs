//! The model directory: `manifest.json`, and stage files that hold the records.

use super::disk::{self, MANIFEST, NewDirectory, quoted};
use super::index::{Entry, Index};
use super::json::{self, Node};
use super::{FileError, InFile, Store};
use crate::Records;
use rayon::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

const STAGE_FOLDER: &str = "model";
/// Seven times the large model. Every stage is hashed, so this bounds the time to refuse one.
const MAX_STAGE_BYTES: u64 = 1 << 30;

pub(super) fn read(directory: &Path) -> Result<Records, FileError> {
    let manifest = directory.join(MANIFEST);
    if !manifest.exists() {
        return Err(FileError::new(directory, "has no manifest.json; name a model directory, or the model's file"));
    }
    read_manifest(Store::Disk, &manifest)
}

pub(super) fn read_manifest(store: Store, path: &Path) -> Result<Records, FileError> {
    let (document, root) = (json::read(store, path)?, disk::parent(path));
    let manifest = Node::root(&document);
    let mut stages = stages(store, &manifest, root).in_file(path)?;
    let entries = entries(&manifest, &mut stages).in_file(path)?;
    let blocks = manifest.get("totals").get("blockCount").present().map_or(Ok(0), |count| count.whole());
    let index = Index::new(path, entries, blocks.in_file(path)?)?;
    stages.values().try_for_each(|stage| stage.check_len(store, root))?;
    let (hashes, records) =
        rayon::join(|| stages.par_iter().try_for_each(|(_, stage)| stage.check_hash(store)), || index.read(store));
    hashes.and(records)
}

struct Stage {
    file: PathBuf,
    len: u64,
    sha256: String,
    /// Each record's name and the offset of its end.
    records: Vec<(String, u64)>,
}

fn stages(store: Store, manifest: &Node<'_>, root: &Path) -> Result<BTreeMap<String, Stage>, String> {
    let list = manifest.get("stages").items().map_err(|problem| format!("is not a model's manifest: {problem}"))?;
    let (mut stages, mut total) = (BTreeMap::new(), 0u64);
    for node in list {
        let id = node.get("id").label()?;
        let node = node.called(&format!("stage {}", quoted(&id)));
        let name = disk::relative(node.get("file").text()?).map_err(|problem| node.problem(problem))?;
        let places = [root.join(STAGE_FOLDER).join(&name), root.join(&name)];
        let file = places.iter().find(|place| store.has(place)).unwrap_or(&places[0]).clone();
        let len = node.get("packedByteLength").whole()?;
        total = total.saturating_add(len);
        if total > MAX_STAGE_BYTES {
            return Err(node.problem(format!("claims {len} bytes; all stages together may have {MAX_STAGE_BYTES}")));
        }
        let sha256 = node.get("sha256").text()?.trim().to_ascii_uppercase();
        if sha256.len() != 64 || !sha256.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(node.get("sha256").should_be("64 hexadecimal digits"));
        }
        if stages.insert(id, Stage { file, len, sha256, records: Vec::new() }).is_some() {
            return Err(node.problem("is listed twice"));
        }
    }
    Ok(stages)
}

fn entries(manifest: &Node<'_>, stages: &mut BTreeMap<String, Stage>) -> Result<Vec<Entry>, String> {
    let entry = |node: Node<'_>| {
        let name: String = node.get("name").text()?.escape_debug().take(256).collect();
        let node = node.called(&format!("record {name}"));
        let id = node.get("stage");
        let stage = stages.get_mut(&id.label()?).ok_or_else(|| id.should_be("the id of a stage"))?;
        let (offset, len) = (node.get("stageOffset").whole()?, node.get("byteLength").whole()?);
        let Some(end) = offset.checked_add(len).filter(|&end| end <= stage.len) else {
            return Err(node.problem(format!("{len} bytes at {offset} do not fit in its stage of {}", stage.len)));
        };
        stage.records.push((name.clone(), end));
        Ok(Entry { name, file: stage.file.clone(), offset, len })
    };
    manifest.get("tensors").items()?.into_iter().map(entry).collect()
}

impl Stage {
    fn check_len(&self, store: Store, root: &Path) -> Result<(), FileError> {
        let found = store.len_inside(root, &self.file).map_err(|error| self.error(error, 0))?;
        if found == self.len {
            return Ok(());
        }
        let problem = format!("has {found} bytes, and the manifest says {}; copy the model again", self.len);
        Err(self.error(problem, if found < self.len { found } else { 0 }))
    }

    fn check_hash(&self, store: Store) -> Result<(), FileError> {
        let mut hasher = Sha256::new();
        let (file, _) = store.open(&self.file).in_file(&self.file)?;
        io::copy(&mut BufReader::with_capacity(1 << 17, file.take(self.len)), &mut hasher).in_file(&self.file)?;
        if format!("{:X}", hasher.finalize()) == self.sha256 {
            return Ok(());
        }
        Err(self.error("does not have the SHA-256 that the manifest gives; copy the model again", 0))
    }

    /// An error that names the records which end after byte `intact`.
    fn error(&self, problem: impl std::fmt::Display, intact: u64) -> FileError {
        let mut harmed = self.records.iter().filter(|(_, end)| *end > intact).map(|(name, _)| name);
        let records = match (harmed.next(), harmed.count()) {
            (None, _) => String::new(),
            (Some(first), 0) => format!(" (record {first})"),
            (Some(first), more) => format!(" (record {first} and {more} more)"),
        };
        FileError::new(&self.file, format!("{problem}{records}"))
    }
}

/// Writes `records` into `directory`, which must be absent or empty, with one stage for each block.
pub fn write(records: &Records, directory: &Path) -> Result<(), FileError> {
    let out = NewDirectory::create(directory)?;
    let blocks = records.topology().block_count();
    let written = (0..blocks).into_par_iter().map(|block| write_stage(records, block, &out));
    let (stages, tensors): (Vec<_>, Vec<_>) = written.collect::<Result<_, _>>()?;
    out.finish(&json!({ "totals": { "blockCount": blocks }, "stages": stages, "tensors": tensors.concat() }))
}

fn write_stage(records: &Records, block: usize, out: &NewDirectory) -> Result<(Value, Vec<Value>), FileError> {
    let id = format!("block{block:02}");
    let (mut bytes, mut tensors) = (Vec::new(), Vec::new());
    for (layout, data) in records.iter().filter(|(layout, _)| layout.block == block) {
        // Other readers take halves and floats straight from the stage.
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        tensors.push(json!({
            "name": layout.name(), "block": block, "layer": layout.layer, "parameter": layout.parameter,
            "stage": id, "stageOffset": bytes.len(), "byteLength": data.len(),
        }));
        bytes.extend_from_slice(data);
    }
    let file = format!("{id}.bin");
    out.write(&format!("{STAGE_FOLDER}/{file}"), &bytes)?;
    let sha256 = format!("{:X}", Sha256::digest(&bytes));
    Ok((json!({ "id": id, "file": file, "packedByteLength": bytes.len(), "sha256": sha256 }), tensors))
}
