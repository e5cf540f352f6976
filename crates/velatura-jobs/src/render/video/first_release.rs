//! The `job.txt` of release 0.1.0, whose unfinished renders still resume.
//!
//! It held the `Debug` text of that release's types, which is written out here so that the types are free to change. It
//! knew a model by its name, and said nothing of the precision or the warm-up.

use super::opened::OpenedVideo;
use crate::render::context::Context;
use crate::render::plan::PlannedFile;
use crate::settings::{Setting, Settings};
use std::path::Path;
use velatura::Controls;

/// What that release called `built-in`.
pub const BUILT_IN: &str = "built-in-1";

/// All the settings that it had. A render with any other set is not one of its renders.
const SETTINGS: &str = "enabled style tone structure auto_mask skin mask_blend intensity color_strength seed \
    advance_seed noise off_screen depth_tolerance ui_correction black white temperature tint exposure contrast zones \
    gamma saturation vibrance gain paper_white hdr_exposure transfer later_tone model variant backend precision device \
    scale passes encoding alpha format compare quality layer page mask rect ui ui_alpha back_buffer motion \
    motion_preset motion_channels motion_scale depth from to warm_up lossless codec encoder_args matrix curve";

/// Whether the render that `earlier` describes began with that release's built-in model.
pub fn began_with_built_in(earlier: &str) -> bool {
    earlier.starts_with("model built-in\n")
}

/// Whether `earlier` is what that release would have written for this job.
pub fn describes(
    earlier: &str,
    context: &Context,
    file: &PlannedFile,
    video: &OpenedVideo,
    model: &str,
    encoder: &str,
) -> bool {
    let settings = context.settings;
    let is_new = |setting: &Setting| !SETTINGS.split(' ').any(|name| name == setting.name());
    if Setting::all().filter(is_new).any(|setting| settings.is_set(setting.name())) {
        return false;
    }
    let model = match model {
        BUILT_IN => "built-in",
        "built-in" => return false,
        name => name,
    };
    let stamp = |path: &Path| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let files: Vec<_> = [file.input.path.as_path()].into_iter().chain(settings.overlay_paths()).map(stamp).collect();
    let stream = &video.source.stream;
    let size = format!("Stream {{ planes: Planes {{ width: {}, height: {},", stream.planes.width, stream.planes.height);
    let tags = format!(
        "Tags {{ matrix: {:?}, primaries: {:?}, transfer: {:?},",
        stream.tags.matrix, stream.tags.primaries, stream.tags.transfer
    );
    let head = format!("model {model}\nfiles {files:?}\n{size}");
    let tail = format!("\n{}\n{}\nencoder {encoder}\n", controls(&context.controls), shape(settings, video));
    // The rest of the stream's line follows from the file, whose length and time are the same.
    earlier.starts_with(&head) && earlier.contains(&tags) && earlier.ends_with(&tail)
}

fn controls(c: &Controls) -> String {
    let Controls { enabled, style, tone, structure, auto_mask, skin, mask_blend, intensity, color_strength, .. } = c;
    let Controls { seed, advance_seed, noise, off_screen, depth_tolerance, ui_correction, grade, gain, .. } = c;
    let Controls { paper_white, hdr_exposure, transfer, later_tone, .. } = c;
    let velatura::Grade {
        black, white, temperature, tint, exposure, contrast, zones, gamma, saturation, vibrance, ..
    } = grade;
    format!(
        "Controls {{ enabled: {enabled:?}, style: {style:?}, tone: {tone:?}, structure: {structure:?}, \
         auto_mask: {auto_mask:?}, skin: {skin:?}, mask_blend: {mask_blend:?}, intensity: {intensity:?}, \
         color_strength: {color_strength:?}, seed: {seed:?}, advance_seed: {advance_seed:?}, noise: {noise:?}, \
         off_screen: {off_screen:?}, depth_tolerance: {depth_tolerance:?}, ui_correction: {ui_correction:?}, \
         grade: Grade {{ black: {black:?}, white: {white:?}, temperature: {temperature:?}, tint: {tint:?}, \
         exposure: {exposure:?}, contrast: {contrast:?}, zones: {zones:?}, gamma: {gamma:?}, \
         saturation: {saturation:?}, vibrance: {vibrance:?} }}, gain: {gain:?}, paper_white: {paper_white:?}, \
         hdr_exposure: {hdr_exposure:?}, transfer: {transfer:?}, later_tone: {later_tone:?} }}"
    )
}

fn shape(settings: &Settings, video: &OpenedVideo) -> String {
    let Settings { scale, passes, compare, from, to, .. } = settings;
    format!("({scale:?}, {passes:?}, {compare:?}, {:?}, {from:?}, {to:?})", video.clip.tracking)
}
