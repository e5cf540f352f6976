//! The source's other tracks: whether each is copied, converted or left out, and how it is cut to the output's time.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempPath;

use super::timing::{MILLISECONDS, Timing, time_base_option};
use crate::ErrorKind;
use crate::error::Failure;
use crate::video::probe::{PRIMING, Probe};
use crate::video::survey::Packet;
use crate::video::tracks::{Listing, index, items, kind, number, padding, tag, text};
use crate::video::{Container, ffmpeg};

const COPY: &str = "copy";
/// The starts of the names of the sound that players expect in MP4 and MOV. ffmpeg would put in much else.
const QUICKTIME_SOUND: [&str; 11] = ["aac", "mp2", "mp3", "ac3", "eac3", "ac4", "alac", "flac", "opus", "dts", "pcm_"];
/// Sound that plays from any container that takes it.
const SURE_SOUND: [&str; 6] = ["aac", "mp2", "mp3", "ac3", "flac", "opus"];

/// A track that goes into the output.
pub(super) struct Carried {
    pub track: Value,
    /// An encoder of ffmpeg's, or `copy`.
    way: &'static str,
}

/// Whether a track is QuickTime's timecode or chapter list, which the muxer makes again from the metadata.
pub(super) fn is_remade(track: &Value) -> bool {
    track["codec_type"] == "data" && matches!(text(&track["codec_tag_string"]), "tmcd" | "text")
}

/// The tracks that the container can hold, in their order there. Trials are written to `scratch`.
pub(super) fn choose(
    listing: &Listing,
    container: Container,
    lossless: bool,
    scratch: &Path,
    notes: &mut Vec<String>,
) -> Vec<Carried> {
    let (mut carried, mut known) = (Vec::new(), HashMap::new());
    for track in listing.tracks().filter(|track| **track != listing.video && !is_remade(track)) {
        let (kind, codec) = (kind(track), track["codec_name"].as_str().unwrap_or("unknown"));
        let key = (kind, codec, track["channels"].as_u64());
        let way = match known.get(&key) {
            Some(&way) => way,
            None => first_that_works(listing, track, container, &ways(listing, track, container, lossless), scratch),
        };
        known.insert(key, way);
        let what = format!("{} cannot hold {kind} track {} ({codec})", container.muxer(), index(track));
        match way {
            Some(COPY) => {}
            Some(way) if container == Container::Matroska => notes.push(format!("{what}, so it is converted to {way}")),
            Some(way) => notes.push(format!("{what}, so it is converted to {way}; .mkv keeps it as it is")),
            None if kind == "video" => notes.push(format!("the extra picture track {} is left out", index(track))),
            None => notes.push(format!("{what}, so it is left out")),
        }
        carried.extend(way.map(|way| Carried { track: track.clone(), way }));
    }
    // ffmpeg numbers attached files after all that it maps.
    carried.sort_by_key(|carried| carried.is_attached(container));
    carried
}

/// The ways in which a track might get into a container, best first.
fn ways(listing: &Listing, track: &Value, container: Container, lossless: bool) -> Vec<&'static str> {
    let codec = text(&track["codec_name"]);
    let is_at_home = listing.container() == "mov" || QUICKTIME_SOUND.iter().any(|known| codec.starts_with(known));
    let for_quicktime = if lossless { "alac" } else { "aac" };
    match (kind(track), container) {
        ("audio", Container::WebM) => vec![COPY, "libopus", "libvorbis"],
        ("audio", Container::Mp4 | Container::Mov) if is_at_home => vec![COPY, for_quicktime],
        ("audio", Container::Mp4 | Container::Mov) => vec![for_quicktime],
        ("audio", _) => vec![COPY, "flac"],
        ("subtitle", Container::Mp4 | Container::Mov) => vec![COPY, "mov_text"],
        ("subtitle", _) => vec![COPY, "srt", "webvtt"],
        ("attachment" | "cover", Container::Matroska) | ("cover", Container::Mp4) | ("data", _) => vec![COPY],
        _ => Vec::new(),
    }
}

fn first_that_works(
    listing: &Listing,
    track: &Value,
    container: Container,
    ways: &[&'static str],
    scratch: &Path,
) -> Option<&'static str> {
    for &way in ways {
        let outcome = match trial(listing, track, way, container, scratch) {
            // One death says nothing of the track.
            Err(failure) if failure.kind == ErrorKind::Died => trial(listing, track, way, container, scratch),
            outcome => outcome,
        };
        if matches!(outcome, Ok(true)) {
            return Some(way);
        }
    }
    None
}

/// Writes the start of a track. A muxer may take sound that can never be read back, so that is tried too.
fn trial(listing: &Listing, track: &Value, way: &str, container: Container, scratch: &Path) -> Result<bool, Failure> {
    if container == Container::Matroska && matches!(kind(track), "attachment" | "cover") {
        return Ok(true);
    }
    let mut command = ffmpeg::command("ffmpeg");
    command.args(&listing.input).args(["-map", &format!("0:{}", index(track)), "-c", way]);
    let is_doubtful = kind(track) == "audio" && way == COPY && !SURE_SOUND.contains(&text(&track["codec_name"]));
    command.args(if is_doubtful { ["-frames:a", "16"] } else { ["-t", "0.1"] });
    ffmpeg::output(command.args(["-map_chapters", "-1", "-f", container.muxer()]).arg(ffmpeg::url(scratch)))?;
    if !is_doubtful {
        return Ok(true);
    }
    let mut command = ffmpeg::command("ffprobe");
    command.args(["-of", "json", "-count_frames", "-show_streams"]).args(ffmpeg::input(scratch));
    let answer: Value = serde_json::from_str(&ffmpeg::output(&mut command)?)?;
    let Some(copy) = items(&answer["streams"]).next() else { return Ok(false) };
    let decodes = copy["nb_read_frames"].is_string() || listing.first_frames(track, 16)?.0.is_empty();
    Ok(decodes && copy["codec_name"] == track["codec_name"])
}

