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

#[test]
fn the_report_checks_and_times_the_cpu_and_names_no_path() {
    let user = User::new();
    let model = user.path("my-secret-model");
    std::fs::write(&model, "words").unwrap();
    let seen = run(1, user.command("doctor --report").env("VELATURA_MODEL", &model));
    seen.says(&[env!("CARGO_PKG_VERSION"), std::env::consts::ARCH, "model   cannot be used: is not a model"]);
    seen.says(&["exact  test-small at 33x33 has all 36 digests", "fast   test-small at 33x33 is within 0."]);
    seen.says(&["fast   test-small at 256x256 takes", "set     VELATURA_MODEL"]);
    let all = seen.out + &seen.err;
    assert!(!all.contains("FAILED") && !all.contains("secret"), "{all}");
}

#[test]
fn a_run_that_succeeds_prints_no_error_and_speaks_of_cuda_only_to_owners() {
    let user = User::new();
    let mut encoder = png::Encoder::new(std::fs::File::create(user.path("in.png")).unwrap(), 1, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[1, 2, 3]).unwrap();
    let seen = run(0, user.command("render in.png -o out.png").env_remove("XDG_RUNTIME_DIR"));
    assert!(!seen.err.contains("error:"), "{}", seen.err);

    let cards = std::fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten();
    let vendors: Vec<_> = cards.flat_map(|card| std::fs::read_to_string(card.path().join("vendor"))).collect();
    if !vendors.iter().any(|vendor| vendor.trim() == "0x10de") {
        assert!(!seen.err.contains("no NVIDIA driver"), "{}", seen.err);
    }
}
