//! An ffmpeg that decodes a source's video into planes of one size and format, on one steady clock.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use super::clock::{Clock, Follower};
use super::ffmpeg::{self, Process};
use super::probe::Probe;
use super::tracks::{index, text};
use super::{BIAS, Ratio, Stream, nut};
use crate::error::Failure;

/// A muxer takes only rising timestamps. So ffmpeg adds this to all that follow a step back, and it is taken off here.
const LAP: i64 = 1 << 36;
/// A branch that tells the size and format of the first frame, and of each that differs from the one before.
const TELL: &str = "split[frames][first];[first]select=not(n),showinfo=checksum=0,nullsink;[frames]";
/// How 8-bit RGB with alpha is asked for. On the way to planes, ffmpeg's scaler would add 1 to every alpha above 127.
const PACKED: &str = "rgba";

/// What becomes of frames whose size is not the stream's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OtherSizes {
    /// They arrive larger than the rest, which shows where they start. This costs the others nothing.
    Marked,
    /// They are scaled to fit, with black bars. That takes a copy of every frame.
    Fitted,
}

/// Frames as they left the codec, from some time on.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Shape {
    /// On the file's own clock.
    pub seconds: f64,
    pub size: [usize; 2],
    pub format: String,
}

impl Shape {
    fn parse(line: &str) -> Option<Self> {
        let field = |name: &str| line.split_whitespace().find_map(|field| field.strip_prefix(name));
        let (width, height) = field("s:")?.split_once('x')?;
        let seconds = field("pts_time:").and_then(|seconds| seconds.parse().ok()).unwrap_or(0.0);
        Some(Self { seconds, size: [width.parse().ok()?, height.parse().ok()?], format: field("fmt:")?.to_owned() })
    }
}

/// Turns the timestamps that ffmpeg gives into those of the steady clock.
struct Retimer {
    follower: Option<Follower>,
    /// The times, last first, of the frames still to come that have none of their own.
    unstamped: Vec<f64>,
    /// The last timestamp, as it came and without its laps.
    before: Option<(i64, i64)>,
}

impl Retimer {
    fn new(probe: &Probe) -> Self {
        let step = 1.0 / probe.rate().value();
        let times =
            probe.opening.unstamped.iter().flat_map(|early| (1..=early.count).map(|n| early.next - n as f64 * step));
        Self { follower: probe.clock.as_ref().map(Clock::follower), unstamped: times.collect(), before: None }
    }

    fn retime(&mut self, lapped: i64, time_base: Ratio) -> i64 {
        let step = |before: i64| (lapped - before + LAP / 2).rem_euclid(LAP) - LAP / 2;
        let own = self.before.map_or(lapped, |(lapped_before, own_before)| own_before + step(lapped_before));
        self.before = Some((lapped, own));
        let ticks = |seconds: f64| (seconds / time_base.value()).round() as i64;
        match (self.unstamped.pop(), &mut self.follower) {
            (Some(seconds), _) => ticks(seconds),
            (None, Some(follower)) => own + ticks(follower.offset(own as f64 * time_base.value())),
            (None, None) => own,
        }
    }
}

pub(super) struct Decoder {
    pub process: Process,
    frames: nut::Reader<BufReader<Box<dyn Read + Send>>>,
    retimer: Option<Retimer>,
    /// The first frame, which was read to see that decoding works.
    first: Option<(i64, Vec<u8>)>,
    /// The frame as it came, if frames come as [`PACKED`] pixels.
    packed: Option<Vec<u8>>,
    /// The seconds of the last frame that was read, on the file's own clock.
    pub reached: f64,
}

impl Decoder {
    /// `seek` is in seconds from the file's start.
    pub fn start(probe: &Probe, stream: &Stream, other_sizes: OtherSizes, seek: Option<f64>) -> Result<Self, Failure> {
        let mut process = Process::spawn(command(probe, stream, other_sizes, seek).stdout(Stdio::piped()))?;
        process.excuse(&probe.opening.excused);
        let output: Box<dyn Read + Send> = Box::new(process.child.stdout.take().expect("the output is piped"));
        let output = BufReader::new(output);
        let mut frame = Vec::new();
        let Ok((Some(packet), frames)) =
            nut::Reader::new(output).and_then(|mut frames| Ok((frames.read(&mut frame)?, frames)))
        else {
            let cause = process.finish()?.unwrap_or("it is empty".into());
            return Err(format!("no frame of it can be decoded ({cause})").into());
        };
        let retimer = probe.is_retimed().then(|| Retimer::new(probe));
        let packed = (delivered_format(probe, stream) == PACKED).then(Vec::new);
        Ok(Self { process, frames, retimer, first: Some((packet.timestamp, frame)), packed, reached: f64::MIN })
    }

    pub fn header(&self) -> &nut::Header {
        &self.frames.header
    }

    /// The timestamp of the first frame, until that is read.
    pub fn first_timestamp(&self) -> Option<i64> {
        self.first.as_ref().map(|(timestamp, _)| *timestamp)
    }

