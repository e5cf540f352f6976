//! The many ways to write one glTF model give one picture.

use crate::file::{CORNERS, File, QUARTERS, difference, picture, png};
use crate::gpu;
use serde_json::json;
use velatura_scenes::{gltf_from_bytes, gltf_from_path};

fn painted() -> File {
    File::square().with(|file| file.paint(&png(2, &QUARTERS)))
}

#[test]
fn data_may_be_inside_or_beside() {
    let Some(gpu) = gpu() else { return };
    let (file, folder) = (painted(), tempfile::tempdir().unwrap());
    let wanted = file.picture(gpu);
    let embedded = ["\u{feff}".as_bytes(), &file.gltf(&file.data_uri())].concat();
    assert!(picture(gpu, gltf_from_bytes(&embedded, &gpu.device, &gpu.queue).unwrap().as_mut(), 0.0) == wanted);

    let file = file.with(|file| file.json["images"][0] = json!({"uri": "maps\\50%20.png"}));
    std::fs::create_dir(folder.path().join("maps")).unwrap();
    let files = [
        ("m.gltf", file.gltf("caf%C3%A9%20%231.bin")),
        ("café #1.bin", file.bin),
        ("maps/50%20.png", png(2, &QUARTERS)),
    ];
    files.into_iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let mut scene = gltf_from_path(&folder.path().join("m.gltf"), &gpu.device, &gpu.queue).unwrap();
    assert!(picture(gpu, scene.as_mut(), 0.0) == wanted);
}

#[test]
fn geometry_may_be_written_in_many_ways() {
    let Some(gpu) = gpu() else { return };
    let strip = painted().with(|file| {
        file.indices(&[1, 2, 0, 3]);
        file.primitive()["mode"] = 5.into();
    });
    let fan = painted().with(|file| {
        file.primitive().as_object_mut().unwrap().remove("indices");
        file.primitive()["mode"] = 6.into();
    });
    let sparse = painted().with(|file| {
        file.bin[24..36].fill(7);
        let (indices, values) = (file.view(&[2, 0]), file.view(bytemuck::cast_slice(&CORNERS[6..9])));
        let indices = json!({"bufferView": indices, "componentType": 5123});
        file.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": indices, "values": {"bufferView": values}});
    });
    let interleaved_shorts = painted().with(|file| {
        let shorts: Vec<_> = CORNERS.chunks(3).flat_map(|p| [9, 300 * p[0] as i16, 300 * p[1] as i16, 0]).collect();
        let view = file.view(bytemuck::cast_slice(&shorts));
        file.json["bufferViews"][view]["byteStride"] = 8.into();
        file.json["accessors"][0] =
            json!({"bufferView": view, "byteOffset": 2, "componentType": 5122, "type": "VEC3", "count": 4});
    });
    let tiny_and_far = painted().with(|file| {
        let matrix = json!([0.001, 0, 0, 0, 0, 0.001, 0, 0, 0, 0, 0.001, 0, 0.5, -0.25, 0, 1]);
        file.push("nodes", json!({"children": [0], "matrix": matrix}));
        file.push("nodes", json!({"mesh": 0, "name": "in no scene"}));
        file.json["scenes"] = json!([{}, {"nodes": [1]}]);
    });
    let wanted = painted().picture(gpu);
    for (index, file) in [strip, fan, sparse, interleaved_shorts, tiny_and_far].iter().enumerate() {
        assert!(difference(&file.picture(gpu), &wanted) < 1e-3, "way {index}");
    }
}

#[test]
fn skins_and_morphs_put_vertices_where_the_formulas_do() {
    let Some(gpu) = gpu() else { return };
    let mut sheared = CORNERS;
    [6, 9].into_iter().for_each(|x| sheared[x] += 0.75);
    let wanted = painted().with(|file| file.attribute("POSITION", "VEC3", &sheared)).picture(gpu);
    let skinned = painted().with(|file| {
        file.skin();
        file.json["nodes"][2]["translation"][0] = 1.into();
        // A skinned mesh ignores its own node.
        file.json["nodes"][0]["scale"] = json!([1, 3, 1]);
    });
    let morphed = painted().with(|file| {
        file.morph();
        file.json["meshes"][0]["weights"] = json!([0.75]);
    });
    assert!(difference(&wanted, &painted().picture(gpu)) > 1e-2);
    assert!([skinned, morphed].iter().all(|file| difference(&file.picture(gpu), &wanted) < 1e-4));
}

#[test]
fn animations_are_chosen_and_loop_and_what_is_left_out_is_noted() {
    let Some(gpu) = gpu() else { return };
    let file = painted().with(|file| {
        file.animate(0, "rotation", "STEP", &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
        file.animate(0, "translation", "LINEAR", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
        file.json["animations"][1]["name"] = "Slide".into();
        file.json["extensionsUsed"] = json!(["KHR_lights_punctual", "KHR_materials_unlit"]);
        file.json["extensionsRequired"] = json!(["KHR_lights_punctual"]);
        file.json["meshes"][0]["primitives"] = json!([file.primitive(), {"attributes": {"POSITION": 0}, "mode": 1}]);
    });
    let mut scene = file.open(gpu);
    assert_eq!(scene.animations(), ["All together", "Animation 1", "Slide"]);
    assert_eq!(scene.notes(), ["Points and lines are left out.", "The extension KHR_lights_punctual is ignored."]);
    let mut change = |animation, times: [f64; 2]| {
        scene.set_animation(animation);
        let [a, b] = times.map(|time| picture(gpu, scene.as_mut(), time));
        difference(&a, &b)
    };
    assert!(change(Some(0), [0.25, 0.75]) > 1e-2 && change(Some(0), [0.25, 3.25]) < 1e-4);
    assert!(change(Some(1), [0.25, 0.75]) < 1e-4 && change(Some(2), [0.25, 0.75]) > 1e-2);
    scene.set_animation(None);
    assert!(picture(gpu, scene.as_mut(), 0.0) == painted().picture(gpu));
}
