//! What files hold, wherever their bytes come from and go to.

use crate::export::Part;
use crate::picture::Picture;
use crate::source::{Still, Traits};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use velatura::Encoding;
use velatura_media::colour::{recolour, srgb_decode};
use velatura_media::compare::{self, Layout, Stage};
use velatura_media::image::{Alpha, Choice, Format, Image, Save};
use velatura_media::{Depth, Samples, with_pixels};

pub const IMAGES: [&str; 7] = ["png", "jpg", "jpeg", "webp", "tif", "tiff", "exr"];
pub const MOST_TEXT: u64 = 1 << 20;
const JPEG_QUALITY: u8 = 95;

pub fn decode_image(name: &Path, bytes: &[u8]) -> Result<Still> {
    Ok(still(&Image::decode(name, bytes.to_vec(), &Choice::default())?))
}

pub fn still(image: &Image) -> Still {
    let (mut samples, premultiplied) = (image.working(), image.alpha == Alpha::Premultiplied);
    let deep = samples.depth() != Depth::U8;
    if premultiplied || samples.depth() == Depth::U16 {
        let straight = |p: [f32; 4]| if premultiplied && p[3] > 0.0 { recolour(p, |c| c.map(|c| c / p[3])) } else { p };
        samples = std::borrow::Cow::Owned(samples.map(Depth::F32, straight));
    }
    let format = samples.format();
    let bytes = with_pixels!(&*samples, pixels => bytemuck::cast_slice(pixels).to_vec());
    Still {
        picture: Picture { size: [image.width as u32, image.height as u32], format, bytes },
        encoding: image.encoding(),
        traits: Traits { deep, icc: image.metadata.icc.clone().filter(|_| !image.linear && !image.grey) },
        notes: image.notes.clone(),
    }
}

/// Editors save UTF-8 with or without a mark, UTF-16 with one, or a code page whose odd bytes lie in comments.
pub fn text(bytes: &[u8]) -> Result<String> {
    ensure!(bytes.len() as u64 <= MOST_TEXT, "a shader may have at most 1 MiB");
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xff, 0xfe, ..] => wide(u16::from_le_bytes),
        [0xfe, 0xff, ..] => wide(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// A panel in linear halves or floats, or as the screen shows it in integers.
fn samples(Part { picture, look, .. }: &Part, depth: Depth) -> Samples {
    if depth == Depth::U8 {
        return Samples::U8(picture.displayed(*look).bytes.as_chunks().0.to_vec());
    }
    Samples::from_fn(depth, picture.size[0] as usize * picture.size[1] as usize, &|index| match picture.pixel(index) {
        pixel if !depth.is_float() => look.show_pixel(pixel),
        pixel if look.encoding == Encoding::Srgb => recolour(pixel, |colour| colour.map(srgb_decode)),
        pixel => pixel,
    })
}

pub fn image(parts: &[Part], depth: Depth) -> Image {
    let [width, height] = parts[0].picture.size.map(|side| side as usize);
    let mut all: Vec<_> = parts.iter().map(|part| samples(part, depth)).collect();
    let samples = if parts.len() == 1 {
        all.remove(0)
    } else {
        let stages: Vec<_> =
            parts.iter().zip(&all).map(|(part, samples)| Stage { label: part.label, samples }).collect();
        compare::compose(Layout::Side, &stages, width, height, 1.0)
    };
    let mut image = Image::new(samples.count() / height, height, samples);
    image.alpha = if image.samples.is_opaque() { Alpha::None } else { Alpha::Straight };
    image
}

/// The bytes of a file of this name, and a note on each thing that its format could not hold.
pub fn encode(path: &Path, parts: &[Part], traits: Traits) -> Result<(Vec<u8>, Vec<String>)> {
    let unknown = || format!("{}: end the name with .png, .jpg, .webp, .tif or .exr", path.display());
    let format = Format::from_name(path).with_context(unknown)?;
    let depth = match format {
        Format::Exr if traits.deep => Depth::F32,
        Format::Exr => Depth::F16,
        Format::Png | Format::Tiff if traits.deep => Depth::U16,
        _ => Depth::U8,
    };
    let mut image = image(parts, depth);
    image.metadata.icc = traits.icc;
    Ok(image.encode(path, Save { format, quality: JPEG_QUALITY, overwrite: false })?)
}

pub fn frame_path(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("frame_{number:06}.png"))
}
