//! WebP: lossy and lossless in, lossless out.

use std::io::Cursor;

use image_webp::{ColorType, WebPDecoder, WebPEncoder};

use super::{Choice, Image, check_size};
use crate::Samples;
use crate::error::Fault;

pub(super) fn decode(bytes: &[u8], choice: &Choice) -> Result<Image, Fault> {
    let mut decoder = WebPDecoder::new(Cursor::new(bytes))?;
    // No chunk is longer than the file.
    decoder.set_memory_limit(bytes.len());
    let (width, height) = decoder.dimensions();
    let (width, height) = (width as usize, height as usize);
    check_size(width, height)?;
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    let frames = decoder.is_animated().then(|| decoder.num_frames() as usize);
    let frame = frames.map(|count| choice.page_among(count, "frames")).transpose()?;
    let mut data = vec![0; width * height * channels];
    match frame {
        Some(frame) => (0..=frame).try_for_each(|_| decoder.read_frame(&mut data).map(drop))?,
        None => decoder.read_image(&mut data)?,
    }
    let mut image = Image::decoded(width, height, Samples::from_interleaved(&data, channels), channels);
    image.metadata.icc = decoder.icc_profile()?;
    image.metadata.exif = decoder.exif_metadata()?;
    image.metadata.xmp = decoder.xmp_metadata()?;
    Ok(image)
}

pub(super) fn encode(image: &Image) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    let mut encoder = WebPEncoder::new(&mut bytes);
    encoder.set_icc_profile(image.metadata.icc.clone().unwrap_or_default());
    encoder.set_exif_metadata(image.metadata.exif.clone().unwrap_or_default());
    encoder.set_xmp_metadata(image.metadata.xmp.clone().unwrap_or_default());
    let channels = image.channel_count();
    let colour = [ColorType::L8, ColorType::La8, ColorType::Rgb8, ColorType::Rgba8][channels - 1];
    encoder.encode(&image.samples.interleaved(channels), image.width as u32, image.height as u32, colour)?;
    Ok(bytes)
}
