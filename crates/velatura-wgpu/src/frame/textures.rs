//! An engine's textures as the images of a frame.

use super::Pass;
use crate::error::Error;
use crate::gpu::Gpu;
use velatura_frame::{Encoding, Format, Frame, Image, InputError, Motion};
use wgpu::{BindingType, Texture, TextureSampleType, TextureUsages, TextureView, TextureViewDimension};

/// How shaders bind an input, and an output.
pub(super) const SAMPLED: BindingType = BindingType::Texture {
    sample_type: TextureSampleType::Float { filterable: false },
    view_dimension: TextureViewDimension::D2,
    multisampled: false,
};
pub(super) const WRITTEN: BindingType = written(Pass::FORMAT);
/// The textures that a frame can have.
pub(super) const INPUTS: usize = 6;

pub(super) const fn written(format: wgpu::TextureFormat) -> BindingType {
    let access = wgpu::StorageTextureAccess::WriteOnly;
    BindingType::StorageTexture { access, format, view_dimension: TextureViewDimension::D2 }
}

/// The inputs of one frame of a pass. Start from [`PassFrame::new`] and set the fields that you have.
///
/// Each is a two-dimensional texture with one sample, a float, normalised or depth format, and `TEXTURE_BINDING`.
/// The first level of its first layer is read. `color` has the pass's size; the others may have any size.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassFrame<'a> {
    /// The picture, with three or four channels and straight alpha.
    pub color: &'a Texture,
    /// What a shader reads from `color`. A texture in an `Srgb` format reads as linear.
    pub encoding: Encoding,
    /// The way from each pixel to where it was in the previous frame, with y down. Without it there is no history.
    pub motion: Option<&'a Texture>,
    /// From the values of `motion` to its own pixels: 1 for pixels, its size for UV units.
    pub motion_scale: [f32; 2],
    /// How far to trust history at each pixel, from 0 to 1 in the first channel.
    pub confidence: Option<&'a Texture>,
    /// Linear or reversed depth. History is rejected where it differs from the previous frame's.
    pub depth: Option<&'a Texture>,
    /// The control mask: red scales intensity, green tone and blue structure. One channel scales all three.
    pub mask: Option<&'a Texture>,
    /// With UI correction on: the interface, whose alpha or only channel shields it from the result.
    pub ui: Option<&'a Texture>,
    /// Drops history before this frame, as at a cut.
    pub reset: bool,
}

impl<'a> PassFrame<'a> {
    /// A frame of colour, and nothing else.
    pub fn new(color: &'a Texture, encoding: Encoding) -> Self {
        Self {
            color,
            encoding,
            motion: None,
            motion_scale: [1.0; 2],
            confidence: None,
            depth: None,
            mask: None,
            ui: None,
            reset: false,
        }
    }

    /// In the order of textures.wgsl.
    pub(super) fn textures(&self) -> [Option<&'a Texture>; INPUTS] {
        [Some(self.color), self.mask, self.motion, self.depth, self.ui, self.confidence]
    }

    /// The same frame with images that have no pixels, for the checks and the rules of history.
    pub(super) fn outline(&self, outputs: &[TextureView]) -> Result<Frame<'static>, InputError> {
        if outputs.iter().any(|output| self.textures().contains(&Some(output.texture()))) {
            return Err(InputError::new("the pass cannot read its own output: copy it first"));
        }
        if self.encoding == Encoding::Srgb && self.color.format().is_srgb() {
            let format = self.color.format();
            return Err(InputError::new(format!("a {format:?} texture reads as linear: give `Encoding::Linear`")));
        }
        let names: [&str; INPUTS] = ["colour", "mask", "motion", "depth", "interface", "confidence"];
        self.with_images(|slot, texture| outline(names[slot], texture))
    }

    /// The same frame with an image for each texture, by its place in `textures`.
    pub(super) fn with_images<'i>(
        &self,
        image: impl Fn(usize, &Texture) -> Result<Image<'i>, InputError>,
    ) -> Result<Frame<'i>, InputError> {
        let optional = |slot: usize| self.textures()[slot].map(|texture| image(slot, texture)).transpose();
        let mut frame = Frame::new(image(0, self.color)?);
        let [x, y] = self.motion_scale;
        frame.motion = optional(2)?.map(|image| Motion::pixels(image).scaled(x, y));
        (frame.mask, frame.depth) = (optional(1)?, optional(3)?);
        frame.confidence = optional(5)?;
        let ui = optional(4)?;
        (frame.ui, frame.ui_alpha) = (ui, ui.filter(|image| image.format().channels() == 1));
        (frame.encoding, frame.reset) = (self.encoding, self.reset);
        Ok(frame)
    }
}

fn aspect(texture: &Texture) -> wgpu::TextureAspect {
    if texture.format().has_depth_aspect() { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All }
}

pub(super) fn channels(texture: &Texture) -> u8 {
    texture.format().components_with_aspect(aspect(texture))
}

fn outline(name: &str, texture: &Texture) -> Result<Image<'static>, InputError> {
    let sample_type = texture.format().sample_type(Some(aspect(texture)), None);
    let needs = [
        (texture.usage().contains(TextureUsages::TEXTURE_BINDING), "the usage TEXTURE_BINDING"),
        (texture.dimension() == wgpu::TextureDimension::D2, "two dimensions"),
        (texture.sample_count() == 1, "one sample a pixel: resolve it first"),
        (
            matches!(sample_type, Some(TextureSampleType::Float { .. } | TextureSampleType::Depth)),
            "a float, normalised or depth format",
        ),
    ];
    if let Some((_, need)) = needs.into_iter().find(|(met, _)| !met) {
        return Err(InputError::new(format!("the {name} texture needs {need}")));
    }
    let format = match channels(texture) {
        1 => Format::RF32,
        2 => Format::RgF32,
        3 => Format::RgbF32,
        _ => Format::RgbaF32,
    };
    Ok(Image::elsewhere(texture.width(), texture.height(), format))
}

/// A new texture for a result.
pub(super) fn output(gpu: &Gpu, width: u32, height: u32) -> Result<TextureView, Error> {
    target(gpu, width, height, Pass::FORMAT)
}

/// A new texture that one shader writes and others read.
pub(super) fn target(gpu: &Gpu, width: u32, height: u32, format: wgpu::TextureFormat) -> Result<TextureView, Error> {
    let side = gpu.device.limits().max_texture_dimension_2d;
    if width.min(height) == 0 {
        return Err(
            InputError::new(format!("a {width}x{height} frame has no pixels: both sides must be at least 1")).into()
        );
    } else if width.max(height) > side {
        return Err(Error::TooLarge(format!("a {width}x{height} frame is past the device's limit of {side} a side")));
    }
    let descriptor = wgpu::TextureDescriptor {
        label: Some("velatura's output"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC,
        view_formats: &[],
    };
    gpu.guarded(|| Ok(gpu.device.create_texture(&descriptor).create_view(&Default::default())))
}

/// What the shaders see of a texture.
pub(super) fn view(texture: &Texture) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        usage: Some(texture.usage() & (TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING)),
        aspect: aspect(texture),
        mip_level_count: Some(1),
        array_layer_count: Some(1),
        ..Default::default()
    })
}
