//! Turning cubes and thin bars on a checkerboard.

use crate::model::{Animation, Channel, Instance, Interpolation, Material, Model, Node, Part, Property, Vertex};
use crate::stage::{self, Framing, Look};
use crate::{Error, Scene};
use glam::{Mat4, Quat, Vec3, vec3};
use std::f32::consts::TAU;

const LOOK: Look = Look {
    source: concat!(include_str!("../shaders/checkerboard.wgsl"), "\n", include_str!("../shaders/lighting.wgsl")),
    camera: |time| [0.5 + 0.35 * time, 0.175 + 0.015 * (0.37 * time).sin()],
    lowest_pitch: 0.0,
    sun: |time| [1.75 + 0.15 * time, 0.68 + 0.1 * (0.3 * time).sin()],
    framing: |_, _| Framing {
        root: Mat4::IDENTITY,
        target: vec3(0.0, 1.0, 0.0),
        extent: [2.7, 1.1],
        shadow_radius: 4.0,
    },
    mirror: true,
};

/// Colour, metalness and roughness. The first is the bars' and the second the middle cube's.
const FINISHES: [([f32; 3], f32, f32); 8] = [
    ([1.0, 0.62, 0.18], 0.8, 0.35),
    ([0.72, 0.05, 0.02], 0.0, 0.2),
    ([0.01, 0.3, 0.32], 0.0, 0.22),
    ([0.85, 0.8, 0.7], 0.0, 0.45),
    ([0.02, 0.09, 0.5], 0.0, 0.2),
    ([0.95, 0.52, 0.36], 1.0, 0.22),
    ([0.9, 0.48, 0.02], 0.0, 0.28),
    ([0.85, 0.87, 0.9], 1.0, 0.12),
];
const BAR: usize = 0;

pub(crate) fn open(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Box<dyn Scene>, Error> {
    let mut model = Model::default();
    for (material, (color, metallic, roughness)) in FINISHES.into_iter().enumerate() {
        let radii = if material == BAR { vec3(1.0, 0.02, 1.0) } else { Vec3::splat(0.11) };
        model.materials.push(Material::plain(color, metallic, roughness));
        model.parts.push(Part { material, ..rounded_cube(radii) });
    }
    let mut channels = caged_cube(&mut model).to_vec();
    for i in 0..6 {
        let (angle, half) = (i as f32 * TAU / 6.0, [0.36, 0.27, 0.32][i % 3]);
        let place = vec3(2.25 * angle.sin(), 1.75 * half + [0.0, 0.55][i % 2], 2.25 * angle.cos());
        let tilt = Quat::from_rotation_x(angle + 0.5) * Quat::from_rotation_z(0.6);
        let cube = add(&mut model, None, Some(2 + i), Node::new(place, tilt, Vec3::splat(half)));
        channels.push(turning(&model, cube, vec3(angle.cos(), 1.2, angle.sin()), 11.0 + i as f32));
    }
    for i in 0..36 {
        let angle = i as f32 * TAU / 36.0;
        let half = 0.24 + 0.13 * (3.0 * angle).sin();
        let place = vec3(3.0 * angle.sin(), half, 3.0 * angle.cos());
        add(&mut model, None, Some(BAR), bar(place, Vec3::Y, half, 0.01));
    }
    model.animations.push(Animation { name: "Turning".into(), channels });
    stage::open(model, &LOOK, device, queue)
}

fn add(model: &mut Model, parent: Option<usize>, part: Option<usize>, node: Node) -> usize {
    let index = model.nodes.len();
    model.nodes.push(node);
    model.order.push((index, parent));
    model.instances.extend(part.map(|part| Instance { part, node: index, skin: None }));
    index
}

fn bar(middle: Vec3, along: Vec3, half_length: f32, radius: f32) -> Node {
    Node::new(middle, Quat::from_rotation_arc(Vec3::Y, along), vec3(radius, half_length, radius))
}

/// A cube on its corner, inside the twelve edges of a larger one that turns the other way.
fn caged_cube(model: &mut Model) -> [Channel; 2] {
    let (middle, on_corner) = (vec3(0.0, 1.42, 0.0), Quat::from_rotation_arc(Vec3::ONE.normalize(), Vec3::Y));
    let cube = add(model, None, Some(1), Node::new(middle, on_corner, Vec3::splat(0.48)));
    let cage = add(model, None, None, Node::new(middle, on_corner, Vec3::splat(0.8)));
    for axis in 0..3 {
        let [along, u, v] = [0, 1, 2].map(|i| Vec3::AXES[(axis + i) % 3]);
        for place in [u + v, u - v, v - u, -u - v] {
            add(model, Some(cage), Some(BAR), bar(place, along, 1.01, 0.018));
        }
    }
    [turning(model, cube, Vec3::Y, 12.0), turning(model, cage, Vec3::NEG_Y, 40.0)]
}

/// One even turn in `period` seconds.
fn turning(model: &Model, node: usize, axis: Vec3, period: f32) -> Channel {
    let quarters = [0.0, 0.25, 0.5, 0.75, 1.0];
    let key = |turn| (Quat::from_axis_angle(axis.normalize(), turn * TAU) * model.nodes[node].rotation).to_array();
    let (times, values) = (quarters.map(|turn| turn * period).into(), quarters.map(key).as_flattened().into());
    Channel { node, property: Property::Rotation, interpolation: Interpolation::Linear, times, values, period }
}

/// A cube from -1 to 1, rounded by these radii along the axes.
fn rounded_cube(radius: Vec3) -> Part {
    // Along a face: the end of the flat middle that a line of vertices starts from, and how far its normal leans.
    let lines = [(-1.0, -1.0), (-1.0, -0.41), (-1.0, 0.0), (1.0, 0.0), (1.0, 0.41), (1.0, 1.0)];
    let (mut part, count) = (Part::default(), lines.len() as u32);
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let (out, u, v) = (sign * Vec3::AXES[axis], sign * Vec3::AXES[(axis + 1) % 3], Vec3::AXES[(axis + 2) % 3]);
        let first = part.vertices.len() as u32;
        for (&(x, lean_x), &(y, lean_y)) in lines.iter().flat_map(|row| lines.iter().map(move |column| (column, row))) {
            let normal = (out + lean_x * u + lean_y * v).normalize();
            let position = ((out + x * u + y * v) * (1.0 - radius) + normal * radius).into();
            part.vertices.push(Vertex { position, normal: normal.into(), color: [1.0; 4], ..Default::default() });
        }
        for corner in (0..count - 1).flat_map(|row| (0..count - 1).map(move |column| first + row * count + column)) {
            part.indices.extend([0, 1, count + 1, 0, count + 1, count].map(|step| corner + step));
        }
    }
    part
}
