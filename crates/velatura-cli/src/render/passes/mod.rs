//! What a renderer wrote beside each frame of a sequence: motion, and depth.

mod timeline;

use super::controls::HISTORY;
use super::inputs::{self, Input};
use super::list;
use super::numbered::{self, Sequence};
use super::report::Console;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
pub use timeline::Timeline;
use velatura::{Format, Frame, Motion};
use velatura_media::image::{Channels, Image};

/// Names of depth channels, best first: Blender's old and new, Unreal's, and OpenEXR's own.
const DEPTH_CHANNELS: &[&str] = &["Depth.Z", "Depth.V", "FinalImageMovieRenderQueue_WorldDepth.R", "Z"];
/// Pairs of channels that other programs use for motion.
const MOTION_CHANNELS: &[[&str; 2]] =
    &[["motion.x", "motion.y"], ["motion.R", "motion.G"], ["backward.u", "backward.v"]];

#[derive(clap::Args)]
#[group(id = "guides")]
#[command(next_help_heading = HISTORY)]
pub struct Flags {
    /// Render numbered frames with history. blender, unreal, pixels or uv takes a pass from each frame's own file;
    /// a folder or a name such as vec_####.exr takes it from other files; estimate finds it in the pictures, as
    /// is the default for video; still says that nothing moves; none turns history off
    #[arg(long, value_name = "SOURCE")]
    motion: Option<PathBuf>,
    /// The convention of motion in other files [default: pixels]
    #[arg(long, value_enum, value_name = "PRESET")]
    motion_preset: Option<Preset>,
    /// The two channels that hold motion, where the preset's names do not fit
    #[arg(long, value_name = "X,Y", value_parser = names)]
    motion_channels: Option<[String; 2]>,
    /// Multiply the motion: -1,-1 if it points forward in time, 1,-1 if its y is up
    #[arg(long, value_name = "X,Y", value_parser = list::<f32, 2>, allow_hyphen_values = true)]
    motion_scale: Option<[f32; 2]>,
    /// Reject history where depth changes: auto or a channel's name for each frame's own file, or a folder or a
    /// name such as depth_####.exr
    #[arg(long, value_name = "SOURCE")]
    depth: Option<PathBuf>,
}

fn names(text: &str) -> Result<[String; 2], &'static str> {
    list(text).map_err(|_| "give two names with a comma between")
}

#[derive(ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Preset {
    /// Pixels, toward the previous frame, y down
    Pixels,
    /// The same in fractions of the frame
    Uv,
    /// Blender's Vector pass
    Blender,
    /// The motion vectors of Unreal's Movie Render Queue
    Unreal,
}

impl Preset {
    fn channels(self) -> &'static [[&'static str; 2]] {
        match self {
            Self::Pixels | Self::Uv => MOTION_CHANNELS,
            Self::Blender => &[["Vector.X", "Vector.Y"]],
            Self::Unreal => {
                &[["FinalImageMovieRenderQueue_MotionVectors.R", "FinalImageMovieRenderQueue_MotionVectors.G"]]
            }
        }
    }

    /// The value that means no motion, and the factors from there to pixels toward the previous frame with y down.
    fn decoding(self, [width, height]: [f32; 2]) -> (f32, [f32; 2]) {
        match self {
            Self::Pixels => (0.0, [1.0, 1.0]),
            Self::Uv => (0.0, [width, height]),
            Self::Blender => (0.0, [1.0, -1.0]),
            Self::Unreal => (0.5, [-width, height]),
        }
    }
}

impl Flags {
    pub fn motion_is(&self, word: &str) -> bool {
        self.motion.as_deref() == Some(word.as_ref())
    }

    pub fn wants_history(&self) -> bool {
        self.motion.is_some() && !self.motion_is("none")
    }

    /// Whether motion is read from files.
    pub fn has_motion_pass(&self) -> bool {
        self.wants_history() && !self.motion_is("still") && !self.motion_is("estimate")
    }

    fn own_preset(&self) -> Option<Preset> {
        Preset::from_str(self.motion.as_ref()?.to_str()?, true).ok()
    }
}

/// A pass's files, by frame number.
struct Files(HashMap<u64, PathBuf>);

impl Files {
    fn find(flag: &str, path: &Path) -> Result<Self> {
        let frames: Vec<_> = if path.is_dir() {
            let images = inputs::entries(path)?.into_iter();
            let images = images.filter(|path| velatura_media::image::Format::from_name(path).is_some());
            images.filter_map(|path| Some((numbered::frame_of(&path)?.1, path))).collect()
        } else {
            let found = inputs::matching(path).with_context(|| format!("{flag} is none of the words in --help"))?;
            found.into_iter().filter_map(|input| Some((input.frame?.1, input.path))).collect()
        };
        let (count, files) = (frames.len(), HashMap::from_iter(frames));
        ensure!(count > 0, "{flag} {} has no numbered images", path.display());
        ensure!(files.len() == count, "{flag} {} has several files for one frame; name them with ####", path.display());
        Ok(Self(files))
    }

    fn open(&self, flag: &str, number: u64) -> Result<Channels> {
        Ok(Channels::open(self.0.get(&number).with_context(|| format!("{flag} has no file for frame {number}"))?)?)
    }
}

/// Where each frame's passes are.
pub struct Sources<'a> {
    flags: &'a Flags,
    motion: Option<Files>,
    depth: Option<Files>,
}

