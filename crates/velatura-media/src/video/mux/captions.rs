//! Closed captions that travel inside the video stream, as ATSC A/53 has them: a few bytes with each frame.

use super::timing::{SAME_TIME, Timing};
use crate::ErrorKind;
use crate::error::Failure;
use crate::video::probe::Probe;
use crate::video::tracks::index;
use crate::video::{Codec, ffmpeg};

/// A word in ffprobe's name for the side data.
pub(super) const CAPTIONS: &str = "Captions";
/// The United States, ATSC, its identifier, and the code of caption data.
const PREFIX: &[u8] = b"\xB5\x00\x31GA94\x03";
/// The most triples of bytes that one frame can carry.
const MOST_TRIPLES: usize = 31;
/// How many seconds early to seek, since a seek may land late.
const SEEK_MARGIN: f64 = 10.0;

pub(super) struct Captions {
    codec: Codec,
    /// The seconds of each frame that has some, in order, and its triples.
    frames: Vec<(f64, Vec<u8>)>,
}

impl Captions {
    /// The source's captions, if it has some and the codec has room for them. That takes decoding it once more.
    pub fn read(
        probe: &Probe,
        codec: Option<Codec>,
        timing: &Timing,
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>, Failure> {
        if probe.opening.side(CAPTIONS).is_none() {
            return Ok(None);
        }
        let Some(codec @ (Codec::H264 | Codec::Hevc)) = codec else {
            notes.push("the captions in its video stream are left out; the codecs h264 and hevc keep them".into());
            return Ok(None);
        };
        match extract(probe, timing) {
            Ok(frames) => Ok(Some(Self { codec, frames })),
            Err(failure) if failure.kind == ErrorKind::Died => Err(failure),
            Err(Failure { cause, .. }) => {
                notes.push(format!("the captions in its video stream cannot be read, and are left out ({cause})"));
                Ok(None)
            }
        }
    }

    /// Puts the captions of the frame at `seconds` ahead of the first slice of its packet, which has start codes.
    pub fn insert(&self, seconds: f64, packet: &mut Vec<u8>) {
        let from = self.frames.partition_point(|(time, _)| *time < seconds - SAME_TIME);
        let Some((_, triples)) = self.frames.get(from).filter(|(time, _)| *time < seconds + SAME_TIME) else { return };
        let is_slice =
            |header: u8| if self.codec == Codec::H264 { (1..=5).contains(&(header & 31)) } else { header >> 1 < 32 };
        if let Some(at) = packet.windows(4).position(|bytes| bytes[..3] == [0, 0, 1] && is_slice(bytes[3])) {
            packet.splice(at..at, self.message(triples));
        }
    }

    /// A unit of supplemental enhancement information, with registered user data.
    fn message(&self, triples: &[u8]) -> Vec<u8> {
        const REGISTERED: u8 = 4;
        const TO_BE_PROCESSED: u8 = 0x40;
        let count = (triples.len() / 3).min(MOST_TRIPLES);
        let data = [PREFIX, &[TO_BE_PROCESSED | count as u8, 0xFF], &triples[..3 * count], &[0xFF]].concat();
        let mut unit = if self.codec == Codec::H264 { vec![0, 0, 1, 6] } else { vec![0, 0, 1, 39 << 1, 1] };
        for byte in [&[REGISTERED, data.len() as u8][..], &data, &[0x80]].concat() {
            if byte <= 3 && unit.ends_with(&[0, 0]) {
                // It would look like a start code.
                unit.push(3);
            }
            unit.push(byte);
        }
        unit
    }
}

fn extract(probe: &Probe, timing: &Timing) -> Result<Vec<(f64, Vec<u8>)>, Failure> {
    let url = ffmpeg::url(&probe.path).into_string().map_err(|_| "its name is not Unicode")?;
    // Once for the graph, and once for the filter's options.
    let mut graph = format!("movie={}:si={}", escape(&escape(&url)), index(probe.video()));
    let mut command = ffmpeg::command("ffprobe");
    if !probe.is_retimed() {
        let skipped = timing.first - probe.start() - SEEK_MARGIN;
        if skipped > 0.0 {
            graph += &format!(":sp={skipped:.3}");
        }
        if let Some(end) = timing.span.end {
            command.args(["-read_intervals", &format!("%{:.3}", end.max(0.0) + 1.0)]);
        }
    }
    command.args(["-f", "lavfi", "-i", &format!("{graph}[out0+subcc]"), "-select_streams", "s", "-show_data"]);
    let lines = ffmpeg::output(command.args(["-show_entries", "packet=pts_time,data", "-of", "compact=p=0"]))?;
    let mut follower = probe.clock.as_ref().map(|clock| clock.follower());
    let mut frames = Vec::new();
    for (time, dump) in lines.lines().filter_map(|line| line.strip_prefix("pts_time=")?.split_once("|data=")) {
        let Ok(seconds) = time.parse::<f64>() else { continue };
        frames.push((seconds + follower.as_mut().map_or(0.0, |follower| follower.offset(seconds)), undump(dump)));
    }
    frames.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(frames)
}

/// Text in which nothing has a meaning for one level of ffmpeg's parser.
fn escape(text: &str) -> String {
    text.chars()
        .flat_map(|letter| {
            (letter.is_ascii() && !letter.is_ascii_alphanumeric()).then_some('\\').into_iter().chain([letter])
        })
        .collect()
}

/// The bytes of ffprobe's dump. Each row has an offset, 16 bytes in hexadecimal, and the same as text.
fn undump(dump: &str) -> Vec<u8> {
    const HEX_COLUMNS: usize = 40;
    let rows = dump.split("\\n0000").filter_map(|row| row.split_once(": ")?.1.get(..HEX_COLUMNS));
    let digits: Vec<u32> = rows.flat_map(str::chars).filter_map(|digit| digit.to_digit(16)).collect();
    digits.as_chunks().0.iter().map(|[high, low]| (high << 4 | low) as u8).collect()
}
