//! The bar below: what runs the network and how fast, and undo.

use super::Studio;
use super::keys::{REDO, UNDO, name};
use super::theme::{ACCENT, DIM, GREEN, RED, TEXT};
use super::widgets::{dot, quiet, sentence};
use crate::session::Network;
use eframe::egui::{Align, Label, Layout, RichText, Ui};
use std::time::Duration;
use velatura::Backend;

/// A narrower bar leaves out the time of a frame and the list of shortcuts.
const FULL_WIDTH: f32 = 600.0;

impl Studio {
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
        let is_full = ui.available_width() >= FULL_WIDTH;
        ui.style_mut().override_text_style = Some(eframe::egui::TextStyle::Small);
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if is_full {
                    self.shows_keys |= ui.add(quiet("Shortcuts")).on_hover_text("Lists the keys (F1)").clicked();
                }
                let deck = ui.add(quiet(if self.shows_deck { "Hide controls" } else { "Show controls" }));
                self.shows_deck ^=
                    deck.on_hover_text("Gives the pictures the whole window, or takes it back (C)").clicked();
                self.undo_buttons(ui);
                if let Some((shown, unit)) = timed.filter(|_| is_full) {
                    ui.add_space(10.0);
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

    fn undo_buttons(&mut self, ui: &mut Ui) {
        let session = &mut self.session;
        let is_free = session.frames.recording().is_none();
        let redo = ui.add_enabled(is_free && session.steps.can_redo(), quiet("Redo"));
        if redo.on_hover_text(format!("Brings back what was undone ({})", name(ui, REDO))).clicked() {
            session.redo();
        }
        let undo = ui.add_enabled(is_free && session.steps.can_undo(), quiet("Undo"));
        if undo.on_hover_text(format!("Takes back the last setting or stroke ({})", name(ui, UNDO))).clicked() {
            session.undo();
        }
    }
}

fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds => format!("{:.1} ms", 1000.0 * seconds),
    }
}
