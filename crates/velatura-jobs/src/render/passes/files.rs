//! Finding and reading each frame's passes.

use crate::Result;
use crate::error::refuse;
use crate::names::listing::{entries, is_many, matching};
use crate::names::numbered::FrameName;
use crate::render::context::Context;
use crate::settings::{MotionConvention, MotionSource, Settings};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use velatura::{Format, Frame, Motion};
use velatura_media::image::{self, Channels, Image};

/// Names of depth channels, best first: Blender's old and new, Unreal's, and OpenEXR's own.
const DEPTH_CHANNELS: &[&str] = &["Depth.Z", "Depth.V", "FinalImageMovieRenderQueue_WorldDepth.R", "Z"];
/// What will also do in a file that holds nothing else.
const PLAIN_DEPTH_CHANNELS: &[&str] = &["R", "Y", "V"];
const PLAIN_MOTION_CHANNELS: &[[&str; 2]] = &[["R", "G"], ["X", "Y"], ["u", "v"]];

/// The pairs of channels that may hold motion, best first.
fn motion_channels(convention: MotionConvention) -> &'static [[&'static str; 2]] {
    match convention {
        MotionConvention::Pixels | MotionConvention::Uv => {
            &[["motion.x", "motion.y"], ["motion.R", "motion.G"], ["backward.u", "backward.v"]]
        }
        MotionConvention::Blender => &[["Vector.X", "Vector.Y"]],
        MotionConvention::Unreal => {
            &[["FinalImageMovieRenderQueue_MotionVectors.R", "FinalImageMovieRenderQueue_MotionVectors.G"]]
        }
    }
}

/// The value that means no motion, and the factors from there to pixels toward the previous frame with y down.
fn decoding(convention: MotionConvention, [width, height]: [f32; 2]) -> (f32, [f32; 2]) {
    match convention {
        MotionConvention::Pixels => (0.0, [1.0, 1.0]),
        MotionConvention::Uv => (0.0, [width, height]),
        MotionConvention::Blender => (0.0, [1.0, -1.0]),
        MotionConvention::Unreal => (0.5, [-width, height]),
    }
}

/// One pass's files, by frame number.
struct Numbered {
    setting: &'static str,
    files: HashMap<u64, PathBuf>,
}

impl Numbered {
    fn find(setting: &'static str, path: &Path) -> Result<Self> {
        let frames = if path.is_dir() {
            let images = entries(path)?.into_iter().filter(|path| image::Format::from_name(path).is_some());
            images.filter_map(|path| Some((FrameName::of(&path)?, path))).collect()
        } else {
            matching(path).map_err(|error| error.about(format!("`{setting}` is none of the words that it takes")))?
        };
        if frames.is_empty() {
            refuse!("`{setting}` {} has no numbered images", path.display());
        }
        let mut files = HashMap::new();
        for (frame, file) in frames {
            if files.insert(frame.number, file).is_some() {
                refuse!("`{setting}` {} has several files for one frame; name them with ####", path.display());
            }
        }
        Ok(Self { setting, files })
    }

    /// The pass that goes with a frame's picture.
    fn open(&self, number: u64, image: &Image) -> Result<Channels> {
        let setting = self.setting;
        let Some(path) = self.files.get(&number) else { refuse!("`{setting}` has no file for frame {number}") };
        let channels = Channels::open(path)?;
        let [across, down] = channels.frame_size();
        let [width, height] = image.frame_size();
        if [across, down] != [width, height] {
            refuse!("`{setting}` is {across}x{down}, and must be {width}x{height}");
        }
        Ok(channels)
    }
}

/// Where each frame's passes are. Without files of its own, a pass is in the frame's.
pub struct PassFiles<'a> {
    settings: &'a Settings,
    motion: Option<Numbered>,
    depth: Option<Numbered>,
}

/// One frame's passes, at the picture's size.
#[derive(Default)]
pub struct Guides {
    size: [u32; 2],
    /// None for a picture that stands alone.
    pub(super) frame: Option<FrameName>,
    /// Pixels toward the previous frame, y down. Without it, a frame of a sequence stands still.
    pub(super) motion: Option<Vec<[f32; 2]>>,
    depth: Option<Vec<f32>>,
}

