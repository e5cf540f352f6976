//! What a renderer is built for, and the stages of its frames.

use crate::format::Format;
use crate::image::InputError;
use crate::upscale::Upscale;
use velatura_net::{Field, Size};

/// The sizes and the number of passes, which decide what memory a pipeline holds and what it launches.
///
/// Kernels rely on these agreeing with each other, so they can be read as fields, but not set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape(Sizes);

impl std::ops::Deref for Shape {
    type Target = Sizes;

    fn deref(&self) -> &Sizes {
        &self.0
    }
}

/// What a [`Shape`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// The size of the user's colour images.
    pub source: Size,
    /// The size of the output, to which the source is enlarged first.
    pub size: Size,
    /// The size that the network sees.
    pub working: Size,
    /// The padded working size.
    pub field: Field,
    /// Runs of the network in a frame.
    pub passes: usize,
    /// Whether a frame may draw on the one before. If not, a pipeline need keep nothing between frames.
    pub keeps_history: bool,
}

/// One sweep over pixels, or the network. The numbers are passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Enlarges the source to the output's size. Later stages take that for the source.
    Upscale,
    /// Averages the source down to the working size.
    Shrink,
    /// Fills the lanes.
    Lanes(usize),
    /// Turns the lanes into the head.
    Network,
    /// Turns the head into the kept image.
    Keep(usize),
    /// `Keep`, and the output with it.
    Compose(usize),
    /// Describes the edit at each working pixel.
    Fit,
    /// Applies that edit to the source, and writes the output.
    Enlarge,
    /// Writes the source to the output: all that a disabled frame does.
    Copy,
}

impl Shape {
    /// The longest side of a frame.
    pub const MAX_SIDE: usize = 32768;
    /// The most pixels in a frame.
    pub const MAX_PIXELS: usize = 16384 * 16384;
    /// The longest side that the network runs on.
    pub const MAX_WORKING_SIDE: usize = 16384;
    /// The most pixels that the network runs on.
    pub const MAX_WORKING_PIXELS: usize = 8192 * 8192;
    /// The most passes.
    pub const MAX_PASSES: usize = 16;
    /// The format in which a pipeline keeps the enlarged source.
    pub const UPSCALED: Format = Format::RgbaF32;

    /// The shape of frames of `size`. The size limits are checked apart, so that a refusal can try other scales.
    pub fn new(size: Size, scale: f32, passes: usize) -> Result<Self, InputError> {
        if size.width == 0 || size.height == 0 {
            return Err(InputError::new(format!("a {size} frame has no pixels: both sides must be at least 1")));
        }
        if !(scale > 0.0 && scale <= 1.0) {
            return Err(InputError::new(format!("the working scale is {scale}: give one above 0 and up to 1")));
        }
        if !(1..=Self::MAX_PASSES).contains(&passes) {
            return Err(InputError::new(format!("{passes} passes were asked for: give 1 to {}", Self::MAX_PASSES)));
        }
        let scaled = |side: usize| ((side as f32 * scale + 0.5) as usize).clamp(1, side);
        let working = Size::new(scaled(size.width), scaled(size.height));
        Ok(Self(Sizes { source: size, size, working, field: Field::of_image(working), passes, keeps_history: true }))
    }

    /// As `new`, for sources of this width and height that are enlarged first. `scale` is a fraction of the output.
    pub fn upscaled(source: (u32, u32), upscale: Upscale, scale: f32, passes: usize) -> Result<Self, InputError> {
        let size = |(width, height): (u32, u32)| Size::new(width as usize, height as usize);
        Ok(Self::new(size(upscale.output_size(source)?), scale, passes)?.with_source(size(source)))
    }

    fn with_source(self, source: Size) -> Self {
        Self(Sizes { source, ..self.0 })
    }

    /// The same shape, for frames that do or do not draw on each other.
    #[must_use]
    pub fn with_history(self, keeps_history: bool) -> Self {
        Self(Sizes { keeps_history, ..self.0 })
    }

    /// The same shape on another field, for tests that want a small one. It must cover the working size.
    #[must_use]
    pub fn with_field(self, field: Field) -> Self {
        let covers = field.size().width >= self.working.width && field.size().height >= self.working.height;
        assert!(covers, "a field of {} does not cover {}", field.size(), self.working);
        Self(Sizes { field, ..self.0 })
    }

