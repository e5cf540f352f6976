//! A user with an empty home and working directory.

use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

pub struct User {
    home: TempDir,
    /// What `VELATURA_MODEL` holds: at first the model that is quickest to load and run. Empty gives the default.
    pub model: &'static str,
}

/// What a command printed.
pub struct Seen {
    pub out: String,
    pub err: String,
}

impl User {
    pub fn new() -> Self {
        Self { home: TempDir::new().unwrap(), model: "built-in-1" }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// The command with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_velatura"));
        command.args(arguments.split_whitespace()).current_dir(self.home.path());
        command.env("XDG_DATA_HOME", self.path("data")).env("VELATURA_MODEL", self.model);
        command
    }

    /// Runs the command, which must end with `status`.
    #[track_caller]
    pub fn run(&self, status: i32, arguments: &str) -> Seen {
        run(status, &mut self.command(arguments))
    }
}

#[track_caller]
pub fn run(status: i32, command: &mut Command) -> Seen {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{out}\n{err}");
    Seen { out, err }
}

impl Seen {
    /// Each part is in standard output or standard error.
    #[track_caller]
    pub fn says(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(self.out.contains(part) || self.err.contains(part), "no {part:?} in\n{}\n{}", self.out, self.err);
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
