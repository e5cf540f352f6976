//! The control mask and its brush. Red scales intensity, green tone and blue structure.

use crate::gpu::Gpu;
use crate::options::File;
use crate::picture::{Look, Picture};
use crate::platform;
use anyhow::Result;
use eframe::egui::{Pos2, Rect, Vec2, pos2, vec2};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use velatura::{Controls, Encoding, Format};

/// The longest side of a new mask. It is stretched over the source.
const SIDE: u32 = 2048;

/// A mask as a frame reads it.
#[derive(Clone)]
pub struct Painted {
    pub picture: Arc<Picture>,
    pub texture: wgpu::Texture,
}

impl PartialEq for Painted {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.picture, &other.picture)
    }
}

impl Painted {
    pub async fn open(gpu: Gpu, file: File) -> Result<Self> {
        platform::offload(move || {
            let as_stored = Look::new(Encoding::Srgb, &Controls::default());
            let picture = platform::open_image(&file)?.picture.displayed(as_stored);
            Ok(Self { texture: gpu.upload(&picture, None)?, picture: Arc::new(picture) })
        })
        .await
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Brush {
    /// As a fraction of the picture's height.
    pub size: f32,
    /// The fraction of the radius over which it fades.
    pub softness: f32,
    /// What it paints: 0 holds the network back, and 1 lets it act.
    pub value: f32,
    pub channels: [bool; 3],
}

impl Default for Brush {
    fn default() -> Self {
        Self { size: 0.15, softness: 0.5, value: 0.0, channels: [true; 3] }
    }
}

impl Brush {
    /// Draws a line between two places, given in fractions of the picture. `base` is from before the stroke, so that
    /// going over a place twice does not harden its edge.
    fn draw(&self, picture: &mut Picture, base: Option<&Picture>, line: [Pos2; 2]) {
        let size = vec2(picture.size[0] as f32, picture.size[1] as f32);
        let ([from, to], radius) =
            (line.map(|at| (at.to_vec2() * size).to_pos2()), (self.size * size.y / 2.0).max(1.0));
        let bounds = Rect::from_two_pos(from, to).expand(radius + 1.0).intersect(Rect::from_min_size(Pos2::ZERO, size));
        let along: Vec2 = to - from;
        for y in bounds.top() as usize..bounds.bottom() as usize {
            for x in bounds.left() as usize..bounds.right() as usize {
                let offset = pos2(x as f32 + 0.5, y as f32 + 0.5) - from;
                let nearest = (offset.dot(along) / along.length_sq().max(1e-6)).clamp(0.0, 1.0) * along;
                let inside =
                    ((radius - (offset - nearest).length()) / (radius * self.softness).max(1.0)).clamp(0.0, 1.0);
                let cover = inside * inside * (3.0 - 2.0 * inside);
                let first = 4 * (y * picture.size[0] as usize + x);
                for index in (first..first + 3).filter(|index| self.channels[index - first]) {
                    let before = base.map_or(u8::MAX, |base| base.bytes[index]);
                    let after = (f32::from(before) * (1.0 - cover) + 255.0 * self.value * cover + 0.5) as u8;
                    if after.abs_diff(before) > picture.bytes[index].abs_diff(before) {
                        picture.bytes[index] = after;
                    }
                }
            }
        }
    }
}

/// The mask in use, if there is one.
#[derive(Default)]
pub struct Mask {
    now: Option<Painted>,
    /// What it was when the last stroke began.
    base: Option<Arc<Picture>>,
    /// A file, and the mask that it holds.
    stored: Option<(PathBuf, Arc<Picture>)>,
}

impl Mask {
    pub fn painted(&self) -> Option<&Painted> {
        self.now.as_ref()
    }

    pub fn picture(&self) -> Option<Arc<Picture>> {
        self.now.as_ref().map(|now| now.picture.clone())
    }

    /// The file that holds the mask as it is now.
    pub fn path(&self) -> Option<&Path> {
        let (path, stored) = self.stored.as_ref()?;
        Arc::ptr_eq(stored, &self.now.as_ref()?.picture).then_some(path)
    }

    pub fn note_stored(&mut self, path: PathBuf, picture: Arc<Picture>) {
        self.stored = Some((path, picture));
    }

    /// Begins a stroke.
    pub fn begin(&mut self) {
        self.base = self.picture();
    }

    /// Takes the mask that a file holds.
    pub fn load(&mut self, path: PathBuf, painted: Painted) {
        self.note_stored(path, painted.picture.clone());
        self.now = Some(painted);
    }

    pub fn clear(&mut self) {
        self.now = None;
    }

    /// Continues the stroke that [`Self::begin`] began, over a source of this size.
    pub fn stroke(&mut self, gpu: &Gpu, size: [u32; 2], brush: &Brush, line: [Pos2; 2]) -> Result<()> {
        let mut picture = self.canvas(size);
        let base = self.base.as_deref().filter(|base| base.size == picture.size);
        brush.draw(&mut picture, base, line);
        self.set(gpu, Some(Arc::new(picture)))
    }

    pub fn invert(&mut self, gpu: &Gpu, size: [u32; 2]) -> Result<()> {
        let mut picture = self.canvas(size);
        picture.bytes.as_chunks_mut().0.iter_mut().for_each(|[r, g, b, _]| [*r, *g, *b] = [!*r, !*g, !*b]);
        self.set(gpu, Some(Arc::new(picture)))
    }

    fn canvas(&self, size: [u32; 2]) -> Picture {
        let shrink = size[0].max(size[1]).div_ceil(SIDE).max(1);
        let blank = || Picture::filled(size.map(|side| side.div_ceil(shrink)), Format::Rgba8, u8::MAX);
        self.now.as_ref().map_or_else(blank, |now| Picture::clone(&now.picture))
    }

    pub fn set(&mut self, gpu: &Gpu, picture: Option<Arc<Picture>>) -> Result<()> {
        let spare = self.now.take().map(|now| now.texture);
        if let Some(picture) = picture {
            self.now = Some(Painted { texture: gpu.upload(&picture, spare)?, picture });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stroke_paints_its_channels_along_its_line_and_does_not_harden() {
        let brush = Brush { size: 0.5, softness: 1.0, value: 0.0, channels: [true, false, true] };
        let (mut picture, line) = (Picture::filled([40, 21], Format::Rgba8, 255), [pos2(-1.0, 0.5), pos2(0.5, 0.5)]);
        brush.draw(&mut picture, None, line);
        assert_eq!(picture.pixel(10 * 40 + 5), [0.0, 1.0, 0.0, 1.0]);
        assert!((0.3..0.8).contains(&picture.pixel(13 * 40 + 5)[0]));
        assert!([5, 10 * 40 + 30].iter().all(|&index| picture.pixel(index) == [1.0; 4]));
        let once = picture.bytes.clone();
        for line in [line, [pos2(9.0, 9.0); 2], [pos2(-9.0, -9.0); 2]] {
            brush.draw(&mut picture, None, line);
        }
        assert_eq!(picture.bytes, once);
    }
}
