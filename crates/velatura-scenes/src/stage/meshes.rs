//! A model's triangles and poses on the device.

use super::materials;
use super::pipelines::Layouts;
use crate::model::{Model, Part, Pose};
use crate::{Error, gpu};
use bytemuck::cast_slice;
use glam::{Mat4, Vec3};
use std::ops::Range;
use wgpu::{BindGroup, Buffer, BufferUsages, Device, Queue};

struct Buffers {
    vertices: Buffer,
    indices: Buffer,
    count: u32,
    morphs: BindGroup,
    material: BindGroup,
    /// The outermost vertices along each axis, by which blended parts are sorted.
    extremes: [usize; 6],
}

/// A part, and a run of its instances.
pub(super) type Batch = (usize, Range<u32>);

pub(super) struct Meshes {
    parts: Vec<Buffers>,
    matrices: Buffer,
    weights: Buffer,
    poses: BindGroup,
    pub opaque: Vec<Batch>,
    blended: Vec<usize>,
}

/// Refuses a model that the device's buffers cannot hold.
pub(super) fn check_limits(model: &Model, device: &Device) -> Result<(), Error> {
    let limits = device.limits();
    let (buffer, binding) =
        (limits.max_buffer_size, limits.max_storage_buffer_binding_size.min(limits.max_buffer_size));
    let needs = model.parts.iter().flat_map(|part| {
        [
            ("vertices", size_of_val(&part.vertices[..]), buffer),
            ("triangles", size_of_val(&part.indices[..]), buffer),
            ("morph targets", size_of_val(&part.morphs[..]), binding),
        ]
    });
    match needs.into_iter().find(|&(_, bytes, limit)| bytes as u64 > limit) {
        Some((what, bytes, limit)) => Err(Error::Device(format!(
            "a mesh's {what} take {bytes} bytes, and a buffer holds {limit}: split or simplify the mesh"
        ))),
        None => Ok(()),
    }
}

fn extremes(part: &Part) -> [usize; 6] {
    std::array::from_fn(|side| {
        let reach = |&index: &usize| part.vertices[index].position[side / 2] * [1.0, -1.0][side % 2];
        (0..part.vertices.len()).max_by(|a, b| reach(a).total_cmp(&reach(b))).unwrap_or(0)
    })
}

impl Meshes {
    pub(super) fn new(model: &Model, layouts: &Layouts, device: &Device, queue: &Queue) -> Self {
        // A mapped buffer would panic where memory runs out.
        let filled = |bytes: &[u8], usage| {
            let buffer = gpu::changing(device, bytes.len(), usage);
            queue.write_buffer(&buffer, 0, bytes);
            buffer
        };
        let materials = materials::upload(model, &layouts.material, device, queue);
        let parts = model.parts.iter().map(|part| {
            let morphs = filled(cast_slice(&part.morphs), BufferUsages::STORAGE);
            Buffers {
                vertices: filled(cast_slice(&part.vertices), BufferUsages::VERTEX),
                indices: filled(cast_slice(&part.indices), BufferUsages::INDEX),
                count: part.indices.len() as u32,
                morphs: gpu::bind(device, &layouts.morphs, [morphs.as_entire_binding()]),
                material: materials[part.material].clone(),
                extremes: extremes(part),
            }
        });

        let (mut records, mut opaque, mut blended) = (Vec::new(), Vec::<Batch>::new(), Vec::new());
        for (index, instance) in (0..).zip(&model.instances) {
            let (part, weights) = (&model.parts[instance.part], &model.nodes[instance.node].weights);
            // `Instance` in mesh.wgsl.
            let skinned = instance.skin.is_some().into();
            let record = [model.first_matrix(instance), skinned, weights.start, part.targets(), part.vertices.len()];
            records.push(record.map(|field| field as u32));
            match opaque.last_mut() {
                _ if model.materials[part.material].factors.blended != 0 => blended.push(index as usize),
                Some((part, run)) if *part == instance.part && run.end == index => run.end += 1,
                _ => opaque.push((instance.part, index..index + 1)),
            }
        }
        let instances = filled(cast_slice(&records), BufferUsages::STORAGE);
        let [matrices, weights] =
            [(model.nodes.len() + model.joints.len()) * size_of::<Mat4>(), size_of_val(&model.weights[..])]
                .map(|bytes| gpu::changing(device, 2 * bytes, BufferUsages::STORAGE));
        let poses = gpu::bind(device, &layouts.poses, [&instances, &matrices, &weights].map(Buffer::as_entire_binding));
        Self { parts: parts.collect(), matrices, weights, poses, opaque, blended }
    }

    pub(super) fn set_poses(&self, device: &Device, encoder: &mut wgpu::CommandEncoder, now: &Pose, before: &Pose) {
        fn pairs<T: Copy>(now: &[T], before: &[T]) -> Vec<T> {
            now.iter().zip(before).flat_map(|(&now, &before)| [now, before]).collect()
        }
        gpu::upload(device, encoder, &self.matrices, cast_slice(&pairs(&now.matrices, &before.matrices)));
        gpu::upload(device, encoder, &self.weights, cast_slice(&pairs(&now.weights, &before.weights)));
    }

    /// The blended instances, from the farthest to the nearest.
    pub(super) fn blended(&self, model: &Model, pose: &Pose, eye: Vec3) -> Vec<Batch> {
        let distance = |index: usize| {
            let instance = &model.instances[index];
            let points = self.parts[instance.part].extremes.map(|vertex| model.place(pose, instance, vertex));
            let [low, high] = [Vec3::min, Vec3::max].map(|pick| points.into_iter().fold(points[0], pick));
            low.midpoint(high).distance_squared(eye)
        };
        let mut sorted: Vec<_> = self.blended.iter().map(|&index| (distance(index), index)).collect();
        sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
        sorted.into_iter().map(|(_, index)| (model.instances[index].part, index as u32..index as u32 + 1)).collect()
    }

    pub(super) fn draw(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline, batches: &[Batch]) {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(2, &self.poses, &[]);
        for (part, instances) in batches {
            let part = &self.parts[*part];
            pass.set_bind_group(1, &part.material, &[]);
            pass.set_bind_group(3, &part.morphs, &[]);
            pass.set_vertex_buffer(0, part.vertices.slice(..));
            pass.set_index_buffer(part.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..part.count, 0, instances.clone());
        }
    }
}
