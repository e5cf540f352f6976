//! The arguments with which one encoder takes a stream in one pixel format.

use velatura_frame::video::Planes;

use super::catalogue::{Entry, Family};
use super::layout::{self, Layout};
use super::{Codec, Container, Quality, Scan, Stream, Tags};
use crate::error::{ErrorKind, Failure};

/// ffmpeg's number for chroma that lies midway between its pixels, as its scaler leaves it.
const CENTRED: u8 = 2;

/// What is to be encoded, and how well.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub stream: &'a Stream,
    pub container: Container,
    pub quality: &'a Quality,
    /// Whether to encode as release 0.1.0 did, so as to continue its parts. It kept RGB's chroma and ProRes's range,
    /// left out VP9's alpha, and never looked into the user's arguments.
    pub as_first_release: bool,
    /// Whether the stream's alpha is known to say nothing. Finding out may be slow.
    pub is_opaque: &'a dyn Fn() -> bool,
}

/// How a stream is encoded.
pub(super) struct Recipe {
    /// None for a codec that is not among ours.
    pub codec: Option<Codec>,
    pub arguments: Vec<String>,
    /// The tags of what is encoded.
    pub tags: Tags,
    /// Whether alpha travels beside the frames, as VP9's does.
    pub has_side_alpha: bool,
    /// Whether depth, chroma or alpha is lost against the user's wish.
    pub loses: bool,
    pub notes: Vec<String>,
}

impl Order<'_> {
    /// Whether planes of G, B and R are to be encoded as they are.
    pub fn keeps_rgb(&self, entry: &Entry) -> bool {
        self.stream.is_rgb() && (self.quality.lossless || entry.codec == Some(Codec::Ffv1))
    }

    /// Whether RGB is to become 4:2:0, which is all that browsers, phones and televisions play.
    fn is_for_any_player(&self, entry: &Entry) -> bool {
        let is_for_delivery = matches!(entry.codec, Some(Codec::H264 | Codec::Hevc | Codec::Vp9 | Codec::Av1));
        let converts_rgb = self.stream.is_rgb() && !self.keeps_rgb(entry);
        converts_rgb && is_for_delivery && self.container != Container::Matroska && !self.as_first_release
    }

    /// The planes to encode, if the encoder takes them.
    fn wanted(&self, entry: &Entry) -> Planes {
        let mut planes = self.stream.planes;
        if self.is_for_any_player(entry) {
            (planes.chroma, planes.bits) = (Some([1, 1]), planes.bits.min(10));
        }
        let has_room_beside = matches!(self.container, Container::Matroska | Container::WebM) && !self.as_first_release;
        planes.alpha &= entry.codec != Some(Codec::Vp9) || has_room_beside;
        planes
    }

    /// The formats in which an encoder can take the stream, best first.
    pub fn layouts(&self, entry: &Entry, offered: &[String]) -> Vec<Layout> {
        layout::ranked(self.wanted(entry), self.keeps_rgb(entry), entry.codec, offered)
    }

    pub fn recipe(&self, entry: &Entry, layout: &Layout) -> Result<Recipe, Failure> {
        let Self { stream, quality, .. } = *self;
        let never = || ErrorKind::Codec.because(format!("{} is never lossless; use the codec ffv1", label(entry)));
        let options = entry.options(quality, stream).ok_or_else(never)?;
        let mut notes = Vec::new();
        let loses = self.name_losses(entry, layout, &mut notes)?;
        let tags = self.tags(entry, layout, &mut notes);

        let mut filters = filters(stream, layout, &tags);
        if entry.codec == Some(Codec::ProRes) && stream.is_rgb() && !self.as_first_release {
            // ProRes takes its matrix from each frame's own tag, which some versions of the scaler do not set.
            filters += &format!(",setparams=colorspace={}", Tags::BT_709);
        }
        let mut encoder = vec!["-c:v", &entry.name];
        if entry.family == Family::Vaapi {
            filters += ",hwupload";
            encoder.extend(["-init_hw_device", "vaapi=gpu", "-filter_hw_device", "gpu"]);
        } else {
            encoder.extend(["-pix_fmt", &layout.name]);
        }
        let mut arguments = vec!["-vf".to_owned(), filters];
        arguments.extend(encoder.into_iter().chain(options.split_whitespace()).map(String::from));
        arguments.extend(tags.options());
        arguments.extend(self.extras(entry, &layout.planes, &mut notes));
        arguments.extend(quality.arguments.iter().cloned());
        let has_side_alpha = layout.planes.alpha && entry.codec == Some(Codec::Vp9);
        Ok(Recipe { codec: entry.codec, arguments, tags, has_side_alpha, loses, notes })
    }

    /// Whether anything is lost that was not meant to be. That is an error where nothing may be.
    fn name_losses(&self, entry: &Entry, layout: &Layout, notes: &mut Vec<String>) -> Result<bool, Failure> {
        let (name, mut source) = (label(entry), self.stream.planes);
        if self.is_for_any_player(entry) {
            source = Planes { alpha: source.alpha, ..self.wanted(entry) };
            notes.push(if layout.planes.chroma == source.chroma {
                format!("RGB becomes {}, which players expect; .mkv keeps more of its colour", layout.name)
            } else {
                "4:2:0 needs even sides, so the output has more chroma than browsers and phones play".to_owned()
            });
        }
        let drops_alpha = source.alpha && !layout.planes.alpha;
        if drops_alpha && (self.is_opaque)() {
            source.alpha = false;
        }
        let losses = layout::losses(&source, &layout.planes, self.keeps_rgb(entry) && !layout.is_rgb);
        if self.quality.lossless && !losses.is_empty() {
            let cause = format!("{name} cannot hold {losses}; write .mkv with the codec ffv1");
            return Err(ErrorKind::Codec.because(cause));
        } else if !losses.is_empty() {
            notes.push(format!("{name} cannot hold {losses}; .mkv with the codec ffv1 can"));
        } else if !self.stream.is_rgb() && layout.planes != source {
            let own = self.stream.pixel_format();
            let is_odd = !layout::has_whole_chroma(&source, source.chroma) && !layout::takes_odd_sizes(entry.codec);
            let when = if is_odd { " at this size" } else { "" };
            notes.push(format!("{name} cannot take {own}{when}, and gets {}", layout.name));
        }
        // Idle alpha counts here, so that the choice of an encoder does not depend on the pictures.
        Ok(drops_alpha || !losses.is_empty())
    }

    fn tags(&self, entry: &Entry, layout: &Layout, notes: &mut Vec<String>) -> Tags {
        let mut tags = self.stream.tags;
        if self.stream.is_rgb() && !layout.is_rgb {
            (tags.matrix, tags.full_range) = (Some(Tags::BT_709), Some(false));
        }
        if self.as_first_release {
            return tags;
        }
        if self.is_for_any_player(entry) && layout.planes.chroma != Some([0, 0]) {
            tags.chroma_location = Some(CENTRED);
        }
        if self.stream.planes.chroma.is_none() && layout.planes.chroma.is_some() {
            // Untagged, grey counts as full range and Y′CbCr does not.
            tags.full_range = Some(self.stream.is_full_range());
        }
        if entry.codec == Some(Codec::ProRes) && tags.full_range == Some(true) {
            notes.push("prores has no flag for full range, so the levels are converted to limited range".into());
            tags.full_range = Some(false);
        }
        tags
    }

    fn extras(&self, entry: &Entry, planes: &Planes, notes: &mut Vec<String>) -> Vec<String> {
        let Self { stream, quality, .. } = *self;
        let mut extras = Vec::new();
        if entry.family == Family::X265 {
            let ours = ["log-level=error"].into_iter().chain(quality.lossless.then_some("lossless=1"));
            // x265 would name the processor and its threads in the header.
            let ours = ours.chain(quality.any_machine.then_some("info=0"));
            let all: Vec<_> = ours.chain(stream.hdr10.iter().map(String::as_str)).collect();
            extras.extend(["-x265-params".to_owned(), all.join(":")]);
        } else if !stream.hdr10.is_empty() {
            notes.push("HDR10's mastering display and light levels are kept only with the encoder libx265".into());
        }
        if entry.family == Family::ProRes {
            extras.extend(["-profile:v", if planes.chroma == Some([0, 0]) { "4444" } else { "hq" }].map(String::from));
        }
        if stream.scan != Scan::Progressive && matches!(entry.family, Family::X264 | Family::ProRes) {
            extras.extend(["-flags", "+ildct+ilme"].map(String::from));
        }
        if quality.level.is_some() && (quality.lossless || matches!(entry.family, Family::Ffv1 | Family::Unknown)) {
            notes.push(format!("the quality has no effect on {} here", entry.name));
        }
        extras
    }
}

