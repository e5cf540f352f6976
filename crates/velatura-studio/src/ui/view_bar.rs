//! The row above the pictures: the view, the tool and the zoom. Where it is narrow, they are menus.

use super::Studio;
use super::camera::Zoom;
use super::stage::{Stage, Tool, View};
use super::theme::PANEL;
use super::widgets::{drop_down, entries, segments};
use eframe::egui::{Align, ComboBox, DragValue, Label, Layout, RichText, Ui};

/// What the row needs with every choice in sight.
const FULL_WIDTH: f32 = 980.0;

const VIEWS: [(View, &str, &str); 4] = [
    (View::Panels, "Panels", "Source, network and grade, from one run (1)"),
    (View::Wipe, "Wipe", "Two of them, either side of a line (2)"),
    (View::Difference, "Difference", "The change from one to another, around grey (3)"),
    (View::Weight, "Blend weight", "How much of each pixel the network takes from history (4)"),
];
const PAIRS: [([usize; 2], &str, &str); 3] = [
    ([0, 1], "Source · NR", "What the network does"),
    ([1, 2], "NR · Grade", "What the grade does"),
    ([0, 2], "Source · Grade", "What both do together"),
];
const PANELS: [(usize, &str, &str); 3] = [
    (0, "Source", "The picture as it came"),
    (1, "NR", "Neural rendering: the network's result"),
    (2, "Grade", "The network's result with the colour grade"),
];

impl Studio {
    pub(super) fn view_bar(&mut self, ui: &mut Ui) {
        let (has_camera, stage) = (self.has_camera(), &mut self.stage);
        let is_narrow = ui.available_width() < FULL_WIDTH;
        ui.visuals_mut().extreme_bg_color = PANEL;
        if is_narrow {
            ui.spacing_mut().button_padding.x = 5.0;
        }
        pick(ui, is_narrow, "View", &mut stage.view, &VIEWS);
        match stage.view {
            View::Wipe | View::Difference => pick(ui, is_narrow, "Compare", &mut stage.pair, &PAIRS),
            View::Panels if stage.shows_one => _ = segments(ui, &mut stage.only, None, &PANELS),
            _ => {}
        }
        if stage.view == View::Difference {
            let gain = DragValue::new(&mut stage.gain).range(1.0..=128.0).speed(0.2).max_decimals(0).prefix("×");
            ui.add(gain).accessible_name("Gain").on_hover_text("Magnifies the difference");
        }
        if !has_camera && stage.tool == Tool::Pan {
            stage.tool = Tool::Orbit;
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| zoom_and_tool(ui, stage, has_camera, is_narrow));
    }
}

fn pick<T: PartialEq + Clone>(ui: &mut Ui, is_narrow: bool, name: &str, value: &mut T, choices: &[(T, &str, &str)]) {
    if is_narrow {
        drop_down(ui, name, value, None, choices);
    } else {
        segments(ui, value, None, choices);
    }
}

fn zoom_and_tool(ui: &mut Ui, stage: &mut Stage, has_camera: bool, is_narrow: bool) {
    let zooms = [
        (Zoom::Fit, "Fit", "The whole picture (F)"),
        (Zoom::Fill, "Fill", "The whole panel (F)"),
        (Zoom::By(ui.pixels_per_point().recip()), "1:1", "A pixel for a pixel (0)"),
    ];
    let pan = if has_camera { Tool::Pan } else { Tool::Orbit };
    let tools = [
        (Tool::Orbit, "Orbit", "Drag to move the camera"),
        (pan, "Pan", "Drag to move the pictures; the middle button and two fingers always do"),
        (Tool::Brush, "Brush", "Paint the mask (B)"),
    ];
    let tools = &tools[usize::from(!has_camera)..];
    let percent = RichText::new(format!("{:.0}%", 100.0 * stage.scale)).small();
    if is_narrow {
        let menu = ComboBox::from_id_salt("zoom").width(0.0).selected_text(percent).show_ui(ui, |ui| {
            entries(ui, &mut stage.camera.zoom, &zooms);
            ui.separator();
            entries(ui, &mut stage.tool, tools);
        });
        menu.response.accessible_name("Zoom and tool").on_hover_text("The zoom, and what a drag does");
    } else {
        segments(ui, &mut stage.camera.zoom, None, &zooms);
        ui.add_sized([46.0, 20.0], Label::new(percent)).on_hover_text("The wheel zooms all panels together");
        segments(ui, &mut stage.tool, None, tools);
    }
}
