//! glTF materials, by the colours that they give.

use crate::file::{File, QUARTER_PIXELS, QUARTERS, difference, png, quarters};
use crate::gpu;
use serde_json::json;

const RED: [f32; 3] = [1.0, 0.0, 0.0];
const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
const BLUE: [f32; 3] = [0.0, 0.0, 1.0];
/// 188 in sRGB.
const GREY: [f32; 3] = [0.503; 3];

#[track_caller]
fn assert_close(found: &[[f32; 3]], wanted: &[[f32; 3]]) {
    let close = found.as_flattened().iter().zip(wanted.as_flattened()).all(|(a, b)| (a - b).abs() < 0.02);
    assert!(close, "{found:?} is not {wanted:?}");
}

fn painted() -> File {
    File::square().with(|file| file.paint(&png(2, &QUARTERS)))
}

fn lit(material: serde_json::Value) -> File {
    File::square().with(|file| *file.material() = material)
}

#[test]
fn colour_is_the_product_of_texture_factor_and_vertex() {
    let Some(gpu) = gpu() else { return };
    let file = painted().with(|file| {
        file.material()["pbrMetallicRoughness"]["baseColorFactor"] = json!([0.5, 1, 1, 1]);
        let colors = file.accessor(5121, "VEC4", &[255_u8, 51, 255, 255].repeat(4));
        file.json["accessors"][colors]["normalized"] = true.into();
        file.primitive()["attributes"]["COLOR_0"] = colors.into();
    });
    assert_close(&quarters(&file.picture(gpu)), &[[0.5, 0.0, 0.0], [0.0, 0.2, 0.0], BLUE, [0.25, 0.1, 0.5]]);
}

#[test]
fn a_texture_follows_its_set_and_its_transform() {
    let Some(gpu) = gpu() else { return };
    let file = painted().with(|file| {
        let attributes = &mut file.primitive()["attributes"];
        attributes["TEXCOORD_2"] = attributes.as_object_mut().unwrap().remove("TEXCOORD_0").unwrap();
        // This turns the picture clockwise.
        let transform = json!({"rotation": std::f32::consts::FRAC_PI_2, "offset": [0, 1], "texCoord": 2});
        file.material()["pbrMetallicRoughness"]["baseColorTexture"]["extensions"]["KHR_texture_transform"] = transform;
    });
    assert_close(&quarters(&file.picture(gpu)), &[BLUE, RED, GREY, GREEN]);
}

#[test]
fn jpeg_and_webp_textures_are_read() {
    let Some(gpu) = gpu() else { return };
    let (mut jpeg, mut webp) = (Vec::new(), Vec::new());
    jpeg_encoder::Encoder::new(&mut jpeg, 100).encode(&[188; 15], 5, 3, jpeg_encoder::ColorType::Luma).unwrap();
    image_webp::WebPEncoder::new(&mut webp)
        .encode(QUARTERS.as_flattened(), 2, 2, image_webp::ColorType::Rgba8)
        .unwrap();
    assert_close(&quarters(&File::square().with(|file| file.paint(&jpeg)).picture(gpu)), &[GREY; 4]);
    let file = File::square().with(|file| {
        file.paint(&webp);
        file.json["textures"][0] = json!({"sampler": 0, "extensions": {"EXT_texture_webp": {"source": 0}}});
        file.json["extensionsRequired"] = json!(["EXT_texture_webp"]);
    });
    assert_close(&quarters(&file.picture(gpu)), &[RED, GREEN, BLUE, GREY]);
}

#[test]
fn a_mask_cuts_colour_and_depth() {
    let Some(gpu) = gpu() else { return };
    let picture = painted().with(|file| file.material()["alphaMode"] = "MASK".into()).picture(gpu);
    let [solid, .., hole] = QUARTER_PIXELS.map(|pixel| picture.depth[pixel]);
    assert!(hole < 0.9 * solid && quarters(&picture)[3][0] < 0.4, "{hole} {solid}");
    assert_close(&quarters(&picture), &[RED, GREEN, BLUE]);
}

