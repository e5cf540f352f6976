//! Frame after frame: filter, perhaps render, write. The next file is read meanwhile.

use super::cameras::{self, Shot};
use super::filters::Filters;
use super::layer::Pixels;
use super::neural::Neural;
use super::output::Output;
use super::plan::{PlannedFrame, plan};
use super::request::Reconstruction;
use super::schedule::{Input, Schedule, Start, Step};
use crate::error::refuse;
use crate::movie::Movie;
use crate::observer::{Observer, Unit};
use crate::report::{FileReport, Report, VideoTotals, Written};
use crate::settings::Setting;
use crate::{Error, Result};
use std::time::Instant;
use velatura_rays::Method;

struct Stages<'a> {
    request: &'a Reconstruction,
    observer: &'a dyn Observer,
    filters: Filters,
    neural: Option<Neural<'a>>,
    output: Output<'a>,
    /// Whether the last step failed, so that the next has no history.
    has_failed: bool,
    cuts: u64,
    /// Each was given once.
    notes: Vec<String>,
    files: Vec<FileReport>,
}

impl Reconstruction {
    /// Makes every frame. One that fails is in the report, and stops no other unless they make one video.
    /// An error means that none was begun.
    pub fn run(&self, observer: &dyn Observer) -> Result<Report> {
        self.check()?;
        let neural = self.neural.then(|| Neural::open(&self.settings, observer)).transpose()?;
        let frames = plan(self)?;
        let shots = self.shots(&frames, observer)?;
        let is_jittered = shots.iter().any(|shot| shot.jitter != [0.0; 2]);
        let is_enlarged = self.filters.size.is_some() || self.filters.upscale > 1.0;
        if is_enlarged && !is_jittered {
            observer.note("the frames have no jitter, so enlarging them adds no detail");
        }
        let warnings = self.idle_settings(&frames);
        warnings.iter().for_each(|warning| observer.warning(warning));
        let filters = Filters::open(&self.filters, self.upscaler(is_enlarged, is_jittered), observer)?;
        let movie = self.makes_video().then(|| Movie::new(&self.output, &self.settings, self.overwrite));
        let mut stages = Stages {
            request: self,
            observer,
            filters,
            neural,
            output: Output { request: self, movie },
            has_failed: false,
            cuts: 0,
            notes: Vec::new(),
            files: Vec::new(),
        };
        let outcome =
            if self.makes_video() { stages.make_video(&frames, &shots) } else { stages.make_pictures(&frames, &shots) };
        Ok(Report { files: stages.files, warnings, error: outcome.err(), ..Report::default() })
    }

    /// The upscaler's method, if one is needed.
    fn upscaler(&self, is_enlarged: bool, is_jittered: bool) -> Option<Method> {
        // Even at the same size, the learned one takes jitter out and steadies denoised edges. With neither to do, the
        // classic one's plain interpolation is the sharper.
        if !self.filters.classic && (is_jittered || self.filters.denoise) {
            return Some(Method::Learned);
        }
        (is_enlarged || is_jittered).then_some(Method::Classic)
    }

