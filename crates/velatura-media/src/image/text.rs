//! Words that travel with a picture, from one format to another: PNG's text, JPEG's comments and IPTC's records.

use super::jpeg::MAX_SEGMENT;
use super::{Format, Image, iptc};

/// PNG's keyword for what JPEG calls a comment.
const COMMENT: &str = "Comment";

/// Moves each into the format's own place for it, or names its loss.
pub(super) fn fit(image: &mut Image, format: Format) {
    let (metadata, mut lost) = (&mut image.metadata, Vec::new());
    match format {
        Format::Png => {
            for comment in metadata.jpeg.comments.drain(..) {
                metadata.png.add_text(COMMENT, String::from_utf8_lossy(&comment).trim_end_matches('\0'));
            }
        }
        Format::Jpeg => {
            let mut moved = Vec::new();
            for (keyword, text) in metadata.png.texts() {
                let comment = if keyword == COMMENT { text } else { format!("{keyword}: {text}") };
                if comment.len() > MAX_SEGMENT {
                    lost.push(format!("the long text \"{keyword}\""));
                } else {
                    metadata.jpeg.comments.push(comment.into_bytes());
                    moved.extend((keyword != COMMENT).then_some(keyword));
                }
            }
            if !moved.is_empty() {
                image.notes.push(format!("the PNG's text becomes JPEG comments: {}", moved.join(", ")));
            }
        }
        _ => {
            lost.extend(metadata.png.texts().into_iter().map(|(keyword, _)| format!("the text \"{keyword}\"")));
            lost.extend((!metadata.jpeg.comments.is_empty()).then(|| "the comment".to_owned()));
            lost.extend((metadata.iptc.is_some() && format != Format::Tiff).then(|| "the IPTC records".to_owned()));
        }
    }
    if !lost.is_empty() {
        image.notes.push(format!("{format} cannot hold {}; .png can", lost.join(", ")));
    }
    if format != Format::Jpeg && !metadata.jpeg.extended_xmp.is_empty() {
        image.notes.push("the XMP beyond the JPEG's first 64 KB is left out; .jpg keeps it".into());
    }
    if format != Format::Jpeg && iptc::has_paths(&metadata.jpeg.resources) {
        image.notes.push("Photoshop's paths are left out; .jpg keeps them".into());
    }
}
