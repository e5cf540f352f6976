//! Tensors stored as tiles of 4 by 4 tokens, and the batches of tiles that threads work on.

use crate::simd::{Codes, WIDTH};
use bytemuck::Zeroable;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use velatura_net::Size;
use velatura_net::number::without_nan;

/// A tile's position, in tiles.
#[derive(Clone, Copy, Default)]
pub struct Tile {
    pub x: usize,
    pub y: usize,
}

impl Tile {
    /// The tile at the next depth that covers this one, and the first lane of the quarter that does.
    pub fn deeper(self) -> (Self, usize) {
        (Self { x: self.x / 2, y: self.y / 2 }, self.y % 2 * 8 + self.x % 2 * 2)
    }

    /// The row-major number of the token in `lane`, in a tensor `width` tokens wide.
    pub fn token(self, lane: usize, width: usize) -> usize {
        (4 * self.y + lane / 4) * width + 4 * self.x + lane % 4
    }
}

/// Locks a buffer. One that a panic left half written is overwritten by the next frame.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `[tile y][tile x][channel]` vectors. Threads share it, and hold a strip's lock only to copy one tile.
///
/// It may have room for only some of its strips, which then take turns.
pub struct Tensor<T> {
    size: Size,
    channels: usize,
    strips: Vec<Mutex<Vec<T>>>,
}

impl<T: Zeroable> Tensor<T> {
    pub fn zeroed(size: Size, channels: usize) -> Self {
        Self::ring(size, channels, size.height / 4)
    }

    /// A tensor of zeros, in which strips that lie `strips` apart share their memory.
    pub fn ring(size: Size, channels: usize, strips: usize) -> Self {
        let strip = |_| Mutex::new(bytemuck::zeroed_vec(size.width / 4 * channels));
        Self { size, channels, strips: (0..strips).map(strip).collect() }
    }

    pub fn with<R>(&self, tile: Tile, work: impl FnOnce(&mut [T]) -> R) -> R {
        work(&mut self.strip(tile.y)[tile.x * self.channels..][..self.channels])
    }

    pub fn clear_strip(&self, y: usize) {
        bytemuck::fill_zeroes(&mut self.strip(y));
    }

    fn strip(&self, y: usize) -> MutexGuard<'_, Vec<T>> {
        lock(&self.strips[y % self.strips.len()])
    }
}

impl Tensor<Codes> {
    /// Shows the codes to `edit` as `[y][x][channel]`, and takes back what it leaves.
    pub fn edit_dense(&self, edit: impl FnOnce(&mut [u8])) {
        assert_eq!(4 * self.strips.len(), self.size.height, "the tensor is not held whole");
        let mut dense = vec![0; self.size.area() * self.channels];
        self.for_each_code(|code, index| dense[index] = *code);
        edit(&mut dense);
        self.for_each_code(|code, index| *code = without_nan(dense[index]));
    }

    fn for_each_code(&self, mut visit: impl FnMut(&mut u8, usize)) {
        for (y, strip) in self.strips.iter().enumerate() {
            for (x, tile) in lock(strip).chunks_exact_mut(self.channels).enumerate() {
                for lane in 0..WIDTH {
                    let start = Tile { x, y }.token(lane, self.size.width) * self.channels;
                    tile.iter_mut().enumerate().for_each(|(channel, codes)| visit(&mut codes[lane], start + channel));
                }
            }
        }
    }
}

/// The tiles of one cell of a [`Grid`] that lie inside the tensor: 1, 2 or 4.
#[derive(Default)]
pub struct Batch {
    count: usize,
    tiles: [Tile; 4],
    quarters: [usize; 4],
}

impl Batch {
    pub fn len(&self) -> usize {
        self.count
    }

    /// Each tile, after its place in the batch.
    pub fn tiles(&self) -> impl Iterator<Item = (usize, Tile)> {
        self.tiles[..self.count].iter().copied().enumerate()
    }

    /// Which quarter of the window each tile is: its slots start at 16 times that.
    pub fn quarters(&self) -> &[usize] {
        &self.quarters[..self.count]
    }
}

/// A division of some strips of a tensor into batches. Everything in it counts tiles.
pub struct Grid {
    /// The first of the strips.
    top: usize,
    area: Size,
    cell: Size,
    shift: Size,
}

impl Grid {
    /// The attention windows whose origin is `shift` tokens up and to the left. `strips` must not cut any of them.
    pub fn windows(size: Size, strips: Range<usize>, shift: (usize, usize)) -> Self {
        let shift = Size::new(shift.0 / 4, (strips.start + shift.1 / 4) % 2);
        Self { top: strips.start, area: Size::new(size.width / 4, strips.len()), cell: Size::new(2, 2), shift }
    }

    /// For work on each token alone: the largest batches that leave about two for each thread.
    pub fn any(size: Size, strips: Range<usize>) -> Self {
        let mut grid = Self { shift: Size::new(0, 0), ..Self::windows(size, strips, (0, 0)) };
        for smaller in [Size::new(2, 1), Size::new(1, 1)] {
            if grid.len() < 2 * rayon::current_num_threads() - 1 {
                grid.cell = smaller;
            }
        }
        grid
    }

    fn columns(&self) -> usize {
        (self.area.width + self.shift.width).div_ceil(self.cell.width)
    }

    pub fn len(&self) -> usize {
        self.columns() * (self.area.height + self.shift.height).div_ceil(self.cell.height)
    }

    pub fn batch(&self, index: usize) -> Batch {
        let mut batch = Batch::default();
        for quarter in 0..self.cell.area() {
            let x = (index % self.columns() * self.cell.width + quarter % 2).wrapping_sub(self.shift.width);
            let y = (index / self.columns() * self.cell.height + quarter / 2).wrapping_sub(self.shift.height);
            if x < self.area.width && y < self.area.height {
                (batch.tiles[batch.count], batch.quarters[batch.count]) = (Tile { x, y: self.top + y }, quarter);
                batch.count += 1;
            }
        }
        batch
    }
}
