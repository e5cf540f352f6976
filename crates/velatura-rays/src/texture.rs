//! Textures, and how a kernel binds them.

use wgpu::{BindingType, Device, Texture, TextureFormat, TextureUsages, TextureViewDimension};

/// How a kernel binds a texture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    Float,
    Uint,
    Store(TextureFormat),
    /// All the layers of an `Rgba16Float` texture, to read or to write.
    Planes,
    StorePlanes,
}

impl Slot {
    fn dimension(self) -> TextureViewDimension {
        match self {
            Self::Planes | Self::StorePlanes => TextureViewDimension::D2Array,
            Self::Float | Self::Uint | Self::Store(_) => TextureViewDimension::D2,
        }
    }

    pub fn binding_type(self) -> BindingType {
        let (view_dimension, access) = (self.dimension(), wgpu::StorageTextureAccess::WriteOnly);
        let sampled = |sample_type| BindingType::Texture { sample_type, view_dimension, multisampled: false };
        let stored = |format| BindingType::StorageTexture { access, format, view_dimension };
        match self {
            Self::Float | Self::Planes => sampled(wgpu::TextureSampleType::Float { filterable: false }),
            Self::Uint => sampled(wgpu::TextureSampleType::Uint),
            Self::Store(format) => stored(format),
            Self::StorePlanes => stored(TextureFormat::Rgba16Float),
        }
    }

    /// The first level: of the first layer, unless the slot takes them all.
    pub fn view(self, texture: &Texture) -> wgpu::TextureView {
        texture.create_view(&wgpu::TextureViewDescriptor {
            aspect: aspect(texture),
            dimension: Some(self.dimension()),
            usage: Some(texture.usage() & (TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING)),
            mip_level_count: Some(1),
            array_layer_count: (self.dimension() == TextureViewDimension::D2).then_some(1),
            ..Default::default()
        })
    }
}

/// A texture that can be sampled and copied from, beside `usage`.
pub(crate) fn texture(
    device: &Device,
    label: &str,
    format: TextureFormat,
    size: [u32; 2],
    layers: u32,
    usage: TextureUsages,
) -> Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC,
        view_formats: &[],
    })
}

pub(crate) fn aspect(texture: &Texture) -> wgpu::TextureAspect {
    if texture.format().has_depth_aspect() { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All }
}
