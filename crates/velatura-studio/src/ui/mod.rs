//! The window: bars above and below, the stage with its panels, the deck of controls, and the shader's editor.

mod camera;
mod closing;
mod controls;
mod deck;
mod dialog;
mod editor;
mod files;
mod keys;
mod layout;
mod notices;
mod overlays;
mod pointer;
mod screen;
mod slider;
mod stage;
mod status_bar;
mod theme;
mod timeline;
mod top_bar;
mod view_bar;
mod welcome;
mod widgets;

#[cfg(not(target_arch = "wasm32"))]
pub use theme::icon;

use crate::gpu::Gpu;
use crate::mask::Brush;
use crate::options::{File, Options, Origin, Role};
use crate::platform::NoDialog;
use crate::session::{Board, Session};
use crate::task::{Task, repainter};
use anyhow::{Context, Result};
use closing::Closing;
use dialog::Dialog;
use eframe::egui::{self, CentralPanel, Panel, Ui};
use layout::Shape;
use std::task::Waker;
use std::time::Duration;

/// The whole program, as an eframe app.
pub struct Studio {
    session: Session,
    stage: stage::Stage,
    brush: Brush,
    dialog: Option<Dialog>,
    picking: Task<(Role, Result<Option<File>, NoDialog>)>,
    board: Board,
    /// The column of the deck that a small window shows.
    tab: usize,
    shows_earlier_errors: bool,
    shows_welcome: bool,
    shows_deck: bool,
    shows_editor: bool,
    shows_keys: bool,
    closing: Closing,
    was_busy: bool,
    waker: Waker,
}

impl Studio {
    /// A studio that paints to a target of this format. It sets the context's style and the device's error handler.
    pub fn new(context: &egui::Context, gpu: Gpu, target: wgpu::TextureFormat, options: Options) -> Self {
        theme::install(context);
        Self {
            stage: stage::Stage::new(screen::Screen::new(&gpu, target), &options.origin),
            session: Session::new(gpu, options),
            brush: Brush::default(),
            dialog: None,
            picking: Task::default(),
            board: Board::default(),
            tab: deck::FIRST_TAB,
            shows_earlier_errors: false,
            shows_welcome: true,
            shows_deck: true,
            shows_editor: false,
            shows_keys: false,
            closing: Closing::No,
            was_busy: false,
            waker: repainter(context),
        }
    }

    /// A studio in a window or a canvas that eframe opened with [`wgpu_configuration`](crate::wgpu_configuration).
    pub fn in_window(creation: &eframe::CreationContext, options: Options) -> Result<Self> {
        let state = creation.wgpu_render_state.as_ref().context("the studio needs eframe's wgpu renderer")?;
        Ok(Self::new(&creation.egui_ctx, state.into(), state.target_format, options))
    }

    /// Whether something is being opened, prepared, rendered or saved.
    pub fn is_busy(&self) -> bool {
        self.session.is_busy()
    }

    /// Whether there is a shader or a mask that is in no file.
    pub fn has_unsaved_work(&self) -> bool {
        !self.session.unsaved().is_empty()
    }

    /// One repaint. It never waits.
    pub fn show(&mut self, ui: &mut Ui) {
        let context = ui.ctx().clone();
        self.keys(&context);
        self.shows_editor |= std::mem::take(&mut self.session.shader.wants_attention);

        Panel::top("top").frame(theme::bar(14, 9)).show(ui, |ui| self.top_bar(ui));
        Panel::bottom("status").frame(theme::bar(14, 3)).show(ui, |ui| self.status_bar(ui));
        if self.shows_welcome && self.session.origin() == Some(Origin::Sample) {
            Panel::top("welcome").frame(theme::bar(14, 5)).resizable(false).show(ui, |ui| self.welcome(ui));
        }
        self.deck_and_editor(ui, Shape::of(context.content_rect().size()));
        if let Some(video) = self.session.video() {
            let timeline = Panel::bottom("timeline").frame(theme::bar(14, 6)).resizable(false);
            timeline.show(ui, |ui| ui.horizontal(|ui| self.timeline(ui, &video)));
        }
        let stage = CentralPanel::default().frame(theme::stage()).show(ui, |ui| self.stage(ui)).response.rect;
        // After the widgets, so that a file dialog opens at once: a browser allows it only soon after a click.
        self.take_files(&context);
        self.dialog(&context);
        self.key_list(&context);
        self.ask_about_closing(&context);
        if !context.input(|input| input.pointer.any_down()) && !context.text_edit_focused() {
            self.session.end_step();
        }
        self.advance(&context);
        self.notices(&context, stage);
    }

