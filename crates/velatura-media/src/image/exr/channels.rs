//! Single channels by name, for the passes that renderers write beside the picture.

use std::path::Path;
use std::sync::Arc;

use exr::prelude::{AnyChannels, FlatSamples, Layer};

use super::layers::{Named, answers_to, named};
use super::{File, plain_file, read};
use crate::Result;
use crate::image::{self, Choice, Format, Image};

/// A rectangle of pixels on OpenEXR's endless grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The top left pixel.
    pub origin: [i32; 2],
    /// Pixels across.
    pub width: usize,
    /// Pixels down.
    pub height: usize,
}

impl Window {
    pub(super) fn of_part(part: &Layer<AnyChannels<FlatSamples>>) -> Self {
        let position = part.attributes.layer_position;
        Self { origin: [position.0, position.1], width: part.size.0, height: part.size.1 }
    }

    /// The index in this window of the pixel that has `index` in `other`.
    pub(crate) fn index_of(self, other: Self, index: usize) -> Option<usize> {
        let along = |axis: usize, offset: usize, size: usize| {
            let position = i64::from(other.origin[axis]) - i64::from(self.origin[axis]) + offset as i64;
            usize::try_from(position).ok().filter(|&position| position < size)
        };
        Some(along(1, index / other.width, self.height)? * self.width + along(0, index % other.width, self.width)?)
    }
}

/// All the channels of an image file, as they are stored. Formats other than OpenEXR have R, G, B and A, or Y.
#[derive(Clone, Debug)]
pub struct Channels(pub(super) Arc<File>);

impl Channels {
    /// Reads a file, which need not hold a picture.
    pub fn open(path: &Path) -> Result<Self> {
        match image::read(path)? {
            (Format::Exr, bytes) => image::decoding(path, Format::Exr, || Ok(Self(Arc::new(read(&bytes)?.0)))),
            _ => Ok(Self::of(&Image::open(path, &Choice::default())?)),
        }
    }

    pub(crate) fn of(image: &Image) -> Self {
        Self(image.metadata.exr.as_ref().map_or_else(|| Arc::new(plain_file(image)), |source| source.file.clone()))
    }

    /// Every channel's full name.
    pub fn names(&self) -> Vec<String> {
        named(&self.0).iter().map(Named::full_name).collect()
    }

    /// The width and height of the whole frame: OpenEXR's display window.
    pub fn frame_size(&self) -> [usize; 2] {
        let size = self.0.attributes.display_window.size;
        [size.0, size.1]
    }

    /// The whole frame: OpenEXR's display window.
    pub fn frame_window(&self) -> Window {
        let (position, [width, height]) = (self.0.attributes.display_window.position, self.frame_size());
        Window { origin: [position.0, position.1], width, height }
    }

    /// The values within `window` of the channel whose name is `wanted` or ends with it; `outside` where it has none.
    pub fn get(&self, wanted: &str, window: Window, outside: f32) -> Option<Vec<f32>> {
        let all = named(&self.0);
        let exact = all.iter().find(|channel| channel.full_name() == wanted);
        let channel = exact.or_else(|| all.iter().find(|channel| answers_to(&channel.full_name(), wanted)))?;
        let part = &self.0.layer_data[channel.part];
        let (stored, plane) = (Window::of_part(part), &part.channel_data.list[channel.index].sample_data);
        let value = |index| stored.index_of(window, index).map_or(outside, |i| plane.value_by_flat_index(i).to_f32());
        Some((0..window.width * window.height).map(value).collect())
    }
}
