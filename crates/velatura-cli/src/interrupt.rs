//! Ctrl-C, and its kin from the system. The first asks for an orderly stop, and the second stops at once.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

static REQUESTED: AtomicBool = AtomicBool::new(false);

pub fn watch() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Without a handler the process just ends, and so do its children once their pipes close.
        let _ = ctrlc::set_handler(|| {
            if REQUESTED.swap(true, Ordering::Relaxed) {
                std::process::exit(1);
            }
            let note = b"\nnote: finishing what is under way; interrupt again to stop at once\n";
            let _ = std::io::Write::write_all(&mut std::io::stderr(), note);
        });
    });
}

pub fn request() {
    REQUESTED.store(true, Ordering::Relaxed);
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
