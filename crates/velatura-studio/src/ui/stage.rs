//! The pictures: three panels, a wipe, a difference or the blend weight.

use super::Studio;
use super::camera::{Camera, Zoom};
use super::overlays::{SHADE, handle, legend, message, tag};
use super::screen::{Screen, Sight};
use super::theme::{ACCENT, DIM, RED, ROUND, TEXT, WELL};
use super::widgets::{segments, sentence};
use crate::options::Origin;
use crate::rig::Shown;
use crate::session::Network;
use eframe::egui::{Align, Align2, CursorIcon, DragValue, FontId, Layout, Pos2, Rect, RichText, Role, Sense, Ui};
use eframe::egui::{Vec2, WidgetInfo, lerp, vec2};
use velatura::Backend;

const GAP: f32 = 8.0;
const LEAST_SEEN: f32 = 0.7;

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Panels,
    Wipe,
    Difference,
    Weight,
}

/// What a drag does.
#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    /// Pans, where the source has no camera.
    Orbit,
    Pan,
    Brush,
}

pub struct Stage {
    pub view: View,
    pub tool: Tool,
    pub camera: Camera,
    /// Where the stroke under way has come to, in fractions of the picture.
    pub stroke: Option<Pos2>,
    /// The two panels of a wipe or a difference.
    pair: [usize; 2],
    wipe: f32,
    gain: f32,
    /// Screen pixels to a pixel of the picture, at the last repaint.
    scale: f32,
    /// The source that the camera was set for.
    framed: Option<Origin>,
    /// The zoom that was chosen for a scene, until the user chooses one.
    automatic: Option<Zoom>,
    screen: Screen,
}

impl Stage {
    pub fn new(screen: Screen) -> Self {
        let (view, tool, camera) = (View::Panels, Tool::Orbit, Camera::new(Zoom::Fit));
        Self {
            view,
            tool,
            camera,

            stroke: None,
            pair: [0, 2],
            wipe: 0.5,
            gain: 8.0,
            scale: 1.0,
            framed: None,
            automatic: None,
            screen,
        }
    }

    /// A scene fills its panel where that costs little of it.
    fn suit(&mut self, panel: Rect, size: Vec2) {
        let scales = panel.size() / size;
        let zoom = if scales.min_elem() > LEAST_SEEN * scales.max_elem() { Zoom::Fill } else { Zoom::Fit };
        self.automatic = self.automatic.filter(|last| *last == self.camera.zoom).map(|_| zoom);
        self.camera.zoom = self.automatic.unwrap_or(self.camera.zoom);
    }

    pub fn toggle_brush(&mut self) {
        self.tool = if self.tool == Tool::Brush { Tool::Orbit } else { Tool::Brush };
    }
}

pub fn size_in_points(shown: &Shown) -> Vec2 {
    shown.size().map(|side| side as f32).into()
}

