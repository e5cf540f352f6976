//! Video files, read and followed as `velatura render` does it.

mod reel;

use crate::options::File;
use crate::picture::Picture;
use crate::source::Traits;
use crate::video::{Facts, Footage, News, Place, VideoFrame};
use anyhow::{Context, Result, ensure};
use reel::{Decoded, Decoder, Reel};
use std::path::{Path, PathBuf};
use velatura::{Encoding, Format, Frame};
use velatura_frame::video::Yuv;
use velatura_jobs::MotionFollower;
use velatura_media::video::{Container, Ratio, Source, has_video_name};
use velatura_media::{Depth, Samples, with_pixels};

/// The usual extensions, for a dialog's filter.
pub const VIDEOS: [&str; 12] = ["mp4", "m4v", "mov", "mkv", "webm", "y4m", "avi", "mpg", "ts", "mts", "wmv", "gif"];

/// Nothing, for a file that is to be opened as a picture.
pub fn open_video(file: &File) -> Result<Option<(Facts, Box<dyn Footage>)>> {
    let is_still_gif = || file.has_extension(&["gif"]) && super::open_image(file).is_ok();
    if !has_video_name(&file.path) || is_still_gif() {
        return Ok(None);
    }
    let path = super::full_path(&file.path);
    let mut source = open(&path)?;
    if let Some(aspect) = source.stream.aspect.filter(|&aspect| aspect != Ratio(1, 1)) {
        source.notes.push(format!("its pixels have the aspect {aspect}, and the studio shows them as squares"));
    }
    let (yuv, usual_length) = (source.stream.yuv(), source.stream.rate.value().recip());
    let facts = Facts {
        size: [yuv.planes.width as u32, yuv.planes.height as u32],
        encoding: yuv.encoding(),
        traits: Traits { deep: is_deep(&yuv), icc: None },
        length: source.length().map(|(seconds, _)| seconds),
    };
    let reel = Reel::new(Reopening { path, source }).with_context(|| file.name())?;
    let footage = VideoFile { name: file.name(), reel, yuv, usual_length, follower: None, told: Vec::new() };
    Ok(Some((facts, Box::new(footage))))
}

/// The extension for a render of this video: its own, if that can be written.
pub fn video_extension(source: &Path) -> &str {
    let own = source.extension().and_then(|extension| extension.to_str());
    own.filter(|own| Container::from_extension(own).is_some()).unwrap_or("mkv")
}

fn open(path: &Path) -> Result<Source> {
    // A pipe could not be read twice.
    ensure!(path.is_file(), "{}: there is no such file", path.display());
    Ok(Source::open(path)?)
}

fn is_deep(yuv: &Yuv) -> bool {
    yuv.planes.bits > 8 || yuv.encoding() != Encoding::Srgb
}

/// A source seeks only before its first frame, so each seek opens the file again.
struct Reopening {
    path: PathBuf,
    source: Source,
}

impl Decoder for Reopening {
    fn restart(&mut self, seconds: f64) -> Result<()> {
        let mut source = open(&self.path)?;
        let is_same = source.stream.yuv() == self.source.stream.yuv();
        ensure!(is_same, "{}: another video has taken its place; open it again", self.path.display());
        source.skip_toward(source.start() + seconds);
        self.source = source;
        Ok(())
    }

    fn read(&mut self) -> Result<Option<Decoded>> {
        let (source, mut planes) = (&mut self.source, Vec::new());
        let Some(timestamp) = source.read(&mut planes)? else { return Ok(None) };
        Ok(Some(Decoded { seconds: source.stream.seconds(timestamp) - source.start(), planes }))
    }
}

struct VideoFile {
    name: String,
    reel: Reel<Reopening>,
    yuv: Yuv,
    /// Of a frame, in seconds.
    usual_length: f64,
    /// Missing unless it has seen the last frame that was fetched.
    follower: Option<MotionFollower>,
    /// Notes come again with every seek, and are told once.
    told: Vec<String>,
}

impl Footage for VideoFile {
    fn frame(&mut self, seconds: f64, wants_motion: bool, news: &mut News) -> Result<(VideoFrame, Place)> {
        let follows_on = self.reel.go_to(seconds).unwrap_or_else(|error| {
            news.failure = Some(error);
            false
        });
        self.tell(news);
        let mut frame = VideoFrame { picture: self.picture(), guides: None, is_cut: !follows_on };
        if wants_motion {
            self.follow(&mut frame)?;
        } else {
            self.follower = None;
        }
        let (start, next) = (self.reel.now.seconds, self.reel.next_time());
        let end = next.unwrap_or(start + self.usual_length);
        Ok((frame, Place { asked: seconds, start, end, is_last: next.is_none() }))
    }
}

impl VideoFile {
    fn tell(&mut self, news: &mut News) {
        let source = &self.reel.decoder.source;
        let damage = source.damage.as_ref().map(|damage| format!("it is damaged ({damage})"));
        for note in source.notes.iter().chain(&damage) {
            if !self.told.contains(note) {
                self.told.push(note.clone());
                news.notes.push(format!("{}: {note}", self.name));
            }
        }
    }

    fn picture(&self) -> Picture {
        let (width, height) = (self.yuv.planes.width, self.yuv.planes.height);
        let mut pixels = vec![[0.0; 4]; width * height];
        self.yuv.unpack(&self.reel.now.planes, &mut pixels);
        let depth = if is_deep(&self.yuv) { Depth::F32 } else { Depth::U8 };
        let samples = Samples::from_fn(depth, pixels.len(), &|index| pixels[index]);
        let bytes = with_pixels!(&samples, pixels => bytemuck::cast_slice(pixels).to_vec());
        Picture { size: [width as u32, height as u32], format: samples.format(), bytes }
    }

    /// Estimates the motion since the last frame, and whether there was a cut.
    fn follow(&mut self, shown: &mut VideoFrame) -> Result<()> {
        let (picture, size @ [width, height]) = (shown.picture.view()?, shown.picture.size);
        let mut frame = Frame::new(picture);
        (frame.encoding, frame.reset) = (self.yuv.encoding(), shown.is_cut);
        let follower = self.follower.get_or_insert_default();
        follower.follow(&picture, &mut frame, [0, 0, width, height])?;
        shown.is_cut = frame.reset;
        shown.guides = follower.estimator().map(|found| {
            let motion = Picture { size, format: Format::RgF32, bytes: bytemuck::cast_slice(found.motion()).to_vec() };
            [motion, Picture { size, format: Format::R8, bytes: found.confidence().to_vec() }]
        });
        Ok(())
    }
}
