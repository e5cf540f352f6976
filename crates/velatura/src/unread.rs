//! What the built-in models leave unread, so that a control which they ignore can be named.

use crate::Model;
use velatura_frame::Unread;

/// Of any other model nothing is known, so it is taken to read every input.
pub(crate) fn unread_by(model: &Model) -> Unread {
    match model.name() {
        "built-in" => Unread { style: true, skin: true, noise: false },
        "built-in-1" => Unread { style: true, skin: true, noise: true },
        _ => Unread::default(),
    }
}
