//! What a renderer hands over.

use crate::error::{Result, require};
use crate::texture::aspect;
use wgpu::{Texture, TextureSampleType, TextureUsages};

/// A depth texture, and what its first channel means.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Depth<'a> {
    /// The hardware's, from 0 at the near plane to 1 at the far plane. It needs a camera.
    Standard(&'a Texture),
    /// The hardware's, from 1 at the near plane to 0 at the far plane or at infinity. It needs a camera.
    Reversed(&'a Texture),
    /// The distance along the view axis, of either sign. The sky is 0, the far plane, or 1e9 and beyond.
    Linear(&'a Texture),
}

impl<'a> Depth<'a> {
    pub(crate) fn texture(self) -> &'a Texture {
        let (Self::Standard(texture) | Self::Reversed(texture) | Self::Linear(texture)) = self;
        texture
    }
}

/// A perspective or orthographic camera of either handedness. Each matrix is a list of columns, as in WGSL.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// From world space to view space.
    pub world_to_view: [[f32; 4]; 4],
    /// From view space to clip space, with y up, and without the jitter.
    pub view_to_clip: [[f32; 4]; 4],
}

impl Camera {
    /// See the fields.
    pub const fn new(world_to_view: [[f32; 4]; 4], view_to_clip: [[f32; 4]; 4]) -> Self {
        Self { world_to_view, view_to_clip }
    }
}

/// The inputs of one frame. Start from [`Frame::new`] and set the fields that you have.
///
/// Each texture has two dimensions, one sample, a float, normalised or depth format, and `TEXTURE_BINDING`. The frame
/// lies in its top left corner. The denoiser needs the normal, a roughness and both albedos; the upscaler does not.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The render size, in pixels. It may change on every frame.
    pub size: [u32; 2],
    /// Linear HDR colour. Alpha, if any, is premultiplied, and is carried over.
    pub color: &'a Texture,
    /// Depth.
    pub depth: Depth<'a>,
    /// The way from each sample to where it was in the previous frame.
    pub motion: &'a Texture,
    /// From the values of `motion` to render pixels with y down: 1 for pixels, `size` for UV units.
    pub motion_scale: [f32; 2],
    /// Whether the third channel of `motion` is previous minus current view z. If not, only the camera changes z.
    pub motion_has_depth: bool,
    /// Whether `motion` was computed with jittered matrices.
    pub motion_has_jitter: bool,
    /// World-space normals of any length. An unsigned normalised format holds `0.5 + 0.5 * normal`.
    pub normal: Option<&'a Texture>,
    /// Perceptual roughness in the first channel. Without it, roughness is the normal's fourth channel.
    pub roughness: Option<&'a Texture>,
    /// How much light the surface scatters diffusely.
    pub diffuse_albedo: Option<&'a Texture>,
    /// How much light it reflects or refracts toward the camera.
    pub specular_albedo: Option<&'a Texture>,
    /// The part of `color` that the surface emits. It is not denoised.
    pub emission: Option<&'a Texture>,
    /// Without a camera, depth must be linear, and the filters go by depth, normals and motion alone.
    pub camera: Option<Camera>,
    /// How far each sample lies from the centre of its pixel, in render pixels with y down, from -1 to 1.
    pub jitter: [f32; 2],
    /// What the display multiplies the colour by. It tells the classic upscaler what is bright, and does not scale the
    /// output. The learned filters meter each frame themselves.
    pub exposure: f32,
    /// Drops history before this frame, as at a cut.
    pub reset: bool,
}

impl<'a> Frame<'a> {
    /// A frame that fills `color`, with motion in pixels and no jitter.
    pub fn new(color: &'a Texture, depth: Depth<'a>, motion: &'a Texture) -> Self {
        Self {
            size: [color.width(), color.height()],
            color,
            depth,
            motion,
            motion_scale: [1.0; 2],
            motion_has_depth: false,
            motion_has_jitter: false,
            normal: None,
            roughness: None,
            diffuse_albedo: None,
            specular_albedo: None,
            emission: None,
            camera: None,
            jitter: [0.0; 2],
            exposure: 1.0,
            reset: false,
        }
    }

