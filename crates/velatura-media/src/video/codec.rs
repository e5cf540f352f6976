//! Containers, codecs, and the pixel format in which an encoder can take a stream.

use std::path::Path;

use velatura_frame::video::Planes;

use super::stream::pixel_format;
use super::{STANDARD, Scan, Stream, Tags, ffmpeg};
use crate::error::{ErrorKind, Failure};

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

    fn holds(self, codec: Codec) -> bool {
        match self {
            Self::Mp4 => matches!(codec, Codec::H264 | Codec::Hevc | Codec::Vp9 | Codec::Av1),
            Self::Mov => matches!(codec, Codec::H264 | Codec::Hevc | Codec::ProRes),
            Self::WebM => matches!(codec, Codec::Vp9 | Codec::Av1),
            Self::Matroska => true,
            Self::Y4m => false,
        }
    }

    fn usual_codec(self, stream: &Stream, lossless: bool) -> Codec {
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
    /// Every codec, with its name on the command line.
    pub const NAMED: [(&str, Self); 6] = [
        ("h264", Self::H264),
        ("hevc", Self::Hevc),
        ("vp9", Self::Vp9),
        ("av1", Self::Av1),
        ("prores", Self::ProRes),
        ("ffv1", Self::Ffv1),
    ];

    fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// ffmpeg's encoder, its options for visually lossless quality, and those for no loss.
    fn recipe(self) -> (&'static str, &'static str, Option<&'static str>) {
        match self {
            Self::H264 => ("libx264", "-crf 12 -tune film", Some("-qp 0")),
            Self::Hevc => ("libx265", "-crf 11", Some("")),
            Self::Vp9 => {
                ("libvpx-vp9", "-crf 10 -b:v 0 -row-mt 1 -cpu-used 3", Some("-lossless 1 -row-mt 1 -cpu-used 3"))
            }
            Self::Av1 => ("libsvtav1", "-crf 8 -preset 8", None),
            Self::ProRes => ("prores_ks", "-qscale:v 2", None),
            Self::Ffv1 => ("ffv1", "-level 3 -g 1", Some("-level 3 -g 1")),
        }
    }
}

/// What the user asks of the encoder.
#[derive(Clone, Debug, Default)]
pub struct Quality {
    /// Without one, the container and the stream decide.
    pub codec: Option<Codec>,
    /// Whether every sample must survive.
    pub lossless: bool,
    /// Arguments for ffmpeg's encoder, which come after ours.
    pub arguments: Vec<String>,
    /// Whether headers must not depend on the machine, so that parts from several can be joined.
    pub any_machine: bool,
}

/// How a stream is encoded.
pub(super) struct Recipe {
    pub codec: Codec,
    pub arguments: Vec<String>,
    /// The tags of what is encoded.
    pub tags: Tags,
}

impl Recipe {
    pub fn new(
        stream: &Stream,
        container: Container,
        quality: &Quality,
        notes: &mut Vec<String>,
    ) -> Result<Self, Failure> {
        let codec = quality.codec.unwrap_or_else(|| container.usual_codec(stream, quality.lossless));
        let (name, (encoder, lossy, lossless)) = (codec.name(), codec.recipe());
        if !container.holds(codec) {
            return Err(ErrorKind::Codec
                .because(format!("{} cannot hold {name}; write .mkv, or choose another codec", container.muxer())));
        }
        let options =
            if quality.lossless { lossless.ok_or(format!("{name} is never lossless; use ffv1"))? } else { lossy };
        let keeps_rgb = stream.is_rgb() && (quality.lossless || codec == Codec::Ffv1);
        let encoder = if keeps_rgb && codec == Codec::H264 { "libx264rgb" } else { encoder };
        let (planes, format) = choose_format(stream, codec, encoder, keeps_rgb)?;
        let converts_rgb = stream.is_rgb() && format.starts_with("yuv");
        let losses = losses(&stream.planes, &planes, converts_rgb && keeps_rgb);
        if quality.lossless && !losses.is_empty() {
            return Err(
                ErrorKind::Codec.because(format!("{name} cannot hold {losses}; write .mkv with the codec ffv1"))
            );
        } else if !losses.is_empty() {
            notes.push(format!("{name} cannot hold {losses}; .mkv with the codec ffv1 can"));
        } else if !stream.is_rgb() && planes != stream.planes {
            notes.push(format!("{name} cannot take {} at this size, and gets {format}", stream.pixel_format()));
        }
        let converted = Tags { matrix: Some(Tags::BT_709), full_range: Some(false), ..stream.tags };
        let tags = if converts_rgb { converted } else { stream.tags };

        let mut arguments = vec!["-vf".to_owned(), filters(stream, &format, converts_rgb), "-c:v".to_owned()];
        arguments
            .extend([encoder, "-pix_fmt", &format].into_iter().chain(options.split_whitespace()).map(String::from));
        arguments.extend(tags.options().into_iter().chain(extras(stream, codec, &planes, quality, notes)));
        arguments.extend(quality.arguments.iter().cloned());
        Ok(Self { codec, arguments, tags })
    }
}

