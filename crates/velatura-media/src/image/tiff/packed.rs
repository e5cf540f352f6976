//! Samples of 10, 12 or 14 bits and the like. The decoder refuses them, but reads their rows as a wide picture of bits.

use tiff::tags::Tag;

use crate::Samples;
use crate::image::exif::Tags;

const WHITE_IS_ZERO: usize = 0;
const BLACK_IS_ZERO: usize = 1;
const RGB: usize = 2;
const PLANAR: usize = 2;

/// What a directory said before it was changed.
#[derive(Clone, Copy)]
pub(super) struct Packed {
    pub width: usize,
    pub channels: usize,
    bits: usize,
    pub is_premultiplied: bool,
}

impl Packed {
    /// If a directory's samples are packed so, makes it describe one bit a pixel.
    pub fn disguise(tags: &mut Tags, directory: usize) -> Option<Self> {
        tags.first()?;
        let get = |tag: Tag| tags.first_of(directory, tag.to_u16());
        let (width, bits, photometric) =
            (get(Tag::ImageWidth)?, get(Tag::BitsPerSample)?, get(Tag::PhotometricInterpretation)?);
        let (channels, tile_width) = (get(Tag::SamplesPerPixel).unwrap_or(1), get(Tag::TileWidth));
        let is_read_as_it_is = bits == 8 || (channels == 1 && matches!(bits, 1 | 2 | 4));
        let is_simple = match photometric {
            WHITE_IS_ZERO => channels == 1,
            BLACK_IS_ZERO => channels <= 2,
            RGB => matches!(channels, 3 | 4),
            _ => false,
        };
        let is_planar = channels > 1 && get(Tag::PlanarConfiguration) == Some(PLANAR);
        if !(1..16).contains(&bits) || is_read_as_it_is || !is_simple || is_planar || channels == 0 {
            return None;
        }
        let packed = Self { width, channels, bits, is_premultiplied: get(Tag::ExtraSamples) == Some(1) };
        let changes = [
            (Tag::ImageWidth, width.saturating_mul(channels * bits)),
            (Tag::TileWidth, tile_width.unwrap_or(0).saturating_mul(channels * bits)),
            (Tag::BitsPerSample, 1),
            (Tag::SamplesPerPixel, 1),
            (Tag::SampleFormat, 1),
            (Tag::PhotometricInterpretation, photometric.min(BLACK_IS_ZERO)),
        ];
        for (tag, value) in changes {
            tags.replace(directory, tag.to_u16(), value);
        }
        tags.hide(directory, Tag::ExtraSamples.to_u16());
        Some(packed)
    }

    /// Widens the samples of rows, which start on whole bytes, to 16 bits.
    pub fn unpack(self, data: &[u8]) -> Samples {
        let (count, most) = (self.width * self.channels, (1u32 << self.bits) - 1);
        let sample = |row: &[u8], index: usize| {
            let (byte, bit) = (index * self.bits / 8, index * self.bits % 8);
            let three = (0..3).fold(0, |three, next| three << 8 | u32::from(*row.get(byte + next).unwrap_or(&0)));
            (((three >> (24 - bit - self.bits) & most) * 65535 + most / 2) / most) as u16
        };
        let rows = data.chunks_exact((count * self.bits).div_ceil(8));
        let samples: Vec<u16> = rows.flat_map(|row| (0..count).map(move |index| sample(row, index))).collect();
        Samples::from_interleaved(&samples, self.channels)
    }
}
