//! What is known of a source before it is decoded. Where its frames and its header disagree, the frames count.

use std::path::{Path, PathBuf};

use serde_json::Value;
use velatura_frame::video::Planes;

use super::clock::Clock;
use super::opening::Opening;
use super::stream::pixel_format;
use super::survey::Survey;
use super::tracks::{Listing, index, items, kind, number, tag, text};
use super::{Ratio, Scan, Stream, Tags, ffmpeg};
use crate::error::Failure;

/// ffprobe's names, at the index of their code points. A dash is one that means nothing.
const MATRICES: &str = "gbr bt709 - - fcc bt470bg smpte170m smpte240m ycgco bt2020nc bt2020c smpte2085 \
    chroma-derived-nc chroma-derived-c ictcp";
const PRIMARIES: &str = "- bt709 - - bt470m bt470bg smpte170m smpte240m film bt2020 smpte428 smpte431 smpte432";
const TRANSFERS: &str = "- bt709 - - bt470m bt470bg smpte170m smpte240m linear log100 log316 iec61966-2-4 bt1361e \
    iec61966-2-1 bt2020-10 bt2020-12 smpte2084 smpte428 arib-std-b67";
const LOCATIONS: &str = "- left center topleft top bottomleft bottom";

/// The most seconds of sound that a codec puts before time zero, to prime its decoder.
pub(super) const PRIMING: f64 = 0.07;
/// Containers whose files still play when they are joined end to end, and so may hold several clocks.
const JOINABLE: [&str; 4] = ["mpegts", "mpeg", "ogg", "flv"];

/// The colour tags of a track.
pub(super) fn colour_tags(track: &Value) -> Tags {
    let code = |names: &str, key: &str| names.split_whitespace().position(|name| track[key] == name).map(|i| i as u8);
    let range = ["tv", "pc"].iter().position(|&name| track["color_range"] == name).map(|index| index == 1);
    Tags {
        matrix: code(MATRICES, "color_space").filter(|&code| code != Tags::RGB),
        primaries: code(PRIMARIES, "color_primaries"),
        transfer: code(TRANSFERS, "color_transfer"),
        full_range: if text(&track["pix_fmt"]).starts_with("yuvj") { Some(true) } else { range },
        chroma_location: code(LOCATIONS, "chroma_location"),
    }
}

fn declared_scan(track: &Value) -> Scan {
    match text(&track["field_order"]) {
        "tt" | "tb" => Scan::TopFirst,
        "bb" | "bt" => Scan::BottomFirst,
        _ => Scan::Progressive,
    }
}

/// The order of a track's fields, by one of its frames.
pub(super) fn scan(track: &Value, frame: &Value) -> Scan {
    // Frames of the other codecs may have no such flag, and then all seem progressive.
    let always_flagged = matches!(text(&track["codec_name"]), "h264" | "mpeg2video" | "prores");
    match (frame["interlaced_frame"].as_u64(), frame["top_field_first"] == 1) {
        (Some(1), true) => Scan::TopFirst,
        (Some(1), false) => Scan::BottomFirst,
        (Some(_), _) if always_flagged => Scan::Progressive,
        _ => declared_scan(track),
    }
}

#[derive(Clone, Debug)]
pub(super) struct Probe {
    pub path: PathBuf,
    pub listing: Listing,
    pub opening: Opening,
    /// The clock to use in place of the file's own, if that jumps.
    pub clock: Option<Clock>,
    /// The decoder that reads WebM's alpha, which lies beside the frames and which ffmpeg's own decoders skip.
    pub alpha_decoder: Option<&'static str>,
    scan: Scan,
}

impl Probe {
    pub fn new(path: &Path, notes: &mut Vec<String>) -> Result<Self, Failure> {
        let listing = Listing::new(path)?;
        let opening = Opening::new(&listing)?;
        let scan = scan(&listing.video, &opening.frame);
        let alpha_decoder = alpha_decoder(&listing.video, notes)?;
        let mut probe = Self { path: path.to_owned(), listing, opening, clock: None, alpha_decoder, scan };
        if JOINABLE.contains(&probe.listing.container()) {
            let sound: Vec<_> = probe.listing.tracks().filter(|track| kind(track) == "audio").map(index).collect();
            let survey = Survey::new(&probe.listing, &[])?;
            probe.clock = Clock::new(&survey, index(probe.video()), &sound, 1.0 / probe.rate().value());
        }
        if probe.clock.is_some() {
            notes.push("its clock starts again or jumps, so its pieces are laid end to end".into());
        }
        if probe.opening.is_mid_gop {
            notes.push("it starts between two key frames, so the pictures begin with the first that decodes".into());
        }
        Ok(probe)
    }

