//! Making all that travels with a picture follow its enlargement.

use super::exif::Tags;
use super::{Image, Window};
use crate::Samples;
use crate::growth::Growth;

impl Image {
    /// Where the pixels lie once the whole frame, whose size is [`Self::frame_size`], is enlarged to `frame`.
    pub fn enlarged_window(&self, frame: [usize; 2]) -> Result<Window, String> {
        match &self.metadata.exr {
            Some(source) => source.enlarged_window(self.window(), frame),
            None => Ok(Window { origin: [0, 0], width: frame[0], height: frame[1] }),
        }
    }

    /// This image with its whole frame enlarged to `frame`. `samples` fill [`Self::enlarged_window`].
    ///
    /// It keeps its size on paper and its shape on a screen, where its metadata can say so.
    pub fn enlarged(mut self, frame: [usize; 2], samples: Samples) -> Result<Self, String> {
        let growth = Growth { from: self.frame_size(), to: frame };
        let Window { width, height, .. } = self.enlarged_window(frame)?;
        assert_eq!(samples.count(), width * height, "the pixels do not fill the enlarged image");
        let (metadata, factors) = (&mut self.metadata, growth.density_factors());
        metadata.density = metadata.density.map(|[across, down]| [across * factors[0], down * factors[1]]);
        if let Some(exif) = &mut metadata.exif {
            let mut tags = Tags(exif);
            tags.describe_upright(width, height);
            tags.multiply_resolution(factors);
        }
        if let Some(source) = &mut metadata.exr {
            *source = source.enlarged(frame, &samples)?;
            if source.has_other_channels() {
                let note = "the other channels are enlarged by repeating pixels; motion stays in the source's pixels";
                self.notes.push(note.into());
            }
        }
        if growth.pixel_stretch().is_some() {
            self.notes.push("the sides grow unequally, so the picture is stretched where pixels are square".into());
        }
        Ok(Self { width, height, samples, ..self })
    }
}
