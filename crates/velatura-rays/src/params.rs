//! A frame's numbers as the shaders read them. Matrices are composed in double precision, and rounded once.

use crate::error::{Result, require};
use crate::{Camera, Depth, Frame};
use bytemuck::{Pod, Zeroable};
use glam::{DMat4, DVec4};
use wgpu::TextureFormat;

/// Mirrors shaders/common.wgsl, which says what the fields mean.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Params {
    unproject: [f32; 16],
    to_previous_view: [f32; 16],
    previous_projection: [f32; 16],
    to_ray: [[f32; 16]; 2],
    depth_to_z: [[f32; 4]; 2],
    size: [u32; 2],
    previous_size: [u32; 2],
    pub output_size: [u32; 2],
    jitter: [f32; 2],
    motion_scale: [f32; 2],
    jitter_change: [f32; 2],
    z_to_w: [f32; 2],
    depth_origin: f32,
    forward: f32,
    far: f32,
    exposure: f32,
    pub albedo_floor: f32,
    pub halo_limit: f32,
    flags: u32,
}

/// Linear depth from here on is sky.
const SKY: f32 = 1e9;

/// What a stage remembers of a frame.
#[derive(Clone, Copy)]
pub(crate) struct Previous {
    size: [u32; 2],
    jitter: [f32; 2],
    camera: Option<Camera>,
    /// Whether the frame went into the stage's history.
    pub has_history: bool,
}

impl Previous {
    pub fn of(frame: &Frame, has_history: bool) -> Self {
        Self { size: frame.size, jitter: frame.jitter, camera: frame.camera, has_history }
    }
}

impl Params {
    pub fn new(frame: &Frame, previous: Option<Previous>) -> Result<Self> {
        let previous = previous.filter(|_| !frame.reset).unwrap_or(Previous::of(frame, false));
        let in_uv = |pixels: [f32; 2], size: [u32; 2]| [0, 1].map(|axis| pixels[axis] / size[axis] as f32);
        let (jitter, previous_jitter) = (in_uv(frame.jitter, frame.size), in_uv(previous.jitter, previous.size));
        let mut params = Self {
            size: frame.size,
            previous_size: previous.size,
            output_size: frame.size,
            jitter: frame.jitter,
            motion_scale: in_uv(frame.motion_scale, frame.size),
            jitter_change: [0, 1].map(|axis| previous_jitter[axis] - jitter[axis]),
            forward: -1.0,
            far: SKY,
            exposure: frame.exposure,
            flags: flags(frame, previous.has_history),
            ..Self::zeroed()
        };
        match frame.camera {
            Some(camera) => params.set_camera(camera, previous.camera.unwrap_or(camera), frame.depth)?,
            None => {
                let is_linear = matches!(frame.depth, Depth::Linear(_));
                require!(is_linear, Input, "hardware depth needs the frame's camera: give it, or give linear depth");
            }
        }
        Ok(params)
    }

    fn set_camera(&mut self, camera: Camera, previous: Camera, depth: Depth) -> Result<()> {
        let projection = wide(camera.view_to_clip);
        let clip_to_view = invert("view-to-clip", projection)?;
        let (view_to_world, unproject) = inverses(camera)?;
        self.unproject = narrow(unproject);
        self.to_previous_view = narrow(wide(previous.world_to_view) * view_to_world);
        self.previous_projection = narrow(wide(previous.view_to_clip));
        self.z_to_w = [camera.view_to_clip[2][3], camera.view_to_clip[3][3]];

        // Depth is measured from the far plane, where a subtraction in the shader loses nothing.
        self.depth_origin = if matches!(depth, Depth::Standard(_)) { 1.0 } else { 0.0 };
        let mut from_far = clip_to_view;
        from_far.w_axis += clip_to_view.z_axis * f64::from(self.depth_origin);
        self.depth_to_z = [2, 3].map(|row| from_far.row(row).to_array().map(|x| x as f32));

        let z_at = |depth: f64| {
            let point = clip_to_view * DVec4::new(0.0, 0.0, depth, 1.0);
            (point.z / point.w) as f32
        };
        let is_perspective = self.z_to_w[0] != 0.0;
        // Away from the camera, a perspective's w grows. An orthographic camera has only its depth to tell by.
        let deeper =
            if matches!(depth, Depth::Reversed(_)) { z_at(0.25) - z_at(0.75) } else { z_at(0.75) - z_at(0.25) };
        self.forward = if is_perspective { self.z_to_w[0] } else { deeper }.signum();
        for (to_ray, camera) in self.to_ray.iter_mut().zip([camera, previous]) {
            let ((view_to_world, unproject), w) = (inverses(camera)?, camera.view_to_clip[2][3].into());
            let step = DMat4::from_diagonal(DVec4::new(w, w, 1.0, 0.0) * f64::from(self.forward));
            *to_ray = narrow(view_to_world * unproject * step);
        }
        if let Depth::Linear(_) = depth {
            // Rounding must not bring the far plane itself back from the sky.
            self.far = (z_at(0.0).abs().max(z_at(1.0).abs()) * 0.999).min(SKY);
        } else {
            let cure = "give `Depth::Reversed` for a projection that takes the near plane to 1, else `Depth::Standard`";
            require!(deeper * self.forward > 0.0, Input, "the projection's depth runs the other way: {cure}");
            self.far = self.depth_origin;
        }
        Ok(())
    }
}

/// From view space to world space, and from (x w, y w, view z, 1) to view space.
fn inverses(camera: Camera) -> Result<(DMat4, DMat4)> {
    let projection = wide(camera.view_to_clip);
    let across = DMat4::from_cols(projection.row(0), projection.row(1), DVec4::Z, DVec4::W).transpose();
    Ok((invert("world-to-view", wide(camera.world_to_view))?, invert("view-to-clip", across)?))
}

/// In the order of their bits.
fn flags(frame: &Frame, has_history: bool) -> u32 {
    use TextureFormat::{Bgra8Unorm, Rgb10a2Unorm, Rgba8Unorm, Rgba16Unorm};
    let normal_format = frame.normal.map(wgpu::Texture::format);
    let flags = [
        has_history,
        frame.camera.is_some(),
        matches!(frame.depth, Depth::Linear(_)),
        matches!(frame.depth, Depth::Reversed(_)),
        frame.motion_has_depth,
        frame.roughness.is_some(),
        frame.emission.is_some(),
        matches!(normal_format, Some(Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm | Rgba16Unorm)),
        frame.motion_has_jitter,
    ];
    (0..).zip(flags).map(|(bit, is_set)| u32::from(is_set) << bit).sum()
}

pub(crate) fn wide(columns: [[f32; 4]; 4]) -> DMat4 {
    DMat4::from_cols_array_2d(&columns.map(|column| column.map(f64::from)))
}

pub(crate) fn narrow(matrix: DMat4) -> [f32; 16] {
    matrix.to_cols_array().map(|x| x as f32)
}

/// A matrix is singular if the rounding of its entries could account for its whole determinant.
fn invert(name: &str, matrix: DMat4) -> Result<DMat4> {
    let inverse = (matrix.is_finite() && matrix.determinant() != 0.0).then(|| matrix.inverse());
    let sensitivity = |inverse: &DMat4| (0..4).map(|i| matrix.row(i).abs().dot(inverse.col(i).abs())).sum::<f64>();
    let is_sound = |inverse: &DMat4| sensitivity(inverse) < 1e7 && narrow(*inverse).iter().all(|x| x.is_finite());
    inverse.filter(is_sound).ok_or_else(|| crate::Error::Input(format!("the {name} matrix is singular or not finite")))
}
