//! A folder for each running program. The command leaves an order in it, and the layer answers with its status.
//!
//! The layer holds a lock on a file there, which the system lets go when the program ends in any way.

use crate::Folders;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const LOCK: &str = "lock";
const STATUS: &str = "status.json";
const ORDER_EXTENSION: &str = "order";
/// How long the command waits for an answer, and how often it looks.
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(10);

/// What the user can ask of a running layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Only answer.
    Report,
    /// Render frames.
    On,
    /// Show the program's own frames.
    Off,
    /// Go from one of those to the other.
    Toggle,
    /// Begin or end showing the program's own frame in the left half.
    Split,
    /// Save the next frame, before and after.
    Screenshot,
}

/// What a layer is doing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    /// The name by which a profile would choose the program.
    pub program: String,
    /// Its process number, as it sees that itself.
    pub process: u32,
    /// Whether it is switched on.
    pub on: bool,
    /// Whether the view is split.
    pub split: bool,
    /// One for each swapchain.
    pub windows: Vec<Window>,
    /// All that has gone wrong, once each.
    pub problems: Vec<String>,
}

/// What a layer is doing to one swapchain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Window {
    /// Its width and height.
    pub size: [u32; 2],
    /// Whether its latest frame was rendered.
    pub active: bool,
    /// Whether the network is being made ready for it.
    pub loading: bool,
    /// How long ago the program last presented to it. All else here is as it was then.
    pub idle_seconds: f32,
    /// How many of its frames were rendered.
    pub frames: u64,
    /// The model and the back end, in words.
    pub renderer: Option<String>,
    /// The working scale.
    pub scale: Option<f32>,
    /// The GPU's time for a frame.
    pub milliseconds: Option<f32>,
}

/// The layer's end.
#[derive(Debug)]
pub struct Mailbox {
    folder: PathBuf,
    _lock: File,
}

impl Mailbox {
    /// Makes one for this program, and clears away those of programs that have ended.
    pub fn open(folders: &Folders) -> io::Result<Self> {
        Program::running(folders)?;
        // It is hidden until it is locked, or it could be taken for one that has ended.
        let hidden = tempfile::Builder::new().prefix(".").tempdir_in(folders.mailboxes()?)?.keep();
        let lock = File::create(hidden.join(LOCK))?;
        lock.lock()?;
        let folder = hidden.with_file_name(format!("{}{}", std::process::id(), file_name(&hidden)));
        fs::rename(&hidden, &folder)?;
        Ok(Self { folder, _lock: lock })
    }

    /// Has `obey` carry out each waiting order, and answers with the status that it returns.
    pub fn serve(&self, mut obey: impl FnMut(Order) -> Status) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == ORDER_EXTENSION) {
                // An order from a later release is answered, and not obeyed.
                let status = obey(serde_json::from_slice(&fs::read(&path)?).unwrap_or(Order::Report));
                let answered = crate::replace(&self.folder.join(STATUS), &serde_json::to_vec(&status)?);
                fs::remove_file(path)?;
                answered?;
            }
        }
        Ok(())
    }
}

/// The command's end.
#[derive(Debug)]
pub struct Program {
    folder: PathBuf,
}

impl Program {
    /// Every program of this user in which the layer is loaded.
    pub fn running(folders: &Folders) -> io::Result<Vec<Self>> {
        let mut running = Vec::new();
        for entry in fs::read_dir(folders.mailboxes()?)? {
            let folder = entry?.path();
            let Ok(lock) = File::open(folder.join(LOCK)) else { continue };
            if file_name(&folder).starts_with('.') {
                continue;
            }
            match lock.try_lock_shared() {
                // Another program may be clearing it away too.
                Ok(()) => _ = fs::remove_dir_all(&folder),
                Err(_) => running.push(Self { folder }),
            }
        }
        running.sort_by(|a, b| a.folder.cmp(&b.folder));
        Ok(running)
    }

    /// Gives an order, and waits for the status after it. One that is not answered in time is taken back.
    pub fn ask(&self, order: Order) -> io::Result<Status> {
        let path = self.folder.join(format!("{}.{ORDER_EXTENSION}", std::process::id()));
        crate::replace(&path, &serde_json::to_vec(&order)?)?;
        let asked = Instant::now();
        while path.exists() {
            if asked.elapsed() > PATIENCE {
                fs::remove_file(&path)?;
                let process = file_name(&self.folder.with_extension(""));
                let message = format!("process {process} does not answer; it may be paused");
                return Err(io::Error::new(io::ErrorKind::TimedOut, message));
            }
            std::thread::sleep(PAUSE);
        }
        Ok(serde_json::from_slice(&fs::read(self.folder.join(STATUS))?)?)
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
