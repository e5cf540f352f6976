//! The frames that are timed. They are the same in every run.

use anyhow::Result;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use velatura::{Controls, Format, Frame, Image, ImageMut, Motion, Style};
use velatura_net::{Size, f16};

/// Of the picture and the output.
pub const FORMAT: Format = Format::Rgba8;

pub struct Scene {
    width: u32,
    height: u32,
    color: Vec<u8>,
    mask_and_motion: Option<(Vec<u8>, Vec<f16>)>,
}

impl Scene {
    /// A picture of ramps, edges and grain; and if `full`, a mask and motion of the same size.
    pub fn new(size: Size, full: bool) -> Self {
        let pixels = || (0..size.area()).map(|i| (i % size.width, i / size.width));
        let color = |(x, y): (usize, usize)| {
            let (edge, grain) = ((x / 37 + y / 23) % 2 * 48, (x * 7 + y * 13 + x * y) % 17);
            let shade = |ramp: usize| (ramp + edge + grain) as u8;
            [shade(190 * x / size.width), shade(190 * y / size.height), shade((x + y) % 190), 255]
        };
        let mask = |(x, y): (usize, usize)| [255 - (x % 128) as u8, 255 - (y % 128) as u8, 200];
        let motion =
            |(x, y): (usize, usize)| [1.25 + (y % 64) as f32 / 32.0, (x % 64) as f32 / 64.0 - 0.75].map(f16::from_f32);
        Self {
            width: size.width as u32,
            height: size.height as u32,
            color: pixels().flat_map(color).collect(),
            mask_and_motion: full.then(|| (pixels().flat_map(mask).collect(), pixels().flat_map(motion).collect())),
        }
    }

    /// The picture alone, as a first frame.
    pub fn picture(&self) -> Result<Frame<'_>> {
        let mut frame = Frame::new(Image::new(&self.color, self.width, self.height, FORMAT)?);
        frame.reset = true;
        Ok(frame)
    }

    /// Frame 0 drops history, so the sequence can be played again.
    pub fn frame(&self, index: usize) -> Result<(Frame<'_>, Controls)> {
        let (mut frame, mut controls) = (self.picture()?, Controls::default());
        if let Some((mask, motion)) = &self.mask_and_motion {
            frame.mask = Some(Image::new(mask, self.width, self.height, Format::Rgb8)?);
            frame.motion = Some(Motion::pixels(Image::new(motion, self.width, self.height, Format::RgF16)?));
            frame.reset = index == 0;
            controls.style = Style::One;
        }
        Ok((frame, controls))
    }

    /// Room for an output. Its pages are touched, so that no timed frame pays for them.
    pub fn buffer(&self) -> Vec<u8> {
        vec![1; self.color.len()]
    }

    pub fn view<'a>(&self, buffer: &'a mut [u8]) -> Result<ImageMut<'a>> {
        Ok(ImageMut::new(buffer, self.width, self.height, FORMAT)?)
    }
}

/// A short digest of a frame, taken in parallel.
pub fn hash(bytes: &[u8]) -> String {
    let parts: Vec<[u8; 32]> = bytes.par_chunks(1 << 20).map(|chunk| Sha256::digest(chunk).into()).collect();
    format!("{:.16}", format!("{:x}", Sha256::digest(parts.concat())))
}
