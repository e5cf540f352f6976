//! ffmpeg's encoders: which codec each writes, and the options that suit it.

use super::{Codec, Quality, Stream, ffmpeg};
use crate::error::Failure;

/// Encoders that take the same options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    X264,
    X265,
    OpenH264,
    Vpx,
    Svt,
    Aom,
    ProRes,
    Ffv1,
    Nvenc,
    Qsv,
    Amf,
    Vaapi,
    VideoToolbox,
    /// Any other that is named as `h264_mf` is. All of those take a bit rate.
    OtherHardware,
    Unknown,
}

/// The best of each codec comes first.
const SOFTWARE: [(&str, Codec, Family); 8] = [
    ("libx264", Codec::H264, Family::X264),
    ("libx265", Codec::Hevc, Family::X265),
    ("libopenh264", Codec::H264, Family::OpenH264),
    ("libsvtav1", Codec::Av1, Family::Svt),
    ("libvpx-vp9", Codec::Vp9, Family::Vpx),
    ("libaom-av1", Codec::Av1, Family::Aom),
    ("prores_ks", Codec::ProRes, Family::ProRes),
    ("ffv1", Codec::Ffv1, Family::Ffv1),
];

/// ffmpeg's names for these are a codec's, an underscore, and this.
const HARDWARE: [(&str, Family); 5] = [
    ("nvenc", Family::Nvenc),
    ("videotoolbox", Family::VideoToolbox),
    ("qsv", Family::Qsv),
    ("amf", Family::Amf),
    ("vaapi", Family::Vaapi),
];

/// Options by which users choose a hardware encoder's rate themselves. Ours would then win over theirs.
const RATE_OPTIONS: [&str; 8] = ["-b", "-cq", "-q", "-qp", "-qp_i", "-rc", "-rc_mode", "-global_quality"];

/// One of ffmpeg's encoders.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub name: String,
    /// None for a codec that is not among ours.
    pub codec: Option<Codec>,
    pub family: Family,
}

impl Entry {
    /// The encoder of this name. A maker's word alone, such as `nvenc`, stands for its encoder of `codec`.
    pub fn named(name: &str, codec: Codec) -> Self {
        let entry = |name: &str, codec, family| Self { name: name.to_owned(), codec, family };
        let hardware = |word: &str| HARDWARE.iter().find(|(known, _)| known.eq_ignore_ascii_case(word));
        if let Some(&(name, codec, family)) = SOFTWARE.iter().find(|software| software.0 == name) {
            return entry(name, Some(codec), family);
        }
        if let Some(&(word, family)) = hardware(name) {
            return entry(&format!("{}_{word}", codec.name()), Some(codec), family);
        }
        let Some((codec, maker)) = name.split_once('_').and_then(|(codec, maker)| Some((Codec::named(codec)?, maker)))
        else {
            return entry(name, None, Family::Unknown);
        };
        match codec {
            Codec::ProRes | Codec::Ffv1 => entry(name, Some(codec), Family::Unknown),
            _ => entry(name, Some(codec), hardware(maker).map_or(Family::OtherHardware, |known| known.1)),
        }
    }

    /// The encoders that run on any processor, best first.
    pub fn software() -> impl Iterator<Item = Self> {
        SOFTWARE.into_iter().map(|(name, codec, _)| Self::named(name, codec))
    }

    /// The encoders of a codec that need a GPU.
    pub fn hardware(codec: Codec) -> impl Iterator<Item = Self> {
        HARDWARE.into_iter().map(move |(word, _)| Self::named(word, codec))
    }

    pub fn is_hardware(&self) -> bool {
        self.family == Family::OtherHardware || HARDWARE.iter().any(|known| known.1 == self.family)
    }

    /// Whether it works wherever ffmpeg lists it. The others need a device, or a library that may be a stub.
    pub fn is_sure(&self) -> bool {
        !self.is_hardware() && !matches!(self.family, Family::OpenH264 | Family::Unknown)
    }

