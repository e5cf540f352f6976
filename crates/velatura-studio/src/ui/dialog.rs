//! Asks where to save something, and what to open where the system has no dialog for that.

use super::Studio;
use super::theme::TEXT;
use super::widgets::{choice, primary, row, switch};
use crate::export::{Export, FRAMES_A_SECOND, Panel};
use crate::options::Role;
use crate::platform::{self, NoDialog};
use crate::task::Task;
use eframe::egui::{Align, Context, DragValue, Frame, Id, Key, Layout, Modal, RichText, TextEdit, Ui};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Still,
    Clip,
    Mask,
    Shader,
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
            Self::Open(_) => {
                ["Open a file", "Open", "This system has no file dialog. Type a path, or drop the file on the window."]
            }
        }
    }
}

pub struct Dialog {
    purpose: Purpose,
    path: String,
    panel: Panel,
    frames: u32,
    overwrite: bool,
    is_new: bool,
    can_browse: bool,
    browsing: Task<Result<Option<PathBuf>, NoDialog>>,
}

/// The first of `stem.extension`, `stem-2.extension` and so on that is free.
fn free_name(stem: &str, extension: &str) -> String {
    let names = (1..)
        .map(|count| if count == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{count}.{extension}") });
    names.take(10_000).find(|name| !platform::HAS_FILES || !Path::new(name).exists()).unwrap_or_default()
}

impl Studio {
    pub(super) fn ask(&mut self, purpose: Purpose) {
        let name = self.session.rig.source.borrow().as_ref().map(|source| source.name()).unwrap_or_default();
        let stem = Path::new(&name).file_stem().unwrap_or_default().to_string_lossy();
        let path = match purpose {
            Purpose::Still if self.session.shown().is_some() => free_name(&format!("{stem}-nr"), "png"),
            Purpose::Clip if self.session.is_scene() => free_name(&stem, platform::CLIP_EXTENSION),
            Purpose::Still | Purpose::Clip => return,
            Purpose::Mask => free_name("mask", "png"),
            Purpose::Shader => free_name(&stem, "wgsl"),
            Purpose::Open(_) => String::new(),
        };
        let can_browse = platform::HAS_FILES && !matches!(purpose, Purpose::Open(_));
        let (panel, frames, browsing) = (Panel::Grade, 6 * FRAMES_A_SECOND, Task::default());
        self.dialog =
            Some(Dialog { purpose, path, panel, frames, overwrite: false, is_new: true, can_browse, browsing });
    }

    pub(super) fn dialog(&mut self, context: &Context) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let modal = Modal::new(Id::unique("dialog")).frame(Frame::window(&context.global_style()));
        let modal = modal.show(context, |ui| dialog.show(ui));
        match dialog.browsing.poll(&self.waker) {
            // The system's dialog has asked about a file that exists.
            Some(Ok(Some(path))) => (dialog.path, dialog.overwrite) = (path.display().to_string(), path.exists()),
            Some(Err(NoDialog)) => dialog.can_browse = false,
            _ => {}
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
            Purpose::Open(role) => self.session.open(role, export.path.into()),
        }
    }
}

impl Dialog {
    /// Says whether the user has confirmed.
    fn show(&mut self, ui: &mut Ui) -> bool {
        let [title, verb, hint] = self.purpose.words();
        ui.set_width(460.0);
        ui.spacing_mut().item_spacing.y = 9.0;
        ui.label(RichText::new(title).heading().color(TEXT));
        let entered = row(ui, "Name", hint, |ui| self.path_field(ui));
        row(ui, "", hint, |ui| ui.add(eframe::egui::Label::new(RichText::new(hint).small().weak()).wrap()));
        if matches!(self.purpose, Purpose::Still | Purpose::Clip) {
            let all = (Panel::All, "All three", "Side by side");
            let panels = [(Panel::Source, "Source", ""), (Panel::Nr, "NR", ""), (Panel::Grade, "Grade", ""), all];
            choice(ui, "Shows", "Which panel is saved.", &mut self.panel, &panels);
        }
        if self.purpose == Purpose::Clip {
            row(ui, "Length", "However slow the device is, every frame is rendered.", |ui| {
                ui.add(DragValue::new(&mut self.frames).range(1..=999_999).suffix(" frames")).accessible_name("Frames");
                ui.label(format!(
                    "{:.1} seconds from now, with the controls held",
                    self.frames as f32 / FRAMES_A_SECOND as f32
                ));
            });
        }
        if platform::HAS_FILES && !matches!(self.purpose, Purpose::Open(_)) {
            switch(ui, "Replace", "Lets a file of this name be replaced.", &mut self.overwrite);
        }
        let is_named = !self.path.trim().is_empty();
        let buttons = |ui: &mut Ui| {
            ui.spacing_mut().button_padding = [16.0, 5.0].into();
            let confirmed = ui.add_enabled(is_named, primary(verb)).clicked();
            if ui.button("Cancel").clicked() {
                ui.close();
            }
            confirmed
        };
        let confirmed = ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), buttons).inner).inner;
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
