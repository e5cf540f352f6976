//! `velatura reconstruct`: a ray tracer's noisy frames in; clean, and perhaps larger, frames out.

use crate::flags::LookFlags;
use crate::help::CommonFlags;
use anyhow::Result;
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  velatura reconstruct 'shot/frame_####.exr' -o clean
  velatura reconstruct shot -o 'big/frame_####.png' --upscale 2
  velatura reconstruct shot -o shot.mp4 --view agx --neural --intensity 0.7
  velatura reconstruct --blender-script -o render.py

The filters are Velatura's own. They are not DLSS or FSR, and need no model file.
The model, the controls and the grade apply with --neural.";

pub const COMMON_FLAGS: CommonFlags = &[
    ("output", "A folder, a name with ####, a video or one file"),
    ("overwrite", "Replace outputs that exist"),
    ("upscale", "Enlarge by this factor, from 1 to 2"),
    ("size", "Enlarge to this size"),
    ("no_denoise", "Only enlarge"),
    ("view", "standard or agx, for PNG, JPEG, WebP and video"),
    ("cameras", "Each frame's matrices and jitter"),
    ("layer", "The view layer"),
    ("neural", "Pass the clean frames through the network"),
];

#[derive(clap::Args)]
#[cfg_attr(not(feature = "wgpu"), allow(dead_code, reason = "this build only says what is missing"))]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub struct Args {
    /// One sequence of multi-layer OpenEXR files with Blender's passes: a folder, a name with ####, or files
    #[arg(required_unless_present = "blender_script", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A folder, a sequence such as out_####.png, a video, or a file for a single frame
    #[arg(short, long)]
    output: PathBuf,
    /// Replace outputs that exist. An input is never replaced
    #[arg(long)]
    overwrite: bool,
    /// Write the script that renders a Blender scene's frames for this command, and do nothing else
    #[arg(long, conflicts_with = "inputs")]
    blender_script: bool,
    /// How PNG, JPEG, WebP and video show light: clipped at 1, or as Blender does by default [default: standard]
    #[arg(long, value_name = "WORD", value_parser = ["standard", "agx"])]
    view: Option<String>,
    /// The frames a second of a video, such as 25 or 30000/1001 [default: 24]
    #[arg(long, value_name = "RATE")]
    fps: Option<String>,
    /// Leave the denoiser out, for frames that are clean. They need only colour, depth and motion
    #[arg(long, conflicts_with_all = ["roughness", "albedo_floor", "halo_limit"])]
    no_denoise: bool,
    /// Steer the filters by formulas, and not by small trained networks: quicker, in less memory, and less good
    #[arg(long)]
    classic: bool,
    /// Draw on earlier frames alone, as a game does. The first frames of a shot are then noisier
    #[arg(long)]
    no_look_ahead: bool,
    /// Write 32-bit floats to OpenEXR and TIFF, and not halves
    #[arg(long)]
    float: bool,
    /// Enlarge by this factor, from 1 to 2
    #[arg(long, value_name = "FACTOR", value_parser = |text: &str| within(text, 1.0, 2.0))]
    upscale: Option<f32>,
    /// Enlarge to this size, which is 1 to 2 times each frame's
    #[arg(long, value_name = "WxH", value_parser = size, conflicts_with = "upscale")]
    size: Option<[u32; 2]>,
    /// Each frame's matrices and jitter [default: cameras.json beside the frames, if there is one]
    #[arg(long, value_name = "FILE")]
    cameras: Option<PathBuf>,
    /// The view layer [default: the first]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// The roughness of every surface, where the files have no Roughness pass
    #[arg(long, default_value_t = 0.5, value_parser = |text: &str| within(text, 0.0, 1.0))]
    roughness: f32,
    /// The least albedo that light is divided by; part of a darker surface's noise stays [default: 0.001; classic 0.02]
    #[arg(long, value_name = "ALBEDO", value_parser = |text: &str| within(text, 0.001, 1.0))]
    albedo_floor: Option<f32>,
    /// Cap denoised light at this multiple of the brightest sample next to it
    #[arg(long, value_name = "FACTOR", value_parser = |text: &str| within(text, 1.0, 1e6))]
    halo_limit: Option<f32>,
    /// Which wgpu device runs the filters, as `velatura doctor` numbers them
    #[arg(long, value_name = "N", default_value_t = 0)]
    adapter: usize,
    /// Pass the clean frames through the network
    #[arg(long)]
    neural: bool,
    #[command(flatten)]
    look: LookFlags,
}

fn within(text: &str, least: f32, most: f32) -> Result<f32, String> {
    let number = text.parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("give a number from {least} to {most}"))
}

fn size(text: &str) -> Result<[u32; 2], String> {
    velatura_jobs::settings::sides(text.as_ref(), 32768)
}

#[cfg(feature = "wgpu")]
pub fn run(args: &Args) -> Result<()> {
    use crate::console::Console;
    use velatura_jobs::settings::Setting;
    use velatura_jobs::{FilterSettings, Reconstruction};

    if args.blender_script {
        velatura_jobs::write_blender_script(&args.output, args.overwrite)?;
        return crate::say!("blender --background scene.blend --python {} -- shot --samples 4", args.output.display());
    }
    let mut settings = args.look.settings()?;
    // A preset may have been made for other files.
    settings.encoding.take_if(|_| !args.look.has("encoding"));
    settings.alpha.take_if(|_| !args.look.has("alpha"));
    for (name, text) in [("view", &args.view), ("fps", &args.fps)] {
        if let Some(text) = text {
            Setting::named(name)?.set(&mut settings, text.as_ref())?;
        }
    }
    let filters = FilterSettings {
        float: args.float,
        denoise: !args.no_denoise,
        classic: args.classic,
        look_ahead: !args.no_look_ahead,
        upscale: args.upscale.unwrap_or(1.0),
        size: args.size,
        cameras: args.cameras.clone(),
        layer: args.layer.clone(),
        roughness: args.roughness,
        albedo_floor: args.albedo_floor,
        halo_limit: args.halo_limit,
        adapter: args.adapter,
    };
    let job = Reconstruction {
        inputs: args.inputs.clone(),
        output: args.output.clone(),
        overwrite: args.overwrite,
        filters,
        neural: args.neural,
        settings,
    };
    let console = Console::new(Some(|written| format!(" ({}x{})", written.size[0], written.size[1])), false);
    console.finish(job.run(&console)?, "frames")
}

#[cfg(not(feature = "wgpu"))]
pub fn run(_: &Args) -> Result<()> {
    anyhow::bail!("reconstruct runs on wgpu, and this build leaves it out; build with `--features wgpu`")
}
