//! View transforms: how a scene's linear light, in Rec. 709, is shown on an sRGB screen.
//!
//! AgX is Troy Sobotka's, and its constants here are those of Eary Chow's version, which Blender ships as a table. It
//! draws the primaries in toward white, passes each channel through an S-curve over stops, and draws them out again.

use crate::colour::{luma, srgb_encode, transform};

/// A way from linear light to sRGB code values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ViewTransform {
    /// The sRGB curve alone, clipped at 1.
    #[default]
    Standard,
    /// Blender's default, in which bright colours fade to white.
    Agx,
}

impl ViewTransform {
    /// The code values of a colour. Those outside 0 to 1 are for the caller to clip.
    pub fn show(self, colour: [f32; 3]) -> [f32; 3] {
        match self {
            Self::Standard => colour.map(srgb_encode),
            Self::Agx => agx(colour).map(srgb_encode),
        }
    }
}

type Matrix = [[f32; 3]; 3];

const TO_REC_2020: Matrix =
    [[0.627404, 0.329283, 0.043313], [0.069097, 0.91954, 0.011363], [0.016391, 0.088013, 0.895596]];
const FROM_REC_2020: Matrix =
    [[1.660491, -0.587641, -0.07285], [-0.12455, 1.1329, -0.00835], [-0.018151, -0.100579, 1.11873]];
const INSET: Matrix = [[0.856627, 0.095121, 0.048252], [0.137319, 0.761242, 0.101439], [0.111898, 0.076799, 0.811303]];
const OUTSET: Matrix =
    [[1.127101, -0.110607, -0.016494], [-0.14133, 1.157824, -0.016494], [-0.14133, -0.110607, 1.251937]];

const MIDDLE_GREY: f32 = 0.18;
/// How far from middle grey the curve reaches black and white.
const STOPS_BELOW: f32 = 10.0;
const STOPS_ABOVE: f32 = 6.5;
/// The curve's rise in a stop at middle grey.
const SLOPE: f32 = 2.4 / (STOPS_BELOW + STOPS_ABOVE);
/// How sharply its toe and its shoulder bend.
const BEND: f32 = 1.5;
/// The curve gives values for a screen of this gamma.
const GAMMA: f32 = 2.4;
/// The share of the curve's change of hue that is kept.
const HUE_SHIFT: f32 = 0.4;
/// Far past white, and low enough for sums to stay finite.
const BRIGHTEST: f32 = 1e6;

/// The screen's linear light.
fn agx(colour: [f32; 3]) -> [f32; 3] {
    let colour = colour.map(|c| if c.is_nan() { 0.0 } else { c.clamp(-BRIGHTEST, BRIGHTEST) });
    let inset = transform(&INSET, without_negatives(transform(&TO_REC_2020, colour)));
    let curved = inset.map(s_curve);
    let shift = (hue(curved) - hue(inset) + 3.0).rem_euclid(6.0) - 3.0;
    let formed = with_hue(curved, hue(inset) + HUE_SHIFT * shift);
    without_negatives(transform(&FROM_REC_2020, transform(&OUTSET, formed)))
}

fn s_curve(light: f32) -> f32 {
    let stops = (light / MIDDLE_GREY).max(f32::MIN_POSITIVE).log2().max(-STOPS_BELOW);
    let pivot = MIDDLE_GREY.powf(1.0 / GAMMA);
    let (run, rise) = if stops > 0.0 { (STOPS_ABOVE, 1.0 - pivot) } else { (STOPS_BELOW, pivot) };
    // A straight line is bent just enough to have risen by `rise` after `run`.
    let bending = rise.powf(-BEND) - (SLOPE * run).powf(-BEND);
    let straight = SLOPE * stops;
    let bent = straight / (1.0 + bending * straight.abs().powf(BEND)).powf(1.0 / BEND);
    (pivot + bent).max(0.0).powf(GAMMA)
}

fn extremes([r, g, b]: [f32; 3]) -> (f32, f32) {
    (r.min(g).min(b), r.max(g).max(b))
}

/// HSV's hue, in sixths of a turn from red.
fn hue(colour @ [r, g, b]: [f32; 3]) -> f32 {
    let (least, most) = extremes(colour);
    let chroma = most - least;
    if chroma == 0.0 {
        0.0
    } else if most == r {
        (g - b) / chroma
    } else if most == g {
        2.0 + (b - r) / chroma
    } else {
        4.0 + (r - g) / chroma
    }
}

/// The colour of this hue that has the same least and greatest channel.
fn with_hue(colour: [f32; 3], hue: f32) -> [f32; 3] {
    let (least, most) = extremes(colour);
    [0.0, 2.0, 4.0].map(|primary| {
        let distance = ((hue - primary + 3.0).rem_euclid(6.0) - 3.0).abs();
        least + (most - least) * (2.0 - distance).clamp(0.0, 1.0)
    })
}

/// Adds white to a colour that is out of gamut, and gives it its luminance back.
fn without_negatives(colour: [f32; 3]) -> [f32; 3] {
    let (least, _) = extremes(colour);
    if least >= 0.0 {
        return colour;
    }
    let paler = colour.map(|c| c - least);
    let scale = if luma(colour) > 0.0 { luma(colour) / luma(paler) } else { 0.0 };
    paler.map(|c| c * scale)
}
