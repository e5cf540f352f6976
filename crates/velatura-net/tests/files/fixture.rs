//! The rules that a fixture must follow before anything runs.

use crate::parity::{BOUNDARIES, written};
use crate::support::*;
use serde_json::{Value, json};
use std::path::Path;
use tempfile::TempDir;
use velatura_net::Boundary;
use velatura_net::check::fixture::{Conditioning, Fixture, Input};
use velatura_net::files::FileError;

fn open(directory: &Path, manifest: &Value) -> Result<Fixture, FileError> {
    save(directory, manifest);
    Fixture::open(directory, &BOUNDARIES)
}

/// A fixture that starts from colour.
fn from_proxy() -> (TempDir, Value) {
    let folder = written();
    resize(&folder.path().join("proxy.f32"), 5 * 3 * 16);
    let mut manifest = with(&load(folder.path()), "/inputFeatures", Value::Null);
    manifest["proxy"] = json!({ "file": ".\\proxy.f32", "width": 5, "height": 3 });
    (manifest["seed"], manifest["autoMask"]) = (json!(7), json!(true));
    manifest["conditioning"] = json!({ "localTone": 0.5, "localStructure": 2, "skinStructure": -1, "style": 1 });
    (folder, manifest)
}

#[test]
fn a_proxy_brings_its_controls() {
    let (folder, manifest) = from_proxy();
    let Input::Proxy(_, found) = open(folder.path(), &manifest).unwrap().input else { panic!("not a proxy") };
    assert_eq!(found, Conditioning { seed: 7, auto_mask: true, tone: 0.5, structure: 2.0, skin: -1.0, style: 1 });
    for (pointer, value, part) in [
        ("/seed", json!(1u64 << 32), "seed should be under 2^32"),
        ("/conditioning/localTone", json!(1e9), "localTone should be finite"),
        ("/autoMask", Value::Null, "autoMask should be true or false"),
        ("/proxy/width", json!(6), "proxy.width should be 5"),
    ] {
        mentions(&open(folder.path(), &with(&manifest, pointer, value)).unwrap_err().problem, &[part]);
    }
}

#[test]
fn each_broken_rule_is_named() {
    let folder = written();
    let manifest = load(folder.path());
    resize(&folder.path().join("floats"), 5 * 3 * 16);
    for (pointer, value, part) in [
        ("/referenceHead", Value::Null, "checks has head, and there is no referenceHead"),
        ("/nativeOutput", Value::Null, "checks has output, and there is no nativeOutput"),
        ("/checks", json!(["head", "output"]), "checks lacks boundaries"),
        ("/checks", json!(["boundaries", "output"]), "checks lacks head"),
        ("/checks", json!(["boundaries", "head"]), "checks lacks output"),
        ("/checks/0", json!("speed"), "checks[0] should be boundaries, head or output"),
        ("/transitions", json!([]), "transition-0-1 has neither a reference nor a reason"),
        ("/blocks/1/block", json!(69), "no \"block-69\""),
        ("/blocks/1/block", json!(0), "block-0 is listed twice"),
        ("/blocks/1/channels", json!(64), "block-1: channels should be 512"),
        ("/blocks/1/file", json!("head.f32"), "block-1: \"head.f32\": has 1638400 bytes, and should have 73728"),
        ("/blocks/1/file", json!("../block-1.e4m3"), "leaves the directory"),
        ("/inputFeatures/file", json!("absent"), "inputFeatures: \"absent\""),
        ("/inputFeatures", Value::Null, "needs inputFeatures or proxy"),
        ("/nativeOutput", json!({ "file": "floats", "width": 5, "height": 3, "dtype": "f32" }), "needs a proxy"),
        ("/nativeOutput/dtype", json!("f16"), "should be f32 or u8"),
        ("/fullDimensions/0", json!(384), "the field of 5x3 is 320x320"),
        ("/sourceDimensions", json!([u64::MAX, u64::MAX]), "no size for a fixture"),
        ("/sourceDimensions", json!([0, 3]), "no size for a fixture"),
    ] {
        let error = open(folder.path(), &with(&manifest, pointer, value)).unwrap_err();
        mentions(&error.to_string(), &["manifest.json", part]);
    }
}

#[test]
fn a_fixture_must_check_something() {
    let folder = written();
    let clear = |manifest, pointer| with(&manifest, pointer, Value::Null);
    let bare =
        ["/blocks", "/transitions", "/referenceHead", "/nativeOutput"].into_iter().fold(load(folder.path()), clear);
    for (checks, part) in [(json!([]), "checks is empty"), (json!(["boundaries"]), "no blocks or transitions")] {
        mentions(&open(folder.path(), &with(&bare, "/checks", checks)).unwrap_err().problem, &[part]);
    }
}

#[test]
fn a_reason_may_stand_for_a_reference() {
    let folder = written();
    let manifest = with(&load(folder.path()), "/transitions", json!([]));
    let because =
        |reason| open(folder.path(), &with(&manifest, "/omittedBoundaries", json!({ "transition-0-1": reason })));
    assert_eq!(because("fused").unwrap().omitted, [(Boundary::Transition(0), "\"fused\"".into())]);
    mentions(&because(" ").unwrap_err().problem, &["neither"]);
}

#[test]
fn lanes_must_be_finite_as_halves() {
    let folder = written();
    put(&folder.path().join("lanes.f32"), 4 * 35, &70_000f32.to_le_bytes());
    let Input::Lanes(lanes, _) = Fixture::open(folder.path(), &BOUNDARIES).unwrap().input else { panic!("no lanes") };
    mentions(&lanes.lanes().unwrap_err().to_string(), &["lanes.f32", "lane 3 of pixel 2"]);
}

#[test]
fn damaged_manifests_never_panic() {
    let (folder, manifest) = from_proxy();
    for_all(2000, damaged(&manifest), |damaged| match open(folder.path(), &damaged) {
        Ok(fixture) => {
            assert_eq!(fixture.boundaries.len() + fixture.omitted.len(), BOUNDARIES.len());
            assert_eq!(fixture.color().unwrap().floats().unwrap().len(), fixture.image.area() * 4);
        }
        Err(error) => is_tidy(&error, folder.path()),
    });
}
