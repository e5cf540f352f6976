//! The grade, on display-encoded values. A step that is neutral is skipped.

use super::math::{Rgb, exp2, pow, sat};
use crate::params::Curves;

#[inline]
fn smoothstep(x: f32) -> f32 {
    let x = sat(x);
    x * x * (3.0 - 2.0 * x)
}

/// HSL's lightness, the chroma, and the most chroma that this lightness allows.
#[inline]
fn lightness_and_chroma(color: Rgb) -> (f32, f32, f32) {
    let [r, g, b] = color.0;
    let (most, least) = (r.max(g).max(b), r.min(g).min(b));
    ((most + least) * 0.5, most - least, 1.0 - (most + least - 1.0).abs())
}

#[inline]
fn cast(color: Rgb, hue: [f32; 3], amount: f32) -> Rgb {
    if amount == 0.0 {
        return color;
    }
    let (lightness, _, room) = lightness_and_chroma(color);
    color.lerp(Rgb(hue) * room + lightness, amount).map(sat)
}

#[inline]
fn zones(x: f32, k: &[f32; 5]) -> f32 {
    let at = 4.0 * x;
    let inner = |i: f32| smoothstep(at - i + 1.0) * smoothstep(i + 1.0 - at);
    let sum = smoothstep(1.0 - at) * k[0] + inner(1.0) * k[1] + inner(2.0) * k[2] + inner(3.0) * k[3];
    pow(x, exp2(-(sum + smoothstep(at - 3.0) * k[4])))
}

/// With hue and lightness fixed, HSL's saturation scales each channel's distance from the lightness.
#[inline]
fn saturate(color: Rgb, curves: &Curves) -> Rgb {
    let (lightness, chroma, room) = lightness_and_chroma(color);
    if chroma <= 0.0 || room <= 0.0 {
        return color;
    }
    let old = chroma / room;
    let new = sat(old * curves.saturation);
    let new = if curves.vibrance == 1.0 { new } else { sat(pow(new, curves.vibrance)) };
    ((color - lightness) * (new / old) + lightness).map(sat)
}

#[inline]
pub fn grade(curves: &Curves, mut color: Rgb) -> Rgb {
    if curves.black != 0.0 || curves.range != 1.0 {
        color = ((color - curves.black) / curves.range).map(sat);
    }
    color = cast(color, curves.temperature_hue, curves.temperature);
    color = cast(color, curves.tint_hue, curves.tint);
    color = (color * curves.exposure).map(sat).map(|x| sat(x + curves.contrast * (smoothstep(x) - x)));
    if curves.zones != [0.0; 5] {
        color = color.map(|x| zones(x, &curves.zones));
    }
    if curves.gamma != 1.0 {
        color = color.map(|x| pow(x, curves.gamma));
    }
    if curves.saturation != 1.0 || curves.vibrance != 1.0 { saturate(color, curves) } else { color }
}
