//! What the user sees of a job: a progress bar and notes on standard error, results on standard output.

use crate::flags::with_flags;
use crate::{interrupt, options, say};
use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use velatura::{Model, Selection};
use velatura_jobs::{ErrorKind, FileReport, Observer, Outcome, Report, Unit, Written};

/// Says what a file became.
pub type Describe = fn(&Written) -> String;

pub struct Console {
    bar: ProgressBar,
    /// Without it, the results are printed at the end as JSON.
    describe: Option<Describe>,
    /// Results go to standard error when standard output carries video.
    output_is_taken: bool,
    planned: AtomicUsize,
}

impl Console {
    pub fn new(describe: Option<Describe>, output_is_taken: bool) -> Self {
        Self { bar: ProgressBar::hidden(), describe, output_is_taken, planned: AtomicUsize::new(0) }
    }

    fn print_result(&self, text: &str) -> Result<()> {
        if self.output_is_taken {
            self.bar.suspend(|| eprintln!("{text}"));
            return Ok(());
        }
        self.bar.suspend(|| say!("{text}"))
    }

    /// The error of a lone file ends the command, so it is not printed before.
    fn has_many_files(&self) -> bool {
        self.planned.load(Ordering::Relaxed) > 1
    }

    /// Prints what is left to say, and fails if the job or any of its files did. `files` is what to call those.
    pub fn finish(&self, report: Report, files: &str) -> Result<()> {
        self.bar.finish_and_clear();
        let total = self.planned.load(Ordering::Relaxed);
        if report.skipped() > 0 {
            self.note(&format!("skipped {} of {total} {files}, which an earlier run finished", report.skipped()));
        }
        if self.describe.is_none() {
            self.print_result(&format!("{:#}", report.to_json(with_flags)))?;
        }
        if let Some(error) = report.error {
            return Err(error.into());
        }
        match report.failures().next() {
            None => Ok(()),
            // A player that quits has seen enough, and the command ends without a message.
            Some((_, error)) if error.kind == ErrorKind::Closed => bail!(io::Error::from(io::ErrorKind::BrokenPipe)),
            Some(_) if self.has_many_files() => bail!("{} of {total} {files} failed", report.failures().count()),
            Some((file, error)) => bail!("{}: {}", file.input.display(), with_flags(&error.message)),
        }
    }
}

impl Observer for Console {
    fn is_cancelled(&self) -> bool {
        interrupt::requested()
    }

    fn planned(&self, pictures: usize, videos: usize) {
        self.planned.store(pictures + videos, Ordering::Relaxed);
        // One picture has no place to stop in, so Ctrl-C ends it at once.
        if pictures > 1 || videos > 0 {
            interrupt::watch();
        }
    }

    fn chose(&self, model: &Model, selection: &Selection) {
        let backend = format!("{} ({})", selection.backend, selection.device);
        self.bar.suspend(|| options::announce(model, backend, selection.precision));
        selection.passed_over.iter().for_each(|reason| self.note(reason));
    }

    fn begin(&self, unit: Unit, total: Option<u64>) {
        let unit = unit.word();
        let template = match total {
            Some(1) => "{spinner} rendering, {elapsed}".to_owned(),
            Some(_) => format!("{{wide_bar}} {{pos}}/{{len}} {unit}, {{rate}} a second, {{eta}} left"),
            None => format!("{{spinner}} {{pos}} {unit}, {{rate}} a second"),
        };
        let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = write!(out, "{:.1}", state.per_sec());
        };
        let style = ProgressStyle::with_template(&template).expect("the templates are valid");
        self.bar.set_style(style.with_key("rate", rate));
        self.bar.set_length(total.unwrap_or(u64::MAX));
        self.bar.reset();
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
        self.bar.enable_steady_tick(Duration::from_millis(200));
    }

    fn advance(&self) {
        self.bar.inc(1);
    }

    fn note(&self, note: &str) {
        self.bar.suspend(|| eprintln!("note: {}", with_flags(note)));
    }

    fn warning(&self, warning: &str) {
        self.bar.suspend(|| eprintln!("warning: {}", with_flags(warning)));
    }

    fn file(&self, file: &FileReport) {
        let input = file.input.display();
        match (&file.outcome, self.describe) {
            (Outcome::Done(written), Some(describe)) => {
                // A closed pipe is no reason to stop writing files.
                let _ = self.print_result(&format!("{input} -> {}{}", file.output.display(), describe(written)));
            }
            (Outcome::Failed(error), _) if self.has_many_files() => {
                self.bar.suspend(|| eprintln!("error: {input}: {}", with_flags(&error.message)));
            }
            _ => {}
        }
    }
}
