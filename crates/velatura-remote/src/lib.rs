//! What the command and the Vulkan layer share: where the layer's files lie, and how the two talk.
//!
//! They talk through files under the user's home. Steam's container shares that, and neither the runtime folder nor,
//! always, process numbers. Nothing listens on a socket, and only the user can open the folder.
#![cfg(target_os = "linux")]
#![forbid(unsafe_code)]

mod folders;
mod mailbox;
mod manifest;

pub use folders::Folders;
pub use mailbox::{Mailbox, Order, Program, Status, Window};
pub use manifest::{LIBRARY, Manifest, SWITCH};

use std::io::{self, Write};
use std::path::Path;

/// Writes under a temporary name and renames, so that a reader never sees a part.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
