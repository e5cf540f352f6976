//! The times of a file's packets, read without decoding them.

use std::collections::BTreeMap;

use super::ffmpeg;
use super::tracks::{Listing, index, number, tag};
use crate::error::Failure;

/// Times are in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Packet {
    /// Its place among the packets of all tracks.
    pub place: usize,
    pub pts: Option<f64>,
    pub dts: Option<f64>,
    pub duration: f64,
    pub key: bool,
    /// Whether an edit list leaves it out.
    pub hidden: bool,
}

impl Packet {
    /// When it is shown, as nearly as the container says.
    pub fn time(&self) -> Option<f64> {
        self.pts.or(self.dts)
    }
}

/// The start of the first of some packets, and the start and end of the last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub first: f64,
    pub last: f64,
    pub end: f64,
}

impl Extent {
    pub fn of<'a>(packets: impl IntoIterator<Item = &'a Packet>) -> Option<Self> {
        let each = |packet: &Packet| packet.time().map(|at| Self { first: at, last: at, end: at + packet.duration });
        packets.into_iter().filter(|packet| !packet.hidden).filter_map(each).reduce(|all, next| Self {
            first: all.first.min(next.first),
            ..if next.last > all.last { next } else { all }
        })
    }
}

/// The packets of each track, in the file's order.
#[derive(Debug, Default)]
pub(super) struct Survey(pub BTreeMap<u64, Vec<Packet>>);

impl Survey {
    /// `limits` are ffprobe's options for reading less than all.
    pub fn new(listing: &Listing, limits: &[&str]) -> Result<Self, Failure> {
        let entries = "packet=stream_index,pts_time,dts_time,duration_time,flags";
        let lines =
            ffmpeg::output(listing.ffprobe().args(["-of", "compact=p=0", "-show_entries", entries]).args(limits))?;
        let mut survey = Self::default();
        for (place, line) in lines.lines().enumerate() {
            let field = |name: &str| line.split('|').find_map(|field| field.strip_prefix(name));
            let seconds = |name: &str| field(name)?.parse().ok();
            let Some(track) = field("stream_index=").and_then(|track| track.parse().ok()) else { continue };
            let flags = field("flags=").unwrap_or_default();
            survey.0.entry(track).or_default().push(Packet {
                place,
                pts: seconds("pts_time="),
                dts: seconds("dts_time="),
                duration: seconds("duration_time=").unwrap_or(0.0),
                key: flags.contains('K'),
                hidden: flags.contains('D'),
            });
        }
        Ok(survey)
    }

    pub fn track(&self, index: u64) -> &[Packet] {
        self.0.get(&index).map_or(&[], Vec::as_slice)
    }

    /// The extent of the video. How long its last frame is shown is often in the header, and not in its packet.
    pub fn video_extent(&self, listing: &Listing) -> Option<Extent> {
        let (video, extent) = (&listing.video, Extent::of(self.track(index(&listing.video)))?);
        let declared = match listing.container() {
            "mov" => number(&video["start_time"]).zip(number(&video["duration"])).map(|(start, length)| start + length),
            "matroska" => {
                let clock = |text: &str| {
                    text.split(':').try_fold(0.0, |sum, part| Some(60.0 * sum + part.parse::<f64>().ok()?))
                };
                let whole = number(&listing.all["format"]["duration"]).unwrap_or(0.0);
                tag(video, "duration").and_then(clock).filter(|&end| end > extent.end && end <= whole)
            }
            _ => None,
        };
        Some(Extent { end: declared.filter(|&end| end > extent.last).unwrap_or(extent.end), ..extent })
    }
}
