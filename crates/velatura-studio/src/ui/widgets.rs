//! Small pieces that the bars and the deck share.

use super::theme::{ACCENT, ACCENT_WASH, DIM, HOVER, RAISED, ROUND, ROW, STAGE, TEXT};
use eframe::egui::{
    Align, Button, Color32, ComboBox, Context, Frame, Id, Label, Layout, Modal, ModalResponse, Response, RichText,
    Role, ScrollArea, Sense, Ui, WidgetInfo, lerp, pos2, vec2,
};

const LABEL_WIDTH: f32 = 86.0;

pub fn heading(text: &str) -> RichText {
    RichText::new(text).size(11.5).extra_letter_spacing(1.6).color(TEXT)
}

pub fn primary(text: &str) -> Button<'_> {
    Button::new(RichText::new(text).color(STAGE)).fill(ACCENT)
}

/// A button that shows no frame until it is pointed at.
pub fn quiet(text: &str) -> Button<'_> {
    Button::new(RichText::new(text).small().color(DIM)).frame_when_inactive(false)
}

/// A label, and a control that takes the rest of the line.
pub fn row<R>(ui: &mut Ui, label: &str, tip: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    let line = |ui: &mut Ui| {
        let name = |ui: &mut Ui| {
            ui.set_min_width(LABEL_WIDTH);
            ui.add(Label::new(label).truncate()).on_hover_text(tip).on_disabled_hover_text(tip);
        };
        ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, ROW), Layout::left_to_right(Align::Center), name);
        control(ui)
    };
    ui.horizontal(line).inner
}

/// One of a few. Each choice is a value, a label and a tip. With a width, the choices share it evenly.
pub fn segments<T: PartialEq + Clone>(
    ui: &mut Ui,
    value: &mut T,
    width: Option<f32>,
    choices: &[(T, &str, &str)],
) -> bool {
    let before = value.clone();
    Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(ROUND).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        if width.is_some() {
            ui.spacing_mut().button_padding.x = 2.0;
        }
        let mut order: Vec<_> = choices.iter().collect();
        if ui.layout().prefer_right_to_left() {
            order.reverse();
        }
        for (choice, label, tip) in order {
            let is_chosen = choice == value;
            let text = RichText::new(*label).color(if is_chosen { ACCENT } else { DIM });
            let text = if width.is_some() && choices.len() > 3 { text.size(12.5) } else { text };
            let size = vec2(width.map_or(0.0, |width| (width / choices.len() as f32).floor()), ROW);
            let atoms = (eframe::egui::Atom::grow(), text, eframe::egui::Atom::grow());
            let response = ui.add(Button::selectable(is_chosen, atoms).gap(0.0).min_size(size));
            if if tip.is_empty() { response } else { response.on_hover_text(*tip) }.clicked() {
                *value = choice.clone();
            }
        }
    });
    *value != before
}

/// The same choices as the entries of a menu.
pub fn entries<T: PartialEq + Clone>(ui: &mut Ui, value: &mut T, choices: &[(T, &str, &str)]) {
    for (choice, label, tip) in choices {
        ui.selectable_value(value, choice.clone(), *label).on_hover_text(*tip);
    }
}

/// What [`segments`] does, in less room.
pub fn drop_down<T: PartialEq + Clone>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    width: Option<f32>,
    choices: &[(T, &str, &str)],
) -> bool {
    let before = value.clone();
    let (label, tip) = choices.iter().find(|it| it.0 == before).map_or((name, name), |it| (it.1, it.2));
    let menu = ComboBox::from_id_salt(name).width(width.unwrap_or(0.0)).selected_text(label);
    ui.scope(|ui| {
        if let Some(width) = width {
            ui.set_max_width(width);
        }
        let menu = if width.is_some() { menu.truncate() } else { menu };
        menu.show_ui(ui, |ui| entries(ui, value, choices)).response.accessible_name(name).on_hover_text(tip);
    });
    *value != before
}

