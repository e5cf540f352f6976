//! Which controls can have no effect.

use crate::controls::{Controls, Grade};
use crate::frame::{Encoding, Frame};
use crate::params::auto_mask_obstacle;
use crate::shape::Shape;

/// A control or an input that was set, but can have no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Idle {
    /// The name of the field of `Controls` or `Frame`, or `passes` or `scale`.
    pub name: &'static str,
    /// Why, as a clause: "auto mask is off".
    pub reason: &'static str,
}

/// The inputs that a network is known not to read. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unread {
    /// The style, which leaves its grade.
    pub style: bool,
    /// The value for skin.
    pub skin: bool,
    /// The noise.
    pub noise: bool,
}

/// Those of `controls` and of the inputs of `frame` that differ from their defaults to no purpose.
pub fn idle_controls(shape: &Shape, unread: Unread, frame: &Frame, controls: &Controls) -> Vec<Idle> {
    let (c, default) = (controls, Controls::default());
    let when = |holds: bool, reason: &'static str| holds.then_some(reason);
    let disabled = when(!c.enabled, "rendering is disabled");
    let unseen = disabled.or(when(c.intensity <= 0.0, "intensity is 0"));
    let obstacle = auto_mask_obstacle(frame, c);
    let no_auto_mask = when(!c.auto_mask, "auto mask is off").or(obstacle);
    let no_mask = when(frame.mask.is_none(), "there is no mask");
    let no_motion = when(frame.motion.is_none(), "there is no motion, so history is not used");
    let no_hdr = when(frame.encoding != Encoding::Hdr, "the source is not HDR");
    let no_correction = when(!c.ui_correction, "UI correction is off");
    let no_ui = frame.ui.or(frame.ui_alpha).or(frame.back_buffer).is_none();
    let no_depth = when(frame.depth.is_none(), "there is no depth");
    let no_style = when(unread.style && c.tone <= 0.0, "this model ignores it, and its grade needs a tone above 0");
    let no_skin = when(unread.skin, "this model does not tell skin apart");
    // Under a mask, auto mask still decides how the mask's structure is blended.
    let no_use_for_auto_mask = no_skin.filter(|_| frame.mask.is_none());
    let follows_structure = when(c.skin < 0.0, "negative skin follows structure");
    let no_noise = when(unread.noise, "this model does not read the noise");
    // The name, whether it is set, and what stands in its way.
    let rows = [
        ("style", c.style != default.style, no_style),
        ("tone", c.tone != default.tone, None),
        ("structure", c.structure != default.structure, None),
        ("auto_mask", c.auto_mask, obstacle.or(no_use_for_auto_mask)),
        ("skin", c.skin != default.skin, no_skin.or(no_auto_mask).or(follows_structure)),
        ("mask", frame.mask.is_some(), None),
        ("mask_blend", c.mask_blend != default.mask_blend, no_mask.or(no_auto_mask)),
        ("intensity", c.intensity > 1.0, no_mask.and(when(no_ui, "without a mask, more than 1 is the same as 1"))),
        ("color_strength", c.color_strength != default.color_strength, None),
        ("seed", c.seed != default.seed, no_noise),
        ("advance_seed", c.advance_seed, no_noise),
        ("noise", c.noise != default.noise, no_noise),
        ("motion", frame.motion.is_some(), None),
        ("off_screen", c.off_screen != default.off_screen, no_motion),
        ("confidence", frame.confidence.is_some(), no_motion),
        ("depth", frame.depth.is_some(), no_motion),
        ("depth_tolerance", c.depth_tolerance != default.depth_tolerance, no_depth.or(no_motion)),
        ("ui_correction", c.ui_correction, when(no_ui, "there is no UI image and no back buffer")),
        ("ui", frame.ui.is_some(), no_correction.or(when(frame.ui_alpha.is_some(), "the UI alpha takes its place"))),
        ("ui_alpha", frame.ui_alpha.is_some(), no_correction),
        ("grade", c.grade != Grade::default(), None),
        ("gain", c.gain != default.gain, None),
        ("paper_white", c.paper_white != default.paper_white, no_hdr),
        ("hdr_exposure", c.hdr_exposure != default.hdr_exposure, no_hdr),
        ("scale", shape.is_scaled(), None),
        ("transfer", c.transfer != default.transfer, when(!shape.is_scaled(), "the working scale is 1")),
        ("passes", shape.passes > 1, None),
        ("later_tone", c.later_tone != default.later_tone, when(shape.passes == 1, "there is only one pass")),
    ];
    let rows = rows.into_iter().map(|(name, set, reason)| (name, set, reason.or(unseen)));
    let back_buffer = ("back_buffer", frame.back_buffer.is_some() && c.enabled, no_correction);
    let idle = |(name, set, reason): (_, bool, Option<_>)| Some(Idle { name, reason: reason.filter(|_| set)? });
    rows.chain([back_buffer]).filter_map(idle).collect()
}
