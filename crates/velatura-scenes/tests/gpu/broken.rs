//! A broken glTF file is an error with a cause.

use crate::file::{File, QUARTERS, picture, png};
use crate::{gpu, seeded};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use std::cell::Cell;
use velatura_scenes::Gltf;

/// A file with some of everything.
fn rich() -> File {
    File::square().with(|file| {
        file.paint(&png(2, &QUARTERS));
        file.skin();
        file.morph();
        file.animate(2, "rotation", "LINEAR", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.6, 0.8]);
        file.animate(0, "weights", "CUBICSPLINE", &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        file.animate(1, "scale", "STEP", &[1.0; 6]);
        let mut jpeg = Vec::new();
        jpeg_encoder::Encoder::new(&mut jpeg, 50).encode(&[128; 27], 3, 3, jpeg_encoder::ColorType::Rgb).unwrap();
        file.material()["normalTexture"] = file.texture(&jpeg);
        file.json["bufferViews"][0]["byteStride"] = 12.into();
        file.json["accessors"][0]["byteOffset"] = 0.into();
        file.primitive()["mode"] = 4.into();
    })
}

#[track_caller]
fn assert_refused(result: Result<Gltf, velatura_scenes::Error>, cause: &str) {
    let error = result.err().unwrap_or_else(|| panic!("no error of {cause:?}")).to_string();
    assert!(error.contains(cause), "{error:?} lacks {cause:?}");
}

#[test]
fn each_fault_is_named() {
    let faults = [
        ("/extensionsRequired", json!(["KHR_draco_mesh_compression"]), "export it without Draco compression"),
        ("/asset/version", json!("1.0"), "export it as glTF 2.0"),
        ("/nodes/1/children", json!([1]), "its own ancestor"),
        ("/nodes/1/children", json!([2, 2]), "node 2 has two parents"),
        ("/nodes/2/translation", json!([1e300, 0, 0]), "too large to draw"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(99), "mesh 0: there is no accessor 99"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(1), "2 components, and 3 are needed"),
        ("/meshes/0/primitives/0/mode", json!(0), "no triangles"),
        ("/accessors/0/count", json!(3), "no vertex 3"),
        ("/accessors/0/count", json!(5), "do not fit buffer view 0"),
        ("/accessors/0/count", json!(u64::MAX), "simplify it"),
        ("/accessors/1/count", json!(3), "3 elements for 4 vertices"),
        ("/bufferViews/0/byteLength", json!(1 << 20), "ends past its buffer"),
        ("/images/0/bufferView", json!(0), "image 0: it is not PNG, JPEG or WebP"),
        ("/skins/0/joints", json!([1]), "follows joint 1, and the skin has 1"),
        ("/animations/1/samplers/0/interpolation", json!("LINEAR"), "its keys need 2"),
    ];
    assert!(Gltf::from_bytes(&rich().glb()).is_ok());
    for (pointer, value, cause) in faults {
        let mut file = rich().with(|file| file.json["extensionsRequired"] = json!([]));
        *file.json.pointer_mut(pointer).unwrap() = value;
        assert_refused(Gltf::from_bytes(&file.glb()), cause);
    }
    assert_refused(Gltf::from_bytes(&rich().with(|file| file.bin[..4].fill(0xff)).glb()), "not finite");
    assert_refused(Gltf::from_bytes(&rich().glb()[..500]), "cut short");
    assert_refused(Gltf::from_bytes(b"glTF\x02\0\0\0\x04\0\0\0"), "cut short");
    assert_refused(Gltf::from_bytes(b"v 0 0 0\n"), "neither .glb nor");
    assert_refused(Gltf::from_bytes(&rich().gltf("beside.bin")), "export the model as .glb");
}

#[test]
fn only_relative_names_are_read() {
    for uri in ["https://example.invalid/a.bin", "file:///a.bin", "/a.bin", "%2Fa.bin", "C:\\a.bin", "\\\\share\\a.bin"]
    {
        assert_refused(Gltf::with_files(&rich().gltf(uri), |name| panic!("{name} was read")), "beside the model");
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.gltf");
    assert_refused(Gltf::from_path(&path), "m.gltf");
    assert_refused(Gltf::from_path(folder.path()), "not an ordinary file");
    std::fs::write(&path, rich().gltf("lost%20data.bin")).unwrap();
    assert_refused(Gltf::from_path(&path), "cannot read \"lost data.bin\"");
}

fn pointers(value: &Value, here: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(i, item)| (i.to_string(), item)).collect(),
        Value::Object(members) => members.iter().map(|(name, member)| (name.clone(), member)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(step, child)| pointers(child, &format!("{here}/{step}")));
    below.chain([here.to_owned()]).collect()
}

/// Files with up to two values of the JSON replaced, and up to two bytes.
fn mutants() -> impl Strategy<Value = Vec<u8>> {
    let odd =
        json!([null, [], {}, -1, 0.5, 1e30, 1e300, 65536, u32::MAX, u64::MAX, 5120, 5125, "MAT3", "VEC2", [0, 0, 0]]);
    let value = prop_oneof![(0..16).prop_map(Value::from), select(odd.as_array().unwrap().clone())];
    let (whole, bytes) = (rich(), prop::collection::vec(any::<(Index, u8, bool)>(), 0..3));
    (prop::collection::vec((select(pointers(&whole.json, "")), value), 0..3), bytes).prop_map(move |(values, bytes)| {
        let mut file = whole.clone();
        for (pointer, value) in values {
            file.json.pointer_mut(&pointer).into_iter().for_each(|old| *old = value.clone());
        }
        let mut glb = file.glb();
        for (place, byte, in_data) in bytes {
            let index = glb.len() - 1 - place.index(if in_data { file.bin.len() } else { glb.len() });
            glb[index] = byte;
        }
        glb
    })
}

#[test]
fn mutated_files_never_panic() {
    let accepted = Cell::new(0);
    let read = |bytes: Vec<u8>| {
        accepted.set(accepted.get() + u32::from(Gltf::from_bytes(&bytes).is_ok()));
        Ok(())
    };
    seeded(4000).run(&mutants(), read).unwrap();
    assert!((400..3600).contains(&accepted.get()), "{} were accepted", accepted.get());
}

#[test]
fn mutated_files_that_are_accepted_can_be_drawn() {
    let Some(gpu) = gpu() else { return };
    let whole = rich().glb();
    let accepted = mutants().prop_filter("refused", |bytes| *bytes != whole && Gltf::from_bytes(bytes).is_ok());
    let draw = |bytes: Vec<u8>| {
        let mut scene = Gltf::from_bytes(&bytes).unwrap().open(&gpu.device, &gpu.queue).unwrap();
        prop_assert!(picture(gpu, scene.as_mut(), 0.3).color.iter().all(|x| x.is_finite()));
        Ok(())
    };
    seeded(8).run(&accepted, draw).unwrap();
}
