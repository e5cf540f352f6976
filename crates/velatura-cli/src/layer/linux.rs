//! What the layer's commands do, and print.

use super::{Action, Library, RunArgs};
use anyhow::{Context, Result, ensure};
use std::io::{Write, stdout};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use velatura_remote::{Folders, LIBRARY, Order, Program, SWITCH, Status, Window};

/// What `XDG_DATA_DIRS` stands for when it is not set.
const USUAL_DATA_FOLDERS: &str = "/usr/local/share:/usr/share";
/// After so many seconds without a frame, a window is waiting for its program and not for us.
const LONG_IDLE: f32 = 2.0;

pub fn manage(action: &Action) -> Result<()> {
    let folders = Folders::of_user()?;
    let manifest = folders.installed();
    let path = manifest.path();
    let lines = match action {
        Action::Install(library) => {
            manifest.install(&library.find()?).with_context(|| format!("cannot install {}", path.display()))?;
            vec![format!("installed {}", path.display()), "switch it on for a game with: VELATURA=1 %command%".into()]
        }
        Action::Remove => match manifest.remove().with_context(|| format!("cannot remove {}", path.display()))? {
            true => vec![format!("removed {}", path.display())],
            false => vec!["the layer was not installed".into()],
        },
        Action::Status { json } => status(&folders, *json)?,
        Action::On => give(&folders, Order::On)?,
        Action::Off => give(&folders, Order::Off)?,
        Action::Toggle => give(&folders, Order::Toggle)?,
        Action::Split => give(&folders, Order::Split)?,
        Action::Screenshot => give(&folders, Order::Screenshot)?,
    };
    Ok(writeln!(stdout(), "{}", lines.join("\n"))?)
}

/// Becomes the program, with the layer where Vulkan will find it.
pub fn run(args: &RunArgs) -> Result<()> {
    let manifest = Folders::of_user()?.uninstalled()?;
    manifest.write(&args.library.find()?).with_context(|| format!("cannot write {}", manifest.path().display()))?;
    let others = std::env::var_os("XDG_DATA_DIRS").filter(|list| !list.is_empty()).unwrap_or(USUAL_DATA_FOLDERS.into());
    let folders = std::iter::once(manifest.data_folder().to_owned()).chain(std::env::split_paths(&others));
    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]).env(SWITCH.0, SWITCH.1).env("XDG_DATA_DIRS", std::env::join_paths(folders)?);
    if let Some(preset) = &args.preset {
        let found = preset.canonicalize().with_context(|| format!("cannot read {}", preset.display()))?;
        command.env("VELATURA_SETTINGS", found);
    }
    Err(command.exec()).with_context(|| format!("cannot run {}", args.command[0].display()))
}

impl Library {
    fn find(&self) -> Result<PathBuf> {
        if let Some(path) = &self.library {
            return path.canonicalize().with_context(|| format!("cannot read {}", path.display()));
        }
        let program = std::env::current_exe()?;
        let places = [program.with_file_name(LIBRARY), program.with_file_name("../lib").join(LIBRARY)];
        let installed = Folders::of_user()?.installed().library();
        places.iter().chain([&installed]).find_map(|path| path.canonicalize().ok()).with_context(|| {
            format!(
                "{LIBRARY} is not beside this program; take it from the release archive, or build it with \
                 `cargo build --release -p velatura-layer`, and name it with --library"
            )
        })
    }
}

/// The answers of all running programs. One that does not answer draws a warning.
fn ask_all(folders: &Folders, order: Order) -> Result<Vec<Status>> {
    let mut answers = Vec::new();
    for program in Program::running(folders).context("cannot look for running programs")? {
        match program.ask(order) {
            Ok(status) => answers.push(status),
            Err(error) => _ = writeln!(std::io::stderr(), "warning: {error}"),
        }
    }
    Ok(answers)
}

fn give(folders: &Folders, order: Order) -> Result<Vec<String>> {
    let answers = ask_all(folders, order)?;
    ensure!(!answers.is_empty(), "no running program has the layer; start one with `velatura run` or VELATURA=1");
    let mut lines: Vec<_> = answers.iter().map(heading).collect();
    if order == Order::Screenshot {
        lines.push(format!("the next rendered frame goes to {}", folders.screenshots().display()));
    }
    Ok(lines)
}

fn status(folders: &Folders, json: bool) -> Result<Vec<String>> {
    let programs = ask_all(folders, Order::Report)?;
    let manifest = folders.installed();
    let installed = manifest.path().exists() && manifest.library().exists();
    let (settings, log) = (folders.settings().display().to_string(), folders.log().display().to_string());
    if json {
        let all = serde_json::json!({ "installed": installed, "settings": settings, "log": log, "programs": programs });
        return Ok(vec![format!("{all:#}")]);
    }
    let mut lines = vec![
        match installed {
            true => format!("installed: {}", manifest.path().display()),
            false => "not installed: use `velatura layer install`, or `velatura run`".into(),
        },
        format!("settings: {settings}"),
        format!("log: {log}"),
    ];
    if programs.is_empty() {
        lines.push("no running program has the layer; it needs VELATURA=1, Vulkan and 64 bits".into());
    }
    for program in &programs {
        lines.push(heading(program));
        lines.extend(program.windows.iter().map(|window| format!("  {}", describe(window))));
        lines.extend(program.problems.iter().map(|problem| format!("  problem: {problem}")));
    }
    Ok(lines)
}

fn heading(status: &Status) -> String {
    let state = match (status.on, status.split) {
        (false, _) => "off",
        (true, false) => "on",
        (true, true) => "on, in the right half",
    };
    format!("{} (process {}): {state}", status.program, status.process)
}

fn describe(window: &Window) -> String {
    let [width, height] = window.size;
    let state = match (&window.renderer, window.scale) {
        (Some(renderer), Some(scale)) if window.active => {
            let cost = window.milliseconds.map(|time| format!(", {time:.2} ms a frame")).unwrap_or_default();
            format!("active, {renderer}, at scale {scale}{cost}")
        }
        _ if window.idle_seconds > LONG_IDLE => format!("no frame for {:.0} s", window.idle_seconds),
        _ if window.loading => "loading".into(),
        _ => "showing its own frames".into(),
    };
    format!("{width}x{height}: {state}")
}
