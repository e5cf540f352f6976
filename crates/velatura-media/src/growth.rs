//! How much an enlargement multiplies each side, for the metadata that must follow it.

/// The sizes of a picture before and after it is enlarged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Growth {
    pub from: [usize; 2],
    pub to: [usize; 2],
}

impl Growth {
    /// How much a side is multiplied: 0 across, 1 down.
    pub fn factor(self, axis: usize) -> f64 {
        self.to[axis] as f64 / self.from[axis] as f64
    }

    /// What a pixel's width over its height is multiplied by, as a fraction, if the picture is to keep its shape.
    ///
    /// There is none where the sides grow alike but for rounding, so that square pixels stay square.
    pub fn pixel_stretch(self) -> Option<[u64; 2]> {
        let ([width, height], [across, down]) = (self.from.map(|side| side as u64), self.to.map(|side| side as u64));
        let (above, below) = (down * width, across * height);
        (2 * above.abs_diff(below) > across + down).then_some([above, below])
    }

    /// What pixels per inch are multiplied by, across and down, if the picture is to keep its size on paper.
    pub fn density_factors(self) -> [f64; 2] {
        if self.pixel_stretch().is_some() { [self.factor(0), self.factor(1)] } else { [self.factor(0); 2] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_alone_leaves_pixels_square() {
        for (from, to) in [([853, 480], [1280, 720]), ([854, 480], [1920, 1080]), ([3, 5], [5, 8])] {
            assert_eq!(Growth { from, to }.pixel_stretch(), None);
        }
        let wider = Growth { from: [1440, 1080], to: [1920, 1080] };
        assert_eq!(wider.pixel_stretch(), Some([1080 * 1440, 1920 * 1080]));
        assert_eq!(wider.density_factors(), [4.0 / 3.0, 1.0]);
    }
}
