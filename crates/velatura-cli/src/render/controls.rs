//! A flag for every control.

use super::list;
use crate::options::Usage;
use anyhow::Result;
use clap::ValueEnum;
use velatura::tools::Upscale;
use velatura::{Controls, Grade};

/// An enum for the command line that mirrors one of the library's.
macro_rules! mirror {
    ($name:ident: $($variant:ident),+) => {
        #[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),+ }

        impl From<$name> for velatura::$name {
            fn from(choice: $name) -> Self {
                match choice { $($name::$variant => Self::$variant),+ }
            }
        }
    };
}
mirror!(MaskBlend: None, Mean, Min, Max);
mirror!(Noise: Portable, Hardware);
mirror!(OffScreen: Reject, Clamp);
mirror!(Transfer: Guided, Oklab);
mirror!(Encoding: Srgb, Linear, Hdr);
mirror!(Alpha: Straight, Premultiplied);

const ENCODING: &str = "Encoding and HDR";
const SCALE: &str = "Scale and passes";
pub const MASKS: &str = "Masks and interface";
pub const HISTORY: &str = "History";

#[derive(clap::Args)]
#[group(id = "controls")]
#[command(next_help_heading = "Controls")]
pub struct Flags {
    /// A network input with a grade of its own: 0 none, 1 darker and flatter, 2 paler
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..=2))]
    style: u32,
    /// How much the network may change light and colour
    #[arg(long, default_value_t = 1.0)]
    tone: f32,
    /// How much the network may change detail
    #[arg(long, default_value_t = 1.0)]
    structure: f32,
    /// Let the network treat skin apart
    #[arg(long)]
    auto_mask: bool,
    /// Structure for skin, with --auto-mask; a negative value follows --structure
    #[arg(long, default_value_t = -1.0)]
    skin: f32,
    /// The mix of source (0) and result (1)
    #[arg(long, default_value_t = 1.0)]
    intensity: f32,
    /// At 0 only brightness changes, and the source's colours stay
    #[arg(long, alias = "colour-strength", value_name = "STRENGTH", default_value_t = 1.0)]
    color_strength: f32,
    /// The seed of the noise
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How noise is computed; hardware is the vendor's way, on CUDA only
    #[arg(long, value_enum, default_value = "portable")]
    noise: Noise,
    /// Pass the source, or the back buffer, through
    #[arg(long)]
    disabled: bool,
    #[command(flatten)]
    grade: GradeFlags,

    /// What the source's values mean [default: hdr for floats, else srgb]
    #[arg(long, value_enum, help_heading = ENCODING)]
    pub encoding: Option<Encoding>,
    /// How the source's colour relates to its alpha [default: what the file says]
    #[arg(long, value_enum, help_heading = ENCODING)]
    pub alpha: Option<Alpha>,
    /// The scene value that the network sees as white
    #[arg(long, value_name = "VALUE", default_value_t = 1.0, help_heading = ENCODING)]
    paper_white: f32,
    /// Brighten what the network sees; the output keeps the scene's exposure
    #[arg(long, value_name = "STOPS", default_value_t = 0.0, help_heading = ENCODING)]
    hdr_exposure: f32,

    /// Run the network at this fraction of the output's size, and enlarge its edit
    #[arg(long, default_value_t = 1.0, value_parser = scale, help_heading = SCALE)]
    pub scale: f32,
    /// How the edit is enlarged
    #[arg(long, value_enum, default_value = "guided", help_heading = SCALE)]
    transfer: Transfer,
    /// Run the network this many times, each on the result of the last
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..), help_heading = SCALE)]
    pub passes: u32,
    /// The tone of every pass after the first
    #[arg(long, value_name = "TONE", default_value_t = 0.0, help_heading = SCALE)]
    later_tone: f32,

    /// How --mask and --auto-mask combine; with none, a mask turns auto mask off
    #[arg(long, value_enum, value_name = "BLEND", default_value = "none", help_heading = MASKS)]
    mask_blend: MaskBlend,

    /// Add each frame's number to the seed
    #[arg(long, help_heading = HISTORY)]
    pub advance_seed: bool,
    /// What a pixel gets that was outside the previous frame
    #[arg(long, value_enum, value_name = "RULE", default_value = "reject", help_heading = HISTORY)]
    off_screen: OffScreen,
    /// The relative change of --depth beyond which history is rejected
    #[arg(long, value_name = "FRACTION", default_value_t = 0.1, help_heading = HISTORY)]
    depth_tolerance: f32,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Grade, in the order applied")]
