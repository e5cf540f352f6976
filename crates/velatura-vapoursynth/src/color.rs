//! What a frame's planes mean, by its properties. Their numbers are those of ITU-T H.273.

use crate::host::{Frame, Map};
use crate::samples;
use vapoursynth_sys as vs;
use velatura::planar::{Channels, ChromaLocation, Curve, Matrix, PlanarFormat, Samples};
use velatura_jobs::{Error, Result, Settings, settings};

pub const GRAY: i32 = vs::VSColorFamily_cfGray as i32;
pub const RGB: i32 = vs::VSColorFamily_cfRGB as i32;
const UNSPECIFIED: i64 = 2;

/// The format in which the library gets a frame of this size.
///
/// The library takes floats only as RGB that is SDR or linear. Others become 16 bits in limited range, which has room
/// beyond black and white.
pub fn format(frame: &Frame, size: (u32, u32), settings: &Settings) -> Result<PlanarFormat> {
    let (own, properties) = (frame.format(), frame.properties());
    let mut format = PlanarFormat::rgb(samples::kind(&own));
    format.curve = curve(properties, settings);
    match own.colorFamily {
        RGB => {}
        GRAY => {
            format.channels = Channels::Gray;
            // It only weighs the edit's colours, and a plane that was taken out of any clip keeps that clip's tag.
            format.matrix = matrix(properties, size, format.curve, settings).unwrap_or(Matrix::Bt709);
        }
        _ => {
            format.channels = Channels::YCbCr;
            format.subsampling = [own.subSamplingW as u32, own.subSamplingH as u32];
            format.matrix = matrix(properties, size, format.curve, settings)?;
            format.chroma_location = chroma_location(properties);
        }
    }
    let is_rgb = format.channels == Channels::Rgb;
    let is_integer = matches!(format.samples, Samples::Integer(_));
    if format.curve == Curve::Linear && (is_integer || !is_rgb) {
        return Err(Error::usage("the frames are in linear light, which must be RGBS or RGBH: convert them"));
    }
    if is_integer {
        format.full_range = is_full_range(properties).unwrap_or(format.channels != Channels::YCbCr);
    } else if !is_rgb || matches!(format.curve, Curve::Pq | Curve::Hlg) {
        format.samples = Samples::Integer(16);
        format.full_range = false;
    }
    Ok(format)
}

fn curve(properties: Map, settings: &Settings) -> Curve {
    match (settings.curve, properties.integer("_Transfer")) {
        (Some(settings::Curve::Pq), _) | (None, Some(16)) => Curve::Pq,
        (Some(settings::Curve::Hlg), _) | (None, Some(18)) => Curve::Hlg,
        (None, Some(8)) => Curve::Linear,
        _ => Curve::Sdr,
    }
}

/// mpv gives the matrix under an older name.
pub fn matrix_tag(properties: Map) -> Option<i64> {
    ["_Matrix", "_ColorSpace"].into_iter().filter_map(|key| properties.integer(key)).find(|&tag| tag != UNSPECIFIED)
}

pub fn tag_of(matrix: Matrix) -> i64 {
    match matrix {
        Matrix::Bt601 => 6,
        Matrix::Bt2020 => 9,
        _ => 1,
    }
}

fn matrix(properties: Map, (width, height): (u32, u32), curve: Curve, settings: &Settings) -> Result<Matrix> {
    Ok(match (settings.matrix, matrix_tag(properties)) {
        // The weights of FCC (4) and of SMPTE 240M (7) are within 0.015 of these.
        (Some(settings::Matrix::Bt601), _) | (None, Some(4..=6)) => Matrix::Bt601,
        (Some(settings::Matrix::Bt709), _) | (None, Some(1 | 7)) => Matrix::Bt709,
        (Some(settings::Matrix::Bt2020), _) | (None, Some(9 | 10)) => Matrix::Bt2020,
        (None, Some(tag)) => {
            return Err(Error::usage(format!(
                "_Matrix is {tag}, which is none of BT.601, BT.709 and BT.2020: convert the clip to RGB, or give \
                 `matrix` if that tag is wrong"
            )));
        }
        (None, None) if curve != Curve::Sdr => Matrix::Bt2020,
        (None, None) if width >= 1280 || height > 576 => Matrix::Bt709,
        (None, None) => Matrix::Bt601,
    })
}

/// Newer cores have `_Range`, whose values are the opposite of `_ColorRange`'s.
fn is_full_range(properties: Map) -> Option<bool> {
    match properties.integer("_Range") {
        Some(range) => Some(range == 1),
        None => properties.integer("_ColorRange").map(|range| range == 0),
    }
}

fn chroma_location(properties: Map) -> ChromaLocation {
    match properties.integer("_ChromaLocation") {
        Some(1) => ChromaLocation::Center,
        Some(2) => ChromaLocation::TopLeft,
        Some(3) => ChromaLocation::Top,
        Some(4) => ChromaLocation::BottomLeft,
        Some(5) => ChromaLocation::Bottom,
        _ => ChromaLocation::Left,
    }
}
