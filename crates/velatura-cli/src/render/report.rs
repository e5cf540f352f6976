//! What the user sees: a progress bar and notes on standard error, results on standard output.

use super::Args;
use super::plan::Job;
use super::session::Session;
use crate::say;
use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;
use velatura_media::video::STANDARD;

/// Standard error, shared between threads.
pub struct Console {
    pub bar: ProgressBar,
    warnings: Mutex<Vec<String>>,
}

impl Console {
    pub fn new() -> Self {
        Self { bar: ProgressBar::hidden(), warnings: Mutex::default() }
    }

    /// Shows the bar, on a terminal, for `total` things of a kind.
    pub fn start(&self, total: Option<u64>, kind: &str) {
        let template = match total {
            Some(1) => "{spinner} rendering, {elapsed}".to_owned(),
            Some(_) => format!("{{wide_bar}} {{pos}}/{{len}} {kind}, {{rate}} a second, {{eta}} left"),
            None => format!("{{spinner}} {{pos}} {kind}, {{rate}} a second"),
        };
        let rate = |state: &indicatif::ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = write!(out, "{:.1}", state.per_sec());
        };
        let style = ProgressStyle::with_template(&template).expect("the templates are valid");
        self.bar.set_style(style.with_key("rate", rate));
        self.bar.set_length(total.unwrap_or(u64::MAX));
        self.bar.reset();
        self.bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
        self.bar.enable_steady_tick(Duration::from_millis(200));
    }

    pub fn note(&self, note: &str) {
        self.bar.suspend(|| eprintln!("note: {note}"));
    }

    /// Warns, the first time only.
    pub fn warn(&self, warning: String) {
        let mut warnings = self.warnings.lock().expect("nothing panics under this lock");
        if !warnings.contains(&warning) {
            self.bar.suspend(|| eprintln!("warning: {warning}"));
            warnings.push(warning);
        }
    }

    /// Warns of each flag whose condition holds, with its reason.
    pub fn idle_if(&self, rules: &[(&str, bool, &str)]) {
        rules.iter().filter(|(_, idle, _)| *idle).for_each(|(flag, _, reason)| self.idle(flag, reason));
    }

    pub fn idle(&self, flag: &str, reason: &str) {
        self.warn(format!("{flag} has no effect: {reason}"));
    }
}

/// A file that was written.
pub struct Done {
    /// The width and height before any enlargement.
    pub source: [usize; 2],
    pub width: usize,
    pub height: usize,
    /// In 8-bit steps.
    pub mean_change: f64,
    /// Whether the frame before was there to draw on.
    pub history: bool,
    pub notes: Vec<String>,
    pub video: Option<Clocked>,
}

/// What a video adds to [`Done`].
pub struct Clocked {
    pub frames: u64,
    pub cuts: u64,
    /// From the first frame read to the last handed to the encoder.
    pub seconds: f64,
    /// How many of the notes were shown before the start.
    pub shown_notes: usize,
}

pub struct Report<'a> {
    args: &'a Args,
    console: &'a Console,
    files: Vec<Value>,
    errors: Vec<String>,
    noted: HashSet<String>,
    total: usize,
}

impl<'a> Report<'a> {
    pub fn new(args: &'a Args, console: &'a Console, total: usize) -> Self {
        Self { args, console, files: Vec::new(), errors: Vec::new(), noted: HashSet::new(), total }
    }

    pub fn record(&mut self, job: &Job, outcome: Result<Done>) {
        let (input, output) = (job.input.path.to_string_lossy(), job.output.to_string_lossy());
        self.console.bar.inc(1);
        let Done { source, width, height, mean_change, history, notes, video } = match outcome {
            Ok(done) => done,
            Err(error) => {
                let cause = format!("{error:#}");
                let cause = cause.strip_prefix(&format!("{input}: ")).unwrap_or(&cause);
                self.files.push(json!({ "input": input, "status": "failed", "error": cause }));
                self.errors.push(format!("{input}: {cause}"));
                if self.total > 1 {
                    self.console.bar.suspend(|| eprintln!("error: {input}: {cause}"));
                }
                return;
            }
        };
        // The frames of a sequence would all say the same.
        let unseen = &notes[video.as_ref().map_or(0, |video| video.shown_notes)..];
        for note in unseen.iter().filter(|&note| self.noted.insert(note.clone()) || !self.args.passes.wants_history()) {
            self.console.note(&format!("{input}: {note}"));
        }
        let mut file = json!({
            "input": input, "output": output, "status": "done", "width": width, "height": height,
            "mean_change": mean_change, "history": history, "notes": notes,
        });
        let mut sizes = format!("{width}x{height}");
        if source != [width, height] {
            sizes = format!("{}x{} to {sizes}", source[0], source[1]);
            (file["source_width"], file["source_height"]) = (json!(source[0]), json!(source[1]));
        }
        let mut line = format!("{input} -> {output}  {sizes}, mean change {mean_change:.2} of 255");
        if let Some(Clocked { frames, cuts, seconds, .. }) = video {
            let rate = frames as f64 / seconds;
            line += &format!(", {frames} frames at {rate:.1} a second, cuts: {cuts}");
            (file["frames"], file["cuts"], file["frames_per_second"]) = (json!(frames), json!(cuts), json!(rate));
        }
        self.files.push(file);
        if !self.args.json {
            // A closed pipe is no reason to stop writing files.
            let _ = self.print(&line);
        }
    }

    /// Results go to standard error when standard output carries video.
    fn print(&self, text: &str) -> Result<()> {
        if self.args.output == Path::new(STANDARD) {
            self.console.bar.suspend(|| eprintln!("{text}"));
            return Ok(());
        }
        self.console.bar.suspend(|| say!("{text}"))
    }

    /// Prints the JSON, and fails if the run or any file did.
    pub fn finish(self, session: &Session, outcome: Result<()>) -> Result<()> {
        self.console.bar.finish_and_clear();
        if self.args.json {
            let mut all = session.describe();
            all["warnings"] = json!(*self.console.warnings.lock().expect("nothing panics under this lock"));
            all["done"] = json!(self.files.len() - self.errors.len());
            all["failed"] = json!(self.errors.len());
            all["error"] = json!(outcome.as_ref().err().map(|error| format!("{error:#}")));
            all["files"] = json!(self.files);
            self.print(&format!("{all:#}"))?;
        }
        outcome?;
        match &self.errors[..] {
            [] => Ok(()),
            [only] if self.total == 1 => bail!("{only}"),
            errors => bail!("{} of {} files failed", errors.len(), self.total),
        }
    }
}
