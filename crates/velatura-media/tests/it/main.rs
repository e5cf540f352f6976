//! Files are made here, by the codecs' own encoders, by ffmpeg or by hand, and read back.

#[macro_use]
mod folder;
mod compare;
mod damage;
mod exr;
mod images;
mod parts;
mod pictures;
mod video;

use std::path::Path;

use velatura_media::image::{Choice, Format, Image, Save};
use velatura_media::{Depth, Result, Samples};

/// A picture in which no two neighbouring samples agree.
fn picture(width: usize, height: usize, depth: Depth) -> Image {
    let value = |i: usize| (i.wrapping_mul(2_654_435_761) >> 8 & 0xFFFF) as f32 / 65535.0;
    let pixel = |i: usize| [value(3 * i), value(3 * i + 1), value(3 * i + 2), 1.0];
    Image::new(width, height, Samples::from_fn(depth, width * height, &pixel))
}

fn open_with(bytes: &[u8], choice: &Choice) -> Result<Image> {
    let file = tempfile::NamedTempFile::with_suffix(".misleading").unwrap();
    std::fs::write(&file, bytes).unwrap();
    Image::open(file.path(), choice)
}

fn open(bytes: &[u8]) -> Result<Image> {
    open_with(bytes, &Choice::default())
}

/// The file's bytes, and the notes.
fn encode(image: &Image, format: Format) -> (Vec<u8>, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(Path::new("image"));
    let notes = image.clone().save(&path, Save { format, quality: 100, overwrite: false }).unwrap();
    (std::fs::read(path).unwrap(), notes)
}

fn again(image: &Image, format: Format) -> Image {
    open(&encode(image, format).0).unwrap()
}
