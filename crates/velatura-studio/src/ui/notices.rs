//! Messages in a corner of the stage. Errors stay until they are clicked.

use super::theme::{GREEN, RED, TEXT};
use super::widgets::{dot, sentence};
use crate::session::Notice;
use eframe::egui::{Align2, Area, Context, Frame, Id, Label, Order, Rect, RichText, Sense, vec2};
use std::time::Duration;
use web_time::Instant;

const LIFE: Duration = Duration::from_secs(6);
const MOST: usize = 4;

#[derive(Default)]
pub struct Notices(Vec<(Notice, Instant)>);

impl Notices {
    pub fn show(&mut self, context: &Context, stage: Rect, new: &mut Vec<Notice>) {
        for notice in new.drain(..) {
            self.0.retain(|(old, _)| *old != notice);
            self.0.push((notice, Instant::now()));
        }
        self.0.retain(|(notice, since)| notice.is_error || since.elapsed() < LIFE);
        self.0.drain(..self.0.len().saturating_sub(MOST));
        if self.0.is_empty() {
            return;
        }
        if self.0.iter().any(|(notice, _)| !notice.is_error) {
            context.request_repaint_after(Duration::from_secs(1));
        }
        let area = Area::new(Id::unique("notices")).order(Order::Foreground).pivot(Align2::RIGHT_BOTTOM);
        area.fixed_pos(stage.right_bottom() - vec2(26.0, 26.0)).show(context, |ui| {
            ui.set_width(380.0);
            self.0.retain(|(notice, _)| {
                let card = Frame::popup(ui.style()).inner_margin(vec2(12.0, 8.0)).show(ui, |ui| {
                    ui.set_width(ui.available_width());
                    ui.horizontal(|ui| {
                        dot(ui, if notice.is_error { RED } else { GREEN });
                        ui.add(Label::new(RichText::new(sentence(&notice.text)).color(TEXT)).wrap());
                    });
                });
                let response = card.response.interact(Sense::click()).accessible_name("Dismiss");
                !response.on_hover_text("Click to dismiss").clicked()
            });
        });
    }
}
