//! JPEG: baseline and progressive; grey, YCbCr, RGB, CMYK and YCCK.

use std::io::Cursor;

use jpeg_encoder::{ColorType, Encoder, PixelDensity, PixelDensityUnit, SamplingFactor};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Alpha, Image, MAX_SIDE, check_size, icc};
use crate::Samples;
use crate::error::{Fault, refuse};

const XMP_PREFIX: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const START_OF_SCAN: u8 = 0xDA;
const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];

pub(super) fn decode(bytes: &[u8]) -> Result<Image, Fault> {
    let (segments, scans) = split(bytes);
    if let Some(&(marker, &[bits, ..])) = segments.iter().find(|(m, _)| matches!(m, 0xC0..=0xC3 | 0xC9..=0xCB))
        && (marker > 0xC2 || bits != 8)
    {
        refuse!("is a lossless, arithmetic-coded or 12-bit JPEG, which cannot be read; convert it to PNG or TIFF");
    }
    let mut image = match decode_as(bytes, true) {
        // Viewers forgive stray bytes. They also paint the missing end of a file grey, which would lose the fault.
        Err(Fault::Codec(cause)) if scans.windows(2).any(|pair| pair == END_OF_IMAGE) => {
            let mut image = decode_as(bytes, false)?;
            image.notes.push(format!("the JPEG has a flaw ({cause}); check the result"));
            image
        }
        outcome => outcome?,
    };
    image.metadata.density = segments.iter().find_map(|&(_, data)| density(data));
    if segments.iter().any(|(_, data)| data.starts_with(b"MPF\0")) {
        image.notes.push("only the main picture is used, not the gain map, preview or view stored behind it".into());
        // XMP that lists those pictures would point past the end of the output.
        image.metadata.xmp.take_if(|xmp| xmp.windows(10).any(|name| name == b"Container:"));
    }
    Ok(image)
}

/// The marker and contents of each segment before the first scan, and the bytes from there on.
fn split(bytes: &[u8]) -> (Vec<(u8, &[u8])>, &[u8]) {
    let (mut segments, mut rest) = (Vec::new(), &bytes[2..]);
    while let &[0xFF, marker, high, low, ..] = rest
        && marker != START_OF_SCAN
        && let Some(data) = rest.get(4..2 + usize::from(u16::from_be_bytes([high, low])))
    {
        segments.push((marker, data));
        rest = &rest[4 + data.len()..];
    }
    (segments, rest)
}

fn density(segment: &[u8]) -> Option<[f64; 2]> {
    let &[_, _, unit @ (1 | 2), x0, x1, y0, y1, ..] = segment.strip_prefix(b"JFIF\0")? else { return None };
    Some([[x0, x1], [y0, y1]].map(|value| f64::from(u16::from_be_bytes(value)) * if unit == 2 { 2.54 } else { 1.0 }))
}

fn decode_as(bytes: &[u8], strict: bool) -> Result<Image, Fault> {
    let options = DecoderOptions::default().set_strict_mode(strict).set_max_width(MAX_SIDE).set_max_height(MAX_SIDE);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers()?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(width, height)?;
    let space = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        Some(ColorSpace::CMYK | ColorSpace::YCCK) => ColorSpace::CMYK,
        _ => ColorSpace::RGB,
    };
    decoder.set_options(options.jpeg_set_out_colorspace(space));
    let mut data = decoder.decode()?;
    let channels = space.num_components();
    if data.len() != width * height * channels {
        refuse!("has a layout of components that cannot be read; convert it to PNG or TIFF");
    }
    if space == ColorSpace::CMYK {
        // JPEG stores inks inverted.
        data.iter_mut().for_each(|ink| *ink = !*ink);
    }
    let mut image = Image::decoded(width, height, Samples::from_interleaved(&data, channels), channels);
    image.alpha = Alpha::None;
    image.metadata.icc = decoder.icc_profile();
    image.metadata.exif = decoder.exif().cloned();
    image.metadata.xmp = decoder.xmp().cloned();
    if space == ColorSpace::CMYK {
        icc::from_inks(&mut image);
    }
    Ok(image)
}

pub(super) fn encode(image: &mut Image, quality: u8) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, quality);
    encoder.set_sampling_factor(if quality >= 90 { SamplingFactor::R_4_4_4 } else { SamplingFactor::R_4_2_0 });
    let metadata = &image.metadata;
    if let Some([x, y]) = metadata.density.map(|density| density.map(|per_inch| per_inch.round() as u16)) {
        encoder.set_density(PixelDensity { density: (x, y), unit: PixelDensityUnit::Inches });
    }
    let added = [
        ("EXIF", metadata.exif.as_ref().map(|exif| encoder.add_exif_metadata(exif))),
        ("XMP", metadata.xmp.as_ref().map(|xmp| encoder.add_app_segment(1, [XMP_PREFIX, xmp].concat()))),
        ("ICC profile", metadata.icc.as_ref().map(|profile| encoder.add_icc_profile(profile))),
    ];
    for (name, _) in added.iter().filter(|(_, outcome)| matches!(outcome, Some(Err(_)))) {
        image.notes.push(format!("the {name} is too long for JPEG and is left out; .png keeps it"));
    }
    let colour = if image.grey { ColorType::Luma } else { ColorType::Rgb };
    encoder.encode(
        &image.samples.interleaved(image.channel_count()),
        image.width as u16,
        image.height as u16,
        colour,
    )?;
    Ok(bytes)
}
