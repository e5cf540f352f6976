//! What a user can turn. Any of it may change between frames.

use crate::image::InputError;
use bytemuck::NoUninit;

/// A network input, and a colour grade that goes with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Style {
    /// No grade. The network still runs.
    #[default]
    Zero,
    /// A little darker, flatter and paler.
    One,
    /// Paler.
    Two,
}

impl Style {
    /// The style of this number. As in the vendor's runtime, 3 and more mean 2.
    pub fn from_index(index: u32) -> Self {
        [Self::Zero, Self::One, Self::Two][index.min(2) as usize]
    }
}

/// How the mask's structure meets skin and structure when auto mask is on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum MaskBlend {
    /// A mask turns auto mask off.
    #[default]
    None,
    /// Their mean.
    Mean,
    /// The smaller.
    Min,
    /// The larger.
    Max,
}

/// How the noise lanes are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum Noise {
    /// By integers: the same bits on every back end.
    #[default]
    Portable,
    /// By the GPU's approximate instructions, as in the vendor's runtime. CUDA only.
    Hardware,
}

/// What a pixel gets whose previous position lies outside the frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum OffScreen {
    /// No history.
    #[default]
    Reject,
    /// The history at the nearest edge, as in the vendor's runtime.
    Clamp,
}

/// How the edit made at a working scale is enlarged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum Transfer {
    /// Follows the source's edges.
    #[default]
    Guided,
    /// Smooth changes of lightness and colour in Oklab.
    Oklab,
}

/// A colour grade on display-encoded values, applied in the order of the fields. It adds to the style's own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grade {
    /// The value that becomes 0.
    pub black: f32,
    /// The value that becomes 1. Unlike the others, it is neutral at 1.
    pub white: f32,
    /// Toward orange (up to 1) or blue (down to -1).
    pub temperature: f32,
    /// Toward green (up to 1) or magenta (down to -1).
    pub tint: f32,
    /// In stops of the encoded value.
    pub exposure: f32,
    /// From -1 to 1.
    pub contrast: f32,
    /// Brightens or darkens five zones, from the darkest to the lightest.
    pub zones: [f32; 5],
    /// Positive values brighten the middle.
    pub gamma: f32,
    /// -1 gives grey.
    pub saturation: f32,
    /// Saturation that acts most on pale colours.
    pub vibrance: f32,
}

impl Default for Grade {
    fn default() -> Self {
        Self {
            black: 0.0,
            white: 1.0,
            temperature: 0.0,
            tint: 0.0,
            exposure: 0.0,
            contrast: 0.0,
            zones: [0.0; 5],
            gamma: 0.0,
            saturation: 0.0,
            vibrance: 0.0,
        }
    }
}

/// The settings of a frame. Start from `Controls::default()`. Changing them rebuilds nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    /// When off, the output is the back buffer or the colour, and history is dropped.
    pub enabled: bool,
    /// A network input and a grade. Default 0.
    pub style: Style,
    /// How much the network may change light and colour. It also scales the style's grade. Default 1.
    pub tone: f32,
    /// How much the network may change detail. Default 1.
    pub structure: f32,
    /// Lets the network treat skin apart. Default off.
    pub auto_mask: bool,
    /// Structure for skin, with auto mask. A negative value follows `structure`. Default -1.
    pub skin: f32,
    /// How a control mask and auto mask combine.
    pub mask_blend: MaskBlend,
    /// The mix of source (0) and result (1). Default 1.
    pub intensity: f32,
    /// At 0 only brightness changes and the source's colours stay. Default 1.
    pub color_strength: f32,
    /// The seed of the noise. Default 0.
    pub seed: u32,
    /// Adds the frame's index to the seed, or without one the count of frames since history was dropped. Default off.
    pub advance_seed: bool,
    /// How noise is computed.
    pub noise: Noise,
    /// What happens to history from outside the frame.
    pub off_screen: OffScreen,
    /// The relative change of depth beyond which history is rejected. Default 0.1.
    pub depth_tolerance: f32,
    /// Keeps the result off the interface, by the frame's `ui`, `ui_alpha` and `back_buffer`. Default off.
    pub ui_correction: bool,
    /// A grade of the result.
    pub grade: Grade,
    /// Multiplies the graded result in linear light. Default 1.
    pub gain: [f32; 3],
    /// For HDR: the scene value that the network sees as white. Default 1.
    pub paper_white: f32,
    /// For HDR: brightens what the network sees, in stops. The output keeps the scene's exposure. Default 0.
    pub hdr_exposure: f32,
    /// How the edit is enlarged when the renderer has a working scale.
    pub transfer: Transfer,
    /// The tone of every pass after the first. Default 0.
    pub later_tone: f32,
}

impl Default for Controls {
    fn default() -> Self {
        Self {
            enabled: true,
            style: Style::Zero,
            tone: 1.0,
            structure: 1.0,
            auto_mask: false,
            skin: -1.0,
            mask_blend: MaskBlend::None,
            intensity: 1.0,
            color_strength: 1.0,
            seed: 0,
            advance_seed: false,
            noise: Noise::Portable,
            off_screen: OffScreen::Reject,
            depth_tolerance: 0.1,
            ui_correction: false,
            grade: Grade::default(),
            gain: [1.0; 3],
            paper_white: 1.0,
            hdr_exposure: 0.0,
            transfer: Transfer::Guided,
            later_tone: 0.0,
        }
    }
}

impl Controls {
    /// Refuses a value that is not finite as a half. Rendering checks this too.
    pub fn check(&self) -> Result<(), InputError> {
        let grade = &self.grade;
        let named = [
            ("tone", self.tone),
            ("structure", self.structure),
            ("skin", self.skin),
            ("intensity", self.intensity),
            ("color_strength", self.color_strength),
            ("depth_tolerance", self.depth_tolerance),
            ("paper_white", self.paper_white),
            ("hdr_exposure", self.hdr_exposure),
            ("later_tone", self.later_tone),
            ("black", grade.black),
            ("white", grade.white),
            ("temperature", grade.temperature),
            ("tint", grade.tint),
            ("exposure", grade.exposure),
            ("contrast", grade.contrast),
            ("gamma", grade.gamma),
            ("saturation", grade.saturation),
            ("vibrance", grade.vibrance),
        ];
        let lists = grade.zones.map(|zone| ("zones", zone)).into_iter().chain(self.gain.map(|gain| ("gain", gain)));
        match named.into_iter().chain(lists).find(|(_, value)| !half::f16::from_f32(*value).is_finite()) {
            Some((name, value)) => {
                Err(InputError::new(format!("{name} is {value}: give a number between -65504 and 65504")))
            }
            None => Ok(()),
        }
    }
}
