//! Running ffmpeg and ffprobe: their absence, their complaints and their end.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use crate::error::{ErrorKind, Failure};

/// How many of a process's first complaints are shown. Later ones mostly follow from them.
const SHOWN_COMPLAINTS: usize = 3;
/// How many different complaints, and how many lines of `showinfo`, are kept.
const KEPT_LINES: usize = 64;
/// After these, some versions still end with status 0.
const WRITE_FAILURES: [&str; 3] = ["Error writing trailer", "Error closing file", "No space left"];

const INSTALL: &str = "install ffmpeg 5.1 or later (`apt install ffmpeg`, `brew install ffmpeg` or `winget install \
    ffmpeg`), or use Y4M in and out, which needs none";

/// A command that reports errors only.
pub(crate) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-hide_banner", "-v", "repeat+error"]).stdin(Stdio::null()).stdout(Stdio::null());
    if program == "ffmpeg" {
        command.args(["-nostdin", "-y"]);
    }
    // Ctrl-C then reaches this process alone, which ends its children in order.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        // Without this, a program that has no console opens a console window for each child.
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW,
        );
    }
    command
}

/// A file's name in a form that is never an option or a protocol.
pub(crate) fn url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// The arguments that open a file. Whatever it refers to must be a local file too.
pub(crate) fn input(path: &Path) -> Vec<OsString> {
    // An animated PNG with `%d` in its name would be taken for a pattern.
    let png = crate::image::is_animated_png(path);
    let options = ["-protocol_whitelist", "file"].into_iter().chain(["-f", "apng"].into_iter().filter(|_| png));
    options.chain(["-i"]).map(Into::into).chain([url(path)]).collect()
}

/// Runs a command to its end, and returns what it printed.
pub(crate) fn output(command: &mut Command) -> Result<String, Failure> {
    output_and_complaints(command).map(|(output, _)| output)
}

/// As `output`, with each different complaint of a command that succeeded.
pub(super) fn output_and_complaints(command: &mut Command) -> Result<(String, Vec<String>), Failure> {
    let mut process = Process::spawn(command.stdout(Stdio::piped()))?;
    let mut bytes = Vec::new();
    process.child.stdout.take().map(|mut stdout| stdout.read_to_end(&mut bytes));
    process.finish()?;
    let complaints = lock(&process.log).complaints.clone();
    Ok((String::from_utf8_lossy(&bytes).into_owned(), complaints))
}

/// Whether this ffmpeg lists a decoder of this name, or one for a codec of this name.
pub(super) fn has_decoder(name: &str) -> Result<bool, Failure> {
    let list = output(command("ffmpeg").arg("-decoders"))?;
    // ffmpeg's own AV1 decoder only hands its work to a GPU.
    let named = |line: &str| name != "av1" && line.split_whitespace().nth(1) == Some(name);
    let is_software = |line: &str| line.split_whitespace().nth(1).is_some_and(|decoder| decoder.starts_with("lib"));
    Ok(list.lines().any(|line| named(line) || (is_software(line) && line.ends_with(&format!("(codec {name})")))))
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
    /// Complaints that are expected, and so are not shown.
    excused: Vec<String>,
    /// What the filter `showinfo` has said of frames.
    frames: Vec<String>,
    write_failed: bool,
}

fn lock(log: &Mutex<Log>) -> MutexGuard<'_, Log> {
    log.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a complaint starts with the words of another, whatever their numbers.
fn is_like(complaint: &str, other: &str) -> bool {
    let words = |text: &str| text.replace(|letter: char| letter.is_ascii_digit(), "");
    words(complaint).starts_with(&words(other))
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

    /// Overlooks complaints like these, past and to come.
    pub fn excuse(&self, complaints: &[String]) {
        lock(&self.log).excused.extend_from_slice(complaints);
    }

    /// What it has complained of so far.
    pub fn complaints(&self) -> Option<String> {
        let log = lock(&self.log);
        let counts = |complaint: &&str| !log.excused.iter().any(|excused| is_like(complaint, excused));
        let shown: Vec<_> = log.complaints.iter().map(String::as_str).filter(counts).take(SHOWN_COMPLAINTS).collect();
        (!shown.is_empty()).then(|| shown.join("; "))
    }

    /// The line of `showinfo` for each frame that it has seen so far.
    pub fn frames_shown(&self) -> Vec<String> {
        lock(&self.log).frames.clone()
    }

    /// Ends it at once. All that it said until then is kept.
    pub fn stop(&mut self) {
        // Both fail only for a child that is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
        self.listener.take().map(JoinHandle::join);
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
        // Lines start with the parts that speak, in brackets, and then with their level if that was asked for.
        let (mut text, mut is_remark) = (line.trim(), false);
        while let Some((part, rest)) = text.strip_prefix('[').and_then(|text| text.split_once(']')) {
            is_remark |= matches!(part, "info" | "warning");
            text = rest.trim_start();
        }
        let mut log = lock(log);
        if line.starts_with("[Parsed_showinfo") && text.contains(" fmt:") && log.frames.len() < KEPT_LINES {
            log.frames.push(text.to_owned());
        }
        if is_remark || text.is_empty() || text.starts_with("Svt[info]") {
            continue;
        }
        log.write_failed |= WRITE_FAILURES.iter().any(|failure| text.contains(failure));
        if log.complaints.len() < KEPT_LINES && !log.complaints.iter().any(|earlier| is_like(text, earlier)) {
            log.complaints.push(text.trim_end_matches('.').to_owned());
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
