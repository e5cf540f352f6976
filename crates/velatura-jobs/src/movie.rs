//! A video that is made of pictures, by a render or by a reconstruction.

use crate::error::refuse;
use crate::observer::Observer;
use crate::settings::Settings;
use crate::{Error, Result};
use std::path::Path;
use velatura::tools::video::Planes;
use velatura_media::image::{Alpha, Image};
use velatura_media::video::{Codec, Container, Encoder, Mux, Parts, Quality, Ratio, Span, Stream, Y4mWriter};
use velatura_media::{Depth, ViewTransform};

const USUAL_FPS: f64 = 24.0;

/// It appears when it is finished. Dropping it leaves nothing.
pub struct Movie<'a> {
    /// A name that [`Container::from_name`] knows.
    output: &'a Path,
    settings: &'a Settings,
    overwrite: bool,
    /// The first frame decides its size, depth and alpha.
    writer: Option<VideoWriter>,
    frames: u64,
    last_number: Option<u64>,
}

/// A picture as [`Movie::add`] takes it.
pub fn displayed(image: Image, notes: &mut Vec<String>) -> Result<Image> {
    if image.linear && image.view_transform == ViewTransform::Standard {
        notes.push("linear light becomes sRGB, clipped at 1; `view=agx` keeps the highlights".into());
    }
    image.displayed().map_err(Error::file)
}

impl<'a> Movie<'a> {
    pub fn new(output: &'a Path, settings: &'a Settings, overwrite: bool) -> Self {
        Self { output, settings, overwrite, writer: None, frames: 0, last_number: None }
    }

    /// What to say if no rate was chosen.
    pub fn note_on_rate(&self) -> Option<String> {
        self.settings.fps.is_none().then(|| format!("it gets {USUAL_FPS} frames a second; `fps` sets another rate"))
    }

    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Adds a [`displayed`] picture, whose file had this frame number.
    pub fn add(&mut self, image: &Image, number: Option<u64>, notes: &mut Vec<String>) -> Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(VideoWriter::open(self.output, self.settings, self.overwrite, image, notes)?),
        };
        let Planes { width, height, alpha, .. } = writer.stream.planes;
        if [image.width, image.height] != [width, height] {
            refuse!("gives {}x{}, and the frames before it gave {width}x{height}", image.width, image.height);
        }
        if !alpha && is_transparent(image) {
            notes.push("its first frame is opaque, so the alpha of later ones is left out".into());
        }
        if image.metadata.icc.is_some() {
            notes.push("a video cannot hold the pictures' ICC profile, so it takes them for sRGB".into());
        }
        if self.last_number.zip(number).is_some_and(|(last, number)| last.checked_add(1) != Some(number)) {
            notes.push("some frame numbers are missing, and the frames that are there follow without a pause".into());
        }
        writer.write(self.frames as i64, image)?;
        self.last_number = number;
        self.frames += 1;
        Ok(())
    }

    /// Gives the output its name, and returns notes on it.
    pub fn finish(&mut self, observer: &dyn Observer) -> Result<Vec<String>> {
        let Some(writer) = self.writer.take() else { refuse!("the video has no frames") };
        writer.finish(self.overwrite, observer)
    }
}

/// What the settings ask of an encoder.
pub fn quality(settings: &Settings) -> Quality {
    let codec = Codec::NAMED.into_iter().find(|(name, _)| settings.codec.as_deref() == Some(name));
    Quality {
        codec: codec.map(|(_, codec)| codec),
        encoder: settings.encoder.clone(),
        level: settings.quality,
        lossless: settings.lossless,
        arguments: settings.encoder_arguments(),
        any_machine: false,
    }
}

fn is_transparent(image: &Image) -> bool {
    image.alpha != Alpha::None && !image.samples.is_opaque()
}

