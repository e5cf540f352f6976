use crate::user::{User, run};

#[test]
fn the_cpu_can_be_used_and_every_other_device_has_a_verdict() {
    let report = User::new().run(0, "doctor --json").json();
    let devices = report["devices"].as_array().unwrap();
    assert!(devices.iter().any(|device| device["backend"] == "cpu" && device["usable"] == true));
    assert!(devices.iter().any(|device| device["backend"] == "cuda"));
    assert!(devices.iter().all(|device| (device["usable"] == true) != device["problem"].is_string()));
}

#[test]
fn a_missing_ffmpeg_is_reported_and_is_no_failure() {
    let user = User::new();
    run(0, user.command("doctor").env("PATH", user.path("empty"))).says(&["ffmpeg was not found", "is the default"]);
}
