//! What is known about a stream of frames.

use std::fmt;

use velatura_frame::video::{Curve, Planes, Yuv};

use crate::colour::Primaries;
use crate::growth::Growth;

/// A fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ratio(pub u64, pub u64);

impl Ratio {
    /// A positive fraction, written with `/` or `:`, in its lowest terms.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (above, below) = text.split_once(['/', ':'])?;
        let [above, below] = [above, below].map(|part| part.parse::<i32>().ok().filter(|&part| part > 0));
        Some(Self::lowest(above? as u64, below? as u64))
    }

    /// A positive fraction in its lowest terms.
    fn lowest(above: u64, below: u64) -> Self {
        let (mut divisor, mut rest) = (above, below);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Self(above / divisor, below / divisor)
    }

    /// This times another, or nearly that where the terms would pass what containers hold.
    fn times(self, [above, below]: [u64; 2]) -> Self {
        let Self(above, below) = Self::lowest(self.0 * above, self.1 * below);
        let excess = above.max(below).div_ceil(i32::MAX as u64);
        Self::lowest((above / excess).max(1), (below / excess).max(1))
    }

    /// As a number.
    pub fn value(self) -> f64 {
        self.0 as f64 / self.1 as f64
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0, self.1)
    }
}

/// The order of a frame's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Scan {
    Progressive,
    TopFirst,
    BottomFirst,
}

/// Colour tags, as the code points of ITU-T H.273. Those that a source leaves open stay open in the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tags {
    /// The matrix; 0 for planes of G, B and R.
    pub matrix: Option<u8>,
    /// The primaries.
    pub primaries: Option<u8>,
    /// The transfer curve.
    pub transfer: Option<u8>,
    /// Whether codes use their whole range.
    pub full_range: Option<bool>,
    /// As ffmpeg numbers it: 1 left, 2 centre, 3 top left, 4 top, 5 bottom left, 6 bottom.
    pub chroma_location: Option<u8>,
}

impl Tags {
    /// The matrix of RGB.
    pub const RGB: u8 = 0;
    /// The matrix, primaries and transfer of HDTV.
    pub const BT_709: u8 = 1;
    /// The matrix of standard definition.
    pub const BT_601: u8 = 6;
    /// The matrix and primaries of UHDTV.
    pub const BT_2020: u8 = 9;
    /// The transfer of HDR10.
    pub const PQ: u8 = 16;
    /// Hybrid log-gamma.
    pub const HLG: u8 = 18;

    /// The options that put these on an ffmpeg output.
    pub(super) fn options(&self) -> Vec<String> {
        let options = [
            ("-colorspace:v:0", self.matrix),
            ("-color_primaries:v:0", self.primaries),
            ("-color_trc:v:0", self.transfer),
            ("-color_range:v:0", self.range_code()),
            ("-chroma_sample_location:v:0", self.chroma_location),
        ];
        options.into_iter().filter_map(|(name, code)| Some([name.to_owned(), code?.to_string()])).flatten().collect()
    }

    pub(super) fn range_code(&self) -> Option<u8> {
        self.full_range.map(|full| 1 + u8::from(full))
    }
}

/// A stream of upright frames.
#[derive(Clone, Debug)]
pub struct Stream {
    /// How each lies in memory.
    pub planes: Planes,
    /// What its samples mean.
    pub tags: Tags,
    /// The order of its fields.
    pub scan: Scan,
    /// A pixel's width over its height.
    pub aspect: Option<Ratio>,
    /// Frames a second. Under a variable rate, the usual one.
    pub rate: Ratio,
    /// Seconds in one step of a timestamp.
    pub time_base: Ratio,
    /// HDR10's mastering display and light levels, as parameters of x265.
    pub(super) hdr10: Vec<String>,
}

impl Stream {
    /// Planes of G, B and R in sRGB, as pictures hold them, whose timestamps rise by `rate.1` from frame to frame.
    pub fn of_pictures(planes: Planes, rate: Ratio) -> Self {
        /// H.273's code for the sRGB curve.
        const SRGB: u8 = 13;
        let (matrix, primaries) = (Some(Tags::RGB), Some(Tags::BT_709));
        let tags = Tags { matrix, primaries, transfer: Some(SRGB), full_range: Some(true), chroma_location: None };
        let rate = Ratio::lowest(rate.0, rate.1);
        // A second is then a whole number of steps, as the bias of the timestamps must be.
        let time_base = Ratio(1, rate.0);
        Self { planes, tags, scan: Scan::Progressive, aspect: None, rate, time_base, hdr10: Vec::new() }
    }

    /// Whether the planes are G, B and R.
    pub fn is_rgb(&self) -> bool {
        self.tags.matrix == Some(Tags::RGB)
    }

    /// The seconds of a timestamp.
    pub fn seconds(&self, timestamp: i64) -> f64 {
        timestamp as f64 * self.time_base.value()
    }

