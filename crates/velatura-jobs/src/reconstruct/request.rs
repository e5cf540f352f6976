//! What is asked for.

use crate::settings::Settings;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// One sequence of multi-layer OpenEXR files with Blender's passes, and what to make of it.
#[derive(Clone, Debug)]
pub struct Reconstruction {
    /// A folder, a name with `####`, or files.
    pub inputs: Vec<PathBuf>,
    /// A folder, a name with `####`, or a file for a single frame.
    pub output: PathBuf,
    /// Whether outputs that exist are replaced. An input never is.
    pub overwrite: bool,
    /// How the frames are read, filtered and written.
    pub filters: FilterSettings,
    /// With these, the clean frames pass through the network. Their controls, scale, passes and engine count.
    pub neural: Option<Settings>,
}

/// The settings of the denoiser and the upscaler. docs/rays.md gives their ranges.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FilterSettings {
    /// Whether OpenEXR and TIFF get 32-bit floats, and not halves.
    pub float: bool,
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
