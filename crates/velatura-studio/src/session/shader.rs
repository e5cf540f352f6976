//! The scene's shader as the user edits it, in the window or in a watched file.

use super::Notice;
use crate::options::File;
use crate::platform;
use crate::rig::Rig;
use crate::task::Task;
use anyhow::{Result, anyhow};
use std::task::Waker;
use std::time::Duration;
use velatura_scenes::{Scene, ShaderError};
use web_time::Instant;

/// The pause in typing after which an edit is tried.
const PAUSE: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Shader {
    pub text: String,
    /// Why `text` is not the one in use.
    pub error: Option<ShaderError>,
    /// Set when a file brings an error, so that the editor can open to show it.
    pub wants_attention: bool,
    original: String,
    /// The last text that compiled.
    working: String,
    /// The last text that was read from a file, or written to one.
    stored: String,
    due: Option<Instant>,
    watched: Option<File>,
    /// Whether the watched file has been read once.
    has_read: bool,
    reading: Task<Result<String>>,
}

impl Shader {
    pub fn new(original: &str) -> Self {
        Self { text: original.into(), original: original.into(), working: original.into(), ..Self::default() }
    }

    /// Gives a scene that was opened afresh the edit that it last ran.
    pub(super) fn resume(&mut self, scene: &mut dyn Scene) {
        if self.working != self.original
            && let Err(error) = scene.set_source(&self.working)
        {
            self.error = Some(error);
        }
    }

    pub fn watched(&self) -> Option<&File> {
        self.watched.as_ref()
    }

    pub fn watch(&mut self, file: Option<File>) {
        self.reading = file.clone().map_or_else(Task::default, |file| Task::new(platform::next_text(file, None)));
        (self.watched, self.has_read) = (file, false);
    }

    pub fn is_busy(&self) -> bool {
        self.due.is_some() || (self.watched.is_some() && !self.has_read)
    }

    pub fn is_changed(&self) -> bool {
        self.text != self.original
    }

    pub fn is_unsaved(&self) -> bool {
        self.is_changed() && self.text != self.stored
    }

    pub(super) fn note_stored(&mut self, text: String) {
        self.stored = text;
    }

    pub fn edited(&mut self) {
        self.due = Some(Instant::now() + PAUSE);
    }

    pub fn apply(&mut self) {
        self.due = Some(Instant::now());
    }

    pub fn revert(&mut self) {
        self.text.clone_from(&self.original);
        self.apply();
    }

    /// Says whether the scene has changed.
    pub(super) fn tick(&mut self, rig: &Rig, waker: &Waker, notices: &mut Vec<Notice>) -> bool {
        let mut source = rig.source.borrow_mut();
        let Some(scene) = source.as_mut().and_then(|source| source.scene()) else {
            notices.extend(self.watched.take().map(|_| anyhow!("only a scene has a shader: choose one first").into()));
            return false;
        };
        let from_file = self.read(waker, notices);
        if let Some(error) = scene.late_error() {
            self.error = Some(error);
        }
        if self.due.take_if(|due| *due <= Instant::now()).is_none() {
            return false;
        }
        self.error = scene.set_source(&self.text).err();
        if self.error.is_none() {
            self.working.clone_from(&self.text);
        }
        self.wants_attention |= from_file && self.error.is_some();
        self.error.is_none()
    }

    /// Says whether the watched file has brought a new text.
    fn read(&mut self, waker: &Waker, notices: &mut Vec<Notice>) -> bool {
        match self.reading.poll(waker).zip(self.watched.clone()) {
            Some((Ok(text), file)) if platform::HAS_FILES => {
                self.reading = Task::new(platform::next_text(file, Some(text.clone())));
                (self.text, self.has_read) = (text, true);
                // The new task is polled at the next repaint.
                waker.wake_by_ref();
            }
            Some((Ok(text), _)) => (self.text, self.watched) = (text, None),
            Some((Err(error), _)) => {
                notices.push(error.into());
                self.watched = None;
                return false;
            }
            None => return false,
        }
        self.stored.clone_from(&self.text);
        self.apply();
        true
    }
}