/// The fraction that people mean by a number of frames a second, such as 30000/1001 by 29.97.
fn rate(fps: f64) -> Ratio {
    let nominal = (fps * 1.001).round();
    if fps.fract() == 0.0 {
        Ratio(fps as u64, 1)
    } else if (nominal / 1.001 - fps).abs() < 0.005 && [24.0, 30.0, 48.0, 60.0, 120.0].contains(&nominal) {
        Ratio(1000 * nominal as u64, 1001)
    } else {
        Ratio((1000.0 * fps).round() as u64, 1000)
    }
}

struct VideoWriter {
    stream: Stream,
    target: Target,
}

enum Target {
    Y4m(Y4mWriter),
    Encoded { encoder: Box<Encoder>, mux: Box<Mux>, parts: DiscardedParts },
}

/// Pictures are not resumed into a video, so a failure keeps none of its frames.
struct DiscardedParts(Parts);

impl Drop for DiscardedParts {
    fn drop(&mut self) {
        // What cannot be removed stays, and `overwrite` replaces it.
        let _ = self.0.salvage().and_then(|()| self.0.clear());
    }
}

impl VideoWriter {
    fn open(
        output: &Path,
        settings: &Settings,
        overwrite: bool,
        first: &Image,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let container = Container::from_name(output).expect("the plan has seen a video's name");
        let is_y4m = container == Container::Y4m;
        let bits = match first.samples.depth() {
            Depth::U8 => 8,
            _ if settings.lossless => 16,
            _ => 10,
        };
        if is_y4m && is_transparent(first) {
            notes.push("the alpha is left out of Y4M".into());
        }
        let alpha = is_transparent(first) && !is_y4m;
        let planes = Planes { width: first.width, height: first.height, bits, chroma: Some([0, 0]), alpha };
        let mut stream = Stream::of_pictures(planes, rate(settings.fps.unwrap_or(USUAL_FPS)));
        let target = if is_y4m {
            // Y4M holds neither RGB nor tags, so it gets the Y'CbCr that players take it for.
            stream.tags = Default::default();
            Target::Y4m(Y4mWriter::create(output, &stream, overwrite, notes)?)
        } else {
            Target::Encoded {
                encoder: Box::new(Encoder::new(output, container, &stream, &quality(settings), notes)?),
                mux: Box::new(Mux::without_source(output, container)),
                parts: DiscardedParts(Parts::open(output, "pictures\n", false, overwrite)?),
            }
        };
        Ok(Self { stream, target })
    }

    fn write(&mut self, index: i64, image: &Image) -> Result<()> {
        let mut pixels: Vec<_> = (0..image.samples.count()).map(|index| image.samples.get(index)).collect();
        let mut planes = vec![0; self.stream.planes.bytes()];
        let yuv = self.stream.yuv();
        yuv.pack_whole(&mut pixels, &mut planes);
        let timestamp = index * self.stream.rate.1 as i64;
        match &mut self.target {
            Target::Y4m(writer) => Ok(writer.write(timestamp, &planes)?),
            Target::Encoded { encoder, parts, .. } => Ok(encoder.write(&parts.0, timestamp, &planes)?),
        }
    }

    fn finish(self, overwrite: bool, observer: &dyn Observer) -> Result<Vec<String>> {
        match self.target {
            Target::Y4m(writer) => {
                let mut notes = Vec::new();
                writer.finish(&mut notes)?;
                Ok(notes)
            }
            Target::Encoded { mut encoder, mux, mut parts } => {
                encoder.close(&mut parts.0)?;
                let stop = || observer.is_cancelled();
                Ok(mux.finish(&parts.0, &encoder, Span::default(), overwrite, &stop)?)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_know_every_codec() {
        assert_eq!(crate::settings::CODECS, Codec::NAMED.map(|(name, _)| name));
    }

    #[test]
    fn the_rates_of_television_are_exact() {
        let rates = [24.0, 23.976, 23.98, 29.97, 30000.0 / 1001.0, 59.94, 12.5, 0.5].map(|fps| rate(fps).to_string());
        let exact =
            ["24:1", "24000:1001", "24000:1001", "30000:1001", "30000:1001", "60000:1001", "12500:1000", "500:1000"];
        assert_eq!(rates, exact);
    }
}
