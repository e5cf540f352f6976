//! One frame's images, and what is known about them.

use crate::image::Image;
use crate::named::named;
use bytemuck::NoUninit;

/// What the numbers of a colour image mean. The output has the same encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum Encoding {
    /// Display-encoded, 0 to 1: the network sees the values as they are.
    #[default]
    Srgb,
    /// Linear light, 0 to 1.
    Linear,
    /// Linear light with Rec. 709 primaries and no upper limit. See `Controls::paper_white`.
    Hdr,
}

/// How colour relates to alpha. Alpha itself is carried over to the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[non_exhaustive]
#[repr(u8)]
pub enum Alpha {
    /// Colour does not depend on alpha.
    #[default]
    Straight,
    /// Colour was multiplied by alpha, and so is the output's.
    Premultiplied,
}

named!(Encoding { Srgb: "srgb", Linear: "linear", Hdr: "hdr" });
named!(Alpha { Straight: "straight", Premultiplied: "premultiplied" });

/// For each pixel, the way from where it is now to where it was in the previous frame, with y down.
///
/// The image's first two channels are x and y, as halves or floats. It may have any size.
#[derive(Clone, Copy, Debug)]
pub struct Motion<'a> {
    pub(crate) image: Option<Image<'a>>,
    /// From the image's values to its own pixels.
    pub(crate) scale: [f32; 2],
}

impl<'a> Motion<'a> {
    /// Motion in pixels of `image`.
    pub fn pixels(image: Image<'a>) -> Self {
        Self { image: Some(image), scale: [1.0; 2] }
    }

    /// Motion in fractions of the frame's width and height.
    pub fn uv(image: Image<'a>) -> Self {
        Self { image: Some(image), scale: [image.width() as f32, image.height() as f32] }
    }

    /// Nothing moved: history is used where it lies.
    pub fn still() -> Self {
        Self { image: None, scale: [1.0; 2] }
    }

    /// Multiplies the vectors. `(-1.0, -1.0)` suits motion that points forward in time, `(1.0, -1.0)` a y that is up.
    #[must_use]
    pub fn scaled(self, x: f32, y: f32) -> Self {
        Self { scale: [self.scale[0] * x, self.scale[1] * y], ..self }
    }
}

/// The inputs of one frame. Start from [`Frame::new`] and set the fields that you have.
///
/// `color` and `back_buffer` have the renderer's size. The others may have any size, and are read at the nearest texel.
/// A renderer that upscales takes no back buffer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The picture, with three or four channels.
    pub color: Image<'a>,
    /// What the values of `color`, `back_buffer` and the output mean.
    pub encoding: Encoding,
    /// Whether their colour is multiplied by alpha.
    pub alpha: Alpha,
    /// The control mask: red scales intensity, green tone and blue structure. One channel scales all three.
    pub mask: Option<Image<'a>>,
    /// History is used only in frames that have motion.
    pub motion: Option<Motion<'a>>,
    /// How far to trust history, from 0 (not at all) to 1, in the first channel.
    pub confidence: Option<Image<'a>>,
    /// Linear or reversed depth in the first channel. History is rejected where it differs from the previous frame's.
    pub depth: Option<Image<'a>>,
    /// For UI correction: the interface, whose alpha shields it from the result.
    pub ui: Option<Image<'a>>,
    /// For UI correction: the interface's coverage in the first channel. It takes the place of the alpha of `ui`.
    pub ui_alpha: Option<Image<'a>>,
    /// For UI correction: the picture with the interface drawn on it.
    pub back_buffer: Option<Image<'a>>,
    /// Drops history before this frame, as at a cut.
    pub reset: bool,
    /// The frame's number in its sequence. Any but the next one drops history, and an advancing seed follows it.
    pub index: Option<u64>,
    /// Names where the frames come from. A change drops history.
    pub source: u64,
    /// Counts edits to the source. A change drops history.
    pub revision: u64,
}

impl<'a> Frame<'a> {
    /// A frame of sRGB colour with straight alpha, and nothing else.
    pub fn new(color: Image<'a>) -> Self {
        Self {
            color,
            encoding: Encoding::Srgb,
            alpha: Alpha::Straight,
            mask: None,
            motion: None,
            confidence: None,
            depth: None,
            ui: None,
            ui_alpha: None,
            back_buffer: None,
            reset: false,
            index: None,
            source: 0,
            revision: 0,
        }
    }
}
