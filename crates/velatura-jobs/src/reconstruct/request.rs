//! What is asked for.

use crate::names::numbered::Pattern;
use crate::settings::{Setting, Settings};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use velatura_media::video::Container;

/// One sequence of multi-layer OpenEXR files with Blender's passes, and what to make of it.
#[derive(Clone, Debug)]
pub struct Reconstruction {
    /// A folder, a name with `####`, or files.
    pub inputs: Vec<PathBuf>,
    /// A folder, a name with `####`, a video, or a file for a single frame.
    pub output: PathBuf,
    /// Whether outputs that exist are replaced. An input never is.
    pub overwrite: bool,
    /// How the frames are read, filtered and written.
    pub filters: FilterSettings,
    /// Whether the clean frames pass through the network.
    pub neural: bool,
    /// Their view and what they say of encoding video count. With `neural`, so do controls, scale, passes and engine.
    pub settings: Settings,
}

impl Reconstruction {
    /// Whether all the frames go into one video.
    pub(super) fn makes_video(&self) -> bool {
        !self.writes_to_folder()
            && Container::from_name(&self.output).is_some()
            && Pattern::parse(&self.output).is_none()
    }

    pub(super) fn writes_to_folder(&self) -> bool {
        let output = &self.output;
        output.is_dir() || output.extension().is_none() || output.to_string_lossy().ends_with(std::path::is_separator)
    }

    /// Refuses what can be right for no frame.
    pub(super) fn check(&self) -> Result<()> {
        let settings = &self.settings;
        settings.check()?;
        if self.inputs.is_empty() {
            return Err(Error::usage("there is nothing to reconstruct: give a folder or files"));
        }
        if settings.encoding.is_some() || settings.alpha.is_some() {
            return Err(Error::usage("`encoding` and `alpha` do not apply: frames are HDR and premultiplied"));
        }
        if !self.neural && Setting::all().any(|setting| setting.is_of_the_network() && settings.is_set(setting.name()))
        {
            return Err(Error::usage("the model, its device and its controls have no effect without `neural`"));
        }
        Ok(())
    }
}

/// The settings of the denoiser and the upscaler. docs/reconstruct.md gives their ranges.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FilterSettings {
    /// Whether OpenEXR and TIFF get 32-bit floats, and not halves.
    pub float: bool,
    /// Whether the frames are denoised. If not, they need only colour, depth and motion.
    pub denoise: bool,
    /// Whether formulas steer the filters, and not the trained networks.
    pub classic: bool,
    /// Whether the first frames of a shot draw on those after them.
    pub look_ahead: bool,
    /// The factor to enlarge by.
    pub upscale: f32,
    /// The size to enlarge to, in its place.
    pub size: Option<[u32; 2]>,
    /// Each frame's matrices and jitter, if not in `cameras.json` beside the frames.
    pub cameras: Option<PathBuf>,
    /// The view layer, if not the first.
    pub layer: Option<String>,
    /// That of every surface, where the files have no Roughness pass.
    pub roughness: f32,
    /// The least albedo that light is divided by, if not the denoiser's own.
    pub albedo_floor: Option<f32>,
    /// Caps denoised light at this multiple of the brightest sample next to it.
    pub halo_limit: Option<f32>,
    /// The number of the wgpu device.
    pub adapter: usize,
}