    /// The pixel formats that it takes, or none if this ffmpeg lacks it. An empty list is no limit.
    pub fn formats(&self) -> Result<Option<Vec<String>>, Failure> {
        let help = ffmpeg::output(ffmpeg::command("ffmpeg").args(["-h", &format!("encoder={}", self.name)]))?;
        let listed = help.lines().find_map(|line| line.trim().strip_prefix("Supported pixel formats:"));
        // VA-API lists only the GPU's frames, into which these are uploaded.
        let listed = if self.family == Family::Vaapi { "nv12 p010le" } else { listed.unwrap_or_default() };
        Ok(help.starts_with("Encoder ").then(|| listed.split_whitespace().map(String::from).collect()))
    }

    /// Its options, or none if no loss was asked for and it cannot do that.
    pub fn options(&self, quality: &Quality, stream: &Stream) -> Option<String> {
        let options = if quality.lossless { self.lossless()?.to_owned() } else { self.lossy(quality, stream) };
        // Not every wrapper tells ffmpeg how far it reorders frames, which the parts must know.
        Some(if self.is_hardware() { format!("{options} -bf 0") } else { options })
    }

    fn lossless(&self) -> Option<&'static str> {
        match self.family {
            Family::X264 => Some("-qp 0"),
            // x265 is told among its own parameters.
            Family::X265 => Some(""),
            Family::Vpx => Some("-lossless 1 -row-mt 1 -cpu-used 3"),
            Family::Ffv1 => Some("-level 3 -g 1"),
            Family::Nvenc if self.codec != Some(Codec::Av1) => Some("-preset p6 -tune lossless"),
            _ => None,
        }
    }

    fn lossy(&self, quality: &Quality, stream: &Stream) -> String {
        let is_rate = |argument: &String| RATE_OPTIONS.contains(&argument.split(':').next().unwrap_or_default());
        if self.is_hardware() && quality.arguments.iter().any(is_rate) {
            return String::new();
        }
        // An encoder's own number, from those for the default level and for level 1.
        let (default, level) = (f64::from(Quality::DEFAULT_LEVEL), quality.level.unwrap_or(Quality::DEFAULT_LEVEL));
        let scale = |usual: f64, worst: f64| {
            (usual + (worst - usual) * (default - f64::from(level)) / (default - 1.0)).round().max(1.0)
        };
        let (qp, is_wide) = (scale(14.0, 51.0), matches!(self.codec, Some(Codec::Av1 | Codec::Vp9)));
        // The quantisers of AV1 and VP9 run to 255.
        let own_qp = if is_wide { scale(36.0, 255.0) } else { qp };
        // One bit a pixel by default, and half as many for each 6 steps of the quantiser.
        let pixels = (stream.planes.width * stream.planes.height) as f64 * stream.rate.value();
        let bits = (pixels * ((14.0 - qp) / 6.0).exp2()).clamp(1e5, 5e8).round();
        match self.family {
            Family::X264 => format!("-crf {} -tune film", scale(12.0, 51.0)),
            Family::X265 => format!("-crf {}", scale(11.0, 51.0)),
            Family::OpenH264 => format!("-profile:v high -coder cabac -qmin {qp} -qmax {qp}"),
            Family::Vpx => format!("-crf {} -b:v 0 -row-mt 1 -cpu-used 3", scale(10.0, 63.0)),
            Family::Svt => format!("-crf {} -preset 8", scale(8.0, 63.0)),
            Family::Aom => format!("-crf {} -b:v 0 -row-mt 1 -cpu-used 6", scale(8.0, 63.0)),
            Family::ProRes => format!("-qscale:v {}", scale(2.0, 31.0)),
            Family::Ffv1 => "-level 3 -g 1".to_owned(),
            Family::Nvenc => format!("-preset p6 -tune hq -rc constqp -qp {own_qp}"),
            Family::Qsv => format!("-preset slow -q:v {own_qp}"),
            Family::Amf => format!("-quality quality -rc cqp -qp_i {own_qp} -qp_p {own_qp}"),
            Family::Vaapi => format!("-rc_mode CQP -global_quality {own_qp}"),
            // Only Apple's own processors encode to a quality.
            Family::VideoToolbox if cfg!(target_arch = "aarch64") => format!("-q:v {}", scale(85.0, 1.0)),
            Family::VideoToolbox | Family::OtherHardware => format!("-b:v {bits}"),
            Family::Unknown => String::new(),
        }
    }
}
