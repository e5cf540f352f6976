//! JPEG: baseline and progressive; grey, YCbCr, RGB, CMYK and YCCK, at any sampling.

mod segments;

use std::io::Cursor;

use jpeg_encoder::{ColorType, Encoder, PixelDensity, PixelDensityUnit, SamplingFactor};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Alpha, Image, MAX_SIDE, check_size, icc, iptc};
use crate::Samples;
use crate::error::{Fault, refuse};
use segments::XMP_PREFIX;
pub(super) use segments::{Extras, MAX_SEGMENT};

const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];

pub(super) fn decode(bytes: &[u8]) -> Result<Image, Fault> {
    let (segments, scans) = segments::split(bytes);
    let frame = segments.iter().find(|(marker, _)| matches!(marker, 0xC0..=0xC3 | 0xC9..=0xCB));
    if let Some(&(marker, &[bits, ..])) = frame
        && (marker > 0xC2 || bits != 8)
    {
        refuse!("is a lossless, arithmetic-coded or 12-bit JPEG, which cannot be read; convert it to PNG or TIFF");
    }
    let is_usual = frame.is_none_or(|(_, frame)| has_usual_sampling(frame));
    let decode =
        |bytes: &[u8], strict| if is_usual { decode_quickly(bytes, strict) } else { decode_any_sampling(bytes) };
    let mut image = match decode(bytes, true) {
        // Viewers forgive stray bytes. They also paint the missing end of a file grey, which would lose the fault.
        Err(Fault::Codec(cause)) if scans.windows(2).any(|pair| pair == END_OF_IMAGE) => {
            let mut image = decode(bytes, false)?;
            image.notes.push(format!("the JPEG has a flaw ({cause}); check the result"));
            image
        }
        Err(Fault::Codec(cause)) => {
            // If only the marker is missing, no pixel depends on what follows the last byte.
            let ending = |filler: u8| decode(&[bytes, &[filler; 16], &END_OF_IMAGE].concat(), false).ok();
            let whole = ending(0x00).zip(ending(0xA5)).filter(|(one, other)| one.samples == other.samples);
            let (mut image, _) = whole.ok_or(Fault::Codec(cause))?;
            image.notes.push("the JPEG lacks its end marker; check the result".into());
            image
        }
        outcome => outcome?,
    };
    segments::describe(&mut image, &segments);
    Ok(image)
}

/// Whether the first component is sampled once or twice each way, and the others once or as it is.
fn has_usual_sampling(frame_header: &[u8]) -> bool {
    let factors: Vec<u8> = frame_header.iter().skip(7).step_by(3).copied().collect();
    let Some((first, others)) = factors.split_first() else { return true };
    matches!(first, 0x11 | 0x12 | 0x21 | 0x22) && others.iter().all(|other| *other == 0x11 || other == first)
}

fn decode_quickly(bytes: &[u8], strict: bool) -> Result<Image, Fault> {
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
    if space == ColorSpace::CMYK {
        // JPEG stores inks inverted.
        data.iter_mut().for_each(|ink| *ink = !*ink);
    }
    picture([width, height, space.num_components()], &data, decoder.icc_profile(), decoder.exif().cloned())
}

fn decode_any_sampling(bytes: &[u8]) -> Result<Image, Fault> {
    let mut decoder = jpeg_decoder::Decoder::new(bytes);
    decoder.read_info()?;
    let Some(info) = decoder.info() else { return Err(Fault::Codec("it has no frame".into())) };
    let (width, height) = (usize::from(info.width), usize::from(info.height));
    check_size(width, height)?;
    let data = decoder.decode()?;
    let exif = decoder.exif_data().map(<[u8]>::to_vec);
    picture([width, height, info.pixel_format.pixel_bytes()], &data, decoder.icc_profile(), exif)
}

/// Four channels are inks.
fn picture(
    [width, height, channels]: [usize; 3],
    data: &[u8],
    icc: Option<Vec<u8>>,
    exif: Option<Vec<u8>>,
) -> Result<Image, Fault> {
    if data.len() != width * height * channels {
        refuse!("has a layout of components that cannot be read; convert it to PNG or TIFF");
    }
    let mut image = Image::decoded(width, height, Samples::from_interleaved(data, channels), channels);
    image.alpha = Alpha::None;
    (image.metadata.icc, image.metadata.exif) = (icc, exif);
    if channels == 4 {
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
    for segment in &metadata.jpeg.extended_xmp {
        encoder.add_app_segment(1, segment.clone())?;
    }
    let records = metadata.iptc.as_deref().map(iptc::to_resource).unwrap_or_default();
    for part in [&records[..], &metadata.jpeg.resources].concat().chunks(MAX_SEGMENT - iptc::PHOTOSHOP.len()) {
        encoder.add_app_segment(13, [iptc::PHOTOSHOP, part].concat())?;
    }
    let colour = if image.grey { ColorType::Luma } else { ColorType::Rgb };
    let (width, height) = (u16::try_from(image.width)?, u16::try_from(image.height)?);
    encoder.encode(&image.samples.interleaved(image.channel_count()), width, height, colour)?;
    segments::insert_comments(&mut bytes, &metadata.jpeg.comments);
    Ok(bytes)
}
