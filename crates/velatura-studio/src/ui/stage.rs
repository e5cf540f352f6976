//! The pictures: three panels, a wipe, a difference or the blend weight.

use super::Studio;
use super::camera::{Camera, Zoom};
use super::layout;
use super::overlays::{SHADE, handle, legend, message, tag};
use super::screen::{Screen, Sight};
use super::theme::{ACCENT, DIM, RED, ROUND, TEXT, WELL};
use super::widgets::{primary, sentence};
use crate::options::Origin;
use crate::platform;
use crate::rig::Shown;
use crate::session::Network;
use eframe::egui::{Align, Align2, CursorIcon, FontId, Pos2, Rect, Role, Sense, Ui};
use eframe::egui::{Vec2, WidgetInfo, lerp, pos2};
use velatura::Backend;

/// The sample's lettering, where the network's work is plainest.
const SAMPLE_CENTRE: Pos2 = pos2(0.62, 0.25);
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
    pub pair: [usize; 2],
    /// Whether there is room for only one of the three panels, and which that is.
    pub shows_one: bool,
    pub only: usize,
    wipe: f32,
    pub gain: f32,
    /// Screen pixels to a pixel of the picture, at the last repaint.
    pub scale: f32,
    /// The source that the camera was set for.
    framed: Option<Origin>,
    /// The zoom that was chosen for a scene, until the user chooses one.
    automatic: Option<Zoom>,
    screen: Screen,
}

impl Stage {
    pub fn new(screen: Screen, first: &Origin) -> Self {
        Self {
            view: if *first == Origin::Sample { View::Wipe } else { View::Panels },
            tool: Tool::Orbit,
            camera: Camera::new(Zoom::Fit),
            stroke: None,
            pair: [0, 2],
            shows_one: false,
            only: 2,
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
            self.stage.camera = match origin {
                Some(Origin::Sample) => Camera::toward(Zoom::Fill, SAMPLE_CENTRE),
                _ => Camera::new(Zoom::Fit),
            };
            self.stage.framed = origin;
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
                &format!("Choose a scene, or drop {} here.", platform::SOURCES),
                |_| {},
            ),
        }
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            ui.painter().rect(area, ROUND, SHADE, (1.5, ACCENT), eframe::egui::StrokeKind::Inside);
            let text = "Drop it to open it";
            ui.painter().text(area.center(), Align2::CENTER_CENTER, text, FontId::proportional(18.0), TEXT);
        }
    }

    /// Takes input for a panel, and gives the place of its picture.
    fn frame(&mut self, ui: &mut Ui, panel: Rect, name: &str, shown: &Shown) -> Rect {
        self.stage.suit(panel, size_in_points(shown));
        let response = ui.interact(panel, ui.scope_id().with(name), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        self.steer(ui, &response, shown);
        let place = self.stage.camera.place(panel, size_in_points(shown));
        let scale = place.width() * ui.pixels_per_point() / size_in_points(shown).x;
        // The bar above has already shown the old one.
        if (std::mem::replace(&mut self.stage.scale, scale) - scale).abs() > 0.001 {
            ui.request_repaint();
        }
        ui.painter().rect_filled(panel, ROUND, WELL);
        place
    }

    fn panels(&mut self, ui: &mut Ui, area: Rect, shown: &Shown) {
        let three = layout::panels(area, size_in_points(shown));
        if self.stage.shows_one != three.is_none() {
            self.stage.shows_one = three.is_none();
            ui.request_repaint();
        }
        let names = ["Left panel", "Middle panel", "Right panel"];
        let panels: Vec<_> = match three {
            Some(rects) => (0..3).map(|index| (index, rects[index], names[index])).collect(),
            None => vec![(self.stage.only, area, "Picture")],
        };
        for &(_, panel, name) in &panels {
            self.frame(ui, panel, name, shown);
        }
        for &(index, panel, _) in &panels {
            let (label, layer) = shown.panels()[index];
            let place = self.stage.camera.place(panel, size_in_points(shown));
            self.stage.screen.paint(ui, panel, place, self.sight(layer, index == panels[0].0));
            tag(ui, panel.intersect(place), Align::Min, label, index == 1 && shown.nr.is_some());
        }
        self.brush_outline(ui, &panels.iter().map(|it| it.1).collect::<Vec<_>>(), shown);
        self.obstacle(ui, area, shown);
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

    /// The ways out when the network cannot run.
    fn cures(&mut self, ui: &mut Ui) {
        let session = &mut self.session;
        if session.frames.model.is_none() {
            if ui.add(primary("Use the built-in model")).clicked() {
                session.choose_model(Some("built-in".into()));
            }
        } else if session.settings.backend != Backend::Auto && ui.add(primary("Let Auto choose the back end")).clicked()
        {
            (session.settings.backend, session.settings.device) = (Backend::Auto, None);
        }
        if ui.button("Try again").clicked() {
            session.frames.retry();
        }
    }

    /// Says why there is no NR.
    fn obstacle(&mut self, ui: &mut Ui, panel: Rect, shown: &Shown) {
        match self.session.frames.network.clone() {
            Network::Failed(reason) => {
                message(ui, panel, RED, "The network cannot run", &sentence(&reason), |ui| self.cures(ui))
            }
            _ if shown.nr.is_some() => {}
            Network::Preparing => message(ui, panel, ACCENT, "Preparing the network…", "", |_| {}),
            Network::Ready(_) => message(ui, panel, ACCENT, "Rendering the first frame…", "", |_| {}),
        }
    }
}
