//! A last look at an output before it gets its name, for the faults that nobody has foreseen.
//!
//! The file is read back and compared with the source. Lost time and a track that does not decode are errors. Any other
//! difference that has no note yet gets one.

use std::path::Path;

use serde_json::Value;

use super::captions::CAPTIONS;
use super::carried::{Carried, is_remade};
use super::sphere::{SPHERE, STEREO};
use super::timing::Timing;
use super::{Mux, tags};
use crate::ErrorKind;
use crate::error::Failure;
use crate::video::opening::Opening;
use crate::video::parts::Contents;
use crate::video::probe::{self, DYNAMIC_HDR, Probe};
use crate::video::survey::{Extent, Packet, Survey};
use crate::video::tracks::{Listing, index, items, kind, number, padding, text};
use crate::video::{Encoder, Ratio, Scan, Tags, ffmpeg};

/// Seconds by which times may differ through rounding, codecs' delays and cuts at whole packets.
const SLACK: f64 = 0.25;
/// How many packets of sound are decoded, to see that it plays.
const SOUND_PACKETS: usize = 200;
/// Words in ffprobe's names for side data that has been applied to the frames, or that is the old codec's own.
const SPENT: [&str; 13] = [
    "atrix",
    "Cropping",
    "CPB",
    "Unregistered",
    "PanScan",
    "GOP",
    "QP table",
    "ctive format",
    "Film grain",
    "alette",
    "encoding parameters",
    "View ID",
    "BlockAdditional",
];

pub(super) struct Guard<'a> {
    pub mux: &'a Mux,
    pub encoder: &'a Encoder,
    pub contents: &'a Contents,
    pub timing: &'a Timing,
}

/// The file that was written.
struct Output {
    listing: Listing,
    survey: Survey,
    opening: Opening,
    /// What is added to a time of the source to give the same moment here, going by the first frame.
    shift: f64,
}

