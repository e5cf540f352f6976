//! PNG, JPEG and WebP textures.

use super::{Result, at_most};
use crate::model::Image;
use std::io::Cursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

const MOST_SIDE: u32 = 16384;
/// All images together. They take 2 GiB.
const MOST_PIXELS: u64 = 1 << 29;

type Fault = Box<dyn std::error::Error>;
/// Refuses a size before memory is taken for it.
type Check<'a> = &'a dyn Fn([u32; 2]) -> Result<[u32; 2]>;

/// Goes by the bytes, since a file's MIME type is often wrong. `earlier` are the images before it.
pub(super) fn decode(bytes: &[u8], earlier: &[Image]) -> Result<Image> {
    let check = |[width, height]: [u32; 2]| {
        if width.min(height) == 0 || width.max(height) > MOST_SIDE {
            return Err(format!("it is {width}x{height}, and a side may have 1 to {MOST_SIDE} pixels"));
        }
        let before: u64 = earlier.iter().map(|image| image.pixels.len() as u64).sum();
        at_most(before + u64::from(width * height), MOST_PIXELS, "pixels in its textures").map(|()| [width, height])
    };
    let decoded = match bytes {
        [0x89, b'P', b'N', b'G', ..] => png(bytes, &check),
        [0xff, 0xd8, ..] => jpeg(bytes, &check),
        [b'R', b'I', b'F', b'F', ..] => webp(bytes, &check),
        _ => return Err("it is not PNG, JPEG or WebP: export the textures as one of those".into()),
    };
    let (size, samples) = decoded.map_err(|fault| fault.to_string())?;
    let pixels = match samples.len() / (size[0] * size[1]) as usize {
        1 => samples.iter().map(|&grey| [grey, grey, grey, 255]).collect(),
        2 => samples.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect(),
        3 => samples.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect(),
        _ => samples.as_chunks().0.to_vec(),
    };
    if pixels.len() == (size[0] * size[1]) as usize { Ok(Image { size, pixels }) } else { Err("it is broken".into()) }
}

fn png(bytes: &[u8], check: Check) -> Result<([u32; 2], Vec<u8>), Fault> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let size = check(reader.info().size().into())?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    reader.next_frame(&mut samples)?;
    Ok((size, samples))
}

fn jpeg(bytes: &[u8], check: Check) -> Result<([u32; 2], Vec<u8>), Fault> {
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGB);
    let options = options.set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers()?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    Ok((check([width as u32, height as u32])?, decoder.decode()?))
}

fn webp(bytes: &[u8], check: Check) -> Result<([u32; 2], Vec<u8>), Fault> {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes))?;
    let size = check(decoder.dimensions().into())?;
    let mut samples = vec![0; decoder.output_buffer_size().ok_or("it is too large")?];
    decoder.read_image(&mut samples)?;
    Ok((size, samples))
}
