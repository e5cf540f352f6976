//! OpenEXR. The whole file is kept beside the picture, and writing replaces only the chosen layer's colour.

mod beside;
mod channels;
mod enlarge;
mod layers;

use std::io::Cursor;
use std::sync::Arc;

pub use channels::{Channels, Window};
use exr::meta::{BlockDescription, MetaData};
use exr::prelude::{
    AnyChannel, AnyChannels, Compression, Encoding, FlatSamples, Layer, LayerAttributes, LineOrder, ReadChannels,
    ReadLayers, WritableImage,
};
use half::f16;
use layers::ColourLayer;

use super::{Alpha, Choice, Image, MAX_BYTES, check_size};
use crate::colour::Primaries;
use crate::error::{Fault, refuse};
use crate::{Depth, Sample, Samples, with_pixels};

type File = exr::image::FlatImage;

/// The file that a picture came from, and which of its channels the picture is.
#[derive(Clone, Debug)]
pub(super) struct Source {
    file: Arc<File>,
    layer: ColourLayer,
}

impl Source {
    pub fn origin(&self) -> [i32; 2] {
        Window::of_part(&self.file.layer_data[self.layer.part]).origin
    }

    pub fn display_window(&self) -> Window {
        let window = self.file.attributes.display_window;
        Window { origin: [window.position.0, window.position.1], width: window.size.0, height: window.size.1 }
    }

    pub fn primaries(&self) -> Option<Primaries> {
        self.file.attributes.chromaticities.map(|c| Primaries([c.red, c.green, c.blue, c.white].map(|xy| [xy.0, xy.1])))
    }

    pub fn is_grey(&self) -> bool {
        self.layer.is_grey()
    }

    pub fn has_other_channels(&self) -> bool {
        let used = (if self.layer.is_grey() { 1 } else { 3 }) + usize::from(self.layer.alpha.is_some());
        self.file.layer_data.iter().map(|part| part.channel_data.list.len()).sum::<usize>() > used
    }
}

fn fault(error: exr::error::Error) -> Fault {
    let exr::error::Error::NotSupported(what) = &error else { return error.into() };
    let (layout, cure) = if what.contains("subsampling") {
        ("subsampled channels (the luminance/chroma layout, Y RY BY)", "save it as RGB")
    } else if what.contains("deep") {
        ("deep data", "flatten it")
    } else {
        (&**what, "save it with ZIP or PIZ compression")
    };
    Fault::Refused(format!("this OpenEXR layout cannot be read: {layout}; {cure}").into())
}

/// Reads every part, after checking their sizes in the headers. Also says whether smaller levels were skipped.
fn read(bytes: &[u8]) -> Result<(File, bool), Fault> {
    let headers = MetaData::read_from_buffered(bytes, false).map_err(fault)?.headers;
    let mut total = 0;
    for header in &headers {
        check_size(header.layer_size.0, header.layer_size.1)?;
        total += header.layer_size.area() as u64 * header.channels.bytes_per_pixel as u64;
    }
    if total > MAX_BYTES {
        refuse!("its channels take {} GiB, and the limit is {}; save fewer layers", total >> 30, MAX_BYTES >> 30);
    }
    let has_levels = headers.iter().any(|header| {
        matches!(header.blocks, BlockDescription::Tiles(tiles) if tiles.level_mode != exr::meta::attribute::LevelMode::Singular)
    });
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().all_layers();
    Ok((reader.all_attributes().from_buffered(Cursor::new(bytes)).map_err(fault)?, has_levels))
}