    /// A warning for each setting that was given, perhaps by a preset, and has no effect.
    fn idle_settings(&self, frames: &[PlannedFrame]) -> Vec<String> {
        let is_video = self.makes_video();
        let reason = |name: &str| match name {
            "view" if is_video || frames.iter().any(|frame| frame.format().is_for_a_screen()) => None,
            "view" => Some("OpenEXR and TIFF keep linear light"),
            "fps" | "quality" | "lossless" | "codec" | "encoder" | "encoder_args" => {
                (!is_video).then_some("the output is no video")
            }
            _ => Some("a reconstruction does not take it from a preset"),
        };
        let names = Setting::all().filter(|setting| !setting.is_of_the_network()).map(Setting::name);
        let given = names.filter(|name| self.settings.is_set(name));
        given.filter_map(|name| Some(format!("`{name}` has no effect: {}", reason(name)?))).collect()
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
    fn make_pictures(&mut self, frames: &[PlannedFrame], shots: &[Shot]) -> Result<()> {
        self.observer.planned(frames.len(), 0);
        self.observer.begin(Unit::Files, Some(frames.len() as u64));
        self.run(frames, shots, |stages, frame, result| {
            stages.record(FileReport::new(frame.input.clone(), frame.output.clone(), result.into()));
            Ok(())
        })
    }

    /// A frame that fails ends the video, and nothing of it is kept.
    fn make_video(&mut self, frames: &[PlannedFrame], shots: &[Shot]) -> Result<()> {
        self.observer.planned(0, 1);
        self.observer.begin(Unit::Frames, Some(frames.len() as u64));
        if let Some(options) = &self.request.settings.encoder_args {
            // They can make ffmpeg write any file, so they never pass unseen.
            self.note(&[format!("ffmpeg gets these options: {options}")]);
        }
        let start = Instant::now();
        let mut last = Written::default();
        self.run(frames, shots, |_, frame, result| {
            last = result.map_err(|error| error.about_file(&frame.input))?;
            Ok(())
        })?;
        let mut movie = self.output.movie.take().expect("a video has its movie");
        let video = VideoTotals { frames: movie.frames(), cuts: self.cuts, seconds: start.elapsed().as_secs_f64() };
        self.note(movie.note_on_rate().as_slice());
        self.note(&movie.finish(self.observer)?);
        let written = Written { notes: self.notes.clone(), video: Some(video), ..last };
        self.record(FileReport::new(self.request.inputs[0].clone(), self.request.output.clone(), Ok(written).into()));
        Ok(())
    }

    fn record(&mut self, file: FileReport) {
        self.observer.file(&file);
        self.files.push(file);
    }

    fn note(&mut self, notes: &[String]) {
        for note in notes {
            if !self.notes.contains(note) {
                self.observer.note(note);
                self.notes.push(note.clone());
            }
        }
    }

    /// Hands what came of each frame to `take`, whose error ends the job.
    fn run(
        &mut self,
        frames: &[PlannedFrame],
        shots: &[Shot],
        mut take: impl FnMut(&mut Self, &PlannedFrame, Result<Written>) -> Result<()>,
    ) -> Result<()> {
        let settings = &self.request.filters;
        let (sender, receiver) = std::sync::mpsc::sync_channel(0);
        // With neither stage there is no history to build up.
        let looks_ahead = settings.look_ahead && self.filters.has_a_stage();
        std::thread::scope(|scope| {
            scope.spawn(move || Schedule { frames, shots, settings, looks_ahead, steps: sender }.run());
            for step in receiver {
                if self.observer.is_cancelled() {
                    return Err(Error::interrupted());
                }
                match step {
                    // Its fault is reported when its turn comes.
                    Step::WarmUp(input) => self.has_failed = self.filter(&input).is_err(),
                    Step::Frame { index, input, start, notes } => {
                        let result = input.and_then(|input| self.frame(&frames[index], &input, start, notes));
                        self.has_failed = result.is_err();
                        match &result {
                            Ok(written) => self.note(&written.notes),
                            Err(error) if error.is_fatal() || self.filters.check().is_err() => {
                                return Err(error.clone());
                            }
                            Err(_) => {}
                        }
                        self.observer.advance();
                        take(self, &frames[index], result)?;
                    }
                }
            }
            Ok(())
        })
    }

    /// The clean pixels, and their size.
    fn filter(&mut self, input: &Input) -> Result<(Pixels, [u32; 2])> {
        let settings = &self.request.filters;
        let passes = &input.passes;
        let [across, down] = passes.size;
        let enlarged = passes.size.map(|side| (side as f32 * settings.upscale).round() as u32);
        let output_size @ [width, height] = settings.size.unwrap_or(enlarged);
        if !(across..=2 * across).contains(&width) || !(down..=2 * down).contains(&height) {
            refuse!("is {across}x{down}, so `size` must be from that to {}x{}", 2 * across, 2 * down);
        }
        // With one size for the output, that of the frames may vary up to it.
        let largest_input = settings.size.unwrap_or(passes.size);
        let motion = input.reversed_motion.as_ref().unwrap_or(&passes.motion);
        let shot = Shot { reset: input.shot.reset || self.has_failed, ..input.shot };
        Ok((self.filters.run(passes, motion, shot, largest_input, output_size)?, output_size))
    }

    fn frame(
        &mut self,
        frame: &PlannedFrame,
        input: &Input,
        start: Option<Start>,
        mut notes: Vec<String>,
    ) -> Result<Written> {
        let passes = &input.passes;
        let is_first = start.is_some() || self.has_failed;
        let (mut pixels, size) = self.filter(input)?;
        if let Some(neural) = &mut self.neural {
            pixels = neural.run(&pixels, size, passes, frame.number.unwrap_or(0), is_first)?;
        }
        notes.extend(self.output.write(frame, passes, &pixels, size)?);
        self.cuts += u64::from(matches!(start, Some(Start::MarkedCut | Start::FoundCut)));
        Ok(Written {
            source_size: passes.size.map(|side| side as usize),
            size: size.map(|side| side as usize),
            history: !is_first,
            notes,
            ..Written::default()
        })
    }
}