impl<'a> PassFiles<'a> {
    pub fn find(context: &Context<'a>) -> Result<Self> {
        let settings = context.settings;
        let motion_files = match &settings.motion {
            Some(MotionSource::Files(path)) => Some(path),
            _ => None,
        };
        if motion_files.is_none() {
            context.idle_if_set(&["motion_preset"], "`motion` names no other files");
        }
        if !settings.has_motion_pass() {
            context.idle_if_set(&["motion_channels", "motion_scale"], "no motion is read");
        }
        if !settings.wants_history() {
            context.idle_if_set(&["depth"], "there is no history without `motion`");
        }
        let depth_files = settings.depth.as_ref().filter(|path| is_many(path));
        let motion = motion_files.map(|path| Numbered::find("motion", path)).transpose()?;
        let depth = depth_files.map(|path| Numbered::find("depth", path)).transpose()?;
        Ok(Self { settings, motion, depth })
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.motion.iter().chain(&self.depth).flat_map(|pass| pass.files.values()).map(PathBuf::as_path)
    }

    pub fn guides(&self, frame: Option<&FrameName>, image: &Image) -> Result<Guides> {
        let Some(frame) = frame.filter(|_| self.settings.wants_history()) else { return Ok(Guides::default()) };
        let channels = |pass: &Option<Numbered>| match pass {
            Some(files) => files.open(frame.number, image),
            None => Ok(image.channels()),
        };
        let size = [image.width as u32, image.height as u32];
        let mut guides = Guides { size, frame: Some(frame.clone()), motion: None, depth: None };
        if self.settings.has_motion_pass() {
            guides.motion = Some(self.read_motion(&channels(&self.motion)?, image)?);
        }
        if let Some(source) = &self.settings.depth {
            guides.depth = Some(self.read_depth(&channels(&self.depth)?, image, source)?);
        }
        Ok(guides)
    }

    fn read_motion(&self, channels: &Channels, image: &Image) -> Result<Vec<[f32; 2]>> {
        let convention = match self.settings.motion {
            Some(MotionSource::OwnFile(convention)) => convention,
            _ => self.settings.motion_preset.unwrap_or(MotionConvention::Pixels),
        };
        let pairs = match &self.settings.motion_channels {
            Some([x, y]) => vec![[x.as_str(), y.as_str()]],
            None if self.motion.is_some() => [motion_channels(convention), PLAIN_MOTION_CHANNELS].concat(),
            None => motion_channels(convention).to_vec(),
        };
        let (zero, factors) = decoding(convention, image.frame_size().map(|side| side as f32));
        let get = |name| channels.get(name, image.window(), zero);
        let Some((x, y)) = pairs.iter().find_map(|[x, y]| get(x).zip(get(y))) else {
            let is_blender = convention == MotionConvention::Blender;
            let hint = if is_blender { "turn the Vector pass on and motion blur off, or " } else { "" };
            let [x, y] = pairs[0];
            let found = channels.names().join(", ");
            refuse!("there is no motion in {x} and {y}; {hint}give `motion_channels` two of {found}");
        };
        let scale = self.settings.motion_scale;
        let decode = |value: f32, axis: usize| (value - zero) * factors[axis] * scale[axis];
        Ok(x.into_iter().zip(y).map(|(x, y)| [decode(x, 0), decode(y, 1)]).collect())
    }

    fn read_depth(&self, channels: &Channels, image: &Image, source: &Path) -> Result<Vec<f32>> {
        let source = source.to_string_lossy();
        let names = match &self.depth {
            Some(_) => [DEPTH_CHANNELS, PLAIN_DEPTH_CHANNELS].concat(),
            None if source == "auto" => DEPTH_CHANNELS.to_vec(),
            None => vec![&*source],
        };
        match names.iter().find_map(|name| channels.get(name, image.window(), 0.0)) {
            Some(depth) => Ok(depth),
            None => refuse!("there is no depth in {}; give `depth` one of {}", names[0], channels.names().join(", ")),
        }
    }
}

impl Guides {
    pub fn attach<'a>(&'a self, frame: &mut Frame<'a>, [x, y, across, down]: [u32; 4]) -> Result<()> {
        let Some(name) = &self.frame else { return Ok(()) };
        let [width, height] = self.size;
        let part =
            |values: &'a [f32], format| velatura::Image::new(values, width, height, format)?.crop(x, y, across, down);
        frame.motion = Some(match &self.motion {
            Some(motion) => Motion::pixels(part(motion.as_flattened(), Format::RgF32)?),
            None => Motion::still(),
        });
        if let Some(depth) = &self.depth {
            frame.depth = Some(part(depth, Format::RF32)?);
        }
        frame.index = Some(name.number);
        Ok(())
    }
}
