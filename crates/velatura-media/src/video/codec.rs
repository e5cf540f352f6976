//! Containers and codecs, and what a user can ask of them.

use std::path::Path;

use super::{STANDARD, Stream};

/// A kind of video file that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Container {
    Mp4,
    Mov,
    Matroska,
    WebM,
    Y4m,
}

impl Container {
    /// The container that an extension stands for, in either case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "mp4" | "m4v" => Some(Self::Mp4),
            "mov" => Some(Self::Mov),
            "mkv" => Some(Self::Matroska),
            "webm" => Some(Self::WebM),
            "y4m" => Some(Self::Y4m),
            _ => None,
        }
    }

    /// The container that a file's name asks for. Standard output takes Y4M.
    pub fn from_name(path: &Path) -> Option<Self> {
        if path == Path::new(STANDARD) { Some(Self::Y4m) } else { Self::from_extension(path.extension()?.to_str()?) }
    }

    pub(super) fn muxer(self) -> &'static str {
        ["mp4", "mov", "matroska", "webm", "yuv4mpegpipe"][self as usize]
    }

    /// Whether it is MP4 or MOV, which ffmpeg writes with one muxer.
    pub(super) fn is_quicktime(self) -> bool {
        matches!(self, Self::Mp4 | Self::Mov)
    }

    pub(super) fn holds(self, codec: Codec) -> bool {
        match self {
            Self::Mp4 => matches!(codec, Codec::H264 | Codec::Hevc | Codec::Vp9 | Codec::Av1),
            Self::Mov => matches!(codec, Codec::H264 | Codec::Hevc | Codec::ProRes),
            Self::WebM => matches!(codec, Codec::Vp9 | Codec::Av1),
            Self::Matroska => true,
            Self::Y4m => false,
        }
    }

    pub(super) fn usual_codec(self, stream: &Stream, lossless: bool) -> Codec {
        match self {
            Self::WebM => Codec::Vp9,
            Self::Matroska if lossless || stream.planes.alpha => Codec::Ffv1,
            Self::Mov if stream.planes.alpha && !lossless => Codec::ProRes,
            _ if stream.planes.bits > 8 => Codec::Hevc,
            _ => Codec::H264,
        }
    }
}

/// A video codec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Codec {
    H264,
    Hevc,
    Vp9,
    Av1,
    ProRes,
    Ffv1,
}

impl Codec {
    /// Every codec, with its name.
    pub const NAMED: [(&str, Self); 6] = [
        ("h264", Self::H264),
        ("hevc", Self::Hevc),
        ("vp9", Self::Vp9),
        ("av1", Self::Av1),
        ("prores", Self::ProRes),
        ("ffv1", Self::Ffv1),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|named| named.0 == name).map(|named| named.1)
    }
}

/// What the user asks of the encoder.
#[derive(Clone, Debug, Default)]
pub struct Quality {
    /// Without one, the container and the stream decide.
    pub codec: Option<Codec>,
    /// One of ffmpeg's encoders, or just `nvenc`, `qsv`, `amf`, `vaapi` or `videotoolbox`. Without one, the best that
    /// ffmpeg has in software is used.
    pub encoder: Option<String>,
    /// From 1 to 100, as for JPEG. Without one, [`Self::DEFAULT_LEVEL`].
    pub level: Option<u8>,
    /// Whether every sample must survive.
    pub lossless: bool,
    /// Arguments for ffmpeg's encoder, which come after ours.
    pub arguments: Vec<String>,
    /// Whether headers must not depend on the machine, so that parts from several can be joined.
    pub any_machine: bool,
}

impl Quality {
    /// The level that aims at no visible loss.
    pub const DEFAULT_LEVEL: u8 = 95;
}
