//! A matte wall that faces the camera, for tests that need to know every input.

use crate::rig::Gpu;
use velatura_rays::{Depth, Frame};
use wgpu::Texture;

#[derive(Clone)]
pub struct Wall {
    pub color: Texture,
    pub depth: Texture,
    pub motion: Texture,
    pub normal: Texture,
    pub diffuse: Texture,
    pub specular: Texture,
}

impl Wall {
    /// Grey, still and 4 away.
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let all = [[0.5, 0.5, 0.5, 1.0], [4.0; 4], [0.0; 4], [0.0, 0.0, 1.0, 1.0], [0.5; 4], [0.0; 4]];
        Self::of(all.map(|value| gpu.paint(size, |_, _| value)))
    }

    pub fn of([color, depth, motion, normal, diffuse, specular]: [Texture; 6]) -> Self {
        Self { color, depth, motion, normal, diffuse, specular }
    }

    pub fn frame(&self) -> Frame<'_> {
        let mut frame = Frame::new(&self.color, Depth::Linear(&self.depth), &self.motion);
        (frame.diffuse_albedo, frame.specular_albedo) = (Some(&self.diffuse), Some(&self.specular));
        frame.normal = Some(&self.normal);
        frame
    }
}

/// The same frame after a change.
pub fn with<'a>(mut frame: Frame<'a>, change: impl FnOnce(&mut Frame<'a>)) -> Frame<'a> {
    change(&mut frame);
    frame
}
