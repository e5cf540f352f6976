//! Files, folders and video, through the jobs' library.

use crate::errors::{Error, raise_job};
use crate::{Model, threads};
use pyo3::exceptions::{PyBaseException, PyTypeError};
use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use velatura_jobs::settings::Setting;
use velatura_jobs::{Observer, Render, Report, Settings, Unit};

/// How often the calling thread looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(100);

enum Event {
    Begin(Unit, Option<u64>),
    Advance,
    Note(String),
}

/// Hands what a job says to the calling thread, which alone runs Python.
struct Relay<'a> {
    events: Sender<Event>,
    cancelled: &'a AtomicBool,
}

impl Relay<'_> {
    fn send(&self, event: Event) {
        // After an exception nobody listens.
        let _ = self.events.send(event);
    }
}

impl Observer for Relay<'_> {
    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    fn begin(&self, unit: Unit, total: Option<u64>) {
        self.send(Event::Begin(unit, total));
    }

    fn advance(&self) {
        self.send(Event::Advance);
    }

    fn note(&self, note: &str) {
        self.send(Event::Note(note.to_owned()));
    }
}

/// Gives the report as JSON, and the exception for the first thing that failed.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "each is an argument of the package's `render_file`")]
pub fn render_file(
    inputs: Vec<PathBuf>,
    output: PathBuf,
    model: Option<&Model>,
    preset: Option<PathBuf>,
    settings: Vec<(String, OsString)>,
    overwrite: bool,
    resume: bool,
    recursive: bool,
    progress: &Bound<PyAny>,
    note: &Bound<PyAny>,
) -> PyResult<(String, Option<Py<PyBaseException>>)> {
    let mut job = Render::new(inputs, output, read_settings(preset, settings)?);
    if let Some(model) = model {
        job.settings.model.clone_from(&model.source);
        job.settings.variant = model.variant;
    }
    job.overwrite = overwrite;
    job.resume = resume;
    job.recursive = recursive;
    job.file_threads = Some(threads::new_pool()?);
    let report = run(&job, progress, note)?;
    let exception = first_failure(&report).map(|error| raise_job(error).into_value(note.py()));
    Ok((report.to_json(str::to_owned).to_string(), exception))
}

fn read_settings(preset: Option<PathBuf>, keywords: Vec<(String, OsString)>) -> PyResult<Settings> {
    let mut settings = match preset {
        Some(path) => Settings::from_preset(&path).map_err(raise_job)?,
        None => Settings::default(),
    };
    let mut given = Vec::new();
    for (name, text) in keywords {
        given.push((Setting::named(&name).map_err(|error| PyTypeError::new_err(error.message))?, text));
    }
    settings.set_all(&given).map_err(raise_job)?;
    Ok(settings)
}

/// Runs a job on threads of its own. An exception in this thread stops it in order, and is then raised.
fn run(job: &Render, progress: &Bound<PyAny>, note: &Bound<PyAny>) -> PyResult<Report> {
    let pool = threads::new_pool()?;
    let cancelled = AtomicBool::new(false);
    let (events, receiver) = mpsc::channel();
    let relay = Relay { events, cancelled: &cancelled };
    std::thread::scope(|scope| {
        let worker = scope.spawn(move || pool.install(move || job.run(&relay)));
        let listened = listen(receiver, progress, note);
        cancelled.store(true, Ordering::Relaxed);
        let outcome = note.py().detach(|| worker.join());
        listened?;
        outcome.map_err(|_| Error::new_err("the job panicked, which is a bug"))?.map_err(raise_job)
    })
}

/// Passes events on until the job ends.
fn listen(mut events: Receiver<Event>, progress: &Bound<PyAny>, note: &Bound<PyAny>) -> PyResult<()> {
    let py = note.py();
    let (mut count, mut total, mut unit) = (0_u64, None, "");
    loop {
        let events = &mut events;
        let event = py.detach(move || events.recv_timeout(POLL));
        py.check_signals()?;
        match event {
            Ok(Event::Begin(new_unit, new_total)) => {
                count = 0;
                total = new_total;
                unit = new_unit.word();
                progress.call1((count, total, unit))?;
            }
            Ok(Event::Advance) => {
                count += 1;
                progress.call1((count, total, unit))?;
            }
            Ok(Event::Note(text)) => drop(note.call1((text,))?),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

fn first_failure(report: &Report) -> Option<velatura_jobs::Error> {
    if report.error.is_some() {
        return report.error.clone();
    }
    let (file, error) = report.failures().next()?;
    let mut error = error.clone();
    error.message = format!("{}: {}", file.input.display(), error.message);
    if let more @ 1.. = report.failures().count() - 1 {
        error.message += &format!(" (and {more} more failed)");
    }
    Some(error)
}
