//! Where a model's nodes are at a time.

use super::animation::unit;
use super::{Instance, Model, Property};
use glam::{Mat4, Quat, Vec3};

pub(crate) struct Pose {
    /// To the world from each node, and then through each joint.
    pub matrices: Vec<Mat4>,
    pub weights: Vec<f32>,
}

impl Model {
    /// `root` is the parent of all nodes.
    pub(crate) fn pose(&self, animation: Option<usize>, time: f64, root: Mat4) -> Pose {
        let (mut nodes, mut weights) = (self.nodes.clone(), self.weights.clone());
        for channel in animation.and_then(|index| self.animations.get(index)).iter().flat_map(|found| &found.channels) {
            let node = &mut nodes[channel.node];
            match channel.property {
                Property::Translation => channel.sample(time, node.translation.as_mut()),
                Property::Scale => channel.sample(time, node.scale.as_mut()),
                Property::Weights => channel.sample(time, &mut weights[node.weights.clone()]),
                Property::Rotation => {
                    let mut rotation = [0.0; 4];
                    channel.sample(time, &mut rotation);
                    node.rotation = Quat::from_array(rotation);
                }
            }
        }
        let mut matrices = vec![root; nodes.len()];
        for &(index, parent) in &self.order {
            let node = &nodes[index];
            let composed = || Mat4::from_scale_rotation_translation(node.scale, unit(node.rotation), node.translation);
            matrices[index] = parent.map_or(root, |parent| matrices[parent]) * node.matrix.unwrap_or_else(composed);
        }
        for &(node, inverse_bind) in &self.joints {
            matrices.push(matrices[node] * inverse_bind);
        }
        Pose { matrices, weights }
    }

    /// The index in a pose of an instance's matrix, or of its first joint's.
    pub(crate) fn first_matrix(&self, instance: &Instance) -> usize {
        instance.skin.map_or(instance.node, |first| self.nodes.len() + first)
    }

    /// Where a vertex is in a pose. `mesh_vertex` in mesh.wgsl does the same.
    pub(crate) fn place(&self, pose: &Pose, instance: &Instance, index: usize) -> Vec3 {
        let (part, matrices) = (&self.parts[instance.part], &pose.matrices[self.first_matrix(instance)..]);
        let (vertex, weights) = (&part.vertices[index], &pose.weights[self.nodes[instance.node].weights.clone()]);
        let changes = part.morphs.iter().skip(index).step_by(part.vertices.len()).zip(weights);
        let position = changes.fold(Vec3::from(vertex.position), |sum, ([change, _], weight)| sum + change * weight);
        let through = |joint: u16| matrices[usize::from(joint)].transform_point3(position);
        match instance.skin {
            Some(_) => (0..4).map(|i| through(vertex.joints[i]) * vertex.weights[i]).sum(),
            None => through(0),
        }
    }
}
