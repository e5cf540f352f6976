//! PNG of every colour type, with its colour and text chunks.

use std::io::Cursor;

use png::text_metadata::{ITXtChunk, TEXtChunk, ZTXtChunk};
use png::{BitDepth, ColorType, Info, PixelDimensions, Unit};

use super::{Image, Metadata, check_size, iptc};
use crate::error::{Fault, refuse};
use crate::{Depth, Samples};

const XMP_KEYWORD: &str = "XML:com.adobe.xmp";
const METRES_PER_INCH: f64 = 0.0254;
/// Room for profiles, text and the decoder's rows.
const DECODER_BYTES: usize = 256 << 20;

/// The chunks that only another PNG can hold.
#[derive(Clone, Debug, Default)]
pub(super) struct Chunks {
    gamma: Option<png::ScaledFloat>,
    chromaticities: Option<png::SourceChromaticities>,
    srgb: Option<png::SrgbRenderingIntent>,
    code_points: Option<[u8; 4]>,
    text: Vec<TEXtChunk>,
    compressed_text: Vec<ZTXtChunk>,
    utf8_text: Vec<ITXtChunk>,
}

/// The chunks that are carried, or that only say how the old pixels were stored.
const ACCOUNTED_FOR: &str = "IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP tEXt zTXt iTXt eXIf pHYs sBIT bKGD tIME \
    hIST sPLT acTL fcTL fdAT iDOT orNT";

impl Chunks {
    fn all_texts(&self) -> impl Iterator<Item = (String, String)> {
        let plain = self.text.iter().map(|chunk| (chunk.keyword.clone(), chunk.text.clone()));
        let compressed =
            self.compressed_text.iter().map(|chunk| (chunk.keyword.clone(), chunk.get_text().unwrap_or_default()));
        let utf8 = self.utf8_text.iter().map(|chunk| (chunk.keyword.clone(), chunk.get_text().unwrap_or_default()));
        plain.chain(compressed).chain(utf8)
    }

    /// The keyword and words of each text, but for IPTC's records and the times of the file that ImageMagick read.
    pub fn texts(&self) -> Vec<(String, String)> {
        self.all_texts().filter(|(keyword, _)| keyword != iptc::PNG_KEYWORD && !keyword.starts_with("date:")).collect()
    }

    pub fn add_text(&mut self, keyword: &str, text: &str) {
        self.utf8_text.push(ITXtChunk::new(keyword, text));
    }

    /// States H.273's primaries and transfer curve.
    #[cfg(not(target_family = "wasm"))]
    pub fn set_code_points(&mut self, [primaries, transfer]: [u8; 2]) {
        self.code_points = Some([primaries, transfer, 0, 1]);
    }

    /// Whether the picture would look different without these chunks.
    pub fn is_unlike_srgb(&self) -> bool {
        let odd_gamma = self.gamma.is_some_and(|gamma| (gamma.into_value() - 0.4545).abs() > 0.01);
        self.code_points.map_or(self.srgb.is_none() && odd_gamma, |points| points[..2] != [1, 13])
    }
}

/// Whether a file is a PNG of several frames.
pub fn is_animated_png(path: &std::path::Path) -> bool {
    let reader =
        std::fs::File::open(path).ok().map(|file| png::Decoder::new(std::io::BufReader::new(file)).read_info());
    reader.and_then(|reader| reader.ok()?.info().animation_control).is_some_and(|animation| animation.num_frames > 1)
}

pub(super) fn decode(bytes: &[u8]) -> Result<Image, Fault> {
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(bytes), png::Limits { bytes: DECODER_BYTES });
    decoder.set_transformations(png::Transformations::EXPAND);
    let header = decoder.read_header_info()?;
    let (width, height) = (header.width as usize, header.height as usize);
    check_size(width, height)?;
    let mut reader = decoder.read_info()?;
    if let Some(frames) = reader.info().animation_control.map(|animation| animation.num_frames).filter(|&n| n > 1) {
        refuse!("is an animation of {frames} frames; render it as video, with an output such as out.mkv");
    }
    let (colour, depth) = reader.output_color_type();
    let channels = colour.samples();
    let samples = if depth == BitDepth::Sixteen {
        Samples::decoded(width * height, channels, |samples: &mut [u16]| {
            reader.next_frame(bytemuck::cast_slice_mut(samples))?;
            samples.iter_mut().for_each(|sample| *sample = u16::from_be(*sample));
            Ok(())
        })
    } else {
        Samples::decoded(width * height, channels, |samples| reader.next_frame(samples).map(drop))
    }?;
    let mut image = Image::decoded(width, height, samples, channels);
    // EXIF and text may follow the pixels.
    if let Err(error) = reader.finish() {
        image.notes.push(format!("the file is damaged after its pixels ({error})"));
    }
    image.metadata = metadata(reader.info());
    let records = image.metadata.png.all_texts().find(|(keyword, _)| keyword == iptc::PNG_KEYWORD);
    image.metadata.iptc = records.and_then(|(_, text)| iptc::from_png_text(&text));
    let unknown = unknown_chunks(bytes);
    if !unknown.is_empty() {
        image.notes.push(format!("these chunks of the PNG are left out: {}", unknown.join(", ")));
    }
    Ok(image)
}

