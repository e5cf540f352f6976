//! YUV4MPEG2: raw planes at a constant rate.

use std::fs::File;
use std::io::{BufRead, Read, Write};
use std::path::{Path, PathBuf};

use velatura_frame::video::Planes;

use super::stream::{SAMPLINGS, sampling_name};
use super::{Ratio, STANDARD, Scan, Stream, Tags, ffmpeg};
use crate::error::{At, Fault, refuse};
use crate::{Error, Result, Staged};

pub(super) const MAGIC: &[u8] = b"YUV4MPEG2 ";
const LONGEST_LINE: u64 = 1024;
/// The names of 8-bit 4:2:0, by chroma location from 1.
const SITINGS: [&str; 3] = ["mpeg2", "jpeg", "paldv"];

fn line(input: &mut impl BufRead) -> std::io::Result<Vec<u8>> {
    let mut line = Vec::new();
    input.take(LONGEST_LINE).read_until(b'\n', &mut line).map(|_| line)
}

pub(super) fn read_header(input: &mut impl BufRead) -> Result<Stream, Fault> {
    let line = line(input)?;
    let Some(fields) = line.strip_prefix(MAGIC).and_then(|fields| fields.strip_suffix(b"\n")) else {
        refuse!("is not Y4M; make it with `ffmpeg -i IN -f yuv4mpegpipe -strict -1 -` or `vspipe -c y4m`");
    };
    let fields = String::from_utf8_lossy(fields);
    let field = |name: &str| fields.split_whitespace().find_map(|field| field.strip_prefix(name));
    let [width, height] = ["W", "H"].map(|name| field(name).and_then(|side| side.parse().ok()).unwrap_or(0));
    crate::image::check_size(width, height)?;
    let colours = field("C").unwrap_or("420jpeg");
    let sampling = SAMPLINGS.iter().find_map(|(shift, name, _)| Some((Some(*shift), colours.strip_prefix(name)?)));
    let (chroma, rest) = sampling.or(colours.strip_prefix("mono").map(|rest| (None, rest))).unwrap_or((None, "?"));
    let siting = (1..).zip(SITINGS).find(|(_, name)| *name == rest).map(|(location, _)| location);
    let alpha = colours == "444alpha";
    let bits = if rest.is_empty() || alpha || siting.is_some() { Ok(8) } else { rest.trim_start_matches('p').parse() };
    let Ok(bits @ 8..=16) = bits else {
        refuse!("has the Y4M colour space C{colours}; use 4:2:0, 4:2:2, 4:4:4 or mono, with 8 to 16 bits");
    };
    let rate = field("F").and_then(Ratio::parse).unwrap_or(Ratio(25, 1));
    let full_range = field("XCOLORRANGE=").map(|range| range == "FULL");
    Ok(Stream {
        planes: Planes { width, height, bits, chroma, alpha },
        tags: Tags { full_range, chroma_location: siting, ..Tags::default() },
        scan: match field("I") {
            Some("t") => Scan::TopFirst,
            Some("b") => Scan::BottomFirst,
            _ => Scan::Progressive,
        },
        aspect: field("A").and_then(Ratio::parse),
        rate,
        time_base: Ratio(rate.1, rate.0),
        hdr10: Vec::new(),
    })
}

/// Reads a frame of `bytes` into `frame`, unless the stream has ended. The error says what is wrong with the rest.
pub(super) fn read_frame(input: &mut impl BufRead, bytes: usize, frame: &mut Vec<u8>) -> Result<bool, String> {
    let line = line(input).map_err(|error| error.to_string())?;
    if line.is_empty() {
        return Ok(false);
    }
    if !line.starts_with(b"FRAME") {
        return Err("a frame does not start with FRAME".into());
    }
    frame.resize(bytes, 0);
    match input.read_exact(frame) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => Err("its last frame is cut short".into()),
        Err(error) => Err(error.to_string()),
    }
}

/// A standard stream as a file, without the standard library's buffer and its search for line ends.
#[cfg(unix)]
pub(super) fn unbuffered(stream: impl std::os::fd::AsFd) -> std::io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from).inspect(ffmpeg::widen)
}

#[cfg(windows)]
pub(super) fn unbuffered(stream: impl std::os::windows::io::AsHandle) -> std::io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from).inspect(ffmpeg::widen)
}

