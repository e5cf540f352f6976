//! Reading TIFF: strips or tiles, chunky or planar; grey, palette, RGB, YCbCr and CMYK.

use std::io::Cursor;

use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{Tag, Type, ValueBuffer};
use tiff::{ColorType, TiffError};

use super::packed::Packed;
use super::{IPTC, XMP, descriptive_fields, serialise};
use crate::colour::recolour;
use crate::error::{Fault, refuse};
use crate::image::exif::Tags;
use crate::image::{Alpha, Choice, Image, MAX_BYTES, check_size, icc, orientation};
use crate::{Depth, Sample, Samples};

type Reader<'a> = Decoder<Cursor<&'a [u8]>>;

const BLACK_IS_ZERO: usize = 1;
const PALETTE: usize = 3;
const RECORD_START: u8 = 0x1C;
const DNG_VERSION: u16 = 50706;
const SUB_DIRECTORIES: u16 = 330;
const PHOTOSHOP_LAYERS: u16 = 37724;

fn fault(error: TiffError) -> Fault {
    match error {
        TiffError::UnsupportedError(what) => {
            let cause = format!("is a kind of TIFF that cannot be read ({what}); save it as RGB with LZW or ZIP");
            Fault::Refused(cause.into())
        }
        error => error.into(),
    }
}

pub(in crate::image) fn decode(mut bytes: Vec<u8>, choice: &Choice) -> Result<Image, Fault> {
    let pages = pages(&bytes).map_err(fault)?;
    let (index, directory) = pages[choice.page_among(pages.len(), "pages")?];
    // The decoder refuses palettes, but reads their indices as grey.
    let mut tags = Tags(&mut bytes);
    let photometric = Tag::PhotometricInterpretation.to_u16();
    let paletted = tags.first().is_some() && tags.get(directory, photometric) == Some(PALETTE);
    if paletted {
        tags.set(directory, photometric, BLACK_IS_ZERO);
    }
    let packed = Packed::disguise(&mut tags, directory);
    let mut limits = Limits::default();
    limits.decoding_buffer_size = usize::try_from(MAX_BYTES).unwrap_or(usize::MAX);
    limits.intermediate_buffer_size = bytes.len().max(limits.intermediate_buffer_size);
    limits.ifd_value_size = bytes.len().max(limits.ifd_value_size);
    let mut reader = Decoder::new(Cursor::new(&bytes[..])).map_err(fault)?.with_limits(limits);
    reader.seek_to_image(index).map_err(fault)?;
    if has(&mut reader, DNG_VERSION) || (has(&mut reader, SUB_DIRECTORIES) && is_thumbnail(&mut reader)) {
        refuse!("is a camera raw file; develop it to TIFF or JPEG first");
    }
    let mut image = match packed {
        Some(packed) => packed_picture(&mut reader, packed)?,
        None => picture(&mut reader, paletted)?,
    };
    describe(&mut reader, &mut image);
    match descriptive_fields(bytes) {
        Some(fields) => image.metadata.exif = (!fields.is_empty()).then(|| serialise(&fields, &[]).ok()).flatten(),
        None => image.notes.push("any EXIF in this BigTIFF is left out".into()),
    }
    Ok(image)
}

fn has(reader: &mut Reader<'_>, tag: u16) -> bool {
    reader.image_ifd().find_entry(Tag::from_u16_exhaustive(tag)).is_some()
}

fn number(reader: &mut Reader<'_>, tag: Tag) -> Option<usize> {
    reader.find_tag_unsigned_vec(tag).ok()??.first().copied()
}

fn blob(reader: &mut Reader<'_>, tag: Tag) -> Option<Vec<u8>> {
    let entry = reader.image_ifd().find_entry(tag)?;
    if entry.count() > reader.inner().get_ref().len() as u64 {
        return None;
    }
    let mut buffer = ValueBuffer::empty(Type::BYTE);
    reader.image_ifd().find_tag_buf(tag, &mut buffer).ok()??;
    Some(buffer.as_bytes().to_vec())
}

fn is_thumbnail(reader: &mut Reader<'_>) -> bool {
    number(reader, Tag::NewSubfileType).is_some_and(|kind| kind & 1 == 1)
}

/// The index and offset of the first directory, and of each later one that is not a smaller copy.
fn pages(bytes: &[u8]) -> Result<Vec<(usize, usize)>, TiffError> {
    let mut reader = Decoder::new(Cursor::new(bytes))?;
    let mut pages = Vec::new();
    for index in 0.. {
        if index == 0 || !is_thumbnail(&mut reader) {
            pages.push((index, reader.ifd_pointer().map_or(0, |pointer| pointer.0 as usize)));
        }
        if !reader.more_images() {
            break;
        }
        reader.next_image()?;
    }
    Ok(pages)
}