/// A row of segments. One without a tip of its own has the row's.
pub fn choice<T: PartialEq + Clone>(ui: &mut Ui, label: &str, tip: &str, value: &mut T, choices: &[(T, &str, &str)]) {
    let choices: Vec<_> =
        choices.iter().map(|it| (it.0.clone(), it.1, if it.2.is_empty() { tip } else { it.2 })).collect();
    row(ui, label, tip, |ui| segments(ui, value, Some(ui.available_width()), &choices));
}

/// A row with a menu.
pub fn menu(ui: &mut Ui, label: &str, tip: &str, chosen: &str, entries: impl FnOnce(&mut Ui)) {
    row(ui, label, tip, |ui| {
        let menu = ComboBox::from_id_salt(label).width(ui.available_width()).truncate().selected_text(chosen);
        menu.show_ui(ui, entries).response.accessible_name(label).on_hover_text(tip);
    });
}

/// A row with a switch.
pub fn switch(ui: &mut Ui, label: &str, tip: &str, on: &mut bool) -> Response {
    row(ui, label, tip, |ui| {
        let (rect, response) = ui.allocate_exact_size(vec2(30.0, ROW), Sense::click());
        *on ^= response.clicked();
        response.widget_info(|| WidgetInfo::selected(Role::CheckBox, ui.is_enabled(), *on, label));
        let (rect, travel) = (rect.shrink2(vec2(0.0, 3.0)), ui.ctx().animate_bool_responsive(response.id, *on));
        let off = if response.hovered() || response.has_focus() { HOVER } else { RAISED };
        ui.painter().rect_filled(rect, 8, off.lerp_to_gamma(ACCENT_WASH, travel));
        let knob = pos2(lerp(rect.left() + 8.0..=rect.right() - 8.0, travel), rect.center().y);
        ui.painter().circle_filled(knob, 5.5, DIM.lerp_to_gamma(ACCENT, travel));
        response.on_hover_text(tip)
    })
}

/// A small cross.
pub fn close_mark(ui: &mut Ui, name: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ROW, ROW), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, ROUND, HOVER);
    }
    for arm in [vec2(4.0, 4.0), vec2(4.0, -4.0)] {
        ui.painter().line_segment([rect.center() - arm, rect.center() + arm], (1.5, TEXT));
    }
    response.on_hover_text(name)
}

/// A card over the whole window, as wide as it would like to be if there is room.
pub fn modal<R>(context: &Context, title: &str, width: f32, contents: impl FnOnce(&mut Ui) -> R) -> ModalResponse<R> {
    let (window, mut frame) = (context.content_rect().shrink(8.0), Frame::window(&context.global_style()));
    if window.width() < width + frame.total_margin().sum().x {
        frame = frame.inner_margin(12);
    }
    let room = window.size() - frame.total_margin().sum();
    Modal::new(Id::unique(title)).frame(frame).show(context, |ui| {
        ui.set_width(width.min(room.x).max(0.0));
        ui.set_max_height(room.y.max(0.0));
        ui.spacing_mut().item_spacing.y = 9.0;
        ui.label(RichText::new(title).heading().color(TEXT));
        ScrollArea::vertical().show(ui, contents).inner
    })
}

/// The last row of a card, from the right.
pub fn buttons<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let line = |ui: &mut Ui| {
        ui.spacing_mut().button_padding = vec2(16.0, 5.0);
        ui.with_layout(Layout::right_to_left(Align::Center), contents).inner
    };
    ui.horizontal(line).inner
}

pub fn dot(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(8.0, ROW), Sense::hover());
    ui.painter().circle_filled(rect.center(), 3.5, colour);
}

/// The library's messages begin in lower case.
pub fn sentence(text: &str) -> String {
    let is_word = text.split(' ').next().is_some_and(|word| word.chars().all(|c| c.is_ascii_alphabetic()));
    let (first, rest) = text.split_at(usize::from(is_word).min(text.len()));
    first.to_ascii_uppercase() + rest
}
