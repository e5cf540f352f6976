//! Fitting a picture to what a format can hold, with a note for everything that is lost.

use super::{Alpha, Format, Image, check_size, icc, text};
use crate::colour::{luma, recolour, srgb_decode};
use crate::error::{Fault, refuse};
use crate::{Depth, ViewTransform};

pub(super) fn fit(mut image: Image, format: Format) -> Result<Image, Fault> {
    if format != Format::Exr {
        leave_exr(&mut image, format)?;
    }
    let longest_side = match format {
        Format::WebP => 16383,
        // The format reaches 65535, but libjpeg, and so most viewers, stop here.
        Format::Jpeg => 65500,
        _ => usize::MAX,
    };
    let (width, height) = (image.width, image.height);
    if width.max(height) > longest_side {
        refuse!("{format} holds at most {longest_side} pixels a side, not {width}x{height}; write PNG or TIFF");
    }
    // A layer of luminance has no room for colour.
    image.grey |= image.metadata.exr.as_ref().is_some_and(|source| source.is_grey());
    if image.grey {
        image.samples = image.samples.map(image.samples.depth(), |pixel| recolour(pixel, |colour| [luma(colour); 3]));
    }
    fit_profile(&mut image, format);
    text::fit(&mut image, format);
    match format {
        Format::Exr => enter_exr(&mut image),
        Format::Tiff => {}
        _ => to_display(&mut image, format),
    }
    if format == Format::Jpeg {
        flatten(&mut image);
    }
    Ok(image)
}

/// Shows the data window within the display window, in Rec. 709.
fn leave_exr(image: &mut Image, format: Format) -> Result<(), Fault> {
    let data = image.window();
    if image.gamut().is_some() {
        image.samples = image.working().into_owned();
    }
    let Some(source) = image.metadata.exr.take() else { return Ok(()) };
    if source.has_other_channels() {
        image.notes.push(format!("{format} holds one layer, so the other channels are left out; .exr keeps them"));
    }
    let display = source.display_window();
    if display != data {
        check_size(display.width, display.height)?;
        image.samples = image.samples.gather(display.width * display.height, |index| data.index_of(display, index));
        (image.width, image.height) = (display.width, display.height);
        image.notes.push(format!("{format} has no data window, so it shows the display window"));
    }
    Ok(())
}

fn fit_profile(image: &mut Image, format: Format) {
    if format != Format::Png && image.metadata.icc.is_none() && image.metadata.png.is_unlike_srgb() {
        image.notes.push(format!("{format} cannot hold the source's gamma and colour tags; .png keeps them"));
    }
    let grey_file = image.grey && format != Format::WebP;
    if image.metadata.icc.as_deref().is_some_and(|profile| icc::is_grey(profile) != grey_file) {
        image.metadata.icc = None;
        image.notes.push("the ICC profile is left out: one of it and the output is grey, the other colour".into());
    }
}

/// OpenEXR is linear, premultiplied and without profiles.
fn enter_exr(image: &mut Image) {
    if image.metadata.exif.take().or(image.metadata.xmp.take()).is_some() {
        image.notes.push("OpenEXR cannot hold EXIF or XMP, so they are left out".into());
    }
    if image.metadata.exr.is_some() {
        return;
    }
    let depth = match image.samples.depth() {
        Depth::U8 | Depth::F16 => Depth::F16,
        Depth::U16 | Depth::F32 => Depth::F32,
    };
    if let Some(profile) = image.metadata.icc.take() {
        let converted = (!image.linear).then(|| icc::to_srgb(&image.samples, &profile)).flatten();
        let fate = if converted.is_some() { "the colours are converted to Rec. 709" } else { "it is left out" };
        image.notes.push(format!("OpenEXR cannot hold an ICC profile, so {fate}"));
        if let Some(samples) = converted {
            image.samples = samples;
        }
    }
    let (linear, alpha) = (image.linear, image.alpha);
    image.samples = image.samples.map(depth, |pixel| match (linear, alpha) {
        (true, Alpha::Premultiplied) => pixel,
        (true, _) => recolour(pixel, |colour| colour.map(|c| c * pixel[3])),
        (false, _) => recolour(straight(pixel, alpha), |colour| colour.map(|c| srgb_decode(c) * pixel[3])),
    });
}

/// PNG, JPEG and WebP hold integers with straight alpha.
fn to_display(image: &mut Image, format: Format) {
    let (from, alpha) = (image.samples.depth(), image.alpha);
    let to = if from == Depth::U8 || format != Format::Png { Depth::U8 } else { Depth::U16 };
    let encode = image.is_scene_light();
    let view = image.view_transform;
    if encode {
        // A profile for linear samples would be wrong for encoded ones.
        image.metadata.icc = None;
        image.linear = false;
        if view == ViewTransform::Standard {
            image
                .notes
                .push(format!("{format} gets sRGB, clipped at 1; .exr and .tif keep linear light and its range"));
        }
    } else if from != to {
        image.notes.push(format!("{format} holds fewer bits than the source; .tif keeps them all"));
    }
    if from != to || alpha == Alpha::Premultiplied {
        let show = |colour| if encode { view.show(colour) } else { colour };
        image.samples = image.samples.map(to, |pixel| recolour(straight(pixel, alpha), show));
        image.alpha = if alpha == Alpha::None { Alpha::None } else { Alpha::Straight };
    }
}

fn straight(pixel: [f32; 4], alpha: Alpha) -> [f32; 4] {
    if alpha == Alpha::Premultiplied && pixel[3] > 0.0 { recolour(pixel, |c| c.map(|c| c / pixel[3])) } else { pixel }
}

fn flatten(image: &mut Image) {
    if std::mem::replace(&mut image.alpha, Alpha::None) != Alpha::None && !image.samples.is_opaque() {
        image.samples = image.samples.map(Depth::U8, |p| recolour(p, |colour| colour.map(|c| 1.0 + (c - 1.0) * p[3])));
        image.notes.push("JPEG has no alpha, so the picture is laid over white; .png keeps it".into());
    }
}
