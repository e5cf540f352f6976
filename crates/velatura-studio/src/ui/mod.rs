//! The window: bars above and below, the stage with its panels, the deck of controls, and the shader's editor.

mod bars;
mod camera;
mod controls;
mod deck;
mod dialog;
mod editor;
mod keys;
mod notices;
mod overlays;
mod pointer;
mod screen;
mod slider;
mod stage;
mod theme;
mod widgets;

#[cfg(not(target_arch = "wasm32"))]
pub use theme::icon;

use crate::gpu::Gpu;
use crate::mask::Brush;
use crate::options::{File, Options, Role};
use crate::platform::{self, NoDialog};
use crate::session::Session;
use crate::task::{Task, repainter};
use anyhow::{Context, Result};
use dialog::Dialog;
use eframe::egui::{self, CentralPanel, Panel, Ui, ViewportCommand};
use std::task::Waker;
use std::time::Duration;

/// The whole program, as an eframe app.
pub struct Studio {
    session: Session,
    stage: stage::Stage,
    brush: Brush,
    dialog: Option<Dialog>,
    picking: Task<(Role, Result<Option<File>, NoDialog>)>,
    notices: notices::Notices,
    shows_deck: bool,
    shows_editor: bool,
    shows_keys: bool,
    /// The window closes when the clip is whole.
    is_closing: bool,
    was_busy: bool,
    waker: Waker,
}

impl Studio {
    /// A studio that paints to a target of this format. It sets the context's style and the device's error handler.
    pub fn new(context: &egui::Context, gpu: Gpu, target: wgpu::TextureFormat, options: Options) -> Self {
        theme::install(context);
        Self {
            stage: stage::Stage::new(screen::Screen::new(&gpu, target)),
            session: Session::new(gpu, options),
            brush: Brush::default(),
            dialog: None,
            picking: Task::default(),
            notices: notices::Notices::default(),
            shows_deck: true,
            shows_editor: false,
            shows_keys: false,
            is_closing: false,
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

    /// One repaint. It never waits.
    pub fn show(&mut self, ui: &mut Ui) {
        let context = ui.ctx().clone();
        self.keys(&context);
        self.shows_editor |= std::mem::take(&mut self.session.shader.wants_attention);
        let is_free = self.session.frames.recording().is_none();

        Panel::top("top").frame(theme::bar(14, 9)).show(ui, |ui| self.top_bar(ui));
        Panel::bottom("status").frame(theme::bar(14, 3)).show(ui, |ui| self.status_bar(ui));
        if self.shows_deck {
            let height = deck::HEIGHT.min(ui.available_height() / 2.0);
            let deck = Panel::bottom("deck").frame(theme::bar(0, 0)).resizable(false).exact_size(height);
            deck.show(ui, |ui| ui.add_enabled_ui(is_free, |ui| self.deck(ui)));
        }
        if self.shows_editor && self.session.is_scene() {
            let widths = 320.0..=(ui.available_width() - 320.0).max(320.0);
            let editor = Panel::left("editor").frame(theme::bar(0, 0)).default_size(560.0).size_range(widths);
            editor.show(ui, |ui| ui.add_enabled_ui(is_free, |ui| self.editor(ui)));
        }
        let stage = CentralPanel::default().frame(theme::stage()).show(ui, |ui| self.stage(ui)).response.rect;
        // After the widgets, so that a file dialog opens at once: a browser allows it only soon after a click.
        self.take_files(&context);
        self.dialog(&context);
        self.key_list(&context);
        self.advance(&context);
        self.notices.show(&context, stage, &mut self.session.notices);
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
        self.is_closing |= context.input(|input| input.viewport().close_requested());
        match self.session.frames.recording().filter(|_| self.is_closing) {
            Some(recording) => {
                recording.stop.set(true);
                context.send_viewport_cmd(ViewportCommand::CancelClose);
            }
            None if self.is_closing => context.send_viewport_cmd(ViewportCommand::Close),
            None => {}
        }
    }

    fn pick(&mut self, role: Role) {
        if !self.picking.is_running() {
            self.picking = Task::new(async move { (role, platform::pick(role).await) });
            self.waker.wake_by_ref();
        }
    }

    fn take_files(&mut self, context: &egui::Context) {
        match self.picking.poll(&self.waker) {
            Some((role, Ok(Some(file)))) => self.session.open(role, file),
            Some((role, Err(NoDialog))) if platform::HAS_FILES => self.ask(dialog::Purpose::Open(role)),
            Some((_, Err(NoDialog))) => {
                let advice = "the browser did not show its dialog: try again, or drop the file on the page";
                self.session.notices.push(anyhow::anyhow!(advice).into());
            }
            _ => {}
        }
        for file in context.input(|input| input.raw.dropped_files.clone()) {
            self.session.start(platform::dropped(file), |session, file| session.open(file.role(), file));
        }
    }
}

impl eframe::App for Studio {
    /// A hidden window is not painted, and its recording goes on.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        if self.session.frames.recording().is_some() {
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
