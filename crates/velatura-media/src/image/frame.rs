//! A decoded picture as the renderer takes it.

use velatura_frame::{self as frame, Encoding, InputError};

use super::{Alpha, Image};
use crate::{Depth, Samples, with_pixels};

impl Samples {
    /// The renderer's name for these pixels.
    pub fn format(&self) -> frame::Format {
        match self.depth() {
            Depth::U8 => frame::Format::Rgba8,
            Depth::U16 => frame::Format::Rgba16,
            Depth::F16 => frame::Format::RgbaF16,
            Depth::F32 => frame::Format::RgbaF32,
        }
    }

    /// The pixels as a renderer's input of this width and height.
    pub fn view(&self, [width, height]: [usize; 2]) -> Result<frame::Image<'_>, InputError> {
        let format = self.format();
        with_pixels!(self, pixels => frame::Image::new(pixels.as_flattened(), width as u32, height as u32, format))
    }

    /// The pixels as a renderer's output of this width and height.
    pub fn view_mut(&mut self, [width, height]: [usize; 2]) -> Result<frame::ImageMut<'_>, InputError> {
        let (format, width, height) = (self.format(), width as u32, height as u32);
        with_pixels!(self, pixels => frame::ImageMut::new(pixels.as_flattened_mut(), width, height, format))
    }
}

impl Image {
    /// Its pixels as they are stored. Those to render are [`Self::working`].
    pub fn view(&self) -> Result<frame::Image<'_>, InputError> {
        self.samples.view([self.width, self.height])
    }

    /// What its values mean to the renderer.
    pub fn encoding(&self) -> Encoding {
        if self.linear { Encoding::Hdr } else { Encoding::Srgb }
    }

    /// How its colour relates to its alpha, for the renderer.
    pub fn frame_alpha(&self) -> frame::Alpha {
        if self.alpha == Alpha::Premultiplied { frame::Alpha::Premultiplied } else { frame::Alpha::Straight }
    }
}
