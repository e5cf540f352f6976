//! Pixels in the host's memory, and how a screen shows them.

use anyhow::Result;
use half::f16;
use velatura::{Alpha, Controls, Encoding, Format, Image, ImageMut};

/// Packed rows, from the top.
#[derive(Clone, Debug)]
pub struct Picture {
    pub size: [u32; 2],
    pub format: Format,
    pub bytes: Vec<u8>,
}

impl Picture {
    pub fn filled(size @ [width, height]: [u32; 2], format: Format, byte: u8) -> Self {
        Self { size, format, bytes: vec![byte; width as usize * height as usize * format.bytes_per_pixel()] }
    }

    pub fn view(&self) -> Result<Image<'_>> {
        Ok(Image::new(&self.bytes, self.size[0], self.size[1], self.format)?)
    }

    pub fn view_mut(&mut self) -> Result<ImageMut<'_>> {
        Ok(ImageMut::new(&mut self.bytes, self.size[0], self.size[1], self.format)?)
    }

    /// The plain enlargement, as the network gets it.
    pub fn enlarged(&self, size: [u32; 2], encoding: Encoding) -> Result<Self> {
        let mut enlarged = Self::filled(size, self.format, 0);
        velatura_frame::upscale(&self.view()?, encoding, Alpha::Straight, &mut enlarged.view_mut()?);
        Ok(enlarged)
    }

    /// One pixel of an RGBA picture, with white at 1.
    pub fn pixel(&self, index: usize) -> [f32; 4] {
        let length = self.format.bytes_per_pixel();
        let bytes = &self.bytes[index * length..][..length];
        match self.format {
            Format::RgbaF16 => bytemuck::pod_read_unaligned::<[f16; 4]>(bytes).map(f16::to_f32),
            Format::RgbaF32 => bytemuck::pod_read_unaligned(bytes),
            _ => [0, 1, 2, 3].map(|channel| f32::from(bytes[channel]) / 255.0),
        }
    }

    /// An RGBA picture as a screen shows it, in 8 bits.
    pub fn displayed(&self, look: Look) -> Self {
        let code = |x: f32| (x * 255.0 + 0.5) as u8;
        let mut shown = Self::filled(self.size, Format::Rgba8, 0);
        let pixels = shown.bytes.as_chunks_mut::<4>().0.iter_mut();
        if self.format == Format::RgbaF16 {
            let table: Vec<u8> = (0..=u16::MAX).map(|bits| code(look.show(f16::from_bits(bits).to_f32()))).collect();
            for (to, from) in pixels.zip(self.bytes.as_chunks::<8>().0) {
                let [r, g, b, a]: [u16; 4] = bytemuck::cast(*from);
                let alpha = code(f16::from_bits(a).to_f32());
                *to = [table[usize::from(r)], table[usize::from(g)], table[usize::from(b)], alpha];
            }
        } else {
            pixels.enumerate().for_each(|(index, to)| *to = look.show_pixel(self.pixel(index)).map(code));
        }
        shown
    }
}

/// From a picture's numbers to a screen's. view.wgsl does the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    pub encoding: Encoding,
    /// For HDR: the value that the network sees as white.
    pub white: f32,
}

impl Look {
    pub fn new(encoding: Encoding, controls: &Controls) -> Self {
        Self { encoding, white: controls.paper_white.max(0.05) * (-controls.hdr_exposure.clamp(-60.0, 60.0)).exp2() }
    }

    /// The look of the pass's outputs, for a source of this one.
    pub fn linear(self) -> Self {
        Self { encoding: if self.encoding == Encoding::Srgb { Encoding::Linear } else { self.encoding }, ..self }
    }

    /// HDR gets the shoulder that the network sees it through.
    pub fn show(self, value: f32) -> f32 {
        let shoulder = |x: f32| if x > 0.75 { 1.0 - 0.25 * (-5.77078 * (x - 0.75)).exp() } else { x };
        let light = match self.encoding {
            Encoding::Srgb => return value.clamp(0.0, 1.0),
            Encoding::Hdr => shoulder(value / self.white),
            _ => value,
        };
        if light > 0.0031308 { 1.055 * light.min(1.0).powf(1.0 / 2.4) - 0.055 } else { 12.92 * light.max(0.0) }
    }

    pub fn show_pixel(self, [r, g, b, alpha]: [f32; 4]) -> [f32; 4] {
        [self.show(r), self.show(g), self.show(b), alpha]
    }
}
