//! Numbered pictures into one video.

use super::context::Context;
use super::overlays::Overlays;
use super::passes::PassFiles;
use super::picture::Rendered;
use super::plan::PlannedFile;
use super::session::Session;
use super::stills::{Sink, render_all};
use super::video::quality;
use crate::error::refuse;
use crate::observer::Unit;
use crate::report::{Outcome, VideoTotals, Written};
use crate::{Error, Result};
use std::path::Path;
use std::time::Instant;
use velatura::tools::video::Planes;
use velatura_media::Depth;
use velatura_media::image::{Alpha, Image};
use velatura_media::video::{Container, Encoder, Mux, Parts, Ratio, Span, Stream, Y4mWriter};

const USUAL_FPS: f64 = 24.0;

/// Renders `files`, which all have one output, and reports them as one video. A frame that fails ends it.
pub fn run(
    context: &Context,
    session: &mut Session,
    passes: &PassFiles,
    overlays: &Overlays,
    files: &[PlannedFile],
) -> Result<()> {
    let (input, output) = (&context.request.inputs[0], &context.request.output);
    if files[0].is_finished {
        context.record(input, output, Outcome::Skipped);
        return Ok(());
    }
    let result = assemble(context, session, passes, overlays, files);
    if let Err(error) = &result
        && error.is_fatal()
    {
        return Err(error.clone());
    }
    context.record(input, output, result.into());
    Ok(())
}

fn assemble(
    context: &Context,
    session: &mut Session,
    passes: &PassFiles,
    overlays: &Overlays,
    files: &[PlannedFile],
) -> Result<Written> {
    for file in files {
        file.check().map_err(|error| error.about_file(&file.input.path))?;
    }
    context.observer.begin(Unit::Frames, Some(files.len() as u64));
    let start = Instant::now();
    let mut assembly = Assembly { context, video: None, written: Written::default(), frames: 0, last_number: None };
    if context.settings.fps.is_none() {
        assembly.note(format!("it gets {USUAL_FPS} frames a second; `fps` sets another rate"));
    }
    render_all(context, session, passes, overlays, &files.iter().collect::<Vec<_>>(), &mut assembly)?;
    let seconds = start.elapsed().as_secs_f64();
    let video = assembly.video.take().expect("a plan has a file, and a failure has returned");
    for note in video.finish(context)? {
        assembly.note(note);
    }
    let Assembly { mut written, frames, .. } = assembly;
    written.mean_change /= frames as f64;
    written.video = Some(VideoTotals { frames, cuts: 0, seconds });
    Ok(written)
}

struct Assembly<'a> {
    context: &'a Context<'a>,
    /// The first frame decides its size, depth and alpha.
    video: Option<VideoWriter>,
    /// Until the end, its mean change is the sum of the frames'.
    written: Written,
    frames: u64,
    last_number: Option<u64>,
}

impl Assembly<'_> {
    /// Says it, the first time only.
    fn note(&mut self, note: String) {
        if !self.written.notes.contains(&note) {
            self.context.note_about(&self.context.request.inputs[0], &note);
            self.written.notes.push(note);
        }
    }

    fn add(&mut self, file: &PlannedFile, image: &Image, frame: Written) -> Result<()> {
        let mut notes = frame.notes;
        let video = match &mut self.video {
            Some(video) => video,
            None => self.video.insert(VideoWriter::open(self.context, &file.output, image, &mut notes)?),
        };
        let Planes { width, height, alpha, .. } = video.stream.planes;
        if [image.width, image.height] != [width, height] {
            refuse!("gives {}x{}, and the frames before it gave {width}x{height}", image.width, image.height);
        }
        if !alpha && is_transparent(image) {
            notes.push("its first frame is opaque, so the alpha of later ones is left out".into());
        }
        if image.metadata.icc.is_some() {
            notes.push("a video cannot hold the pictures' ICC profile, so it takes them for sRGB".into());
        }
        let number = file.input.frame.as_ref().map(|frame| frame.number);
        if self.last_number.zip(number).is_some_and(|(last, number)| last.checked_add(1) != Some(number)) {
            notes.push("some frame numbers are missing, and the frames that are there follow without a pause".into());
        }
        video.write(self.context, self.frames as i64, image)?;

        self.last_number = number;
        self.frames += 1;
        self.written.source_size = frame.source_size;
        self.written.size = frame.size;
        self.written.history |= frame.history;
        self.written.mean_change += frame.mean_change;
        notes.into_iter().for_each(|note| self.note(note));
        Ok(())
    }
}

impl Sink for Assembly<'_> {
    type Prepared = (Image, Written);

    fn prepare(context: &Context, _: &PlannedFile, rendered: Rendered) -> Result<Self::Prepared> {
        let (image, mut written) = rendered.finish(context)?;
        if image.linear {
            written.notes.push("linear light becomes sRGB, clipped at 1".into());
        }
        Ok((image.displayed().map_err(Error::file)?, written))
    }

    fn take(&mut self, file: &PlannedFile, prepared: Result<Self::Prepared>) -> Result<()> {
        let added = prepared.and_then(|(image, written)| self.add(file, &image, written));
        added.map_err(|error| error.about_file(&file.input.path))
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
    fn open(context: &Context, output: &Path, first: &Image, notes: &mut Vec<String>) -> Result<Self> {
        let settings = context.settings;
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
            Target::Y4m(Y4mWriter::create(output, &stream, context.overwrite, notes)?)
        } else {
            Target::Encoded {
                encoder: Box::new(Encoder::new(output, container, &stream, &quality(settings), notes)?),
                mux: Box::new(Mux::without_source(output, container)),
                parts: DiscardedParts(Parts::open(output, "pictures\n", false, context.overwrite)?),
            }
        };
        Ok(Self { stream, target })
    }

    fn write(&mut self, context: &Context, index: i64, image: &Image) -> Result<()> {
        let mut pixels: Vec<_> = (0..image.samples.count()).map(|index| image.samples.get(index)).collect();
        let mut planes = vec![0; self.stream.planes.bytes()];
        let yuv = self.stream.yuv();
        context.on_file_threads(|| yuv.pack_whole(&mut pixels, &mut planes));
        let timestamp = index * self.stream.rate.1 as i64;
        match &mut self.target {
            Target::Y4m(writer) => Ok(writer.write(timestamp, &planes)?),
            Target::Encoded { encoder, parts, .. } => Ok(encoder.write(&parts.0, timestamp, &planes)?),
        }
    }

    /// Gives the output its name, and returns notes on it.
    fn finish(self, context: &Context) -> Result<Vec<String>> {
        match self.target {
            Target::Y4m(writer) => {
                let mut notes = Vec::new();
                writer.finish(&mut notes)?;
                Ok(notes)
            }
            Target::Encoded { mut encoder, mux, mut parts } => {
                encoder.close(&mut parts.0)?;
                let stop = || context.observer.is_cancelled();
                Ok(mux.finish(&parts.0, &encoder, Span::default(), context.overwrite, &stop)?)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rates_of_television_are_exact() {
        let rates = [24.0, 23.976, 23.98, 29.97, 30000.0 / 1001.0, 59.94, 12.5, 0.5].map(|fps| rate(fps).to_string());
        let exact =
            ["24:1", "24000:1001", "24000:1001", "30000:1001", "30000:1001", "60000:1001", "12500:1000", "500:1000"];
        assert_eq!(rates, exact);
    }
}
