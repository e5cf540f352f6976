//! Knowing a format by a file's first bytes, or by the name that it is to have.

use std::fmt;
use std::io::Read;
use std::path::Path;

use crate::error::{At, Error, Result};

/// An image file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Format {
    Png,
    Jpeg,
    WebP,
    Tiff,
    Exr,
}

/// Still formats that are recognised only to be named: an offset, the bytes there, and the name.
const FOREIGN: &[(usize, &[u8], &str)] = &[
    (4, b"ftypheic", "HEIC"),
    (4, b"ftypheix", "HEIC"),
    (4, b"ftypmif1", "HEIF"),
    (4, b"ftypavif", "AVIF"),
    (4, b"JXL ", "JPEG XL"),
    (0, b"\xFF\x0A", "JPEG XL"),
    (4, b"jP  ", "JPEG 2000"),
    (0, b"GIF8", "GIF"),
    (0, b"BM", "BMP"),
    (0, b"8BPS", "Photoshop"),
    (0, b"#?RADIANCE", "Radiance HDR"),
    (0, b"%PDF", "PDF"),
];

impl Format {
    /// The format of a file that starts with `head`.
    pub fn sniff(head: &[u8]) -> Option<Self> {
        match head {
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xFF, 0xD8, 0xFF, ..] => Some(Self::Jpeg),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Self::WebP),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Some(Self::Tiff),
            [0x76, 0x2F, 0x31, 0x01, ..] => Some(Self::Exr),
            _ => None,
        }
    }

    /// The format of a file, by its content. The error says what the file is instead, where that is known.
    pub fn of_file(path: &Path) -> Result<Self> {
        let mut head = Vec::new();
        std::fs::File::open(path).and_then(|file| file.take(16).read_to_end(&mut head)).at(path)?;
        Self::of_content(path, &head)
    }

    /// As `of_file`, for a file that starts with `head`.
    pub(super) fn of_content(path: &Path, head: &[u8]) -> Result<Self> {
        Self::sniff(head).ok_or_else(|| {
            let known = "PNG, JPEG, WebP, TIFF or OpenEXR";
            let foreign = FOREIGN.iter().find(|(at, magic, _)| head.get(*at..).is_some_and(|h| h.starts_with(magic)));
            match foreign {
                Some((_, _, name)) => Error::new(path, format!("is in the {name} format; convert it to {known}")),
                None if head.is_empty() => Error::new(path, "is empty"),
                None => Error::new(path, format!("is not a {known} image")),
            }
        })
    }

    /// The format that an extension stands for, in either case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "png" => Some(Self::Png),
            "jpg" | "jpeg" | "jpe" | "jfif" => Some(Self::Jpeg),
            "webp" => Some(Self::WebP),
            "tif" | "tiff" => Some(Self::Tiff),
            "exr" => Some(Self::Exr),
            _ => None,
        }
    }

    /// The format that a file's name asks for.
    pub fn from_name(path: &Path) -> Option<Self> {
        Self::from_extension(path.extension()?.to_str()?)
    }

    /// The usual extension.
    pub fn extension(self) -> &'static str {
        ["png", "jpg", "webp", "tif", "exr"][self as usize]
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["PNG", "JPEG", "WebP", "TIFF", "OpenEXR"][*self as usize])
    }
}