    /// Release 0.1.0 went by the header alone. If the unfinished `job` shows that it began so, it goes on so.
    pub fn read_as_before(&mut self, job: &str) {
        let declared = declared_scan(self.video());
        if job.contains(&format!("scan: {declared:?},")) {
            self.scan = declared;
        }
        if job.contains("alpha: false }, tags:") {
            self.alpha_decoder = None;
        }
    }

    pub fn video(&self) -> &Value {
        &self.listing.video
    }

    /// The seconds at which the file starts.
    pub fn start(&self) -> f64 {
        let first_frame = match self.opening.unstamped {
            Some(unstamped) => Some(unstamped.next - unstamped.count as f64 / self.rate().value()),
            None => number(&self.opening.frame["pts_time"]),
        };
        let declared = number(&self.listing.all["format"]["start_time"]).unwrap_or(0.0);
        // In MP4, whatever lies before zero is cut by the edit list.
        let starts_early = declared < -PRIMING && self.listing.container() != "mov";
        match first_frame {
            Some(first) if first < 0.0 => first.min(declared),
            _ if starts_early || self.has_free_clock() => declared,
            _ => declared.max(0.0),
        }
    }

    /// The seconds that become 0 in an output of the whole file.
    pub fn origin(&self) -> f64 {
        if self.has_free_clock() { self.start() } else { self.start().min(0.0) }
    }

    /// Whether timestamps are those of a broadcast clock, which starts anywhere.
    fn has_free_clock(&self) -> bool {
        matches!(self.listing.container(), "mpegts" | "mpeg")
    }

    /// Whether frames get other timestamps than those that ffmpeg reads, and so cannot be sought by them.
    pub fn is_retimed(&self) -> bool {
        self.clock.is_some() || self.opening.unstamped.is_some()
    }

    pub fn duration(&self) -> Option<f64> {
        let declared = [self.video(), &self.listing.all["format"]].iter().find_map(|part| number(&part["duration"]));
        self.clock.as_ref().map(Clock::length).or(declared)
    }

    /// Frames a second on average.
    pub fn mean_rate(&self) -> Option<Ratio> {
        Ratio::parse(text(&self.video()["avg_frame_rate"]))
    }

    /// Frames a second. Under a variable rate, the usual one.
    pub fn rate(&self) -> Ratio {
        // The base rate of interlaced video may count fields, and that of a screen recording milliseconds.
        let base = Ratio::parse(text(&self.video()["r_frame_rate"])).filter(|rate| rate.value() <= 240.0);
        let rate = if self.scan == Scan::Progressive { base.or(self.mean_rate()) } else { self.mean_rate().or(base) };
        rate.unwrap_or(Ratio(25, 1))
    }

    /// ffmpeg's name for the format that frames are decoded to.
    pub fn own_format(&self) -> &str {
        let first = self.opening.frame["pix_fmt"].as_str().unwrap_or(text(&self.video()["pix_fmt"]));
        if self.alpha_decoder.is_some() { "yuva420p" } else { first }
    }

    fn format_named(&self, name: &str) -> Option<&Value> {
        items(&self.listing.all["pixel_formats"]).find(|format| format["name"] == name)
    }

    /// Whether pixels index a palette, or are RGB of fewer than 8 bits a channel.
    pub fn has_few_colours(&self) -> bool {
        self.format_named(self.own_format()).is_some_and(|format| {
            let is_narrow = items(&format["components"]).any(|part| part["bit_depth"].as_u64() < Some(8));
            format["flags"]["palette"] == 1 || (format["flags"]["rgb"] == 1 && is_narrow)
        })
    }

