//! Files that the user picks or drops.

use super::Studio;
use super::dialog::Purpose;
use crate::options::{File, Role};
use crate::platform::{self, NoDialog};
use crate::session::Notice;
use crate::task::Task;
use eframe::egui::Context;

impl Studio {
    /// Asking again while the system's dialog has not answered, or has not even appeared, gives a typed path.
    pub(super) fn pick(&mut self, role: Role) {
        if !self.picking.is_running() {
            self.picking = Task::new(async move { (role, platform::pick(role).await) });
            self.waker.wake_by_ref();
        } else if platform::HAS_FILES {
            self.ask(Purpose::Open(role));
        }
    }

    /// **Open** takes all that can be dropped.
    pub(super) fn open(&mut self, role: Role, file: File) {
        match role {
            Role::Source => self.session.open_any(file),
            _ => self.session.open(role, file),
        }
    }

    pub(super) fn take_files(&mut self, context: &Context) {
        match self.picking.poll(&self.waker) {
            Some((role, Ok(Some(file)))) => self.open(role, file),
            Some((role, Ok(None))) if platform::HAS_FILES => {
                let notice = Notice::new("No file was chosen. If no dialog appeared, drop the file on the window, or:");
                self.session.notices.push(Notice { offers_typing: Some(role), ..notice });
            }
            Some((role, Err(NoDialog))) if platform::HAS_FILES => self.ask(Purpose::Open(role)),
            Some((_, Err(NoDialog))) => {
                let advice = "the browser did not show its dialog: try again, or drop the file on the page";
                self.session.notices.push(anyhow::anyhow!(advice).into());
            }
            _ => {}
        }
        for file in context.input(|input| input.raw.dropped_files.clone()) {
            self.session.start(platform::dropped(file), |session, file| session.open_any(file));
        }
    }
}
