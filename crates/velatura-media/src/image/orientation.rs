//! Applying the EXIF orientation, once.

use super::Image;
use super::exif::{ORIENTATION, Tags};

/// Turns the pixels as the image's EXIF says, and leaves metadata that asks for no further turn.
pub(super) fn make_upright(image: &mut Image) {
    if let Some(mut exif) = image.metadata.exif.take() {
        // Some writers of PNG and WebP keep the prefix of JPEG's segment.
        if exif.starts_with(b"Exif\0\0") {
            exif.drain(..6);
        }
        let mut tags = Tags(&mut exif);
        turn(image, tags.first().and_then(|first| tags.get(first, ORIENTATION)).unwrap_or(1));
        tags.describe_upright(image.width, image.height);
        image.metadata.exif = Some(exif);
    }
}

/// For formats that keep their orientation elsewhere, and are upright by now: EXIF and XMP only repeat it.
#[cfg(not(target_family = "wasm"))]
pub(super) fn declare_upright(image: &mut Image) {
    if let Some(exif) = &mut image.metadata.exif {
        Tags(exif).describe_upright(image.width, image.height);
    }
    if let Some(xmp) = &mut image.metadata.xmp {
        reset_in_xmp(xmp);
    }
}

/// Applies an orientation of 1 to 8 to the pixels.
pub(super) fn turn(image: &mut Image, orientation: usize) {
    if !(2..=8).contains(&orientation) {
        return;
    }
    let (width, height) = (image.width, image.height);
    let transposed = orientation >= 5;
    let (flip_x, flip_y) = (matches!(orientation, 2 | 3 | 7 | 8), matches!(orientation, 3 | 4 | 6 | 7));
    if transposed {
        (image.width, image.height) = (height, width);
        image.metadata.density = image.metadata.density.map(|[x, y]| [y, x]);
    }
    image.samples = image.samples.gather(width * height, |index| {
        let (x, y) = (index % image.width, index / image.width);
        let (x, y) = if transposed { (y, x) } else { (x, y) };
        Some(if flip_y { height - 1 - y } else { y } * width + if flip_x { width - 1 - x } else { x })
    });
    if let Some(xmp) = &mut image.metadata.xmp {
        reset_in_xmp(xmp);
    }
}

/// XMP may repeat the orientation, as an attribute or an element.
fn reset_in_xmp(xmp: &mut [u8]) {
    for name in [&b"tiff:Orientation=\""[..], b"tiff:Orientation='", b"<tiff:Orientation>"] {
        if let Some(at) = xmp.windows(name.len() + 1).position(|window| window.starts_with(name)) {
            xmp[at + name.len()] = b'1';
        }
    }
}