    pub fn read(&mut self, frame: &mut Vec<u8>) -> Option<i64> {
        let timestamp = match self.first.take() {
            Some((timestamp, first)) => {
                *frame = first;
                timestamp
            }
            None => self.frames.read(frame).ok()??.timestamp,
        };
        if let Some(packed) = &mut self.packed {
            std::mem::swap(packed, frame);
            split_into_planes(packed, frame);
        }
        let time_base = self.frames.header.time_base;
        self.reached = timestamp as f64 * time_base.value();
        Some(self.retimer.as_mut().map_or(timestamp, |retimer| retimer.retime(timestamp, time_base)))
    }

    /// The shapes that it has told of. Until it has ended, they may be a few frames ahead of those read, or behind.
    pub fn shapes(&self) -> Vec<Shape> {
        self.process.frames_shown().iter().filter_map(|line| Shape::parse(line)).collect()
    }

    /// Ends it at once. Its complaints and shapes are then complete.
    pub fn stop(&mut self) {
        // An ffmpeg behind a wrapper outlives that, until its pipe is closed.
        *self.frames.input.get_mut() = Box::new(std::io::empty());
        self.process.stop();
    }

    /// The damage that ffmpeg saw. It is an error if ffmpeg did not get to the end.
    pub fn finish(&mut self) -> Result<Option<String>, Failure> {
        if self.frames.input.fill_buf().is_ok_and(|rest| !rest.is_empty()) {
            return Err("ffmpeg's frames cannot be read".into());
        }
        self.process.finish()
    }
}

/// The format that ffmpeg is asked for, in which the codes arrive as they are.
fn delivered_format(probe: &Probe, stream: &Stream) -> String {
    let (own, planar) = (probe.own_format(), stream.pixel_format());
    if own.starts_with("yuvj") {
        own.to_owned()
    } else if planar == "gbrap" && own != planar {
        PACKED.to_owned()
    } else {
        planar
    }
}

/// From [`PACKED`] pixels to planes of G, B, R and A.
fn split_into_planes(packed: &[u8], planes: &mut Vec<u8>) {
    planes.clear();
    for channel in [1, 2, 0, 3] {
        planes.extend(packed.as_chunks::<4>().0.iter().map(|pixel| pixel[channel]));
    }
}

fn command(probe: &Probe, stream: &Stream, other_sizes: OtherSizes, seek: Option<f64>) -> Command {
    let mut command = ffmpeg::command("ffmpeg");
    command.args(["-v", "repeat+level+info", "-nostats", "-max_error_rate", "1", "-copyts"]);
    if let Some(seconds) = seek {
        command.args(["-ss", &format!("{seconds:.6}")]);
    }
    let track = index(probe.video());
    if let Some(decoder) = probe.alpha_decoder {
        command.args([&format!("-c:{track}"), decoder]);
    }
    command.args(&probe.listing.input).args(["-map", &format!("0:{track}")]);
    let format = delivered_format(probe, stream);
    command.args(["-vf", &filters(probe, stream, &format, other_sizes), "-noautoscale"]);
    command.args(["-pix_fmt", &format, "-c:v", "rawvideo", "-fps_mode", "passthrough"]);
    if probe.is_retimed() {
        command.args(["-bsf:v", &format!("setts=ts='if(N,PREV_OUTPTS+mod(PTS-PREV_INPTS-1,{LAP})+1,PTS)'")]);
    }
    command.args(["-enc_time_base", text(&probe.video()["time_base"]), "-output_ts_offset", &BIAS.to_string()]);
    command.args(["-map_chapters", "-1", "-map_metadata", "-1", "-write_index", "0", "-f", "nut", "pipe:1"]);
    command
}

fn filters(probe: &Probe, stream: &Stream, format: &str, other_sizes: OtherSizes) -> String {
    let (width, height) = (stream.planes.width, stream.planes.height);
    let [step_across, step_down] = stream.planes.chroma.unwrap_or([0, 0]).map(|shift| 1 << shift);
    // Bars cannot be added around an odd number of pixels that share their chroma. Such frames are stretched.
    let has_bars = other_sizes == OtherSizes::Fitted && width % step_across == 0 && height % step_down == 0;
    let aspect = stream.aspect.map_or(1.0, Ratio::value);
    let [other_width, other_height] = match other_sizes {
        OtherSizes::Marked => [width + 4, height + 4].map(|side| side.to_string()),
        OtherSizes::Fitted if has_bars => [
            format!("min({width},{step_across}*round({height}*dar/{aspect}/{step_across}))"),
            format!("min({height},{step_down}*round({width}*{aspect}/dar/{step_down}))"),
        ],
        OtherSizes::Fitted => [width, height].map(|side| side.to_string()),
    };

    let mut filters = TELL.to_owned();
    if probe.has_few_colours() {
        // Straight into planes, these would pass through 8-bit Y′CbCr.
        filters += if stream.planes.alpha { "format=rgba," } else { "format=rgb24," };
    }
    let same = format!("eq(iw,{width})*eq(ih,{height})");
    filters += &format!("scale=w='if({same},iw,{other_width})':h='if({same},ih,{other_height})'");
    let own = probe.own_format();
    if format != own {
        let range = if stream.tags.full_range.unwrap_or(own.starts_with("ya")) { "pc" } else { "tv" };
        filters += &format!(":in_range={range}:out_range={range}");
    }
    if has_bars {
        filters += &format!(",format={format},pad={width}:{height}:-1:-1");
    }
    filters
}
