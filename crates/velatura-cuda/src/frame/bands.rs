//! An image crosses the bus in bands of rows, so that the host and the kernels can work on one beside another's copy.

use std::ops::Range;

pub const MOST_BANDS: usize = 6;
/// Each band costs launches, and hides less than the one before: `n` of them pay from `n * n` times this size.
const BAND_BYTES: usize = 400_000;
/// Bands meet on whole tiles of the frame's kernels, and so on whole windows of the network.
const GRAIN_ROWS: usize = 16;

/// The bands of `rows` rows that hold `bytes` in all.
#[derive(Clone, Copy)]
pub struct Bands {
    rows: usize,
    pub count: usize,
}

impl Bands {
    pub fn new(rows: usize, bytes: usize) -> Self {
        Self { rows, count: (bytes / BAND_BYTES).isqrt().clamp(1, MOST_BANDS) }
    }

    /// All of `rows` as one band.
    pub fn whole(rows: usize) -> Self {
        Self { rows, count: 1 }
    }

    /// Nothing hides the first copy up, so its band is half as high as the others.
    pub fn going_up(self) -> impl Iterator<Item = Range<usize>> {
        self.split(1)
    }

    /// The same holds for the last copy down.
    pub fn going_down(self) -> impl Iterator<Item = Range<usize>> {
        self.split(0)
    }

    fn split(self, halves_early: usize) -> impl Iterator<Item = Range<usize>> {
        let edge = move |band: usize| {
            let row = self.rows * (2 * band).saturating_sub(halves_early) / (2 * self.count - 1);
            row.next_multiple_of(GRAIN_ROWS).min(self.rows)
        };
        (0..self.count).map(move |band| edge(band)..edge(band + 1)).filter(|rows| !rows.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_cover_every_row_once_and_start_on_whole_tiles() {
        for (rows, count) in (1..300).flat_map(|rows| (1..=MOST_BANDS).map(move |count| (rows, count))) {
            let bands = Bands { rows, count };
            for all in [bands.going_up().collect::<Vec<_>>(), bands.going_down().collect()] {
                assert!(all.iter().all(|band| band.start % GRAIN_ROWS == 0));
                assert!(all.into_iter().flatten().eq(0..rows));
            }
        }
    }
}
