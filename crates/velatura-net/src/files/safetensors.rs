//! MLX-DLSS's packed safetensors, which hold the records under their own names, as flat bytes.

use super::index::{Entry, Index};
use super::{FileError, InFile, Store, disk};
use crate::Records;
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use std::path::Path;

/// The `u64` at the start, which is the length of the header that follows.
const LENGTH_BYTES: u64 = 8;
/// A packed model's header is under a hundredth of this.
const MAX_HEADER_BYTES: u64 = 4 << 20;

/// How the two forms that hold unpacked matrices are known.
const LOGICAL_TENSORS: usize = 649;
const MAURI870_FORMAT: &str = "dlssnr-weights-1";
const CURE: &str = "Use the nvngx_dlssnr.dll that the weights came from, or MLX-DLSS's packed safetensors \
    (format dlssnr-WEIGHTS_HT-packed-u8-v2)";

/// Whether a file that starts with these bytes looks like safetensors: a length below 2^32, then a JSON object.
pub(super) fn begins(start: &[u8]) -> bool {
    matches!(start, [_, _, _, _, 0, 0, 0, 0, b'{', next, ..] if *next != 0)
}

pub(super) fn read(store: Store, path: &Path) -> Result<Records, FileError> {
    Index::new(path, entries(store, path).in_file(path)?, 0)?.read(store)
}

fn entries(store: Store, path: &Path) -> Result<Vec<Entry>, String> {
    let (header, data_start, data_len) = header(store, path)?;
    let tensors = header.tensors();
    if !tensors.keys().any(|name| name.starts_with("block") && name.ends_with(".layer")) {
        return Err(format!("{}. {CURE}", other_form(&header)));
    }
    let mut entries = Vec::new();
    for name in header.offset_keys() {
        let tensor = tensors[&name];
        let name: String = name.escape_debug().take(256).collect();
        if name.starts_with("block") && tensor.dtype != Dtype::U8 {
            return Err(format!("record {name} holds {:?}, and should hold U8. {CURE}", tensor.dtype));
        }
        let (start, end) = (tensor.data_offsets.0 as u64, tensor.data_offsets.1 as u64);
        if end > data_len {
            return Err(format!("is cut short at record {name}; copy the model again"));
        }
        entries.push(Entry { name, file: path.into(), offset: data_start + start, len: end - start });
    }
    Ok(entries)
}

/// The header, and the offset and length of the data after it.
fn header(store: Store, path: &Path) -> Result<(Metadata, u64, u64), String> {
    let (mut file, file_len) = store.open(path).map_err(|error| error.to_string())?;
    let mut read_at = |offset: u64, len: u64| {
        disk::read_at(&mut file, offset, len as usize)
            .map_err(|error| format!("is cut short in its safetensors header ({error}); copy the model again"))
    };
    let header_len = u64::from_le_bytes(read_at(0, LENGTH_BYTES)?.as_chunks().0[0]);
    if header_len > MAX_HEADER_BYTES {
        return Err(format!("has a safetensors header of {header_len} bytes, so it is not a model of this network"));
    }
    let header = serde_json::from_slice(&read_at(LENGTH_BYTES, header_len)?)
        .map_err(|error| format!("has a damaged safetensors header: {}", disk::quoted(&error.to_string())))?;
    let data_start = LENGTH_BYTES + header_len;
    Ok((header, data_start, file_len.saturating_sub(data_start)))
}

/// What a file with none of the records is.
fn other_form(header: &Metadata) -> String {
    let mut labels = header.metadata().iter().flat_map(|labels| labels.values());
    let unread = "whose unpacked matrices Velatura does not read";
    if labels.any(|label| label == MAURI870_FORMAT) {
        format!("is mauri870's safetensors (format {MAURI870_FORMAT}), {unread}")
    } else if header.tensors().len() == LOGICAL_TENSORS {
        format!("has {LOGICAL_TENSORS} tensors, so it seems to be MLX-DLSS's logical safetensors, {unread}")
    } else {
        format!(
            "is safetensors with no record named like block0.layer0.layer: another network, or a form such as \
             MLX-DLSS's logical one or mauri870's, {unread}"
        )
    }
}
