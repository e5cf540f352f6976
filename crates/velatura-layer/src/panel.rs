//! What the user has asked of this program's layer, and what the layer has to say.

use crate::config::Config;
use crate::program::Program;
use crate::watcher;
use parking_lot::Mutex;
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::sync::{Arc, OnceLock};
use std::time::Instant;
use velatura_remote::{Folders, Order, Status, Window};

/// A longer log is begun anew.
const MAX_LOG_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct WindowId(u64);

/// What a frame is to look like.
#[derive(Clone, Default)]
pub struct View {
    pub config: Arc<Config>,
    pub on: bool,
    pub split: bool,
}

pub struct Panel {
    pub folders: Folders,
    pub program: Program,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    view: View,
    wants_screenshot: bool,
    /// Each with the time of its latest frame.
    windows: BTreeMap<WindowId, (Window, Instant)>,
    latest_window: WindowId,
    problems: Vec<String>,
    logged: HashSet<String>,
}

impl Panel {
    /// None in a program that the layer is to leave alone.
    pub fn get() -> Option<&'static Self> {
        static PANEL: OnceLock<Option<&'static Panel>> = OnceLock::new();
        *PANEL.get_or_init(|| {
            crate::guarded(Self::start).unwrap_or_else(|error| {
                _ = writeln!(std::io::stderr(), "velatura: the layer is off: {error:#}");
                None
            })
        })
    }

    fn start() -> anyhow::Result<Option<&'static Self>> {
        let (folders, program) = (Folders::of_user()?, Program::this());
        if program.is_helper() && !Config::read(&folders.settings(), &program).is_ok_and(|config| config.has_profile) {
            return Ok(None);
        }
        let panel: &Self = Box::leak(Box::new(Self { folders, program, state: Mutex::default() }));
        panel.obey(Order::On);
        watcher::start(panel)?;
        Ok(Some(panel))
    }

    /// Runs `work`. If it fails or panics, the reason is reported and the program goes on.
    pub fn attempt<T>(work: impl FnOnce() -> anyhow::Result<T>) -> Option<T> {
        crate::guarded(work).inspect_err(Self::complain).ok()
    }

    pub fn complain(error: &anyhow::Error) {
        if let Some(panel) = Self::get() {
            panel.report(format!("{error:#}"));
        }
    }

    /// Puts a problem in the log and in the status, once.
    pub fn report(&self, problem: String) {
        if self.note(format!("problem: {problem}")) {
            self.state.lock().problems.push(problem);
        }
    }

    /// Puts a line in the log, and says whether it was new.
    pub fn note(&self, line: String) -> bool {
        let entry = format!("{} ({}): {line}\n", self.program.name(), std::process::id());
        let is_new = self.state.lock().logged.insert(line);
        if is_new && self.append_to_log(&entry).is_err() {
            _ = write!(std::io::stderr(), "velatura: {entry}");
        }
        is_new
    }

    fn append_to_log(&self, entry: &str) -> std::io::Result<()> {
        let mut log = File::options().append(true).create(true).open(self.folders.log())?;
        if log.metadata()?.len() > MAX_LOG_BYTES {
            log.set_len(0)?;
        }
        log.write_all(entry.as_bytes())
    }

    pub fn view(&self) -> View {
        self.state.lock().view.clone()
    }

    pub fn configure(&self, config: Config) {
        self.state.lock().view.config = Arc::new(config);
    }

    /// Carries out an order, and tells how things then stand.
    pub fn obey(&self, order: Order) -> Status {
        let state = &mut *self.state.lock();
        match order {
            Order::Report => {}
            Order::On => state.view.on = true,
            Order::Off => state.view.on = false,
            Order::Toggle => state.view.on = !state.view.on,
            Order::Split => state.view.split = !state.view.split,
            Order::Screenshot => state.wants_screenshot = true,
        }
        let with_idle_time = |(window, presented): &(Window, Instant)| Window {
            idle_seconds: presented.elapsed().as_secs_f32(),
            ..window.clone()
        };
        Status {
            program: self.program.name().to_owned(),
            process: std::process::id(),
            on: state.view.on && state.view.config.settings.controls.enabled,
            split: state.view.split,
            windows: state.windows.values().map(with_idle_time).collect(),
            problems: state.problems.clone(),
        }
    }

    pub fn take_screenshot_wish(&self) -> bool {
        std::mem::take(&mut self.state.lock().wants_screenshot)
    }

    pub fn add_window(&self) -> WindowId {
        let mut state = self.state.lock();
        state.latest_window.0 += 1;
        state.latest_window
    }

    pub fn show_window(&self, id: WindowId, window: &Window) {
        self.state.lock().windows.insert(id, (window.clone(), Instant::now()));
    }

    pub fn remove_window(&self, id: WindowId) {
        self.state.lock().windows.remove(&id);
    }
}
