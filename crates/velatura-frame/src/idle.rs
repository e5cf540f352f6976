//! Which controls can have no effect.

use crate::controls::{Control, Controls, Grade};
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
    let c = controls;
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
    let obstacle_of = |control: &str| match control {
        "style" => no_style,
        "auto_mask" => obstacle.or(no_use_for_auto_mask),
        "skin" => no_skin.or(no_auto_mask).or(follows_structure),
        "mask_blend" => no_mask.or(no_auto_mask),
        "intensity" => no_mask.and(when(no_ui, "without a mask, more than 1 is the same as 1")),
        "seed" | "advance_seed" | "noise" => no_noise,
        "off_screen" => no_motion,
        "depth_tolerance" => no_depth.or(no_motion),
        "ui_correction" => when(no_ui, "there is no UI image and no back buffer"),
        "paper_white" | "hdr_exposure" => no_hdr,
        "transfer" => when(!shape.is_scaled(), "the working scale is 1"),
        "later_tone" => when(shape.passes == 1, "there is only one pass"),
        _ => None,
    };
    // Controls are asked about with the grade taken out, which has one name below.
    let ungraded = Controls { grade: Grade::default(), ..*c };
    let is_set = |control: &Control| match control.name {
        "enabled" => false,
        "intensity" => c.intensity > 1.0,
        _ => !control.is_default(&ungraded),
    };
    // The name, whether it is set, and what stands in its way.
    let of_controls = Control::all().iter().map(|control| (control.name, is_set(control), obstacle_of(control.name)));
    let others = [
        ("grade", c.grade != Grade::default(), None),
        ("mask", frame.mask.is_some(), None),
        ("motion", frame.motion.is_some(), None),
        ("confidence", frame.confidence.is_some(), no_motion),
        ("depth", frame.depth.is_some(), no_motion),
        ("ui", frame.ui.is_some(), no_correction.or(when(frame.ui_alpha.is_some(), "the UI alpha takes its place"))),
        ("ui_alpha", frame.ui_alpha.is_some(), no_correction),
        ("scale", shape.is_scaled(), None),
        ("passes", shape.passes > 1, None),
    ];
    let mut idle = Vec::new();
    for (name, is_set, obstacle) in of_controls.chain(others) {
        if is_set && let Some(reason) = obstacle.or(unseen) {
            idle.push(Idle { name, reason });
        }
    }
    // A back buffer shows at any intensity, and is all that a disabled frame shows.
    let has_back_buffer = frame.back_buffer.is_some() && c.enabled;
    if has_back_buffer && let Some(reason) = no_correction {
        idle.push(Idle { name: "back_buffer", reason });
    }
    idle
}