impl Carried {
    pub fn is_copied(&self) -> bool {
        self.way == COPY
    }

    /// Whether it is a cover that goes in as a file. Mapped into Matroska, it would become a video of one frame.
    pub fn is_attached(&self, container: Container) -> bool {
        kind(&self.track) == "cover" && container == Container::Matroska
    }

    /// Makes it the output's track `place`, from a temporary file.
    pub fn attach(&self, command: &mut Command, place: usize, listing: &Listing) -> Result<TempPath, Failure> {
        let file = tempfile::NamedTempFile::new()?.into_temp_path();
        let mut extract = ffmpeg::command("ffmpeg");
        extract.args(&listing.input).args(["-map", &format!("0:{}", index(&self.track))]);
        ffmpeg::output(extract.args(["-c", COPY, "-frames:v", "1", "-f", "image2pipe"]).arg(ffmpeg::url(&file)))?;
        let (format, extension) = match text(&self.track["codec_name"]) {
            "mjpeg" => ("jpeg", "jpg"),
            other => (other, other),
        };
        let name = tag(&self.track, "filename").map_or(format!("cover.{extension}"), String::from);
        let metadata = format!("-metadata:s:{place}");
        command.arg("-attach").arg(ffmpeg::url(&file));
        command.args([&metadata, &format!("filename={name}"), &metadata, &format!("mimetype=image/{format}")]);
        Ok(file)
    }

    /// Makes it the output's track `place`.
    pub fn map(&self, command: &mut Command, place: usize, probe: &Probe, timing: &Timing, container: Container) {
        let (track, kind) = (index(&self.track), kind(&self.track));
        command.args(["-map", &format!("1:{track}"), &format!("-c:{place}"), self.way]);
        if matches!(self.way, "aac" | "libopus" | "libvorbis") {
            let channels = self.track["channels"].as_u64().unwrap_or(2);
            command.args([format!("-b:{place}"), format!("{}k", 96 * channels.max(2))]);
        }
        if !matches!(kind, "audio" | "subtitle" | "data") {
            return;
        }
        let mended = probe.clock.as_ref().and_then(|clock| clock.expression(track));
        let end = timing.span.end.filter(|_| probe.clock.is_some()).map(|end| end - timing.origin);
        let mut filters = Vec::new();
        let option = if kind == "audio" && !self.is_copied() {
            filters.extend(mended.map(|expression| format!("asetpts='{expression}'")));
            // The length of converted sound is counted from the first sample that gets past its filters.
            filters.extend(timing.span.starts_late.then(|| "atrim=start=0".to_owned()));
            filters.extend(end.map(|end| format!("atrim=end={end:.6}")));
            "filter"
        } else {
            filters.extend(mended.map(|expression| format!("setts=ts='{expression}'")));
            let unwanted = unwanted(&self.track, timing, container, end);
            // This filter only drops packets. A start time for the whole output would drop the first frame too.
            filters
                .extend((!unwanted.is_empty()).then(|| format!("noise=amount=0:drop='gt({},0)'", unwanted.join("+"))));
            if probe.clock.is_some() {
                let sample_rate = number(&self.track["sample_rate"]).filter(|_| container.is_quicktime());
                command.args(time_base_option(place, sample_rate.map_or(MILLISECONDS, |rate| rate as u64)));
            }
            "bsf"
        };
        if !filters.is_empty() {
            command.args([format!("-{option}:{place}"), filters.join(",")]);
        }
    }
}

/// Conditions, for ffmpeg's filter `noise`, on the packets that are not to be copied.
fn unwanted(track: &Value, timing: &Timing, container: Container, end: Option<f64>) -> Vec<String> {
    let packets = timing.survey.track(index(track));
    let mut unwanted = Vec::from_iter(end.map(|end| format!("gte(pts*tb,{end:.6})")));
    // What an edit list cut from the start gets one again in MP4. Elsewhere it would be heard, and delay the pictures.
    let lead = packets.first().and_then(Packet::time).map_or(0.0, |first| timing.origin - first);
    // Matroska gets the track's padding whatever is dropped, so as much must be left for the decoder to skip.
    let skipped = if container.is_quicktime() { 0.0 } else { padding(track) };
    if timing.span.starts_late || (lead > skipped + PRIMING && !container.is_quicktime()) {
        unwanted.push(format!("lt(pts*tb,-{skipped:.6})"));
    }
    let mut next = 0;
    for group in packets.chunk_by(|a, b| a.hidden == b.hidden) {
        if next > 0 && group[0].hidden {
            unwanted.push(format!("between(n,{next},{})", next + group.len() - 1));
        }
        next += group.len();
    }
    unwanted
}
