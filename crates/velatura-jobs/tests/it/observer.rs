use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use velatura_jobs::{ErrorKind, FileReport, Observer, Outcome, Render, Settings};
use velatura_media::image::{Format, Image, Save};
use velatura_media::{Depth, Samples};

const FILES: usize = 24;

fn job(folder: &Path) -> Render {
    for number in 0..FILES {
        let image = Image::new(8, 8, Samples::from_fn(Depth::U8, 64, &|index| [index as f32 / 64.0, 0.5, 0.2, 1.0]));
        let save = Save { format: Format::Png, quality: 95, overwrite: false };
        image.save(&folder.join(format!("in/{number}.png")), save).unwrap();
    }
    let mut settings = Settings::default();
    settings.model = Some("built-in-1".into());
    let mut job = Render::new(vec![folder.join("in")], folder.join("out"), settings);
    job.stand_in = true;
    job
}

/// Asks for a stop once it has heard of a file.
#[derive(Default)]
struct Impatient(AtomicUsize);

impl Observer for Impatient {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) > 0
    }

    fn file(&self, _: &FileReport) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn a_cancelled_job_leaves_whole_files_and_is_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let mut job = job(folder.path());
    let observer = Impatient::default();
    let first = job.run(&observer).unwrap();
    let written = first.files.len();
    assert_eq!(first.error.map(|error| error.kind), Some(ErrorKind::Interrupted));
    assert!((1..FILES).contains(&written) && observer.0.into_inner() == written);
    assert_eq!(job.output.read_dir().unwrap().count(), written);

    job.resume = true;
    let second = job.run(&()).unwrap();
    let done = second.files.iter().filter(|file| matches!(file.outcome, Outcome::Done(_))).count();
    assert_eq!((second.skipped(), done), (written, FILES - written));

    job.resume = false;
    let third = job.run(&()).unwrap();
    assert_eq!(third.failures().filter(|(_, error)| error.kind == ErrorKind::Exists).count(), FILES);
    assert!(third.failures().all(|(_, error)| !error.message.contains("--")));
}
