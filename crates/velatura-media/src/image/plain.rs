//! Formats that hold little but pixels, and are only read: still GIF, BMP, TGA and PNM.

use std::io::{BufRead, Cursor, Seek};

use ::image::codecs::gif::GifDecoder;
use ::image::{AnimationDecoder, ImageDecoder, ImageFormat, ImageReader};

use super::format::ANIMATION;
use super::{Alpha, Image, check_size};
use crate::Samples;
use crate::error::{Fault, refuse};

/// Whether a GIF has a second frame, even a damaged one.
pub(super) fn is_animated_gif(file: impl BufRead + Seek) -> bool {
    let Ok(mut decoder) = GifDecoder::new(file) else { return false };
    let mut frames = match decoder.set_limits(::image::Limits::default()) {
        Ok(()) => decoder.into_frames(),
        Err(_) => return false,
    };
    frames.next().is_some_and(|first| first.is_ok()) && frames.next().is_some()
}

pub(super) fn decode(bytes: &[u8], format: ImageFormat) -> Result<Image, Fault> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let (width, height) = (width as usize, height as usize);
    check_size(width, height)?;
    if format == ImageFormat::Gif && is_animated_gif(Cursor::new(bytes)) {
        refuse!("{ANIMATION}");
    }
    let (colour, icc, xmp) = (decoder.color_type(), decoder.icc_profile()?, decoder.xmp_metadata()?);
    let channels = usize::from(colour.channel_count());
    let samples = if colour.bytes_per_pixel() == colour.channel_count() {
        let mut samples = vec![0u8; width * height * channels];
        decoder.read_image(&mut samples)?;
        Samples::from_interleaved(&samples, channels)
    } else {
        let mut samples = vec![0u16; width * height * channels];
        decoder.read_image(bytemuck::cast_slice_mut(&mut samples))?;
        Samples::from_interleaved(&samples, channels)
    };
    let mut image = Image::decoded(width, height, samples, channels);
    // The decoder gives every GIF an alpha channel.
    if format == ImageFormat::Gif && image.samples.is_opaque() {
        image.alpha = Alpha::None;
    }
    (image.metadata.icc, image.metadata.xmp) = (icc, xmp);
    Ok(image)
}
