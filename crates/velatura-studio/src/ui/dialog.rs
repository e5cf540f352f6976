//! Asks where to save something, and what to open where the system has no dialog for that.

use super::Studio;
use super::widgets::{buttons, choice, modal, primary, row, switch};
use crate::export::{Export, FRAMES_A_SECOND, Panel};
use crate::names;
use crate::options::Role;
use crate::platform::{self, NoDialog};
use crate::task::Task;
use eframe::egui::{Context, DragValue, Key, Label, RichText, TextEdit, Ui};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Still,
    Clip,
    Mask,
    Shader,
    Preset,
    Open(Role),
}

impl Purpose {
    /// The title, the button, and what the name may be.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Still => ["Save a still", "Save", platform::STILL_NAMES],
            Self::Clip => ["Record a clip", "Start", platform::CLIP_NAMES],
            Self::Mask => ["Save the mask", "Save", "A PNG, for `velatura render --mask`."],
            Self::Shader => ["Save the shader", "Save", "WGSL, for any editor."],
            Self::Preset => ["Save a preset", "Save", "TOML, for the studio and for `velatura render --preset`."],
            Self::Open(_) => ["Open a file", "Open", "Type its path, or drop the file on the window."],
        }
    }

    fn suggestion(self, source: &Path, panel: Panel) -> String {
        let name = match self {
            Self::Still => names::of_panel(source, panel, "png", platform::exists),
            Self::Clip => names::of_panel(source, panel, platform::CLIP_EXTENSION, platform::exists),
            Self::Mask => names::free(&format!("{}-mask", names::stem(source)), "png", platform::exists),
            Self::Shader => names::free(&names::stem(source), "wgsl", platform::exists),
            Self::Preset => names::free(&names::stem(source), "toml", platform::exists),
            Self::Open(_) => PathBuf::new(),
        };
        name.display().to_string()
    }
}

pub struct Dialog {
    purpose: Purpose,
    /// The source's name.
    source: PathBuf,
    path: String,
    panel: Panel,
    frames: u32,
    overwrite: bool,
    is_new: bool,
    can_browse: bool,
    /// The system's dialog gave no name: it was cancelled, or it failed.
    browsed_in_vain: bool,
    browsing: Task<Result<Option<PathBuf>, NoDialog>>,
}

impl Studio {
    pub(super) fn ask(&mut self, purpose: Purpose) {
        let is_possible = match purpose {
            Purpose::Still => self.session.shown().is_some(),
            Purpose::Clip => self.session.is_scene(),
            _ => true,
        };
        if !is_possible {
            return;
        }
        let source = PathBuf::from(self.session.origin().map_or("velatura".into(), |origin| origin.name()));
        self.dialog = Some(Dialog {
            purpose,
            path: purpose.suggestion(&source, Panel::Grade),
            source,
            panel: Panel::Grade,
            frames: 6 * FRAMES_A_SECOND,
            overwrite: false,
            is_new: true,
            can_browse: platform::HAS_FILES && !matches!(purpose, Purpose::Open(_)),
            browsed_in_vain: false,
            browsing: Task::default(),
        });
    }

    pub(super) fn dialog(&mut self, context: &Context) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let modal = modal(context, dialog.purpose.words()[0], 460.0, |ui| dialog.show(ui));
        match dialog.browsing.poll(&self.waker) {
            // The system's dialog has asked about a file that exists.
            Some(Ok(Some(path))) => {
                (dialog.path, dialog.overwrite) = (path.display().to_string(), path.exists());
                dialog.browsed_in_vain = false;
            }
            Some(Ok(None)) => dialog.browsed_in_vain = true,
            Some(Err(NoDialog)) => (dialog.can_browse, dialog.browsed_in_vain) = (false, true),
            None => {}
        }
        if !modal.inner {
            self.dialog = Some(dialog).filter(|_| !modal.should_close());
            return;
        }
        let export =
            Export { path: platform::typed_path(&dialog.path), panel: dialog.panel, overwrite: dialog.overwrite };
        match dialog.purpose {
            Purpose::Still => self.session.save_still(export),
            Purpose::Clip => self.session.record(export, dialog.frames),
            Purpose::Mask => self.session.save_mask(export),
            Purpose::Shader => self.session.save_shader(export),
            Purpose::Preset => self.session.save_preset(export),
            Purpose::Open(role) => self.open(role, export.path.into()),
        }
    }
}

impl Dialog {
    /// Says whether the user has confirmed.
    fn show(&mut self, ui: &mut Ui) -> bool {
        let [_, verb, hint] = self.purpose.words();
        let is_saving = !matches!(self.purpose, Purpose::Open(_));
        let entered = row(ui, "Name", hint, |ui| self.path_field(ui));
        let small = |ui: &mut Ui, text: &str| _ = ui.add(Label::new(RichText::new(text).small()).wrap());
        row(ui, "", hint, |ui| small(ui, hint));
        if self.browsed_in_vain {
            row(ui, "", hint, |ui| small(ui, "The system's dialog gave no name. A whole path can be typed here."));
        }
        if platform::HAS_FILES && is_saving {
            let path = platform::full_path(&platform::typed_path(&self.path));
            let folder = path.parent().unwrap_or(&path).display().to_string();
            row(ui, "Folder", "Where it goes. The name may be a whole path.", |ui| small(ui, &folder));
        }
        if matches!(self.purpose, Purpose::Still | Purpose::Clip) {
            let all = (Panel::All, "All three", "Side by side");
            let panels = [(Panel::Source, "Source", ""), (Panel::Nr, "NR", ""), (Panel::Grade, "Grade", ""), all];
            let before = self.panel;
            choice(ui, "Shows", "Which panel is saved.", &mut self.panel, &panels);
            // A name that the user typed stays.
            if self.panel != before && self.path == self.purpose.suggestion(&self.source, before) {
                self.path = self.purpose.suggestion(&self.source, self.panel);
            }
        }
        if self.purpose == Purpose::Clip {
            row(ui, "Length", "However slow the device is, every frame is rendered.", |ui| {
                ui.add(DragValue::new(&mut self.frames).range(1..=999_999).suffix(" frames")).accessible_name("Frames");
                let seconds = self.frames as f32 / FRAMES_A_SECOND as f32;
                small(ui, &format!("{seconds:.1} seconds from now, with the controls held"));
            });
        }
        if platform::HAS_FILES && is_saving {
            switch(ui, "Replace", "Lets a file of this name be replaced.", &mut self.overwrite);
        }
        let is_named = !self.path.trim().is_empty();
        let confirmed = buttons(ui, |ui| {
            let confirmed = ui.add_enabled(is_named, primary(verb)).clicked();
            if ui.button("Cancel").clicked() {
                ui.close();
            }
            confirmed
        });
        confirmed || (entered && is_named)
    }

    /// Says whether Enter was pressed in it.
    fn path_field(&mut self, ui: &mut Ui) -> bool {
        let width = ui.available_width() - if self.can_browse { 90.0 } else { 0.0 };
        let field =
            ui.add(TextEdit::singleline(&mut self.path).desired_width(width).margin(eframe::egui::vec2(7.0, 4.0)));
        if std::mem::take(&mut self.is_new) {
            // The key that opened the dialog is still among this repaint's events, so the focus comes after them.
            field.request_focus();
        }
        if self.can_browse && ui.button("Browse…").clicked() && !self.browsing.is_running() {
            self.browsing = Task::new(platform::pick_target(platform::typed_path(&self.path)));
        }
        field.accessible_name("Path").lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
    }
}
