//! A video's frames into pictures: one, or a numbered one for each.

use super::opened::OpenedVideo;
use crate::Result;
use crate::names::numbered::Pattern;
use crate::render::context::Context;
use crate::render::picture;
use std::path::{Path, PathBuf};
use velatura::Encoding;
use velatura::tools::video::Yuv;
use velatura_media::image::{Alpha, Image};
use velatura_media::video::{Ratio, Tags};
use velatura_media::{Depth, Samples};

pub struct PictureWriter {
    output: PathBuf,
    /// None for one picture.
    pattern: Option<Pattern>,
    yuv: Yuv,
    /// Known from the start, unless that is late.
    next_number: Option<u64>,
    /// What the pictures' format could not hold.
    losses: Vec<String>,
}

impl PictureWriter {
    pub fn new(context: &Context, output: &Path, video: &mut OpenedVideo) -> Self {
        let pattern = Pattern::parse(output);
        let yuv = Yuv { planes: video.shown.planes, ..video.clip.result_yuv() };
        if pattern.is_none() && context.settings.from.is_none() {
            let note = "this is its first frame; `from` chooses another, and a name with #### takes all";
            video.notes.push(note.into());
        }
        if pattern.is_some() && video.source.has_more_than_video() {
            video.notes.push("pictures cannot hold sound, subtitles or chapters".into());
        }
        if let Some(aspect) = video.shown.aspect.filter(|&aspect| aspect != Ratio(1, 1)) {
            video.notes.push(format!("its pixels have the aspect {aspect}, and a picture shows them as squares"));
        }
        let has_wide_gamut = matches!(video.shown.tags.primaries, Some(Tags::BT_2020 | 11 | 12));
        if has_wide_gamut && yuv.encoding() == Encoding::Srgb {
            video.notes.push("its primaries are not those of sRGB, and the pictures have no profile to say so".into());
        }
        let next_number = (!context.settings.starts_late()).then_some(0);
        Self { output: output.to_owned(), pattern, yuv, next_number, losses: Vec::new() }
    }

    pub fn takes_one_frame(&self) -> bool {
        self.pattern.is_none()
    }

    /// `index` is the frame's number in the whole source.
    pub fn write(&mut self, context: &Context, index: u64, planes: &[u8]) -> Result<()> {
        let number = self.next_number.unwrap_or(index);
        self.next_number = Some(number + 1);
        let path = match &self.pattern {
            Some(pattern) => pattern.path(number),
            None => self.output.clone(),
        };
        if context.request.resume && !context.overwrite && path.is_file() {
            return Ok(());
        }
        let mut image = self.image(planes);
        context.choose_view(&mut image);
        for loss in picture::save(context, image, &path)? {
            if !self.losses.contains(&loss) {
                self.losses.push(loss);
            }
        }
        Ok(())
    }

    fn image(&self, frame: &[u8]) -> Image {
        let planes = self.yuv.planes;
        let mut pixels = vec![[0.0; 4]; planes.width * planes.height];
        self.yuv.unpack(frame, &mut pixels);
        let depth = match self.yuv.encoding() {
            Encoding::Srgb if planes.bits == 8 => Depth::U8,
            Encoding::Srgb => Depth::U16,
            _ => Depth::F32,
        };
        let samples = Samples::from_fn(depth, pixels.len(), &|index| pixels[index]);
        let mut image = Image::new(planes.width, planes.height, samples);
        image.grey = planes.chroma.is_none();
        if planes.alpha {
            image.alpha = Alpha::Straight;
        }
        image
    }

    pub fn finish(self, notes: &mut Vec<String>) {
        notes.extend(self.losses);
    }
}