#[test]
fn blended_layers_are_drawn_from_the_back() {
    let Some(gpu) = gpu() else { return };
    let file = File::square().with(|file| {
        file.material()["alphaMode"] = "BLEND".into();
        file.material()["pbrMetallicRoughness"] = json!({"baseColorFactor": [1, 0, 0, 0.5]});
        for (z, color) in [(-0.2, json!([0, 0, 1, 1])), (-0.1, json!([0, 1, 0, 0.5]))] {
            let (mut material, mut primitive) = (file.material().clone(), file.primitive().clone());
            material["pbrMetallicRoughness"]["baseColorFactor"] = color;
            primitive["material"] = file.push("materials", material).into();
            let mesh = file.push("meshes", json!({"primitives": [primitive]}));
            file.push("nodes", json!({"mesh": mesh, "translation": [0, 0, z]}));
        }
        file.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    });
    assert_close(&quarters(&file.picture(gpu)), &[[0.5, 0.25, 0.25]; 4]);
}

#[test]
fn only_a_double_sided_back_shows_and_a_mirrored_front_stays_one() {
    let Some(gpu) = gpu() else { return };
    let scaled = |x: f32, z: f32| painted().with(|file| file.json["nodes"][0]["scale"] = json!([x, 1, z]));
    assert_close(&quarters(&scaled(-1.0, 1.0).picture(gpu)), &[GREEN, RED, GREY, BLUE]);
    assert_eq!(scaled(-1.0, -1.0).picture(gpu).depth[QUARTER_PIXELS[0]], 0.0);
    let both = scaled(-1.0, -1.0).with(|file| file.material()["doubleSided"] = true.into());
    assert_close(&quarters(&both.picture(gpu)), &[GREEN, RED, GREY, BLUE]);
}

#[test]
fn emission_adds_light_past_white() {
    let Some(gpu) = gpu() else { return };
    let strength = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 6}});
    let glowing = lit(json!({"emissiveFactor": [1, 0.5, 0], "extensions": strength}))
        .with(|file| file.material()["emissiveTexture"] = file.texture(&png(2, &QUARTERS)));
    let [on, off] = [glowing, lit(json!({}))].map(|file| quarters(&file.picture(gpu)));
    let added: Vec<_> = (0..4).map(|i| [0, 1, 2].map(|channel| on[i][channel] - off[i][channel])).collect();
    assert_close(&added, &[[6.0, 0.0, 0.0], [0.0, 3.0, 0.0], [0.0; 3], [3.02, 1.51, 0.0]]);
}

#[test]
fn green_is_roughness_and_blue_is_metalness() {
    let Some(gpu) = gpu() else { return };
    let mapped = lit(json!({})).with(|file| {
        file.material()["pbrMetallicRoughness"]["metallicRoughnessTexture"] =
            file.texture(&png(1, &[[0, 51, 204, 255]]));
    });
    let plain = lit(json!({"pbrMetallicRoughness": {"roughnessFactor": 0.2, "metallicFactor": 0.8}}));
    let [mapped, plain, rough] = [mapped, plain, lit(json!({}))].map(|file| file.picture(gpu));
    assert!(difference(&mapped, &plain) < 1e-4 && difference(&mapped, &rough) > 1e-2);
}

#[test]
fn a_normal_map_tilts_as_normals_do_with_or_without_tangents() {
    let Some(gpu) = gpu() else { return };
    let matte = lit(json!({"pbrMetallicRoughness": {"metallicFactor": 0}}));
    let with_normals =
        |normal: [f32; 3]| matte.clone().with(|file| file.attribute("NORMAL", "VEC3", &normal.repeat(4)));
    let tilt = [51_u8, 191, 208];
    let wanted = quarters(&with_normals(tilt.map(|x| f32::from(x) / 127.5 - 1.0)).picture(gpu));
    let flat = quarters(&matte.picture(gpu));
    assert_close(&flat, &quarters(&with_normals([0.0, 0.0, 1.0]).picture(gpu)));
    assert!(wanted[0][0] > flat[0][0] + 0.2, "the sun is up and to the left");

    let texture = png(1, &[[tilt[0], tilt[1], tilt[2], 255]]);
    let mapped = with_normals([0.0, 0.0, 1.0]).with(|file| file.material()["normalTexture"] = file.texture(&texture));
    let tangents = mapped.clone().with(|file| file.attribute("TANGENT", "VEC4", &[1.0, 0.0, 0.0, 1.0].repeat(4)));
    assert_close(&quarters(&mapped.picture(gpu)), &wanted);
    assert_close(&quarters(&tangents.picture(gpu)), &wanted);
}
