use crate::user::{User, run};
use serde_json::{Value, json};
use std::fs;
use velatura_net::layout::{self, Role};
use velatura_net::{Records, Topology, files};

#[test]
fn import_survives_a_failure_and_comes_second_to_the_variable() {
    let mut user = User::new();
    user.model = "";
    let digest = |model: &str| user.run(0, &format!("model info --json {model}")).json()["sha256"].clone();
    let built_in = digest("");
    user.run(0, "model generate small --seed 2 -o mine");
    let mine = digest("mine");
    assert_ne!(mine, digest("test-small"));
    user.run(0, "model import mine").says(&["imported mine (small)", "not one of the vendor's known models"]);

    fs::write(user.path("mine/model/block03.bin"), "cut").unwrap();
    user.run(1, "model import mine").says(&["block03.bin", "block3.layer0.layer"]);
    user.run(0, "model export -o copy");
    assert_eq!(digest("copy"), mine);

    run(0, user.command("model info").env("VELATURA_MODEL", "test-small")).says(&["test-small", "meaningless"]);
    run(0, user.command("model info").env("VELATURA_MODEL", "")).says(&["imported from mine"]);
    run(1, user.command("model info").env("VELATURA_MODEL", "gone")).says(&["gone: no such model", "VELATURA_MODEL"]);

    fs::write(user.path("data/velatura/imported.model"), "VELATURA").unwrap();
    user.run(1, "model info").says(&["imported.model", "velatura model import"]);
    user.run(1, "doctor").says(&["cannot be used", "imported.model"]);
    fs::write(user.path("data/velatura/.tmpKi11ed"), "VELATURA").unwrap();
    user.run(0, "model remove");
    assert!(user.names("data/velatura").is_empty());
    assert_eq!(digest(""), built_in);
}

#[test]
fn a_missing_blend_scale_and_dead_depths_are_reported() {
    let user = User::new();
    let records =
        layout::records(Topology::Small).into_iter().filter(|record| record.parts[0].role != Role::BlendScale);
    let zeros =
        Records::new(Topology::Small, records.map(|record| (record.name(), vec![0; record.byte_len()])).collect());
    files::container::write(&zeros.unwrap(), &mut fs::File::create(user.path("zeros")).unwrap()).unwrap();
    user.run(0, "model info zeros").says(&["container", "blend scale  0.7671", "no blend_scale record", "0 to 1"]);
    user.run(0, "model info").says(&["weights      not one of the vendor's known models"]);
    user.run(1, "model info zeros --variant large").says(&["only the small"]);
    user.run(2, "parity --golden --model zeros").says(&["neither"]);
}

#[test]
fn the_large_test_model_is_the_published_one() {
    let info = User::new().run(0, "model info test-large --json").json();
    let facts: Vec<Value> =
        ["blocks", "records", "bytes", "test_model", "vendor_model", "blend_scale"].map(|key| info[key].clone()).into();
    assert_eq!(json!(facts), json!([71, 153, 147_683_778, true, false, 0.75]));
}

#[test]
fn a_directory_with_files_in_it_is_left_alone() {
    let user = User::new();
    fs::write(user.path("manifest.json"), "mine").unwrap();
    user.run(1, "model generate small -o .").says(&["not empty"]);
    assert_eq!(fs::read_to_string(user.path("manifest.json")).unwrap(), "mine");
    user.run(2, "model generate medium -o new");
}
