//! A mesh's primitives, as lists of triangles.

use super::accessor::{Data, Numbers};
use super::material::Materials;
use super::{Result, valid};
use crate::model::{Model, Part, Vertex};
use glam::Vec3;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};

/// Gives nothing for a primitive with no triangles.
pub(super) fn load(
    data: &mut Data,
    primitive: &Primitive,
    materials: &mut Materials,
    model: &mut Model,
) -> Result<Option<Part>> {
    let mode = valid(&primitive.mode, "mode")?;
    if !matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
        model.notes.push("Points and lines are left out.".into());
        return Ok(None);
    }
    let Some(&positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else { return Ok(None) };
    let positions = data.read(positions, &[3])?;
    super::at_most(positions.count() as u64, 1 << 24, "vertices in one primitive")?;
    let corners = match primitive.indices {
        Some(indices) => data.read(indices, &[1])?.values.iter().map(|&index| index as u32).collect(),
        None => (0..positions.count() as u32).collect(),
    };
    let mut indices = triangles(mode, corners);
    let used = keep_used(&mut indices, positions.count())?;
    if used.is_empty() {
        return Ok(None);
    }
    let targets = primitive.targets.as_deref().unwrap_or_default();
    data.spend(indices.len() as u64 + used.len() as u64 * (size_of::<Vertex>() as u64 / 4 + 6 * targets.len() as u64))?;

    let material = materials.get(data, primitive.material, model)?;
    let mut attributes = Attributes { data, primitive, count: positions.count() };
    let vertices = attributes.vertices(&positions, &used, &material.sets)?;
    let mut morphs = Vec::new();
    for target in targets {
        let changes = [attributes.read(target.positions, &[3])?, attributes.read(target.normals, &[3])?];
        morphs.extend(used.iter().map(|&i| changes.each_ref().map(|change| Vec3::from(or(change, i, [0.0; 3])))));
    }
    Ok(Some(Part { vertices, indices, morphs, material: material.index }))
}

fn triangles(mode: Mode, mut corners: Vec<u32>) -> Vec<u32> {
    let threes = corners.windows(3);
    match mode {
        Mode::TriangleStrip => {
            threes.enumerate().flat_map(|(i, three)| [three[0], three[1 + i % 2], three[2 - i % 2]]).collect()
        }
        Mode::TriangleFan => threes.flat_map(|three| [three[1], three[2], corners[0]]).collect(),
        _ => {
            corners.truncate(corners.len() / 3 * 3);
            corners
        }
    }
}

/// Lists the vertices that `indices` use, and numbers them anew. Many primitives may share one list of vertices.
fn keep_used(indices: &mut [u32], count: usize) -> Result<Vec<usize>> {
    // One more than each vertex's new index, or 0.
    let (mut places, mut used) = (vec![0; count], Vec::new());
    for index in indices {
        let place = places.get_mut(*index as usize).ok_or_else(|| format!("it has no vertex {index}, only {count}"))?;
        if *place == 0 {
            used.push(*index as usize);
            *place = used.len() as u32;
        }
        *index = *place - 1;
    }
    Ok(used)
}

fn or<const N: usize>(numbers: &Option<Numbers>, index: usize, default: [f32; N]) -> [f32; N] {
    numbers.as_ref().map_or(default, |numbers| numbers.get(index, default))
}

struct Attributes<'a, 'b> {
    data: &'a mut Data<'b>,
    primitive: &'a Primitive,
    count: usize,
}

impl Attributes<'_, '_> {
    fn read(&mut self, index: Option<Index<Accessor>>, widths: &[usize]) -> Result<Option<Numbers>> {
        let Some(index) = index else { return Ok(None) };
        let numbers = self.data.read(index, widths)?;
        if numbers.count() < self.count {
            return Err(format!("accessor {index} has {} elements for {} vertices", numbers.count(), self.count));
        }
        Ok(Some(numbers))
    }

    fn named(&mut self, semantic: Semantic, widths: &[usize]) -> Result<Option<Numbers>> {
        self.read(self.primitive.attributes.get(&Valid(semantic)).copied(), widths)
    }

    fn vertices(&mut self, positions: &Numbers, used: &[usize], sets: &[u32]) -> Result<Vec<Vertex>> {
        let normals = self.named(Semantic::Normals, &[3])?;
        let tangents = self.named(Semantic::Tangents, &[4])?;
        let colors = self.named(Semantic::Colors(0), &[4, 3])?;
        let mut uvs = [None, None];
        for (uv, &set) in uvs.iter_mut().zip(sets) {
            *uv = self.named(Semantic::TexCoords(set), &[2])?;
        }
        let mut influences = Vec::new();
        for set in 0..8 {
            influences.extend(self.named(Semantic::Joints(set), &[4])?.zip(self.named(Semantic::Weights(set), &[4])?));
        }
        let vertex = |&i: &usize| {
            let position = positions.get(i, [f32::NAN; 3]);
            if Vec3::from(position).is_nan() {
                return Err(format!("the position of vertex {i} is not finite"));
            }
            let (joints, weights) = heaviest(&influences, i);
            let (normal, tangent, color) =
                (or(&normals, i, [0.0; 3]), or(&tangents, i, [0.0; 4]), or(&colors, i, [1.0; 4]));
            let uv = uvs.each_ref().map(|uv| or(uv, i, [0.0; 2]));
            Ok(Vertex { position, normal, tangent, uv, color, joints, weights })
        };
        used.iter().map(vertex).collect()
    }
}

/// A vertex's four heaviest joints, from the heaviest, with weights that sum to 1. Without a skin, all are 0.
fn heaviest(influences: &[(Numbers, Numbers)], vertex: usize) -> ([u16; 4], [f32; 4]) {
    if influences.is_empty() {
        return Default::default();
    }
    let pairs = influences.iter().flat_map(|(joints, weights)| {
        std::iter::zip(joints.get(vertex, [0.0; 4]), weights.get(vertex, [0.0; 4]).map(|weight| weight.clamp(0.0, 1e6)))
    });
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
    let sum: f32 = pairs[..4].iter().map(|(_, weight)| weight).sum();
    let weights = if sum > 0.0 { std::array::from_fn(|i| pairs[i].1 / sum) } else { [1.0, 0.0, 0.0, 0.0] };
    (std::array::from_fn(|i| if weights[i] > 0.0 { pairs[i].0 as u16 } else { 0 }), weights)
}