/// One frame's passes, at the picture's size.
#[derive(Default)]
pub struct Guides {
    size: [u32; 2],
    frame: Option<(Sequence, u64)>,
    /// Pixels toward the previous frame, y down. Without it, a frame of a sequence stands still.
    motion: Option<Vec<[f32; 2]>>,
    motion_scale: [f32; 2],
    estimated: bool,
    depth: Option<Vec<f32>>,
}

impl<'a> Sources<'a> {
    pub fn find(flags: &'a Flags, console: &Console) -> Result<Self> {
        let in_files = flags.has_motion_pass() && flags.own_preset().is_none();
        console.idle_if(&[
            ("--motion-preset", flags.motion_preset.is_some() && !in_files, "--motion names no other files"),
            ("--motion-channels", flags.motion_channels.is_some() && !flags.has_motion_pass(), "no motion is read"),
            ("--motion-scale", flags.motion_scale.is_some() && !flags.has_motion_pass(), "no motion is read"),
            ("--depth", flags.depth.is_some() && !flags.wants_history(), "there is no history without --motion"),
        ]);
        let motion = flags.motion.as_ref().filter(|_| in_files).map(|path| Files::find("--motion", path));
        let depth = flags.depth.as_ref().filter(|path| inputs::is_many(path)).map(|path| Files::find("--depth", path));
        Ok(Self { flags, motion: motion.transpose()?, depth: depth.transpose()? })
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.motion.iter().chain(&self.depth).flat_map(|files| files.0.values())
    }

    pub fn guides(&self, input: &Input, image: &Image) -> Result<Guides> {
        let Some((_, number)) = input.frame.as_ref().filter(|_| self.flags.wants_history()) else {
            return Ok(Guides::default());
        };
        let channels = |flag, files: &Option<Files>| {
            let channels = files.as_ref().map_or_else(|| Ok(image.channels()), |files| files.open(flag, *number))?;
            let ([across, down], [width, height]) = (channels.frame_size(), image.frame_size());
            ensure!([across, down] == [width, height], "{flag} is {across}x{down}, and must be {width}x{height}");
            Ok(channels)
        };
        let motion_scale = self.flags.motion_scale.unwrap_or([1.0; 2]);
        let motion = || self.read_motion(&channels("--motion", &self.motion)?, image, motion_scale);
        let depth = |name| self.read_depth(&channels("--depth", &self.depth)?, image, name);
        Ok(Guides {
            size: [image.width as u32, image.height as u32],
            frame: input.frame.clone(),
            motion: self.flags.has_motion_pass().then(motion).transpose()?,
            motion_scale,
            estimated: self.flags.motion_is("estimate"),
            depth: self.flags.depth.as_deref().map(depth).transpose()?,
        })
    }

    fn read_motion(&self, channels: &Channels, image: &Image, scale: [f32; 2]) -> Result<Vec<[f32; 2]>> {
        let preset = self.flags.own_preset().or(self.flags.motion_preset).unwrap_or(Preset::Pixels);
        let (zero, factors) = preset.decoding(image.frame_size().map(|side| side as f32));
        let plain: &[_] = if self.motion.is_some() { &[["R", "G"], ["X", "Y"], ["u", "v"]] } else { &[] };
        let pairs = match &self.flags.motion_channels {
            Some([x, y]) => vec![[x.as_str(), y.as_str()]],
            None => [preset.channels(), plain].concat(),
        };
        let get = |name| channels.get(name, image.window(), zero);
        let (x, y) = pairs.iter().find_map(|[x, y]| get(x).zip(get(y))).with_context(|| {
            let hint = if preset == Preset::Blender { "turn the Vector pass on and motion blur off, or " } else { "" };
            let ([x, y], found) = (pairs[0], channels.names().join(", "));
            format!("there is no motion in {x} and {y}; {hint}give --motion-channels two of {found}")
        })?;
        let decode = |value: f32, axis: usize| (value - zero) * factors[axis] * scale[axis];
        Ok(x.into_iter().zip(y).map(|(x, y)| [decode(x, 0), decode(y, 1)]).collect())
    }

    fn read_depth(&self, channels: &Channels, image: &Image, source: &Path) -> Result<Vec<f32>> {
        let source = source.to_string_lossy();
        let names = match &self.depth {
            Some(_) => [DEPTH_CHANNELS, &["R", "Y", "V"]].concat(),
            None if source == "auto" => DEPTH_CHANNELS.to_vec(),
            None => vec![&*source],
        };
        let depth = names.iter().find_map(|name| channels.get(name, image.window(), 0.0));
        depth.with_context(|| {
            format!("there is no depth in {}; give --depth one of {}", names[0], channels.names().join(", "))
        })
    }
}

impl Guides {
    pub fn attach<'a>(&'a self, frame: &mut Frame<'a>, [x, y, across, down]: [u32; 4]) -> Result<()> {
        let Some((_, number)) = self.frame else { return Ok(()) };
        let [width, height] = self.size;
        let part =
            |values: &'a [f32], format| velatura::Image::new(values, width, height, format)?.crop(x, y, across, down);
        let motion = self.motion.as_ref().map(|motion| part(motion.as_flattened(), Format::RgF32)).transpose()?;
        frame.motion = Some(motion.map_or_else(Motion::still, Motion::pixels));
        frame.depth = self.depth.as_ref().map(|depth| part(depth, Format::RF32)).transpose()?;
        frame.index = Some(number);
        Ok(())
    }
}
