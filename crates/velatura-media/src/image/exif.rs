//! Changing single tags of a TIFF structure in place. Maker notes hold absolute offsets, so nothing may move.

pub(super) const ORIENTATION: u16 = 0x0112;
const X_RESOLUTION: u16 = 0x011A;
const Y_RESOLUTION: u16 = 0x011B;
const EXIF_DIRECTORY: u16 = 0x8769;
const PIXEL_X_DIMENSION: u16 = 0xA002;
const PIXEL_Y_DIMENSION: u16 = 0xA003;
const ENTRY_BYTES: usize = 12;
const SHORT: usize = 3;
const LONG: usize = 4;
const RATIONAL: usize = 5;

/// The bytes of EXIF or of a classic TIFF file.
pub(super) struct Tags<'a>(pub &'a mut [u8]);

impl Tags<'_> {
    fn big_endian(&self) -> bool {
        self.0.first() == Some(&b'M')
    }

    fn read(&self, at: usize, width: usize) -> Option<usize> {
        let bytes = self.0.get(at..at.checked_add(width)?)?.iter();
        let push = |value: usize, &byte: &u8| value << 8 | usize::from(byte);
        Some(if self.big_endian() { bytes.fold(0, push) } else { bytes.rev().fold(0, push) })
    }

    fn write(&mut self, at: usize, width: usize, value: usize) -> Option<()> {
        let big_endian = self.big_endian();
        let bytes = self.0.get_mut(at..at.checked_add(width)?)?;
        bytes.copy_from_slice(&value.to_le_bytes()[..width]);
        if big_endian {
            bytes.reverse();
        }
        Some(())
    }

    /// The offset of the first directory.
    pub fn first(&self) -> Option<usize> {
        self.read(4, 4).filter(|_| self.read(2, 2) == Some(42))
    }

    /// The offset of the entry of `tag`.
    fn entry(&self, directory: usize, tag: u16) -> Option<usize> {
        let mut entries = (0..self.read(directory, 2)?).map(|index| directory + 2 + index * ENTRY_BYTES);
        entries.find(|&entry| self.read(entry, 2) == Some(tag.into()))
    }

    /// The offset and width of the one integer that `tag` holds.
    fn locate(&self, directory: usize, tag: u16) -> Option<(usize, usize)> {
        let entry = self.entry(directory, tag)?;
        Some((entry + 8, if self.read(entry + 2, 2)? == SHORT { 2 } else { 4 }))
    }

    pub fn get(&self, directory: usize, tag: u16) -> Option<usize> {
        let (at, width) = self.locate(directory, tag)?;
        self.read(at, width)
    }

    /// The first of the integers that a tag holds.
    pub fn first_of(&self, directory: usize, tag: u16) -> Option<usize> {
        let (at, width) = self.locate(directory, tag)?;
        let is_elsewhere = self.read(at - 4, 4)?.saturating_mul(width) > 4;
        self.read(if is_elsewhere { self.read(at, 4)? } else { at }, width)
    }

    /// Makes a tag, if it is there, hold this one integer.
    pub fn replace(&mut self, directory: usize, tag: u16, value: usize) -> Option<()> {
        let entry = self.entry(directory, tag)?;
        let (kind, width) = if value > usize::from(u16::MAX) { (LONG, 4) } else { (SHORT, 2) };
        self.write(entry + 2, 2, kind)?;
        self.write(entry + 4, 4, 1)?;
        self.write(entry + 8, width, value)
    }

    /// Gives a tag, if it is there, a number that means nothing.
    pub fn hide(&mut self, directory: usize, tag: u16) -> Option<()> {
        self.write(self.entry(directory, tag)?, 2, u16::MAX.into())
    }

    /// Changes a tag, if it is there.
    pub fn set(&mut self, directory: usize, tag: u16, value: usize) {
        self.locate(directory, tag).and_then(|(at, width)| self.write(at, width, value));
    }

    /// Multiplies the fraction that a tag of the first directory holds, if it is there, and keeps three decimals.
    fn multiply(&mut self, tag: u16, factor: f64) -> Option<()> {
        let entry = self.entry(self.first()?, tag).filter(|entry| self.read(entry + 2, 2) == Some(RATIONAL))?;
        let at = self.read(entry + 8, 4)?;
        let (above, below) = (self.read(at, 4)?, self.read(at + 4, 4).filter(|&below| below > 0)?);
        let thousandths = (above as f64 / below as f64 * factor * 1e3).round() as u32;
        self.write(at, 4, thousandths as usize)?;
        self.write(at + 4, 4, 1000)
    }

    /// Multiplies the pixels per unit of length, across and down.
    pub fn multiply_resolution(&mut self, [across, down]: [f64; 2]) {
        // Some writers let both tags point to one fraction, which must not be multiplied twice.
        let [first, second] = [X_RESOLUTION, Y_RESOLUTION].map(|tag| self.get(self.first()?, tag));
        self.multiply(X_RESOLUTION, across);
        if first != second {
            self.multiply(Y_RESOLUTION, down);
        }
    }

    /// Makes EXIF describe an upright picture of this size, and unlinks its thumbnail, which shows the old one.
    pub fn describe_upright(&mut self, width: usize, height: usize) -> Option<()> {
        let first = self.first()?;
        self.set(first, ORIENTATION, 1);
        if let Some(directory) = self.get(first, EXIF_DIRECTORY) {
            self.set(directory, PIXEL_X_DIMENSION, width);
            self.set(directory, PIXEL_Y_DIMENSION, height);
        }
        self.write(first + 2 + self.read(first, 2)? * ENTRY_BYTES, 4, 0)
    }
}
