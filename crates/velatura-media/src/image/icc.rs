//! ICC profiles: making one, and the two cases in which one is applied and not carried, CMYK and OpenEXR outputs.

use moxcms::{ColorProfile, Layout, TransformOptions};

use super::Image;
use crate::{Depth, Samples};

pub(super) fn is_grey(profile: &[u8]) -> bool {
    profile.get(16..20) == Some(b"GRAY")
}

/// States an image's colours, given as H.273's primaries and transfer curve, in a way that outputs can carry.
#[cfg(not(target_family = "wasm"))]
pub(super) fn describe(image: &mut Image, points @ [primaries, transfer]: [u8; 2]) {
    use moxcms::{CicpProfile, MatrixCoefficients};
    const UNSPECIFIED: u8 = 2;
    const SRGB: u8 = 13;
    // Viewers show stills with television's curves, or with none, as sRGB.
    let transfer = if matches!(transfer, 1 | UNSPECIFIED | 6 | 14 | 15) { SRGB } else { transfer };
    match (if primaries == UNSPECIFIED { 1 } else { primaries }, transfer) {
        (1, SRGB) => {}
        (_, 16 | 18) => {
            image.metadata.png.set_code_points(points);
            image.notes.push("it is HDR, and the network sees its PQ or HLG codes as if they were sRGB".into());
        }
        (primaries, transfer) => {
            let (Ok(color_primaries), Ok(transfer_characteristics)) = (primaries.try_into(), transfer.try_into())
            else {
                return image.metadata.png.set_code_points(points);
            };
            let matrix_coefficients = MatrixCoefficients::Identity;
            let profile =
                CicpProfile { color_primaries, transfer_characteristics, matrix_coefficients, full_range: true };
            image.metadata.icc = ColorProfile::new_from_cicp(profile).encode().ok();
        }
    }
}

/// The colours of four-channel pixels (RGBA, or CMYK inks) in 16-bit sRGB, if the profile can be used.
pub(super) fn to_srgb(samples: &Samples, profile: &[u8]) -> Option<Samples> {
    let (from, to) = (ColorProfile::new_from_slice(profile).ok()?, ColorProfile::new_srgb());
    let transform = from.create_transform_16bit(Layout::Rgba, &to, Layout::Rgba, TransformOptions::default()).ok()?;
    let Samples::U16(source) = samples.map(Depth::U16, |pixel| pixel) else { return None };
    let mut result = vec![[0; 4]; source.len()];
    transform.transform(source.as_flattened(), result.as_flattened_mut()).ok()?;
    Some(Samples::U16(result))
}

/// Turns an image whose four channels are inks into opaque sRGB, through its profile if it has one.
pub(super) fn from_inks(image: &mut Image) {
    let depth = image.samples.depth();
    let profile = image.metadata.icc.take().filter(|profile| profile.get(16..20) == Some(b"CMYK"));
    let (samples, way) = match profile.and_then(|profile| to_srgb(&image.samples, &profile)) {
        Some(srgb) => (srgb.map(depth, |[r, g, b, _]| [r, g, b, 1.0]), "through its ICC profile"),
        None => {
            let plain =
                |[c, m, y, k]: [f32; 4]| [(1.0 - c) * (1.0 - k), (1.0 - m) * (1.0 - k), (1.0 - y) * (1.0 - k), 1.0];
            (image.samples.map(depth, plain), "without a profile")
        }
    };
    image.samples = samples;
    image.notes.push(format!("CMYK is converted to sRGB {way}"));
}
