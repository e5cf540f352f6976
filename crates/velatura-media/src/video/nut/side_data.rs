//! The one kind of side data that crosses the parts: Matroska's block addition, which holds VP9's alpha.

use super::read::Fields;
use super::write::fields;

/// The entry's name, the mark of a typed value, and that type. Its length and its bytes follow.
const ENTRY: &[u8] = b"CodecSpecificSide1\x04\x03bin";
/// The addition's number.
const NUMBER: [u8; 8] = 1u64.to_be_bytes();
/// The entry lies within this many bytes of a frame's start.
const REACH: usize = 256;

/// ffmpeg writes the addition's number into both the name and the value, and when it reads them back it has the number
/// twice. This takes it out of the value.
pub(in crate::video) fn mend_block_addition(frame: &mut Vec<u8>) {
    let Some(at) = frame.windows(ENTRY.len()).take(REACH).position(|bytes| bytes == ENTRY) else { return };
    let start = at + ENTRY.len();
    let mut rest = &frame[start..];
    let Some(length) = rest.number().ok().and_then(|length| length.checked_sub(NUMBER.len() as u64)) else { return };
    if let Some(value) = rest.strip_prefix(&NUMBER) {
        let end = frame.len() - value.len();
        frame.splice(start..end, fields(&[length]).0);
    }
}
