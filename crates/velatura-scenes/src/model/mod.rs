//! Meshes, materials and their animations in memory, whether a file or code made them.

mod animation;
mod bounds;
mod material;
mod pose;

pub(crate) use animation::{Animation, Channel, Interpolation, Property};
pub(crate) use material::{Factors, Image, Material, Texture};
pub(crate) use pose::Pose;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Quat, Vec3};
use std::ops::Range;

/// Every index in it is in range, and it has at least one instance.
#[derive(Default)]
pub(crate) struct Model {
    pub nodes: Vec<Node>,
    /// Each node, with its parent, which comes earlier.
    pub order: Vec<(usize, Option<usize>)>,
    /// The joints of every skin: a node and its inverse bind matrix.
    pub joints: Vec<(usize, Mat4)>,
    /// The morph weights of every node, at rest.
    pub weights: Vec<f32>,
    pub parts: Vec<Part>,
    pub instances: Vec<Instance>,
    pub materials: Vec<Material>,
    pub images: Vec<Image>,
    pub animations: Vec<Animation>,
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    /// Stands in for the three above.
    pub matrix: Option<Mat4>,
    /// Its share of the model's morph weights.
    pub weights: Range<usize>,
}

impl Node {
    pub(crate) fn new(translation: Vec3, rotation: Quat, scale: Vec3) -> Self {
        Self { translation, rotation, scale, matrix: None, weights: 0..0 }
    }
}

/// `Vertex` in mesh.wgsl. A normal or a tangent of 0 is found from the triangle.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Vertex {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub tangent: [f32; 4],
    /// Two sets of texture coordinates.
    pub uv: [[f32; 2]; 2],
    pub color: [f32; 4],
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

/// Triangles with one material.
#[derive(Clone, Default)]
pub(crate) struct Part {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    /// For each morph target and vertex, the change of position and of normal.
    pub morphs: Vec<[Vec3; 2]>,
    pub material: usize,
}

impl Part {
    pub(crate) fn targets(&self) -> usize {
        self.morphs.len() / self.vertices.len()
    }
}

/// A part in its place.
#[derive(Clone, Copy)]
pub(crate) struct Instance {
    pub part: usize,
    pub node: usize,
    /// The first of its skin's joints.
    pub skin: Option<usize>,
}
