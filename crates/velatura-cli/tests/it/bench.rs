//! What is reported, and when it is void. No test here depends on how long anything takes.

use crate::user::User;
use serde_json::{Value, json};
use std::collections::HashSet;

const QUICK: &str = "bench --backend cpu --precision exact --model test-small --size 40x24";

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_full_run_reports_every_measure() {
    let report = User::new().run(0, &format!("{QUICK} --frames 1 --warm-up 1 --full --profile --json")).json();
    let row = &report["sizes"][0];
    assert_eq!(
        json!([row["size"], row["field"], row["precision"], report["error"]]),
        json!(["40x24", "320x320", "exact", null])
    );
    for measure in ["network", "with_transfers", "wall"] {
        assert_eq!(row[measure]["samples_ms"], json!([row[measure]["min_ms"]]), "the warm-up is dropped");
    }
    assert!(["stream_ms", "tflops", "activation_bytes"].iter().all(|key| row[key].as_f64().unwrap() > 0.0), "{row}");
    assert!(!row["profile"].as_array().unwrap().is_empty());
    assert_eq!(row["checks"][0], "test-small at 33x33 gives the golden head");
    let hashes: HashSet<_> = row["frame_hashes"].as_array().unwrap().iter().collect();
    assert_eq!(hashes.len(), 2, "history changes the second frame");
}

#[test]
fn a_failure_still_prints_json() {
    let user = User::new();
    let error = |arguments| user.run(1, arguments).json()["error"].as_str().unwrap().to_owned();
    assert!(error("bench --json --model absent").contains("no such model"));
    assert!(error("bench --compare ./absent").contains("run 1 of 4, the control ./absent"));
    assert!(error("bench --compare --control-arg=--model=absent --model test-small").contains("no such model"));
    for size in ["0x5", "1920", "99999x2", "16384x16384"] {
        user.run(2, &format!("bench --size {size}")).says(&["like 1920x1080"]);
    }
}

#[test]
#[ignore = "runs the network a dozen times"]
fn a_program_compares_with_itself() {
    let summary = User::new().run(0, &format!("{QUICK} --frames 1 --warm-up 0 --compare")).json();
    let roles: Value = summary["runs"].as_array().unwrap().iter().map(|run| run["role"].clone()).collect();
    assert_eq!(json!([summary["valid"], roles]), json!([true, ["control", "candidate", "candidate", "control"]]));
    assert!(summary["sizes"][0]["wall"]["speedup"].is_f64());
}