impl Studio {
    pub(super) fn stage(&mut self, ui: &mut Ui) {
        let origin = self.session.origin();
        if self.stage.framed != origin {
            (self.stage.framed, self.stage.camera) = (origin, Camera::new(Zoom::Fit));
            self.stage.automatic = self.session.is_scene().then_some(Zoom::Fit);
        }
        ui.horizontal(|ui| self.view_bar(ui));
        ui.add_space(5.0);
        let area = ui.available_rect_before_wrap();
        match self.session.shown() {
            _ if !area.is_positive() => {}
            Some(shown) if self.stage.view == View::Panels => self.panels(ui, area, &shown),
            Some(shown) => self.single(ui, area, &shown),
            None if self.session.is_busy() => message(ui, area, DIM, "Opening…", "", |_| {}),
            None => message(
                ui,
                area,
                DIM,
                "Nothing is open",
                "Choose a scene, or drop an image or a glTF file here.",
                |_| {},
            ),
        }
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            ui.painter().rect(area, ROUND, SHADE, (1.5, ACCENT), eframe::egui::StrokeKind::Inside);
            let text = "Drop an image, a glTF file, a shader or a model";
            ui.painter().text(area.center(), Align2::CENTER_CENTER, text, FontId::proportional(18.0), TEXT);
        }
    }

    fn view_bar(&mut self, ui: &mut Ui) {
        let (has_camera, stage) = (self.session.shown().is_some_and(|shown| shown.has_motion), &mut self.stage);
        ui.visuals_mut().extreme_bg_color = super::theme::PANEL;
        let views = [
            (View::Panels, "Panels", "Source, network and grade, from one run (1)"),
            (View::Wipe, "Wipe", "Two of them, either side of a line (2)"),
            (View::Difference, "Difference", "The change from one to another, around grey (3)"),
            (View::Weight, "Blend weight", "How much of each pixel the network takes from history (4)"),
        ];
        segments(ui, &mut stage.view, None, &views);
        if matches!(stage.view, View::Wipe | View::Difference) {
            let pairs = [([0, 1], "Source · NR", ""), ([1, 2], "NR · Grade", ""), ([0, 2], "Source · Grade", "")];
            segments(ui, &mut stage.pair, None, &pairs);
        }
        if stage.view == View::Difference {
            let gain = DragValue::new(&mut stage.gain).range(1.0..=128.0).speed(0.2).max_decimals(0).prefix("× ");
            ui.add(gain).accessible_name("Gain").on_hover_text("Magnifies the difference");
        }
        if ui.available_width() < 190.0 {
            return;
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let actual = (Zoom::By(ui.pixels_per_point().recip()), "1:1", "A pixel for a pixel (0)");
            let zooms =
                [(Zoom::Fit, "Fit", "The whole picture (F)"), (Zoom::Fill, "Fill", "The whole panel (F)"), actual];
            segments(ui, &mut stage.camera.zoom, None, &zooms);
            let percent = RichText::new(format!("{:.0}%", 100.0 * stage.scale)).small();
            ui.add_sized([46.0, 20.0], eframe::egui::Label::new(percent))
                .on_hover_text("The wheel zooms all panels together");
            let pan = (
                if has_camera { Tool::Pan } else { Tool::Orbit },
                "Pan",
                "Drag to move the pictures; the middle button always does",
            );
            let tools =
                [(Tool::Orbit, "Orbit", "Drag to move the camera"), pan, (Tool::Brush, "Brush", "Paint the mask (B)")];
            if !has_camera && stage.tool == Tool::Pan {
                stage.tool = Tool::Orbit;
            }
            if ui.available_width() > 160.0 {
                segments(ui, &mut stage.tool, None, &tools[usize::from(!has_camera)..]);
            }
        });
    }

    /// Takes input for a panel, and gives the place of its picture.
    fn frame(&mut self, ui: &mut Ui, panel: Rect, name: &str, shown: &Shown) -> Rect {
        self.stage.suit(panel, size_in_points(shown));
        let response = ui.interact(panel, ui.scope_id().with(name), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        self.steer(ui, &response, shown);
        let place = self.stage.camera.place(panel, size_in_points(shown));
        self.stage.scale = place.width() * ui.pixels_per_point() / size_in_points(shown).x;
        ui.painter().rect_filled(panel, ROUND, WELL);
        place
    }

    fn panels(&mut self, ui: &mut Ui, area: Rect, shown: &Shown) {
        let width = ((area.width() - 2.0 * GAP) / 3.0).floor().max(1.0);
        let panel = |index: usize| {
            Rect::from_min_size(area.min + vec2(index as f32 * (width + GAP), 0.0), vec2(width, area.height()))
        };
        let names = ["Left panel", "Middle panel", "Right panel"];
        names.into_iter().enumerate().for_each(|(index, name)| _ = self.frame(ui, panel(index), name, shown));
        for (index, (label, layer)) in shown.panels().into_iter().enumerate() {
            let place = self.stage.camera.place(panel(index), size_in_points(shown));
            self.stage.screen.paint(ui, panel(index), place, self.sight(layer, index == 0));
            tag(ui, panel(index).intersect(place), Align::Min, label, index == 1 && shown.nr.is_some());
        }
        self.brush_outline(ui, &[0, 1, 2].map(panel), shown);
        self.obstacle(ui, panel(1), shown);
    }

    /// The mask shows on the source while the brush is in hand.
    fn sight<'a>(&'a self, layer: &'a crate::rig::Layer, is_first: bool) -> Sight<'a> {
        match self.session.mask.painted().filter(|_| is_first && self.stage.tool == Tool::Brush) {
            Some(mask) => Sight::Masked(layer, &mask.texture),
            None => Sight::Picture(layer),
        }
    }

    fn single(&mut self, ui: &mut Ui, area: Rect, shown: &Shown) {
        let place = self.frame(ui, area, "Picture", shown);
        let (visible, [(first, from), (second, to)]) =
            (area.intersect(place), self.stage.pair.map(|at| shown.panels()[at]));
        match (self.stage.view, &shown.weight) {
            (View::Wipe, _) => {
                let line = self.wipe_line(ui, visible);
                let (left, right) = visible.split_left_right_at_x(line);
                self.stage.screen.paint(ui, left, place, self.sight(from, true));
                self.stage.screen.paint(ui, right, place, Sight::Picture(to));
                handle(ui, line, visible);
                tag(ui, visible, Align::Min, first, false);
                tag(ui, visible, Align::Max, second, true);
            }
            (View::Difference, _) => {
                self.stage.screen.paint(ui, area, place, Sight::Difference(from, to, self.stage.gain));
                tag(ui, visible, Align::Min, &format!("{second} − {first}"), false);
            }
            (_, Some(weight)) => {
                self.stage.screen.paint(ui, area, place, Sight::Weight(weight));
                tag(ui, visible, Align::Min, "BLEND WEIGHT", false);
                legend(ui, visible);
            }
            (_, None) if shown.nr.is_some() => {
                let text = "Only the wgpu back end hands the weight out.";
                message(ui, area, DIM, "No blend weight here", text, |ui| {
                    if ui
                        .add_enabled(self.session.frames.recording().is_none(), eframe::egui::Button::new("Use wgpu"))
                        .clicked()
                    {
                        self.session.settings.backend = Backend::Wgpu;
                    }
                });
            }
            _ => {}
        }
        self.brush_outline(ui, &[area], shown);
        self.obstacle(ui, area, shown);
    }

    fn wipe_line(&mut self, ui: &Ui, visible: Rect) -> f32 {
        let line = |share| lerp(visible.x_range(), share).round();
        let grip =
            Rect::from_x_y_ranges(line(self.stage.wipe) - 12.0..=line(self.stage.wipe) + 12.0, visible.y_range());
        let response = ui.interact(grip, ui.scope_id().with("wipe"), Sense::drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, "Wipe line"));
        if let Some(at) = response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal).interact_pointer_pos() {
            self.stage.wipe = ((at.x - visible.left()) / visible.width()).clamp(0.0, 1.0);
        }
        line(self.stage.wipe)
    }

    /// Says why there is no NR.
    fn obstacle(&mut self, ui: &mut Ui, panel: Rect, shown: &Shown) {
        match self.session.frames.network.clone() {
            Network::Failed(reason) => message(ui, panel, RED, "The network cannot run", &sentence(&reason), |ui| {
                if ui.button("Try again").clicked() {
                    self.session.frames.retry();
                }
            }),
            _ if shown.nr.is_some() => {}
            Network::Preparing => message(ui, panel, ACCENT, "Preparing the network…", "", |_| {}),
            Network::Ready(_) => message(ui, panel, ACCENT, "Rendering the first frame…", "", |_| {}),
        }
    }
}
