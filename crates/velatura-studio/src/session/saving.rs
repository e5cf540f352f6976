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
    pub(super) fn saved(&mut self, path: &Path, notes: Vec<String>) {
        self.notices.push(Notice::new(format!("Saved {}", platform::whereabouts(path))));
        self.notices.extend(notes.into_iter().map(Notice::new));
    }

    pub fn save_still(&mut self, export: Export) {
        let Some(shown) = self.shown() else { return };
        let path = export.path.clone();
        self.start(export::still(&self.rig, &shown, export), move |session, notes| session.saved(&path, notes));
    }

    pub(super) fn mask_part(&self, picture: &Picture) -> Part {
        Part { label: "MASK", picture: picture.clone(), look: Look::new(Encoding::Srgb, &self.settings.controls) }
    }

    pub fn save_mask(&mut self, export: Export) {
        let Some(picture) = self.mask.picture() else { return };
        let (path, parts) = (export.path.clone(), vec![self.mask_part(&picture)]);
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
        let (mut needs, is_video) = (Vec::new(), self.video().is_some());
        let file = match self.origin() {
            Some(Origin::File(file)) if !self.is_scene() => Some(file.path),
            _ => None,
        };
        let (input, output) = match file {
            Some(path) => {
                let extension =
                    if is_video { platform::video_extension(&path) } else { names::picture_extension(&path) };
                (platform::full_path(&path), platform::full_path(&names::rendered(&path, extension, platform::exists)))
            }
            None => {
                needs.push("This source is not a picture in a file: put your own for input.png");
                ("input.png".into(), names::rendered("input.png".as_ref(), "png", platform::exists))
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
        // A picture has no history to turn off.
        settings.history |= !is_video;
        if let Some(model) = settings.model.as_mut().filter(|model| platform::exists(&model.path)) {
            model.path = platform::full_path(&model.path);
        }
        let line = settings.command(&input, &output, mask.as_deref());
        let copied =
            Notice::new(if is_video { "Copied this command, for the whole video" } else { "Copied this command" });
        self.notices.push(Notice { command: Some(line.clone()), ..copied });
        self.notices.extend(needs.into_iter().map(Notice::new));
        line
    }
}
