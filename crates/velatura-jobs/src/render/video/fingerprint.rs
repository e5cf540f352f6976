//! All that decides a video's frames, as text, so that a later run continues the same job and no other.
//!
//! Unfinished renders hold this text in their `job.txt`, so a line keeps its form, and a new one appears only when its
//! setting is in use.

use super::first_release;
use super::opened::{OpenedVideo, job_to_continue};
use crate::Result;
use crate::render::context::Context;
use crate::render::plan::PlannedFile;
use crate::render::session::Session;
use crate::settings::{MotionSource, Settings};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::UNIX_EPOCH;
use velatura_media::video::Parts;

const HEADING: &str = "# An unfinished render, in version 2 of this file.\n";

/// Loads the model with its digest if a video will need that, before pictures load it without.
pub fn prepare_model(context: &Context, session: &mut Session, videos: &[PlannedFile]) -> Result<()> {
    let mut encoded = videos.iter().filter(|file| file.is_due() && file.encoded_container().is_some()).peekable();
    if encoded.peek().is_none() {
        return Ok(());
    }
    session.model_digest()?;
    let began_with_first_model = |file: &&PlannedFile| {
        Parts::earlier_job(&file.output).is_some_and(|it| first_release::began_with_built_in(&it))
    };
    if context.request.resume
        && session.model()?.name() == "built-in"
        && let Some(file) = encoded.find(began_with_first_model)
    {
        let (output, model) = (file.output.display(), first_release::BUILT_IN);
        context.observer.note(&format!("{output} began with the model {model}, so this run uses that"));
        session.switch_model(model);
        session.model_digest()?;
    }
    Ok(())
}

/// `encoder` is all that decides how the frames are encoded.
pub fn fingerprint(
    context: &Context,
    session: &mut Session,
    file: &PlannedFile,
    video: &OpenedVideo,
    encoder: &str,
) -> Result<String> {
    let asked = context.settings;
    // Two ways to ask for the same frames give the same text.
    let usual = Settings::default();
    let settings = Settings {
        upscale: usual.upscale,
        size: video.clip.upscaled.map(|size| size.map(|side| side as u32)),
        motion: asked.motion.clone().filter(|motion| *motion != MotionSource::Estimate),
        from: asked.from.filter(|&from| from > 0.0),
        // The output's name has said this, and the others are for pictures.
        format: usual.format,
        view: usual.view,
        layer: usual.layer,
        page: usual.page,
        encoding: usual.encoding,
        alpha: usual.alpha,
        ..asked.clone()
    };
    let mut text = format!("{HEADING}{}", settings.fingerprint(&session.model_digest()?));
    let stream = &video.source.stream;
    let (width, height) = (stream.planes.width, stream.planes.height);
    text += &format!("source = \"{width}x{height} at {}, {}\"\n", stream.rate, stamp(&file.input.path));
    for (name, path) in asked.overlays() {
        text += &format!("{name}_file = \"{}\"\n", stamp(path));
    }
    if context.request.stand_in {
        text += "stand_in = true\n";
    }
    Ok(text + &format!("encoding_with = {encoder}\n"))
}

/// The text for the output's folder of parts. An earlier release's is kept, if it means the same.
pub fn job_text(
    context: &Context,
    session: &mut Session,
    file: &PlannedFile,
    video: &OpenedVideo,
    encoder: &str,
) -> Result<String> {
    if let Some(earlier) = job_to_continue(context, file)
        && first_release::describes(&earlier, context, file, video, session.model()?.name(), encoder)
    {
        return Ok(earlier);
    }
    fingerprint(context, session, file, video, encoder)
}

/// The names in the lines by which the unfinished render of `output` differs from `text`.
pub fn differences(output: &Path, text: &str) -> Vec<String> {
    let Some(earlier) = Parts::earlier_job(output).filter(|earlier| earlier.starts_with(HEADING)) else {
        return Vec::new();
    };
    let earlier: BTreeSet<_> = earlier.lines().collect();
    let now: BTreeSet<_> = text.lines().collect();
    let names: BTreeSet<_> = earlier.symmetric_difference(&now).filter_map(|line| line.split(" = ").next()).collect();
    let spelt = |name: &str| match name {
        "source" => "the source".to_owned(),
        "encoding_with" => "the encoder's options".to_owned(),
        name => format!("`{}`", name.trim_end_matches("_file")),
    };
    names.into_iter().map(spelt).collect()
}

/// A file's length and time, which change when it does.
fn stamp(path: &Path) -> String {
    let Ok(file) = path.metadata() else { return "a pipe".into() };
    let time = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    format!("{} bytes of {}.{:09}", file.len(), time.as_secs(), time.subsec_nanos())
}
