//! The thread that hears the user: through the settings file, the command and the hotkey.

use crate::config::Config;
use crate::hotkey::Keyboard;
use crate::panel::Panel;
use std::time::{Duration, SystemTime};
use velatura_remote::Mailbox;

/// Shorter than the quickest press of a key.
const PAUSE: Duration = Duration::from_millis(30);

/// Reads the settings, and goes on watching for as long as the program runs.
pub fn start(panel: &'static Panel) -> std::io::Result<()> {
    let mailbox = Mailbox::open(&panel.folders)
        .inspect_err(|error| panel.report(format!("the command cannot reach this program: {error}")));
    let mut watcher = Watcher { panel, mailbox: mailbox.ok(), keyboard: None, edition: None };
    watcher.read_settings();
    std::thread::Builder::new().name("velatura watch".into()).spawn(move || watcher.watch())?;
    Ok(())
}

struct Watcher {
    panel: &'static Panel,
    mailbox: Option<Mailbox>,
    keyboard: Option<Keyboard>,
    /// When the settings that were last read had been written, and their length.
    edition: Option<(SystemTime, u64)>,
}

impl Watcher {
    fn watch(&mut self) {
        match Keyboard::connect() {
            Ok(keyboard) => self.keyboard = Some(keyboard),
            Err(_) => _ = self.panel.note("no hotkey without X11; bind a key to `velatura layer toggle`".into()),
        }
        loop {
            self.read_settings();
            self.read_keys();
            if let Some(Err(error)) = self.mailbox.as_ref().map(|mailbox| mailbox.serve(|order| self.panel.obey(order)))
            {
                self.panel.report(format!("the command cannot reach this program: {error}"));
            }
            std::thread::sleep(PAUSE);
        }
    }

    /// A file with a mistake leaves the settings as they were.
    fn read_settings(&mut self) {
        let path = self.panel.folders.settings();
        let edition = std::fs::metadata(&path).and_then(|file| Ok((file.modified()?, file.len()))).ok();
        if std::mem::replace(&mut self.edition, edition) == edition {
            return;
        }
        match crate::guarded(|| Config::read(&path, &self.panel.program)) {
            Ok(config) => {
                for name in &config.ignored {
                    self.panel.report(format!("{}: {name} is for files, and the layer ignores it", path.display()));
                }
                self.panel.configure(config);
            }
            Err(error) => self.panel.report(format!("{error:#}")),
        }
    }

    fn read_keys(&mut self) {
        let (Some(keyboard), Some(key)) = (&mut self.keyboard, self.panel.view().config.hotkey) else { return };
        match keyboard.look(key) {
            Ok(Some(order)) => _ = self.panel.obey(order),
            Ok(None) => {}
            Err(_) => self.keyboard = None,
        }
    }
}
