//! What the pointer does over a panel: zoom, pan, orbit and paint.

use super::Studio;
use super::stage::{Tool, size_in_points};
use crate::mask::Brush;
use crate::rig::Shown;
use eframe::egui::{Color32, CursorIcon, PointerButton, Rect, Response, Ui};

/// Radians of orbit, and natural logarithms of zoom, for a point of movement.
const TURN: f32 = 0.006;
const WHEEL: f32 = 0.004;

impl Studio {
    pub(super) fn steer(&mut self, ui: &Ui, response: &Response, shown: &Shown) {
        let (panel, size) = (response.rect, size_in_points(shown));
        let is_free = self.session.frames.recording().is_none();
        let (orbits, paints) = (is_free && self.has_camera(), is_free && self.stage.tool == Tool::Brush);
        let orbit = &mut self.session.moment.orbit;
        if let Some(pointer) = response.hover_pos() {
            let (wheel, pinch) = ui.input(|input| (input.smooth_scroll_delta, input.zoom_delta()));
            let factor = pinch * (wheel.y * WHEEL).exp();
            if factor != 1.0 {
                self.stage.camera.magnify(panel, size, factor, pointer);
            }
            // Shift turns the wheel sideways.
            if orbits && ui.input(|input| input.modifiers.shift) {
                orbit.zoom = (orbit.zoom * (wheel.x * WHEEL).exp()).clamp(0.25, 4.0);
            }
            ui.set_cursor_icon(if paints { CursorIcon::Crosshair } else { CursorIcon::Grab });
        }
        let by = response.drag_delta();
        if let Some(fingers) = ui.multi_touch() {
            self.stage.stroke = None;
            if panel.contains(fingers.start_pos) {
                self.stage.camera.pan(panel, size, fingers.translation_delta);
            }
        } else if paints && !response.dragged_by(PointerButton::Middle) {
            self.paint(ui, response, shown);
        } else if orbits && self.stage.tool == Tool::Orbit && response.dragged_by(PointerButton::Primary) {
            (orbit.yaw, orbit.pitch) = (orbit.yaw - by.x * TURN, (orbit.pitch + by.y * TURN).clamp(-1.4, 1.4));
        } else if response.dragged() {
            self.stage.camera.pan(panel, size, by);
        }
        if response.dragged() && !paints {
            ui.set_cursor_icon(CursorIcon::Grabbing);
        }
    }

    fn paint(&mut self, ui: &Ui, response: &Response, shown: &Shown) {
        let (draws, erases) = ui.input(|input| (input.pointer.primary_down(), input.pointer.secondary_down()));
        let is_down = (draws || erases) && response.is_pointer_button_down_on();
        let Some(pointer) = response.interact_pointer_pos() else { return };
        if is_down || response.clicked() || response.secondary_clicked() || response.drag_stopped() {
            let place = self.stage.camera.place(response.rect, size_in_points(shown));
            let (to, session) = (((pointer - place.min) / place.size()).to_pos2(), &mut self.session);
            let erases = erases || response.secondary_clicked() || response.drag_stopped_by(PointerButton::Secondary);
            let brush = if erases { Brush { value: 1.0, ..self.brush } } else { self.brush };
            let from = std::mem::replace(&mut self.stage.stroke, is_down.then_some(to));
            if from.is_none() {
                session.mask.begin();
            }
            if from != Some(to) {
                let drawn = session.mask.stroke(&session.rig.gpu, shown.size(), &brush, [from.unwrap_or(to), to]);
                session.notices.extend(drawn.err().map(Into::into));
            }
        }
    }

    /// The brush shows at the same place in every panel.
    pub(super) fn brush_outline(&self, ui: &Ui, panels: &[Rect], shown: &Shown) {
        let under =
            panels.iter().find(|panel| ui.rect_contains_pointer(**panel)).filter(|_| self.stage.tool == Tool::Brush);
        let Some((under, pointer)) = under.zip(ui.pointer_latest_pos()) else { return };
        let radius = self.brush.size * self.stage.camera.place(*under, size_in_points(shown)).height() / 2.0;
        for panel in panels {
            let (painter, centre) = (ui.painter_at(*panel), panel.min + (pointer - under.min));
            painter.circle_stroke(centre, radius + 1.0, (1.0, Color32::from_black_alpha(160)));
            painter.circle_stroke(centre, radius, (1.0, Color32::WHITE));
        }
    }
}
