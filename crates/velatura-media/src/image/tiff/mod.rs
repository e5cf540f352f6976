//! TIFF. Its directory is also its EXIF, so the tags that describe the picture are told from those that store it.

mod packed;
mod read;
mod write;

use exif::{Context, Field, In, Value};
pub(super) use read::decode;
pub(super) use write::encode;

const XMP: u16 = 700;
const IPTC: u16 = 33723;

/// Tags of the main directory that are carried: document name, description, make, model, software, date, artist,
/// host computer, rating, copyright, and Windows' title, comment, author, keywords and subject.
const DESCRIPTIVE: &[u16] = &[269, 270, 271, 272, 305, 306, 315, 316, 18246, 33432, 40091, 40092, 40093, 40094, 40095];

/// The fields of a TIFF structure that still hold for new pixels.
fn descriptive_fields(structure: Vec<u8>) -> Option<Vec<Field>> {
    let parsed = exif::Reader::new().continue_on_error(true).read_raw(structure);
    let parsed = parsed.or_else(|error| error.distill_partial_result(drop)).ok()?;
    let carried = parsed.fields().filter(|field| {
        field.ifd_num == In::PRIMARY
            && !matches!(field.value, Value::Unknown(..))
            && !describes_storage(field)
            && (field.tag.context() != Context::Tiff || DESCRIPTIVE.contains(&field.tag.number()))
    });
    Some(carried.cloned().collect())
}

/// Scientific programs keep the layout of their pages in the description.
fn describes_storage(field: &Field) -> bool {
    let Value::Ascii(lines) = &field.value else { return false };
    let starts = [&b"{\"shape\""[..], b"ImageJ=", b"<?xml"];
    field.tag == exif::Tag::ImageDescription && lines.iter().any(|line| starts.iter().any(|s| line.starts_with(s)))
}

/// A TIFF structure in this machine's byte order.
fn serialise(fields: &[Field], strips: &[&[u8]]) -> Result<Vec<u8>, exif::Error> {
    let mut writer = exif::experimental::Writer::new();
    fields.iter().for_each(|field| writer.push_field(field));
    if !strips.is_empty() {
        writer.set_strips(strips, In::PRIMARY);
    }
    let mut bytes = std::io::Cursor::new(Vec::new());
    writer.write(&mut bytes, cfg!(target_endian = "little"))?;
    Ok(bytes.into_inner())
}
