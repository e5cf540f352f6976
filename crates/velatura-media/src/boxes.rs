//! The boxes of the ISO base media file format, which MP4, MOV, HEIC and AVIF are made of.

use std::ops::Range;

/// The bytes of a box's length and name.
pub(crate) const HEADER: usize = 8;

pub(crate) struct Head {
    pub name: [u8; 4],
    /// Of the whole box. 0 means the rest of the file.
    pub length: u64,
    body_start: usize,
}

/// What the box at the start of `bytes` says of itself.
pub(crate) fn head(bytes: &[u8]) -> Option<Head> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (&name, rest) = rest.split_first_chunk()?;
    Some(match u32::from_be_bytes(*length) {
        1 => Head { name, length: u64::from_be_bytes(*rest.first_chunk()?), body_start: 2 * HEADER },
        length => Head { name, length: length.into(), body_start: HEADER },
    })
}

pub(crate) struct Found<'a> {
    pub name: [u8; 4],
    pub body: &'a [u8],
    /// Where the whole box lies in its row.
    pub range: Range<usize>,
}

/// The boxes of a row, up to the first that is not whole.
pub(crate) fn all(row: &[u8]) -> impl Iterator<Item = Found<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let Head { name, length, body_start } = head(&row[start..])?;
        let end = if length == 0 { row.len() } else { start.checked_add(usize::try_from(length).ok()?)? };
        let found = Found { name, body: row.get(start + body_start..end)?, range: start..end };
        start = end;
        Some(found)
    })
}

/// A box whose body is these pieces.
pub(crate) fn wrap(name: &[u8; 4], body: &[&[u8]]) -> Vec<u8> {
    let body = body.concat();
    [&((HEADER + body.len()) as u32).to_be_bytes()[..], name, &body].concat()
}
