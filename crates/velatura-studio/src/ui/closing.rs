//! Closing the window without losing a recording, a shader or a mask.

use super::Studio;
use super::widgets::{buttons, modal, primary, sentence};
use eframe::egui::{Context, ViewportCommand};

#[derive(Clone, Copy, PartialEq)]
pub enum Closing {
    No,
    /// The user is asked about work that is in no file.
    Asking,
    /// The window closes when any clip is whole.
    Yes,
}

impl Studio {
    pub(super) fn follow_closing(&mut self, context: &Context) {
        if context.input(|input| input.viewport().close_requested()) {
            if self.closing != Closing::Yes && self.has_unsaved_work() {
                self.closing = Closing::Asking;
                context.send_viewport_cmd(ViewportCommand::CancelClose);
                context.send_viewport_cmd(ViewportCommand::Minimized(false));
            } else {
                self.closing = Closing::Yes;
            }
        }
        if self.closing != Closing::Yes {
            return;
        }
        match self.session.frames.recording() {
            Some(recording) => {
                recording.stop.set(true);
                context.send_viewport_cmd(ViewportCommand::CancelClose);
            }
            None => context.send_viewport_cmd(ViewportCommand::Close),
        }
    }

    pub(super) fn ask_about_closing(&mut self, context: &Context) {
        if self.closing != Closing::Asking {
            return;
        }
        let answer = modal(context, "Close without saving?", 380.0, |ui| {
            ui.label(sentence(&format!("{} would be lost.", self.session.unsaved().join(", and "))));
            buttons(ui, |ui| {
                if ui.add(primary("Go back")).clicked() {
                    ui.close();
                }
                ui.button("Close anyway").clicked()
            })
        });
        if answer.inner {
            self.closing = Closing::Yes;
        } else if answer.should_close() {
            self.closing = Closing::No;
        }
    }
}
