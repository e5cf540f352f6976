//! Writes glTF files, and looks at them from the front.

use crate::device::{Gpu, Picture};
use base64::Engine;
use serde_json::{Value, json};
use velatura_scenes::{Moment, Orbit, Scene, Shot, gltf_from_bytes};

pub const CORNERS: [f32; 12] = [-1.0, -1.0, 0.0, 1.0, -1.0, 0.0, 1.0, 1.0, 0.0, -1.0, 1.0, 0.0];
pub const SIDE: u32 = 64;

#[derive(Clone)]
pub struct File {
    pub json: Value,
    pub bin: Vec<u8>,
}

impl File {
    /// A square that faces +z, with an unlit white material.
    pub fn square() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"material": 0}]}],
            "materials": [{"extensions": {"KHR_materials_unlit": {}}}],
            "buffers": [{}],
        });
        let mut file = Self { json, bin: Vec::new() };
        file.attribute("POSITION", "VEC3", &CORNERS);
        file.attribute("TEXCOORD_0", "VEC2", &[0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
        file.indices(&[0, 1, 2, 0, 2, 3]);
        file
    }

    #[must_use]
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn material(&mut self) -> &mut Value {
        &mut self.json["materials"][0]
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        let index = items.len();
        items.push(item);
        self.json[list] = items.into();
        index
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len()});
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.bin.len().into();
        self.push("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod>(&mut self, component: u32, kind: &str, values: &[T]) -> usize {
        let width = if kind == "MAT4" { 16 } else { kind[3..].parse().unwrap_or(1) };
        let (view, count) = (self.view(bytemuck::cast_slice(values)), values.len() / width);
        self.push("accessors", json!({"bufferView": view, "componentType": component, "type": kind, "count": count}))
    }

    pub fn floats(&mut self, kind: &str, values: &[f32]) -> usize {
        self.accessor(5126, kind, values)
    }

    pub fn attribute(&mut self, name: &str, kind: &str, values: &[f32]) {
        self.primitive()["attributes"][name] = self.floats(kind, values).into();
    }

    pub fn indices(&mut self, indices: &[u16]) {
        self.primitive()["indices"] = self.accessor(5123, "SCALAR", indices).into();
    }

    /// Gives a material's reference to the texture.
    pub fn texture(&mut self, encoded: &[u8]) -> Value {
        let view = self.view(encoded);
        let source = self.push("images", json!({"bufferView": view, "mimeType": "image/png"}));
        let sampler = self.push("samplers", json!({"magFilter": 9728}));
        json!({"index": self.push("textures", json!({"source": source, "sampler": sampler}))})
    }

    pub fn paint(&mut self, encoded: &[u8]) {
        self.material()["pbrMetallicRoughness"]["baseColorTexture"] = self.texture(encoded);
    }

    /// Adds an animation with keys at 0 and 1 seconds.
    pub fn animate(&mut self, node: usize, path: &str, interpolation: &str, values: &[f32]) {
        let kind = [("rotation", "VEC4"), ("weights", "SCALAR")].iter().find(|(name, _)| *name == path);
        let (input, output) = (self.floats("SCALAR", &[0.0, 1.0]), self.floats(kind.map_or("VEC3", |k| k.1), values));
        let channels = json!([{"sampler": 0, "target": {"node": node, "path": path}}]);
        let samplers = json!([{"input": input, "output": output, "interpolation": interpolation}]);
        self.push("animations", json!({"channels": channels, "samplers": samplers}));
    }

    /// The square's lower corners follow node 1, and its upper ones mostly node 2, which is half a unit higher.
    pub fn skin(&mut self) {
        self.primitive()["attributes"]["JOINTS_0"] = self.accessor(5121, "VEC4", &[0_u8, 1, 0, 0].repeat(4)).into();
        let (lower, upper) = ([1.0, 0.0, 0.0, 0.0], [0.25, 0.75, 0.0, 0.0]);
        self.attribute("WEIGHTS_0", "VEC4", [lower, lower, upper, upper].as_flattened());
        self.push("nodes", json!({"children": [2]}));
        self.push("nodes", json!({"translation": [0.0, 0.5, 0.0]}));
        let binds = [0.0, -0.5].map(|y| glam::Mat4::from_translation(glam::Vec3::Y * y).to_cols_array());
        let binds = self.floats("MAT4", binds.as_flattened());
        self.json["nodes"][0]["skin"] =
            self.push("skins", json!({"joints": [1, 2], "inverseBindMatrices": binds})).into();
    }

    /// Adds a sparse morph target that moves the upper corners right by 1.
    pub fn morph(&mut self) {
        let (indices, values) = (self.view(&[2, 3]), self.view(bytemuck::cast_slice(&[[1.0_f32, 0.0, 0.0]; 2])));
        let indices = json!({"bufferView": indices, "componentType": 5121});
        let sparse = json!({"count": 2, "indices": indices, "values": {"bufferView": values}});
        let change =
            self.push("accessors", json!({"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse}));
        self.primitive()["targets"] = json!([{"POSITION": change}]);
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let [version, whole, text_length, bin_length] =
            [2, 28 + text.len() + self.bin.len(), text.len(), self.bin.len()].map(|n| (n as u32).to_le_bytes());
        [b"glTF", &version[..], &whole, &text_length, b"JSON", &text, &bin_length, b"BIN\0", &self.bin].concat()
    }

    /// A `.gltf` file whose buffer has this URI.
    pub fn gltf(&self, uri: &str) -> Vec<u8> {
        self.clone().with(|file| file.json["buffers"][0]["uri"] = uri.into()).json.to_string().into_bytes()
    }

    pub fn data_uri(&self) -> String {
        format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&self.bin))
    }

    pub fn open(&self, gpu: &Gpu) -> Box<dyn Scene> {
        gltf_from_bytes(&self.glb(), &gpu.device, &gpu.queue).unwrap()
    }

    pub fn picture(&self, gpu: &Gpu) -> Picture {
        picture(gpu, self.open(gpu).as_mut(), 0.0)
    }
}

/// Cancels the camera's own swing and height.
pub fn front(time: f64) -> Moment {
    Moment::new(time, Orbit::new(-0.5 * (0.3 * time).cos() as f32, -0.2, 1.0))
}

pub fn picture(gpu: &Gpu, scene: &mut dyn Scene, time: f64) -> Picture {
    gpu.draw(scene, &Shot::first(SIDE, SIDE, front(time)))
}

pub fn png(side: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, side, side);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(pixels.as_flattened()).unwrap();
    bytes
}

/// Red and green over blue and a transparent grey.
pub const QUARTERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [188, 188, 188, 0]];

/// The index of the pixel in the middle of each of the square's quarters, by rows.
pub const QUARTER_PIXELS: [usize; 4] = [20 * 64 + 20, 20 * 64 + 44, 44 * 64 + 20, 44 * 64 + 44];

pub fn quarters(picture: &Picture) -> [[f32; 3]; 4] {
    QUARTER_PIXELS.map(|pixel| std::array::from_fn(|channel| picture.color[4 * pixel + channel]))
}

/// The mean difference in colour.
pub fn difference(a: &Picture, b: &Picture) -> f32 {
    a.color.iter().zip(&b.color).map(|(a, b)| (a - b).abs()).sum::<f32>() / a.color.len() as f32
}