    /// Whether some working scale can render frames of this size.
    pub fn frame_fits(&self) -> bool {
        self.size.width.max(self.size.height) <= Self::MAX_SIDE && self.size.area() <= Self::MAX_PIXELS
    }

    /// Whether the network can run at the working size.
    pub fn working_fits(&self) -> bool {
        let Size { width, height } = self.working;
        width.max(height) <= Self::MAX_WORKING_SIDE && self.working.area() <= Self::MAX_WORKING_PIXELS
    }

    /// The largest working scale below `scale`, in hundredths, whose shape of this size and these passes `fits`.
    pub fn smaller_scale(&self, scale: f32, fits: impl Fn(&Self) -> bool) -> Option<f32> {
        let mut smaller = (1..100).rev().map(|hundredths| hundredths as f32 / 100.0).filter(|&smaller| smaller < scale);
        let like_this = |shape: Self| shape.with_source(self.source).with_history(self.keeps_history);
        let at = |scale| Self::new(self.size, scale, self.passes).map(like_this);
        smaller.find(|&scale| at(scale).is_ok_and(|shape| fits(&shape)))
    }

    /// Whether the output is larger than the source.
    pub fn is_upscaled(&self) -> bool {
        self.source != self.size
    }

    /// Whether the network runs below the frame's size.
    pub fn is_scaled(&self) -> bool {
        self.working != self.size
    }

    /// The bytes of the images that a pipeline keeps at the working size.
    pub fn working_bytes(&self) -> u64 {
        self.working_bytes_with(2 * self.passes)
    }

    /// The same for a pipeline that has only this many kept images.
    pub(crate) fn working_bytes_with(&self, kept_images: usize) -> u64 {
        const TEXEL_BYTES: u64 = 8;
        const EDIT_BYTES: u64 = 24;
        let kept = TEXEL_BYTES * kept_images as u64;
        let shrunk_and_edit = if self.is_scaled() { TEXEL_BYTES + EDIT_BYTES } else { 0 };
        self.working.area() as u64 * (kept + shrunk_and_edit)
    }

    /// The bytes of the enlarged source, if there is one.
    pub fn upscaled_bytes(&self) -> u64 {
        if self.is_upscaled() { self.size.area() as u64 * Self::UPSCALED.bytes_per_pixel() as u64 } else { 0 }
    }

    /// The bytes of all the images that a pipeline keeps between stages.
    pub fn kept_bytes(&self) -> u64 {
        self.working_bytes() + self.upscaled_bytes()
    }

    /// The stages of a frame, in order.
    pub fn stages(self, enabled: bool) -> impl Iterator<Item = Stage> {
        let scaled = enabled && self.is_scaled();
        let passes = (0..if enabled { self.passes } else { 0 }).flat_map(move |pass| {
            let last = if scaled || pass + 1 < self.passes { Stage::Keep(pass) } else { Stage::Compose(pass) };
            [Stage::Lanes(pass), Stage::Network, last]
        });
        let ending = [(scaled, Stage::Fit), (scaled, Stage::Enlarge), (!enabled, Stage::Copy)];
        let ending = ending.into_iter().filter_map(|(wanted, stage)| wanted.then_some(stage));
        let beginning = [self.is_upscaled().then_some(Stage::Upscale), scaled.then_some(Stage::Shrink)];
        beginning.into_iter().flatten().chain(passes).chain(ending)
    }
}

impl Stage {
    /// The name of its function and its kernel.
    pub fn name(self) -> &'static str {
        match self {
            Self::Upscale => "upscale",
            Self::Shrink => "shrink",
            Self::Lanes(_) => "lanes",
            Self::Network => "network",
            Self::Keep(_) => "keep",
            Self::Compose(_) => "compose",
            Self::Fit => "fit",
            Self::Enlarge => "enlarge",
            Self::Copy => "copy",
        }
    }

    /// The pass that it belongs to, or 0.
    pub fn pass(self) -> usize {
        match self {
            Self::Lanes(pass) | Self::Keep(pass) | Self::Compose(pass) => pass,
            _ => 0,
        }
    }
}