fn unknown_chunks(file: &[u8]) -> Vec<String> {
    let (mut names, mut rest) = (Vec::new(), &file[8..]);
    while let Some((length, after)) = rest.split_first_chunk()
        && let Some(name) = after.get(..4).filter(|&name| name != b"IEND" && name.iter().all(u8::is_ascii_alphabetic))
    {
        let name =
            if name == b"caBX" { "content credentials".into() } else { String::from_utf8_lossy(name).into_owned() };
        if !ACCOUNTED_FOR.split_whitespace().any(|known| known == name) && !names.contains(&name) {
            names.push(name);
        }
        // Its name, its data and its checksum.
        rest = after.get((u32::from_be_bytes(*length) as usize).saturating_add(8)..).unwrap_or_default();
    }
    names
}

fn metadata(info: &Info<'_>) -> Metadata {
    let (xmp, utf8_text): (Vec<_>, _) = info.utf8_text.iter().cloned().partition(|text| text.keyword == XMP_KEYWORD);
    let code_points = info
        .coding_independent_code_points
        .map(|points| [points.color_primaries, points.transfer_function, 0, points.is_video_full_range_image.into()]);
    let per_metre = info.pixel_dims.filter(|dimensions| dimensions.unit == Unit::Meter);
    Metadata {
        icc: info.icc_profile.as_deref().map(<[u8]>::to_vec),
        exif: info.exif_metadata.as_deref().map(<[u8]>::to_vec),
        xmp: xmp.first().and_then(|text| text.get_text().ok()).map(String::into_bytes),
        density: per_metre.map(|d| [d.xppu, d.yppu].map(|pixels| f64::from(pixels) * METRES_PER_INCH)),
        png: Chunks {
            gamma: info.gama_chunk,
            chromaticities: info.chrm_chunk,
            srgb: info.srgb,
            code_points,
            text: info.uncompressed_latin1_text.clone(),
            compressed_text: info.compressed_latin1_text.clone(),
            utf8_text,
        },
        ..Metadata::default()
    }
}

fn info(image: &Image) -> Info<'_> {
    let Metadata { icc, exif, xmp, density, iptc, png: chunks, .. } = &image.metadata;
    let mut info = Info::with_size(image.width as u32, image.height as u32);
    info.color_type =
        [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba][image.channel_count() - 1];
    info.bit_depth = if image.samples.depth() == Depth::U16 { BitDepth::Sixteen } else { BitDepth::Eight };
    info.icc_profile = icc.as_deref().map(Into::into);
    info.exif_metadata = exif.as_deref().map(Into::into);
    info.pixel_dims = density.map(|density| {
        let [xppu, yppu] = density.map(|per_inch| (per_inch / METRES_PER_INCH).round() as u32);
        PixelDimensions { xppu, yppu, unit: Unit::Meter }
    });
    info.source_gamma = chunks.gamma;
    info.source_chromaticities = chunks.chromaticities;
    info.srgb = chunks.srgb.filter(|_| icc.is_none());
    info.uncompressed_latin1_text.clone_from(&chunks.text);
    info.compressed_latin1_text.clone_from(&chunks.compressed_text);
    if let Some(records) = iptc.as_deref().filter(|_| chunks.all_texts().all(|text| text.0 != iptc::PNG_KEYWORD)) {
        info.compressed_latin1_text.push(ZTXtChunk::new(iptc::PNG_KEYWORD, iptc::to_png_text(records)));
    }
    info.utf8_text.clone_from(&chunks.utf8_text);
    info.utf8_text.extend(xmp.as_deref().map(|xmp| ITXtChunk::new(XMP_KEYWORD, String::from_utf8_lossy(xmp))));
    info
}

/// This takes the image's pixels.
pub(super) fn encode(image: &mut Image) -> Result<Vec<u8>, Fault> {
    let depth = image.samples.depth();
    let mut data =
        std::mem::replace(&mut image.samples, Samples::zeroed(depth, 0)).into_interleaved(image.channel_count());
    if depth == Depth::U16 {
        data.as_chunks_mut().0.iter_mut().for_each(|pair| *pair = u16::from_ne_bytes(*pair).to_be_bytes());
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::with_info(&mut bytes, info(image))?;
    encoder.set_compression(png::Compression::Fast);
    // Trying every filter on each row takes a fifth longer, and leaves most photographs within 2% of this size.
    encoder.set_filter(png::Filter::Paeth);
    let mut writer = encoder.write_header()?;
    if let Some(points) = image.metadata.png.code_points {
        writer.write_chunk(png::chunk::cICP, &points)?;
    }
    writer.write_image_data(&data)?;
    writer.finish()?;
    Ok(bytes)
}
