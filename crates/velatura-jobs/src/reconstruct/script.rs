//! The script that renders a Blender scene for a reconstruction, for those who have no copy of the source.

use crate::{Error, Result};
use std::path::Path;
use velatura_media::Staged;

/// Writes the script. Its name must end in `.py`, so that a slip replaces no frame and no scene.
pub fn write_blender_script(path: &Path, overwrite: bool) -> Result<()> {
    if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("py")) {
        return Err(Error::usage(format!("{} is no name for a script; give one such as render.py", path.display())));
    }
    Ok(Staged::new(path, overwrite)?.write(velatura_rays::BLENDER_SCRIPT.as_bytes())?)
}
