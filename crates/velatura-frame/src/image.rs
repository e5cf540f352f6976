//! Views of pixels in the caller's memory.

use crate::format::{Format, Sample};
use crate::rows::{Rows, RowsMut};
use rayon::prelude::*;
use std::ops::Range;
use velatura_net::Size;

/// An image, a control or a combination of them that cannot be used. The text names the cause and the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(String);

impl InputError {
    #[doc(hidden)]
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub size: Size,
    pub format: Format,
    pub stride: usize,
    /// Of the first pixel, if it lies on a CUDA device, and otherwise 0.
    pub address: u64,
}

impl Layout {
    /// The layout of rows that lie within `available` bytes. Without a stride, they are packed and fill them.
    pub fn new(
        available: usize,
        (width, height): (u32, u32),
        format: Format,
        stride: Option<usize>,
    ) -> Result<Self, InputError> {
        let image = || format!("a {width}x{height} {format:?} image");
        if width == 0 || height == 0 {
            return Err(InputError(format!("{} has no pixels: both sides must be at least 1", image())));
        }
        let row = u128::from(width) * format.bytes_per_pixel() as u128;
        let step = stride.map_or(row, |stride| stride as u128);
        if step < row {
            return Err(InputError(format!("{} needs a row stride of at least {row} bytes, not {step}", image())));
        }
        let needed = step * u128::from(height - 1) + row;
        if (available as u128) < needed || (stride.is_none() && available as u128 != needed) {
            return Err(InputError(format!(
                "{} takes {needed} bytes, but its buffer has {available}: check the size, format and row stride",
                image()
            )));
        }
        let size = Size::new(width as usize, height as usize);
        Ok(Self { size, format, stride: step as usize, address: 0 })
    }

    fn crop(self, x: u32, y: u32, width: u32, height: u32) -> Result<Self, InputError> {
        let fits =
            |start: u32, length: u32, all: usize| length > 0 && u64::from(start) + u64::from(length) <= all as u64;
        if !fits(x, width, self.size.width) || !fits(y, height, self.size.height) {
            return Err(InputError(format!(
                "the rectangle {width}x{height} at {x},{y} is empty or does not lie inside the {} image",
                self.size
            )));
        }
        let start = y as usize * self.stride + x as usize * self.format.bytes_per_pixel();
        let address = if self.address == 0 { 0 } else { self.address + start as u64 };
        Ok(Self { size: Size::new(width as usize, height as usize), address, ..self })
    }

    pub fn row_bytes(self) -> usize {
        self.size.width * self.format.bytes_per_pixel()
    }
}

/// Pixels to read, top row first. The memory needs no alignment.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub(crate) rows: Rows<'a>,
    pub(crate) layout: Layout,
}

/// Pixels to write, top row first. Bytes between rows are left alone.
pub struct ImageMut<'a> {
    pub(crate) rows: RowsMut<'a>,
    pub(crate) layout: Layout,
}

macro_rules! view {
    ($view:ident, $rows:ident, $cast:ident $(, $mutable:tt)?) => {
        impl<'a> $view<'a> {
            /// A view of packed rows that fill `data` exactly.
            pub fn new<T: Sample>(
                data: &'a $($mutable)? [T],
                width: u32,
                height: u32,
                format: Format,
            ) -> Result<Self, InputError> {
                let layout = Layout::new(size_of_val(data), (width, height), format, None)?;
                Self::with_stride(data, width, height, format, layout.stride)
            }

            /// A view of rows that start `stride_bytes` apart.
            pub fn with_stride<T: Sample>(
                data: &'a $($mutable)? [T],
                width: u32,
                height: u32,
                format: Format,
                stride_bytes: usize,
            ) -> Result<Self, InputError> {
                let layout = Layout::new(size_of_val(data), (width, height), format, Some(stride_bytes))?;
                let rows = $rows::new(bytemuck::$cast(data), stride_bytes, layout.row_bytes(), height as usize);
                Ok(Self { rows, layout })
            }

            /// The sub-rectangle whose top left pixel is at `x`, `y`.
            pub fn crop(self, x: u32, y: u32, width: u32, height: u32) -> Result<Self, InputError> {
                let layout = self.layout.crop(x, y, width, height)?;
                let left = x as usize * layout.format.bytes_per_pixel();
                Ok(Self { rows: self.rows.crop(left, y as usize, layout.row_bytes(), height as usize), layout })
            }

            /// Columns.
            pub fn width(&self) -> u32 {
                self.layout.size.width as u32
            }

            /// Rows.
            pub fn height(&self) -> u32 {
                self.layout.size.height as u32
            }

            /// How each pixel lies in memory.
            pub fn format(&self) -> Format {
                self.layout.format
            }
        }

        impl std::fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({} {:?})", stringify!($view), self.layout.size, self.layout.format)
            }
        }
    };
}

view!(Image, Rows, cast_slice);
view!(ImageMut, RowsMut, cast_slice_mut, mut);

/// Bytes that are worth a thread of their own.
const COPY_GRAIN: usize = 128 << 10;

impl Image<'_> {
    /// Whether `pack_rows` from the top would leave `packed` as it is.
    #[doc(hidden)]
    pub fn has_rows(&self, packed: &[u8]) -> bool {
        let row = self.layout.row_bytes();
        let rows = packed.par_chunks(row).enumerate().with_min_len(COPY_GRAIN.div_ceil(row));
        rows.all(|(y, packed)| packed == self.rows.row(y))
    }

    /// Stands for an image whose pixels are on a device already. It must not be read.
    #[doc(hidden)]
    pub fn elsewhere(width: u32, height: u32, format: Format) -> Self {
        let size = Size::new(width as usize, height as usize);
        Self { rows: Rows::NONE, layout: Layout { size, format, stride: 0, address: 0 } }
    }

    /// Copies rows from `first` on into `packed`, until that is full.
    #[doc(hidden)]
    pub fn pack_rows(&self, first: usize, packed: &mut [u8]) {
        let row = self.layout.row_bytes();
        let rows = packed.par_chunks_mut(row).enumerate().with_min_len(COPY_GRAIN.div_ceil(row));
        rows.for_each(|(y, to)| to.copy_from_slice(self.rows.row(first + y)));
    }
}

impl ImageMut<'_> {
    /// The same view for a shorter time, so that `crop` leaves this one usable.
    pub fn reborrow(&mut self) -> ImageMut<'_> {
        ImageMut { rows: self.rows.reborrow(), layout: self.layout }
    }

    /// Copies the rows of `packed` to those from `first` on.
    #[doc(hidden)]
    pub fn unpack_rows(&mut self, first: usize, packed: &[u8]) {
        let row = self.layout.row_bytes();
        let rows = self.rows().skip(first).zip(packed.par_chunks(row)).with_min_len(COPY_GRAIN.div_ceil(row));
        rows.for_each(|(to, from)| to.copy_from_slice(from));
    }

    pub(crate) fn rows(&mut self) -> impl IndexedParallelIterator<Item = &mut [u8]> {
        self.rows_within(0..self.layout.size.height)
    }

    pub(crate) fn rows_within(&mut self, range: Range<usize>) -> impl IndexedParallelIterator<Item = &mut [u8]> {
        self.rows.each(range)
    }
}
