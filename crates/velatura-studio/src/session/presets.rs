//! Loading and saving presets.

use super::{Notice, Session};
use crate::export::Export;
use crate::mask::Painted;
use crate::options::{File, PresetMask};
use crate::platform;

impl Session {
    /// Takes all of a preset, as one step, or nothing of it. One without a mask leaves the painted one.
    pub(super) fn open_preset(&mut self, file: File) {
        let (gpu, name) = (self.rig.gpu.clone(), file.name());
        let work = async move {
            let preset = platform::open_preset(file).await?;
            let mask = match preset.mask.clone() {
                Some(file) => Some((file.path.clone(), Painted::open(gpu, file).await?)),
                None => None,
            };
            Ok((preset, mask))
        };
        self.start(work, move |session, (preset, mask)| {
            session.settings = preset.settings;
            session.has_sample_upscale = false;
            if let Some((path, painted)) = mask {
                session.mask.load(path, painted);
            }
            session.notices.push(Notice::new(format!("Loaded {name}")));
            if !preset.left_out.is_empty() {
                let text = format!("The studio and its command leave out these of it: {}", preset.left_out.join(", "));
                session.notices.push(Notice::new(text));
            }
        });
    }

    /// A mask that is in no file yet is saved beside the preset.
    pub fn save_preset(&mut self, export: Export) {
        let (path, picture) = (export.path.clone(), self.mask.picture());
        let mask = match (&picture, self.mask.path()) {
            (None, _) => PresetMask::None,
            (Some(_), Some(path)) => PresetMask::Stored(path.to_owned()),
            (Some(picture), None) => PresetMask::Unsaved(self.mask_part(picture)),
        };
        self.start(platform::save_preset(export, self.settings.clone(), mask), move |session, mask_path| {
            session.saved(&path, Vec::new());
            if let Some((mask_path, picture)) = mask_path.zip(picture) {
                session.saved(&mask_path, Vec::new());
                session.mask.note_stored(mask_path, picture);
            }
        });
    }
}
