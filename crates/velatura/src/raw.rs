//! Images that another language describes by their addresses.

use crate::cuda::Stream;
use crate::planar::{PlanarFrame, PlanarRenderer};
use crate::{Controls, Error, Format, Frame, Image, ImageMut, InputError, Renderer};
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut as pointer;

/// Rows of pixels at an address. Nothing is checked until a view is made.
#[derive(Clone, Copy, Debug)]
pub struct RawImage {
    /// Of the top left pixel.
    pub address: usize,
    /// Columns and rows.
    pub size: (u32, u32),
    /// How each pixel lies in memory.
    pub format: Format,
    /// Bytes from one row to the next, or 0 if rows are packed.
    pub stride: usize,
    /// Whether the address is a CUDA device's.
    pub on_cuda: bool,
}

impl RawImage {
    fn step(&self) -> usize {
        if self.stride == 0 {
            (self.size.0 as usize).saturating_mul(self.format.bytes_per_pixel())
        } else {
            self.stride
        }
    }

    /// The addresses from its first byte to its last.
    fn span(&self) -> Result<Range<usize>, InputError> {
        let (width, height) = (u128::from(self.size.0), u128::from(self.size.1));
        let bytes = self.step() as u128 * height.saturating_sub(1) + width * self.format.bytes_per_pixel() as u128;
        let end = isize::try_from(bytes).ok().and_then(|bytes| self.address.checked_add_signed(bytes));
        match end {
            Some(end) if self.address != 0 => Ok(self.address..end),
            Some(_) => Err(InputError::new("an image's address is null")),
            None => Err(InputError::new("an image's rows pass the end of memory: check its size and row stride")),
        }
    }

    /// A view for reading.
    ///
    /// # Safety
    /// The rows must be there, and stay unchanged for `'a`.
    pub unsafe fn view<'a>(&self) -> Result<Image<'a>, InputError> {
        let (span, (width, height)) = (self.span()?, self.size);
        // SAFETY: the caller vouches for the rows.
        unsafe {
            if self.on_cuda {
                return Image::on_cuda(span.start as u64, width, height, self.format, self.step());
            }
            Image::from_raw_parts(pointer(span.start), width, height, self.format, self.step())
        }
    }

    /// A view for writing.
    ///
    /// # Safety
    /// The rows must be there, and nothing else may use them for `'a`.
    pub unsafe fn view_mut<'a>(&self) -> Result<ImageMut<'a>, InputError> {
        let (span, (width, height)) = (self.span()?, self.size);
        // SAFETY: the caller vouches for the rows.
        unsafe {
            if self.on_cuda {
                return ImageMut::on_cuda(span.start as u64, width, height, self.format, self.step());
            }
            ImageMut::from_raw_parts(pointer(span.start), width, height, self.format, self.step())
        }
    }

    /// The sub-rectangle whose top left pixel is at `x`, `y`.
    ///
    /// # Safety
    /// As for [`Self::view`], during the call.
    pub unsafe fn crop(self, [x, y, width, height]: [u32; 4]) -> Result<Self, InputError> {
        // SAFETY: the caller vouches for it.
        unsafe { self.view() }?.crop(x, y, width, height)?;
        let address = self.address + y as usize * self.step() + x as usize * self.format.bytes_per_pixel();
        Ok(Self { address, size: (width, height), stride: self.step(), ..self })
    }
}

/// Renders a frame made of `inputs`, which `output` may overlap. CUDA images need a stream, and host images none.
///
/// # Safety
/// `output` must be there, and used by nothing but `inputs` until the frame is done.
pub unsafe fn render_raw(
    renderer: &mut Renderer,
    (frame, inputs): (&Frame, &[RawImage]),
    controls: &Controls,
    output: RawImage,
    stream: Option<&Stream>,
) -> Result<(), Error> {
    let (written, (width, height)) = (output.span()?, output.size);
    let overlaps =
        |input: &RawImage| input.span().is_ok_and(|read| read.start < written.end && written.start < read.end);
    // SAFETY: the caller vouches for it, and no view of an input that it overlaps is used after this one is made.
    let view = || unsafe { output.view_mut() };
    match stream {
        Some(_) if !output.on_cuda => {
            Err(InputError::new("the output is in host memory: render without a stream").into())
        }
        Some(stream) => renderer.render_on_stream(frame, controls, &mut view()?, stream),
        None if output.on_cuda || output.size != renderer.output_size() || !inputs.iter().any(overlaps) => {
            renderer.render(frame, controls, &mut view()?)
        }
        None => {
            // SAFETY: the caller vouches for it. A stride that is too short is refused before history changes.
            unsafe { output.view() }?;
            let mut result = vec![0_u8; width as usize * height as usize * output.format.bytes_per_pixel()];
            renderer.render(frame, controls, &mut ImageMut::new(&mut result, width, height, output.format)?)?;
            view()?.unpack_rows(0, &result);
            Ok(())
        }
    }
}

/// Renders a frame of planes into `output`, which may overlap them.
///
/// # Safety
/// `output` must be there, and used by nothing but the frame during the call.
pub unsafe fn render_planar_raw(
    renderer: &mut PlanarRenderer,
    frame: &PlanarFrame,
    controls: &Controls,
    output: &[RawImage],
) -> Result<(), Error> {
    // SAFETY: the caller vouches for them. A view makes a slice of a row only to read or write it, and a planar
    // renderer has read the whole frame before it writes its first plane.
    let output: Result<Vec<_>, _> = output.iter().map(|plane| unsafe { plane.view_mut() }).collect();
    renderer.render(frame, controls, &mut output?)
}
