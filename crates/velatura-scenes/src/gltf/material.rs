//! Materials and their textures.

use super::accessor::Data;
use super::{Result, files, image, item, valid};
use crate::model::{Factors, Material, Model, Texture};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use serde_json::Value;
use std::collections::HashMap;

/// Where a material is in the model, and the file's sets of texture coordinates that are its first and second.
#[derive(Clone)]
pub(super) struct Loaded {
    pub index: usize,
    pub sets: Vec<u32>,
}

/// What has been put in the model, by its index in the file.
#[derive(Default)]
pub(super) struct Materials {
    materials: HashMap<Option<usize>, Loaded>,
    images: HashMap<usize, usize>,
}

fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map_or(default, |x| x.clamp(-1e6, 1e6) as f32)
}

fn numbers<const N: usize>(value: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|i| number(&value[i], default))
}

/// The rows of `KHR_texture_transform`'s matrix.
fn uv_map(transform: &Value, second_set: bool) -> [[f32; 4]; 2] {
    let ([x, y], [u, v]) = (numbers(&transform["scale"], 1.0), numbers(&transform["offset"], 0.0));
    let (sin, cos) = number(&transform["rotation"], 0.0).sin_cos();
    [[cos * x, sin * y, u, f32::from(second_set)], [-sin * x, cos * y, v, 0.0]]
}

/// A material's factors, and its references to textures. Extensions are plain JSON, so all of it is read as that.
fn describe(json: &Value, mode: AlphaMode) -> (Factors, [&Value; 5]) {
    let (pbr, extensions) = (&json["pbrMetallicRoughness"], &json["extensions"]);
    let (glossy, normal) = (&extensions["KHR_materials_pbrSpecularGlossiness"], &json["normalTexture"]);
    let (color, color_map, metal_map, metallic, roughness) = if glossy.is_object() {
        let roughness = 1.0 - number(&glossy["glossinessFactor"], 1.0);
        let roughness = if glossy["specularGlossinessTexture"].is_null() { roughness } else { roughness.max(0.5) };
        (&glossy["diffuseFactor"], &glossy["diffuseTexture"], &Value::Null, 0.0, roughness)
    } else {
        let [metallic, roughness] = ["metallicFactor", "roughnessFactor"].map(|name| number(&pbr[name], 1.0));
        (&pbr["baseColorFactor"], &pbr["baseColorTexture"], &pbr["metallicRoughnessTexture"], metallic, roughness)
    };
    let strength = number(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"], 1.0);
    let factors = Factors {
        color: numbers(color, 1.0),
        emission: numbers(&json["emissiveFactor"], 0.0).map(|x| x * strength),
        cutoff: if mode == AlphaMode::Mask { number(&json["alphaCutoff"], 0.5) } else { f32::MIN },
        normal_scale: if normal.is_null() { 0.0 } else { number(&normal["scale"], 1.0) },
        occlusion: number(&json["occlusionTexture"]["strength"], 1.0),
        blended: (mode == AlphaMode::Blend).into(),
        double_sided: (json["doubleSided"] == true).into(),
        unlit: extensions["KHR_materials_unlit"].is_object().into(),
        ..Material::plain([1.0; 3], metallic.clamp(0.0, 1.0), roughness).factors
    };
    (factors, [color_map, &json["emissiveTexture"], metal_map, normal, &json["occlusionTexture"]])
}

impl Materials {
    pub(super) fn get(
        &mut self,
        data: &mut Data,
        index: Option<Index<json::Material>>,
        model: &mut Model,
    ) -> Result<Loaded> {
        let key = index.map(|index| index.value());
        if let Some(known) = self.materials.get(&key) {
            return Ok(known.clone());
        }
        let mut sets = Vec::new();
        let material = match index {
            Some(index) => {
                let json = item(&data.root.materials, index, "material")?;
                self.load(data, json, &mut sets, model).map_err(|cause| format!("material {index}: {cause}"))?
            }
            // glTF's own default is a rough metal, which shows a shape and its vertex colours poorly.
            None => Material::plain([0.8; 3], 0.0, 0.6),
        };
        model.materials.push(material);
        Ok(self.materials.entry(key).or_insert(Loaded { index: model.materials.len() - 1, sets }).clone())
    }

    fn load(
        &mut self,
        data: &mut Data,
        json: &json::Material,
        sets: &mut Vec<u32>,
        model: &mut Model,
    ) -> Result<Material> {
        let mode = valid(&json.alpha_mode, "alpha mode")?;
        let json = serde_json::to_value(json).map_err(|error| error.to_string())?;
        let (factors, references) = describe(&json, mode);
        let mut material = Material { factors, textures: [None; 5] };
        for (slot, reference) in references.into_iter().enumerate() {
            let Some(index) = reference["index"].as_u64() else { continue };
            let transform = &reference["extensions"]["KHR_texture_transform"];
            let set = transform["texCoord"].as_u64().or(reference["texCoord"].as_u64()).unwrap_or(0) as u32;
            if !sets.contains(&set) {
                if sets.len() == 2 {
                    model.notes.push("A texture that needs a material's third set of coordinates is left out.".into());
                    continue;
                }
                sets.push(set);
            }
            material.factors.maps[slot] = uv_map(transform, set != sets[0]);
            material.textures[slot] = self.texture(data, Index::new(index as u32), model)?;
        }
        if material.textures[3].is_none() {
            material.factors.normal_scale = 0.0;
        }
        Ok(material)
    }

    fn texture(&mut self, data: &mut Data, index: Index<json::Texture>, model: &mut Model) -> Result<Option<Texture>> {
        let texture = item(&data.root.textures, index, "texture")?;
        let webp = texture.extensions.as_ref().and_then(|all| all.others.get("EXT_texture_webp")?["source"].as_u64());
        // The crate's mark for no source is the largest index.
        let source = Some(texture.source).filter(|source| source.value() != u32::MAX as usize);
        let Some(source) = source.or(webp.map(|index| Index::new(index as u32))) else {
            model.notes.push("A texture with no image is left out.".into());
            return Ok(None);
        };
        let sampler = texture.sampler.map(|index| item(&data.root.samplers, index, "sampler")).transpose()?;
        let sampler = sampler.cloned().unwrap_or_default();
        let wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
            Valid(WrappingMode::ClampToEdge) => wgpu::AddressMode::ClampToEdge,
            Valid(WrappingMode::MirroredRepeat) => wgpu::AddressMode::MirrorRepeat,
            _ => wgpu::AddressMode::Repeat,
        });
        let image = self.image(data, source, model).map_err(|cause| format!("image {source}: {cause}"))?;
        Ok(Some(Texture { image, wrap, nearest: sampler.mag_filter == Some(Valid(MagFilter::Nearest)) }))
    }

    fn image(&mut self, data: &mut Data, index: Index<json::Image>, model: &mut Model) -> Result<usize> {
        if let Some(&known) = self.images.get(&index.value()) {
            return Ok(known);
        }
        let image = match item(&data.root.images, index, "image")? {
            json::Image { buffer_view: Some(view), .. } => image::decode(data.view(*view)?, &model.images),
            json::Image { uri: Some(uri), .. } => image::decode(&files::resolve(uri, data.files)?, &model.images),
            _ => Err("it has no data".into()),
        };
        model.images.push(image?);
        Ok(*self.images.entry(index.value()).or_insert(model.images.len() - 1))
    }
}
