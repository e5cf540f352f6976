//! What ffprobe says of a file.

use std::path::Path;

use serde_json::Value;
use velatura_frame::video::Planes;

use super::stream::pixel_format;
use super::{Ratio, Scan, Stream, Tags, ffmpeg};
use crate::error::Failure;

/// ffprobe's names, at the index of their code points. A dash is one that means nothing.
const MATRICES: &str = "gbr bt709 - - fcc bt470bg smpte170m smpte240m ycgco bt2020nc bt2020c smpte2085 \
    chroma-derived-nc chroma-derived-c ictcp";
const PRIMARIES: &str = "- bt709 - - bt470m bt470bg smpte170m smpte240m film bt2020 smpte428 smpte431 smpte432";
const TRANSFERS: &str = "- bt709 - - bt470m bt470bg smpte170m smpte240m linear log100 log316 iec61966-2-4 bt1361e \
    iec61966-2-1 bt2020-10 bt2020-12 smpte2084 smpte428 arib-std-b67";
const LOCATIONS: &str = "- left center topleft top bottomleft bottom";

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn ask(path: &Path, questions: &[&str]) -> Result<Value, Failure> {
    let answer =
        ffmpeg::output(ffmpeg::command("ffprobe").args(["-of", "json"]).args(questions).args(ffmpeg::input(path)))?;
    serde_json::from_str(&answer).map_err(|error| format!("ffprobe's answer cannot be read: {error}").into())
}

/// A file's tracks, and which of them is rendered.
#[derive(Clone, Debug)]
pub(super) struct Probe {
    pub all: Value,
    pub video: Value,
}

impl Probe {
    pub fn new(path: &Path) -> Result<Self, Failure> {
        let all = ask(path, &["-show_format", "-show_streams", "-show_chapters", "-show_pixel_formats"])?;
        let moving = |track: &&Value| track["codec_type"] == "video" && track["disposition"]["attached_pic"] != 1;
        let video = items(&all["streams"]).find(moving).ok_or("has no video track")?.clone();
        Ok(Self { all, video })
    }

    /// The seconds at which the file starts.
    pub fn start(&self) -> f64 {
        text(&self.all["format"]["start_time"]).parse().unwrap_or(0.0_f64).max(0.0)
    }

    /// Whether timestamps are those of a broadcast clock, which starts anywhere.
    pub fn has_free_clock(&self) -> bool {
        matches!(text(&self.all["format"]["format_name"]), "mpegts" | "mpeg")
    }

    pub fn duration(&self) -> Option<f64> {
        [&self.video, &self.all["format"]].iter().find_map(|part| text(&part["duration"]).parse().ok())
    }

    /// Frames a second on average.
    pub fn mean_rate(&self) -> Option<Ratio> {
        Ratio::parse(text(&self.video["avg_frame_rate"]))
    }

    /// The planes nearest to the track's own format that lose nothing of it, and whether they are RGB.
    fn planes(&self) -> Result<(Planes, bool), Failure> {
        let named = |name: &str| items(&self.all["pixel_formats"]).find(|format| format["name"] == name);
        let codec = text(&self.video["codec_name"]);
        let format = named(text(&self.video["pix_fmt"])).ok_or(format!("ffmpeg cannot decode its video ({codec})"))?;
        let flag = |name: &str| format["flags"][name] == 1;
        let number = |value: &Value| value.as_u64().unwrap_or(0) as u32;
        let (rgb, alpha) = (flag("rgb") || flag("palette"), flag("alpha"));
        let least = items(&format["components"]).map(|part| number(&part["bit_depth"])).max().unwrap_or(8).clamp(8, 16);
        let shift = ["log2_chroma_w", "log2_chroma_h"].map(|name| number(&format[name]));
        let chroma = (rgb || format["nb_components"] != 1).then_some(shift);
        let [width, height] = ["width", "height"].map(|name| number(&self.video[name]) as usize);
        let depths = |chroma| (least..=16).map(move |bits| Planes { width, height, bits, chroma, alpha });
        let mut candidates = depths(chroma).chain(depths(Some([0, 0])));
        let planes = candidates.find(|planes| named(&pixel_format(planes, rgb)).is_some());
        Ok((planes.ok_or("its pixel format cannot be used")?, rgb))
    }

