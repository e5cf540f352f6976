//! Writing TIFF: ZIP-compressed strips, in the picture's own sample type.

use std::io::Write;

use exif::{Context, Field, In, Rational, Value};
use flate2::write::ZlibEncoder;
use rayon::prelude::*;
use tiff::tags::Tag;

use super::{IPTC, XMP, descriptive_fields, serialise};
use crate::Depth;
use crate::error::{Fault, refuse};
use crate::image::{Alpha, Image};

const ROWS_PER_STRIP: usize = 64;
const ZIP: u16 = 8;
/// What 32-bit offsets reach, less room for the tags.
const MAX_STRIP_BYTES: usize = 4000 << 20;

pub(in crate::image) fn encode(image: &mut Image) -> Result<Vec<u8>, Fault> {
    let mut data = image.samples.interleaved(image.channel_count());
    let row_bytes = data.len() / image.height;
    let strips = data.par_chunks_mut(row_bytes * ROWS_PER_STRIP).map(|strip| {
        strip.chunks_exact_mut(row_bytes).for_each(|row| predict(row, image.samples.depth(), image.channel_count()));
        let mut zip = ZlibEncoder::new(Vec::new(), flate2::Compression::new(2));
        zip.write_all(strip).and_then(|()| zip.finish())
    });
    let strips: Vec<Vec<u8>> = strips.collect::<Result<_, _>>()?;
    if strips.iter().map(Vec::len).sum::<usize>() > MAX_STRIP_BYTES {
        refuse!("would pass TIFF's limit of 4 GB; write .exr or .png");
    }
    let mut fields = storage_fields(image);
    match image.metadata.exif.take().map(descriptive_fields) {
        Some(Some(exif)) => fields.extend(exif),
        Some(None) => image.notes.push("the EXIF is damaged and is left out".into()),
        None => {}
    }
    fields.sort_by_key(|field| field.tag.number());
    Ok(serialise(&fields, &strips.iter().map(Vec::as_slice).collect::<Vec<_>>())?)
}

/// Replaces each integer sample by its difference from the pixel to its left.
fn predict(row: &mut [u8], depth: Depth, channels: usize) {
    match depth {
        Depth::U8 => (channels..row.len()).rev().for_each(|i| row[i] = row[i].wrapping_sub(row[i - channels])),
        Depth::U16 => {
            let row = row.as_chunks_mut().0;
            for i in (channels..row.len()).rev() {
                row[i] = u16::from_ne_bytes(row[i]).wrapping_sub(u16::from_ne_bytes(row[i - channels])).to_ne_bytes();
            }
        }
        Depth::F16 | Depth::F32 => {}
    }
}

fn storage_fields(image: &Image) -> Vec<Field> {
    let (depth, channels) = (image.samples.depth(), image.channel_count());
    let short = |value: u16| Value::Short(vec![value]);
    let long = |value: usize| Value::Long(vec![value as u32]);
    let bits = [8, 16, 16, 32][depth as usize];
    let density = image.metadata.density.unwrap_or([72.0; 2]);
    let [across, down] =
        density.map(|d| Value::Rational(vec![Rational { num: (d * 1e3).round() as u32, denom: 1000 }]));
    let mut tags = vec![
        (Tag::ImageWidth, long(image.width)),
        (Tag::ImageLength, long(image.height)),
        (Tag::BitsPerSample, Value::Short(vec![bits; channels])),
        (Tag::Compression, short(ZIP)),
        (Tag::PhotometricInterpretation, short(if image.grey { 1 } else { 2 })),
        (Tag::SamplesPerPixel, short(channels as u16)),
        (Tag::RowsPerStrip, long(ROWS_PER_STRIP)),
        (Tag::XResolution, across),
        (Tag::YResolution, down),
        (Tag::PlanarConfiguration, short(1)),
        (Tag::ResolutionUnit, short(2)),
        (Tag::Predictor, short(if depth.is_float() { 1 } else { 2 })),
        (Tag::SampleFormat, Value::Short(vec![if depth.is_float() { 3 } else { 1 }; channels])),
    ];
    if image.alpha != Alpha::None {
        tags.push((Tag::ExtraSamples, short(if image.alpha == Alpha::Premultiplied { 1 } else { 2 })));
    }
    tags.extend(image.metadata.xmp.clone().map(|xmp| (Tag::Unknown(XMP), Value::Byte(xmp))));
    tags.extend(image.metadata.iptc.clone().map(|records| (Tag::Unknown(IPTC), Value::Undefined(records, 0))));
    tags.extend(image.metadata.icc.clone().map(|profile| (Tag::IccProfile, Value::Undefined(profile, 0))));
    let field =
        |(tag, value): (Tag, _)| Field { tag: exif::Tag(Context::Tiff, tag.to_u16()), ifd_num: In::PRIMARY, value };
    tags.into_iter().map(field).collect()
}
