//! The bar of sources and actions. Where it is narrow, the sources and the rarer actions are menus.

use super::Studio;
use super::dialog::Purpose;
use super::keys::{COPY, OPEN, RECORD, SAVE, name};
use super::theme::{ACCENT, GLAZE_RADIUS, GLAZES, RED, TEXT};
use super::widgets::{dot, drop_down, primary, segments, sentence};
use crate::options::{Origin, Role};
use crate::platform;
use eframe::egui::{Align, Button, KeyboardShortcut, Layout, ProgressBar, RichText, Sense, Ui, vec2};

/// The characters of a file's name that a tab has room for.
const LONGEST_NAME: usize = 22;
/// What the bar needs with every source and action in sight.
const FULL_WIDTH: f32 = 1140.0;
/// What it needs for the program's name beside the menus.
const NAMED_WIDTH: f32 = 600.0;
const MENU_WIDTH: f32 = 200.0;

impl Studio {
    pub(super) fn top_bar(&mut self, ui: &mut Ui) {
        let width = ui.available_width();
        ui.spacing_mut().button_padding = vec2(if width < NAMED_WIDTH { 9.0 } else { 12.0 }, 5.0);
        ui.spacing_mut().interact_size.y = 26.0;
        ui.horizontal(|ui| {
            if width >= NAMED_WIDTH {
                brand(ui);
            }
            if self.session.frames.recording().is_some() {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.recording(ui));
            } else if width >= FULL_WIDTH {
                self.sources(ui, None);
                self.open_button(ui);
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    self.save_button(ui);
                    self.rarer_actions(ui);
                    if platform::HAS_FILES {
                        let menu = ui.menu_button("Presets", |ui| self.preset_actions(ui));
                        menu.response.on_hover_text("The settings in a file, which `velatura render` also reads");
                    }
                });
            } else {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    self.save_button(ui);
                    ui.menu_button("More", |ui| self.more(ui))
                        .response
                        .on_hover_text("Record, copy the command, and more");
                    self.open_button(ui);
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        self.sources(ui, Some(ui.available_width().min(MENU_WIDTH)));
                    });
                });
            }
        });
    }

    /// Tabs, or a menu of this width.
    fn sources(&mut self, ui: &mut Ui, menu_width: Option<f32>) {
        let mut all = vec![(Origin::Sample, "Sample".to_owned(), "A small, damaged JPEG of a shop front".to_owned())];
        all.extend(crate::SCENES.iter().map(|it| (Origin::Scene(it.name.into()), sentence(it.name), it.title.into())));
        if let Some(file) = self.session.last_file.clone() {
            let (name, whole) = (file.name(), file.path.display().to_string());
            let short =
                name.char_indices().nth(LONGEST_NAME).map_or(name.clone(), |(end, _)| format!("{}…", &name[..end]));
            all.push((Origin::File(file), short, whole));
        }
        let choices: Vec<_> =
            all.iter().map(|(origin, name, tip)| (Some(origin), name.as_str(), tip.as_str())).collect();
        let origin = self.session.origin();
        let mut chosen = origin.as_ref();
        let has_changed = match menu_width {
            Some(_) => drop_down(ui, "Sources", &mut chosen, menu_width, &choices),
            None => segments(ui, &mut chosen, None, &choices),
        };
        if has_changed && let Some(origin) = chosen {
            self.session.open_source(origin.clone());
        }
    }

    fn open_button(&mut self, ui: &mut Ui) {
        let tip = &format!("{}, which can also be dropped on the window", sentence(platform::SOURCES));
        if action(ui, true, Button::new("Open…"), tip, OPEN) {
            self.pick(Role::Source);
        }
    }

    fn save_button(&mut self, ui: &mut Ui) {
        if action(ui, self.session.shown().is_some(), primary("Save still"), "The picture as it is now", SAVE) {
            self.ask(Purpose::Still);
        }
    }

    fn rarer_actions(&mut self, ui: &mut Ui) {
        let tip = "A clip of a scene, at 30 frames a second. For a video, copy the command";
        if action(ui, self.session.is_scene(), Button::new("Record"), tip, RECORD) {
            self.ask(Purpose::Clip);
        }
        if action(ui, true, Button::new("Copy as command"), "The `velatura render` line for these settings", COPY) {
            ui.copy_text(self.session.command());
        }
    }

    fn preset_actions(&mut self, ui: &mut Ui) {
        if ui.button("Load a preset…").on_hover_text("Takes the settings of a TOML file").clicked() {
            self.pick(Role::Preset);
        }
        if ui.button("Save a preset…").on_hover_text("Writes the settings, and names the mask").clicked() {
            self.ask(Purpose::Preset);
        }
    }

    fn more(&mut self, ui: &mut Ui) {
        ui.spacing_mut().interact_size.y = 28.0;
        self.rarer_actions(ui);
        if platform::HAS_FILES {
            self.preset_actions(ui);
        }
        self.shows_keys |= ui.button("List the shortcuts").clicked();
    }

    fn recording(&mut self, ui: &mut Ui) {
        let Some(recording) = self.session.frames.recording() else { return };
        if ui.add_enabled(!recording.stop.get(), primary("Stop")).on_hover_text("Keeps the frames so far").clicked() {
            recording.stop.set(true);
        }
        let (done, frames) = (recording.done.get(), recording.frames);
        let bar = ProgressBar::new(done as f32 / frames as f32).desired_height(6.0).fill(ACCENT);
        ui.add(bar.desired_width((ui.available_width() / 3.0).min(140.0)));
        ui.label(RichText::new(format!("Recording {done} of {frames}")).color(TEXT));
        dot(ui, RED);
    }
}

fn brand(ui: &mut Ui) {
    let (mark, _) = ui.allocate_exact_size(vec2(26.0, 26.0), Sense::hover());
    for (centre, colour) in GLAZES {
        ui.painter().circle_filled(mark.min + centre * mark.size(), GLAZE_RADIUS * mark.width(), colour);
    }
    ui.label(RichText::new("Velatura").size(17.0).color(TEXT));
    ui.label(RichText::new("Studio").size(17.0).weak());
    ui.add_space(18.0);
}

/// Says whether the button was pressed.
fn action(ui: &mut Ui, is_enabled: bool, button: Button, tip: &str, key: KeyboardShortcut) -> bool {
    let tip = format!("{tip} ({})", name(ui, key));
    ui.add_enabled(is_enabled, button).on_hover_text(&tip).on_disabled_hover_text(&tip).clicked()
}
