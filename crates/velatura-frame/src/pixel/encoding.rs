//! From the user's colours to those that the network sees, and back.

use super::math::{Rgb, exp, finite_or_zero, half, limit, sat, srgb_decode, srgb_encode};
use super::texel::Rgba;
use crate::frame::{Alpha, Encoding};
use crate::params::Params;

/// A pixel of the source.
#[derive(Clone, Copy)]
pub struct Source {
    /// In the user's encoding, divided by alpha if it was premultiplied.
    pub scene: Rgb,
    pub alpha: f32,
    /// Display-encoded, 0 to 1.
    pub proxy: Rgb,
    /// If not, it passes through: it is not finite, or it is premultiplied and has no coverage.
    pub editable: bool,
}

#[inline(always)]
pub fn source(p: &Params, pixel: Rgba) -> Source {
    let covered = pixel.alpha > 0.0 && pixel.alpha.is_finite();
    let premultiplied = p.alpha == Alpha::Premultiplied;
    let scene = if premultiplied && covered { pixel.rgb / pixel.alpha } else { pixel.rgb };
    let proxy = match p.encoding {
        Encoding::Srgb => scene.map(|x| sat(finite_or_zero(x))),
        Encoding::Linear => scene.map(|x| srgb_encode(finite_or_zero(x))),
        Encoding::Hdr => relative(p, scene).map(|x| half(srgb_encode(shoulder(x)))),
    };
    let editable = scene.0.iter().all(|x| x.is_finite()) && (covered || !premultiplied);
    Source { scene, alpha: pixel.alpha, proxy, editable }
}

/// The scene over its white, capped so that nothing later overflows.
#[inline]
fn relative(p: &Params, scene: Rgb) -> Rgb {
    scene.map(|x| limit(finite_or_zero(x) / p.white, 0.0, 1e28))
}

#[inline]
fn shoulder(x: f32) -> f32 {
    if x > 0.75 { 0.75 + 0.25 * (1.0 - exp(-5.770_78 * (x - 0.75))) } else { x }
}

/// Between `original` at the brightness of `edited` and `edited` itself, in linear light.
#[inline]
pub fn with_color_strength(p: &Params, original: Rgb, edited: Rgb) -> Rgb {
    let brightness = original.luminance();
    let relit = if brightness > 0.0 { original * limit(edited.luminance() / brightness, 0.0, 4.0) } else { original };
    relit.lerp(edited, p.color_strength)
}

/// `F` over white: gives `shown` back the light that the proxy `seen` lost of `original`.
///
/// A gain keeps the Oklab hue, and Rec. 709 lies inside ACES AP1, so neither needs a step of its own.
#[inline]
fn restore_range(p: &Params, original: Rgb, seen: Rgb, shown: Rgb) -> Rgb {
    let (o, x, n) = (original.luminance(), seen.luminance(), shown.luminance());
    let gain = if o < x { o / x.max(1e-6) } else { (n + (o - x)) / n };
    with_color_strength(p, original, if n <= 1e-5 { original } else { shown * gain })
}

/// The display-encoded `out` in the encoding of `base`, times `gain` in linear light.
#[inline(always)]
pub fn restore(p: &Params, base: &Source, out: Rgb, gain: Rgb) -> Rgba {
    let color = match p.encoding {
        Encoding::Srgb if gain == Rgb([1.0; 3]) => out,
        Encoding::Srgb => (out.map(srgb_decode) * gain).map(srgb_encode),
        Encoding::Linear => (out.map(srgb_decode) * gain).map(sat),
        Encoding::Hdr => {
            let (original, seen) = (relative(p, base.scene), base.proxy.map(srgb_decode));
            let edit = restore_range(p, original, seen, out.map(srgb_decode)) - restore_range(p, original, seen, seen);
            (base.scene + edit * p.white).zip(base.scene, |x, old| limit(x, limit(old, old, 0.0), f32::MAX)) * gain
        }
    };
    let color = if p.alpha == Alpha::Premultiplied { color * base.alpha } else { color };
    Rgba { rgb: color.map(|x| limit(x, f32::MIN, f32::MAX)), alpha: base.alpha }
}
