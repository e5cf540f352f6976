//! The first packets and frames of a video track, which say what its header does not.

use serde_json::Value;

use super::survey::{Packet, Survey};
use super::tracks::{Listing, index, items, number};
use crate::error::Failure;

/// The packets that are decoded from a track that starts as most do.
const FEW: usize = 3;
/// How many packets are searched for the first one that can be shown.
const MANY: usize = 2000;
/// How many packets after a key frame may still refer to frames before it.
const LEADING: usize = 16;
/// What ffmpeg itself says, in its several versions, of any packet that its decoder refuses.
const REFUSALS: [&str; 4] = [
    "Error while decoding stream",
    "Decoding error",
    "Error submitting packet to decoder",
    "Error processing packet in decoder",
];

#[derive(Clone, Debug, Default)]
pub(super) struct Opening {
    /// The first frame that decodes, as ffprobe describes it.
    pub frame: Value,
    /// The kinds of side data, and their values, of the track and of its first frames.
    pub side_data: Vec<Value>,
    /// Whether the first packets refer to frames from before the file's start, as when a recording begins.
    pub is_mid_gop: bool,
    /// What a decoder says of those packets. It is not damage.
    pub excused: Vec<String>,
    /// The frames before time zero, whose timestamps ffmpeg does not read from Matroska.
    pub unstamped: Option<Unstamped>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Unstamped {
    pub count: usize,
    /// The seconds of the frame that follows them.
    pub next: f64,
}

impl Opening {
    pub fn new(listing: &Listing) -> Result<Self, Failure> {
        let track = index(&listing.video).to_string();
        let few = format!("%+#{FEW}");
        let (answer, _) =
            listing.ask(&["-select_streams", &track, "-read_intervals", &few, "-show_packets", "-show_frames"])?;
        let (frames, packets): (Vec<_>, Vec<_>) =
            items(&answer["packets_and_frames"]).cloned().partition(|item| item["type"] == "frame");
        if !frames.is_empty() && starts_plainly(listing, &packets) {
            return Ok(Self::of_frames(listing, &frames));
        }

        let survey = Survey::new(listing, &["-select_streams", &track, "-read_intervals", &format!("%+#{MANY}")])?;
        let packets = survey.track(index(&listing.video));
        let first_key = packets.iter().position(|packet| packet.key).unwrap_or(0);
        let first_shown = packets.iter().position(|packet| !packet.hidden).unwrap_or(0);
        let (frames, mut complaints) = listing.first_frames(&listing.video, first_key.max(first_shown) + LEADING)?;
        let mut opening = Self::of_frames(listing, &frames);
        opening.unstamped = if listing.container() == "matroska" { unstamped(packets) } else { None };
        let start = number(&opening.frame["pts_time"]).filter(|_| opening.unstamped.is_none());
        let is_lost = |packet: &Packet| !packet.hidden && packet.pts.zip(start).is_some_and(|(pts, start)| pts < start);
        opening.is_mid_gop = first_key > 0 || packets.iter().take(LEADING).any(is_lost);
        if opening.is_mid_gop {
            complaints.extend(REFUSALS.map(String::from));
            opening.excused = complaints;
        }
        Ok(opening)
    }

    fn of_frames(listing: &Listing, frames: &[Value]) -> Self {
        let holders = [&listing.video].into_iter().chain(frames);
        let side_data = holders.flat_map(|holder| items(&holder["side_data_list"])).cloned().collect();
        Self { frame: frames.first().cloned().unwrap_or_default(), side_data, ..Self::default() }
    }

    /// The first side data whose type has these words.
    pub fn side(&self, words: &str) -> Option<&Value> {
        self.side_data.iter().find(|data| data["side_data_type"].as_str().is_some_and(|kind| kind.contains(words)))
    }
}

/// Whether the first packet is a key frame, with a time, that is shown before those that follow it.
fn starts_plainly(listing: &Listing, packets: &[Value]) -> bool {
    let Some(first) = packets.first() else { return true };
    let is_key = first["flags"].as_str().is_some_and(|flags| flags.contains('K'));
    match first["pts"].as_i64() {
        Some(start) => is_key && packets.iter().filter_map(|packet| packet["pts"].as_i64()).all(|pts| pts >= start),
        None => is_key && listing.container() != "matroska",
    }
}

fn unstamped(packets: &[Packet]) -> Option<Unstamped> {
    let last = packets.iter().rposition(|packet| packet.pts.is_none())?;
    // Old codecs leave timestamps out all through a track. Those before zero are all at its start.
    let count = packets.iter().filter(|packet| packet.pts.is_none()).count();
    let next = packets.iter().filter_map(|packet| packet.pts).reduce(f64::min)?;
    (packets[0].pts.is_none() && last < count + LEADING && packets[last..].len() > 1)
        .then_some(Unstamped { count, next })
}