/// What messages call an encoder: its codec, where it can do all that the codec is known for.
fn label(entry: &Entry) -> &str {
    entry.codec.filter(|_| entry.is_sure()).map_or(&entry.name, |codec| codec.name())
}

/// Frames are tagged before anything converts them, so that nothing is guessed. `encoded` are the tags afterwards.
fn filters(stream: &Stream, layout: &Layout, encoded: &Tags) -> String {
    let tags = &stream.tags;
    let codes = [("colorspace", tags.matrix), ("color_primaries", tags.primaries), ("color_trc", tags.transfer)];
    let codes = codes.into_iter().chain([("range", tags.range_code())]);
    let codes: String = codes.filter_map(|(name, code)| Some(format!(":{name}={}", code?))).collect();
    let mut filters = format!("setparams=field_mode={}{codes}", ["prog", "tff", "bff"][stream.scan as usize]);
    let range = |is_full: bool| if is_full { "pc" } else { "tv" };
    if stream.is_rgb() && !layout.is_rgb {
        filters += ",scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_int";
    } else if !stream.is_rgb() && (layout.name != stream.pixel_format() || encoded.full_range != tags.full_range) {
        let from = range(encoded.full_range.is_some() && stream.is_full_range());
        let to = range(encoded.full_range == Some(true));
        filters += &format!(",scale=in_range={from}:out_range={to}:flags=bicubic+accurate_rnd");
    }
    format!("{filters},format={}", layout.name)
}
