//! What leaves the session: stills, masks, shaders, clips and the command.

use super::{Notice, Session};
use crate::export::{self, Export, Part};
use crate::names;
use crate::options::Origin;
use crate::picture::{Look, Picture};
use crate::platform;
use std::path::Path;
use velatura::Encoding;

impl Session {
    fn saved(&mut self, path: &Path, notes: Vec<String>) {
        self.notices.push(Notice::new(format!("Saved {}", platform::whereabouts(path))));
        self.notices.extend(notes.into_iter().map(Notice::new));
    }

    pub fn save_still(&mut self, export: Export) {
        let Some(shown) = self.shown() else { return };
        let path = export.path.clone();
        self.start(export::still(&self.rig, &shown, export), move |session, notes| session.saved(&path, notes));
    }

    pub fn save_mask(&mut self, export: Export) {
        let Some(picture) = self.mask.picture() else { return };
        let (path, look) = (export.path.clone(), Look::new(Encoding::Srgb, &self.settings.controls));
        let parts = vec![Part { label: "MASK", picture: Picture::clone(&picture), look }];
        self.start(platform::save_still(export, parts, Default::default()), |session, notes| {
            session.saved(&path, notes);
            session.mask.note_stored(path, picture);
        });
    }

    /// Writes the editor's text to a file, and follows that file from then on.
    pub fn save_shader(&mut self, export: Export) {
        let (path, text) = (export.path.clone(), self.shader.text.clone());
        self.start(platform::save_text(export, text.clone()), |session, ()| {
            session.saved(&path, Vec::new());
            session.shader.note_stored(text);
            session.shader.watch(platform::HAS_FILES.then(|| path.into()));
        });
    }

    pub fn record(&mut self, export: Export, frames: u32) {
        self.frames.record(export, frames);
    }

    /// The command for these settings, which works from any folder. The notices show it, and say what it needs that is
    /// not in a file yet.
    pub fn command(&mut self) -> String {
        let mut needs = Vec::new();
        let file = match self.origin() {
            Some(Origin::File(file)) if !self.is_scene() => Some(file.path),
            _ => None,
        };
        let (input, output) = match file {
            Some(path) => (platform::full_path(&path), platform::full_path(&names::rendered(&path, platform::exists))),
            None => {
                needs.push("This source is not a picture in a file: put your own for input.png");
                ("input.png".into(), names::rendered("input.png".as_ref(), platform::exists))
            }
        };
        let mask = match (self.mask.painted(), self.mask.path()) {
            (None, _) => None,
            (Some(_), Some(path)) => Some(platform::full_path(path)),
            (Some(_), None) => {
                needs.push("The mask is in no file yet: save it under MASK, and copy the command again");
                Some("mask.png".into())
            }
        };
        let mut settings = self.settings.clone();
        if let Some(model) = settings.model.as_mut().filter(|model| platform::exists(&model.path)) {
            model.path = platform::full_path(&model.path);
        }
        let line = settings.command(&input, &output, mask.as_deref());
        self.notices.push(Notice { command: Some(line.clone()), ..Notice::new("Copied this command") });
        self.notices.extend(needs.into_iter().map(Notice::new));
        line
    }
}
