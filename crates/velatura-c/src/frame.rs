//! Images and frames.

use crate::boundary::{Failure, Result, Versioned, choose, init, refusal};
use crate::constants::{FORMATS, VelaturaStatus};
use std::ffi::c_void;
use velatura::tools::{Named, RawImage};
use velatura::{Alpha, Encoding, Frame, Image, Motion};

/// Rows of pixels in the caller's memory, top row first. They need no alignment. This struct will not grow.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct VelaturaImage {
    /// The top left pixel, or null for no image. Only an output is written to.
    pub data: *mut c_void,
    pub width: u32,
    pub height: u32,
    /// VELATURA_FORMAT_*.
    pub format: u32,
    /// VELATURA_LOCATION_*.
    pub location: u32,
    /// Bytes from one row to the next, or 0 if rows are packed.
    pub stride: usize,
}

impl VelaturaImage {
    pub fn raw(&self) -> Result<RawImage> {
        Ok(RawImage {
            address: self.data.expose_provenance(),
            size: (self.width, self.height),
            format: choose("an image's format", self.format, FORMATS)?,
            stride: self.stride,
            on_cuda: choose("an image's location", self.location, &[false, true])?,
        })
    }

    /// A view for reading, unless its data is null.
    ///
    /// # Safety
    /// The pixels must be there for `'a`.
    pub unsafe fn view<'a>(&self, name: &str) -> Result<Option<Image<'a>>> {
        if self.data.is_null() {
            return Ok(None);
        }
        // SAFETY: the caller vouches for it.
        let view = self.raw().and_then(|raw| Ok(unsafe { raw.view() }?));
        view.map(Some).map_err(|failure| failure.about(name))
    }
}

/// The inputs of one frame. Only `color` is needed. It and `back_buffer` have the renderer's size; the others may have
/// any size, and are read at the nearest texel.
#[repr(C)]
pub struct VelaturaFrame {
    pub struct_size: u32,
    /// VELATURA_ENCODING_*, of `color`, `back_buffer` and the output.
    pub encoding: u32,
    /// VELATURA_ALPHA_*, of the same.
    pub alpha: u32,
    /// Drops history before this frame, as at a cut.
    pub reset: u32,
    pub color: VelaturaImage,
    /// Red scales intensity, green tone and blue structure. One channel scales all three.
    pub mask: VelaturaImage,
    /// Halves or floats, from where a pixel is to where it was, with y down. History needs it, or `still`.
    pub motion: VelaturaImage,
    /// How far to trust history, from 0 to 1.
    pub confidence: VelaturaImage,
    /// Linear or reversed depth. History is rejected where it differs from the previous frame's.
    pub depth: VelaturaImage,
    /// For UI correction: the interface, whose alpha shields it from the result.
    pub ui: VelaturaImage,
    /// For UI correction: the interface's coverage, in place of the alpha of `ui`.
    pub ui_alpha: VelaturaImage,
    /// For UI correction: the picture with the interface drawn on it.
    pub back_buffer: VelaturaImage,
    /// Motion times this is in pixels of the motion image.
    pub motion_scale: [f32; 2],
    /// Without a motion image: says that nothing moved, so that history is used where it lies.
    pub still: u32,
    /// Whether `index` counts.
    pub has_index: u32,
    /// The frame's number. Any but the next one drops history, and an advancing seed follows it.
    pub index: u64,
    /// Names where the frames come from. A change drops history.
    pub source: u64,
    /// Counts edits to the source. A change drops history.
    pub revision: u64,
}

// SAFETY: it starts with its size, and holds only numbers and raw pointers.
unsafe impl Versioned for VelaturaFrame {
    const NAME: &str = "VelaturaFrame";
    const FIRST_SIZE: usize = 56 + 8 * size_of::<VelaturaImage>();
}

impl Default for VelaturaFrame {
    fn default() -> Self {
        // SAFETY: numbers and raw pointers may be zero.
        Self { struct_size: size_of::<Self>() as u32, motion_scale: [1.0; 2], ..unsafe { std::mem::zeroed() } }
    }
}

impl VelaturaFrame {
    /// The frame, and the images that it is made of.
    ///
    /// # Safety
    /// The images must be there for `'a`.
    pub unsafe fn resolve<'a>(&self) -> Result<(Frame<'a>, Vec<RawImage>)> {
        let mut inputs = Vec::new();
        let mut view = |name: &str, image: &VelaturaImage| {
            // SAFETY: the caller vouches for it.
            let view = unsafe { image.view(name) }?;
            if view.is_some() {
                inputs.push(image.raw()?);
            }
            Ok::<_, Failure>(view)
        };
        let mut frame = Frame::new(view("color", &self.color)?.ok_or_else(|| refusal("the frame has no color image"))?);
        frame.encoding = choose("encoding", self.encoding, Encoding::ALL)?;
        frame.alpha = choose("alpha", self.alpha, Alpha::ALL)?;
        let [x, y] = self.motion_scale;
        let motion = view("motion", &self.motion)?.map(|image| Motion::pixels(image).scaled(x, y));
        frame.motion = motion.or((self.still != 0).then(Motion::still));
        frame.mask = view("mask", &self.mask)?;
        frame.confidence = view("confidence", &self.confidence)?;
        frame.depth = view("depth", &self.depth)?;
        frame.ui = view("ui", &self.ui)?;
        frame.ui_alpha = view("ui_alpha", &self.ui_alpha)?;
        frame.back_buffer = view("back_buffer", &self.back_buffer)?;
        (frame.reset, frame.index) = (self.reset != 0, (self.has_index != 0).then_some(self.index));
        (frame.source, frame.revision) = (self.source, self.revision);
        Ok((frame, inputs))
    }
}

/// Fills in the defaults, with no images. `size` is `sizeof(VelaturaFrame)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_frame_init(frame: *mut VelaturaFrame, size: usize) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe { init(frame, size) }
}
