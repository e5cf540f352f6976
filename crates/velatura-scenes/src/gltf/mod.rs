//! Reads glTF 2.0.
//!
//! The `gltf` crate parses the container and the JSON. Its validator and its readers panic on some broken files, which
//! a browser cannot catch, so every index and range is checked here where it is used.

mod accessor;
mod animation;
mod document;
mod files;
mod image;
mod material;
mod mesh;
mod nodes;

use crate::model::Model;
use crate::stage::{self, Framing, Look};
use crate::{Error, Scene};
use glam::{Mat4, Vec3, vec3};
use std::path::Path;

/// A cause, and where there is one a cure.
type Result<T, E = String> = std::result::Result<T, E>;

/// A model is scaled to fit a sphere of this radius.
const RADIUS: f32 = 2.0;

const LOOK: Look = Look {
    source: concat!(include_str!("../../shaders/daylight.wgsl"), "\n", include_str!("../../shaders/lighting.wgsl")),
    camera: |time| [0.5 * (0.3 * time).cos(), 0.2],
    lowest_pitch: f64::MIN,
    sun: |_| [-0.65, 0.75],
    framing,
    mirror: false,
};

fn framing(model: &Model, animation: Option<usize>) -> Framing {
    let [low, high] = model.bounds(animation);
    let (middle, scale) = (low.midpoint(high), 2.0 * RADIUS / low.distance(high));
    let scale = if scale.is_normal() { scale } else { 1.0 };
    // The gap keeps a model's own floor clear of the scene's.
    let target = vec3(0.0, (middle.y - low.y) * scale + 0.004, 0.0);
    let root = Mat4::from_translation(target) * Mat4::from_scale(Vec3::splat(scale)) * Mat4::from_translation(-middle);
    let half = (high - low) * (0.5 * scale);
    let extent = [half.x.hypot(half.z), half.y].map(|reach| (1.08 * reach).max(0.01));
    Framing { root, target, extent, shadow_radius: 1.1 * RADIUS }
}

/// A glTF file that has been read and checked. That needs no device, and any thread can do it.
pub struct Gltf(Model);

impl Gltf {
    /// Reads a `.glb` file, or a `.gltf` file that holds all its data.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::with_files(bytes, |_| Err(std::io::Error::other("only one file was given: export the model as .glb")))
    }

    /// Reads a file that may name others. `read` gets each as a relative path with `/`, and never a URL.
    pub fn with_files(bytes: &[u8], read: impl Fn(&str) -> std::io::Result<Vec<u8>>) -> Result<Self, Error> {
        load(bytes, &read).map(Self).map_err(Error::Gltf)
    }

    /// Reads a `.glb` or `.gltf` file, and the files that it names.
    pub fn from_path(path: &Path) -> Result<Self, Error> {
        let folder = path.parent().unwrap_or(path);
        let bytes = files::read(path).map_err(|error| error.to_string());
        let model = bytes.and_then(|bytes| load(&bytes, &|name| files::read(&folder.join(name))));
        model.map(Self).map_err(|cause| Error::Gltf(format!("{}: {cause}", path.display())))
    }

    /// Makes a scene of it. The device needs WebGPU's default limits, and no feature.
    pub fn open(self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Box<dyn Scene>, Error> {
        stage::open(self.0, &LOOK, device, queue)
    }
}

fn load(bytes: &[u8], files: files::Files) -> Result<Model> {
    let mut model = Model::default();
    let (root, binary) = document::parse(bytes, &mut model.notes)?;
    let mut data = accessor::Data::new(&root, binary, files);
    nodes::load(&mut data, &mut model)?;
    animation::load(&mut data, &mut model)?;
    if model.instances.is_empty() {
        return Err("its scene has no triangles".into());
    }
    if !model.bounds(Some(0)).iter().all(|corner| corner.abs().max_element() < 1e18) {
        return Err("its positions or transforms are too large to draw".into());
    }
    model.notes.sort();
    model.notes.dedup();
    Ok(model)
}

/// An item of one of the file's lists.
fn item<'a, T>(list: &'a [T], index: gltf::json::Index<T>, kind: &str) -> Result<&'a T> {
    list.get(index.value()).ok_or_else(|| format!("there is no {kind} {index}"))
}

fn valid<T: Copy>(checked: &gltf::json::validation::Checked<T>, what: &str) -> Result<T> {
    match checked {
        gltf::json::validation::Checked::Valid(value) => Ok(*value),
        gltf::json::validation::Checked::Invalid => Err(format!("its {what} is not one that glTF has")),
    }
}

/// Refuses more than `most` of something.
fn at_most(count: u64, most: u64, what: &str) -> Result<()> {
    if count > most { Err(format!("the model has more than {most} {what}: simplify it")) } else { Ok(()) }
}
