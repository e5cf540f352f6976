//! The bar of sources and actions above, and the status below.

use super::Studio;
use super::dialog::Purpose;
use super::theme::{ACCENT, DIM, GLAZE_RADIUS, GLAZES, GREEN, RED, TEXT};
use super::widgets::{dot, primary, quiet, segments, sentence};
use crate::options::{Origin, Role};
use crate::session::Network;
use eframe::egui::{Align, Button, Label, Layout, ProgressBar, RichText, Sense, Ui, vec2};
use std::time::Duration;
use velatura::Backend;

/// The characters of a file's name that a tab has room for.
const LONGEST_NAME: usize = 22;
/// With less room than this beside the sources, the actions take a row of their own.
const ACTIONS_WIDTH: f32 = 360.0;

impl Studio {
    pub(super) fn top_bar(&mut self, ui: &mut Ui) {
        ui.spacing_mut().button_padding = vec2(12.0, 5.0);
        ui.spacing_mut().interact_size.y = 26.0;
        let first_row = ui.horizontal(|ui| {
            let (mark, _) = ui.allocate_exact_size(vec2(26.0, 26.0), Sense::hover());
            for (centre, colour) in GLAZES {
                ui.painter().circle_filled(mark.min + centre * mark.size(), GLAZE_RADIUS * mark.width(), colour);
            }
            if ui.available_width() > 900.0 {
                ui.label(RichText::new("Velatura").size(17.0).color(TEXT));
                ui.label(RichText::new("Studio").size(17.0).weak());
                ui.add_space(18.0);
            }
            ui.add_enabled_ui(self.session.frames.recording().is_none(), |ui| self.sources(ui));
            let has_room = ui.available_width() >= ACTIONS_WIDTH;
            if has_room {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.actions(ui));
            }
            has_room
        });
        if !first_row.inner {
            ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.actions(ui)));
        }
    }

    fn sources(&mut self, ui: &mut Ui) {
        let scenes =
            crate::SCENES.iter().map(|it| (Origin::Scene(it.name.into()), sentence(it.name), it.title.to_owned()));
        let file = self.session.last_file.clone().map(|file| {
            let (name, whole) = (file.name(), file.path.display().to_string());
            let short =
                name.char_indices().nth(LONGEST_NAME).map_or(name.clone(), |(end, _)| format!("{}…", &name[..end]));
            (Origin::File(file), short, whole)
        });
        let all: Vec<_> = scenes.chain(file).collect();
        let choices: Vec<_> =
            all.iter().map(|(origin, name, tip)| (Some(origin), name.as_str(), tip.as_str())).collect();
        let origin = self.session.origin();
        let mut chosen = origin.as_ref();
        if segments(ui, &mut chosen, None, &choices) {
            chosen.into_iter().for_each(|origin| self.session.open_source(origin.clone()));
        }
        let tip = format!(
            "An image or a glTF file, which can also be dropped on the window ({})",
            super::keys::name(ui, super::keys::OPEN)
        );
        if ui.button("Open…").on_hover_text(tip).clicked() {
            self.pick(Role::Source);
        }
    }

    fn actions(&mut self, ui: &mut Ui) {
        use super::keys::{COPY, RECORD, SAVE, name};
        if let Some(recording) = self.session.frames.recording() {
            if ui.add_enabled(!recording.stop.get(), primary("Stop")).on_hover_text("Keeps the frames so far").clicked()
            {
                recording.stop.set(true);
            }
            let (done, frames) = (recording.done.get(), recording.frames);
            ui.add(ProgressBar::new(done as f32 / frames as f32).desired_width(140.0).desired_height(6.0).fill(ACCENT));
            ui.label(RichText::new(format!("Recording {done} of {frames}")).color(TEXT));
            return dot(ui, RED);
        }
        let (has_picture, is_scene) = (self.session.shown().is_some(), self.session.is_scene());
        let mut button = |enabled, button, tip, key| {
            ui.add_enabled(enabled, button).on_hover_text(format!("{tip} ({})", name(ui, key))).clicked()
        };
        let saves = button(has_picture, primary("Save still"), "The picture as it is now", SAVE);
        let records = button(is_scene, Button::new("Record"), "A clip at 30 frames a second of scene time", RECORD);
        let copies =
            button(true, Button::new("Copy as command"), "The `velatura render` line for these settings", COPY);
        if saves || records {
            self.ask(if saves { Purpose::Still } else { Purpose::Clip });
        } else if copies {
            ui.copy_text(self.session.command());
        }
    }

    pub(super) fn status_bar(&mut self, ui: &mut Ui) {
        let (session, shown) = (&self.session, self.session.shown());
        let model = session.frames.model.as_ref().map_or("", |model| model.name());
        let (colour, state) = match &session.frames.network {
            Network::Preparing => (ACCENT, "Preparing the network".to_owned()),
            Network::Failed(_) => (RED, "The network cannot run, so only the grade acts".to_owned()),
            Network::Ready(it) => {
                (GREEN, format!("{model}   ·   {}, {}   ·   {}", it.backend, it.precision, sentence(&it.device)))
            }
        };
        let timed = shown.filter(|shown| shown.nr.is_some()).zip(match &session.frames.network {
            Network::Ready(about) => Some(if about.backend == Backend::Cpu { "CPU" } else { "GPU" }),
            _ => None,
        });
        let waits = session.frames.is_slow() || session.is_opening();
        let progress = session.rig.progress.get().filter(|_| session.frames.is_slow());
        ui.style_mut().override_text_style = Some(eframe::egui::TextStyle::Small);
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.shows_keys |= ui.add(quiet("Shortcuts")).clicked();
                let deck = ui.add(quiet(if self.shows_deck { "Hide controls" } else { "Show controls" }));
                self.shows_deck ^= deck.on_hover_text("(C)").clicked();
                ui.add_space(10.0);
                if let Some((shown, unit)) = timed {
                    let time = RichText::new(format!("{unit} {} a frame", duration(shown.time))).color(TEXT);
                    ui.label(time)
                        .on_hover_text("From the source's frame to the grade. A smaller working scale is quicker.");
                }
                if waits {
                    ui.add_space(10.0);
                    let text =
                        progress.map_or("Working…".to_owned(), |share| format!("Rendering {:.0}%", 100.0 * share));
                    ui.label(RichText::new(text).color(ACCENT));
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    dot(ui, colour);
                    ui.add(Label::new(RichText::new(state).color(DIM)).truncate());
                });
            });
        });
    }
}

fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds => format!("{:.1} ms", 1000.0 * seconds),
    }
}
