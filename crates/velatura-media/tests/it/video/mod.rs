//! Videos are decoded, passed on as they are, and encoded. ffmpeg makes the inputs and judges the outputs.

mod encoders;
mod frames;
mod guard;
mod metadata;
mod time;

use serde_json::Value;
use velatura_media::Result;
use velatura_media::video::{Container, Encoder, Mux, Parts, Quality, Source, Span};

use crate::folder::Folder;

/// Options for H.264 with reordered frames, as most sources have.
const H264: &str = "-c:v libx264 -crf 10 -pix_fmt yuv420p";

/// The inputs of a small moving picture, at 25 frames a second.
fn picture(seconds: f64) -> String {
    format!("-f lavfi -i testsrc2=s=96x64:r=25:d={seconds}")
}

fn picture_and_sound(seconds: f64) -> String {
    format!("{} -f lavfi -i sine=d={seconds}:r=48000", picture(seconds))
}

#[derive(Default)]
struct Job {
    quality: Quality,
    /// Seconds from the source's start.
    from: Option<f64>,
    to: Option<f64>,
    /// Leaves out the frames from this one on, and does not say so.
    loses_from: Option<usize>,
}

impl Job {
    fn with(quality: Quality) -> Self {
        Self { quality, ..Self::default() }
    }

    fn lossless() -> Self {
        Self::with(Quality { lossless: true, ..Quality::default() })
    }
}

impl Folder {
    /// What a render does around the network. It gives the notes, and any damage as one more.
    fn pass_with(&self, input: &str, output: &str, job: &Job) -> Result<Vec<String>> {
        let output = self.path(output);
        let container = Container::from_name(&output).unwrap();
        let mut source = Source::open(&self.path(input))?;
        source.lossless = job.quality.lossless;
        let mut notes = Vec::new();
        let is_opaque = &|| source.is_opaque();
        let mut encoder =
            Encoder::resume(&output, container, &source.stream, &job.quality, None, is_opaque, &mut notes)?;
        let mux = Mux::new(&output, container, &source, job.quality.lossless, &mut notes)?;
        let mut parts = Parts::open(&output, "", false, true)?;
        let [from, to] = [job.from, job.to].map(|time| time.map(|time| source.start() + time - 0.0005));
        source.skip_toward(from.unwrap_or(f64::MIN));
        let (mut frame, mut count, mut end) = (Vec::new(), 0, None);
        while let Some(timestamp) = source.read(&mut frame)? {
            let seconds = source.stream.seconds(timestamp);
            if to.is_some_and(|to| seconds > to) {
                end = Some(seconds);
                break;
            }
            if from.is_none_or(|from| seconds > from) && job.loses_from.is_none_or(|lost| count < lost) {
                encoder.write(&parts, timestamp, &frame)?;
                count += 1;
            }
        }
        encoder.close(&mut parts)?;
        let span = Span { starts_late: from.is_some(), end, damaged: source.damage.is_some() };
        notes.extend(mux.finish(&parts, &encoder, span, true, &|| false)?);
        notes.extend(source.notes.into_iter().chain(source.damage.map(|damage| format!("damaged: {damage}"))));
        parts.clear().map(|()| notes)
    }

    #[track_caller]
    fn pass(&self, input: &str, output: &str) -> Vec<String> {
        self.pass_with(input, output, &Job::default()).unwrap()
    }

    /// As `pass`, with the requirement that there are just so many notes.
    #[track_caller]
    fn pass_noting(&self, input: &str, output: &str, count: usize) -> Vec<String> {
        let notes = self.pass(input, output);
        assert_eq!(notes.len(), count, "{input} to {output}: {notes:?}");
        notes
    }

    fn track(&self, file: &str) -> Value {
        self.probe(file, "-select_streams v:0 -show_streams")["streams"][0].take()
    }

    fn length(&self, file: &str) -> f64 {
        self.probe(file, "-show_format")["format"]["duration"].as_str().unwrap().parse().unwrap()
    }

    /// The samples of every frame.
    fn frames(&self, file: &str, format: &str) -> Vec<u8> {
        self.ffmpeg(&format!("-i {file} -map 0:v:0 -fps_mode passthrough -pix_fmt {format} -f rawvideo -"))
    }

    /// The seconds of a track's frames, as they are decoded.
    fn times(&self, file: &str, track: &str) -> Vec<f64> {
        let all = self.probe(file, &format!("-select_streams {track} -show_entries frame=best_effort_timestamp_time"));
        let frames = all["frames"].as_array().unwrap().iter();
        frames.filter_map(|frame| frame["best_effort_timestamp_time"].as_str()?.parse().ok()).collect()
    }

    /// The seconds that the first track of sound decodes to, without its gaps.
    fn sound(&self, file: &str) -> f64 {
        self.ffmpeg(&format!("-i {file} -map 0:a:0 -ac 1 -ar 8000 -f u8 -")).len() as f64 / 8000.0
    }

    /// Requires `count` frames, 40 ms apart, and gives the time of the first.
    #[track_caller]
    fn assert_steady(&self, file: &str, count: usize) -> f64 {
        let times = self.times(file, "v:0");
        let is_steady = times.windows(2).all(|pair| (pair[1] - pair[0] - 0.04).abs() < 0.0015);
        assert!(is_steady && times.len() == count, "{file} has {} frames: {times:?}", times.len());
        times[0]
    }
}

#[track_caller]
fn assert_near(found: f64, expected: f64, within: f64) {
    assert!((found - expected).abs() <= within, "{found} is not {expected}, within {within}");
}

fn psnr(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    let squares: f64 = a.iter().zip(b).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * a.len() as f64 / squares).log10()
}
