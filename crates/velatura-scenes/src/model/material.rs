//! Metallic-roughness materials.

use bytemuck::{Pod, Zeroable};

/// 8-bit RGBA.
#[derive(Clone)]
pub(crate) struct Image {
    pub size: [u32; 2],
    pub pixels: Vec<[u8; 4]>,
}

impl Image {
    /// The next level of a mip chain. Colours are averaged as squares, which is close to linear light.
    pub(crate) fn halved(&self, srgb: bool) -> Self {
        let (size, [width, height]) = (self.size.map(|side| (side / 2).max(1)), self.size.map(|side| side as usize));
        let pixel = |x: usize, y: usize| {
            let four = [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(i, j)| self.pixels[(2 * y + j).min(height - 1) * width + (2 * x + i).min(width - 1)]);
            std::array::from_fn(|channel| {
                let values = four.iter().map(|pixel| f32::from(pixel[channel]));
                let mean = match srgb && channel < 3 {
                    true => (values.map(|x| x * x).sum::<f32>() / 4.0).sqrt(),
                    false => values.sum::<f32>() / 4.0,
                };
                (mean + 0.5) as u8
            })
        };
        let pixels = (0..size[1] as usize).flat_map(|y| (0..size[0] as usize).map(move |x| pixel(x, y))).collect();
        Self { size, pixels }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Texture {
    pub image: usize,
    pub wrap: [wgpu::AddressMode; 2],
    pub nearest: bool,
}

/// `Material` in mesh.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Factors {
    pub color: [f32; 4],
    pub emission: [f32; 3],
    /// Less alpha than this is not drawn.
    pub cutoff: f32,
    pub metallic: f32,
    pub roughness: f32,
    /// 0 without a normal map.
    pub normal_scale: f32,
    pub occlusion: f32,
    pub blended: u32,
    pub double_sided: u32,
    pub unlit: u32,
    pub padding: u32,
    /// For each texture, the two rows of an affine map of its coordinates. The first row ends with their set.
    pub maps: [[[f32; 4]; 2]; 5],
}

#[derive(Clone)]
pub(crate) struct Material {
    pub factors: Factors,
    /// Colour, emission, metallic-roughness, normal and occlusion. The first two are sRGB.
    pub textures: [Option<Texture>; 5],
}

impl Material {
    pub(crate) fn plain([red, green, blue]: [f32; 3], metallic: f32, roughness: f32) -> Self {
        let factors = Factors { color: [red, green, blue, 1.0], metallic, roughness, ..Zeroable::zeroed() };
        Self { factors, textures: [None; 5] }
    }
}