    /// In a small window, the editor takes the deck's place.
    fn deck_and_editor(&mut self, ui: &mut Ui, shape: Shape) {
        let (is_free, room) = (self.session.frames.recording().is_none(), ui.available_size());
        let edits = self.shows_editor && self.session.is_scene();
        let fixed = |panel: Panel, size: f32| panel.frame(theme::bar(0, 0)).resizable(false).exact_size(size.max(1.0));
        if self.shows_deck && shape == Shape::Wide {
            fixed(Panel::bottom("deck"), deck::HEIGHT.min(room.y / 2.0))
                .show(ui, |ui| ui.add_enabled_ui(is_free, |ui| self.deck(ui)));
            let looks = Panel::bottom("looks").frame(theme::bar(14, 6)).resizable(false);
            looks.show(ui, |ui| ui.add_enabled_ui(is_free, |ui| ui.horizontal(|ui| self.looks(ui, false))));
        } else if self.shows_deck && !edits {
            let deck = match shape {
                Shape::Portrait => fixed(Panel::bottom("deck below"), deck::TABBED_SIZE.y.min(0.45 * room.y)),
                _ => fixed(Panel::right("deck beside"), deck::TABBED_SIZE.x.min(room.x - layout::LEAST_STAGE)),
            };
            deck.show(ui, |ui| ui.add_enabled_ui(is_free, |ui| self.tabbed_deck(ui)));
        }
        if edits {
            let editor = match shape {
                Shape::Portrait => fixed(Panel::bottom("editor below"), 0.55 * room.y),
                _ => {
                    let widths = 320.0..=(room.x - layout::LEAST_STAGE).max(320.0);
                    Panel::left("editor").frame(theme::bar(0, 0)).default_size(560.0).size_range(widths)
                }
            };
            editor.show(ui, |ui| ui.add_enabled_ui(is_free, |ui| self.editor(ui)));
        }
    }

    /// Whether a drag can orbit the source.
    fn has_camera(&self) -> bool {
        self.session.is_scene() && self.session.shown().is_some_and(|shown| shown.has_motion)
    }

    /// Moves the work on. Tasks wake the window when they end; this also wakes it to show how far they have come.
    fn advance(&mut self, context: &egui::Context) {
        let before = self.session.rig.frames_shown();
        self.session.tick(&self.waker);
        let is_stale = before != self.session.rig.frames_shown() || !self.session.notices.is_empty();
        if is_stale || (self.was_busy && !self.is_busy()) {
            self.waker.wake_by_ref();
        }
        self.was_busy = self.is_busy();
        if self.is_busy() {
            context.request_repaint_after(Duration::from_millis(250));
        }
        if self.session.playing && self.session.video().is_some() && !self.is_busy() {
            // The next frame is not due yet.
            context.request_repaint_after(Duration::from_millis(5));
        }
        self.follow_closing(context);
    }
}

impl eframe::App for Studio {
    /// A hidden window is not painted, but its recording goes on, and it can be closed.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        if self.session.frames.recording().is_some() || context.input(|input| input.viewport().close_requested()) {
            self.advance(context);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }

    #[cfg(target_arch = "wasm32")]
    fn as_any_mut(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }
}