fn picture(reader: &mut Reader<'_>, paletted: bool) -> Result<Image, Fault> {
    let (width, height) = reader.dimensions().map_err(fault)?;
    let (width, height) = (width as usize, height as usize);
    check_size(width, height)?;
    let colour = reader.colortype().map_err(fault)?;
    let (channels, bits) = (usize::from(colour.num_samples()), colour.bit_depth());
    let whole_bytes = matches!(bits, 8 | 16 | 32 | 64) || (channels == 1 && matches!(bits, 1 | 2 | 4));
    if !whole_bytes || channels > 4 || matches!(colour, ColorType::Lab(_)) {
        refuse!("holds {colour:?} samples, which cannot be read; save it as 8-bit, 16-bit or float RGB");
    }
    let mut data = DecodingResult::U8(Vec::new());
    let planes = reader.read_image_to_buffer(&mut data).map_err(fault)?.planes;
    let count = width * height;
    let samples = match data {
        DecodingResult::U8(data) if bits < 8 => Samples::from_interleaved(&unpack(&data, width, bits.into()), 1),
        DecodingResult::U8(data) => interleave(&data, count, channels, planes),
        DecodingResult::U16(data) => interleave(&data, count, channels, planes),
        DecodingResult::F16(data) => interleave(&data, count, channels, planes),
        DecodingResult::F32(data) => interleave(&data, count, channels, planes),
        _ => refuse!("holds signed, 32-bit integer or 64-bit samples; save it as 8-bit, 16-bit or 32-bit float"),
    };
    let mut image = Image::decoded(width, height, samples, channels);
    image.metadata.icc = blob(reader, Tag::IccProfile);
    match colour {
        ColorType::CMYK(_) => {
            image.alpha = Alpha::None;
            icc::from_inks(&mut image);
        }
        ColorType::YCbCr(_) => image.samples = image.samples.map(image.samples.depth(), |p| recolour(p, from_ycbcr)),
        _ if paletted => look_up(&mut image, &reader.get_tag_u16_vec(Tag::ColorMap)?, bits)?,
        _ => {}
    }
    if image.alpha == Alpha::Straight && number(reader, Tag::ExtraSamples) == Some(1) {
        image.alpha = Alpha::Premultiplied;
    }
    if number(reader, Tag::SamplesPerPixel).is_some_and(|stored| stored > channels) {
        image.notes.push("extra channels that are not alpha are left out".into());
    }
    Ok(image)
}

fn packed_picture(reader: &mut Reader<'_>, packed: Packed) -> Result<Image, Fault> {
    let height = reader.dimensions().map_err(fault)?.1 as usize;
    check_size(packed.width, height)?;
    let DecodingResult::U8(data) = reader.read_image().map_err(fault)? else {
        refuse!("holds samples that cannot be read; save it as 8-bit, 16-bit or float RGB");
    };
    let mut image = Image::decoded(packed.width, height, packed.unpack(&data), packed.channels);
    image.metadata.icc = blob(reader, Tag::IccProfile);
    if image.alpha == Alpha::Straight && packed.is_premultiplied {
        image.alpha = Alpha::Premultiplied;
    }
    Ok(image)
}

/// Widens samples of 1, 2 or 4 bits, whose rows start on whole bytes.
fn unpack(data: &[u8], width: usize, bits: usize) -> Vec<u8> {
    let max = (1 << bits) - 1;
    let sample = move |row: &[u8], x: usize| (row[x * bits / 8] >> (8 - bits - x * bits % 8) & max) * (255 / max);
    data.chunks_exact((width * bits).div_ceil(8)).flat_map(|row| (0..width).map(move |x| sample(row, x))).collect()
}

fn interleave<T: Sample>(data: &[T], count: usize, channels: usize, planes: usize) -> Samples {
    if planes == 1 {
        return Samples::from_interleaved(data, channels);
    }
    let chunky: Vec<T> = (0..count * channels).map(|i| data[i % channels * count + i / channels]).collect();
    Samples::from_interleaved(&chunky, channels)
}

fn from_ycbcr([y, cb, cr]: [f32; 3]) -> [f32; 3] {
    let (cb, cr) = (cb - 128.0 / 255.0, cr - 128.0 / 255.0);
    [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb]
}

fn look_up(image: &mut Image, palette: &[u16], bits: u8) -> Result<(), Fault> {
    let entries = palette.len() / 3;
    if bits > 16 || entries != 1 << bits {
        refuse!("has a palette of {entries} colours for {bits}-bit indices");
    }
    image.grey = false;
    image.samples = image.samples.map(Depth::U8, |pixel| {
        let index = ((pixel[0] * (entries - 1) as f32).round() as usize).min(entries - 1);
        recolour(pixel, |_| [0, 1, 2].map(|channel| (palette[channel * entries + index].to_be_bytes()[0]).unit()))
    });
    Ok(())
}

fn describe(reader: &mut Reader<'_>, image: &mut Image) {
    image.metadata.xmp = blob(reader, Tag::from_u16_exhaustive(XMP));
    image.metadata.iptc = blob(reader, Tag::from_u16_exhaustive(IPTC)).map(|mut records| {
        // Photoshop declares them as 32-bit numbers, which the decoder has put in this machine's byte order.
        if records.first() != Some(&RECORD_START) && records.get(3) == Some(&RECORD_START) {
            records.as_chunks_mut::<4>().0.iter_mut().for_each(|number| number.reverse());
        }
        records
    });
    let per_inch = match number(reader, Tag::ResolutionUnit) {
        None | Some(2) => Some(1.0),
        Some(3) => Some(2.54),
        _ => None,
    };
    let mut density = |tag| match reader.get_tag_u32_vec(tag).ok()?[..] {
        [pixels, length @ 1..=u32::MAX] => Some(f64::from(pixels) / f64::from(length) * per_inch?),
        _ => None,
    };
    image.metadata.density = density(Tag::XResolution).zip(density(Tag::YResolution)).map(Into::into);
    if has(reader, PHOTOSHOP_LAYERS) {
        image.notes.push("the flattened picture is used, and Photoshop's layers are left out".into());
    }
    orientation::turn(image, number(reader, Tag::Orientation).unwrap_or(1));
}
