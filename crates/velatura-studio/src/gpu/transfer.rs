//! Pictures to textures and back.

use super::Gpu;
use crate::picture::Picture;
use anyhow::{Context, Result, ensure};
use velatura::Format;
use wgpu::{Texture, TextureFormat, TextureUsages};

const FORMATS: [(Format, TextureFormat); 9] = [
    (Format::Rgba8, TextureFormat::Rgba8Unorm),
    (Format::RgbaF16, TextureFormat::Rgba16Float),
    (Format::RgbaF32, TextureFormat::Rgba32Float),
    (Format::RgF16, TextureFormat::Rg16Float),
    (Format::RgF32, TextureFormat::Rg32Float),
    (Format::R8, TextureFormat::R8Unorm),
    (Format::RF16, TextureFormat::R16Float),
    (Format::RF32, TextureFormat::R32Float),
    (Format::RF32, TextureFormat::Depth32Float),
];

pub fn size_of(texture: &Texture) -> [u32; 2] {
    [texture.width(), texture.height()]
}

fn rows(bytes_per_row: usize) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { bytes_per_row: Some(bytes_per_row as u32), ..Default::default() }
}

impl Gpu {
    /// `spare` if it has this size and format, or a new texture.
    fn texture(&self, spare: Option<Texture>, size @ [width, height]: [u32; 2], format: TextureFormat) -> Texture {
        spare.filter(|spare| (size_of(spare), spare.format()) == (size, format)).unwrap_or_else(|| {
            self.device.create_texture(&wgpu::TextureDescriptor {
                label: Some("a picture of the studio"),
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
                view_formats: &[],
            })
        })
    }

    /// Refuses a picture that is too large for a texture.
    pub(crate) fn check_room(&self, [width, height]: [u32; 2], format: Format) -> Result<()> {
        let (limits, bytes) =
            (self.device.limits(), u64::from(width) * u64::from(height) * format.bytes_per_pixel() as u64);
        let side = limits.max_texture_dimension_2d;
        ensure!(
            width.max(height) <= side && bytes <= limits.max_buffer_size / 2,
            "{width}x{height} is more than this GPU can show ({side} a side, {} MiB): shrink it, or use `velatura render`",
            limits.max_buffer_size >> 21
        );
        Ok(())
    }

    pub(crate) fn upload(&self, picture: &Picture, spare: Option<Texture>) -> Result<Texture> {
        self.check_room(picture.size, picture.format)?;
        let known =
            FORMATS.iter().find(|known| known.0 == picture.format).context("a picture has no texture format")?;
        let texture = self.texture(spare, picture.size, known.1);
        let layout = rows(picture.size[0] as usize * picture.format.bytes_per_pixel());
        self.queue.write_texture(texture.as_image_copy(), &picture.bytes, layout, texture.size());
        Ok(texture)
    }

    pub(crate) fn copy(&self, from: &Texture, spare: Option<Texture>) -> Texture {
        let to = self.texture(spare, size_of(from), from.format());
        self.submit(|encoder| encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), from.size()));
        to
    }

    /// Copies a texture as it is now. The future brings its pixels.
    pub(crate) fn download(&self, texture: &Texture) -> impl Future<Output = Result<Picture>> + use<> {
        let (gpu, size @ [width, height]) = (self.clone(), size_of(texture));
        let copied = FORMATS.iter().find(|known| known.1 == texture.format()).map(|&(format, _)| {
            let packed = width as usize * format.bytes_per_pixel();
            let stride = packed.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
            let buffer = self.readable(stride as u64 * u64::from(height));
            let to = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: rows(stride) };
            self.submit(|encoder| encoder.copy_texture_to_buffer(texture.as_image_copy(), to, texture.size()));
            (buffer, format, packed, stride)
        });
        async move {
            let (buffer, format, packed, stride) = copied.context("a texture's format cannot be read back")?;
            let pack = |bytes: &[u8]| bytes.chunks(stride).map(|row| &row[..packed]).collect::<Vec<_>>().concat();
            Ok(Picture { size, format, bytes: gpu.mapped(&buffer, pack).await? })
        }
    }
}
