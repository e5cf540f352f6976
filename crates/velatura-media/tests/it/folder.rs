//! A folder in which other programs make inputs and judge outputs.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// A folder, if these programs are installed. If not, the test says that it was skipped.
macro_rules! folder_or_skip {
    ($($program:expr),*) => {
        match ["ffmpeg" $(, $program)*].into_iter().find(|program| !crate::folder::is_installed(program)) {
            Some(program) => return velatura_net::check::skip::say_skipped(&format!("{program} is not installed")),
            None => crate::folder::Folder(tempfile::tempdir().unwrap()),
        }
    };
}

pub fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).exists())
}

pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// Writes the bytes of some files, one after another.
    pub fn join(&self, name: &str, pieces: &[&str]) {
        self.write(name, pieces.iter().flat_map(|piece| self.read(piece)).collect::<Vec<_>>());
    }

    #[track_caller]
    pub fn run(&self, program: &str, arguments: &str) -> Vec<u8> {
        let mut command = Command::new(program);
        let output = command.args(arguments.split_whitespace()).current_dir(self.0.path()).output().unwrap();
        assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    #[track_caller]
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        self.run("ffmpeg", &format!("-v error -nostdin -y {arguments}"))
    }

    #[track_caller]
    pub fn probe(&self, file: &str, questions: &str) -> Value {
        serde_json::from_slice(&self.run("ffprobe", &format!("-v error -of json {questions} {file}"))).unwrap()
    }
}

/// Requires a note with these words.
#[track_caller]
pub fn assert_noted(notes: &[String], words: &str) {
    assert!(notes.iter().any(|note| note.contains(words)), "no note has \"{words}\": {notes:?}");
}
