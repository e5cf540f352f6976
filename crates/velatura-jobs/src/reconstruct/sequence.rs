//! Frame after frame: read, filter, perhaps render, write. The next file is read meanwhile.

use super::cameras::{self, Shot};
use super::filters::Filters;
use super::neural::Neural;
use super::passes::Passes;
use super::plan::{PlannedFrame, plan};
use super::request::Reconstruction;
use crate::error::refuse;
use crate::observer::{Observer, Unit};
use crate::report::{FileReport, Report, Written};
use crate::{Error, Result};
use std::collections::HashSet;
use velatura_media::image::{Alpha, Image, Save};
use velatura_media::{Depth, Samples};

const JPEG_QUALITY: u8 = 95;

struct Stages<'a> {
    request: &'a Reconstruction,
    filters: Filters,
    neural: Option<Neural<'a>>,
}

impl Reconstruction {
    /// Makes every frame. One that fails stops no other, and is in the report. An error means that none was begun.
    pub fn run(&self, observer: &dyn Observer) -> Result<Report> {
        let neural = self.neural.as_ref().map(|settings| Neural::open(settings, observer)).transpose()?;
        let frames = plan(self)?;
        let shots = self.shots(&frames, observer)?;
        let is_jittered = shots.iter().any(|shot| shot.jitter != [0.0; 2]);
        let is_enlarged = self.filters.size.is_some() || self.filters.upscale > 1.0;
        if is_enlarged && !is_jittered {
            observer.note("the frames have no jitter, so enlarging them adds no detail");
        }
        // At the same size, the upscaler takes the jitter out.
        let filters = Filters::open(&self.filters, is_enlarged || is_jittered, observer)?;
        observer.planned(frames.len(), 0);
        observer.begin(Unit::Files, Some(frames.len() as u64));
        let mut files = Vec::new();
        let outcome = Stages { request: self, filters, neural }.run(&frames, shots, observer, &mut files);
        Ok(Report { files, error: outcome.err(), ..Report::default() })
    }

    fn shots(&self, frames: &[PlannedFrame], observer: &dyn Observer) -> Result<Vec<Shot>> {
        let Some(path) = cameras::find(self.filters.cameras.as_deref(), frames) else {
            observer.note(
                "there is no cameras.json beside the frames, so the filters go by depth, normals and motion alone",
            );
            return Ok(vec![Shot::default(); frames.len()]);
        };
        cameras::read(&path, frames).map_err(|error| error.about(path.display()))
    }
}

impl Stages<'_> {
    fn run(
        mut self,
        frames: &[PlannedFrame],
        shots: Vec<Shot>,
        observer: &dyn Observer,
        files: &mut Vec<FileReport>,
    ) -> Result<()> {
        let settings = &self.request.filters;
        let (sender, receiver) = std::sync::mpsc::sync_channel(0);
        // The number of the frame that history would reach.
        let mut expected = None;
        let mut noted = HashSet::new();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                frames.iter().try_for_each(|frame| sender.send(Passes::read(&frame.input, settings)).ok())
            });
            for ((frame, mut shot), passes) in frames.iter().zip(shots).zip(receiver) {
                if observer.is_cancelled() {
                    return Err(Error::interrupted());
                }
                shot.reset |= expected.take() != frame.number;
                let result = passes.and_then(|passes| self.frame(frame, &passes, shot));
                match &result {
                    Ok(written) => {
                        expected = frame.number.and_then(|number| number.checked_add(1));
                        for note in written.notes.iter().filter(|&note| noted.insert(note.clone())) {
                            observer.note(note);
                        }
                    }
                    Err(error) if error.is_fatal() || self.filters.check().is_err() => return Err(error.clone()),
                    Err(_) => {}
                }
                let file = FileReport::new(frame.input.clone(), frame.output.clone(), result.into());
                observer.advance();
                observer.file(&file);
                files.push(file);
            }
            Ok(())
        })
    }

    fn frame(&mut self, frame: &PlannedFrame, passes: &Passes, shot: Shot) -> Result<Written> {
        let settings = &self.request.filters;
        let [across, down] = passes.size;
        let enlarged = passes.size.map(|side| (side as f32 * settings.upscale).round() as u32);
        let output_size @ [width, height] = settings.size.unwrap_or(enlarged);
        if !(across..=2 * across).contains(&width) || !(down..=2 * down).contains(&height) {
            refuse!("is {across}x{down}, so `size` must be from that to {}x{}", 2 * across, 2 * down);
        }
        // With one size for the output, that of the frames may vary up to it.
        let largest_input = settings.size.unwrap_or(passes.size);
        let mut pixels = self.filters.run(passes, shot, largest_input, output_size)?;
        if let Some(neural) = &mut self.neural {
            pixels = neural.run(&pixels, output_size, passes, frame.number.unwrap_or(0), shot.reset)?;
        }

        let depth = if settings.float { Depth::F32 } else { Depth::F16 };
        let samples = Samples::from_fn(depth, pixels.len(), &|index| pixels[index]);
        let mut image = Image::new(width as usize, height as usize, samples);
        image.alpha = Alpha::Premultiplied;
        let save = Save { format: frame.format, quality: JPEG_QUALITY, overwrite: self.request.overwrite };
        let losses = image.save(&frame.output, save)?;
        Ok(Written {
            source_size: passes.size.map(|side| side as usize),
            size: output_size.map(|side| side as usize),
            history: !shot.reset,
            notes: [passes.notes.clone(), losses].concat(),
            ..Written::default()
        })
    }
}