    /// The planes nearest to the track's own format that lose nothing of it, and whether they are RGB.
    fn planes(&self) -> Result<(Planes, bool), Failure> {
        let codec = text(&self.video()["codec_name"]);
        let format = self.format_named(self.own_format()).ok_or(format!("ffmpeg cannot decode its video ({codec})"))?;
        let flag = |name: &str| format["flags"][name] == 1;
        let number = |value: &Value| value.as_u64().unwrap_or(0) as u32;
        let (rgb, alpha) = (flag("rgb") || flag("palette"), flag("alpha"));
        let least = items(&format["components"]).map(|part| number(&part["bit_depth"])).max().unwrap_or(8).clamp(8, 16);
        let shift = ["log2_chroma_w", "log2_chroma_h"].map(|name| number(&format[name]));
        let chroma = (rgb || format["nb_components"] != 1).then_some(shift);
        let [width, height] = ["width", "height"].map(|name| number(&self.video()[name]) as usize);
        let depths = |chroma| (least..=16).map(move |bits| Planes { width, height, bits, chroma, alpha });
        let mut candidates = depths(chroma).chain(depths(Some([0, 0])));
        let planes = candidates.find(|planes| self.format_named(&pixel_format(planes, rgb)).is_some());
        Ok((planes.ok_or("its pixel format cannot be used")?, rgb))
    }

    /// The video track. Its size, aspect and time base are those of the file, until the decoder says otherwise.
    pub fn stream(&self, notes: &mut Vec<String>) -> Result<Stream, Failure> {
        let (planes, rgb) = self.planes()?;
        let mut tags = colour_tags(self.video());
        if rgb {
            (tags.matrix, tags.full_range) = (Some(Tags::RGB), Some(true));
        }
        let time_base = Ratio::parse(text(&self.video()["time_base"])).ok_or("its video has no time base")?;
        let hdr10 = if matches!(tags.transfer, Some(Tags::PQ | Tags::HLG)) { self.hdr10() } else { Vec::new() };
        if DYNAMIC_HDR.iter().any(|words| self.opening.side(words).is_some()) {
            notes
                .push("dynamic HDR metadata (Dolby Vision, HDR10+) describes the old pictures, and is left out".into());
        }
        Ok(Stream { planes, tags, scan: self.scan, aspect: None, rate: self.rate(), time_base, hdr10 })
    }

    /// Static HDR metadata is in the container or beside the first frame.
    fn hdr10(&self) -> Vec<String> {
        let display = self.opening.side("Mastering display").filter(|data| data["red_x"].is_string()).map(|data| {
            let steps =
                |key: &str, steps: f64| Ratio::parse(text(&data[key])).map_or(0.0, |r| (r.value() * steps).round());
            let points = [("G", "green"), ("B", "blue"), ("R", "red"), ("WP", "white_point")].map(|(label, key)| {
                format!("{label}({},{})", steps(&format!("{key}_x"), 5e4), steps(&format!("{key}_y"), 5e4))
            });
            let (most, least) = (steps("max_luminance", 1e4), steps("min_luminance", 1e4));
            format!("master-display={}L({most},{least})", points.concat())
        });
        let levels = self.opening.side("Content light");
        let levels = levels.map(|data| format!("max-cll={},{}", data["max_content"], data["max_average"]));
        display.into_iter().chain(levels).collect()
    }
}

/// Words in ffprobe's names for HDR metadata that changes from frame to frame.
pub(super) const DYNAMIC_HDR: [&str; 3] = ["DOVI", "Dolby", "2094"];

fn alpha_decoder(track: &Value, notes: &mut Vec<String>) -> Result<Option<&'static str>, Failure> {
    let decoder = match text(&track["codec_name"]) {
        _ if tag(track, "alpha_mode") != Some("1") || !text(&track["pix_fmt"]).ends_with("420p") => return Ok(None),
        "vp8" => "libvpx",
        "vp9" => "libvpx-vp9",
        _ => return Ok(None),
    };
    let is_there = ffmpeg::has_decoder(decoder)?;
    if !is_there {
        notes.push(format!("its alpha is left out, since this ffmpeg lacks the decoder {decoder}"));
    }
    Ok(is_there.then_some(decoder))
}
