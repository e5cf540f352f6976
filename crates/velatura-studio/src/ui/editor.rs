//! The editor of the scene's shader.

use super::Studio;
use super::dialog::Purpose;
use super::theme::{ACCENT, BLUE, FAINT, GREEN, RED, TEXT, WELL, bar};
use super::widgets::{dot, heading, quiet};
use crate::options::Role;
use crate::platform;
use eframe::egui::text::LayoutJob;
use eframe::egui::{Align, Align2, Color32, Frame, Key, Label, Layout, Margin, Modifiers, Panel, RichText, ScrollArea};
use eframe::egui::{TextBuffer, TextEdit, TextFormat, TextStyle, Ui, pos2};

const KEYWORDS: &str =
    "alias break case const continue default discard else false fn for if let loop return struct switch true var while";
const GUTTER: i8 = 44;

impl Studio {
    pub(super) fn editor(&mut self, ui: &mut Ui) {
        let line = |panel: Panel| panel.frame(bar(14, 8)).resizable(false);
        line(Panel::top("editor's bar")).show(ui, |ui| ui.horizontal(|ui| self.editor_bar(ui)));
        let seeks_error =
            line(Panel::bottom("verdict")).show(ui, |ui| ui.horizontal(|ui| self.verdict(ui)).inner).inner;
        let scene = self.session.origin().map(|origin| origin.name());
        let shader = &mut self.session.shader;
        if ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter)) {
            shader.apply();
        }
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 0, WELL);
        let (font, least) = (TextStyle::Monospace.resolve(ui.style()), ui.available_size());
        let mut layouter =
            |ui: &Ui, text: &dyn TextBuffer, _| ui.fonts_mut(|fonts| fonts.layout_job(coloured(ui, text.as_str())));
        // Each scene's text has its own cursor and undo.
        ScrollArea::both().id_salt(&scene).auto_shrink(false).show(ui, |ui| {
            let frame = Frame::new().inner_margin(Margin { left: GUTTER, right: 8, top: 8, bottom: 8 });
            let field =
                TextEdit::multiline(&mut shader.text).id_salt(&scene).code_editor().frame(frame).min_size(least);
            let output = field.desired_width(f32::INFINITY).layouter(&mut layouter).show(ui);
            for (number, row) in (1..).zip(&output.galley.rows) {
                let rect = row.rect().translate(output.galley_pos.to_vec2());
                let is_wrong = shader.error.as_ref().is_some_and(|error| error.line == number);
                if is_wrong {
                    let band = rect.with_min_x(ui.clip_rect().left()).with_max_x(ui.clip_rect().right());
                    ui.painter().rect_filled(band, 0, RED.gamma_multiply(0.16));
                    seeks_error.then(|| ui.scroll_to_rect(band, Some(Align::Center)));
                }
                if ui.clip_rect().y_range().intersects(rect.y_range()) {
                    let (at, colour) =
                        (pos2(output.galley_pos.x - 12.0, rect.top()), if is_wrong { RED } else { FAINT });
                    ui.painter().text(at, Align2::RIGHT_TOP, number, font.clone(), colour);
                }
            }
            if output.response.response.accessible_name("Shader text").changed() {
                shader.edited();
            }
        });
    }

    fn editor_bar(&mut self, ui: &mut Ui) {
        ui.label(heading("SHADER"));
        ui.spacing_mut().button_padding.x = 5.0;
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            self.shows_editor &= !ui.add(quiet("Close")).clicked();
            let shader = &mut self.session.shader;
            if ui.add_enabled(shader.is_changed(), quiet("Revert")).on_hover_text("Back to the scene's own").clicked() {
                shader.revert();
            }
            if let Some(name) = shader.watched().map(|file| file.name()) {
                if ui.add(quiet("Stop watching")).clicked() {
                    shader.watch(None);
                }
                ui.add(Label::new(RichText::new(name).small().color(ACCENT)).truncate());
                return;
            }
            let (verb, tip) = if platform::HAS_FILES {
                ("Watch…", "Follows a file as it changes")
            } else {
                ("Load…", "Reads a file")
            };
            if ui.add(quiet(verb)).on_hover_text(tip).clicked() {
                self.pick(Role::Shader);
            }
            if ui.add(quiet("Save as…")).on_hover_text("Writes the text to a file").clicked() {
                self.ask(Purpose::Shader);
            }
        });
    }

    /// Says whether the user wants to see the line at fault.
    fn verdict(&mut self, ui: &mut Ui) -> bool {
        let Some(error) = &self.session.shader.error else {
            dot(ui, GREEN);
            ui.label(RichText::new("Running. Edits apply as you type.").small());
            return false;
        };
        dot(ui, RED);
        let text = RichText::new(format!("{error}\nThe last working shader goes on.")).small().color(RED);
        let label = ui.add(Label::new(text).wrap().sense(eframe::egui::Sense::click()));
        label.on_hover_text("Click to go to the line").clicked()
    }
}

/// The length and the colour of the first token.
fn token(text: &str) -> (usize, Color32) {
    let until = |ends: &dyn Fn(char) -> bool| text.find(ends).unwrap_or(text.len());
    let word = until(&|c| !c.is_alphanumeric() && c != '_');
    match text.chars().next().unwrap_or(' ') {
        _ if text.starts_with("//") => (until(&|c| c == '\n'), FAINT),
        '0'..='9' => (until(&|c| !c.is_alphanumeric() && c != '.'), GREEN),
        first if word == 0 => (first.len_utf8(), TEXT),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == &text[..word]) => (word, ACCENT),
        _ => (word, if text[word..].starts_with('(') { BLUE } else { TEXT }),
    }
}

fn coloured(ui: &Ui, mut text: &str) -> LayoutJob {
    let (mut job, font) = (LayoutJob::default(), TextStyle::Monospace.resolve(ui.style()));
    loop {
        let (length, colour) = token(text);
        let (first, rest) = text.split_at(length.min(text.len()));
        job.append(first, 0.0, TextFormat::simple(font.clone(), colour));
        text = rest;
        if text.is_empty() {
            return job;
        }
    }
}
