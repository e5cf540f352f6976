//! An engine's textures as the images of a frame.

use velatura_frame::{Encoding, Format, Frame, Image, InputError, Motion};
use wgpu::{Texture, TextureSampleType, TextureUsages};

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
        Self { color, encoding, motion: None, motion_scale: [1.0; 2], depth: None, mask: None, ui: None, reset: false }
    }

    /// In the order of textures.wgsl.
    pub(super) fn textures(&self) -> [Option<&'a Texture>; 5] {
        [Some(self.color), self.mask, self.motion, self.depth, self.ui]
    }

    /// The same frame with images that have no pixels, for the checks and the rules of history.
    pub(super) fn outline(&self) -> Result<Frame<'static>, InputError> {
        if self.encoding == Encoding::Srgb && self.color.format().is_srgb() {
            let format = self.color.format();
            return Err(InputError::new(format!("a {format:?} texture reads as linear: give `Encoding::Linear`")));
        }
        let optional = |name, texture: Option<&Texture>| texture.map(|texture| outline(name, texture)).transpose();
        let mut frame = Frame::new(outline("colour", self.color)?);
        let [x, y] = self.motion_scale;
        frame.motion = optional("motion", self.motion)?.map(|image| Motion::pixels(image).scaled(x, y));
        (frame.depth, frame.mask) = (optional("depth", self.depth)?, optional("mask", self.mask)?);
        let ui = optional("interface", self.ui)?;
        (frame.ui, frame.ui_alpha) = (ui, ui.filter(|image| image.format().channels() == 1));
        (frame.encoding, frame.reset) = (self.encoding, self.reset);
        Ok(frame)
    }
}

fn aspect(texture: &Texture) -> wgpu::TextureAspect {
    if texture.format().has_depth_aspect() { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All }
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
    let format = match texture.format().components_with_aspect(aspect(texture)) {
        1 => Format::RF32,
        2 => Format::RgF32,
        3 => Format::RgbF32,
        _ => Format::RgbaF32,
    };
    Ok(Image::elsewhere(texture.width(), texture.height(), format))
}

/// What the shaders read of a texture.
pub(super) fn view(texture: &Texture) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        usage: Some(TextureUsages::TEXTURE_BINDING),
        aspect: aspect(texture),
        mip_level_count: Some(1),
        array_layer_count: Some(1),
        ..Default::default()
    })
}
