//! The bar under a video: play, step and scrub.

use super::Studio;
use super::theme::{ACCENT, HOVER, PANEL, ROW, TEXT};
use crate::video::Video;
use eframe::egui::{Align, Button, Layout, RichText, Sense, Ui, WidgetInfo, lerp, pos2, remap_clamp, vec2};

impl Studio {
    pub(super) fn timeline(&mut self, ui: &mut Ui, video: &Video) {
        let (session, place) = (&mut self.session, video.place());
        let play = ui.add_sized([56.0, ROW], Button::new(if session.playing { "Pause" } else { "Play" }));
        let tip = "Plays every frame with history, in slow motion if need be (Space)";
        session.playing ^= play.on_hover_text(tip).clicked();
        for (mark, name, key, forward) in [("‹", "One frame back", ",", false), ("›", "One frame on", ".", true)] {
            if ui.button(mark).accessible_name(name).on_hover_text(format!("{name} ({key})")).clicked() {
                session.step(forward);
            }
        }
        // Where the file does not say how long it is, the track reaches a minute past the present frame.
        let (start, end) = place.map_or((0.0, 0.0), |place| (place.start, place.end));
        let length = video.facts.length.unwrap_or(end + 60.0).max(end);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let whole = video.facts.length.map_or("?".into(), clock);
            ui.label(RichText::new(format!("{} / {whole}", clock(start))).monospace().color(TEXT));
            if let Some(time) = track(ui, session.moment.time, length) {
                (session.moment.time, session.playing) = (time, false);
            }
        });
    }
}

/// Takes the rest of the line, and gives the time that it is dragged to.
fn track(ui: &mut Ui, time: f64, length: f64) -> Option<f64> {
    let response = ui.allocate_response(vec2(ui.available_width(), ROW), Sense::click_and_drag());
    response.widget_info(|| WidgetInfo::slider(true, time, "Timeline"));
    let line = response.rect.shrink2(vec2(7.0, ROW / 2.0 - 2.0));
    let pointer = response.interact_pointer_pos().filter(|_| response.dragged() || response.clicked());
    let chosen = pointer.map(|at| length * f64::from(remap_clamp(at.x, line.x_range(), 0.0..=1.0)));
    let knob = lerp(line.x_range(), (chosen.unwrap_or(time) / length.max(1e-6)).clamp(0.0, 1.0) as f32);
    ui.painter().rect_filled(line, 2, HOVER);
    ui.painter().rect_filled(line.with_max_x(knob), 2, ACCENT);
    ui.painter().circle(pos2(knob, line.center().y), 6.5, ACCENT, (2.0, PANEL));
    response.on_hover_text("Drag to scrub. History starts afresh after a jump.");
    chosen
}

/// A time as `--from` and `--to` take it.
fn clock(seconds: f64) -> String {
    let hundredths = (100.0 * seconds).round() as u64;
    let (minutes, rest) = (hundredths / 6000, format!("{:02}.{:02}", hundredths / 100 % 60, hundredths % 100));
    match minutes / 60 {
        0 => format!("{minutes}:{rest}"),
        hours => format!("{hours}:{:02}:{rest}", minutes % 60),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_clock_carries() {
        assert_eq!([-0.02, 1.234, 59.999, 3725.5].map(super::clock), ["0:00.00", "0:01.23", "1:00.00", "1:02:05.50"]);
    }
}