struct GradeFlags {
    /// The value that becomes 0
    #[arg(long, default_value_t = 0.0)]
    black: f32,
    /// The value that becomes 1
    #[arg(long, default_value_t = 1.0)]
    white: f32,
    /// Toward blue (-1) or orange (1)
    #[arg(long, default_value_t = 0.0)]
    temperature: f32,
    /// Toward magenta (-1) or green (1)
    #[arg(long, default_value_t = 0.0)]
    tint: f32,
    /// In stops of the encoded value
    #[arg(long, default_value_t = 0.0)]
    exposure: f32,
    /// From -1 to 1
    #[arg(long, default_value_t = 0.0)]
    contrast: f32,
    /// Brighten or darken five zones, from the darkest to the lightest
    #[arg(long, value_name = "A,B,C,D,E", default_value = "0,0,0,0,0", value_parser = list::<f32, 5>, allow_hyphen_values = true)]
    zones: [f32; 5],
    /// Positive values brighten the middle
    #[arg(long, default_value_t = 0.0)]
    gamma: f32,
    /// -1 gives grey
    #[arg(long, default_value_t = 0.0)]
    saturation: f32,
    /// Saturation that acts most on pale colours
    #[arg(long, default_value_t = 0.0)]
    vibrance: f32,
    /// Multiply the result in linear light
    #[arg(long, value_name = "R,G,B", default_value = "1,1,1", value_parser = list::<f32, 3>)]
    gain: [f32; 3],
}

fn scale(text: &str) -> Result<f32, &'static str> {
    let scale = text.parse().ok().filter(|&scale| scale > 0.0 && scale <= 1.0);
    scale.ok_or("give a fraction above 0 and up to 1, such as 0.5; for a larger output, use --upscale")
}

/// Parses `--upscale`. The flag is not among [`Flags`], since `reconstruct` has one of its own under that name.
pub fn upscale(text: &str) -> Result<f32, &'static str> {
    let factor = text.parse().ok().filter(|factor| (1.0..=Upscale::MAX_FACTOR as f32).contains(factor));
    factor.ok_or("give a factor from 1 to 4, such as 2 or 1.5")
}

/// Parses a width and a height, each from 1 to `MAX_SIDE`.
pub fn size<const MAX_SIDE: u32>(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| format!("give two sides of 1 to {MAX_SIDE}, such as 1920x1080"))
}

/// Copies the fields that have the same name in the flags and in the library.
macro_rules! copy {
    ($from:expr => $to:expr; $($field:ident),+) => { $($to.$field = $from.$field.into();)+ };
}

impl Flags {
    pub fn controls(&self) -> Result<Controls> {
        let mut controls = Controls::default();
        controls.enabled = !self.disabled;
        controls.style = velatura::Style::from_index(self.style);
        controls.gain = self.grade.gain;
        copy!(self => controls; tone, structure, auto_mask, skin, intensity, color_strength, seed, noise);
        copy!(self => controls; paper_white, hdr_exposure, transfer, later_tone, mask_blend);
        copy!(self => controls; advance_seed, off_screen, depth_tolerance);
        copy!(self.grade => controls.grade; black, white, temperature, tint, exposure, contrast, zones, gamma);
        copy!(self.grade => controls.grade; saturation, vibrance);
        controls.check().map_err(|error| Usage(flag(&error.to_string())))?;
        Ok(controls)
    }
}

/// The flag for one of the library's names.
pub fn flag(name: &str) -> String {
    if name == "grade" { "the grade".to_owned() } else { format!("--{}", name.replace('_', "-")) }
}

/// Whether anything follows the network's result: the style's grade, the user's, or a gain.
pub fn is_graded(controls: &Controls) -> bool {
    let styled = controls.style != velatura::Style::Zero && controls.tone > 0.0;
    styled || controls.grade != Grade::default() || controls.gain != [1.0; 3]
}

/// Whether the user asked for colour that a grey picture would otherwise not get.
pub fn tints(controls: &Controls) -> bool {
    controls.grade.temperature != 0.0 || controls.grade.tint != 0.0 || controls.gain != [controls.gain[0]; 3]
}
