//! Views of pixels that are given by their address, in a CUDA device's memory or in the host's.

#![expect(unsafe_code, reason = "the callers of these functions vouch for the memory")]

use crate::format::Format;
use crate::image::{Image, ImageMut, InputError, Layout};
use crate::rows::Strided;

/// Where an image lies on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceRows {
    /// The address of the first row.
    pub address: u64,
    /// Bytes from one row to the next.
    pub stride: usize,
    /// Bytes of pixels in a row.
    pub row_bytes: usize,
    /// Rows.
    pub count: usize,
}

impl DeviceRows {
    /// The address just past the last pixel.
    pub fn end(&self) -> u64 {
        self.address + (self.stride * (self.count - 1) + self.row_bytes) as u64
    }

    /// Whether their spans have a byte in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.address < other.end() && other.address < self.end()
    }

    /// The same rows without gaps, at another address.
    #[must_use]
    pub fn packed_at(self, address: u64) -> Self {
        Self { address, stride: self.row_bytes, ..self }
    }
}

macro_rules! by_address {
    ($view:ident, $pointer:ty, $access:literal) => {
        impl $view<'_> {
            /// A view of rows in the host's memory that start `stride_bytes` apart. The bytes between them are never
            /// touched, so other threads may use those.
            ///
            /// # Safety
            #[doc = concat!("The rows must lie in one allocation. While the view lives, nothing else may ", $access, " them.")]
            pub unsafe fn from_raw_parts(
                start: $pointer,
                width: u32,
                height: u32,
                format: Format,
                stride_bytes: usize,
            ) -> Result<Self, InputError> {
                if start.is_null() {
                    return Err(InputError::new("an image's address is null"));
                }
                let room = (usize::MAX - start.addr()).min(isize::MAX as usize);
                let layout = Layout::new(room, (width, height), format, Some(stride_bytes))?;
                // SAFETY: the caller vouches for them.
                let rows = unsafe { Strided::from_raw(start as *mut u8, stride_bytes, layout.row_bytes(), height as usize) };
                Ok(Self { rows, layout })
            }

            /// A view of CUDA device memory, for `Renderer::render_on_stream`. Rows start `stride_bytes` apart.
            ///
            /// # Safety
            /// The memory must stay allocated until the stream has passed every frame that uses the view.
            pub unsafe fn on_cuda(
                address: u64,
                width: u32,
                height: u32,
                format: Format,
                stride_bytes: usize,
            ) -> Result<Self, InputError> {
                if address == 0 {
                    return Err(InputError::new("an image's device address is null"));
                }
                let room = usize::try_from(u64::MAX - address).unwrap_or(usize::MAX);
                let layout = Layout::new(room, (width, height), format, Some(stride_bytes))?;
                Ok(Self { rows: Strided::NONE, layout: Layout { address, ..layout } })
            }

            /// Where it lies, if that is on a CUDA device.
            #[doc(hidden)]
            pub fn device_rows(&self) -> Option<DeviceRows> {
                let Layout { address, stride, size, .. } = self.layout;
                let (row_bytes, count) = (self.layout.row_bytes(), size.height);
                (address != 0).then_some(DeviceRows { address, stride, row_bytes, count })
            }
        }
    };
}

by_address!(Image, *const u8, "write");
by_address!(ImageMut, *mut u8, "read or write");

#[cfg(test)]
mod tests {
    use super::*;

    fn view(address: u64, stride: usize) -> Result<Image<'static>, InputError> {
        // SAFETY: no frame uses it.
        unsafe { Image::on_cuda(address, 10, 4, Format::Rgb8, stride) }
    }

    #[test]
    fn a_crop_moves_the_address_and_keeps_the_stride() {
        let whole = view(1000, 64).unwrap();
        let rows = whole.crop(2, 1, 5, 3).unwrap().device_rows().unwrap();
        assert_eq!(rows, DeviceRows { address: 1070, stride: 64, row_bytes: 15, count: 3 });
        assert_eq!(rows.end(), 1213);
        assert!(rows.overlaps(&rows.packed_at(1212)) && !rows.overlaps(&rows.packed_at(1213)));
    }

    #[test]
    fn a_null_address_a_short_stride_and_an_end_past_memory_are_refused() {
        assert!([view(0, 64), view(1000, 29), view(u64::MAX - 100, 64)].iter().all(Result::is_err));
    }
}
