//! What lies over the pictures: labels, messages, the wipe's handle and the weight's legend.

use super::theme::{ACCENT, STAGE, TEXT};
use super::widgets::heading;
use eframe::egui::{Align, Align2, Color32, FontId, Frame, Layout, Mesh, Rect, RichText, Shape, Ui, UiBuilder};
use eframe::egui::{Label, ScrollArea, lerp, pos2, vec2};

/// As in view.wgsl.
const RAMP: [[u8; 3]; 5] = [[16, 14, 44], [84, 40, 124], [196, 72, 96], [244, 164, 72], [252, 248, 196]];
/// The height of a message's margins, title and two buttons.
const AROUND_TEXT: f32 = 116.0;
pub const SHADE: Color32 = Color32::from_black_alpha(190);

/// A label in a top corner of a picture.
pub fn tag(ui: &mut Ui, picture: Rect, side: Align, text: &str, stands_out: bool) {
    let layout = if side == Align::Min { Layout::left_to_right(Align::Min) } else { Layout::right_to_left(Align::Min) };
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(picture.shrink(10.0)).layout(layout));
    let text = heading(text).color(if stands_out { ACCENT } else { TEXT });
    Frame::new().fill(SHADE).corner_radius(4).inner_margin(vec2(8.0, 4.0)).show(ui, |ui| ui.label(text));
}

/// A card in the middle of a panel.
pub fn message(ui: &mut Ui, panel: Rect, colour: Color32, title: &str, text: &str, more: impl FnOnce(&mut Ui)) {
    let room = Rect::from_center_size(panel.center(), vec2((panel.width() - 24.0).clamp(40.0, 400.0), panel.height()));
    let id = ui.scope_id().with(title);
    let last_height = ui.data(|data| data.get_temp(id)).unwrap_or(0.0_f32);
    let top = (panel.center().y - last_height / 2.0).round().max(room.top());
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(room.with_min_y(top)));
    let card = Frame::new().fill(STAGE.gamma_multiply(0.92)).corner_radius(8).inner_margin(14).show(ui, |ui| {
        ui.vertical_centered(|ui| {
            ui.label(RichText::new(title).size(15.0).color(colour));
            if !text.is_empty() {
                // A long reason scrolls, and leaves room for the buttons.
                let most = (panel.height() - AROUND_TEXT).max(20.0);
                ScrollArea::vertical().max_height(most).min_scrolled_height(most).show(ui, |ui| {
                    ui.add(Label::new(RichText::new(text).color(TEXT)).selectable(true));
                });
                ui.add_space(2.0);
            }
            more(ui);
        });
    });
    let height = card.response.rect.height();
    if (height - last_height).abs() > 1.0 {
        ui.data_mut(|data| data.insert_temp(id, height));
        ui.request_repaint();
    }
}

pub fn handle(ui: &Ui, line: f32, picture: Rect) {
    let (painter, middle) = (ui.painter(), pos2(line, picture.center().y));
    painter.vline(line, picture.y_range(), (1.5, TEXT));
    painter.circle(middle, 13.0, SHADE, (1.5, TEXT));
    for side in [-1.0, 1.0] {
        let points = [vec2(3.5, -4.0), vec2(7.5, 0.0), vec2(3.5, 4.0)].map(|at| middle + at * side);
        painter.line(points.to_vec(), (1.5, TEXT));
    }
}

pub fn legend(ui: &Ui, picture: Rect) {
    let card = Rect::from_min_size(picture.left_bottom() + vec2(10.0, -54.0), vec2(250.0, 44.0));
    let (bar, mut mesh) = (Rect::from_min_size(card.min + vec2(10.0, 9.0), vec2(230.0, 8.0)), Mesh::default());
    for (stop, [r, g, b]) in (0..).zip(RAMP) {
        let x = lerp(bar.x_range(), stop as f32 / 4.0);
        [bar.top(), bar.bottom()].into_iter().for_each(|y| mesh.colored_vertex(pos2(x, y), Color32::from_rgb(r, g, b)));
    }
    (0..8).for_each(|first| mesh.add_triangle(first, first + 1, first + 2));
    ui.painter().rect_filled(card, 4, SHADE);
    ui.painter().add(Shape::mesh(mesh));
    for (align, text) in
        [(Align2::LEFT_BOTTOM, "0"), (Align2::CENTER_BOTTOM, "grey: no history"), (Align2::RIGHT_BOTTOM, "1")]
    {
        ui.painter().text(
            align.pos_in_rect(&card.shrink2(vec2(10.0, 7.0))),
            align,
            text,
            FontId::proportional(12.0),
            TEXT,
        );
    }
}