    /// The video track. Its size, aspect and time base are those of the file, until the decoder says otherwise.
    pub fn stream(&self, path: &Path, notes: &mut Vec<String>) -> Result<Stream, Failure> {
        let ((planes, rgb), video) = (self.planes()?, &self.video);
        let code =
            |names: &str, key: &str| names.split_whitespace().position(|name| video[key] == name).map(|i| i as u8);
        let range = ["tv", "pc"].iter().position(|&name| video["color_range"] == name).map(|index| index == 1);
        let tags = Tags {
            matrix: if rgb { Some(Tags::RGB) } else { code(MATRICES, "color_space").filter(|&code| code != Tags::RGB) },
            primaries: code(PRIMARIES, "color_primaries"),
            transfer: code(TRANSFERS, "color_transfer"),
            full_range: if rgb || text(&video["pix_fmt"]).starts_with("yuvj") { Some(true) } else { range },
            chroma_location: code(LOCATIONS, "chroma_location"),
        };
        let scan = match text(&video["field_order"]) {
            "tt" | "tb" => Scan::TopFirst,
            "bb" | "bt" => Scan::BottomFirst,
            _ => Scan::Progressive,
        };
        // The base rate of interlaced video may count fields, and that of a screen recording milliseconds.
        let base = Ratio::parse(text(&video["r_frame_rate"])).filter(|rate| rate.value() <= 240.0);
        let rate = if scan == Scan::Progressive { base.or(self.mean_rate()) } else { self.mean_rate().or(base) };
        let time_base = Ratio::parse(text(&video["time_base"])).ok_or("its video has no time base")?;
        let hdr10 =
            if matches!(tags.transfer, Some(Tags::PQ | Tags::HLG)) { self.hdr10(path, notes) } else { Vec::new() };
        Ok(Stream { planes, tags, scan, aspect: None, rate: rate.unwrap_or(Ratio(25, 1)), time_base, hdr10 })
    }

    /// Static HDR metadata is in the container or beside the first frame.
    fn hdr10(&self, path: &Path, notes: &mut Vec<String>) -> Vec<String> {
        let track = self.video["index"].to_string();
        let first =
            ask(path, &["-select_streams", &track, "-read_intervals", "%+#1", "-show_frames"]).unwrap_or_default();
        let side = || items(&self.video["side_data_list"]).chain(items(&first["frames"][0]["side_data_list"]));
        let kind = |part: &str| side().find(|data| text(&data["side_data_type"]).contains(part));
        if ["DOVI", "Dolby", "2094"].into_iter().any(|part| kind(part).is_some()) {
            notes
                .push("dynamic HDR metadata (Dolby Vision, HDR10+) describes the old pictures, and is left out".into());
        }
        let display = kind("Mastering display").filter(|data| data["red_x"].is_string()).map(|data| {
            let steps =
                |key: &str, steps: f64| Ratio::parse(text(&data[key])).map_or(0.0, |r| (r.value() * steps).round());
            let points = [("G", "green"), ("B", "blue"), ("R", "red"), ("WP", "white_point")].map(|(label, key)| {
                format!("{label}({},{})", steps(&format!("{key}_x"), 5e4), steps(&format!("{key}_y"), 5e4))
            });
            format!(
                "master-display={}L({},{})",
                points.concat(),
                steps("max_luminance", 1e4),
                steps("min_luminance", 1e4)
            )
        });
        let levels =
            kind("Content light").map(|data| format!("max-cll={},{}", data["max_content"], data["max_average"]));
        display.into_iter().chain(levels).collect()
    }
}
