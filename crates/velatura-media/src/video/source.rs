//! Frames and their timestamps, from Y4M or from ffmpeg.

use std::fs::File;
use std::io::{BufReader, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::decoder::{Decoder, OtherSizes};
use super::probe::Probe;
use super::{STANDARD, Scan, Stream, y4m};
use crate::error::{At, Failure};
use crate::{Error, Result};

/// How many bytes of frames are searched for transparency: a few seconds of decoding.
const MAX_SEARCHED_BYTES: u64 = 2 << 30;

enum Frames {
    Y4m(BufReader<File>),
    Ffmpeg(Box<Decoder>),
}

/// A video that is being read.
pub struct Source {
    /// What its frames are like.
    pub stream: Stream,
    /// What the user should know about how it is read. Reading adds to them, when the frames change on the way.
    pub notes: Vec<String>,
    /// What was wrong with it, once its last frame has been read.
    pub damage: Option<String>,
    /// Whether every sample must arrive as it is. A change of size or format on the way is then an error.
    pub lossless: bool,
    path: PathBuf,
    pub(super) probe: Option<Probe>,
    frames: Frames,
    other_sizes: OtherSizes,
    format_changed: bool,
    last: Option<i64>,
    is_opaque: OnceLock<bool>,
}

impl Source {
    /// Opens a file, or Y4M on standard input.
    pub fn open(path: &Path) -> Result<Self> {
        Self::resume(path, None)
    }

    /// As `open`, for a job that may be unfinished and described by `earlier_job`, which holds its [`Stream`]'s `Debug`
    /// form. The file is read as the release that began that job read it.
    pub fn resume(path: &Path, earlier_job: Option<&str>) -> Result<Self> {
        let standard = path == Path::new(STANDARD);
        if standard && std::io::stdin().is_terminal() {
            return Err(Error::new(path, "standard input is a terminal; pipe Y4M into it"));
        }
        let open = || if standard { y4m::unbuffered(std::io::stdin()) } else { File::open(path) }.at(path);
        // A pipe can be read only once, so it must be Y4M.
        let is_y4m = standard || !path.is_file() || {
            let mut magic = [0; y4m::MAGIC.len()];
            open()?.read_exact(&mut magic).is_ok() && magic == y4m::MAGIC
        };
        let mut notes = Vec::new();
        let (stream, probe, frames) = if is_y4m {
            let mut input = BufReader::new(open()?);
            (y4m::read_header(&mut input).at(path)?, None, Frames::Y4m(input))
        } else {
            let mut probe = Probe::new(path, &mut notes).at(path)?;
            if let Some(job) = earlier_job {
                probe.read_as_before(job);
            }
            let mut stream = probe.stream(&mut notes).at(path)?;
            let decoder = first_decoder(&probe, &mut stream).at(path)?;
            (stream, Some(probe), Frames::Ffmpeg(Box::new(decoder)))
        };
        if stream.scan != Scan::Progressive {
            notes.push(
                "it is interlaced, and both fields are rendered as one picture; deinterlacing first is better".into(),
            );
        }
        Ok(Self {
            stream,
            notes,
            damage: None,
            lossless: false,
            path: path.to_owned(),
            probe,
            frames,
            other_sizes: OtherSizes::Marked,
            format_changed: false,
            last: None,
            is_opaque: OnceLock::new(),
        })
    }

    /// The seconds at which the file starts, on the clock of its timestamps.
    pub fn start(&self) -> f64 {
        self.probe.as_ref().map_or(0.0, Probe::start)
    }

    /// Its length in seconds and its mean frames a second, where they are known.
    pub fn length(&self) -> Option<(f64, f64)> {
        let rate = self.stream.rate.value();
        match (&self.probe, &self.frames) {
            (Some(probe), _) => Some((probe.duration()?, probe.mean_rate().map_or(rate, |mean| mean.value()))),
            (None, Frames::Y4m(input)) => {
                let bytes = input.get_ref().metadata().ok().filter(|file| file.is_file())?.len();
                Some(((bytes / (self.stream.planes.bytes() + "FRAME\n".len()) as u64) as f64 / rate, rate))
            }
            (None, Frames::Ffmpeg(_)) => None,
        }
    }

    /// Whether it has tracks or chapters beside the video.
    pub fn has_more_than_video(&self) -> bool {
        self.probe.as_ref().is_some_and(|probe| {
            let all = &probe.listing.all;
            !all["streams"][1].is_null() || !all["chapters"][0].is_null() || probe.opening.side("Captions").is_some()
        })
    }

    /// Whether every frame is known to be opaque. Many have a plane of alpha that says nothing, as most GIFs do.
    ///
    /// The first call decodes the file once more, up to its first transparent pixel. Of a pipe or a long file it is
    /// not known.
    pub fn is_opaque(&self) -> bool {
        let can_be_read_again = self.path != Path::new(STANDARD) && self.path.is_file();
        let search = || Self::open(&self.path).and_then(Self::has_only_opaque_frames).unwrap_or(false);
        !self.stream.planes.alpha || (can_be_read_again && *self.is_opaque.get_or_init(search))
    }

    fn has_only_opaque_frames(mut self) -> Result<bool> {
        let planes = self.stream.planes;
        let full = (u16::MAX >> (16 - planes.bits)).to_le_bytes();
        let opaque_plane = full[..planes.sample_bytes()].repeat(planes.width * planes.height);
        let mut frame = Vec::new();
        for _ in 0..=MAX_SEARCHED_BYTES / planes.bytes() as u64 {
            if self.read(&mut frame)?.is_none() {
                return Ok(true);
            }
            if frame[planes.range(3)] != opaque_plane {
                break;
            }
        }
        Ok(false)
    }

    /// Whether a read may wait for ever, as on a pipe.
    pub fn may_stall(&self) -> bool {
        self.length().is_none() && self.probe.is_none()
    }

    /// Before the first read, skips ahead if that is possible. The next frame is at or before `seconds`.
    pub fn skip_toward(&mut self, seconds: f64) {
        if let Some(decoder) = self.decoder_near(seconds) {
            self.frames = Frames::Ffmpeg(Box::new(decoder));
        }
    }

    /// A decoder whose first frame is a little before `seconds`, if seeking gives one.
    fn decoder_near(&self, seconds: f64) -> Option<Decoder> {
        let probe = self.probe.as_ref().filter(|probe| seconds > probe.start() + 2.0 && !probe.is_retimed())?;
        let decoder =
            Decoder::start(probe, &self.stream, self.other_sizes, Some(seconds - 1.0 - probe.start())).ok()?;
        // Frames that lead up to a seek may lack their references.
        decoder.process.forget_complaints();
        // Some containers seek past the place that was asked for.
        (self.stream.seconds(decoder.first_timestamp()?) <= seconds).then_some(decoder)
    }

    /// The damage seen so far, which may lie a few frames past the last one read.
    pub fn complaints(&self) -> Option<String> {
        match &self.frames {
            Frames::Y4m(_) => None,
            Frames::Ffmpeg(decoder) => self.damage.clone().or(decoder.process.complaints()),
        }
    }

    /// Replaces `frame` with the next one, and gives its timestamp, which always rises.
    pub fn read(&mut self, frame: &mut Vec<u8>) -> Result<Option<i64>> {
        let timestamp = self.next_frame(frame).at(&self.path)?;
        let timestamp = timestamp.map(|timestamp| self.last.map_or(timestamp, |last| timestamp.max(last + 1)));
        self.last = timestamp.or(self.last);
        Ok(timestamp)
    }

    fn next_frame(&mut self, frame: &mut Vec<u8>) -> Result<Option<i64>, Failure> {
        let bytes = self.stream.planes.bytes();
        let mut already_read = None;
        loop {
            let decoder = match &mut self.frames {
                Frames::Ffmpeg(decoder) => decoder,
                Frames::Y4m(input) => {
                    let more = y4m::read_frame(input, bytes, frame).map_err(|damage| self.damage = Some(damage));
                    return Ok((more == Ok(true)).then_some(self.last.map_or(0, |last| last + 1)));
                }
            };
            match decoder.read(frame) {
                Some(timestamp) if frame.len() != bytes => {
                    self.fit_other_sizes(timestamp)?;
                    already_read = self.last;
                }
                Some(timestamp) if Some(timestamp) <= already_read => {}
                Some(timestamp) => {
                    let reached = decoder.reached;
                    self.watch_format(reached)?;
                    return Ok(Some(timestamp));
                }
                None => {
                    self.damage = self.damage.take().or(decoder.finish()?);
                    self.watch_format(f64::MAX)?;
                    return Ok(None);
                }
            }
        }
    }

    /// The frame at `timestamp` has a new size. Starts a decoder, some way before it, that fits such frames.
    fn fit_other_sizes(&mut self, timestamp: i64) -> Result<(), Failure> {
        let (Frames::Ffmpeg(decoder), Some(probe), OtherSizes::Marked) =
            (&mut self.frames, &self.probe, self.other_sizes)
        else {
            return Err("ffmpeg's frames do not have the size that it announced".into());
        };
        self.damage = decoder.process.complaints();
        decoder.stop();
        let size @ [width, height] = [self.stream.planes.width, self.stream.planes.height];
        let other = decoder.shapes().into_iter().map(|shape| shape.size).find(|&other| other != size);
        let other = other.map_or("another".to_owned(), |[width, height]| format!("{width}x{height}"));
        let seconds = self.stream.seconds(timestamp);
        let change = format!("its size changes from {width}x{height} to {other} by {:.2} s", seconds - probe.start());
        if self.lossless {
            return Err(format!("{change}, which no lossless output can hold; cut the file there").into());
        }
        self.notes.push(format!("{change}; such frames are scaled to fit within the first size"));
        self.other_sizes = OtherSizes::Fitted;
        let decoder = match self.decoder_near(self.last.map_or(seconds, |last| self.stream.seconds(last))) {
            Some(decoder) => decoder,
            None => Decoder::start(probe, &self.stream, self.other_sizes, None)?,
        };
        self.frames = Frames::Ffmpeg(Box::new(decoder));
        Ok(())
    }

    /// Notes, once, that frames up to `seconds` have left the codec in another format than the stream's.
    fn watch_format(&mut self, seconds: f64) -> Result<(), Failure> {
        let (Frames::Ffmpeg(decoder), Some(probe), false) = (&self.frames, &self.probe, self.format_changed) else {
            return Ok(());
        };
        let shapes = decoder.shapes();
        let Some(first) = shapes.first() else { return Ok(()) };
        // A turn may change the format before it is told, and so only a turned stream is compared with itself.
        let own = if probe.opening.side("atrix").is_some() { &first.format } else { probe.own_format() };
        let differs = |format: &str| format.replace("yuvj", "yuv") != own.replace("yuvj", "yuv");
        let Some(other) = shapes.iter().find(|shape| differs(&shape.format) && shape.seconds <= seconds) else {
            return Ok(());
        };
        let change = format!("its pixel format changes from {own} to {} on the way", other.format);
        if self.lossless {
            return Err(format!("{change}, which no lossless output can hold; cut the file there").into());
        }
        self.notes.push(format!("{change}; all frames get the first"));
        self.format_changed = true;
        Ok(())
    }
}

/// Starts decoding, and gives the stream the size, aspect and time base of its first upright frame.
fn first_decoder(probe: &Probe, stream: &mut Stream) -> Result<Decoder, Failure> {
    crate::image::check_size(stream.planes.width, stream.planes.height)?;
    let mut decoder = Decoder::start(probe, stream, OtherSizes::Marked, None)?;
    if decoder.header().size != [stream.planes.width as u64, stream.planes.height as u64] {
        // The frames are turned or cropped, or the header is wrong.
        decoder.stop();
        let first = decoder.shapes().into_iter().next().ok_or("ffmpeg does not say the size of its frames")?;
        [stream.planes.width, stream.planes.height] = first.size;
        crate::image::check_size(stream.planes.width, stream.planes.height)?;
        decoder = Decoder::start(probe, stream, OtherSizes::Marked, None)?;
    }
    (stream.aspect, stream.time_base) = (decoder.header().aspect, decoder.header().time_base);
    Ok(decoder)
}
