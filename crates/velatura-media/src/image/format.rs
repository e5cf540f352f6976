//! Knowing a format by a file's first bytes, or by the name that it is to have.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use super::{plain, png};
use crate::error::{At, Error, Result};

/// An image file format. The first five are also written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Format {
    Png,
    Jpeg,
    WebP,
    Tiff,
    Exr,
    Gif,
    Bmp,
    Tga,
    Pnm,
    JpegXl,
    Heif,
    Avif,
}

/// As many bytes as tell any format.
const HEAD: u64 = 32;

/// Still formats that are recognised only to be named: an offset, the bytes there, and the name.
const FOREIGN: &[(usize, &[u8], &str)] = &[
    (4, b"jP  ", "JPEG 2000"),
    (0, b"\xFF\x4F\xFF\x51", "JPEG 2000"),
    (4, b"ftypcrx ", "camera raw"),
    (0, b"FUJIFILMCCD-RAW", "camera raw"),
    (0, b"IIRO", "camera raw"),
    (0, b"IIU\0", "camera raw"),
    (0, b"8BPS", "Photoshop"),
    (0, b"gimp xcf", "GIMP"),
    (0, b"#?RADIANCE", "Radiance HDR"),
    (0, b"qoif", "QOI"),
    (0, b"DDS ", "DirectDraw Surface"),
    (0, b"SDPX", "DPX"),
    (0, b"XPDS", "DPX"),
    (0, b"%PDF", "PDF"),
];

/// The extensions of pictures, beside those of the formats that are written.
const PICTURE_EXTENSIONS: &str = "apng arw avif bmp cr2 cr3 crw dds dib dng dpx hdr heic heif hif ico j2k jp2 jxl \
    jxr nef nrw orf pam pbm pcx pef pfm pgm pnm ppm psb psd qoi raf rw2 sgi srw tga xcf";

/// Whether a file is a picture, by its name or its content, even if it cannot be read. It must not be passed over.
pub fn is_picture(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    Format::from_name(path).is_some()
        || PICTURE_EXTENSIONS.split_whitespace().any(|known| extension.eq_ignore_ascii_case(known))
        || (path.is_file() && Format::of_file(path).is_ok())
}

/// Whether a file that [`Format::of_file`] knows may also be read as a video: an animated PNG, or a still GIF.
pub fn can_be_video(path: &Path) -> bool {
    png::is_animated_png(path) || Format::of_file(path).is_ok_and(|format| format == Format::Gif)
}

impl Format {
    /// The format of a file that starts with `head`. TGA has no mark to be known by.
    pub fn sniff(head: &[u8]) -> Option<Self> {
        match (head, head.get(4..12).unwrap_or_default()) {
            ([0x89, b'P', b'N', b'G', ..], _) => Some(Self::Png),
            ([0xFF, 0xD8, 0xFF, ..], _) => Some(Self::Jpeg),
            ([b'R', b'I', b'F', b'F', ..], [.., b'W', b'E', b'B', b'P']) => Some(Self::WebP),
            ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) => Some(Self::Tiff),
            ([0x76, 0x2F, 0x31, 0x01, ..], _) => Some(Self::Exr),
            ([b'G', b'I', b'F', b'8', ..], _) => Some(Self::Gif),
            // The length of its second header is a small number.
            ([b'B', b'M', ..], _) if head.get(15..18) == Some(&[0; 3]) => Some(Self::Bmp),
            ([b'P', b'1'..=b'7', b'\n' | b'\r', ..] | [b'P', b'1'..=b'6', b' ', b'1'..=b'9', ..], _) => Some(Self::Pnm),
            ([0xFF, 0x0A, ..], _) | (_, b"JXL \r\n\x87\n") => Some(Self::JpegXl),
            (_, b"ftypheic" | b"ftypheix" | b"ftypheim" | b"ftypheis" | b"ftypmif1" | b"ftypmif2") => Some(Self::Heif),
            (_, b"ftypavif") => Some(Self::Avif),
            _ => None,
        }
    }

    /// The format of a file, by its content. The error says what the file is instead, where that is known.
    pub fn of_file(path: &Path) -> Result<Self> {
        let mut head = Vec::new();
        File::open(path).and_then(|file| file.take(HEAD).read_to_end(&mut head)).at(path)?;
        let format = Self::of_content(path, &head)?;
        if format == Self::Gif && plain::is_animated_gif(BufReader::new(File::open(path).at(path)?)) {
            return Err(Error::new(path, ANIMATION));
        }
        Ok(format)
    }

    /// As `of_file`, for a file that starts with `head`.
    pub(super) fn of_content(path: &Path, head: &[u8]) -> Result<Self> {
        let has = |at: usize, magic: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
        let is_tga = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tga"));
        let known = "PNG, JPEG, WebP, TIFF or OpenEXR";
        let cause = match (Self::sniff(head), FOREIGN.iter().find(|(at, magic, _)| has(*at, magic))) {
            (Some(format), _) => return Ok(format),
            (None, Some((_, _, name))) => format!("is in the {name} format; convert it to {known}"),
            _ if has(4, b"ftypavis") || has(4, b"ftypmsf1") => ANIMATION.to_owned(),
            _ if head.is_empty() => "is empty".to_owned(),
            _ if is_tga => return Ok(Self::Tga),
            _ => format!("is not a {known} image, nor in another format that can be read"),
        };
        Err(Error::new(path, cause))
    }

    /// The format that is written under an extension, in either case.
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

    /// The format that an output's name asks for.
    pub fn from_name(path: &Path) -> Option<Self> {
        Self::from_extension(path.extension()?.to_str()?)
    }

    /// Whether it is written with display-encoded integers alone.
    pub fn is_for_a_screen(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg | Self::WebP)
    }

    /// The extension under which a picture of this format is written: its own, or PNG's if it is only read.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Jpeg => "jpg",
            Self::WebP => "webp",
            Self::Tiff => "tif",
            Self::Exr => "exr",
            _ => "png",
        }
    }
}

pub(super) const ANIMATION: &str = "is an animation; render it as video, with an output such as out.mkv";

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["PNG", "JPEG", "WebP", "TIFF", "OpenEXR", "GIF", "BMP", "TGA", "PNM", "JPEG XL", "HEIC", "AVIF"];
        f.write_str(names[*self as usize])
    }
}
