//! Colours, type and spacing. The greys are neutral, so that they do not tint the pictures between them.

use eframe::egui::style::{ScrollStyle, WidgetVisuals};
use eframe::egui::{self, Color32, CornerRadius, FontId, Frame, Margin, Shadow, Stroke, TextStyle, Theme, vec2};

pub const STAGE: Color32 = Color32::from_gray(13);
pub const WELL: Color32 = Color32::from_gray(18);
pub const PANEL: Color32 = Color32::from_gray(26);
pub const RAISED: Color32 = Color32::from_gray(40);
pub const LINE: Color32 = Color32::from_gray(44);
pub const HOVER: Color32 = Color32::from_gray(58);
pub const FAINT: Color32 = Color32::from_gray(112);
pub const DIM: Color32 = Color32::from_gray(165);
pub const TEXT: Color32 = Color32::from_gray(232);
pub const ACCENT: Color32 = Color32::from_rgb(240, 176, 88);
pub const ACCENT_WASH: Color32 = Color32::from_rgb(72, 55, 32);
pub const RED: Color32 = Color32::from_rgb(240, 110, 100);
pub const GREEN: Color32 = Color32::from_rgb(120, 200, 130);
pub const BLUE: Color32 = Color32::from_rgb(110, 165, 245);
pub const ROUND: u8 = 5;
pub const ROW: f32 = 22.0;

pub fn install(context: &egui::Context) {
    context.set_theme(Theme::Dark);
    context.all_styles_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Small, FontId::proportional(12.0)),
            (TextStyle::Body, FontId::proportional(13.5)),
            (TextStyle::Button, FontId::proportional(13.5)),
            (TextStyle::Heading, FontId::proportional(18.0)),
            (TextStyle::Monospace, FontId::monospace(12.0)),
        ]);
        (style.interaction.selectable_labels, style.interaction.tooltip_delay) = (false, 0.4);
        let spacing = &mut style.spacing;
        (spacing.item_spacing, spacing.button_padding) = (vec2(6.0, 5.0), vec2(9.0, 3.0));
        (spacing.interact_size, spacing.tooltip_width) = (vec2(22.0, ROW), 320.0);
        (spacing.window_margin, spacing.menu_margin) = (Margin::same(20), Margin::same(8));
        spacing.scroll = ScrollStyle { floating_width: 3.0, bar_width: 7.0, ..ScrollStyle::floating() };
        (spacing.scroll.dormant_handle_opacity, spacing.scroll.active_handle_opacity) = (0.25, 0.4);
        colours(&mut style.visuals);
    });
}

fn colours(visuals: &mut egui::Visuals) {
    *visuals = egui::Visuals::dark();
    let widget = |fill, text| WidgetVisuals {
        bg_fill: fill,
        weak_bg_fill: fill,
        bg_stroke: Stroke::NONE,
        corner_radius: CornerRadius::same(ROUND),
        fg_stroke: Stroke::new(1.3, text),
        expansion: 0.0,
    };
    let widgets = &mut visuals.widgets;
    widgets.noninteractive = WidgetVisuals { bg_stroke: Stroke::new(1.0, LINE), ..widget(PANEL, DIM) };
    (widgets.inactive, widgets.hovered) = (widget(RAISED, TEXT), widget(HOVER, Color32::WHITE));
    (widgets.active, widgets.open) = (widget(ACCENT_WASH, Color32::WHITE), widget(HOVER, TEXT));
    (visuals.selection.bg_fill, visuals.selection.stroke) = (ACCENT_WASH, Stroke::new(1.0, ACCENT));
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, Color32::from_gray(30), WELL);
    (visuals.window_stroke, visuals.window_corner_radius) = (Stroke::new(1.0, HOVER), CornerRadius::same(10));
    visuals.popup_shadow = Shadow { offset: [0, 6], blur: 20, spread: 0, color: Color32::from_black_alpha(130) };
    (visuals.error_fg_color, visuals.warn_fg_color, visuals.weak_text_color) = (RED, ACCENT, Some(FAINT));
    visuals.text_cursor.stroke.color = ACCENT;
}

pub fn bar(across: i8, down: i8) -> Frame {
    Frame::new().fill(PANEL).inner_margin(Margin::symmetric(across, down))
}

pub fn stage() -> Frame {
    Frame::new().fill(STAGE).inner_margin(Margin { left: 14, right: 14, top: 10, bottom: 14 })
}

/// The mark: two discs of glaze, one over the other. Each is a centre in a unit square, and a colour.
pub const GLAZES: [(egui::Vec2, Color32); 2] = [
    (vec2(0.36, 0.5), Color32::from_rgba_premultiplied(62, 110, 170, 220)),
    (vec2(0.64, 0.5), Color32::from_rgba_premultiplied(200, 140, 60, 190)),
];
pub const GLAZE_RADIUS: f32 = 0.34;

#[cfg(not(target_arch = "wasm32"))]
pub fn icon() -> egui::IconData {
    const SIDE: u32 = 128;
    let pixel = |index: u32| {
        let at = vec2((index % SIDE) as f32 + 0.5, (index / SIDE) as f32 + 0.5) / SIDE as f32;
        let cover = |centre: egui::Vec2| ((GLAZE_RADIUS - (at - centre).length()) * SIDE as f32).clamp(0.0, 1.0);
        let [below, above] = GLAZES.map(|(centre, colour)| colour.gamma_multiply(cover(centre)));
        below.blend(above).to_srgba_unmultiplied()
    };
    egui::IconData { rgba: (0..SIDE * SIDE).flat_map(pixel).collect(), width: SIDE, height: SIDE }
}