pub(super) fn decode(bytes: &[u8], choice: &Choice) -> Result<Image, Fault> {
    let (file, has_levels) = read(bytes)?;
    let (layer, note) = layers::choose(&file, choice.layer.as_deref())?;
    let part = &file.layer_data[layer.part];
    let plane = |index: usize| &part.channel_data.list[index].sample_data;
    let (colour, alpha) = (layer.colour.map(plane), layer.alpha.map(plane));
    let halves = colour.into_iter().chain(alpha).all(|plane| matches!(plane, FlatSamples::F16(_)));
    let samples = if halves {
        interleave(colour, alpha, part.size.area(), |sample| sample.to_f16())
    } else {
        interleave(colour, alpha, part.size.area(), |sample| sample.to_f32())
    };
    let mut image = Image::new(part.size.0, part.size.1, samples);
    image.grey = layer.is_grey();
    image.alpha = if alpha.is_some() { Alpha::Premultiplied } else { Alpha::None };
    image.notes.extend(note);
    image.notes.extend(has_levels.then(|| "only the largest of its resolution levels is kept".to_owned()));
    image.metadata.exr = Some(Source { file: Arc::new(file), layer });
    Ok(image)
}

fn interleave<T: Sample>(
    colour: [&FlatSamples; 3],
    alpha: Option<&FlatSamples>,
    count: usize,
    convert: impl Fn(exr::prelude::Sample) -> T,
) -> Samples {
    let pixel = |index| {
        let [r, g, b] = colour.map(|plane| convert(plane.value_by_flat_index(index)));
        [r, g, b, alpha.map_or(T::from_unit(1.0), |plane| convert(plane.value_by_flat_index(index)))]
    };
    T::wrap((0..count).map(pixel).collect())
}

/// One channel of a picture. Samples that already have the type keep their bits.
fn plane(samples: &Samples, lane: usize, half: bool) -> FlatSamples {
    match samples {
        Samples::F16(pixels) if half => FlatSamples::F16(pixels.iter().map(|pixel| pixel[lane]).collect()),
        _ => with_pixels!(samples, pixels => {
            let values = pixels.iter().map(|pixel| pixel[lane].unit());
            if half { FlatSamples::F16(values.map(f16::from_f32).collect()) } else { FlatSamples::F32(values.collect()) }
        }),
    }
}

/// A file of one part that holds just the picture.
fn plain_file(image: &Image) -> File {
    let colour: &[_] = if image.grey { &[("Y", 1)] } else { &[("R", 0), ("G", 1), ("B", 2)] };
    let lanes = colour.iter().copied().chain((image.alpha != Alpha::None).then_some(("A", 3)));
    let half = image.samples.depth() == Depth::F16;
    let channels = lanes.map(|(name, lane)| AnyChannel::new(name, plane(&image.samples, lane, half))).collect();
    let encoding = Encoding { compression: Compression::ZIP16, ..Encoding::UNCOMPRESSED };
    let part =
        Layer::new((image.width, image.height), LayerAttributes::default(), encoding, AnyChannels::sort(channels));
    let attributes = exr::prelude::ImageAttributes::with_size(part.size);
    File::from_layers(attributes, vec![part])
}

/// The source's file with the picture's colour in place of the old.
fn updated_file(image: &Image, source: &Source) -> File {
    let mut file = File::clone(&source.file);
    let part = &mut file.layer_data[source.layer.part];
    part.attributes.preview = None;
    for (lane, &index) in source.layer.colour.iter().enumerate() {
        let data = &mut part.channel_data.list[index].sample_data;
        *data = plane(&image.samples, lane, matches!(data, FlatSamples::F16(_)));
    }
    make_lossless(&mut file);
    file
}

/// Compressing again must not cost the other channels anything.
fn make_lossless(file: &mut File) {
    for part in &mut file.layer_data {
        if part.encoding.compression.may_loose_data() {
            part.encoding.compression = Compression::ZIP16;
        }
        part.encoding.line_order = LineOrder::Increasing;
    }
}

pub(super) fn encode(image: &Image) -> Result<Vec<u8>, Fault> {
    let file = image.metadata.exr.as_ref().map_or_else(|| plain_file(image), |source| updated_file(image, source));
    to_bytes(&file)
}

fn to_bytes(file: &File) -> Result<Vec<u8>, Fault> {
    let mut bytes = Cursor::new(Vec::new());
    file.write().skip_compatibility_checks().to_buffered(&mut bytes)?;
    Ok(bytes.into_inner())
}