impl Guard<'_> {
    pub fn compare(&self, path: &Path) -> Result<Vec<String>, Failure> {
        self.differences(path).map_err(|failure| match failure.kind {
            ErrorKind::Other => format!("it is not kept, since {}", failure.cause).into(),
            _ => failure,
        })
    }

    fn differences(&self, path: &Path) -> Result<Vec<String>, Failure> {
        let listing = Listing::new(path)?;
        let (survey, opening) = (Survey::new(&listing, &[])?, Opening::new(&listing)?);
        let video = survey.video_extent(&listing).ok_or("it has no frames")?;
        let output = Output { listing, survey, opening, shift: video.first - self.timing.first };
        let mut notes = Vec::new();
        self.check_video(&output, video, &mut notes)?;
        self.check_description(&output, &mut notes);
        let Some(probe) = &self.mux.source else { return Ok(notes) };
        self.check_frames_of_source(probe, &mut notes)?;

        let mut written: Vec<&Value> =
            output.listing.tracks().filter(|track| **track != output.listing.video && !is_remade(track)).collect();
        let mut pairs = vec![(probe.video(), &output.listing.video)];
        for carried in &self.mux.tracks {
            let found = written.iter().position(|track| kind(track) == kind(&carried.track));
            let found = found.map(|at| written.remove(at));
            self.check_track(probe, carried, &output, found, &mut notes)?;
            pairs.extend(found.map(|found| (&carried.track, found)));
        }
        self.check_tags(probe, &output, &pairs, &mut notes);
        self.check_side_data(probe, &output, &mut notes);
        Ok(notes)
    }

    /// The output must have every rendered frame, at its time, and they must decode.
    fn check_video(&self, output: &Output, video: Extent, notes: &mut Vec<String>) -> Result<(), Failure> {
        let (listing, timing) = (&output.listing, self.timing);
        let frames = output.survey.track(index(&listing.video)).iter().filter(|packet| !packet.hidden).count();
        if frames < self.contents.frames {
            return Err(format!("it has {frames} of the {} frames that were rendered", self.contents.frames).into());
        }
        // A last frame stays on the screen for as long as the file goes on.
        let end = video.end.max(number(&listing.all["format"]["duration"]).unwrap_or(0.0));
        let (length, expected) = (end - video.first, timing.last + timing.hold - timing.first);
        if (video.last - output.shift - timing.last).abs() > SLACK || length < expected - SLACK {
            return Err(format!("its pictures last {length:.2} s, and should last {expected:.2} s").into());
        }
        let codec = text(&listing.video["codec_name"]);
        if output.opening.frame.is_null() {
            if ffmpeg::has_decoder(codec)? {
                return Err(format!("its video ({codec}) does not decode; choose another codec or encoder").into());
            }
            notes.push(format!("this ffmpeg cannot decode {codec}, so the output's pictures were not checked"));
        }
        Ok(())
    }

    /// The output should describe its frames as they were encoded.
    fn check_description(&self, output: &Output, notes: &mut Vec<String>) {
        let (track, stream, meant) = (&output.listing.video, &self.encoder.stream, self.encoder.recipe.tags);
        // A tag may be in the container or in the frames.
        let found = [track, &output.opening.frame].map(probe::colour_tags);
        let lacks = |field: fn(&Tags) -> Option<u8>| {
            field(&meant).is_some_and(|code| found.iter().all(|tags| field(tags) != Some(code)))
        };
        let is_601 = |tags: &Tags| matches!(tags.matrix, Some(5 | Tags::BT_601));
        let is_full = found.iter().any(|tags| tags.full_range == Some(true));
        let aspect = |aspect: Option<Ratio>| aspect.map_or(1.0, Ratio::value);
        let stretch = aspect(Ratio::parse(text(&track["sample_aspect_ratio"]))) / aspect(stream.aspect);
        let scan = probe::scan(track, &output.opening.frame);
        let differences = [
            (
                "matrix",
                meant.matrix != Some(Tags::RGB)
                    && lacks(|tags| tags.matrix)
                    && !(is_601(&meant) && found.iter().any(is_601)),
            ),
            ("primaries", lacks(|tags| tags.primaries)),
            ("transfer curve", lacks(|tags| tags.transfer)),
            ("full range", meant.full_range == Some(true) && meant.matrix != Some(Tags::RGB) && !is_full),
            ("pixel aspect", (stretch - 1.0).abs() > 0.01),
            ("field order", stream.scan != Scan::Progressive && scan != stream.scan),
        ];
        let lost: Vec<_> = differences.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name).collect();
        if !lost.is_empty() && !output.opening.frame.is_null() {
            notes.push(format!("the output does not state the source's {}", lost.join(", ")));
        }
    }

    /// The frames that were rendered must be those of the source, and last as long.
    fn check_frames_of_source(&self, probe: &Probe, notes: &mut Vec<String>) -> Result<(), Failure> {
        let (timing, frames) = (self.timing, self.contents.frames);
        if timing.span.damaged {
            return Ok(());
        }
        let starts_late = timing.span.starts_late || probe.opening.is_mid_gop;
        let packets = timing.packets(index(probe.video()), if starts_late { timing.first } else { f64::MIN });
        let restarts = restarts(&packets);
        let expected = Extent::of(&packets).map_or(0.0, |extent| extent.last - extent.first).max(restarts);
        let length = timing.last - timing.first;
        if (packets.len() > frames || restarts > 0.0) && length < expected - 2.0 * SLACK {
            let cure = "`ffmpeg -i IN -c copy OUT.mkv` may mend the source";
            return Err(format!("its frames span {length:.2} s, and the source's {expected:.2} s; {cure}").into());
        }
        // Without a time on each packet, those of a part cannot be counted. And each field may be a packet.
        let is_whole = !starts_late && timing.span.end.is_none();
        let can_count = is_whole || packets.iter().all(|packet| packet.pts.is_some());
        // Those that are lost between two key frames at the start have their note.
        let can_count = can_count && !probe.opening.is_mid_gop;
        if packets.len() > frames && can_count && self.encoder.stream.scan == Scan::Progressive {
            notes.push(format!("the source's video has {} packets, which gave {frames} frames", packets.len()));
        }
        Ok(())
    }

    /// Sound must be there, in its time, and play. For another track, a loss is a note.
    fn check_track(
        &self,
        probe: &Probe,
        carried: &Carried,
        output: &Output,
        found: Option<&Value>,
        notes: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let (track, kind) = (&carried.track, kind(&carried.track));
        let name = format!("{kind} track {} ({})", index(track), text(&track["codec_name"]));
        let before = self.timing.packets(index(track), self.timing.origin);
        let after = found.map_or(&[][..], |found| output.survey.track(index(found)));
        if kind != "audio" {
            let is_timed = !matches!(kind, "cover" | "attachment");
            // MP4 fills the gaps between subtitles with empty ones, which a conversion drops.
            let is_comparable = carried.is_copied() || after.is_empty();
            if found.is_none() && (!is_timed || !before.is_empty()) {
                notes.push(format!("{name} did not reach the output"));
            } else if is_timed && is_comparable && after.len() < before.len() {
                notes.push(format!("{name} has {} of its {} packets in the output", after.len(), before.len()));
            }
            return Ok(());
        }
        let Some(meant) = Extent::of(&before) else { return Ok(()) };
        let cure = "write another container, such as .mkv";
        let Some((found, got)) = found.zip(Extent::of(after)) else {
            return if meant.end - meant.first > SLACK {
                Err(format!("it lacks {name}; {cure}").into())
            } else {
                Ok(())
            };
        };
        // A cut at whole packets may move either end by one of them.
        let slack = SLACK + before.iter().map(|packet| packet.duration).fold(0.0, f64::max).min(1.0);
        let [start, end] = [meant.first, meant.end].map(|time| time + output.shift);
        let moved = format!("{name} runs from {:.2} to {:.2} s, not from {start:.2} to {end:.2} s", got.first, got.end);
        if (got.first > start + slack || got.end < end - slack) && !self.timing.span.damaged {
            return Err(format!("{moved}; {cure}").into());
        } else if got.first + padding(found) < start - slack || got.end > end + slack {
            notes.push(format!("in the output, {moved}"));
        }
        let plays =
            |listing: &Listing, track| listing.first_frames(track, SOUND_PACKETS).map(|(frames, _)| !frames.is_empty());
        if !plays(&output.listing, found)? && plays(&probe.listing, track)? {
            return Err(format!("{name} does not decode there; {cure}").into());
        }
        Ok(())
    }

    /// `pairs` are the source's tracks, each with the output's.
    fn check_tags(&self, probe: &Probe, output: &Output, pairs: &[(&Value, &Value)], notes: &mut Vec<String>) {
        let (file, muxer) = (&output.listing.all["format"], self.mux.container.muxer());
        let mut lost = tags::lost(&probe.listing.all["format"], &[file, &output.listing.video]);
        for (before, after) in pairs {
            let keys = tags::lost(before, &[after, file]).into_iter();
            let keys = keys.filter(|key| !self.timing.span.starts_late || key != "timecode");
            lost.extend(keys.map(|key| format!("{key} of track {}", index(before))));
        }
        if !lost.is_empty() {
            notes.push(format!("these tags did not reach the {muxer} file: {}", lost.join(", ")));
        }
        let chapters = |listing: &Listing, from: f64, to: f64| {
            let overlaps = |chapter: &&Value| {
                number(&chapter["end_time"]) > Some(from) && number(&chapter["start_time"]) < Some(to)
            };
            items(&listing.all["chapters"]).filter(overlaps).count()
        };
        let before = chapters(&probe.listing, self.timing.origin, self.timing.last);
        let after = chapters(&output.listing, f64::MIN, f64::MAX);
        if after < before {
            notes.push(format!("the output has {after} of the source's {before} chapters"));
        }
    }

    fn check_side_data(&self, probe: &Probe, output: &Output, notes: &mut Vec<String>) {
        // These have notes of their own wherever they are lost.
        let mut passed = [&SPENT[..], &DYNAMIC_HDR, &[CAPTIONS]].concat();
        if !self.encoder.stream.hdr10.is_empty() {
            passed.extend(["Mastering display", "Content light"]);
        }
        if !self.mux.container.is_quicktime() {
            passed.push(SPHERE);
        }
        let mut lost = Vec::new();
        for data in &probe.opening.side_data {
            let name = text(&data["side_data_type"]);
            let says_nothing = name.is_empty() || (name == STEREO && data["type"] == "2D");
            let is_passed = says_nothing || passed.iter().any(|words| name.contains(words));
            if !is_passed && output.opening.side(name).is_none() && !lost.contains(&name) {
                lost.push(name);
            }
        }
        if !lost.is_empty() {
            notes.push(format!("this side data of the video is left out: {}", lost.join(", ")));
        }
    }
}

/// If the packets' clock goes back, the seconds that they would take on one that does not. Otherwise 0.
fn restarts(packets: &[Packet]) -> f64 {
    let times: Vec<f64> = packets.iter().filter_map(|packet| packet.dts).collect();
    let steps = || times.windows(2).map(|pair| pair[1] - pair[0]);
    if steps().any(|step| step < -2.0 * SLACK) { steps().filter(|&step| step > 0.0).sum() } else { 0.0 }
}