    /// The stream of these frames enlarged to `size`, which players show in the same shape and the same colours.
    pub fn enlarged(&self, size @ [width, height]: [usize; 2], notes: &mut Vec<String>) -> Self {
        let mut enlarged = Self { planes: Planes { width, height, ..self.planes }, ..self.clone() };
        if let Some(stretch) = (Growth { from: [self.planes.width, self.planes.height], to: size }).pixel_stretch() {
            let aspect = self.aspect.unwrap_or(Ratio(1, 1)).times(stretch);
            notes.push(format!("the sides grow unequally, so the pixel aspect becomes {aspect}"));
            enlarged.aspect = Some(aspect);
        }
        if self.planes.chroma.is_some() && enlarged.matrix() != self.matrix() {
            notes.push("the source has no matrix tag and counts as BT.601, so the larger output is tagged so".into());
            enlarged.tags.matrix = Some(self.matrix());
        }
        enlarged
    }

    fn curve(&self) -> Curve {
        match self.tags.transfer {
            Some(Tags::PQ) => Curve::Pq,
            Some(Tags::HLG) => Curve::Hlg,
            _ => Curve::Sdr,
        }
    }

    /// The tag, or what players take in its place.
    fn matrix(&self) -> u8 {
        let high_definition = self.planes.width >= 1280 || self.planes.height > 576;
        let usual = if high_definition { Tags::BT_709 } else { Tags::BT_601 };
        self.tags.matrix.unwrap_or(if self.curve() == Curve::Sdr { usual } else { Tags::BT_2020 })
    }

    /// The tag, or what players take in its place.
    pub(super) fn is_full_range(&self) -> bool {
        self.tags.full_range.unwrap_or(self.is_rgb() || self.planes.chroma.is_none())
    }

    /// What the samples mean. Open tags are filled in as players do, by the curve and the size.
    pub fn yuv(&self) -> Yuv {
        let weights = match self.matrix() {
            Tags::RGB => None,
            4 => Some([0.3, 0.11]),
            5 | Tags::BT_601 => Some([0.299, 0.114]),
            7 => Some([0.212, 0.087]),
            Tags::BT_2020 | 10 => Some([0.2627, 0.0593]),
            _ => Some([0.2126, 0.0722]),
        };
        let mut yuv = Yuv::new(self.planes, weights, self.is_full_range());
        let location = usize::from(self.tags.chroma_location.unwrap_or(1).saturating_sub(1));
        yuv.siting = [[0.0, 0.5][location % 2], [0.5, 0.0, 1.0][location / 2 % 3]];
        yuv.curve = self.curve();
        let primaries = match self.tags.primaries {
            Some(Tags::BT_709) => Primaries::REC_709,
            Some(11 | 12) => Primaries::DISPLAY_P3,
            _ => Primaries::REC_2020,
        };
        yuv.gamut = primaries.gamut().map_or(yuv.gamut, |gamut| [gamut.to_709, gamut.from_709]);
        yuv
    }

    /// ffmpeg's name for these planes.
    pub(super) fn pixel_format(&self) -> String {
        pixel_format(&self.planes, self.is_rgb())
    }

    /// The tag of these planes in NUT.
    pub(super) fn fourcc(&self) -> [u8; 4] {
        let Planes { bits, chroma, alpha, .. } = self.planes;
        match (chroma, bits == 8 && !alpha && !self.is_rgb()) {
            (None, true) => *b"Y800",
            (None, false) => [b'Y', b'1', 0, bits as u8],
            (Some(shift), true) => SAMPLINGS.iter().find(|known| known.0 == shift).map_or(*b"444P", |known| *known.2),
            (Some([x, y]), false) => {
                [if self.is_rgb() { b'G' } else { b'Y' }, b'3' + u8::from(alpha), (10 * x + y) as u8, bits as u8]
            }
        }
    }
}

/// How often chroma is halved, the usual name of that, and its 8-bit tag.
pub(super) const SAMPLINGS: [([u32; 2], &str, &[u8; 4]); 6] = [
    ([1, 1], "420", b"I420"),
    ([1, 0], "422", b"Y42B"),
    ([0, 0], "444", b"444P"),
    ([2, 0], "411", b"Y41B"),
    ([0, 1], "440", b"440P"),
    ([2, 2], "410", b"YUV9"),
];

pub(super) fn sampling_name(shift: [u32; 2]) -> &'static str {
    SAMPLINGS.iter().find(|known| known.0 == shift).map_or("444", |known| known.1)
}

pub(super) fn pixel_format(planes: &Planes, rgb: bool) -> String {
    let alpha = if planes.alpha { "a" } else { "" };
    let depth = if planes.bits > 8 { format!("{}le", planes.bits) } else { String::new() };
    match planes.chroma {
        None => format!("gray{depth}"),
        Some(_) if rgb => format!("gbr{alpha}p{depth}"),
        Some(shift) => format!("yuv{alpha}{}p{depth}", sampling_name(shift)),
    }
}