/// Y4M on its way to a file or to standard output.
pub struct Y4mWriter {
    out: File,
    staged: Option<Staged>,
    path: PathBuf,
    time_base: Ratio,
    rate: Ratio,
    first: Option<i64>,
    frames: u64,
    uneven: bool,
}

impl Y4mWriter {
    /// Writes the header, and adds notes on what Y4M cannot hold.
    pub fn create(path: &Path, stream: &Stream, overwrite: bool, notes: &mut Vec<String>) -> Result<Self> {
        let header = header(stream)
            .ok_or_else(|| Error::new(path, format!("Y4M cannot hold {} frames; write .mkv", stream.pixel_format())))?;
        if stream.tags.matrix.or(stream.tags.primaries).or(stream.tags.transfer).is_some() {
            notes.push("Y4M cannot hold the matrix, primaries and transfer; give them to whatever reads it".into());
        }
        let staged = (path != Path::new(STANDARD)).then(|| Staged::new(path, overwrite)).transpose()?;
        let out = staged.as_ref().map_or_else(|| unbuffered(std::io::stdout()), |staged| File::create(staged.path()));
        let mut out = out.at(path)?;
        out.write_all(header.as_bytes()).map_err(write_failure).at(path)?;
        let (time_base, rate) = (stream.time_base, stream.rate);
        Ok(Self { out, staged, path: path.to_owned(), time_base, rate, first: None, frames: 0, uneven: false })
    }

    /// Adds a frame.
    pub fn write(&mut self, timestamp: i64, frame: &[u8]) -> Result<()> {
        let elapsed = (timestamp - *self.first.get_or_insert(timestamp)) as f64 * self.time_base.value();
        self.uneven |= (elapsed * self.rate.value() - self.frames as f64).abs() > 0.5;
        self.frames += 1;
        self.out.write_all(b"FRAME\n").and_then(|()| self.out.write_all(frame)).map_err(write_failure).at(&self.path)
    }

    /// Gives a file its name.
    pub fn finish(self, notes: &mut Vec<String>) -> Result<()> {
        notes.extend(self.uneven.then(|| "Y4M cannot hold a variable frame rate, so the timing changes".to_owned()));
        drop(self.out);
        self.staged.map_or(Ok(()), Staged::commit)
    }
}

fn write_failure(error: std::io::Error) -> crate::error::Failure {
    match error.kind() {
        std::io::ErrorKind::BrokenPipe => crate::ErrorKind::Closed.because("whatever read it has quit"),
        _ => error.into(),
    }
}

fn header(stream: &Stream) -> Option<String> {
    let Planes { width, height, bits, chroma, alpha } = stream.planes;
    let siting = SITINGS.get(usize::from(stream.tags.chroma_location.unwrap_or(1)).wrapping_sub(1)).unwrap_or(&"jpeg");
    let colours = match (chroma, bits, alpha) {
        _ if stream.is_rgb() => return None,
        (Some([0, 0]), 8, true) => "444alpha".to_owned(),
        (.., true) => return None,
        (Some([1, 1]), 8, _) => format!("420{siting}"),
        (Some(shift), 8, _) => sampling_name(shift).to_owned(),
        (Some(shift), ..) => format!("{}p{bits}", sampling_name(shift)),
        (None, 8, _) => "mono".to_owned(),
        (None, ..) => format!("mono{bits}"),
    };
    let (rate, scan, aspect) =
        (stream.rate, ["p", "t", "b"][stream.scan as usize], stream.aspect.unwrap_or(Ratio(0, 0)));
    let range =
        stream.tags.full_range.map_or("", |full| if full { " XCOLORRANGE=FULL" } else { " XCOLORRANGE=LIMITED" });
    Some(format!("YUV4MPEG2 W{width} H{height} F{rate} I{scan} A{aspect} C{colours}{range}\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::BufReader;

    struct FailingDisk;

    impl Read for FailingDisk {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::Error::other("the disk has failed"))
        }
    }

    #[test]
    fn a_read_that_fails_within_a_frame_is_not_taken_for_the_end_of_the_file() {
        let half_a_frame = &b"FRAME\n123"[..];
        let ended = read_frame(&mut BufReader::new(half_a_frame), 6, &mut Vec::new());
        assert_eq!(ended, Err("its last frame is cut short".into()));
        let failed = read_frame(&mut BufReader::new(half_a_frame.chain(FailingDisk)), 6, &mut Vec::new());
        assert_eq!(failed, Err("the disk has failed".into()));
    }
}
