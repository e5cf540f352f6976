//! Running ffmpeg and ffprobe: their absence, their complaints and their end.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use crate::error::{ErrorKind, Failure};

/// How many of a process's first complaints are kept. Later ones mostly follow from them.
const KEPT_COMPLAINTS: usize = 3;
/// After these, some versions still end with status 0.
const WRITE_FAILURES: [&str; 3] = ["Error writing trailer", "Error closing file", "No space left"];

const INSTALL: &str = "install ffmpeg 5.1 or later (`apt install ffmpeg`, `brew install ffmpeg` or `winget install \
    ffmpeg`), or use Y4M in and out, which needs none";

/// A command that reports errors only.
pub(super) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-hide_banner", "-v", "error"]).stdin(Stdio::null()).stdout(Stdio::null());
    if program == "ffmpeg" {
        command.args(["-nostdin", "-y"]);
    }
    // Ctrl-C then reaches this process alone, which ends its children in order.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x200);
    command
}

/// A file's name in a form that is never an option or a protocol.
pub(super) fn url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// The arguments that open a file. Whatever it refers to must be a local file too.
pub(super) fn input(path: &Path) -> Vec<OsString> {
    // An animated PNG with `%d` in its name would be taken for a pattern.
    let png = crate::image::is_animated_png(path);
    let options = ["-protocol_whitelist", "file"].into_iter().chain(["-f", "apng"].into_iter().filter(|_| png));
    options.chain(["-i"]).map(Into::into).chain([url(path)]).collect()
}

/// Runs a command to its end, and returns what it printed.
pub(super) fn output(command: &mut Command) -> Result<String, Failure> {
    let mut process = Process::spawn(command.stdout(Stdio::piped()))?;
    let mut bytes = Vec::new();
    process.child.stdout.take().map(|mut stdout| stdout.read_to_end(&mut bytes));
    process.finish().map(|_| String::from_utf8_lossy(&bytes).into_owned())
}

/// Lets a pipe hold a good part of a frame, which saves most switches between its two ends.
#[cfg(target_os = "linux")]
pub(super) fn widen(pipe: &impl std::os::fd::AsFd) {
    // It fails for a file, and past the user's quota, and then nothing is lost.
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
}

#[cfg(not(target_os = "linux"))]
pub(super) fn widen<T>(_: &T) {}

#[derive(Default)]
struct Log {
    complaints: Vec<String>,
    write_failed: bool,
}

fn lock(log: &Mutex<Log>) -> MutexGuard<'_, Log> {
    log.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A child that never outlives this value.
pub(super) struct Process {
    pub child: Child,
    log: Arc<Mutex<Log>>,
    listener: Option<JoinHandle<()>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self, Failure> {
        let program = command.get_program().to_string_lossy().into_owned();
        let mut child = command.stderr(Stdio::piped()).spawn().map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => {
                ErrorKind::MissingProgram.because(format!("video needs {program}, which is not on the PATH: {INSTALL}"))
            }
            _ => format!("{program} cannot be started: {error}").into(),
        })?;
        child.stdin.iter().for_each(widen);
        child.stdout.iter().for_each(widen);
        let log = Arc::<Mutex<Log>>::default();
        let shared = log.clone();
        let listener = child.stderr.take().map(|stderr| std::thread::spawn(move || listen(stderr, &shared)));
        Ok(Self { child, log, listener })
    }

    pub fn forget_complaints(&self) {
        lock(&self.log).complaints.clear();
    }

    /// What it has complained of so far.
    pub fn complaints(&self) -> Option<String> {
        let log = lock(&self.log);
        (!log.complaints.is_empty()).then(|| log.complaints.join("; "))
    }

    /// Closes its input and waits. A process that succeeded may still have complained.
    pub fn finish(&mut self) -> Result<Option<String>, Failure> {
        drop(self.child.stdin.take());
        let status = self.child.wait()?;
        self.listener.take().map(JoinHandle::join);
        let complaints = self.complaints();
        match complaints {
            _ if status.success() && !lock(&self.log).write_failed => Ok(complaints),
            Some(text) if text.contains("'fps_mode'") => {
                Err(ErrorKind::MissingProgram.because(format!("this ffmpeg is too old: {INSTALL}")))
            }
            // One that a signal ended has no code, and its complaints until then are not the cause.
            Some(text) if status.code().is_some() => Err(format!("ffmpeg says: {text}").into()),
            _ => Err(ErrorKind::Died.because(format!("ffmpeg died ({status})"))),
        }
    }
}

fn listen(stderr: impl Read, log: &Mutex<Log>) {
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        // Lines start with the addresses of the parts that speak.
        let mut line = line.trim();
        while let Some((_, rest)) = line.split_once("] ").filter(|(part, _)| part.starts_with('[')) {
            line = rest;
        }
        let mut log = lock(log);
        log.write_failed |= WRITE_FAILURES.iter().any(|failure| line.contains(failure));
        if log.complaints.len() < KEPT_COMPLAINTS && !line.is_empty() && !line.starts_with("Svt[info]") {
            log.complaints.push(line.trim_end_matches('.').to_owned());
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only for a child that is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
