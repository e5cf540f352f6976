//! Shortcuts, and the list of them.

use super::Studio;
use super::camera::{Camera, Zoom};
use super::closing::Closing;
use super::dialog::Purpose;
use super::stage::View;
use super::theme::{ACCENT, TEXT};
use super::widgets::{buttons, modal};
use crate::options::Role;
use eframe::egui::{Context, Grid, Key, KeyboardShortcut, Modifiers, RichText};

const fn command(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND, key)
}

const fn plain(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

pub const OPEN: KeyboardShortcut = command(Key::O);
pub const SAVE: KeyboardShortcut = command(Key::S);
pub const RECORD: KeyboardShortcut = plain(Key::R);
pub const COPY: KeyboardShortcut = plain(Key::K);
pub const UNDO: KeyboardShortcut = command(Key::Z);
pub const REDO: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Z);

/// The width of the list of shortcuts in two columns.
const LIST_WIDTH: f32 = 600.0;

type Action = fn(&mut Studio, &Context);

/// These only change the view, so they also work during a recording.
const VIEWING: [(KeyboardShortcut, &str, Action); 8] = [
    (plain(Key::Num1), "Panels", |it, _| it.stage.view = View::Panels),
    (plain(Key::Num2), "Wipe", |it, _| it.stage.view = View::Wipe),
    (plain(Key::Num3), "Difference", |it, _| it.stage.view = View::Difference),
    (plain(Key::Num4), "Blend weight", |it, _| it.stage.view = View::Weight),
    (plain(Key::F), "Fit or fill", |it, _| {
        it.stage.camera = Camera::new(if it.stage.camera.zoom == Zoom::Fit { Zoom::Fill } else { Zoom::Fit });
    }),
    (plain(Key::Num0), "A pixel for a pixel", |it, context| {
        it.stage.camera.zoom = Zoom::By(context.pixels_per_point().recip())
    }),
    (plain(Key::C), "Hide or show the controls", |it, _| it.shows_deck ^= true),
    (plain(Key::F1), "This list", |it, _| it.shows_keys = true),
];

const CHANGING: [(KeyboardShortcut, &str, Action); 14] = [
    (plain(Key::Space), "Play or pause", |it, _| it.session.playing ^= true),
    (plain(Key::Period), "One frame on", |it, _| it.session.step(true)),
    (plain(Key::Comma), "One frame back", |it, _| it.session.step(false)),
    (plain(Key::H), "History", |it, _| it.session.settings.history ^= true),
    (plain(Key::E), "Edit the shader", |it, _| it.shows_editor ^= true),
    (plain(Key::B), "Brush", |it, _| it.stage.toggle_brush()),
    (plain(Key::OpenBracket), "Smaller brush", |it, _| it.brush.size = (it.brush.size / 1.25).max(0.01)),
    (plain(Key::CloseBracket), "Larger brush", |it, _| it.brush.size = (it.brush.size * 1.25).min(1.0)),
    // Undo's keys match with Shift too, so this comes first.
    (REDO, "Redo", |it, _| it.session.redo()),
    (UNDO, "Undo", |it, _| it.session.undo()),
    (OPEN, "Open", |it, _| it.pick(Role::Source)),
    (SAVE, "Save a still", |it, _| it.ask(Purpose::Still)),
    (RECORD, "Record", |it, _| it.ask(Purpose::Clip)),
    (COPY, "Copy as command", |it, context| context.copy_text(it.session.command())),
];

pub fn name(context: &Context, shortcut: KeyboardShortcut) -> String {
    match shortcut.logical_key {
        Key::Period | Key::Comma | Key::OpenBracket | Key::CloseBracket => {
            shortcut.logical_key.symbol_or_name().to_owned()
        }
        _ => context.format_shortcut(&shortcut),
    }
}

impl Studio {
    pub(super) fn keys(&mut self, context: &Context) {
        if context.text_edit_focused() || self.dialog.is_some() || self.shows_keys || self.closing != Closing::No {
            return;
        }
        let is_free = self.session.frames.recording().is_none();
        for (shortcut, _, action) in VIEWING.iter().chain(CHANGING.iter().filter(|_| is_free)) {
            // Space presses the widget that has the focus.
            let is_taken = shortcut.logical_key == Key::Space && context.egui_wants_keyboard_input();
            if !is_taken && context.input_mut(|input| input.consume_shortcut(shortcut)) {
                action(self, context);
            }
        }
    }

    pub(super) fn key_list(&mut self, context: &Context) {
        if !self.shows_keys {
            return;
        }
        let pointer = [
            ("Wheel", "Zoom"),
            ("Shift+Wheel", "Move the camera nearer"),
            ("Middle drag", "Pan"),
            ("Right drag", "Erase, with the brush"),
        ];
        let named = |(shortcut, text, _): &(_, &'static str, _)| (name(context, *shortcut), *text);
        let viewing = VIEWING.iter().map(named).chain(pointer.map(|(keys, text)| (keys.to_owned(), text)));
        let all: Vec<_> = viewing.chain(CHANGING.iter().map(named)).collect();
        let modal = modal(context, "Shortcuts", LIST_WIDTH, |ui| {
            let rows = if ui.available_width() < LIST_WIDTH { all.len() } else { all.len().div_ceil(2) };
            Grid::new("keys").spacing([22.0, 2.0]).show(ui, |ui| {
                for row in 0..rows {
                    for (keys, text) in all.iter().skip(row).step_by(rows) {
                        ui.label(RichText::new(keys).color(ACCENT));
                        ui.label(RichText::new(*text).color(TEXT));
                    }
                    ui.end_row();
                }
            });
            if buttons(ui, |ui| ui.button("Close").clicked()) {
                ui.close();
            }
        });
        self.shows_keys = !modal.should_close();
    }
}
