//! The camera and the sun.

use crate::model::Model;
use crate::{Moment, Shot};
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4, vec3};
use std::f64::consts::TAU;

/// The tangent of half the view's angle, across the frame's shorter side.
const HALF_VIEW: f32 = 0.3;
/// Depth is this over the distance along the view.
const NEAR: f32 = 0.02;
const STEEPEST_PITCH: f64 = 1.55;

/// How a model is shown. Angles are a yaw from +z toward +x and a pitch, in radians, from a time.
pub(crate) struct Look {
    pub source: &'static str,
    pub camera: fn(f64) -> [f64; 2],
    pub lowest_pitch: f64,
    pub sun: fn(f64) -> [f64; 2],
    /// From the model and its animation.
    pub framing: fn(&Model, Option<usize>) -> Framing,
    /// Whether the floor reflects the model.
    pub mirror: bool,
}

pub(crate) struct Framing {
    /// Stands the model above the floor, which is y = 0.
    pub root: Mat4,
    pub target: Vec3,
    /// The radius and half the height of an upright cylinder around the target, which the view just holds.
    pub extent: [f32; 2],
    /// All that casts a shadow is this near to the target.
    pub shadow_radius: f32,
}

/// `Stage` in stage.wgsl: what one pass sees.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct View {
    clip: Mat4,
    clip_before: Mat4,
    sun_clip: Mat4,
    /// From a point of the frame, with z = 1, to the direction that it shows.
    rays: Mat4,
    pub eye: Vec3,
    time: f32,
    sun: Vec3,
    shadow_radius: f32,
    size: [f32; 2],
    /// -1 in a mirror.
    handedness: f32,
    padding: f32,
}

fn direction(yaw: f64, pitch: f64) -> Vec3 {
    let [(sin_yaw, cos_yaw), (sin_pitch, cos_pitch)] = [yaw, pitch].map(|angle| ((angle % TAU) as f32).sin_cos());
    vec3(sin_yaw * cos_pitch, sin_pitch, cos_yaw * cos_pitch)
}

/// To the world from a place whose z is `back`, and whose x is level.
fn facing(back: Vec3, place: Vec3) -> Mat4 {
    let right = Vec3::Y.cross(back).normalize();
    Mat4::from_cols(right.extend(0.0), back.cross(right).extend(0.0), back.extend(0.0), place.extend(1.0))
}

impl Look {
    fn camera_at(&self, target: Vec3, distance: f32, Moment { time, orbit }: Moment) -> Mat4 {
        let [yaw, pitch] = (self.camera)(time);
        let pitch = (pitch + f64::from(orbit.pitch)).clamp(self.lowest_pitch.max(-STEEPEST_PITCH), STEEPEST_PITCH);
        let back = direction(yaw + f64::from(orbit.yaw), pitch);
        facing(back, target + back * distance / orbit.zoom.clamp(0.01, 100.0))
    }

    /// The views of the sun, of the mirror in the floor, and of the camera.
    pub(super) fn views(&self, framing: &Framing, shot: &Shot) -> [View; 3] {
        let size = [shot.width as f32, shot.height as f32];
        let [x, y] = size.map(|side| HALF_VIEW * side / size[0].min(size[1]));
        let projection = Mat4::from_cols(Vec4::X / x, Vec4::Y / y, Vec4::NEG_W, Vec4::Z * NEAR);
        let [radius, half_height] = framing.extent;
        let distance = (radius * x.hypot(1.0) / x).max((half_height + 0.2 * radius) / y + radius);
        let [camera, camera_before] =
            [shot.now, shot.before].map(|moment| self.camera_at(framing.target, distance, moment));

        let [yaw, pitch] = (self.sun)(shot.now.time);
        let (sun, shadow_radius) = (direction(yaw, pitch), framing.shadow_radius);
        let squeeze = Mat4::from_translation(Vec3::Z * 0.5) * Mat4::from_scale(vec3(1.0, 1.0, 0.5) / shadow_radius);
        let seen = View {
            clip: projection * camera.inverse(),
            clip_before: projection * camera_before.inverse(),
            sun_clip: squeeze * facing(sun, framing.target).inverse(),
            rays: camera * Mat4::from_scale(vec3(x, y, -1.0)),
            eye: camera.w_axis.truncate(),
            time: shot.now.time as f32,
            sun,
            shadow_radius,
            size,
            handedness: 1.0,
            padding: 0.0,
        };
        let flip = vec3(1.0, -1.0, 1.0);
        let mirrored =
            View { clip: seen.clip * Mat4::from_scale(flip), eye: seen.eye * flip, handedness: -1.0, ..seen };
        [View { clip: seen.sun_clip, ..seen }, mirrored, seen]
    }
}
