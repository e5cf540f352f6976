//! The memory behind a view of an image.
//!
//! A view borrows its rows, and not the bytes between them: those may be the other half of the picture, which another
//! thread is writing. So it holds a pointer, and only ever makes a slice of one row.

#![expect(unsafe_code, reason = "rows with gaps between them are no slice")]

use rayon::prelude::*;
use std::marker::PhantomData;
use std::ops::Range;

/// `count` rows of `bytes` each, which start `stride` apart. `Borrow` is the slice that they stand for.
#[derive(Clone, Copy)]
pub(crate) struct Strided<Borrow> {
    start: *mut u8,
    stride: usize,
    bytes: usize,
    count: usize,
    borrow: PhantomData<Borrow>,
}

pub(crate) type Rows<'a> = Strided<&'a [u8]>;
pub(crate) type RowsMut<'a> = Strided<&'a mut [u8]>;

// SAFETY: they give the access that their borrow does, and no more.
unsafe impl<Borrow: Send> Send for Strided<Borrow> {}
// SAFETY: as above.
unsafe impl<Borrow: Sync> Sync for Strided<Borrow> {}

impl<Borrow> Strided<Borrow> {
    /// No rows, for an image that is not in the host's memory.
    pub const NONE: Self = Self { start: std::ptr::null_mut(), stride: 0, bytes: 0, count: 0, borrow: PhantomData };

    /// # Safety
    /// The rows must lie in one allocation, and be borrowed as `Borrow` would be.
    pub unsafe fn from_raw(start: *mut u8, stride: usize, bytes: usize, count: usize) -> Self {
        assert!(bytes <= stride, "rows overlap");
        Self { start, stride, bytes, count, borrow: PhantomData }
    }

    /// As `from_raw`, inside a slice of `available` bytes.
    ///
    /// # Safety
    /// `start` and `available` must come from a `Borrow`.
    unsafe fn within(start: *mut u8, available: usize, stride: usize, bytes: usize, count: usize) -> Self {
        assert!(stride as u128 * (count as u128 - 1) + bytes as u128 <= available as u128, "rows pass their slice");
        // SAFETY: they lie in the slice.
        unsafe { Self::from_raw(start, stride, bytes, count) }
    }

    /// `count` rows from row `top` on, and of each `bytes` from byte `left` on. [`Self::NONE`] stays as it is.
    pub fn crop(self, left: usize, top: usize, bytes: usize, count: usize) -> Self {
        if self.count == 0 {
            return self;
        }
        assert!(left + bytes <= self.bytes && top + count <= self.count, "the part lies outside the rows");
        Self { start: self.row_start(top).wrapping_add(left), bytes, count, ..self }
    }

    #[inline]
    fn row_start(&self, y: usize) -> *mut u8 {
        assert!(y < self.count, "the row is not in the host's memory");
        self.start.wrapping_add(y * self.stride)
    }
}

impl<'a> Rows<'a> {
    pub fn new(slice: &'a [u8], stride: usize, bytes: usize, count: usize) -> Self {
        // SAFETY: the slice is borrowed for `'a`, and nothing is written through `Rows`.
        unsafe { Self::within(slice.as_ptr().cast_mut(), slice.len(), stride, bytes, count) }
    }

    #[inline]
    pub fn row(&self, y: usize) -> &'a [u8] {
        // SAFETY: it is one of the rows that are borrowed.
        unsafe { std::slice::from_raw_parts(self.row_start(y), self.bytes) }
    }
}

impl<'a> RowsMut<'a> {
    pub fn new(slice: &'a mut [u8], stride: usize, bytes: usize, count: usize) -> Self {
        // SAFETY: the slice is borrowed for `'a`.
        unsafe { Self::within(slice.as_mut_ptr(), slice.len(), stride, bytes, count) }
    }

    pub fn reborrow(&mut self) -> RowsMut<'_> {
        Strided { borrow: PhantomData, ..*self }
    }

    /// Each row in `range`, for rayon's threads.
    pub fn each(&mut self, range: Range<usize>) -> impl IndexedParallelIterator<Item = &mut [u8]> {
        let rows = &*self;
        assert!(rows.count > 0, "the image is not in the host's memory");
        // SAFETY: rows do not overlap, each is given once, and `self` stays borrowed for as long as they live.
        range.into_par_iter().map(move |y| unsafe { std::slice::from_raw_parts_mut(rows.row_start(y), rows.bytes) })
    }
}
