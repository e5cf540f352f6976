//! The controls of a frame, resolved into the block of numbers that the per-pixel formulas read.
//!
//! The CUDA and WGSL declarations are written from these.

use crate::controls::{Controls, Grade, MaskBlend, Noise, OffScreen, Style, Transfer};
use crate::format::{Format, Scalar};
use crate::frame::{Alpha, Encoding, Frame};
use crate::mirror::mirrored_enums;
use crate::mirrored;
use crate::pixel::math::{exp2, sat};
use crate::shape::Shape;
use bytemuck::NoUninit;
use velatura_net::Size;

/// The hues of a positive temperature and a positive tint: 22° and 112°.
const ORANGE: [f32; 3] = [1.0, 22.0 / 60.0, 0.0];
const GREEN: [f32; 3] = [8.0 / 60.0, 1.0, 0.0];

mirrored_enums!(Encoding, Alpha, Noise, MaskBlend, OffScreen, Transfer);

mirrored! {
    /// Everything about a frame but its pixels.
    #[derive(Clone, Copy, Debug, NoUninit)]
    pub struct Params as "Params" {
        pub(crate) size: [u32; 2] as "Size",
        pub(crate) working: [u32; 2] as "Size",
        pub(crate) field: [u32; 2] as "Size",
        pub(crate) white: f32,
        pub(crate) seed: u32,
        pub(crate) style: f32,
        pub(crate) tone: f32,
        pub(crate) later_tone: f32,
        pub(crate) structure: f32,
        pub(crate) skin: f32,
        /// From the motion image's values to working pixels.
        pub(crate) motion_scale: [f32; 2],
        pub(crate) depth_tolerance: f32,
        pub(crate) blend_scale: f32,
        pub(crate) intensity: f32,
        pub(crate) color_strength: f32,
        pub(crate) gain: [f32; 3] as "Rgb",
        pub(crate) curves: Curves,
        /// The fields from here on are bytes, and fill whole words.
        pub(crate) encoding: Encoding,
        pub(crate) alpha: Alpha,
        pub(crate) noise: Noise,
        pub(crate) mask_blend: MaskBlend,
        pub(crate) off_screen: OffScreen,
        pub(crate) transfer: Transfer,
        pub(crate) auto_mask: bool,
        pub(crate) history: bool,
        pub(crate) depth_test: bool,
        /// Whether the interface's coverage is the alpha of its image, and not the first channel.
        pub(crate) ui_in_alpha: bool,
        /// Whether the result goes to the output uncut: that holds about as much as a half does or more, or the source
        /// is enlarged, and so lies between codes, where a cut would tip the rounding.
        pub(crate) precise: bool,
        pub(crate) graded: bool,
    }
}

mirrored! {
    /// The style's grade and the user's in one, with the powers of two taken.
    #[derive(Clone, Copy, Debug, NoUninit)]
    pub struct Curves as "Curves" {
        pub(crate) black: f32,
        pub(crate) range: f32,
        /// Each cast is a hue's red, green and blue around zero, and an amount.
        pub(crate) temperature_hue: [f32; 3] as "Rgb",
        pub(crate) temperature: f32,
        pub(crate) tint_hue: [f32; 3] as "Rgb",
        pub(crate) tint: f32,
        pub(crate) exposure: f32,
        pub(crate) contrast: f32,
        pub(crate) zones: [f32; 5],
        pub(crate) gamma: f32,
        pub(crate) saturation: f32,
        pub(crate) vibrance: f32,
    }
}

impl Params {
    /// The block of a frame that has no history.
    pub(crate) fn new(shape: &Shape, frame: &Frame, controls: &Controls, output: Format, blend_scale: f32) -> Self {
        let pair = |size: Size| [size.width as u32, size.height as u32];
        let skin = if controls.skin < 0.0 { controls.structure } else { controls.skin };
        let grade = whole_grade(controls);
        Self {
            size: pair(shape.size),
            working: pair(shape.working),
            field: pair(shape.field.size()),
            white: controls.paper_white.max(0.05) * exp2(-controls.hdr_exposure.clamp(-60.0, 60.0)),
            seed: controls.seed,
            style: controls.style as u8 as f32 / 128.0,
            tone: controls.tone,
            later_tone: controls.later_tone,
            structure: controls.structure,
            skin,
            motion_scale: motion_scale(frame, shape.working),
            depth_tolerance: controls.depth_tolerance,
            blend_scale,
            intensity: controls.intensity,
            color_strength: controls.color_strength,
            gain: controls.gain,
            curves: Curves::new(&grade),
            encoding: frame.encoding,
            alpha: frame.alpha,
            noise: controls.noise,
            mask_blend: controls.mask_blend,
            off_screen: controls.off_screen,
            transfer: controls.transfer,
            auto_mask: controls.auto_mask && auto_mask_obstacle(frame, controls).is_none(),
            history: false,
            depth_test: false,
            ui_in_alpha: frame.ui_alpha.is_none(),
            precise: matches!(output.scalar(), Scalar::Packed | Scalar::U16 | Scalar::F32) || shape.is_upscaled(),
            graded: grade != Grade::default(),
        }
    }
}

/// What turns auto mask off although it was asked for.
pub(crate) fn auto_mask_obstacle(frame: &Frame, controls: &Controls) -> Option<&'static str> {
    if frame.mask.is_some() && controls.mask_blend == MaskBlend::None {
        Some("a mask turns auto mask off unless there is a mask blend")
    } else if controls.skin.max(controls.structure) < 0.0 {
        Some("skin and structure are both negative, which turns auto mask off")
    } else {
        None
    }
}

fn motion_scale(frame: &Frame, working: Size) -> [f32; 2] {
    let Some((image, [x, y])) = frame.motion.and_then(|motion| Some((motion.image?, motion.scale))) else {
        return [0.0; 2];
    };
    let axis = |scale: f32, to: usize, from: u32| (f64::from(scale) * to as f64 / f64::from(from)) as f32;
    [axis(x, working.width, image.width()), axis(y, working.height, image.height())]
}

fn whole_grade(controls: &Controls) -> Grade {
    let [exposure, contrast, saturation] = match controls.style {
        Style::Zero => [0.0; 3],
        Style::One => [-0.1, -0.25, -0.1],
        Style::Two => [0.0, 0.0, -0.15],
    }
    .map(|k| k * sat(controls.tone));
    let own = controls.grade;
    Grade {
        exposure: own.exposure + exposure,
        contrast: own.contrast + contrast,
        saturation: own.saturation + saturation,
        ..own
    }
}

impl Curves {
    fn new(grade: &Grade) -> Self {
        // The opposite hue is the same colour mirrored about middle grey.
        let toward = |hue: [f32; 3], amount: f32| hue.map(|channel| (channel - 0.5) * amount.signum());
        Self {
            black: grade.black,
            range: grade.white - grade.black + 1e-10,
            temperature_hue: toward(ORANGE, grade.temperature),
            temperature: grade.temperature.abs(),
            tint_hue: toward(GREEN, grade.tint),
            tint: grade.tint.abs(),
            exposure: exp2(grade.exposure),
            contrast: grade.contrast,
            zones: grade.zones,
            gamma: exp2(-grade.gamma),
            saturation: 1.0 + grade.saturation,
            vibrance: exp2(-grade.vibrance),
        }
    }
}
