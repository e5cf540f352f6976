//! The tree of nodes, and the meshes and skins that the scene puts on it.

use super::accessor::Data;
use super::material::Materials;
use super::{Result, at_most, item, mesh};
use crate::model::{Instance, Model, Node};
use glam::{Mat4, Quat, Vec3};
use gltf::json::{self, Index, Root};
use std::collections::HashMap;
use std::ops::Range;

/// Of nodes, of joints, of morph weights and of placed primitives, each.
const MOST_ITEMS: u64 = 250_000;
const MOST_TRIANGLES: u64 = 100_000_000;

pub(super) fn load(data: &mut Data, model: &mut Model) -> Result<()> {
    let root = data.root;
    at_most(root.nodes.len() as u64, MOST_ITEMS, "nodes")?;
    model.nodes = root.nodes.iter().map(at_rest).collect();
    model.order = parents_first(root)?;
    let mut placer = Placer::default();
    for index in shown(root, &model.order)? {
        placer.place(data, index, model).map_err(|cause| format!("node {index}: {cause}"))?;
    }
    // Neighbours with one part are drawn in one call.
    model.instances.sort_by_key(|instance| instance.part);
    Ok(())
}

fn at_rest(node: &json::Node) -> Node {
    let rotation = node.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0));
    let plain =
        Node::new(node.translation.unwrap_or_default().into(), rotation, node.scale.map_or(Vec3::ONE, Vec3::from));
    Node { matrix: node.matrix.as_ref().map(Mat4::from_cols_array).filter(|&matrix| matrix != Mat4::IDENTITY), ..plain }
}

fn parents_first(root: &Root) -> Result<Vec<(usize, Option<usize>)>> {
    let children = |node: usize| root.nodes[node].children.iter().flatten();
    let mut is_child = vec![false; root.nodes.len()];
    for &child in (0..root.nodes.len()).flat_map(children) {
        item(&root.nodes, child, "node")?;
        if std::mem::replace(&mut is_child[child.value()], true) {
            return Err(format!("node {child} has two parents"));
        }
    }
    let mut order: Vec<_> = (0..root.nodes.len()).filter(|&node| !is_child[node]).map(|node| (node, None)).collect();
    let mut next = 0;
    while let Some(&(node, _)) = order.get(next) {
        order.extend(children(node).map(|child| (child.value(), Some(node))));
        next += 1;
    }
    if order.len() < root.nodes.len() { Err("a node is its own ancestor".into()) } else { Ok(order) }
}

/// The nodes of the file's chosen scene, or of the first that has any, or else all.
fn shown(root: &Root, order: &[(usize, Option<usize>)]) -> Result<Vec<usize>> {
    let chosen = root.scene.map(|index| item(&root.scenes, index, "scene")).transpose()?;
    let scene = chosen.into_iter().chain(&root.scenes).find(|scene| !scene.nodes.is_empty());
    let mut shown = vec![scene.is_none(); root.nodes.len()];
    for &node in scene.iter().flat_map(|scene| &scene.nodes) {
        item(&root.nodes, node, "node")?;
        shown[node.value()] = true;
    }
    for &(node, parent) in order {
        shown[node] |= parent.is_some_and(|parent| shown[parent]);
    }
    Ok((0..shown.len()).filter(|&node| shown[node]).collect())
}

/// Where the file's meshes and skins lie among the model's parts and joints.
#[derive(Default)]
struct Placer {
    materials: Materials,
    meshes: HashMap<usize, Range<usize>>,
    skins: HashMap<usize, Range<usize>>,
    triangles: u64,
}

impl Placer {
    fn place(&mut self, data: &mut Data, index: usize, model: &mut Model) -> Result<()> {
        let node = &data.root.nodes[index];
        let Some(mesh_index) = node.mesh else { return Ok(()) };
        let mesh = item(&data.root.meshes, mesh_index, "mesh")?;
        let parts = self.mesh(data, mesh_index, model).map_err(|cause| format!("mesh {mesh_index}: {cause}"))?;
        let joints =
            node.skin.map(|skin| self.skin(data, skin, model).map_err(|cause| format!("skin {skin}: {cause}")));
        let joints = joints.transpose()?;

        let targets = mesh.primitives.iter().filter_map(|primitive| primitive.targets.as_ref()).map(Vec::len).max();
        let given = node.weights.iter().chain(&mesh.weights).take(1).flatten().copied();
        let first = model.weights.len();
        model.weights.extend(given.chain(std::iter::repeat(0.0)).take(targets.unwrap_or(0)));
        model.nodes[index].weights = first..model.weights.len();
        at_most(model.weights.len() as u64, MOST_ITEMS, "morph weights")?;

        for part in parts {
            self.triangles += model.parts[part].indices.len() as u64 / 3;
            at_most(self.triangles, MOST_TRIANGLES, "triangles")?;
            let vertices = &model.parts[part].vertices;
            let skin = joints.clone().filter(|_| vertices[0].weights[0] > 0.0);
            if let Some(skin) = &skin
                && let Some(joint) =
                    vertices.iter().flat_map(|vertex| vertex.joints).find(|&j| usize::from(j) >= skin.len())
            {
                return Err(format!("a vertex follows joint {joint}, and the skin has {}", skin.len()));
            }
            model.instances.push(Instance { part, node: index, skin: skin.map(|skin| skin.start) });
        }
        at_most(model.instances.len() as u64, MOST_ITEMS, "placed primitives")
    }

    fn mesh(&mut self, data: &mut Data, index: Index<json::Mesh>, model: &mut Model) -> Result<Range<usize>> {
        if let Some(known) = self.meshes.get(&index.value()) {
            return Ok(known.clone());
        }
        let first = model.parts.len();
        for primitive in &item(&data.root.meshes, index, "mesh")?.primitives {
            let part = mesh::load(data, primitive, &mut self.materials, model)?;
            model.parts.extend(part);
        }
        Ok(self.meshes.entry(index.value()).or_insert(first..model.parts.len()).clone())
    }

    fn skin(&mut self, data: &mut Data, index: Index<json::Skin>, model: &mut Model) -> Result<Range<usize>> {
        if let Some(known) = self.skins.get(&index.value()) {
            return Ok(known.clone());
        }
        let (skin, first) = (item(&data.root.skins, index, "skin")?, model.joints.len());
        at_most((first + skin.joints.len()) as u64, MOST_ITEMS, "joints")?;
        let matrices = skin.inverse_bind_matrices.map(|matrices| data.read(matrices, &[16])?.finite()).transpose()?;
        if matrices.as_ref().is_some_and(|matrices| matrices.count() < skin.joints.len()) {
            return Err("it has fewer inverse bind matrices than joints".into());
        }
        for (i, &joint) in skin.joints.iter().enumerate() {
            item(&data.root.nodes, joint, "node")?;
            let matrix = matrices.as_ref().map(|matrices| Mat4::from_cols_array(&matrices.get(i, [0.0; 16])));
            model.joints.push((joint.value(), matrix.unwrap_or(Mat4::IDENTITY)));
        }
        Ok(self.skins.entry(index.value()).or_insert(first..model.joints.len()).clone())
    }
}
