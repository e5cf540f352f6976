//! The controls, in columns that follow a frame's way from its source to the grade.

use super::Studio;
use super::controls::{Circumstances, Column};
use super::dialog::Purpose;
use super::slider::Slider;
use super::stage::Tool;
use super::theme::{ACCENT, DIM, LINE, ROW};
use super::widgets::{choice, heading, menu, quiet, row, sentence, switch};
use crate::options::{File, Role, Settings};
use crate::platform;
use eframe::egui::{Align, Button, DragValue, Layout, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder, Vec2, vec2};
use velatura::{Backend, Encoding, Precision};
use velatura_scenes::Orbit;

pub const HEIGHT: f32 = 260.0;
/// With one column at a time: its width beside the pictures, and its height under them.
pub const TABBED_SIZE: Vec2 = vec2(320.0, 330.0);
/// The network's.
pub const FIRST_TAB: usize = 1;
const SIZES: [[u32; 2]; 7] =
    [[480, 360], [960, 720], [1024, 1024], [1440, 1080], [1280, 720], [1920, 1080], [3840, 2160]];

/// A column's title, what fills it, and what its button resets.
type Contents = (&'static str, fn(&mut Studio, &mut Ui), fn(&mut Studio));

const COLUMNS: [Contents; 5] = [
    ("SOURCE", Studio::source_controls, Studio::reset_source),
    ("NETWORK", Studio::network_controls, Studio::reset_network),
    ("MASK", Studio::mask_controls, Studio::reset_mask),
    ("GRADE", Studio::grade_controls, Studio::reset_grade),
    ("ENGINE", Studio::engine_controls, Studio::reset_engine),
];

impl Studio {
    pub(super) fn deck(&mut self, ui: &mut Ui) {
        let (all, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let size = vec2((all.width() / COLUMNS.len() as f32).floor(), all.height());
        for (index, column) in COLUMNS.into_iter().enumerate() {
            let rect = Rect::from_min_size(all.min + vec2(index as f32 * size.x, 0.0), size);
            if index > 0 {
                ui.painter().vline(rect.left(), rect.y_range(), (1.0, LINE));
            }
            let ui = &mut ui.new_child(UiBuilder::new().id_salt(column.0).max_rect(rect.shrink2(vec2(14.0, 9.0))));
            ui.horizontal(|ui| {
                ui.label(heading(column.0));
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.reset_button(ui, column));
            });
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| column.1(self, ui));
        }
    }

    /// The looks, and one column at a time. Its rows lie further apart, for fingers.
    pub(super) fn tabbed_deck(&mut self, ui: &mut Ui) {
        let (all, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(all.shrink2(vec2(14.0, 9.0))));
        ui.spacing_mut().item_spacing.y = 8.0;
        ui.horizontal(|ui| self.looks(ui, true));
        ui.horizontal(|ui| self.tabs(ui));
        let column = COLUMNS[self.tab];
        ScrollArea::vertical().id_salt(column.0).min_scrolled_height(0.0).auto_shrink(false).show(ui, |ui| {
            ui.push_id(column.0, |ui| column.1(self, ui));
            ui.horizontal(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.reset_button(ui, column))
            });
        });
    }

    fn tabs(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.spacing_mut().button_padding.x = 0.0;
        let size = vec2((ui.available_width() / COLUMNS.len() as f32).floor(), ROW + 6.0);
        for (index, (title, ..)) in COLUMNS.into_iter().enumerate() {
            let is_chosen = index == self.tab;
            let text = RichText::new(title).size(11.0).color(if is_chosen { ACCENT } else { DIM });
            let tab = ui.add_sized(size, Button::new(text).frame_when_inactive(false));
            ui.painter().hline(
                tab.rect.x_range(),
                tab.rect.bottom(),
                if is_chosen { (2.0, ACCENT) } else { (1.0, LINE) },
            );
            if tab.clicked() {
                self.tab = index;
            }
        }
    }

    fn reset_button(&mut self, ui: &mut Ui, (title, _, reset): Contents) {
        let button = ui.add(quiet("Reset")).accessible_name(format!("Reset {title}"));
        if button.on_hover_text(format!("Gives all under {title} its default.")).clicked() {
            reset(self);
        }
    }

    fn source_controls(&mut self, ui: &mut Ui) {
        let (shown, has_camera) = (self.session.shown(), self.has_camera());
        let is_video = self.session.video().is_some();
        let has = |test: fn(&crate::rig::Shown) -> bool| shown.as_ref().is_some_and(test);
        if self.session.is_scene() {
            self.scene_controls(ui);
        } else {
            let [width, height] = shown.as_ref().map_or([0; 2], |shown| shown.source_size());
            row(ui, "Size", "The source's own size, before any upscale.", |ui| ui.label(format!("{width} × {height}")));
        }
        let (settings, zoom) = (&mut self.session.settings, &mut self.session.moment.orbit.zoom);
        let tip = "Enlarges the source this many times, ahead of the network.";
        Slider::new("Upscale", 1.0..=4.0, 1.0, tip).step(0.25).show(ui, &mut settings.upscale);
        if has_camera {
            let tip = "How near the camera is. Drag a picture to orbit, and hold Shift with the wheel to come nearer.";
            Slider::new("Camera", 0.25..=4.0, 1.0, tip).fine_within(0.5).show(ui, zoom);
        }
        let is_hdr = has(|shown| shown.source.look.encoding == Encoding::Hdr);
        Column::Source.show(ui, &mut settings.controls, Circumstances { is_hdr, ..Circumstances::default() });
        let has_motion = has_camera || is_video;
        ui.add_enabled_ui(has_motion, |ui| {
            let tip = "Blends each frame with the one before, along the source's motion. (H)";
            let on = if has_motion { &mut settings.history } else { &mut false };
            switch(ui, "History", tip, on).on_disabled_hover_text("This source has no motion.");
        });
        ui.add_enabled_ui(self.session.is_scene(), |ui| {
            let tip = "Edits the scene's shader while it runs. (E)";
            switch(ui, "Edit shader", tip, &mut self.shows_editor).on_disabled_hover_text("Only a scene has a shader.");
        });
    }

    fn scene_controls(&mut self, ui: &mut Ui) {
        let session = &mut self.session;
        let tip = "Scene time. Space plays and pauses.";
        row(ui, "Time", tip, |ui| {
            let width = (ui.available_width() - ui.spacing().item_spacing.x) / 2.0;
            session.playing ^= ui
                .add_sized([width, ROW], Button::new(if session.playing { "Pause" } else { "Play" }))
                .on_hover_text(tip)
                .clicked();
            let time =
                DragValue::new(&mut session.moment.time).speed(0.01).range(0.0..=1e6).fixed_decimals(2).suffix(" s");
            session.playing &=
                !ui.add_sized([width, ROW], time).accessible_name("Scene time").on_hover_text(tip).changed();
        });
        let name = |[width, height]: [u32; 2]| format!("{width} × {height}");
        menu(ui, "Size", "The size that the scene is drawn at, before any upscale.", &name(session.scene_size), |ui| {
            SIZES.into_iter().for_each(|size| _ = ui.selectable_value(&mut session.scene_size, size, name(size)));
        });
        let rig = session.rig.clone();
        let mut source = rig.source.borrow_mut();
        let Some(scene) = source.as_mut().and_then(|it| it.scene()).filter(|it| !it.animations().is_empty()) else {
            return;
        };
        let name =
            |index: Option<usize>| index.and_then(|at| scene.animations().get(at)).map_or("None", String::as_str);
        let before = session.animation;
        menu(ui, "Animation", "Which of the file's animations plays.", name(before), |ui| {
            for index in (0..scene.animations().len()).map(Some).chain([None]) {
                ui.selectable_value(&mut session.animation, index, name(index));
            }
        });
        if session.animation != before {
            scene.set_animation(session.animation);
            session.redraw();
        }
    }

    fn reset_source(&mut self) {
        let session = &mut self.session;
        session.moment.orbit = Orbit::default();
        session.settings.history = true;
        session.settings.upscale = 1.0;
        Column::Source.reset(&mut session.settings.controls);
    }

    fn network_controls(&mut self, ui: &mut Ui) {
        Column::Network.show(ui, &mut self.session.settings.controls, Circumstances::default());
    }

    fn reset_network(&mut self) {
        Column::Network.reset(&mut self.session.settings.controls);
    }

    fn mask_controls(&mut self, ui: &mut Ui) {
        let mut paints = self.stage.tool == Tool::Brush;
        let tip = "Drag over a picture to hold the network back. The right button erases. (B)";
        if switch(ui, "Paint", tip, &mut paints).clicked() {
            self.stage.toggle_brush();
        }
        let brush = &mut self.brush;
        row(ui, "Acts on", "The controls that the brush scales.", |ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            let size = [(ui.available_width() - 6.0) / 3.0, ROW];
            let names = [("Mix", "Intensity"), ("Tone", "Tone"), ("Detail", "Structure")];
            ui.spacing_mut().button_padding.x = 2.0;
            for ((short, name), on) in names.into_iter().zip(&mut brush.channels) {
                let button =
                    ui.add_sized(size, Button::new(short).selected(*on)).accessible_name(format!("Paint {name}"));
                *on ^= button.on_hover_text(format!("Whether the brush scales {name}.")).clicked();
            }
        });
        Slider::new("Paints", 0.0..=1.0, 0.0, "What the controls are multiplied by under the brush.")
            .show(ui, &mut brush.value);
        let tip = "The brush's width, as a share of the picture's height. ([ and ])";
        Slider::new("Brush size", 0.01..=1.0, 0.15, tip).fine_within(0.15).show(ui, &mut brush.size);
        Slider::new("Softness", 0.0..=1.0, 0.5, "How much of the brush is its fading edge.")
            .show(ui, &mut brush.softness);
        Column::Mask.show(ui, &mut self.session.settings.controls, Circumstances::default());
        ui.horizontal(|ui| self.mask_buttons(ui));
    }

    fn mask_buttons(&mut self, ui: &mut Ui) {
        let size = vec2((ui.available_width() - 2.0 * ui.spacing().item_spacing.x) / 3.0, ROW);
        ui.spacing_mut().button_padding.x = 2.0;
        let (mask, shown) = (&self.session.mask, self.session.shown());
        let buttons = [
            ("Invert", shown.is_some(), "Swaps where the network acts and where it is held back."),
            ("Load", true, "Takes an image as the mask."),
            ("Save", mask.painted().is_some(), "Writes the mask as a PNG, for `velatura render --mask`."),
        ];
        let [invert, load, save] = buttons.map(|(label, enabled, tip)| {
            let button = ui.add_enabled_ui(enabled, |ui| ui.add_sized(size, Button::new(label))).inner;
            button.accessible_name(format!("{label} mask")).on_hover_text(tip).on_disabled_hover_text(tip).clicked()
        });
        let session = &mut self.session;
        if invert
            && let Some(shown) = shown
            && let Err(error) = session.mask.invert(&session.rig.gpu, shown.size())
        {
            session.notices.push(error.into());
        }
        if load {
            self.pick(Role::Mask);
        } else if save {
            self.ask(Purpose::Mask);
        }
    }

    fn reset_mask(&mut self) {
        self.session.mask.clear();
        self.brush = Default::default();
        Column::Mask.reset(&mut self.session.settings.controls);
    }

    fn grade_controls(&mut self, ui: &mut Ui) {
        Column::Grade.show(ui, &mut self.session.settings.controls, Circumstances::default());
    }

    fn reset_grade(&mut self) {
        Column::Grade.reset(&mut self.session.settings.controls);
    }

    fn engine_controls(&mut self, ui: &mut Ui) {
        self.model_menu(ui);
        let settings = &mut self.session.settings;
        let backends = [
            (Backend::Auto, "Auto", "The window's GPU, unless it is a software one"),
            (Backend::Wgpu, "wgpu", "A pass on the window's GPU, with no copies"),
            (Backend::Cuda, "CUDA", "An NVIDIA GPU's tensor cores"),
            (Backend::Cpu, "CPU", "Any processor"),
        ];
        let backends: Vec<_> =
            backends.into_iter().filter(|(backend, ..)| platform::BACKENDS.contains(backend)).collect();
        choice(ui, "Back end", "Where the network runs.", &mut settings.backend, &backends);
        let precisions = [
            (Precision::Auto, "Auto", "Exact where tensor cores do it, and fast elsewhere"),
            (Precision::Fast, "Fast", "Close to exact, and the same from run to run"),
            (Precision::Exact, "Exact", "The same bytes on every back end"),
        ];
        choice(ui, "Precision", "How the network's products are summed.", &mut settings.precision, &precisions);
        let tip = "The working scale: the network runs at this share of the size, and its edit is enlarged.";
        Slider::new("Scale", 0.1..=1.0, 1.0, tip).step(0.05).show(ui, &mut settings.scale);
        let is_scaled = settings.scale < 1.0;
        Column::Engine.show(ui, &mut settings.controls, Circumstances { is_scaled, ..Circumstances::default() });
        let counts = [(1, "1", ""), (2, "2", ""), (3, "3", ""), (4, "4", "")];
        choice(ui, "Passes", "Runs of the network, each on the result of the last.", &mut settings.passes, &counts);
        for note in self.session.frames.model.iter().flat_map(|model| model.notes()) {
            ui.label(RichText::new(sentence(note)).small().weak());
        }
    }

    fn model_menu(&mut self, ui: &mut Ui) {
        let chosen = self.session.settings.model.clone();
        let loaded = self.session.frames.model.as_ref().map(|model| model.name().to_owned());
        let name = chosen.as_ref().map(File::name).or(loaded).unwrap_or("Default".into());
        menu(ui, "Model", "The weights. A model can also be dropped on the window.", &name, |ui| {
            for name in ["built-in", "built-in-1", "test-small", "test-large"].map(Some).into_iter().chain([None]) {
                let file = name.map(File::from);
                if ui.selectable_label(file == chosen, name.unwrap_or("Default")).clicked() {
                    self.session.choose_model(file);
                }
            }
            ui.separator();
            for (label, role) in [("From a file…", Role::Model), ("From a folder…", Role::ModelFolder)] {
                if ui.selectable_label(false, label).clicked() {
                    self.pick(role);
                }
            }
        });
    }

    fn reset_engine(&mut self) {
        let (own, usual) = (&mut self.session.settings, Settings::default());
        (own.backend, own.precision, own.device) = (usual.backend, usual.precision, usual.device);
        (own.scale, own.passes) = (usual.scale, usual.passes);
        Column::Engine.reset(&mut own.controls);
    }
}