/// The format that the encoder takes which loses least of the stream, and then adds least.
fn choose_format(stream: &Stream, codec: Codec, encoder: &str, rgb: bool) -> Result<(Planes, String), Failure> {
    let help = ffmpeg::output(ffmpeg::command("ffmpeg").args(["-h", &format!("encoder={encoder}")]))?;
    let offered = help.lines().find_map(|line| line.trim().strip_prefix("Supported pixel formats:"));
    let offered = offered
        .ok_or(ErrorKind::Codec.because(format!("this ffmpeg lacks the encoder {encoder}; choose another codec")))?;
    let source = stream.planes;
    let fits = |[x, y]: [u32; 2]| {
        let takes_odd_sizes = !matches!(codec, Codec::H264 | Codec::Hevc | Codec::Av1);
        takes_odd_sizes || (source.width.is_multiple_of(1 << x) && source.height.is_multiple_of(1 << y))
    };
    // VP9 keeps alpha beside its frames, where the parts cannot.
    let alphas = [source.alpha && codec != Codec::Vp9, false];
    let samplings = [source.chroma, Some([1, 1]), Some([1, 0]), Some([0, 0])];
    let mut candidates = Vec::new();
    for chroma in samplings.into_iter().filter(|chroma| chroma.is_none_or(fits)) {
        for (bits, alpha) in (8..=16).flat_map(|bits| alphas.map(|alpha| (bits, alpha))) {
            let planes = Planes { bits, chroma, alpha, ..source };
            let packed = if alpha { "bgra" } else { "bgr0" };
            let as_rgb = [pixel_format(&planes, true)].into_iter().chain((bits == 8).then(|| packed.to_owned()));
            let names = as_rgb.filter(|_| rgb && chroma == source.chroma).chain([pixel_format(&planes, false)]);
            let names = names.filter(|name| offered.split_whitespace().any(|known| known == name));
            candidates.extend(names.map(|name| (planes, name)));
        }
    }
    let rank = |(planes, name): &(Planes, String)| {
        let (fewer_bits, not_rgb) = (source.bits.saturating_sub(planes.bits), rgb && name.starts_with("yuv"));
        let changed = planes.chroma != source.chroma;
        (planes.alpha != source.alpha, loses_chroma(&source, planes), fewer_bits, not_rgb, changed, planes.bytes())
    };
    let (width, height) = (source.width, source.height);
    candidates
        .into_iter()
        .min_by_key(rank)
        .ok_or(ErrorKind::Codec.because(format!("{encoder} cannot take {width}x{height}; choose another codec")))
}

fn loses_chroma(from: &Planes, to: &Planes) -> bool {
    from.chroma.zip(to.chroma).is_some_and(|(from, to)| to[0] > from[0] || to[1] > from[1])
}

fn losses(from: &Planes, to: &Planes, loses_rgb: bool) -> String {
    let losses = [
        (from.alpha && !to.alpha, "alpha".to_owned()),
        (to.bits < from.bits, format!("{} bits", from.bits)),
        (loses_chroma(from, to), "this much chroma".to_owned()),
        (loses_rgb, "RGB".to_owned()),
    ];
    losses.into_iter().filter(|loss| loss.0).map(|loss| loss.1).collect::<Vec<_>>().join(" or ")
}

/// Frames are tagged before anything converts them, so that nothing is guessed.
fn filters(stream: &Stream, format: &str, converts_rgb: bool) -> String {
    let tags = &stream.tags;
    let codes = [("colorspace", tags.matrix), ("color_primaries", tags.primaries), ("color_trc", tags.transfer)];
    let codes = codes.into_iter().chain([("range", tags.range_code())]);
    let codes: String = codes.filter_map(|(name, code)| Some(format!(":{name}={}", code?))).collect();
    let mut filters = format!("setparams=field_mode={}{codes}", ["prog", "tff", "bff"][stream.scan as usize]);
    if converts_rgb {
        filters += ",scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_int";
    } else if format != stream.pixel_format() && !stream.is_rgb() {
        let range = if tags.full_range == Some(true) { "pc" } else { "tv" };
        filters += &format!(",scale=in_range={range}:out_range={range}:flags=bicubic+accurate_rnd");
    }
    format!("{filters},format={format}")
}

fn extras(stream: &Stream, codec: Codec, planes: &Planes, quality: &Quality, notes: &mut Vec<String>) -> Vec<String> {
    let mut extras = Vec::new();
    if codec == Codec::Hevc {
        let ours = ["log-level=error"].into_iter().chain(quality.lossless.then_some("lossless=1"));
        // x265 would name the processor and its threads in the header.
        let ours = ours.chain(quality.any_machine.then_some("info=0"));
        let all: Vec<_> = ours.chain(stream.hdr10.iter().map(String::as_str)).collect();
        extras.extend(["-x265-params".to_owned(), all.join(":")]);
    } else if !stream.hdr10.is_empty() {
        notes.push("HDR10's mastering display and light levels are kept only with the codec hevc".into());
    }
    if codec == Codec::ProRes {
        extras.extend(["-profile:v", if planes.chroma == Some([0, 0]) { "4444" } else { "hq" }].map(String::from));
    }
    if stream.scan != Scan::Progressive && matches!(codec, Codec::H264 | Codec::ProRes) {
        extras.extend(["-flags", "+ildct+ilme"].map(String::from));
    }
    extras
}
