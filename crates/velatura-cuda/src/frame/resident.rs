//! Remembers an image that is on the device, so that one which seldom changes crosses the bus only when it does.

use super::args::row_bytes;
use velatura_frame::Image;

#[derive(Default)]
pub struct Resident {
    /// Where it lies in the upload, if one is there.
    start: Option<usize>,
    /// The page-locked copy is write-combined, and far too slow to compare with.
    packed: Vec<u8>,
    /// Whether the last image was there already.
    pub was_there: bool,
}

impl Resident {
    /// Takes note that an upload has `image` at `start`, or that it has none and may use those bytes for others.
    pub fn note(&mut self, image: Option<&Image>, start: usize) {
        let bytes = image.map_or(0, |image| row_bytes(image) * image.height() as usize);
        let same_place = self.start == Some(start) && self.packed.len() == bytes;
        self.was_there = same_place && image.is_some_and(|image| image.has_rows(&self.packed));
        self.start = image.map(|_| start);
        if let Some(image) = image.filter(|_| !self.was_there) {
            self.packed.resize(bytes, 0);
            image.pack_rows(0, &mut self.packed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura_frame::Format;

    #[test]
    fn only_the_same_bytes_in_the_same_place_are_there_already() {
        let (first, mut other) = ([7u8; 24], [7u8; 24]);
        other[23] = 8;
        let image = |bytes, height| Some(Image::new(bytes, 2, height, Format::Rgb8).unwrap());
        let mut resident = Resident::default();
        for (image, start, expected) in [
            (image(&first[..], 4), 256, false),
            (image(&first, 4), 256, true),
            (image(&other, 4), 256, false),
            (image(&other, 4), 512, false),
            (image(&other[..18], 3), 512, false),
            (image(&first[..18], 3), 512, true),
            (None, 512, false),
            (image(&first[..18], 3), 512, false),
        ] {
            resident.note(image.as_ref(), start);
            assert_eq!(resident.was_there, expected, "{image:?} at {start}");
        }
    }
}
