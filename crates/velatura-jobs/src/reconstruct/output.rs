//! Where results go: each into a file of its own, or all into one video.

use super::layer::Pixels;
use super::passes::Passes;
use super::plan::PlannedFrame;
use super::request::Reconstruction;
use crate::Result;
use crate::movie::{self, Movie};
use velatura_media::image::{Alpha, Format, Image, Save};
use velatura_media::{Depth, Samples};

const JPEG_QUALITY: u8 = 95;

pub struct Output<'a> {
    pub request: &'a Reconstruction,
    pub movie: Option<Movie<'a>>,
}

impl Output<'_> {
    /// Writes the result of `passes`, and gives notes on what is lost.
    pub fn write(
        &mut self,
        frame: &PlannedFrame,
        passes: &Passes,
        pixels: &Pixels,
        size: [u32; 2],
    ) -> Result<Vec<String>> {
        let Reconstruction { filters, overwrite, .. } = self.request;
        let depth = if filters.float { Depth::F32 } else { Depth::F16 };
        let samples = Samples::from_fn(depth, pixels.len(), &|index| pixels[index]);
        let mut image = Image::new(size[0] as usize, size[1] as usize, samples);
        image.alpha = Alpha::Premultiplied;
        image.view_transform = self.request.settings.view.into();

        let mut notes = Vec::new();
        if let Some(movie) = &mut self.movie {
            movie.add(&movie::displayed(image, &mut notes)?, frame.number, &mut notes)?;
            return Ok(notes);
        }
        let format = frame.format();
        if format == Format::Exr && size == passes.size {
            passes.channels.save_with(&image.samples, &passes.picture_channels, &frame.output, *overwrite)?;
            return Ok(notes);
        }
        notes.push(match format {
            Format::Exr => "the other passes are left out, since they are smaller than the result".to_owned(),
            _ => {
                format!("{format} holds one layer, so the other passes are left out; .exr keeps them at their own size")
            }
        });
        notes.extend(image.save(&frame.output, Save { format, quality: JPEG_QUALITY, overwrite: *overwrite })?);
        Ok(notes)
    }
}
