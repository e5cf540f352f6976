//! JPEG XL, which is only read.

use jxl_oxide::image::BitDepth;
use jxl_oxide::{AuxBoxData, FrameBufferSample, JxlImage, Render};

use super::{Alpha, Choice, Image, check_size, icc, orientation};
use crate::error::{Fault, refuse};
use crate::{Sample, Samples};

/// H.273's code for linear light.
const LINEAR: u8 = 8;

fn fault(error: Box<dyn std::error::Error + Send + Sync>) -> Fault {
    Fault::Codec(error.to_string())
}

pub(super) fn decode(bytes: &[u8], choice: &Choice) -> Result<Image, Fault> {
    let file = JxlImage::builder().read(bytes).map_err(fault)?;
    let (width, height) = (file.width() as usize, file.height() as usize);
    check_size(width, height)?;
    if !file.is_loading_done() {
        return Err(Fault::Codec("its last frame is missing".into()));
    }
    if file.pixel_format().has_black() {
        refuse!("is a CMYK JPEG XL, which cannot be read; convert it to RGB");
    }
    let frame = file.render_frame(choice.page_among(file.num_loaded_keyframes(), "frames")?).map_err(fault)?;
    let (header, channels) = (&file.image_header().metadata, file.pixel_format().channels());
    let samples = match header.bit_depth {
        BitDepth::FloatSample { .. } => samples::<f32>(&frame),
        depth if depth.bits_per_sample() > 8 => samples::<u16>(&frame),
        _ => samples::<u8>(&frame),
    };
    let mut image = Image::decoded(width, height, samples, channels);
    if header.ec_info.iter().find_map(|channel| channel.alpha_associated()) == Some(true) {
        image.alpha = Alpha::Premultiplied;
    }
    if header.ec_info.iter().any(|channel| !channel.is_alpha()) {
        image.notes.push("extra channels that are not alpha are left out".into());
    }

    let code_points = file.rendered_cicp().map(|[primaries, transfer, ..]| [primaries, transfer]);
    image.linear &= code_points.is_none_or(|[_, transfer]| transfer == LINEAR);
    match code_points {
        Some(points @ ([1, 13] | [_, 16 | 18])) => icc::describe(&mut image, points),
        _ => image.metadata.icc = Some(file.rendered_icc()),
    }
    if let Ok(AuxBoxData::Data(exif)) = file.aux_boxes().first_exif() {
        image.metadata.exif = exif.payload().get(exif.tiff_header_offset() as usize..).map(<[u8]>::to_vec);
    }
    if let AuxBoxData::Data(xmp) = file.aux_boxes().first_xml() {
        image.metadata.xmp = Some(xmp.to_vec());
    }
    orientation::declare_upright(&mut image);
    Ok(image)
}

/// The upright pixels.
fn samples<T: Sample + FrameBufferSample>(frame: &Render) -> Samples {
    let mut stream = frame.stream();
    let channels = stream.channels() as usize;
    let mut samples = vec![T::default(); stream.width() as usize * stream.height() as usize * channels];
    stream.write_to_buffer(&mut samples);
    Samples::from_interleaved(&samples, channels)
}
