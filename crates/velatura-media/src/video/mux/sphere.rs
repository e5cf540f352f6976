//! The flags of 360° and stereoscopic video. ffmpeg passes them on only from a track that it copies, so they are
//! written here, as Google's Spherical Video V2 lays them out.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde_json::Value;

use crate::boxes::{self, HEADER};
use crate::error::Failure;
use crate::video::Container;
use crate::video::opening::Opening;
use crate::video::tracks::text;

/// Words in ffprobe's names for the side data.
pub(super) const SPHERE: &str = "Spherical";
pub(super) const STEREO: &str = "Stereo 3D";
/// The version and flags that most boxes start with.
const VERSION: [u8; 4] = [0; 4];

/// A note, if the container is one in which the source's projection is not written.
pub(super) fn loss(opening: &Opening, container: Container) -> Option<String> {
    let note = format!("its 360° projection is not written into {}; .mp4 and .mov keep it", container.muxer());
    (opening.side(SPHERE).is_some() && !container.is_quicktime()).then_some(note)
}

/// How the two views lie in a frame, in Matroska's words.
pub(super) fn matroska_stereo_mode(opening: &Opening) -> Option<&'static str> {
    let stereo = opening.side(STEREO)?;
    match (text(&stereo["type"]), stereo["inverted"] == 1) {
        ("side by side", false) => Some("left_right"),
        ("side by side", true) => Some("right_left"),
        ("top and bottom", false) => Some("top_bottom"),
        ("top and bottom", true) => Some("bottom_top"),
        _ => None,
    }
}

/// The boxes that belong in an MP4's description of the video. It is empty for flat video.
pub(super) fn boxes(opening: &Opening) -> Vec<u8> {
    let stereo = match matroska_stereo_mode(opening) {
        Some("top_bottom") => boxes::wrap(b"st3d", &[&VERSION, &[1]]),
        Some("left_right") => boxes::wrap(b"st3d", &[&VERSION, &[2]]),
        _ => Vec::new(),
    };
    let sphere = opening.side(SPHERE).and_then(|sphere| projection(sphere, &opening.frame));
    let sphere = sphere
        .map(|projection| boxes::wrap(b"sv3d", &[&boxes::wrap(b"svhd", &[&VERSION, b"Velatura\0"]), &projection]));
    [stereo, sphere.unwrap_or_default()].concat()
}

fn projection(sphere: &Value, frame: &Value) -> Option<Vec<u8>> {
    let number = |key: &str| sphere[key].as_i64().unwrap_or(0);
    // Degrees, with 16 bits after the point.
    let pose = ["yaw", "pitch", "roll"].map(|angle| ((number(angle) << 16) as i32).to_be_bytes());
    let shape = match text(&sphere["projection"]) {
        "cubemap" => boxes::wrap(b"cbmp", &[&VERSION, &[0; 4], &(number("padding") as u32).to_be_bytes()]),
        "equirectangular" | "tiled equirectangular" => {
            // ffprobe gives what is cropped from the sphere in pixels. The box has it in parts of 2³².
            let cropped = |side: &str, edges: [&str; 2]| {
                let whole = (frame[side].as_i64().unwrap_or(1) + number(edges[0]) + number(edges[1])).max(1);
                edges.map(|edge| (((number(edge) << 32) / whole) as u32).to_be_bytes()).concat()
            };
            let down = cropped("height", ["bound_top", "bound_bottom"]);
            boxes::wrap(b"equi", &[&VERSION, &down, &cropped("width", ["bound_left", "bound_right"])])
        }
        _ => return None,
    };
    Some(boxes::wrap(b"proj", &[&boxes::wrap(b"prhd", &[&VERSION, pose.as_flattened()]), &shape]))
}

/// Adds boxes to the description of the first track. The index must be last in the file, so that no sample moves.
pub(super) fn insert(path: &Path, added: &[u8]) -> Result<(), Failure> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let mut start = 0;
    loop {
        let mut head = [0; 2 * HEADER];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut head)?;
        match boxes::head(&head).filter(|head| head.length >= HEADER as u64).ok_or("ffmpeg wrote no index")? {
            head if head.name == *b"moov" => break,
            head => start += head.length,
        }
    }
    let mut index = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.read_to_end(&mut index)?;
    let way = [b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"];
    let index = with_added(&index, &way, added).ok_or("ffmpeg's index does not describe the video")?;
    file.seek(SeekFrom::Start(start))?;
    Ok(file.write_all(&index)?)
}

/// A row of boxes, with `added` inside the first sample entry at the end of `way`.
fn with_added(row: &[u8], way: &[&[u8; 4]], added: &[u8]) -> Option<Vec<u8>> {
    /// The fields of a visual sample entry, which come before its boxes.
    const ENTRY_FIELDS: usize = 78;
    /// The version and count that come before the entries.
    const LIST_FIELDS: usize = 8;
    let found = boxes::all(row).find(|found| way.first().is_none_or(|name| found.name == **name))?;
    let split = |at: usize| found.body.split_at_checked(at);
    let body = match way {
        [] => split(ENTRY_FIELDS).map(|(fields, rest)| [fields, added, rest].concat())?,
        [_] => split(LIST_FIELDS).and_then(|(fields, list)| Some([fields, &with_added(list, &[], added)?].concat()))?,
        [_, further @ ..] => with_added(found.body, further, added)?,
    };
    Some([&row[..found.range.start], &boxes::wrap(&found.name, &[&body]), &row[found.range.end..]].concat())
}
