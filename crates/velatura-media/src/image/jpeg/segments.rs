//! The segments ahead of a JPEG's first scan, and the metadata in them that the codecs do not handle.

use crate::image::{Image, iptc, xmp};

pub(super) const XMP_PREFIX: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const EXTENDED_XMP_PREFIX: &[u8] = b"http://ns.adobe.com/xmp/extension/\0";
const START_OF_SCAN: u8 = 0xDA;
const APP_0: u8 = 0xE0;
const APP_15: u8 = 0xEF;
const COMMENT: u8 = 0xFE;
/// The most bytes in a segment.
pub(in crate::image) const MAX_SEGMENT: usize = 65533;

/// The starts of application segments that are read elsewhere, or that only say how the old pixels were stored.
const ACCOUNTED_FOR: [&[u8]; 10] = [
    b"JFIF",
    b"JFXX",
    b"AVI1",
    b"Exif",
    b"ICC_PROFILE",
    b"MPF",
    b"Adobe",
    b"Ducky",
    b"AROT",
    b"urn:iso:std:iso:ts:21496",
];

/// A marker, and the bytes after its length.
pub(super) type Segment<'a> = (u8, &'a [u8]);

/// What only another JPEG holds as it is.
#[derive(Clone, Debug, Default)]
pub(in crate::image) struct Extras {
    pub comments: Vec<Vec<u8>>,
    /// Photoshop's resources, but for IPTC's records.
    pub resources: Vec<u8>,
    /// The whole segments of XMP that did not fit the first.
    pub extended_xmp: Vec<Vec<u8>>,
}

/// Each segment before the first scan, and the bytes from there on.
pub(super) fn split(bytes: &[u8]) -> (Vec<Segment<'_>>, &[u8]) {
    let (mut segments, mut rest) = (Vec::new(), &bytes[2..]);
    while let &[first, marker, high, low, ..] = rest {
        if first != 0xFF || matches!(marker, 0 | 0xFF) {
            // Padding, or stray bytes, which viewers forgive.
            rest = &rest[1..];
            continue;
        }
        match rest.get(4..2 + usize::from(u16::from_be_bytes([high, low]))) {
            Some(data) if marker != START_OF_SCAN => {
                segments.push((marker, data));
                rest = &rest[4 + data.len()..];
            }
            _ => break,
        }
    }
    (segments, rest)
}

fn density(segment: &[u8]) -> Option<[f64; 2]> {
    let &[_, _, unit @ (1 | 2), x0, x1, y0, y1, ..] = segment.strip_prefix(b"JFIF\0")? else { return None };
    Some([[x0, x1], [y0, y1]].map(|value| f64::from(u16::from_be_bytes(value)) * if unit == 2 { 2.54 } else { 1.0 }))
}

/// Gives an image its metadata, but for EXIF and the profile, and notes what is left out.
pub(super) fn describe(image: &mut Image, segments: &[Segment]) {
    let (metadata, mut resources, mut unknown) = (&mut image.metadata, Vec::new(), Vec::new());
    metadata.density = segments.iter().find_map(|&(_, data)| density(data));
    for &(marker, data) in segments.iter().filter(|(marker, _)| matches!(*marker, APP_0..=APP_15 | COMMENT)) {
        if marker == COMMENT {
            metadata.jpeg.comments.push(data.to_vec());
        } else if let Some(xmp) = data.strip_prefix(XMP_PREFIX) {
            metadata.xmp.get_or_insert_with(|| xmp.to_vec());
        } else if data.starts_with(EXTENDED_XMP_PREFIX) {
            metadata.jpeg.extended_xmp.push(data.to_vec());
        } else if let Some(part) = data.strip_prefix(iptc::PHOTOSHOP) {
            resources.extend(part);
        } else if !ACCOUNTED_FOR.iter().any(|start| data.starts_with(start)) {
            let is_signed = marker == APP_0 + 11 && data.starts_with(b"JP");
            unknown.push(if is_signed { "content credentials".to_owned() } else { format!("APP{}", marker - APP_0) });
        }
    }
    (metadata.iptc, metadata.jpeg.resources) = iptc::from_resources(&resources);

    // XMP that lists what lies behind the picture would point past the end of the output.
    let trimmed = metadata.xmp.as_deref().and_then(xmp::without_attachments);
    if trimmed.is_some() || segments.iter().any(|(_, data)| data.starts_with(b"MPF\0")) {
        image
            .notes
            .push("only the main picture is used, not the gain map, preview, view or video stored behind it".into());
    }
    metadata.xmp = trimmed.or(metadata.xmp.take());
    unknown.dedup();
    if !unknown.is_empty() {
        image.notes.push(format!("these segments of the JPEG are left out: {}", unknown.join(", ")));
    }
}

/// Puts comments, which the encoder does not write, after the application segments of a JPEG.
pub(super) fn insert_comments(jpeg: &mut Vec<u8>, comments: &[Vec<u8>]) {
    let leading = split(jpeg).0.into_iter().take_while(|(marker, _)| (APP_0..=APP_15).contains(marker));
    let at = 2 + leading.map(|(_, data)| 4 + data.len()).sum::<usize>();
    let segment =
        |comment: &Vec<u8>| [&[0xFF, COMMENT][..], &(comment.len() as u16 + 2).to_be_bytes(), comment].concat();
    jpeg.splice(at..at, comments.iter().flat_map(segment));
}
