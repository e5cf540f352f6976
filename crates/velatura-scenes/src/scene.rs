//! What a scene is asked for, and what it gives.

use crate::{Encoding, Error, ShaderError};
use wgpu::Texture;

/// A source of frames, with a shader that can be edited while it runs.
pub trait Scene: wgpu::WasmNotSend {
    /// Records one frame. The same shot gives the same bytes, whatever was drawn before, unless the scene
    /// accumulates frames: then the same shots since a `reset` do.
    ///
    /// The next call draws over the same textures, unless the size has changed.
    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, shot: &Shot) -> Result<Drawn, Error>;

    /// The WGSL in use: the part of the scene's shader that is meant to be edited.
    fn source(&self) -> &str;

    /// Replaces that WGSL. After an error, the scene and its source are as they were.
    fn set_source(&mut self, wgsl: &str) -> Result<(), ShaderError>;

    /// A browser compiles in the background, and may refuse an edit that `set_source` accepted. The scene goes on
    /// with its old source until the verdict, and this gives a refusal once. Elsewhere it gives nothing.
    fn late_error(&mut self) -> Option<ShaderError>;

    /// The names of the animations to choose from. The first plays at the start.
    fn animations(&self) -> &[String] {
        &[]
    }

    /// Plays one of [`Scene::animations`] in a loop. `None`, or an index past the end, shows the pose at rest.
    fn set_animation(&mut self, _index: Option<usize>) {}

    /// What the scene's file holds and the scene leaves out, a sentence each.
    fn notes(&self) -> &[String] {
        &[]
    }
}

/// The user's changes to a scene's own view. The default changes nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Orbit {
    /// Radians that the camera moves to its right, around its target.
    pub yaw: f32,
    /// Radians that it moves up. It stops short of the poles, and of a floor.
    pub pitch: f32,
    /// Divides the distance to the target.
    pub zoom: f32,
}

impl Default for Orbit {
    fn default() -> Self {
        Self::new(0.0, 0.0, 1.0)
    }
}

impl Orbit {
    /// See the fields.
    pub const fn new(yaw: f32, pitch: f32, zoom: f32) -> Self {
        Self { yaw, pitch, zoom }
    }
}

/// All that decides where things are in a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Moment {
    /// Scene time, in seconds.
    pub time: f64,
    /// The view.
    pub orbit: Orbit,
}

impl Moment {
    /// See the fields.
    pub const fn new(time: f64, orbit: Orbit) -> Self {
        Self { time, orbit }
    }
}

/// One frame to draw. Start from [`Shot::first`], and go on with [`Shot::next`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shot {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// What the frame shows.
    pub now: Moment,
    /// What the previous frame showed, which is where motion points.
    pub before: Moment,
    /// The frame's number, for a scene that samples at random.
    pub index: u32,
    /// Tells a scene that accumulates frames to forget them.
    pub reset: bool,
}

impl Shot {
    /// A frame with none before it: nothing has moved.
    pub const fn first(width: u32, height: u32, now: Moment) -> Self {
        Self { width, height, now, before: now, index: 0, reset: true }
    }

    /// The frame after this one.
    #[must_use]
    pub const fn next(&self, now: Moment) -> Self {
        Self { now, before: self.now, index: self.index.wrapping_add(1), reset: false, ..*self }
    }

    pub(crate) fn check(&self, device: &wgpu::Device) -> Result<(), Error> {
        let (Self { width, height, .. }, most) = (*self, device.limits().max_texture_dimension_2d);
        if width.min(height) == 0 || width.max(height) > most {
            return Err(Error::Shot(format!("a scene cannot be {width}x{height}: give sides of 1 to {most} pixels")));
        }
        let sound = |Moment { time, orbit }: &Moment| {
            time.is_finite() && [orbit.yaw, orbit.pitch, orbit.zoom].iter().all(|x| x.is_finite()) && orbit.zoom > 0.0
        };
        match [self.now, self.before].iter().find(|moment| !sound(moment)) {
            Some(moment) => Err(Error::Shot(format!("{moment:?} needs finite numbers, and a zoom above 0"))),
            None => Ok(()),
        }
    }
}

/// A frame's textures, named as the fields of `velatura::pass::PassFrame` that they go into.
///
/// Each has the shot's size, one sample, and the usages `TEXTURE_BINDING` and `COPY_SRC`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Drawn {
    /// Opaque `Rgba16Float`.
    pub color: Texture,
    /// What the numbers of `color` mean.
    pub encoding: Encoding,
    /// The way from each pixel to where it was in the previous frame, in pixels with y down, so `motion_scale` is 1.
    pub motion: Option<Texture>,
    /// Reversed depth: inversely proportional to the distance along the view, and 0 in the sky.
    pub depth: Option<Texture>,
}
