//! What a newcomer starts with: a sentence on what this is, and the named looks.

use super::Studio;
use super::theme::TEXT;
use super::widgets::{close_mark, heading, segments};
use crate::looks::LOOKS;
use eframe::egui::{Align, Label, Layout, RichText, Ui};

const WHAT_THIS_IS: &str = "Velatura re-renders pictures with a neural network, here to restore a small, damaged JPEG: \
    compare before and after, try a look, or open your own.";
/// A narrower row of looks has no room for its heading.
const HEADED_WIDTH: f32 = 290.0;

impl Studio {
    pub(super) fn welcome(&mut self, ui: &mut Ui) {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            self.shows_welcome &= !close_mark(ui, "Dismiss the welcome").clicked();
            ui.vertical(|ui| {
                ui.add_space(3.0);
                ui.add(Label::new(RichText::new(WHAT_THIS_IS).color(TEXT)).wrap());
            });
        });
    }

    /// A narrow row has only the names.
    pub(super) fn looks(&mut self, ui: &mut Ui, is_narrow: bool) {
        let controls = &mut self.session.settings.controls;
        let mut chosen = LOOKS.iter().position(|look| look.is_in(controls));
        let choices: Vec<_> = LOOKS.iter().enumerate().map(|(at, look)| (Some(at), look.name, look.about)).collect();
        ui.spacing_mut().item_spacing.x = if is_narrow { 6.0 } else { 14.0 };
        if ui.available_width() >= HEADED_WIDTH {
            ui.label(heading("LOOK")).on_hover_text("Sets the controls under NETWORK and GRADE, as a place to start.");
        }
        if segments(ui, &mut chosen, is_narrow.then(|| ui.available_width()), &choices)
            && let Some(index) = chosen
        {
            LOOKS[index].apply(controls);
        }
        if !is_narrow {
            ui.label(RichText::new(chosen.map_or("Your own settings.", |index| LOOKS[index].about)).small());
        }
    }
}
