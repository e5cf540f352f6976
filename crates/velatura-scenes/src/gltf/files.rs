//! The data behind a URI. Nothing is ever fetched from a network.

use super::Result;
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;
use std::io;
use std::path::Path;

const MOST_FILE_BYTES: u64 = 2 << 30;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Reads a file by its path from the document's folder.
pub(super) type Files<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

/// Refuses a pipe or a device, which might never end.
pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    match std::fs::metadata(path)? {
        found if !found.is_file() => Err(io::Error::other("it is not an ordinary file")),
        found if found.len() > MOST_FILE_BYTES => Err(io::Error::other("it is larger than 2 GiB")),
        _ => std::fs::read(path),
    }
}

pub(super) fn resolve(uri: &str, files: Files) -> Result<Vec<u8>> {
    if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
        let (kind, text) = uri.split_once(',').ok_or("its data URI has no comma")?;
        let mut bytes: Vec<u8> = percent_decode_str(text).collect();
        if !kind.ends_with(";base64") {
            return Ok(bytes);
        }
        bytes.retain(|byte| !byte.is_ascii_whitespace());
        return BASE64.decode(bytes).map_err(|error| format!("its data URI is not base64: {error}"));
    }
    // Some tools write Windows paths, and some do not encode a name's own `%`.
    let [name, literal] = [&*percent_decode_str(uri).decode_utf8_lossy(), uri].map(|name| name.replace('\\', "/"));
    if name.starts_with('/') || name.split('/').next().is_some_and(|first| first.contains(':')) {
        return Err(format!("{uri:?} is a URL or an absolute path: put the file beside the model, and name it alone"));
    }
    let found = files(&name).or_else(|error| if literal == name { Err(error) } else { files(&literal).or(Err(error)) });
    found.map_err(|error| format!("cannot read {name:?}: {error}"))
}
