//! A video made of pictures, with no source to take anything from.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use velatura_frame::video::Planes;

use super::choice::choose;
use super::ffmpeg::{self, Process};
use super::recipe::Order;
use super::{Container, Quality, Ratio, Scan, Stream, Tags};
use crate::error::{At, Failure};
use crate::image::Image;
use crate::{Error, Result, Staged};

/// H.273's code for the sRGB curve.
const SRGB: u8 = 13;

/// A video that appears when it is finished. Dropping it leaves nothing.
pub struct Recording {
    /// It ends before the staged file is removed.
    encoder: Option<Process>,
    staged: Staged,
    output: PathBuf,
    container: Container,
    rate: u32,
}

impl Recording {
    /// A video of `rate` frames a second, in the container that its name asks for.
    pub fn create(output: &Path, rate: u32, overwrite: bool) -> Result<Self> {
        let container = Container::from_name(output).filter(|container| *container != Container::Y4m);
        let container =
            container.ok_or_else(|| Error::new(output, "a clip's name ends with .mp4, .mov, .mkv or .webm"))?;
        if !overwrite && output.exists() {
            return Err(Error::exists(output));
        }
        Ok(Self { encoder: None, staged: Staged::new(output, overwrite)?, output: output.to_owned(), container, rate })
    }

    fn command(&self, width: usize, height: usize) -> Result<Command, Failure> {
        let (matrix, primaries, rate) = (Some(Tags::RGB), Some(Tags::BT_709), u64::from(self.rate));
        let stream = Stream {
            planes: Planes { width, height, bits: 8, chroma: Some([0, 0]), alpha: false },
            tags: Tags { matrix, primaries, transfer: Some(SRGB), full_range: Some(true), chroma_location: None },
            scan: Scan::Progressive,
            aspect: None,
            rate: Ratio(rate, 1),
            time_base: Ratio(1, rate),
            hdr10: Vec::new(),
        };
        let recipe = choose(Order {
            stream: &stream,
            container: self.container,
            quality: &Quality::default(),
            as_first_release: false,
            is_opaque: &|| false,
        })?;
        let mut command = ffmpeg::command("ffmpeg");
        command.args(["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", &format!("{width}x{height}")]);
        command.args(["-r", &rate.to_string(), "-i", "pipe:0"]).args(recipe.arguments);
        // Browsers and phones play nothing else, but it needs even sides.
        command.args(["-pix_fmt", "yuv420p"].iter().filter(|_| (width | height).is_multiple_of(2)));
        command.args(["-movflags", "+faststart"].iter().filter(|_| self.container.is_quicktime()));
        command.args(["-f", self.container.muxer()]).arg(ffmpeg::url(self.staged.path())).stdin(Stdio::piped());
        Ok(command)
    }

    /// Adds a frame of 8-bit sRGB, which has the size of the first. Its alpha is left out.
    pub fn write(&mut self, frame: &Image) -> Result<()> {
        let running = self.encoder.take();
        let start = || Process::spawn(&mut self.command(frame.width, frame.height)?);
        let mut encoder = running.map_or_else(start, Ok).at(&self.output)?;
        let input = encoder.child.stdin.as_mut().expect("the input is piped");
        if let Err(error) = input.write_all(&frame.samples.interleaved(3)) {
            return Err(encoder.finish().err().unwrap_or(error.into()).at(&self.output));
        }
        self.encoder = Some(encoder);
        Ok(())
    }

    /// Lets the encoder finish, and gives the file its name.
    pub fn finish(self) -> Result<()> {
        let mut encoder = self.encoder.ok_or_else(|| Error::new(&self.output, "the clip has no frames"))?;
        encoder.finish().at(&self.output)?;
        self.staged.commit()
    }
}
