//! A labelled slider that fills from its neutral value, beside a number that can be typed.

use super::theme::{ACCENT, DIM, HOVER, PANEL, RAISED, ROW, TEXT};
use super::widgets::row;
use eframe::egui::{Color32, DragValue, EventFilter, Key, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo};
use eframe::egui::{lerp, pos2, remap_clamp, vec2};
use std::ops::RangeInclusive;

const NUMBER_WIDTH: f32 = 46.0;
/// The share of the track that an arrow key moves by.
const KEY_STEP: f32 = 0.02;

pub struct Slider<'a> {
    label: &'a str,
    tip: &'a str,
    range: RangeInclusive<f32>,
    neutral: f32,
    /// Within about this distance of neutral the track is even. Further out it is ever coarser.
    fine: f32,
    step: f32,
    colour: Color32,
}

impl<'a> Slider<'a> {
    pub fn new(label: &'a str, range: RangeInclusive<f32>, neutral: f32, tip: &'a str) -> Self {
        Self { label, tip, fine: 100.0 * (range.end() - range.start()), range, neutral, step: 0.01, colour: ACCENT }
    }

    pub fn fine_within(self, fine: f32) -> Self {
        Self { fine, ..self }
    }

    pub fn step(self, step: f32) -> Self {
        Self { step, ..self }
    }

    pub fn colour(self, colour: Color32) -> Self {
        Self { colour, ..self }
    }

    fn warp(&self, value: f32) -> f32 {
        ((value - self.neutral) / self.fine).asinh()
    }

    fn warped_range(&self) -> RangeInclusive<f32> {
        self.warp(*self.range.start())..=self.warp(*self.range.end())
    }

    fn place_of(&self, value: f32) -> f32 {
        remap_clamp(self.warp(value), self.warped_range(), 0.0..=1.0)
    }

    fn value_at(&self, place: f32) -> f32 {
        self.rounded(self.neutral + self.fine * lerp(self.warped_range(), place.clamp(0.0, 1.0)).sinh())
    }

    /// Dividing by a whole number gives the float that the decimal would be read as.
    fn rounded(&self, value: f32) -> f32 {
        let steps = self.step.recip().round();
        ((value * steps).round() / steps).clamp(*self.range.start(), *self.range.end()) + 0.0
    }

    pub fn show(self, ui: &mut Ui, value: &mut f32) {
        row(ui, self.label, self.tip, |ui| {
            let width = ui.available_width() - NUMBER_WIDTH - ui.spacing().item_spacing.x;
            let response = ui.allocate_response(vec2(width.max(24.0), ROW), Sense::click_and_drag());
            let track = response.rect.shrink2(vec2(6.0, ROW / 2.0 - 1.5));
            self.follow(ui, &response, track, value);
            response.widget_info(|| WidgetInfo::slider(ui.is_enabled(), f64::from(*value), self.label));
            self.paint(ui, &response, track, *value);
            response.on_hover_text(format!("{}\nDouble-click to reset.", self.tip)).on_disabled_hover_text(self.tip);

            let (visuals, is_neutral) = (ui.visuals_mut(), *value == self.neutral);
            visuals.widgets.inactive.weak_bg_fill = Color32::TRANSPARENT;
            visuals.widgets.inactive.fg_stroke.color = if is_neutral { DIM } else { TEXT };
            ui.spacing_mut().button_padding.x = 2.0;
            let decimals = if self.step < 1.0 { 2 } else { 0 };
            let number = DragValue::new(value).range(self.range.clone()).clamp_existing_to_range(false);
            let number = number.speed(self.step / 2.0).min_decimals(decimals).max_decimals(decimals);
            let number = ui.add_sized([NUMBER_WIDTH, ROW], number.update_while_editing(false));
            number.widget_info(|| WidgetInfo::labeled(Role::SpinButton, true, format!("{} value", self.label)));
            number.on_hover_text(format!("{}\nClick to type a number.", self.tip));
        });
    }

    fn follow(&self, ui: &Ui, response: &Response, track: Rect, value: &mut f32) {
        if response.double_clicked() || response.triple_clicked() || response.secondary_clicked() {
            *value = self.neutral;
        } else if let Some(at) = response.interact_pointer_pos().filter(|_| response.dragged() || response.clicked()) {
            let place = (at.x - track.left()) / track.width();
            let snaps = (place - self.place_of(self.neutral)).abs() * track.width() < 1.0;
            *value = if snaps { self.neutral } else { self.value_at(place) };
        }
        if response.has_focus() {
            let filter = EventFilter { horizontal_arrows: true, ..Default::default() };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
            let presses = |key| ui.input(|input| input.num_presses(key)) as f32;
            let steps = presses(Key::ArrowRight) - presses(Key::ArrowLeft);
            if steps != 0.0 {
                let distance = (self.value_at(self.place_of(*value) + steps * KEY_STEP) - *value).abs();
                *value = self.rounded(*value + distance.max(self.step).copysign(steps));
            }
        }
    }

    fn paint(&self, ui: &Ui, response: &Response, track: Rect, value: f32) {
        let [neutral, knob] = [self.neutral, value].map(|value| lerp(track.x_range(), self.place_of(value)));
        let is_live = response.hovered() || response.dragged() || response.has_focus();
        let (painter, y) = (ui.painter(), track.center().y);
        painter.rect_filled(track, 2, if is_live { HOVER } else { RAISED.lerp_to_gamma(HOVER, 0.5) });
        painter.vline(neutral, y - 4.0..=y + 4.0, Stroke::new(1.0, HOVER));
        painter.rect_filled(
            Rect::from_x_y_ranges(neutral.min(knob)..=neutral.max(knob), track.y_range()),
            2,
            self.colour,
        );
        let is_plain = value == self.neutral && self.colour == ACCENT && !is_live;
        let fill = if is_plain { DIM } else { self.colour };
        painter.circle(pos2(knob, y), if is_live { 6.0 } else { 5.0 }, fill, Stroke::new(2.0, PANEL));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_track_reaches_both_ends_and_is_finest_around_neutral() {
        let tone = Slider::new("Tone", -10.0..=30.0, 1.0, "").fine_within(0.5);
        assert_eq!([-1.0, 0.0, 1.0].map(|place| tone.value_at(place)), [-10.0, -10.0, 30.0]);
        assert!(tone.place_of(2.0) - tone.place_of(0.0) > 0.3);
        assert_eq!([0.35, 1.0, 7.5].map(|value| tone.value_at(tone.place_of(value))), [0.35, 1.0, 7.5]);
    }
}
