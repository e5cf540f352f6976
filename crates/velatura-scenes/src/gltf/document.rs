//! The container, the JSON and its extensions.

use super::Result;
use gltf::json::Root;
use serde_json::Value;
use std::borrow::Cow;

const SUPPORTED: [&str; 6] = [
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];
/// Blender marks this as required, but the scene has its own light.
const LIGHTS: &str = "KHR_lights_punctual";

/// The document, and the binary chunk of a `.glb` file.
pub(super) fn parse<'a>(bytes: &'a [u8], notes: &mut Vec<String>) -> Result<(Root, Option<Cow<'a, [u8]>>)> {
    let (text, binary) = if bytes.starts_with(b"glTF") { split(bytes)? } else { (bytes.into(), None) };
    // Some tools write a byte order mark, or pad with zeros.
    let text = String::from_utf8_lossy(&text);
    let mut json: Value = serde_json::from_str(text.trim_matches(['\u{feff}', '\0']))
        .map_err(|error| format!("it is neither .glb nor the JSON of .gltf: {error}"))?;
    match json["asset"]["version"].as_str() {
        Some(version) if version.starts_with('2') => {}
        Some(version) => return Err(format!("it is glTF {version}: export it as glTF 2.0")),
        None => return Err("it is JSON, but has no glTF version".into()),
    }
    check_extensions(&json, notes)?;
    fill_gaps(&mut json);
    Ok((serde_json::from_value(json).map_err(|error| format!("its JSON is not valid glTF: {error}"))?, binary))
}

type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn split(bytes: &[u8]) -> Result<Chunks<'_>> {
    // The crate takes the header's 12 bytes from this length unchecked.
    let length = bytes.get(8..).and_then(<[u8]>::first_chunk).map_or(0, |&length| u32::from_le_bytes(length) as usize);
    let whole = bytes.get(..length).filter(|_| length >= 12).ok_or("the .glb file is cut short: copy it again")?;
    let glb = gltf::Glb::from_slice(whole).map_err(|error| format!("the .glb file is broken: {error}"))?;
    Ok((glb.json, glb.bin))
}

fn check_extensions(json: &Value, notes: &mut Vec<String>) -> Result<()> {
    let unsupported = |list: &str| {
        let names = json[list].as_array().into_iter().flatten().filter_map(Value::as_str);
        names.filter(|name| !SUPPORTED.contains(name))
    };
    if let Some(name) = unsupported("extensionsRequired").find(|&name| name != LIGHTS) {
        let cure = match name {
            "KHR_draco_mesh_compression" => "without Draco compression",
            "EXT_meshopt_compression" | "KHR_meshopt_compression" => "without meshopt compression",
            "KHR_texture_basisu" => "with PNG, JPEG or WebP textures",
            _ => "without that",
        };
        return Err(format!("it requires the extension {name}, which is not supported: export it {cure}"));
    }
    notes.extend(unsupported("extensionsUsed").map(|name| format!("The extension {name} is ignored.")));
    Ok(())
}

/// glTF allows a scene with no nodes and a channel with no node, and the crate does not.
fn fill_gaps(json: &mut Value) {
    fn objects<'a>(json: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut serde_json::Map<String, Value>> {
        json.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
    }
    for scene in objects(json, "scenes") {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    for channels in objects(json, "animations").filter_map(|animation| animation.get_mut("channels")?.as_array_mut()) {
        channels.retain(|channel| !channel["target"]["node"].is_null());
    }
}
