//! Messages in a corner of the stage.

use super::Studio;
use super::dialog::Purpose;
use super::theme::{GREEN, RED, TEXT};
use super::widgets::{close_mark, dot, sentence};
use crate::options::Role;
use crate::session::Notice;
use eframe::egui::{Align, Align2, Area, Context, Frame, Id, Label, Layout, Rect, RichText, ScrollArea, Ui, vec2};
use web_time::Instant;

const WIDTH: f32 = 440.0;
const MARGIN: f32 = 14.0;

impl Studio {
    pub(super) fn notices(&mut self, context: &Context, stage: Rect) {
        let now = Instant::now();
        if !self.session.notices.is_empty() {
            self.shows_earlier_errors = false;
        }
        self.board.post(std::mem::take(&mut self.session.notices), now);
        if let Some(time_left) = self.board.expire(now) {
            context.request_repaint_after(time_left);
        }
        if self.board.latest.is_empty() && self.board.earlier.is_empty() {
            return;
        }
        let room = stage.shrink(MARGIN);
        let mut typing = None;
        let area = Area::new(Id::unique("notices")).pivot(Align2::RIGHT_BOTTOM).fixed_pos(room.right_bottom());
        area.show(context, |ui| {
            if self.board.latest.is_empty() && !self.shows_earlier_errors {
                return self.earlier_errors(ui);
            }
            let most = vec2(WIDTH, f32::INFINITY).min(room.size()).max(vec2(200.0, 80.0));
            ui.set_width(most.x);
            ui.set_max_height(most.y);
            ScrollArea::vertical().show(ui, |ui| {
                self.board.latest.retain(|notice| card(ui, notice, &mut typing));
                self.earlier_errors(ui);
                if self.shows_earlier_errors {
                    self.board.earlier.retain(|notice| card(ui, notice, &mut typing));
                }
            });
        });
        if let Some(role) = typing {
            self.ask(Purpose::Open(role));
        }
    }

    fn earlier_errors(&mut self, ui: &mut Ui) {
        let text = match self.board.earlier.len() {
            0 => return,
            1 => "1 earlier error".to_owned(),
            count => format!("{count} earlier errors"),
        };
        Frame::popup(ui.style()).inner_margin(4).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.toggle_value(&mut self.shows_earlier_errors, RichText::new(text).small());
                if close_mark(ui, "Dismiss the earlier errors").clicked() {
                    self.board.earlier.clear();
                }
            });
        });
    }
}

/// Says whether it stays. `typing` is set if its offer is taken.
fn card(ui: &mut Ui, notice: &Notice, typing: &mut Option<Role>) -> bool {
    let mut stays = true;
    Frame::popup(ui.style()).inner_margin(vec2(10.0, 6.0)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            stays = !close_mark(ui, "Dismiss").clicked();
            ui.with_layout(Layout::left_to_right(Align::Min), |ui| {
                dot(ui, if notice.is_error { RED } else { GREEN });
                ui.vertical(|ui| {
                    ui.add_space(3.0);
                    ui.add(Label::new(RichText::new(sentence(&notice.text)).color(TEXT)).wrap().selectable(true));
                    if let Some(command) = &notice.command {
                        ui.add(Label::new(RichText::new(command).monospace()).wrap().selectable(true));
                    }
                    if notice.offers_typing.is_some() && ui.button("Type a path…").clicked() {
                        (*typing, stays) = (notice.offers_typing, false);
                    }
                });
            });
        });
    });
    stays
}
