//! The padded field of an image, and the size of each depth of the U-net.

use std::fmt;

/// The number of depths, from the field (0) to the global blocks (6).
pub const DEPTHS: usize = 7;

/// The channels of a token at `depth`.
pub const fn channels(depth: usize) -> usize {
    if depth == 0 { 32 } else { 16 << depth }
}

/// A width and a height, in pixels or tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// Columns.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

impl Size {
    /// A size of `width` by `height`.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    /// Width times height.
    pub const fn area(self) -> usize {
        self.width * self.height
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// The padded area that the network runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field(Size);

impl Field {
    /// The field of an image. An axis under 33 pixels has the field of one of 33.
    pub fn of_image(image: Size) -> Self {
        let (width, height) = (image.width.max(33), image.height.max(33));
        let (grain_x, grain_y) = (grain(width), grain(height));
        let mut field = Size::new(width.next_multiple_of(grain_x).max(320), height.next_multiple_of(grain_y).max(320));
        if field.width.is_multiple_of(4 * grain_x) && field.height.is_multiple_of(4 * grain_y) {
            field.width += grain_x;
        }
        Self(field)
    }

    /// A field smaller than any image has, for quick tests. Both axes are rounded up to a multiple of 8.
    pub fn for_tests(size: Size) -> Self {
        Self(Size::new(size.width.next_multiple_of(8), size.height.next_multiple_of(8)))
    }

    /// The field's size in pixels.
    pub fn size(self) -> Size {
        self.0
    }

    /// The size in tokens at `depth`. Both axes are multiples of 4.
    pub fn at(self, depth: usize) -> Size {
        (0..depth).fold(self.0, |size, _| Size::new(down(size.width), down(size.height)))
    }
}

fn down(axis: usize) -> usize {
    axis.div_ceil(2).next_multiple_of(4)
}

fn grain(mut axis: usize) -> usize {
    let mut count = u32::from(!down(axis).is_multiple_of(8));
    for _ in 1..DEPTHS {
        count += u32::from(down(axis) < axis);
        axis = down(axis);
    }
    1 << count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_fields() {
        for (image, field, deepest) in [
            ((1, 1), "320x320", "8x8"),
            ((33, 33), "320x320", "8x8"),
            ((64, 64), "336x320", "8x8"),
            ((333, 517), "384x640", "8x12"),
            ((512, 512), "576x512", "12x8"),
            ((768, 768), "832x768", "16x12"),
            ((1920, 1080), "1920x1152", "32x20"),
            ((3840, 2160), "3840x2176", "60x36"),
        ] {
            let found = Field::of_image(Size::new(image.0, image.1));
            assert_eq!((found.size().to_string(), found.at(6).to_string()), (field.into(), deepest.into()));
        }
    }

    #[test]
    fn every_field_is_made_of_whole_windows() {
        for axis in 1..20_000 {
            let field = Field::of_image(Size::new(axis, axis)).size();
            assert!(field.width.is_multiple_of(8) && field.height.is_multiple_of(8), "{axis} gives {field}");
        }
    }
}