    /// Checks the size, and what both stages read. `own` holds the textures that the stage writes.
    pub(crate) fn check(&self, sizes: [[u32; 2]; 2], own: &[&Texture]) -> Result<()> {
        let Self { size: [width, height], jitter, exposure, motion_scale, .. } = *self;
        let [[least_width, least_height], [most_width, most_height]] = sizes;
        require!(
            (least_width..=most_width).contains(&width) && (least_height..=most_height).contains(&height),
            Size,
            "the render size is {width}x{height}: give {least_width}x{least_height} to {most_width}x{most_height}"
        );
        require!(jitter.iter().all(|x| x.abs() <= 1.0), Input, "the jitter is {jitter:?}: give pixels from -1 to 1");
        require!(
            exposure > 0.0 && exposure <= 1e9,
            Input,
            "the exposure is {exposure}: give a factor from above 0 to 1e9"
        );
        require!(motion_scale.iter().all(|x| x.is_finite()), Input, "the motion scale {motion_scale:?} is not finite");
        check_texture("colour", self.color, 3, self.size, own)?;
        check_texture("depth", self.depth.texture(), 1, self.size, own)?;
        check_texture("motion", self.motion, if self.motion_has_depth { 3 } else { 2 }, self.size, own)
    }

    /// The normal, roughness, albedos and emission. Another texture stands in for an optional one that is absent.
    pub(crate) fn guides(&self, own: &[&Texture]) -> Result<[&'a Texture; 5]> {
        let checked = |name: &str, texture: Option<&'a Texture>, channels| {
            let missing = || crate::Error::Input(format!("the denoiser needs the frame's {name}"));
            let texture = texture.ok_or_else(missing)?;
            check_texture(name, texture, channels, self.size, own).map(|()| texture)
        };
        let normal = checked("normal", self.normal, 3)?;
        require!(
            self.roughness.is_some() || normal.format().components() == 4,
            Input,
            "the denoiser needs the frame's roughness, as a texture or as the normal's fourth channel"
        );
        Ok([
            normal,
            checked("roughness", self.roughness.or(self.normal), 1)?,
            checked("diffuse albedo", self.diffuse_albedo, 3)?,
            checked("specular albedo", self.specular_albedo, 3)?,
            checked("emission", self.emission.or(Some(self.color)), 3)?,
        ])
    }
}

pub(crate) fn check_texture(
    name: &str,
    texture: &Texture,
    channels: u8,
    size: [u32; 2],
    own: &[&Texture],
) -> Result<()> {
    let (format, [width, height]) = (texture.format(), size);
    let sample_type = format.sample_type(Some(aspect(texture)), None);
    let is_float = matches!(sample_type, Some(TextureSampleType::Float { .. } | TextureSampleType::Depth));
    let needs = [
        (texture.usage().contains(TextureUsages::TEXTURE_BINDING), "the usage TEXTURE_BINDING"),
        (texture.dimension() == wgpu::TextureDimension::D2, "two dimensions"),
        (texture.sample_count() == 1, "one sample a pixel: resolve it first"),
        (is_float, "a float, normalised or depth format"),
        (!own.contains(&texture), "a copy: this stage writes to it"),
    ];
    for (is_met, need) in needs {
        require!(is_met, Input, "the {name} texture needs {need}");
    }
    let found = format.components_with_aspect(aspect(texture));
    require!(found >= channels, Input, "the {name} texture needs {channels} channels, and {format:?} has {found}");
    require!(
        texture.width() >= width && texture.height() >= height,
        Size,
        "the {name} texture is {}x{}, which is less than the render size of {width}x{height}",
        texture.width(),
        texture.height()
    );
    Ok(())
}
